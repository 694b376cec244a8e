package correction

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// A document that may or may not be a correction is sent, since a sender's regenerated message looks just so, and must
// not wait for a person. Only a replay under a corrected flow could then double it. A person starts that, so it is there
// that Tranche stops and asks.

// noteSuspect records beside a reject that a document may be its correction. The reject may be nil.
func (r *reject) noteSuspect(ctx context.Context, suspect *document.Document) error {
	if r == nil {
		return nil
	}
	name := r.document.RecordName(fmt.Sprintf("%s/%d.%s", document.SuspectsFolder, r.Number, suspect.ID))
	if err := store.FirstWins(store.Put(ctx, r.document.Store(), name, nil)); err != nil {
		return fmt.Errorf("recording that %s may correct %s: %w", suspect.ID, r.Name, err)
	}
	return nil
}

// RequireNoSuspects fails if an invalid transaction of a document may have been corrected by one that is not linked to it.
func (s *Step) RequireNoSuspects(ctx context.Context, d *document.Document) error {
	names, err := d.Store().Children(ctx, d.RecordName(document.SuspectsFolder))
	if err != nil || len(names) == 0 {
		return err
	}
	status, err := d.LoadWholeStatus(ctx, 0)
	if err != nil {
		return err
	}
	for _, name := range names {
		digits, suspect, _ := strings.Cut(name, ".")
		number, _ := strconv.ParseInt(digits, 10, 64)
		unit, err := unitOf(ctx, d, status, number)
		if err != nil {
			return err
		}
		if unit != nil && unit.Invalid(int(number-unit.First)) && !unit.Corrections.Taken(number) {
			return fmt.Errorf("%s may be the correction of %s, which this replay would then send a second time. If it is, run its file "+
				"again with --corrects %[2]s. If it is not, repeat this command with --unrelated", suspect, ledger.Name{Document: d.ID, Number: number})
		}
	}
	return nil
}
