package document

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// ErrFinished is the error for a move that comes too late.
var ErrFinished = errors.New("it is too late for that")

// setFlag writes a flag, unless it is set already.
func setFlag[T any](ctx context.Context, d *Document, flag Flag, record T) error {
	if err := store.FirstWins(store.PutJSON(ctx, d.Store(), d.FlagName(flag), record)); err != nil {
		return fmt.Errorf("setting the flag %s of %s: %w", flag, d.ID, err)
	}
	return nil
}

// Refuse ends a document whose input is broken.
func (d *Document) Refuse(ctx context.Context, refusal *problem.Refusal) error {
	if err := setFlag(ctx, d, FlagRefusalGist, refusal.Gist); err != nil {
		return err
	}
	return setFlag(ctx, d, FlagRefused, refusal.Reason)
}

// RefusalGist is RefusalReason without values. It is "" if there is no such text.
func (d *Document) RefusalGist(ctx context.Context, state State) (string, error) {
	if !state.has(FlagRefusalGist) {
		return "", nil
	}
	return store.ReadJSON[string](ctx, d.Store(), d.FlagName(FlagRefusalGist))
}

// RefusalReason says why a refused document is refused.
func (d *Document) RefusalReason(ctx context.Context) (string, error) {
	return store.ReadJSON[string](ctx, d.Store(), d.FlagName(FlagRefused))
}

// RecordSummary notes that the whole input has been read, and what was found in it. The first summary stands. If that
// says Packed, which the input cannot tell again, a flag repeats it for the day when the summary has to be remade.
func (d *Document) RecordSummary(ctx context.Context, summary pipeline.Summary) error {
	if err := setFlag(ctx, d, FlagSummary, summary); err != nil {
		return err
	}
	first, err := d.Summary(ctx, State{Split: true})
	if err != nil || !first.Packed {
		return err
	}
	return setFlag(ctx, d, FlagPacked, true)
}

// Findings is what a gate has learnt by comparing the transactions with records elsewhere. Its deletes are further
// transactions, which follow those of the input.
type Findings struct {
	ledger.ChangeCounts
	// Listed is the number of records that the transactions were compared with.
	Listed int64
	Notes  []string `json:",omitempty"`
}

// RecordFindings adds a gate's findings to the summary.
func (d *Document) RecordFindings(ctx context.Context, findings Findings) error {
	return setFlag(ctx, d, FlagFindings, findings)
}

// Findings returns what RecordFindings was given, or nil.
func (d *Document) Findings(ctx context.Context, state State) (*Findings, error) {
	if !state.HasFindings() {
		return nil, nil
	}
	return store.ReadJSON[*Findings](ctx, d.Store(), d.FlagName(FlagFindings))
}

// Summary is what Split found, with the deletes and notes of the findings. It is empty until the document is split.
func (d *Document) Summary(ctx context.Context, state State) (pipeline.Summary, error) {
	if !state.Split && !state.Cleared {
		return pipeline.Summary{}, nil
	}
	name := d.FlagName(FlagSummary)
	summary, err := store.ReadJSON[pipeline.Summary](ctx, d.Store(), name)
	if err != nil {
		return summary, store.MustExist(name, err)
	}
	findings, err := d.Findings(ctx, state)
	if err != nil {
		return summary, err
	}
	if findings != nil {
		summary.Actual += findings.Delete
		summary.Notes = append(summary.Notes, findings.Notes...)
	}
	return summary, nil
}

// Clear notes that the document has passed its gates, so that the barrier can open.
func (d *Document) Clear(ctx context.Context) error { return setFlag(ctx, d, FlagCleared, true) }

// AddRevision makes a corrected flow the one after the latest that a state knows. It fails with fs.ErrExist if another
// correction was first. Once it has returned, no unit begins to publish under an earlier flow.
func (d *Document) AddRevision(ctx context.Context, after State, revision Revision) error {
	if err := store.PutJSON(ctx, d.Store(), d.FlagName(numbered(FlagFlow, after.Flow+1)), revision); err != nil {
		return fmt.Errorf("recording the corrected flow of %s: %w", d.ID, err)
	}
	if d.catalog.Remote {
		time.Sleep(StateLag) // Until then a worker's SharedState may lack the revision.
	}
	return nil
}

// RecordReset notes that a run of the settler, which comes of a reset, has reopened what failed.
func (d *Document) RecordReset(ctx context.Context, run string) error {
	return setFlag(ctx, d, FlagReset.with(run), true)
}

// MarkPurged notes that the payloads are about to be removed.
func (d *Document) MarkPurged(ctx context.Context) error {
	return setFlag(ctx, d, FlagPurged, time.Now())
}

// Pause stops the document's sends until Resume, and returns once those in flight are recorded.
func (d *Document) Pause(ctx context.Context) error {
	if err := d.requirePhase(ctx, ack.Running, ack.Held); err != nil {
		return err
	}
	if err := setFlag(ctx, d, FlagPause, time.Now()); err != nil {
		return err
	}
	paused := time.Now()
	for {
		s, err := d.LoadStatus(ctx)
		if err != nil {
			return err
		}
		// An attempt whose process has died never ends, so the wait has a limit.
		if ctx.Err() != nil || !s.Sending || time.Since(paused) > s.Plan.Timeout {
			return nil
		}
		time.Sleep(StateLag)
	}
}

// PausedAt says when a paused document was paused.
func (d *Document) PausedAt(ctx context.Context) (time.Time, error) {
	return store.ReadJSON[time.Time](ctx, d.Store(), d.FlagName(FlagPause))
}

// Resume undoes Pause.
func (d *Document) Resume(ctx context.Context) error {
	if err := d.Store().Delete(ctx, d.FlagName(FlagPause)); err != nil {
		return fmt.Errorf("resuming %s: %w", d.ID, err)
	}
	return nil
}

// Cancel ends the document for good. What is not sent counts as failed.
func (d *Document) Cancel(ctx context.Context) error { return d.cancel(ctx, End{At: time.Now()}) }

// Withdraw is Cancel for a document that is to start over under a corrected flow. A cancellation that came first stands.
func (d *Document) Withdraw(ctx context.Context) error {
	return d.cancel(ctx, End{At: time.Now(), Withdrawn: true})
}

func (d *Document) cancel(ctx context.Context, end End) error {
	if err := d.requirePhase(ctx, ack.Running, ack.Held, ack.Partial, ack.Cancelled); err != nil {
		return err
	}
	return errors.Join(d.MarkOpen(ctx), setFlag(ctx, d, FlagCancel, end))
}

func (d *Document) requirePhase(ctx context.Context, allowed ...string) error {
	s, err := d.LoadStatus(ctx)
	if err != nil {
		return err
	}
	if !slices.Contains(allowed, s.Phase()) {
		return fmt.Errorf("%s is %s: %w", d.ID, s.Phase(), ErrFinished)
	}
	return nil
}

// End is the record of a cancelled or superseded document.
type End struct {
	At time.Time
	// By is the newer document.
	By string `json:",omitempty"`
	// Withdrawn says that no person cancelled the document, but a replay that starts it over.
	Withdrawn bool `json:",omitempty"`
}

// End reads the record of an ending. It fails with fs.ErrNotExist if the document has not ended in that way.
func (d *Document) End(ctx context.Context, ending ledger.Ending) (End, error) {
	flag := FlagCancel
	if ending == ledger.Superseded {
		flag = FlagSuperseded
	}
	return store.ReadJSON[End](ctx, d.Store(), d.FlagName(flag))
}
