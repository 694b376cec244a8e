// Package mend deals with the errors that trying again would not cure, above all damage to the store. It makes a damaged
// object again from what it once came of, and otherwise holds the document with a reason that names the object.
//
// It promises that an object which is made again has the bytes that any receiver was sent, or is not made at all.
package mend

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/step/stage"
	"example.com/tranche/internal/store"
)

// Step mends documents.
type Step struct {
	Documents *document.Catalog
	Flows     *flows.Cache
	// Stage makes staged bytes again.
	Stage *stage.Step
}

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
	// NowHeld means that the error holds the document.
	NowHeld
	// StillHeld means that an earlier one does.
	StillHeld
	// GivenUp means that the document has ended since it was held, so the step need not go on.
	GivenUp
)

// Recover deals with the permanent error of a step that began at the given time.
func (s *Step) Recover(ctx context.Context, d *document.Document, step string, began time.Time, fault error) (Recovery, error) {
	damage := store.DamageIn(fault)
	if damage == nil {
		return s.hold(ctx, d, step, fault)
	}
	err := s.Mend(ctx, d, damage, began)
	switch {
	case err == nil:
		return Mended, nil
	case IsPermanent(err):
		return s.hold(ctx, d, step, err)
	default:
		return 0, err
	}
}

// RecoverReading is Recover in the shape of Catalog.Recover.
func (s *Step) RecoverReading(ctx context.Context, d *document.Document, step string, began time.Time, fault error) (changed bool, err error) {
	recovery, err := s.Recover(ctx, d, step, began, fault)
	return recovery == Mended || recovery == NowHeld, err
}

func (s *Step) hold(ctx context.Context, d *document.Document, step string, fault error) (Recovery, error) {
	state, err := d.State(ctx)
	switch {
	case err != nil:
		return 0, err
	case state.Faulted() && state.Ended():
		return GivenUp, nil
	case state.Faulted():
		return StillHeld, nil
	case d.LastIfComplete(ctx) != nil:
		return 0, fault // There is nothing left to hold back.
	}
	reason := s.explain(ctx, d, step, fault)
	d.Logger().Error("a document is held", "flow", d.Flow, "document", d.ID, "reason", reason)
	if err := d.MarkOpen(ctx); err != nil {
		return 0, err
	}
	_, err = d.Hold(ctx, state.NextCause(document.HoldFault), reason)
	return NowHeld, err
}

func (s *Step) explain(ctx context.Context, d *document.Document, step string, fault error) string {
	reason := fmt.Sprintf("%s%s cannot go on: %v", ack.Faulted, step, fault)
	damage := store.DamageIn(fault)
	if damage != nil && damage.Name == d.Payloads.Input() {
		reason += ". It is the input, and submitting the same file again restores it"
	}
	if damage != nil && damage.Name == d.Revision.Name() {
		reason += ". It is the flow, and submitting the same file again with the same flow restores it"
	}
	permanent, ok := errors.AsType[*problem.Permanent](fault)
	if ok && permanent.Stack != nil {
		reason += "; " + s.Documents.KeepFault(ctx, fmt.Errorf("%w\n%s", fault, permanent.Stack))
	}
	return reason
}

// LacksFlow reports whether a document is held because its stored flow is damaged. Such a document stays open, since
// its alert cannot be sent until the flow is back.
func (s *Step) LacksFlow(ctx context.Context, d *document.Document) bool {
	state, err := d.State(ctx)
	if err != nil || !state.Faulted() {
		return false
	}
	_, err = s.Flows.At(ctx, d, state.Flow)
	return IsPermanent(err)
}

// maxMends stops a document whose disk spoils an object as fast as it is made again.
const maxMends = 3

// history is when this process has made each object of one document again.
type history struct {
	mutex  sync.Mutex
	byName map[string][]time.Time
}

// Mend makes a damaged object again, unless that has been done since the failed step began. It returns the damage
// itself if the object cannot be made again.
func (s *Step) Mend(ctx context.Context, d *document.Document, damage *store.Damage, began time.Time) error {
	h := document.Cached[history](d)
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.byName == nil {
		h.byName = map[string][]time.Time{}
	}
	return s.mendLocked(ctx, d, h, damage, began)
}

func (s *Step) mendLocked(ctx context.Context, d *document.Document, h *history, damage *store.Damage, began time.Time) error {
	earlier := h.byName[damage.Name]
	if len(earlier) > 0 && earlier[len(earlier)-1].After(began) {
		return nil
	}
	if len(earlier) == maxMends {
		delete(h.byName, damage.Name)
		return fmt.Errorf("%w, although it was made again %d times", damage, maxMends)
	}
	// The try counts from now, so that two objects that are made from each other do not go round for ever.
	h.byName[damage.Name] = append(earlier, time.Now())
	if err := s.remakeWithSources(ctx, d, h, damage.Name); err != nil {
		h.byName[damage.Name] = earlier
		if errors.Is(err, errBeyondMending) {
			return damage
		}
		return err
	}
	h.byName[damage.Name] = append(earlier, time.Now())
	d.Logger().Warn("a damaged object in the store was made again", "document", d.ID, "damage", damage)
	return nil
}

// remakeWithSources makes an object again, and first any damaged object that it is made from.
func (s *Step) remakeWithSources(ctx context.Context, d *document.Document, h *history, name string) error {
	for {
		err := s.remake(ctx, d, name)
		other := store.DamageIn(err)
		if other == nil || other.Name == name {
			return err
		}
		if err := s.mendLocked(ctx, d, h, other, time.Now()); err != nil {
			return err
		}
	}
}
