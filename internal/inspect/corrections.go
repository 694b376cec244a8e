package inspect

import (
	"context"
	"fmt"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
)

// correctionNotes says in brief what a document corrects, and what corrects it.
func correctionNotes(ctx context.Context, d *document.Document, status *document.Status) ([]string, error) {
	var notes []string
	originals, err := d.Originals(ctx, status.State)
	if err := status.Tolerate(err); err != nil {
		return nil, err
	}
	for _, of := range originals {
		if len(of.Pairs) == 1 {
			notes = append(notes, "it corrects "+ledger.Name{Document: of.Document, Number: of.Pairs[0].Invalid}.String())
		} else {
			notes = append(notes, fmt.Sprintf("it corrects %d transactions of %s", len(of.Pairs), of.Document))
		}
	}
	unlinked, err := d.Unlinked(ctx, status.State)
	if err := status.Tolerate(err); err != nil {
		return nil, err
	}
	if unlinked != "" {
		notes = append(notes, unlinked)
	}
	add := func(corrected ledger.Corrected, one, many string) {
		if corrected.Count == 1 {
			notes = append(notes, fmt.Sprintf(one, corrected.Example))
		} else if corrected.Count > 1 {
			notes = append(notes, fmt.Sprintf(many, corrected.Count, corrected.Example))
		}
	}
	add(status.Closed, "1 invalid transaction counts as skipped, since its correction %s was delivered",
		"%d invalid transactions count as skipped, since their corrections were delivered, such as %s")
	add(status.Claimed, "1 invalid transaction waits for its correction %s, and no replay sends it",
		"%d invalid transactions wait for their corrections, such as %s, and no replay sends them")
	return notes, nil
}

// addCorrections adds to a trace the original that its transaction corrects, and the corrections of that transaction.
func (t *tracer) addCorrections(trace *ack.Trace) {
	for _, of := range t.originals {
		for _, pair := range of.Pairs {
			if pair.Correction == trace.Number {
				trace.Corrects = ledger.Name{Document: of.Document, Number: pair.Invalid}.String()
			}
		}
	}
	if !t.unit.Holds(trace.Number) {
		return
	}
	for _, correction := range t.unit.Corrections[trace.Number] {
		trace.Corrections = append(trace.Corrections, ack.Correction{Name: correction.String(), State: correction.State.String()})
	}
}
