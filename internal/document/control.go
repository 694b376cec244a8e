package document

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/delivery"
	"example.com/tranche/internal/store"
)

// ErrFinished is the error for a control that comes too late.
var ErrFinished = errors.New("it is too late for that")

// Marks are small records about the document as a whole. Steps obey them, so a reset workflow does too.
const (
	markSummary    = "summary"
	markRefused    = "refused"
	markCleared    = "cleared" // Split has nothing more to check
	markHold       = "hold"    // .CAUSE
	markRelease    = "release"
	markPause      = "pause"
	markCancel     = "cancel"
	markSuperseded = "superseded"
	markFlow       = "flow"  // .REVISION
	markReset      = "reset" // .RUN, of the settler
	markAck        = "ack"
	markPurged     = "purged"
)

// controlLag is how long a sender may go on after a mark is written.
const (
	controlLag       = 100 * time.Millisecond
	remoteControlLag = time.Second
)

// Control is what a document's marks say.
type Control struct {
	Split, Refused, Paused bool
	Ending                 ledger.Ending
	// Hold is the cause of a hold that has not been released.
	Hold string
	// Flow and Ack are the latest revisions of the flow and the acknowledgement.
	Flow, Ack int
	marks     []string
}

type controlCache struct {
	mutex   sync.Mutex
	control Control
	read    time.Time
}

func (d *Document) mark(words ...string) string { return d.name("marks/" + strings.Join(words, ".")) }

func putMark[T any](ctx context.Context, d *Document, record T, words ...string) error {
	return store.FirstWins(store.PutJSON(ctx, d.engine.Store, d.mark(words...), record))
}

// Control reads the marks.
func (d *Document) Control(ctx context.Context) (Control, error) { return d.recentControl(ctx, 0) }

func (d *Document) recentControl(ctx context.Context, age time.Duration) (Control, error) {
	asked := time.Now()
	d.control.mutex.Lock()
	defer d.control.mutex.Unlock()
	if asked.Sub(d.control.read) < age {
		return d.control.control, nil
	}
	began := time.Now()
	marks, err := d.engine.Store.Children(ctx, d.name("marks"))
	if err != nil {
		return Control{}, err
	}
	d.control.control, d.control.read = controlOf(marks), began
	return d.control.control, nil
}

func controlOf(marks []string) Control {
	c := Control{Flow: 1, marks: marks}
	c.Split, c.Refused, c.Paused = c.has(markSummary), c.has(markRefused), c.has(markPause)
	if c.has(markCancel) {
		c.Ending = ledger.Cancelled
	} else if c.has(markSuperseded) {
		c.Ending = ledger.Superseded
	}
	for _, mark := range marks {
		kind, detail, _ := strings.Cut(mark, ".")
		number, _ := strconv.Atoi(detail)
		switch {
		case kind == markFlow:
			c.Flow = max(c.Flow, number)
		case kind == markAck:
			c.Ack = max(c.Ack, number)
		case kind == markHold && !c.has(markRelease+"."+detail) && !c.Faulted():
			// A fault comes before any other cause, since nothing can be read past it.
			c.Hold = detail
		}
	}
	return c
}

func (c Control) has(mark string) bool { return slices.Contains(c.marks, mark) }

// nextHold numbers a kind of hold that can come again after a release.
func (c Control) nextHold(kind string) string {
	for number := 1; ; number++ {
		cause := kind + strconv.Itoa(number)
		if !c.has(markRelease + "." + cause) {
			return cause
		}
	}
}

// Cleared reports whether Split has passed the document.
func (c Control) Cleared() bool { return c.has(markCleared) }

// Released reports whether any hold has been lifted.
func (c Control) Released() bool {
	return slices.ContainsFunc(c.marks, func(mark string) bool { return strings.HasPrefix(mark, markRelease+".") })
}

// Ended reports whether the document will send no more.
func (c Control) Ended() bool { return c.Ending != ledger.NotEnded || c.Refused }

// Halt is the error that stops a step, if the marks call for one.
func (c Control) Halt() error {
	switch {
	case c.Ended():
		return delivery.ErrEnded
	case c.Paused:
		return &delivery.Later{Reason: "the document is paused"}
	case c.Hold != "":
		return &delivery.Later{Reason: "the document is held"}
	default:
		return nil
	}
}

// Hold stops the document for a cause, unless that cause has been released. It reports whether the document is held.
func (d *Document) Hold(ctx context.Context, cause, reason string) (bool, error) {
	if err := putMark(ctx, d, reason, markHold, cause); err != nil {
		return false, err
	}
	control, err := d.Control(ctx)
	return control.Hold != "", err
}

// Release lifts the present hold. Any other cause will hold the document again.
func (d *Document) Release(ctx context.Context) error {
	control, err := d.Control(ctx)
	switch {
	case err != nil:
		return err
	case control.Hold == "" || control.Ending == ledger.Cancelled:
		if s, err := d.Stand(ctx); err == nil && s.Status() == ack.Held {
			return fmt.Errorf("%s has messages in doubt, which a release cannot settle; starter decide %[1]s lists them", d.ID)
		}
		return fmt.Errorf("%s is not held", d.ID)
	}
	return errors.Join(d.markOpen(ctx), putMark(ctx, d, time.Now(), markRelease, control.Hold))
}

// Pause stops the document's sends until Resume, and returns once those in flight are recorded.
func (d *Document) Pause(ctx context.Context) error {
	if err := d.requireStatus(ctx, ack.Running, ack.Held); err != nil {
		return err
	}
	if err := putMark(ctx, d, time.Now(), markPause); err != nil {
		return err
	}
	for paused := time.Now(); ; time.Sleep(controlLag) {
		// An attempt whose process has died never ends.
		if s, err := d.Stand(ctx); err != nil || ctx.Err() != nil || !s.Sending || time.Since(paused) > s.Plan.Timeout {
			return err
		}
	}
}

func (d *Document) requireStatus(ctx context.Context, statuses ...string) error {
	s, err := d.Stand(ctx)
	if err == nil && !slices.Contains(statuses, s.Status()) {
		return fmt.Errorf("%s is %s: %w", d.ID, s.Status(), ErrFinished)
	}
	return err
}

// Resume undoes Pause.
func (d *Document) Resume(ctx context.Context) error {
	return d.engine.Store.Delete(ctx, d.mark(markPause))
}

// Cancel ends the document for good. What is not sent counts as failed.
func (d *Document) Cancel(ctx context.Context) error {
	if err := d.requireStatus(ctx, ack.Running, ack.Held, ack.Partial, ack.Cancelled); err != nil {
		return err
	}
	return errors.Join(d.markOpen(ctx), putMark(ctx, d, ending{At: time.Now()}, markCancel))
}

// ending is the record of a cancelled or superseded document.
type ending struct {
	At time.Time
	// By is the newer document.
	By string `json:",omitempty"`
}

func (d *Document) ending(ctx context.Context, control Control) (ending, error) {
	mark := markCancel
	if control.Ending == ledger.Superseded {
		mark = markSuperseded
	}
	return store.ReadJSON[ending](ctx, d.engine.Store, d.mark(mark))
}
