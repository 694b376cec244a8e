package document

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// issued is one revision of the acknowledgement. Its errors are not repeated here: the ledger has them.
type issued struct {
	ack.Acknowledgement
	// Signature tells cheaply that nothing has happened since, and Digest that nothing of consequence has.
	Signature, Digest string
	Letters           map[string]letter `json:",omitempty"` // by kind of lane
}

func (d *Document) issuedAt(ctx context.Context, revision int) (issued, error) {
	if revision == 0 {
		return issued{}, nil
	}
	return store.ReadJSON[issued](ctx, d.engine.Store, d.mark(markAck, strconv.Itoa(revision)))
}

// draftAcknowledgement says what the ledger says now, under the last revision's number.
func (d *Document) draftAcknowledgement(ctx context.Context, s *Standing) (draft issued, err error) {
	a := ack.Acknowledgement{
		Document: d.ID, Name: d.Name, Flow: d.Flow, Revision: s.Ack, Status: s.Status(), Started: d.Submitted.Truncate(time.Millisecond),
		Stated: s.Stated, Actual: s.Actual, Valid: s.Mapped - s.Invalid, Counts: s.Counts,
		Targets: map[string]ledger.Counts{}, Notes: s.Notes, Errors: d.errors(ctx, s),
	}
	a.Reason, err = d.reason(ctx, s)
	if err != nil {
		return draft, err
	}
	if result, err := d.compared(ctx, s.Control); err != nil {
		return draft, err
	} else if result != nil {
		a.Changes = &result.ChangeCounts
	}
	for i, target := range s.Plan.Targets {
		a.Targets[target.Name] = s.Targets[i]
	}
	if damage := s.unreadable.Load(); damage != nil {
		a.Notes = append(a.Notes, fmt.Sprintf("%v. So some transactions that do not count as sent may have been sent", damage))
	}
	if s.Faulted() {
		a.Errors = whileReadable(a.Errors)
	}
	for _, doubt := range s.Doubts {
		if s.has(markRelease + "." + HoldDoubt) {
			a.Notes = append(a.Notes, "released although "+doubt)
		}
	}
	for _, mismatch := range s.Mismatches {
		if s.has(markRelease + "." + HoldMismatch) {
			a.Notes = append(a.Notes, "released although "+mismatch)
		}
	}
	for _, lane := range s.Plan.Outputs() {
		if unsent := s.Outputs[lane]; lane.Kind != ledger.Target && unsent.Failed > 0 && s.Ending == ledger.NotEnded {
			a.Notes = append(a.Notes, fmt.Sprintf("%d messages did not reach %s: %s", unsent.Failed, s.Plan.Title(lane), unsent.Detail))
		}
	}
	gist, err := json.Marshal([]any{a.Status, a.Reason, a.Counts, a.Targets, s.Unsent().Failed, s.Rounds})
	return issued{Acknowledgement: a, Signature: s.signature(s.fold.Whole.Listing), Digest: hashOf(string(gist))[:16]}, err
}

// Acknowledged is what the settler learns of an acknowledgement.
type Acknowledged struct {
	Survey
	Revision int
}

// Acknowledge issues the next revision, unless the document is running or nothing has happened since the last.
func (d *Document) Acknowledge(ctx context.Context) (Acknowledged, error) {
	s, err := d.Stand(ctx)
	if err != nil {
		return Acknowledged{}, err
	}
	result := Acknowledged{Survey: Survey{Counts: s.Counts, Actual: s.Actual, Status: s.Status()}, Revision: s.Ack}
	if result.Status == ack.Running {
		return result, nil
	}
	for _, lane := range s.Plan.Notifications() {
		result.Routes = append(result.Routes, Route{lane, s.Plan.Title(lane)})
	}
	last, err := d.issuedAt(ctx, s.Ack)
	if err != nil {
		return result, err
	}
	next, err := d.draftAcknowledgement(ctx, s)
	if err != nil || next.Digest == last.Digest {
		return result, err
	}
	now := time.Now().UTC().Truncate(time.Millisecond)
	result.Revision++
	next.Revision = result.Revision
	next.Finished = &now
	if err := s.tolerate(d.writeLetters(ctx, s, &next)); err != nil {
		return result, err
	}
	err = putMark(ctx, d, next, markAck, strconv.Itoa(next.Revision))
	if err == nil {
		measureRevision(last, next)
		d.engine.Logger.Info("a document is "+next.Status, "flow", d.Flow, "document", d.ID, "revision", next.Revision,
			"sent", next.Sent, "skipped", next.Skipped, "invalid", next.Invalid, "failed", next.Failed)
	}
	return result, err
}

// Acknowledgement returns the latest revision if it still holds, and otherwise the live counts with status running.
func (d *Document) Acknowledgement(ctx context.Context) (*ack.Acknowledgement, error) {
	a, err := recovering(ctx, d, "Acknowledge", d.acknowledgement)
	if damage := store.DamageIn(err); damage != nil {
		if last := d.lastIfComplete(ctx); last != nil {
			last.Notes = append(last.Notes, "since this acknowledgement, "+damage.Error())
			return last, nil
		}
	}
	return a, err
}

func (d *Document) acknowledgement(ctx context.Context) (*ack.Acknowledgement, error) {
	s, whole, err := d.list(ctx)
	if err != nil {
		return nil, err
	}
	last, err := d.issuedAt(ctx, s.Ack)
	if err != nil {
		return nil, err
	}
	if last.Signature == s.signature(whole) {
		last.Errors = nil
		if last.Invalid+last.Failed > 0 {
			if s.Ending == ledger.Superseded && last.Failed > 0 {
				s.Ending = ledger.NotEnded // as it was when that revision was issued
			}
			last.Errors = d.lazyErrors(ctx, s, whole)
			if s.Faulted() {
				last.Errors = whileReadable(last.Errors)
			}
		}
		return &last.Acknowledgement, d.noteUndelivered(ctx, s, whole, &last.Acknowledgement)
	}
	if err := d.foldAll(ctx, s, whole); err != nil {
		return nil, err
	}
	live, err := d.draftAcknowledgement(ctx, s)
	if live.Digest == last.Digest {
		live.Finished = last.Finished
	} else if live.Status != ack.Held || !s.Restored() { // A restored document is held before any worker has run.
		live.Status = ack.Running
	}
	return &live.Acknowledgement, err
}

// Brief is like Acknowledgement without the errors, and for a settled document reads one record.
func (d *Document) Brief(ctx context.Context) (*ack.Acknowledgement, error) {
	control, err := d.Control(ctx)
	if err != nil {
		return nil, err
	}
	if open, err := d.IsOpen(ctx); open || err != nil || control.Ack == 0 {
		return d.Acknowledgement(ctx)
	}
	last, err := d.issuedAt(ctx, control.Ack)
	if store.DamageIn(err) != nil {
		return d.Acknowledgement(ctx)
	}
	return &last.Acknowledgement, err
}
