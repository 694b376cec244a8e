package document

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"time"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/delivery"
	"example.com/tranche/internal/store"
)

// manyMessages is the number of transactions from which a unit takes its turn at a target as a pack.
const manyMessages = 64

// Send tries each open message of one of a unit's lanes once, and copies what a target has taken to its archive.
// It returns a *delivery.Later while messages stay open.
func (d *Document) Send(ctx context.Context, unit pipeline.Unit, lane ledger.Output) error {
	return d.withArchive(ctx, lane, func(lane ledger.Output) error { return d.sendLane(ctx, unit.First, lane, unit.Count >= manyMessages) })
}

// SendSettled does the same for a lane that needs the whole document: its batches, or all its messages in order.
func (d *Document) SendSettled(ctx context.Context, lane ledger.Output) error {
	if lane.IsNotification() {
		return d.sendLane(ctx, ledger.Whole, lane, false)
	}
	s, err := d.Stand(ctx)
	if err != nil {
		return err
	}
	if s.Unmapped && !s.Ended() {
		return &delivery.Later{Reason: "waiting for a replay to be mapped"}
	}
	if s.Plan.Ordered(lane) && !s.Ended() {
		if err := d.awaitTurn(ctx); err != nil {
			return err
		}
	}
	return d.withArchive(ctx, lane, func(lane ledger.Output) error {
		if s.Plan.Batched(lane) {
			return d.sendLane(ctx, ledger.Whole, lane, false)
		}
		for _, listing := range s.units {
			tally, err := d.tally(ctx, s, listing)
			if err == nil && (tally.Outputs[lane].Open > 0 || tally.Sending || lane.Kind == ledger.Archive) {
				err = d.sendLane(ctx, listing.First, lane, false)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (d *Document) withArchive(ctx context.Context, lane ledger.Output, send func(ledger.Output) error) error {
	control, err := d.recentControl(ctx, controlLag)
	if err != nil {
		return err
	}
	plan, err := d.planAt(ctx, control)
	if err != nil {
		return err
	}
	err = send(lane)
	later, waiting := errors.AsType[*delivery.Later](err)
	if lane.Kind != ledger.Target || !plan.Targets[lane.Target].Archive || err != nil && !waiting {
		return err
	}
	// The archive must not hurry the target's retries, so the target's pause stands where there is one.
	if err := send(ledger.Output{Kind: ledger.Archive, Target: lane.Target}); !waiting {
		return err
	}
	return later
}

// awaitTurn keeps an ordered target's documents in order of arrival. A held document stands aside.
func (d *Document) awaitTurn(ctx context.Context) error {
	earlier, err := d.earlier(ctx)
	if err != nil {
		return err
	}
	for place, id := range slices.Backward(earlier) {
		other, err := d.engine.stand(ctx, id)
		if err != nil {
			return err
		}
		ahead := other.Unmapped
		for i, target := range other.Plan.Targets {
			ahead = ahead || target.Ordered && other.Targets[i].Pending > 0
		}
		if ahead && other.Status() == ack.Running {
			delay := max(time.Duration(min(place+1, 50))*200*time.Millisecond, min(d.orderedOutage()/10, time.Minute))
			return &delivery.Later{Delay: delay, Reason: "waiting for " + id + ", which arrived earlier"}
		}
	}
	return nil
}

func (d *Document) sendLane(ctx context.Context, first int64, lane ledger.Output, pack bool) error {
	control, err := d.recentControl(ctx, controlLag)
	if err != nil {
		return err
	}
	f, err := d.flowAt(ctx, control.Flow)
	if err != nil {
		return err
	}
	gate := f.gates[lane]
	if gate == nil || control.Purged() && !lane.IsNotification() {
		return nil // a corrected flow has dropped the lane, or there is nothing left to send it
	}
	c := d.composer(ctx, f, lane)
	defer c.pieces.close()
	job := delivery.Job{
		Document: d.ID, Ledger: d.Ledger, Plan: &f.revision.Plan, Output: lane, First: first, Pack: pack,
		Ordered: f.revision.Plan.Ordered(lane) || lane.IsNotification(), Build: c.compose, Stalled: d.engine.ReportStall,
		Messages: func(unit *ledger.Unit) iter.Seq[ledger.Message] { return unit.Messages(lane) },
		Sites:    d.sites(),
		Halt:     func(fresh bool) error { return d.haltSending(ctx, fresh) },
		Tried:    measureSends(d.Flow, f.revision.Plan.Title(lane)),
	}
	if lane.IsNotification() {
		c.letters, err = d.letters(ctx, lane)
		if err != nil {
			return err
		}
		job.Messages = c.letterMessages
		job.Halt = func(bool) error { return nil }
	}
	return gate.Send(ctx, job)
}

func (d *Document) haltSending(ctx context.Context, fresh bool) error {
	age := controlLag
	if fresh {
		age = 0
	} else if d.engine.Remote {
		age = remoteControlLag
	}
	control, err := d.recentControl(ctx, age)
	if err != nil {
		return err
	}
	return control.Halt()
}

// Receiver is a target, or another way out of a flow, as this process has found it.
type Receiver struct {
	Flow   *Flow
	Output ledger.Output
	Title  string
	delivery.Health
}

// Receivers lists those of all flows that this process has open.
func (e *Engine) Receivers() (receivers []Receiver) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, f := range e.flows {
		for lane, gate := range f.gates {
			receivers = append(receivers, Receiver{Flow: f, Output: lane, Title: f.revision.Plan.Title(lane), Health: gate.Health()})
		}
	}
	return receivers
}

// orderedOutage is how long an ordered target of the flow has been failing. No document gets its turn meanwhile.
func (d *Document) orderedOutage() (longest time.Duration) {
	for _, receiver := range d.engine.Receivers() {
		if receiver.Flow.Name == d.Flow && receiver.Flow.revision.Plan.Ordered(receiver.Output) && !receiver.FailingSince.IsZero() {
			longest = max(longest, time.Since(receiver.FailingSince))
		}
	}
	return longest
}

// stallLife is how long the note of a stall counts. Its writer renews it, and may die without removing it.
const stallLife = 2 * time.Minute

func stallName(flow, id string) string { return "stalls/" + flow + "/" + id }

// NoteStall records why a document stands still, where the ledger does not show it.
func (e *Engine) NoteStall(ctx context.Context, flow, id, reason string) error {
	return e.Store.Replace(ctx, stallName(flow, id), []byte(time.Now().UTC().Format(time.RFC3339)+" "+reason))
}

// ClearStall undoes NoteStall.
func (e *Engine) ClearStall(ctx context.Context, flow, id string) error {
	return e.Store.Delete(ctx, stallName(flow, id))
}

// AnyStalled reports whether a document of a flow stands still, and removes the notes that no longer count.
func (e *Engine) AnyStalled(ctx context.Context, flow string) (bool, error) {
	notes, err := e.Store.List(ctx, "stalls/"+flow)
	if err != nil {
		return false, err
	}
	for _, note := range notes {
		if time.Since(note.Modified) < stallLife {
			return true, nil
		}
		if err := e.Store.Delete(ctx, note.Name); err != nil {
			return false, err
		}
	}
	return false, nil
}

// Stall says why the document stands still, where the ledger does not show it, or returns "".
func (d *Document) Stall(ctx context.Context) (string, error) {
	note, err := d.engine.Store.Read(ctx, stallName(d.Flow, d.ID))
	if errors.Is(err, fs.ErrNotExist) || store.DamageIn(err) != nil {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	stamp, reason, _ := strings.Cut(string(note), " ")
	written, err := time.Parse(time.RFC3339, stamp)
	if err != nil || time.Since(written) > stallLife {
		return "", nil
	}
	return reason, nil
}
