package document

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/store"
)

// HoldFault begins the cause of a hold for a permanent error. A number follows, as one may come again after a release.
const HoldFault = "fault-"

// Faulted reports whether a permanent error holds the document.
func (c Control) Faulted() bool { return strings.HasPrefix(c.Hold, HoldFault) }

// IsPermanent reports whether trying a step again, with nothing changed, would end in the same error.
func IsPermanent(err error) bool {
	_, permanent := errors.AsType[*problem.Permanent](err)
	return permanent || store.DamageIn(err) != nil
}

// Recovery is what became of a permanent error.
type Recovery int

// The recoveries.
const (
	// Mended means that what was damaged has been made again, so the step can be repeated at once.
	Mended Recovery = iota + 1
	// NowHeld means that the error holds the document, and StillHeld that one did already.
	NowHeld
	StillHeld
	// GivenUp means that the document has ended since it was held, so the step need not go on.
	GivenUp
)

// Recover deals with the permanent error of a step that began at the given time.
func (d *Document) Recover(ctx context.Context, step string, began time.Time, fault error) (Recovery, error) {
	if damage := store.DamageIn(fault); damage != nil {
		fault = d.mend(ctx, damage, began)
		if fault == nil {
			return Mended, nil
		}
		if !IsPermanent(fault) {
			return 0, fault
		}
	}
	return d.holdForFault(ctx, step, fault)
}

func (d *Document) holdForFault(ctx context.Context, step string, fault error) (Recovery, error) {
	control, err := d.Control(ctx)
	if err != nil {
		return 0, err
	}
	if control.Faulted() && control.Ended() {
		return GivenUp, nil
	}
	if control.Faulted() {
		return StillHeld, nil
	}
	if d.lastIfComplete(ctx) != nil {
		return 0, fault // There is nothing left to hold back.
	}
	reason := fmt.Sprintf("%s%s cannot go on: %v", ack.Faulted, step, fault)
	damage := store.DamageIn(fault)
	if damage != nil && damage.Name == inputName(d.Payloads) {
		reason += ". It is the input, and submitting the same file again restores it"
	}
	if damage != nil && damage.Name == flowName(d.Revision) {
		reason += ". It is the flow, and submitting the same file again with the same flow restores it"
	}
	if permanent, ok := errors.AsType[*problem.Permanent](fault); ok && permanent.Stack != nil {
		reason += "; " + d.engine.KeepFault(ctx, fmt.Errorf("%w\n%s", fault, permanent.Stack))
	}
	d.engine.Logger.Error("a document is held", "flow", d.Flow, "document", d.ID, "reason", reason)
	if err := d.markOpen(ctx); err != nil {
		return 0, err
	}
	_, err = d.Hold(ctx, control.nextHold(HoldFault), reason)
	return NowHeld, err
}

// HeldWithoutFlow returns the acknowledgement of a document that is held because its stored flow is damaged, and else
// nil. Such a document stays open, since its alert cannot be sent until the flow is back.
func (d *Document) HeldWithoutFlow(ctx context.Context) *ack.Acknowledgement {
	control, err := d.Control(ctx)
	if err != nil || !control.Faulted() {
		return nil
	}
	if _, err := d.CurrentFlow(ctx); !IsPermanent(err) {
		return nil
	}
	a, err := d.Acknowledgement(ctx)
	if err != nil || a.Status == ack.Running {
		return nil
	}
	return a
}

// lastIfComplete returns the acknowledgement of a document that has ended well, and else nil.
func (d *Document) lastIfComplete(ctx context.Context) *ack.Acknowledgement {
	control, err := d.Control(ctx)
	if err != nil {
		return nil
	}
	last, err := d.issuedAt(ctx, control.Ack)
	if err != nil || last.Status != ack.Complete {
		return nil
	}
	if open, err := d.IsOpen(ctx); open || err != nil {
		return nil
	}
	return &last.Acknowledgement
}

// recovering repeats a reading of the document's records until nothing in them is left to mend or to hold it for.
func recovering[T any](ctx context.Context, d *Document, step string, read func(context.Context) (T, error)) (T, error) {
	for ctx.Err() == nil {
		began := time.Now()
		result, fault := read(ctx)
		if store.DamageIn(fault) == nil {
			return result, fault
		}
		recovery, err := d.Recover(ctx, step, began, fault)
		if err != nil {
			return result, err
		}
		if recovery >= StillHeld {
			break
		}
	}
	return read(ctx)
}

// tolerate lets a document that a fault holds be shown, acknowledged and cancelled without its damaged records.
func (s *Standing) tolerate(err error) error {
	if damage := store.DamageIn(err); damage != nil && s.lenient {
		s.unreadable.Store(damage)
		return nil
	}
	return err
}
