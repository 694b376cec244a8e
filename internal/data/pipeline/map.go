package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/format"
)

const codeLimit = "limit"

// Work is one call of Map.
type Work struct {
	Unit Unit
	// Slice is from 0.
	Slice int
	// Want chooses among the unit's transactions. Nil wants all.
	Want func(number int64) bool
	// Change gives the expression variable. It may be nil.
	Change func(number int64) string
	// Skip names transactions that no target wants, and that need not be read. It may be nil.
	Skip func(number int64) bool
}

// Stage takes Map's results in source order. Arguments are valid during the call only.
type Stage interface {
	// Transaction begins one. Every slice of a big transaction begins it, with the same arguments. parts is from 1 to MaxParts.
	Transaction(number int64, key []byte, line int64, parts int) error
	// Chunk is staged bytes for the flow's target of that index. A target that wants the transaction gets at least one,
	// from some slice, and one that does not gets none. The content is opaque and bounded. part is from 1. section is from
	// 0, and orders the chunks of a whole whose map has several lists of lines.
	Chunk(target, section, part int, data []byte) error
	// Invalid, at most once for the transaction in a slice, makes it invalid. The caller drops its chunks of every slice.
	Invalid(problems []problem.Problem) error
}

// mapper is one call of Map.
type mapper struct {
	*session
	work  Work
	stage Stage
	emit  func(section int, data []byte) error
	rows  format.RowReader // nil if every transaction needs a tree
	// picker is nil likewise. unpicked counts down the transactions that get a tree after one has needed it.
	picker   format.PickingReader
	unpicked int

	input    mapping.Input
	target   int
	problems []problem.Problem // of the transaction in hand, apart from the reader's
}

// Map scans, validates, checks rules, maps and encodes, in one pass. Errors are the store's, the stage's or a lookup's, never the data's.
func (d *Document) Map(ctx context.Context, work Work, stage Stage) error {
	m := &mapper{session: d.session(), work: work, stage: stage}
	defer m.release()
	m.rows = m.rowReader(m.program.Columns)
	if m.picks != nil {
		m.picker, _ = m.reader.(format.PickingReader)
	}
	m.emit = func(section int, data []byte) error { return stage.Chunk(m.target, section, m.input.Part, data) }
	m.gathered.reset()
	if err := m.eachTransaction(ctx, work, func(t *split.Transaction) error { return m.transactionIfWanted(ctx, t) }); err != nil {
		return err
	}
	return m.stageRows()
}

func (m *mapper) transactionIfWanted(ctx context.Context, t *split.Transaction) error {
	if m.work.Want != nil && !m.work.Want(t.Number) {
		return m.stageRows()
	}
	if m.rows != nil {
		gathered, err := m.row(ctx, t)
		if gathered || err != nil {
			return err
		}
		if err := m.stageRows(); err != nil {
			return err
		}
	}
	return m.transaction(ctx, t)
}

func (m *mapper) transaction(ctx context.Context, t *split.Transaction) error {
	key, err := m.key(ctx, t)
	if err != nil {
		return err
	}
	in := &m.input
	in.Tree = m.view.Tree
	in.Document = m.document.source.Document
	in.Folder = m.document.source.Subfolder
	in.Key = key
	in.Number = t.Number
	in.Part = 1
	in.Parts = 1
	in.LineTotals = nil
	m.problems = m.problems[:0]
	if t.Parts <= MaxParts {
		in.Parts = int(t.Parts)
	}
	if m.work.Change != nil {
		in.Change = m.work.Change(t.Number)
	}
	if err := m.stage.Transaction(t.Number, key, t.Line, in.Parts); err != nil {
		return err
	}
	switch {
	case m.work.Skip != nil && m.work.Skip(t.Number):
		return m.reader.Err()
	case len(key) > split.MaxKey:
		err = format.TooLarge("the key is longer than the limit of %d bytes; let read.key name one short value", split.MaxKey)
	case !m.needsRecord:
		err = m.pass(ctx, t)
	case t.Parts == 1 && m.picker != nil:
		err = m.picked(ctx, t)
	case t.Parts == 1:
		err = m.whole(ctx, t)
	case t.Parts > MaxParts:
		err = format.TooLarge("the transaction would have %d parts, and the limit is %d; raise read.parts.size", t.Parts, MaxParts)
	default:
		err = m.slice(ctx, t)
	}
	if err == nil && m.work.Slice == 0 && len(m.problems) == 0 {
		err = m.checkProjectedKey(ctx, t)
	}
	return m.conclude(t, cmp.Or(m.lookupErr(), err, m.reader.Err()))
}

func (m *mapper) conclude(t *split.Transaction, err error) error {
	if err != nil {
		size, ok := errors.AsType[*format.SizeError](err)
		if !ok {
			return err
		}
		m.problems = append(m.problems[:0], problem.Problem{Code: codeLimit, Path: "/", Line: t.Line, Message: size.Message})
	}
	if len(m.problems) == 0 {
		return nil
	}
	return m.stage.Invalid(m.problems)
}

