package correction

import (
	"context"
	"fmt"
	"time"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/delivery"
)

// A correction and a replay of its original may begin at the same moment, and only one of them may send. Each writes
// before it looks at the other. The correction writes its claim, and then waits for any open round of the unit to end.
// The replay opens its round, and reads the claims just before it publishes.

// mappingDelay is how soon a correction looks again at a unit that is being mapped.
const mappingDelay = 500 * time.Millisecond

// claim claims a correction's originals and their earlier corrections. If sending it could deliver a transaction twice,
// double says why.
func (s *Step) claim(ctx context.Context, d *document.Document) (double string, err error) {
	doubles := 0
	lost, err := s.eachInChain(ctx, d, func(share *share, original bool) error {
		if err := share.claim(ctx, d.ID); err != nil {
			return err
		}
		unmapped := share.unit == nil || share.unit.Unmapped()
		if unmapped && share.status.Halt() == nil {
			reason := fmt.Sprintf("waiting for %s to be mapped; if nothing works on that: starter resume %[1]s", share.document.ID)
			return &delivery.Later{Delay: mappingDelay, Reason: reason}
		}
		for _, pair := range share.pairs {
			why := share.whyDouble(pair, original)
			if why == "" {
				continue
			}
			doubles++
			if double == "" {
				double = fmt.Sprintf("transaction %d could go out twice: %s", pair.Correction, why)
			}
		}
		return nil
	})
	if doubles > 1 {
		double += fmt.Sprintf("; so could %d more", doubles-1)
	}
	if double == "" && lost != "" {
		double = "it could go out twice: an earlier correction, " + lost + ", is not in this store, and may have been sent"
	}
	return double, err
}

// claim records the claims that the unit lacks, and reads it anew. A transaction that is no longer invalid is claimed as
// well, so that both sides show the link.
func (s *share) claim(ctx context.Context, by string) error {
	if s.unit == nil {
		return nil
	}
	record := s.lacking(by, ledger.Claimed, func(ledger.Pair) bool { return true })
	if len(record.Pairs) > 0 {
		if err := s.document.Ledger.AddCorrections(ctx, s.unit.Listing, record); err != nil {
			return err
		}
	}
	var err error
	s.unit, err = s.document.Ledger.Read(ctx, s.status.Plan, s.unit.First)
	return err
}

// whyDouble says how an original or an earlier correction has gone out, or still may. It is "" if it never will.
func (s *share) whyDouble(pair ledger.Pair, original bool) string {
	name := s.name(pair).String()
	subject := "its original, " + name + ","
	if !original {
		subject = "an earlier correction, " + name + ","
	}
	if s.status.Ended() && (s.unit == nil || !reached(s.status, s.unit, s.index(pair))) {
		return ""
	}
	if s.unit == nil || s.unit.Unmapped() && !s.status.Ended() {
		return subject + " is in a document that is held or paused, and may yet be sent"
	}
	if s.unit.Invalid(s.index(pair)) {
		return ""
	}
	outcome := s.status.Fold.Outcome(s.unit, s.index(pair))
	switch {
	case outcome == ledger.Skipped:
		return ""
	case outcome == ledger.Sent && original:
		return subject + " has been sent by a replay"
	case outcome == ledger.Sent:
		return subject + " has been sent"
	case outcome == ledger.Failed && !reached(s.status, s.unit, s.index(pair)):
		return subject + " has failed, and a replay would send it"
	case outcome == ledger.Failed:
		return subject + " has failed, but a target may have it"
	default:
		return subject + " is being sent"
	}
}
