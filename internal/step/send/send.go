// Package send decides which of a document's messages may go out now, and in which order. Package compose makes them,
// and package delivery tries them, keeps to the receiver's pace and records each try in the ledger.
//
// A call tries each open message once. While any stays open it returns a *delivery.Later, which says when to call again.
package send

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/process/metrics"
	"example.com/tranche/internal/step/compose"
	"example.com/tranche/internal/step/delivery"
)

// Step sends staged messages.
type Step struct {
	Documents *document.Catalog
	Flows     *flows.Cache
}

// manyMessages is the number of transactions from which a unit counts as a pack. Packs take turns to start their
// messages at an output, since each has the records of all its transactions in memory meanwhile.
const manyMessages = 64

// work is one output of one unit.
type work struct {
	first  int64
	output ledger.Output
	pack   bool
	// listed is a listing of the unit that the caller has at hand, or nil.
	listed *ledger.Listing
	// status is what the caller knows of the whole document, or nil.
	status *document.Status
}

// Unit sends one of a unit's outputs, and copies what a target has taken to its archive. Listed saves listing the unit
// again, and may be nil. The caller must not have written to the unit since it was made.
func (s *Step) Unit(ctx context.Context, d *document.Document, unit pipeline.Unit, output ledger.Output, listed *ledger.Listing) error {
	if output.Kind == ledger.Rejects {
		if err := d.IndexRejects(ctx, unit.First); err != nil {
			return err
		}
	}
	return withArchive(ctx, d, output, func(output ledger.Output) error {
		return s.send(ctx, d, work{first: unit.First, output: output, pack: unit.Count >= manyMessages, listed: listed})
	})
}

// Whole sends an output that needs the whole document: its batches, all its messages in order, or its notifications.
func (s *Step) Whole(ctx context.Context, d *document.Document, output ledger.Output) error {
	if output.IsNotification() {
		return s.send(ctx, d, work{first: ledger.Whole, output: output})
	}
	status, err := statusFor(ctx, d, output)
	if err != nil {
		return err
	}
	if status.Unmapped && !status.Ended() {
		return &delivery.Later{Reason: "waiting for a replay to be mapped"}
	}
	if status.Plan.Ordered(output) && !status.Ended() {
		if err := s.awaitEarlier(ctx, d); err != nil {
			return err
		}
	}
	return withArchive(ctx, d, output, func(output ledger.Output) error {
		if !status.Plan.Batched(output) {
			return s.sendInOrder(ctx, d, status, output)
		}
		return s.send(ctx, d, work{first: ledger.Whole, output: output, status: status, listed: &status.Whole})
	})
}

func (s *Step) sendInOrder(ctx context.Context, d *document.Document, status *document.Status, output ledger.Output) error {
	for _, listing := range status.Units {
		tally, err := status.TallyOf(ctx, listing)
		if err != nil {
			return err
		}
		if tally.Outputs[output].Open == 0 && !tally.Sending && output.Kind != ledger.Archive {
			continue
		}
		if err := s.send(ctx, d, work{first: listing.First, output: output}); err != nil {
			return err
		}
	}
	return nil
}

// withArchive sends an output and then, if it is a target that has one, its archive.
func withArchive(ctx context.Context, d *document.Document, output ledger.Output, send func(ledger.Output) error) error {
	state, err := d.RecentState(ctx, document.StateLag)
	if err != nil {
		return err
	}
	plan, err := d.PlanIn(ctx, state)
	if err != nil {
		return err
	}
	err = send(output)
	later, waiting := errors.AsType[*delivery.Later](err)
	if err != nil && !waiting {
		return err
	}
	if output.Kind != ledger.Target || !plan.Targets[output.Target].Archive {
		return err
	}
	err = send(ledger.Output{Kind: ledger.Archive, Target: output.Target})
	if waiting {
		return later // The archive must not hurry the target's retries.
	}
	return err
}

func (s *Step) send(ctx context.Context, d *document.Document, w work) error {
	if w.output.Kind == ledger.Archive {
		w.listed = nil // An archive must see what has just been sent.
	}
	state, err := d.RecentState(ctx, document.StateLag)
	if err != nil {
		return err
	}
	f, err := s.Flows.At(ctx, d, state.Flow)
	if err != nil {
		return err
	}
	limiter := f.Limiter(w.output)
	if limiter == nil {
		return nil // A corrected flow has dropped the output.
	}
	if state.Purged && !w.output.IsNotification() {
		return nil
	}
	composer := compose.New(ctx, s.Flows, d, f, w.output)
	defer composer.Close()
	composer.Status = w.status
	plan := &f.Revision.Plan
	job := delivery.Job{
		Document: d.ID,
		Ledger:   d.Ledger,
		Plan:     plan,
		Output:   w.output,
		First:    w.first,
		Listed:   w.listed,
		Pack:     w.pack,
		Ordered:  plan.Ordered(w.output),
		Restored: state.FromBackup(),
		Sites:    s.sitesOf(d),
		Messages: func(unit *ledger.Unit) iter.Seq[ledger.Message] { return unit.Messages(w.output) },
		Build:    composer.Compose,
		Halt:     func(fresh bool) error { return d.CheckHalt(ctx, fresh) },
		Stalled:  s.Documents.ReportStall,
		Tried:    measureSends(d.Flow, plan.Title(w.output)),
	}
	if w.output.IsNotification() {
		composer.Notifications, err = notificationsFor(ctx, d, w.output)
		if err != nil {
			return err
		}
		job.Messages = func(*ledger.Unit) iter.Seq[ledger.Message] { return byRevision(composer.Notifications) }
		job.Ordered = true
		job.Halt = func(bool) error { return nil } // A held or cancelled document must still say so.
	}
	return limiter.Send(ctx, job)
}

// notificationsFor returns the notifications of an output by revision.
func notificationsFor(ctx context.Context, d *document.Document, output ledger.Output) (map[int64]document.Notification, error) {
	state, err := d.State(ctx)
	if err != nil {
		return nil, err
	}
	notifications := map[int64]document.Notification{}
	for revision := 1; revision <= state.Ack; revision++ {
		issued, err := d.Issued(ctx, revision)
		if err != nil {
			return nil, err
		}
		if notification, ok := issued.Notifications[output.Kind]; ok {
			notifications[int64(revision)] = notification
		}
	}
	return notifications, nil
}

func byRevision(notifications map[int64]document.Notification) iter.Seq[ledger.Message] {
	var messages []ledger.Message
	for _, revision := range slices.Sorted(maps.Keys(notifications)) {
		messages = append(messages, ledger.Message{Address: ledger.Address{Number: revision}})
	}
	return slices.Values(messages)
}

// measureSends returns what hears of each try at one of a flow's outputs.
func measureSends(flow, output string) func(time.Duration, error) {
	sent := metrics.Sends.WithLabelValues(flow, output, "sent")
	return func(took time.Duration, err error) {
		switch {
		case err == nil:
			sent.Observe(took.Seconds())
		case connector.IsRefused(err):
			metrics.Sends.WithLabelValues(flow, output, "refused").Observe(took.Seconds())
		default:
			metrics.Sends.WithLabelValues(flow, output, "error").Observe(took.Seconds())
		}
	}
}
