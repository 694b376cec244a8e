package gate

import (
	"context"
	"strings"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/annotation"
)

// checkEmptyTotals holds the document if a message would state a control total whose path may be misspelt.
func checkEmptyTotals(ctx context.Context, c Candidate) (bool, error) {
	reason, err := EmptyTotals(ctx, c.Document, c.Flow)
	if err != nil || reason == "" {
		return false, err
	}
	return c.Document.Hold(ctx, document.HoldEmptyTotal.Once(), reason)
}

// EmptyTotals explains the totals that add up a name which the document lacks, for the targets that would get a
// message. It returns "" if there are none.
func EmptyTotals(ctx context.Context, d *document.Document, f *flows.Flow) (string, error) {
	if !f.Pipeline.HasUncheckedTotals() {
		return "", nil
	}
	reader, err := input.Open(ctx, d, f)
	if err != nil {
		return "", err
	}
	defer reader.Close()
	totals, err := reader.EmptyTotals(ctx)
	if err != nil {
		return "", err
	}
	var reasons []string
	getsMessage := map[int]bool{}
	for _, total := range totals {
		if _, known := getsMessage[total.Target]; !known {
			getsMessage[total.Target], err = hasDataFor(ctx, d, f, reader.Document, total.Target)
			if err != nil {
				return "", err
			}
		}
		if getsMessage[total.Target] {
			reasons = append(reasons, total.Reason)
		}
	}
	if reasons == nil {
		return "", nil
	}
	return strings.Join(reasons, "; ") + " (correct the path, or give the field default: 0 if documents may lack it)", nil
}

// hasDataFor reports whether a target wants any valid transaction other than a delete.
func hasDataFor(ctx context.Context, d *document.Document, f *flows.Flow, reader *pipeline.Document, target int) (bool, error) {
	first := int64(1)
	for {
		units, err := reader.Units(ctx, true, first, 1)
		if err != nil || len(units) == 0 {
			return false, err
		}
		possible, err := possibleAnnotations(ctx, d, f, reader, units[0])
		if err != nil {
			return false, err
		}
		for _, annotations := range possible {
			staged, err := stagesFor(ctx, reader, units[0], annotations, target)
			if err != nil || staged {
				return staged, err
			}
		}
		first += units[0].Count
	}
}

// possibleAnnotations returns a unit's annotations or, where a later gate decides them, all that they may turn out to be.
func possibleAnnotations(ctx context.Context, d *document.Document, f *flows.Flow, reader *pipeline.Document, unit pipeline.Unit) ([]annotation.Annotations, error) {
	var possible []annotation.Annotations
	for _, change := range f.Annotator.Undecided {
		possible = append(possible, annotation.All(change))
	}
	if possible != nil {
		return possible, nil
	}
	annotations, err := f.Annotator.Annotate(ctx, d, reader, unit)
	if err != nil {
		return nil, err
	}
	return []annotation.Annotations{annotations}, nil
}

func stagesFor(ctx context.Context, reader *pipeline.Document, unit pipeline.Unit, annotations annotation.Annotations, target int) (bool, error) {
	work := pipeline.Work{
		Unit:   unit,
		Want:   func(number int64) bool { return annotations.Change(number) != ledger.Delete },
		Change: func(number int64) string { return annotations.Change(number).String() },
	}
	for slice := range unit.Slices {
		work.Slice = slice
		staged, err := reader.Stages(ctx, work, target)
		if err != nil || staged {
			return staged, err
		}
	}
	return false, nil
}
