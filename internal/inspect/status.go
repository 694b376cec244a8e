// Package inspect says what has become of documents and their transactions: the acknowledgement that status shows, the
// report, and the trace of a key. It reads only the store, so it needs neither Temporal nor a flow's environment.
package inspect

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// Draft is the acknowledgement that a status calls for, under the number of the last revision.
func Draft(ctx context.Context, d *document.Document, status *document.Status) (document.Issued, error) {
	a := ack.Acknowledgement{
		Document: d.ID,
		Name:     d.Name,
		Folder:   d.Folder,
		Flow:     d.Flow,
		Revision: status.Ack,
		Status:   status.Phase(),
		Started:  d.Submitted.Truncate(time.Millisecond),
		Stated:   status.Stated,
		Actual:   status.Actual,
		Valid:    status.Mapped - status.Invalid,
		Counts:   status.Counts,
		Targets:  map[string]ledger.Counts{},
		Notes:    notesOf(status),
		Errors:   whileReadable(status, errorsOf(ctx, d, status)),
	}
	for i, target := range status.Plan.Targets {
		a.Targets[target.Name] = status.Targets[i]
	}
	var err error
	a.Reason, err = Reason(ctx, d, status)
	if err != nil {
		return document.Issued{}, err
	}
	corrections, err := correctionNotes(ctx, d, status)
	if err != nil {
		return document.Issued{}, err
	}
	a.Notes = append(a.Notes, corrections...)
	findings, err := d.Findings(ctx, status.State)
	if err != nil {
		return document.Issued{}, err
	}
	if findings != nil {
		a.Changes = &findings.ChangeCounts
	}
	gist, err := json.Marshal([]any{a.Status, a.Reason, a.Counts, a.Targets, status.Unsent().Failed, status.Rounds})
	if err != nil {
		return document.Issued{}, err
	}
	return document.Issued{Acknowledgement: a, Signature: status.Signature(), Digest: document.Hash(string(gist))[:16]}, nil
}

func notesOf(status *document.Status) []string {
	notes := status.Notes
	if damage := status.Unreadable(); damage != nil {
		notes = append(notes, fmt.Sprintf("%v. So some transactions that do not count as sent may have been sent", damage))
	}
	addReleased := func(kind document.HoldKind, reasons []string) {
		if !status.Released(kind.Once()) {
			return
		}
		for _, reason := range reasons {
			notes = append(notes, "released although "+reason)
		}
	}
	addReleased(document.HoldDoubt, status.Doubts)
	addReleased(document.HoldMismatch, status.Mismatches)
	for _, output := range status.Plan.Outputs() {
		unsent := status.Outputs[output]
		if output.Kind != ledger.Target && unsent.Failed > 0 && status.Ending == ledger.NotEnded {
			notes = append(notes, fmt.Sprintf("%d messages did not reach %s: %s", unsent.Failed, status.Plan.Title(output), unsent.Detail))
		}
	}
	return notes
}

// Reason says why a document is refused, held, ended or waiting. It is "" if there is nothing to say.
func Reason(ctx context.Context, d *document.Document, status *document.Status) (string, error) {
	phase := status.Phase()
	switch {
	case phase == ack.Refused:
		return d.RefusalReason(ctx)
	case phase == ack.Held && status.Held():
		return d.HoldReason(ctx, status.Hold)
	case phase == ack.Held:
		return doubtReason(status), nil
	case status.Ending == ledger.Superseded:
		end, err := d.End(ctx, ledger.Superseded)
		return "superseded by " + end.By + "; what was not sent is skipped", err
	case phase == ack.Cancelled:
		return "what was not sent counts as failed", nil
	case phase != ack.Running:
		return "", nil
	case status.Paused:
		return "paused", nil
	default:
		return waitReason(ctx, d, status)
	}
}

// doubtReason says why a document whose other work is done is held.
func doubtReason(status *document.Status) string {
	var doubts []string
	for _, output := range status.Plan.Outputs() {
		unsent := status.Outputs[output]
		if unsent.InDoubt > 0 {
			doubts = append(doubts, fmt.Sprintf("%d for %s, as %s", unsent.InDoubt, status.Plan.Title(output), unsent.Doubt))
		}
	}
	return ack.InDoubt + strings.Join(doubts, "; ")
}

// Acknowledgement returns the latest revision if it still holds, and otherwise the live counts with status running.
func Acknowledgement(ctx context.Context, d *document.Document) (*ack.Acknowledgement, error) {
	a, err := document.Mending(ctx, d, "Acknowledge", func(ctx context.Context) (*ack.Acknowledgement, error) {
		return latestOrLive(ctx, d)
	})
	damage := store.DamageIn(err)
	if damage == nil {
		return a, err
	}
	last := d.LastIfComplete(ctx)
	if last == nil {
		return a, err
	}
	last.Notes = append(last.Notes, "since this acknowledgement, "+damage.Error())
	return last, nil
}

func latestOrLive(ctx context.Context, d *document.Document) (*ack.Acknowledgement, error) {
	status, err := d.ListStatus(ctx)
	if err != nil {
		return nil, err
	}
	last, err := d.Issued(ctx, status.Ack)
	if err != nil {
		return nil, err
	}
	if last.Signature == status.Signature() {
		return &last.Acknowledgement, complete(ctx, d, status, &last.Acknowledgement)
	}
	if err := status.FoldAll(ctx); err != nil {
		return nil, err
	}
	live, err := Draft(ctx, d, status)
	if err != nil {
		return nil, err
	}
	switch {
	case live.Digest == last.Digest:
		live.Finished = last.Finished
	case live.Status == ack.Held && status.Restored():
		// A restored document is held before any worker has run.
	default:
		live.Status = ack.Running // It is not final until the settler has issued it.
	}
	return &live.Acknowledgement, nil
}

// complete adds to a stored revision what is not stored with it. The status is only listed.
func complete(ctx context.Context, d *document.Document, status *document.Status, last *ack.Acknowledgement) error {
	last.Errors = nil
	if status.Ending == ledger.Superseded && last.Failed > 0 {
		status.Ending = ledger.NotEnded // So it was when that revision was issued.
	}
	if last.Invalid+last.Failed > 0 {
		last.Errors = whileReadable(status, lazyErrors(ctx, d, status))
	}
	notes, err := status.FailedNotifications(ctx)
	last.Notes = append(last.Notes, notes...)
	return err
}

// Brief is like Acknowledgement without the errors, and for a settled document reads one record.
func Brief(ctx context.Context, d *document.Document) (*ack.Acknowledgement, error) {
	state, err := d.State(ctx)
	if err != nil {
		return nil, err
	}
	open, err := d.IsOpen(ctx)
	if err != nil || open || state.Ack == 0 {
		return Acknowledgement(ctx, d)
	}
	last, err := d.Issued(ctx, state.Ack)
	if store.DamageIn(err) != nil {
		return Acknowledgement(ctx, d)
	}
	return &last.Acknowledgement, err
}
