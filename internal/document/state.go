package document

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/delivery"
)

// State is what has been decided about a document as a whole. The ledger has what became of its transactions.
//
//	submitted ──RecordSummary──> split ──Clear──> cleared (its units are mapped and sent) ──MarkPurged──> purged
//	    └──Refuse──> refused
//
// At any point, Hold and Pause stop a document until Release and Resume, and Cancel and Supersede end it for good.
// Every step obeys the state, so a workflow that is reset does too.
type State struct {
	// Split says that the whole input has been read, and Cleared that it has also passed the gates.
	Split, Cleared bool
	// Refused says that the input is broken, so that nothing of it is ever sent.
	Refused bool
	Paused  bool
	// Purged says that the payloads are gone, or going.
	Purged bool
	Ending ledger.Ending
	// Hold is the cause of a hold that has not been released, or zero.
	Hold Cause
	// Flow and Ack are the latest revisions of the flow and of the acknowledgement.
	Flow, Ack int

	flags []string
}

// Flag is a small object whose name says one thing about the state. It is a kind, and for some kinds a dot and a detail.
type Flag string

// The kinds of flag, each with what its object holds.
const (
	FlagSummary     Flag = "summary"    // what Split found
	FlagPacked      Flag = "packed"     // true, if the summary says Packed
	FlagRefused     Flag = "refused"    // the reason
	FlagRefusalGist Flag = "gist"       // the same without values
	FlagFindings    Flag = "compared"   // the Findings
	FlagCleared     Flag = "cleared"    // true
	FlagHold        Flag = "hold"       // .CAUSE: the reason
	FlagRelease     Flag = "release"    // .CAUSE: the time
	FlagPause       Flag = "pause"      // the time
	FlagCancel      Flag = "cancel"     // the End
	FlagSuperseded  Flag = "superseded" // the End
	FlagFlow        Flag = "flow"       // .NUMBER: the Revision of a corrected flow
	FlagReset       Flag = "reset"      // .RUN: true, once a reset of the settler has reopened what failed
	FlagAck         Flag = "ack"        // .NUMBER: the Issued acknowledgement
	FlagCopied      Flag = "copied"     // true, in a backup's copy of a partial document
	FlagCorrects    Flag = "corrects"   // the Originals
	FlagUnlinked    Flag = "unlinked"   // why it is not taken as a correction
	FlagPurged      Flag = "purged"     // the time
)

func (f Flag) with(detail string) Flag { return f + "." + Flag(detail) }

func numbered(kind Flag, number int) Flag { return kind.with(strconv.Itoa(number)) }

// Cut returns a flag's kind and its detail.
func (f Flag) Cut() (kind Flag, detail string) {
	before, after, _ := strings.Cut(string(f), ".")
	return Flag(before), after
}

// StateLag is how old a state may be that a step acts on, and so how long a sender may go on after a move.
const StateLag = 100 * time.Millisecond

// remoteStateLag is StateLag between the messages of one attempt, where each reading is a request.
const remoteStateLag = time.Second

// State reads the document's state.
func (d *Document) State(ctx context.Context) (State, error) { return d.RecentState(ctx, 0) }

// RecentState is State, or what this process has read up to a given time ago.
func (d *Document) RecentState(ctx context.Context, maxAge time.Duration) (State, error) {
	return d.state.get(maxAge, func() (State, error) {
		flags, err := d.Store().Children(ctx, d.RecordName(FlagsFolder))
		if err != nil {
			return State{}, fmt.Errorf("reading the state of %s: %w", d.ID, err)
		}
		return stateOf(flags), nil
	})
}

func stateOf(flags []string) State {
	s := State{Flow: 1, flags: flags}
	s.Split = s.has(FlagSummary)
	s.Cleared = s.has(FlagCleared)
	s.Refused = s.has(FlagRefused)
	s.Paused = s.has(FlagPause)
	s.Purged = s.has(FlagPurged)
	switch {
	case s.has(FlagCancel):
		s.Ending = ledger.Cancelled
	case s.has(FlagSuperseded):
		s.Ending = ledger.Superseded
	}
	for _, flag := range flags {
		kind, detail := Flag(flag).Cut()
		number, _ := strconv.Atoi(detail)
		switch kind {
		case FlagFlow:
			s.Flow = max(s.Flow, number)
		case FlagAck:
			s.Ack = max(s.Ack, number)
		case FlagHold:
			// A fault comes before any other cause, since nothing can be read past it.
			if !s.has(FlagRelease.with(detail)) && !s.Faulted() {
				s.Hold = parseCause(detail)
			}
		}
	}
	return s
}

func (s State) has(flag Flag) bool { return slices.Contains(s.flags, string(flag)) }

// Ended reports whether the document will send no more.
func (s State) Ended() bool { return s.Ending != ledger.NotEnded || s.Refused }

// Superseded reports whether a newer document has taken this one's place, even if it was cancelled too.
func (s State) Superseded() bool { return s.has(FlagSuperseded) }

// PackedForBacklog reports whether the summary says Packed.
func (s State) PackedForBacklog() bool { return s.has(FlagPacked) }

// HasFindings reports whether a gate has recorded Findings.
func (s State) HasFindings() bool { return s.has(FlagFindings) }

// WasReset reports whether RecordReset has been called for a run.
func (s State) WasReset(run string) bool { return s.has(FlagReset.with(run)) }

// Halt is the error that stops a step, if the state calls for one.
func (s State) Halt() error {
	switch {
	case s.Ended():
		return delivery.ErrEnded
	case s.Paused:
		return &delivery.Later{Reason: "the document is paused"}
	case s.Held():
		return &delivery.Later{Reason: "the document is held"}
	default:
		return nil
	}
}

// CheckHalt is Halt for long work that asks often. Unless fresh is set, it answers from a recent state.
func (d *Document) CheckHalt(ctx context.Context, fresh bool) error {
	maxAge := StateLag
	switch {
	case fresh:
		maxAge = 0
	case d.catalog.Remote:
		maxAge = remoteStateLag
	}
	state, err := d.RecentState(ctx, maxAge)
	if err != nil {
		return err
	}
	return state.Halt()
}
