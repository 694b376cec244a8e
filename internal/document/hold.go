package document

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// HoldKind is a kind of reason to hold a document. It is stored, and has no dash or dot. A job may add its own.
type HoldKind string

// The kinds that a release settles for good.
const (
	// HoldDoubt is for an input that allows two readings.
	HoldDoubt HoldKind = "doubt"
	// HoldMismatch is for a stated count or total that the input misses.
	HoldMismatch HoldKind = "mismatch"
	// HoldEmptyTotal is for a control total whose path may be misspelt.
	HoldEmptyTotal HoldKind = "empty_total"
	// HoldIdentity is for a sender's own id that already stands for other content.
	HoldIdentity HoldKind = "identity"
	// HoldInvalid is for more invalid transactions than the flow allows.
	HoldInvalid HoldKind = "max_invalid"
	// HoldUnmatched is for a document that is said or seen to be a correction, and has a transaction without a clear original.
	HoldUnmatched HoldKind = "unmatched"
	// HoldDouble is for a correction whose original has gone out in another way, or still may.
	HoldDouble HoldKind = "double"
)

// The kinds that can come again after a release, and so are numbered by State.NextCause.
const (
	// HoldFault is for a permanent error.
	HoldFault HoldKind = "fault"
	// HoldRestored is for an unfinished document that has come back from a backup.
	HoldRestored HoldKind = "restored"
)

// Cause is the cause of one hold. Once it is released, it never holds the document again.
type Cause struct {
	Kind HoldKind
	// Number counts the holds of a kind that can come again, from 1. It is 0 for the other kinds.
	Number int
}

// Once is the one cause of a kind that a release settles for good.
func (k HoldKind) Once() Cause { return Cause{Kind: k} }

// Recurs reports whether this kind of hold can come again after a release.
func (c Cause) Recurs() bool { return c.Number > 0 }

// String is the cause as it is stored and shown, such as mismatch or fault-2.
func (c Cause) String() string {
	if !c.Recurs() {
		return string(c.Kind)
	}
	return string(c.Kind) + "-" + strconv.Itoa(c.Number)
}

func parseCause(text string) Cause {
	kind, digits, _ := strings.Cut(text, "-")
	number, _ := strconv.Atoi(digits)
	return Cause{Kind: HoldKind(kind), Number: number}
}

// Held reports whether a hold stops the document.
func (s State) Held() bool { return s.Hold.Kind != "" }

// Faulted reports whether a permanent error holds the document.
func (s State) Faulted() bool { return s.Hold.Kind == HoldFault }

// Restored reports whether the document is held because it came back from a backup.
func (s State) Restored() bool { return s.Hold.Kind == HoldRestored }

// FromBackup reports whether the document may have sent messages that this store has no record of.
func (s State) FromBackup() bool {
	return s.has(FlagCopied) || s.has(FlagHold.with(Cause{Kind: HoldRestored, Number: 1}.String()))
}

// MarkCopied notes in a backup that the original of a finished document may yet be replayed.
func (d *Document) MarkCopied(ctx context.Context) error { return setFlag(ctx, d, FlagCopied, true) }

// Released reports whether a cause has been released.
func (s State) Released(cause Cause) bool { return s.has(FlagRelease.with(cause.String())) }

// AnyReleased reports whether any cause has been released.
func (s State) AnyReleased() bool {
	return slices.ContainsFunc(s.flags, func(flag string) bool {
		kind, _ := Flag(flag).Cut()
		return kind == FlagRelease
	})
}

// NextCause is the first cause of a kind that has not been released.
func (s State) NextCause(kind HoldKind) Cause {
	cause := Cause{Kind: kind, Number: 1}
	for s.Released(cause) {
		cause.Number++
	}
	return cause
}

// Hold stops the document for a cause, unless that cause has been released. It reports whether the document is held.
func (d *Document) Hold(ctx context.Context, cause Cause, reason string) (held bool, err error) {
	if err := setFlag(ctx, d, FlagHold.with(cause.String()), reason); err != nil {
		return false, err
	}
	state, err := d.State(ctx)
	if err != nil {
		return false, err
	}
	return state.Held(), nil
}

// Release lifts the present hold. Any other cause will hold the document again.
func (d *Document) Release(ctx context.Context) error {
	state, err := d.State(ctx)
	if err != nil {
		return err
	}
	if !state.Held() || state.Ending == ledger.Cancelled {
		return d.whyNoRelease(ctx)
	}
	return errors.Join(d.MarkOpen(ctx), setFlag(ctx, d, FlagRelease.with(state.Hold.String()), time.Now()))
}

func (d *Document) whyNoRelease(ctx context.Context) error {
	s, err := d.LoadStatus(ctx)
	if err == nil && s.Phase() == ack.Held {
		return fmt.Errorf("%s has messages in doubt, which a release cannot settle; starter decide %[1]s lists them", d.ID)
	}
	return fmt.Errorf("%s is not held", d.ID)
}

// HoldReason says why a cause holds the document.
func (d *Document) HoldReason(ctx context.Context, cause Cause) (string, error) {
	return store.ReadJSON[string](ctx, d.Store(), d.FlagName(FlagHold.with(cause.String())))
}
