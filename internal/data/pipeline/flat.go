package pipeline

import (
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format/flat/flatfile"
	"example.com/tranche/internal/format/xml/envelope"
)

// flatFormat reads delimited, fixed-width and JSON Lines files.
type flatFormat struct{ *flatfile.Format }

func (f flatFormat) checkPath(steps []path.Step, at flow.Position) error {
	if err := f.Want(steps); err != nil {
		return at.Errorf("%v", err)
	}
	return nil
}

func (flatFormat) index(ctx context.Context, plan *split.Plan, job split.Job) error {
	return plan.IndexFlat(ctx, job)
}

// passes is never so: even an unmapped row takes the target's delimiter and guard.
func (flatFormat) passes(*target) bool { return false }

func (flatFormat) join(context.Context, *session, io.Writer, *target, int64, iter.Seq2[Piece, error]) error {
	return errors.New("only XML is written from the source's bytes")
}

func (flatFormat) replace(e *envelope.Writer, v *split.View, node record.ID, text []byte) error {
	if edit, ok := v.Rewrite(node, text); ok {
		overwrite(e, edit)
	}
	return nil
}

func (flatFormat) accepts(v *split.View, node record.ID, text []byte) bool {
	_, ok := v.Rewrite(node, text)
	return ok
}

func overwrite(e *envelope.Writer, edit flatfile.Edit) {
	e.Overwrite(split.Range{From: edit.From, To: edit.To}, edit.Text)
}

// compileColumns tells a flat format how the flow reads its records, beyond the names that checkPath has seen.
func (p *Pipeline) compileColumns() error {
	if p.flat == nil {
		return nil
	}
	reads := slices.Clone(p.program.Reads)
	for _, g := range p.groups {
		reads = append(reads, p.program.GroupReads[g.level]...)
	}
	for _, r := range reads {
		for _, kind := range p.kinds {
			if err := p.compileColumnRead(kind, r); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Pipeline) compileColumnRead(kind *path.Path, r mapping.Read) error {
	steps, _ := resolve(kind.Steps, r.Path)
	recordType, within := p.flat.Descend(flatfile.None, steps)
	if len(within) == 0 && r.Use != mapping.Presence {
		p.flat.WantAll()
	}
	leaves := r.Path.Absolute || r.Path.Up == len(kind.Steps)
	if !leaves || r.All || recordType == flatfile.None || slices.ContainsFunc(steps, func(s path.Step) bool { return s.Predicates != nil }) {
		return nil
	}
	if !slices.ContainsFunc(p.kinds, func(other *path.Path) bool { return other.Steps[0].Local == steps[0].Local }) {
		p.flat.Types[recordType].Single = p.flat.Types[recordType].Parent == flatfile.None
	} else if !r.Batch {
		return r.At.Errorf("%s would give every transaction the value from the file's first %s; write %s for its own, in the flow's map",
			r.Path, steps[0].Name, p.fromTransaction(steps))
	}
	return nil
}

// fromTransaction spells steps from the document as a path from the transaction that they lead through.
func (p *Pipeline) fromTransaction(steps []path.Step) string {
	level := p.levelThrough(steps)
	return strings.Repeat("../", p.depth()-level) + (&path.Path{Steps: steps[level:]}).String()
}
