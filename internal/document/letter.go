package document

import (
	"context"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// letter is an acknowledgement or an alert, written out once so that every try sends the same bytes.
type letter struct {
	Object, Format, Status, Subject string
}

func (d *Document) writeLetters(ctx context.Context, s *Standing, next *issued) error {
	if len(s.Plan.Notifications()) == 0 {
		return nil
	}
	f, err := d.flowAt(ctx, s.Flow)
	if err != nil {
		return err
	}
	next.Letters = map[string]letter{}
	write := func(kind, format string, fill func(io.Writer) error) error {
		l := letter{
			Object: d.name(fmt.Sprintf("letters/%s.%d.%s", kind, next.Revision, next.Digest)), Format: format, Status: next.Status,
			Subject: ack.Plain(fmt.Sprintf("%s: %s is %s (%s)", d.Flow, d.Name, next.Status, ack.Describe(next.Counts))),
		}
		next.Letters[kind] = l
		return store.FirstWins(store.Write(ctx, d.engine.Store, l.Object, fill))
	}
	if f.Acknowledge != nil {
		format := f.Acknowledge.Format
		if err := write(ledger.Acknowledge, format, func(w io.Writer) error { return d.WriteAcknowledgement(ctx, w, &next.Acknowledgement, format) }); err != nil {
			return err
		}
	}
	if incident := next.Status != ack.Complete || s.Unsent().Failed > 0; f.Alert == nil || !incident || d.Polled.knows(s) || s.Ending != ledger.NotEnded {
		return nil
	}
	return write(ledger.Alert, "text", func(w io.Writer) error {
		advice := next.Advice()
		if advice == "" {
			advice = "To send what failed: starter replay " + d.ID
		}
		if _, err := fmt.Fprintf(w, "%s\n\n", advice); err != nil {
			return err
		}
		return next.WriteBrief(w)
	})
}

// letters returns a lane's letters by revision.
func (d *Document) letters(ctx context.Context, lane ledger.Output) (map[int64]letter, error) {
	control, err := d.Control(ctx)
	letters := map[int64]letter{}
	for revision := 1; revision <= control.Ack && err == nil; revision++ {
		var record issued
		record, err = d.issuedAt(ctx, revision)
		if l, ok := record.Letters[lane.Kind]; ok {
			letters[int64(revision)] = l
		}
	}
	return letters, err
}

func (c *composer) letterMessages(*ledger.Unit) iter.Seq[ledger.Message] {
	var messages []ledger.Message
	for _, revision := range slices.Sorted(maps.Keys(c.letters)) {
		messages = append(messages, ledger.Message{Address: ledger.Address{Number: revision}})
	}
	return slices.Values(messages)
}

func (c *composer) letter(l letter) content {
	return func(w io.Writer, _ *pieceReader) error {
		object, err := c.document.engine.Store.Open(c.ctx, l.Object)
		if err != nil {
			return store.MustExist(l.Object, err)
		}
		defer func() { _ = object.Close() }()
		buffer := make([]byte, max(1, min(object.Size(), 4<<20)))
		_, err = io.CopyBuffer(struct{ io.Writer }{w}, io.NewSectionReader(object, 0, object.Size()), buffer)
		return err
	}
}

// undelivered describes the latest revision's letters that failed.
func (d *Document) undelivered(ctx context.Context, s *Standing, whole ledger.Listing) ([]string, error) {
	if len(s.Plan.Notifications()) == 0 {
		return nil, nil
	}
	unit, err := d.Ledger.Load(ctx, s.Plan, whole)
	if err != nil {
		return nil, s.tolerate(err)
	}
	var notes []string
	for _, lane := range s.Plan.Notifications() {
		if delivery := unit.Delivery(lane, ledger.Address{Number: int64(s.Ack)}); delivery.Outcome() == ledger.Failed {
			notes = append(notes, fmt.Sprintf("%s was not delivered (starter replay tries again): %s", lane.Kind, delivery.Detail))
		}
	}
	return notes, nil
}

func (d *Document) noteUndelivered(ctx context.Context, s *Standing, whole ledger.Listing, a *ack.Acknowledgement) error {
	notes, err := d.undelivered(ctx, s, whole)
	a.Notes = append(a.Notes, notes...)
	return err
}