// failedValidation reports whether validation has found problems. Those then replace any others, which may be their effects.
func (m *mapper) failedValidation() bool {
	found := m.reader.Problems()
	if len(found) > 0 {
		m.problems = append(m.problems[:0], found...)
	}
	return len(found) > 0
}

// validate streams a transaction of any size through the validator.
func (m *mapper) validate(ctx context.Context, t *split.Transaction) (valid bool, err error) {
	if err := m.reader.Begin(t, t.Start(), true); err != nil {
		return false, err
	}
	if _, err := m.reader.Read(ctx, m.view, nil, nil); err != nil {
		return false, err
	}
	return !m.failedValidation(), nil
}

// pass stages a transaction that every target takes as it is.
func (m *mapper) pass(ctx context.Context, t *split.Transaction) error {
	if m.work.Slice > 0 {
		return nil
	}
	valid, err := m.checkPassingKey(ctx, t)
	if err != nil {
		return err
	}
	if !valid {
		return nil
	}
	for m.target = range m.targets {
		if err := m.emitRange(split.Range{From: t.Offset, To: t.End}, &encode.Tally{Count: 1}); err != nil {
			return err
		}
	}
	return nil
}

func (m *mapper) whole(ctx context.Context, t *split.Transaction) (err error) {
	if err := m.reader.Begin(t, split.Boundary{}, true); err != nil {
		return err
	}
	m.input.Transaction, err = m.record(ctx, t, nil)
	if err != nil {
		return err
	}
	if m.failedValidation() {
		return nil
	}
	return m.encode(split.Range{From: t.Offset, To: t.End})
}

// slice maps the work's share of the parts of a transaction.
func (m *mapper) slice(ctx context.Context, t *split.Transaction) error {
	index := m.document.index
	from, err := index.SliceStart(ctx, t, m.work.Slice)
	if err != nil {
		return err
	}
	to, err := index.SliceStart(ctx, t, m.work.Slice+1)
	if err != nil {
		return err
	}
	if from.Offset == to.Offset {
		return nil
	}
	validate := index.Slices(t) == 1 || m.reader.ValidatesSlices(t)
	if !validate && m.work.Slice == 0 {
		valid, err := m.validate(ctx, t)
		if !valid {
			return err
		}
	}
	totals, err := m.sumLines(ctx, t)
	if err != nil {
		return err
	}
	m.input.LineTotals = totals.sums
	m.input.FilledLists = totals.filled
	if err := m.reader.Begin(t, from, validate); err != nil {
		return err
	}
	err = m.eachPart(ctx, t, from, to.Offset, m.encodePart)
	if err != nil {
		return err
	}
	if len(m.problems) == 0 || m.failedValidation() || index.Slices(t) == 1 {
		return nil
	}
	return m.dropSharedProblems(ctx, t)
}

func (m *mapper) encodePart(p *format.Part, node record.ID) error {
	if m.failedValidation() || len(m.problems) == problem.Max {
		return nil
	}
	m.input.Transaction = node
	m.input.Part = p.Part
	return m.encode(split.Range{From: p.Offset, To: p.End})
}

// dropSharedProblems keeps a problem outside the lines from being reported by every slice, since each of them reads
// that place. It is left to the slice in which the schema objects, or else to the first.
func (m *mapper) dropSharedProblems(ctx context.Context, t *split.Transaction) error {
	index := m.document.index
	end, err := index.SliceStart(ctx, t, index.Slices(t))
	if err != nil {
		return err
	}
	if end.Faulty && m.reader.ValidatesSlices(t) {
		m.problems = m.problems[:0]
		return nil
	}
	if m.work.Slice == 0 {
		return nil
	}
	first := mapper{session: m.session, input: m.input, emit: func(int, []byte) error { return nil }}
	if err := m.reader.Begin(t, t.Start(), false); err != nil {
		return err
	}
	err = m.eachPart(ctx, t, t.Start(), t.Offset+1, first.encodePart)
	m.problems = slices.DeleteFunc(m.problems, func(p problem.Problem) bool { return slices.Contains(first.problems, p) })
	return err
}

// encode checks the rules on the record in hand, and stages it for the targets that want it.
func (m *mapper) encode(own split.Range) (err error) {
	if m.heldKey != nil {
		m.checkKey(m.heldKey.Path, m.input.Tree, m.input.Transaction)
	}
	m.run.Begin(m.input)
	m.run.CheckRules()
	for i, t := range m.targets {
		m.target = i
		switch {
		case !m.run.Wants(t.Target):
		case !t.passes:
			err = m.run.Encode(t.Target, m.emit)
		case m.input.Part == 1 || t.HasTotals || t.Format.PerPart:
			err = m.emitRange(own, m.run.Tally(t.Target))
		}
		if err != nil {
			return err
		}
	}
	for _, p := range m.run.End() {
		if len(m.problems) < problem.Max && !slices.Contains(m.problems, p) { // each part reports its header's again
			m.problems = append(m.problems, p)
		}
	}
	return nil
}

func (m *mapper) emitRange(own split.Range, tally *encode.Tally) error {
	m.chunk = appendRangeChunk(m.chunk[:0], own, tally)
	return m.emit(0, m.chunk)
}
