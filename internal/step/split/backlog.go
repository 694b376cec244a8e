package split

import (
	"context"
	"slices"
	"sync"
	"time"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/flow"
)

const (
	// MaxBacklog is the number of a flow's open children from which `fanout: auto` packs its new documents. So many
	// mean that a target is down or that documents arrive faster than children can be started, and more would add to both.
	MaxBacklog = 500
	// aftermath is how long packing goes on once the documents that made a backlog have ended. Those that had to wait
	// behind them come only then, and would make the next one.
	aftermath = time.Minute

	// A backlog is counted at most once in recountAfter, and for at most one part in recountShare of the time.
	recountAfter = time.Second
	recountShare = 10
)

// backlog estimates the open children of one flow.
type backlog struct {
	mutex sync.Mutex
	// children is the last count, plus those that this process has admitted since. They are of these documents.
	children  int64
	documents []string
	recount   time.Time
	// causes are the documents that made the last backlog, until its aftermath is over.
	causes []string
}

// mustPack reports whether a document is to be packed because of its flow's backlog.
func (s *Step) mustPack(ctx context.Context, d *document.Document, transactions int64) (bool, error) {
	if transactions <= 1 || !input.HasChoice(d, transactions) {
		return false, nil
	}
	known, _ := s.backlogs.LoadOrStore(d.Flow, &backlog{})
	b := known.(*backlog)
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if began := time.Now(); began.After(b.recount) {
		if err := s.countBacklog(ctx, d, b); err != nil {
			return false, err
		}
		b.causes = slices.DeleteFunc(b.causes, func(id string) bool { return s.isLongOver(ctx, id) })
		b.recount = time.Now().Add(max(recountAfter, recountShare*time.Since(began)))
	}
	if slices.Contains(b.documents, d.ID) {
		return false, nil // Split has run again, as after a release, and the document is counted already.
	}
	if b.children >= MaxBacklog {
		b.causes = slices.Clone(b.documents)
	}
	if len(b.causes) > 0 {
		return true, nil
	}
	b.children += transactions
	b.documents = append(b.documents, d.ID)
	return false, nil
}

// countBacklog counts the children of the flow's other documents, as far as MaxBacklog.
func (s *Step) countBacklog(ctx context.Context, d *document.Document, b *backlog) error {
	ids, err := s.Documents.OpenIDsOf(ctx, d.Flow)
	if err != nil {
		return err
	}
	b.children = 0
	b.documents = nil
	for _, id := range ids {
		if id == d.ID || b.children >= MaxBacklog {
			continue
		}
		// A document that cannot be read counts as none, so that it does not stop this one.
		open, _ := s.openChildren(ctx, id)
		if open > 0 {
			b.children += open
			b.documents = append(b.documents, id)
		}
	}
	return ctx.Err()
}

// isLongOver reports whether a document was acknowledged more than the aftermath ago, or cannot be read.
func (s *Step) isLongOver(ctx context.Context, id string) bool {
	d, err := s.Documents.Document(ctx, id)
	if err != nil {
		return true
	}
	state, err := d.State(ctx)
	if err != nil {
		return true
	}
	last, err := d.Issued(ctx, state.Ack)
	return err != nil || last.Finished != nil && time.Since(*last.Finished) > aftermath
}

// openChildren counts a document's pending transactions, if each has a child of its own or is about to get one.
func (s *Step) openChildren(ctx context.Context, id string) (int64, error) {
	d, err := s.Documents.Document(ctx, id)
	if err != nil || d.Fanout == flow.FanoutPacked {
		return 0, err
	}
	state, err := d.State(ctx)
	if err != nil {
		return 0, err
	}
	heldAtGates := state.Held() && !state.Cleared
	if !state.Split || heldAtGates || state.PackedForBacklog() {
		return 0, nil
	}
	summary, err := d.Summary(ctx, state)
	if err != nil || input.IsPacked(d, summary) {
		return 0, err
	}
	status, err := d.LoadStatus(ctx)
	if err != nil {
		return 0, err
	}
	return status.Pending, nil
}
