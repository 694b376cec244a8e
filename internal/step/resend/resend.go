// Package resend delivers messages that were sent once more, because a person asks for it. It works in the process that
// asks, and needs no workflow.
//
// It promises that a copy has the bytes of its original and an idempotency key of its own, that a resend is recorded
// before it is sent, and that asking again after a crash or a failure finishes that resend and begins no other. What
// becomes of a copy changes no outcome of the document.
package resend

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/google/uuid"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/send"
)

// Step resends messages.
type Step struct {
	Documents *document.Catalog
	Flows     *flows.Cache
	Inspect   *inspect.Inspector
	Send      *send.Step
}

// Request says which messages to deliver once more.
type Request struct {
	Key string
	// Target, Numbers and Part each narrow the request, if they are given.
	Target  string
	Numbers []int64
	Part    int
	// Batch allows a whole batch to go again for the sake of one of its transactions.
	Batch bool
	// Say, if set, is told what a person should know while the resend is under way. It must be safe for concurrent use.
	Say func(format string, args ...any)
}

// Result is what has become of one copy.
type Result struct {
	Document string `json:"document"`
	Resend   int    `json:"resend"`
	Key      string `json:"key"`
	Target   string `json:"target"`
	// Number is the transaction's. It is 0 for a batch.
	Number int64 `json:"number,omitempty"`
	Part   int   `json:"part,omitempty"`
	Batch  int64 `json:"batch,omitempty"`
	// ID is the copy's idempotency key.
	ID      string `json:"id"`
	Outcome string `json:"outcome"`
	InDoubt bool   `json:"in_doubt,omitempty"`
	Reply   string `json:"reply"`
}

// Resend delivers the messages of a request once more, with the flow's retries. Once the resend is recorded there are
// results, even beside an error.
func (s *Step) Resend(ctx context.Context, d *document.Document, request Request) ([]Result, error) {
	if request.Say == nil {
		request.Say = func(string, ...any) {}
	}
	status, err := d.LoadWholeStatus(ctx, 0)
	if err != nil {
		return nil, err
	}
	if err := hindrance(d, status.State); err != nil {
		return nil, err
	}
	originals, err := s.choose(ctx, d, status, request)
	if err != nil {
		return nil, err
	}
	f, err := s.Flows.At(ctx, d, status.Flow)
	if err != nil {
		return nil, fmt.Errorf("this command sends a resend itself, so it must be able to run the flow: %w", err)
	}
	r, chosen, err := findOrRecord(ctx, d, request, originals)
	if err != nil {
		return nil, err
	}
	j := &job{Step: s, document: d, flow: f, resend: r, chosen: chosen, say: request.Say}
	sendErr := j.run(ctx)
	results, err := j.results(context.WithoutCancel(ctx))
	return results, errors.Join(sendErr, err)
}

// hindrance says why nothing of a document may be resent just now. A cancellation is no reason: it gives up what was
// not sent, and a resend is only of what was.
func hindrance(d *document.Document, state document.State) error {
	switch {
	case state.Purged:
		return fmt.Errorf("%s is purged, so its messages are gone; to send all of it anew: starter run FLOW FILE --again", d.ID)
	case state.Refused:
		return fmt.Errorf("%s was refused, so nothing of it was sent", d.ID)
	case state.Ended():
		return nil
	case state.Held():
		return fmt.Errorf("%s is held, and sends nothing until it is released; starter status %[1]s says why", d.ID)
	case state.Paused:
		return fmt.Errorf("%s is paused, and sends nothing until you run: starter resume %[1]s", d.ID)
	default:
		return nil
	}
}

// findOrRecord returns the resend that is to deliver some messages, and the indexes of their copies in it. That is an
// earlier resend if one has yet to deliver any of them, since the receiver may have such a copy under that one's key.
func findOrRecord(ctx context.Context, d *document.Document, request Request, originals []document.Original) (*document.Resend, []int, error) {
	wanted := map[document.Original]bool{}
	for _, original := range originals {
		wanted[original] = true
	}
	for {
		resends, next, err := d.Resends(ctx)
		if err != nil {
			return nil, nil, err
		}
		for _, r := range resends {
			chosen := copiesOf(r, wanted)
			unfinished, err := isUnfinished(ctx, r, chosen)
			if err != nil {
				return nil, nil, err
			}
			if !unfinished {
				continue
			}
			request.Say("Resend %d is unfinished, so this finishes it and repeats nothing that it has delivered.", r.Number)
			if len(chosen) < len(wanted) {
				request.Say("It covers %d of these %d messages, and the others are not sent now.", len(chosen), len(wanted))
			}
			return r, chosen, nil
		}
		r := &document.Resend{Number: next, Asked: time.Now().UTC(), Key: request.Key}
		for _, original := range originals {
			r.Copies = append(r.Copies, document.Copy{Original: original, ID: uuid.NewString()})
		}
		err = d.AddResend(ctx, r)
		if !errors.Is(err, fs.ErrExist) {
			return r, copiesOf(r, wanted), err
		}
	}
}

func copiesOf(r *document.Resend, wanted map[document.Original]bool) (indexes []int) {
	for i, c := range r.Copies {
		if wanted[c.Original] {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// isUnfinished reports whether any of some copies can still be tried. One in doubt cannot: a person who asks again has
// found that the receiver lacks it, and gets a new resend.
func isUnfinished(ctx context.Context, r *document.Resend, indexes []int) (bool, error) {
	if len(indexes) == 0 {
		return false, nil
	}
	deliveries, err := r.Deliveries(ctx)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(indexes, func(i int) bool { return canBeTried(deliveries[i]) }), nil
}

func canBeTried(d ledger.Delivery) bool { return d.Outcome() != ledger.Sent && !d.InDoubt }
