// Package split reads a document's whole input once, and finds its transactions. It promises that a document which is
// not well-formed is refused before anything of it is mapped, and that any other goes on to the gates.
package split

import (
	"context"
	"errors"
	"sync"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/step/gate"
)

// Step splits documents.
type Step struct {
	Documents *document.Catalog
	Flows     *flows.Cache
	Gates     *gate.Step

	backlogs sync.Map // from the name of a flow to its *backlog
}

// Split reads the whole input from its last checkpoint, and then refuses the document or takes it through the gates.
// Progress may be nil.
func (s *Step) Split(ctx context.Context, d *document.Document, progress input.Progress) error {
	state, err := d.State(ctx)
	if err != nil {
		return err
	}
	if state.Ended() || state.Cleared {
		return nil
	}
	f, err := s.Flows.First(ctx, d)
	if err != nil {
		return err
	}
	summary, err := Examine(ctx, d, f, progress)
	if refusal, refused := errors.AsType[*problem.Refusal](err); refused {
		return d.Refuse(ctx, refusal)
	}
	if err != nil {
		return err
	}
	if err := WriteKeys(ctx, d, f); err != nil {
		return err
	}
	summary.Packed, err = s.mustPack(ctx, d, summary.Actual)
	if err != nil {
		return err
	}
	if err := d.RecordSummary(ctx, summary); err != nil {
		return err
	}
	return s.Gates.CheckInput(ctx, d, f, summary)
}

// Examine is Summarise for a document that is about to go on under a flow. In an exclusive flow it first makes sure
// that the document has superseded the older ones, since a crash may have cut its submission short.
func Examine(ctx context.Context, d *document.Document, f *flows.Flow, progress input.Progress) (pipeline.Summary, error) {
	if f.Exclusive() {
		if err := d.SupersedeLate(ctx); err != nil {
			return pipeline.Summary{}, err
		}
	}
	return Summarise(ctx, d, f, progress)
}

// Summarise indexes the input under a flow and says what is in it. It gives a *problem.Refusal for a broken input.
func Summarise(ctx context.Context, d *document.Document, f *flows.Flow, progress input.Progress) (pipeline.Summary, error) {
	if d.Refusal != "" {
		return pipeline.Summary{}, &problem.Refusal{Reason: d.Refusal}
	}
	if err := input.Index(ctx, d, f, progress); err != nil {
		return pipeline.Summary{}, err
	}
	reader, err := input.Open(ctx, d, f)
	if err != nil {
		return pipeline.Summary{}, err
	}
	defer reader.Close()
	summary, err := reader.Summary(ctx)
	if err != nil {
		return pipeline.Summary{}, err
	}
	if err := reader.CheckPaths(ctx, &summary); err != nil {
		return pipeline.Summary{}, err
	}
	if f.Read.Expect.OnMismatch != "hold" {
		summary.Notes = append(summary.Notes, summary.Mismatches...)
		summary.Mismatches = nil
	}
	return summary, nil
}

// WriteKeys lets the input's transactions be found by key, if the flow gives them one.
func WriteKeys(ctx context.Context, d *document.Document, f *flows.Flow) error {
	if !f.Read.Key.Given() {
		return nil
	}
	reader, err := input.Open(ctx, d, f)
	if err != nil {
		return err
	}
	defer reader.Close()
	if reader.Transactions() == 0 {
		return nil
	}
	return d.WriteKeys(ctx, 1, func(add document.AddKey) error { return reader.KeysWithLines(ctx, add) })
}
