package mapping

import (
	"io"
	"iter"
	"slices"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
)

// compileFraming compiles what surrounds a target's records: its header, trailer and settings.
func (t *Target) compileFraming(s scope) (err error) {
	s.framing = true
	s.batch = t.Format.Batch || t.Format.Bare
	s.anyLine = t.Format.PerPart
	s.either = !s.batch
	t.header, err = t.frameLine(s, t.spec.Header)
	if err != nil {
		return err
	}
	t.trailer, err = t.frameLine(s, t.spec.Trailer)
	if err != nil {
		return err
	}
	if !s.batch && (t.header != nil || t.trailer != nil) && t.Format.NameRow {
		if err := t.takeOverColumnNames(s); err != nil {
			return err
		}
	}
	for _, spec := range t.spec.Set {
		setting := Setting{At: spec.At}
		setting.Path, err = s.syntax.Compile(flow.Code{At: spec.At, Text: spec.Name})
		if err != nil {
			return err
		}
		spec.Name = "value"
		if spec.Path.Text == "count" { // as a path it would lead into a transaction, which set cannot read
			spec.Expr = spec.Path
			spec.Path = flow.Code{}
		}
		setting.field, err = s.field(spec)
		if err != nil {
			return err
		}
		if setting.field.op > constOp {
			return spec.At.Errorf("set takes a path, an expr or a const")
		}
		setting.field.Name = setting.Path.String()
		t.Settings = append(t.Settings, setting)
	}
	t.HasTotals = len(t.totals) > 0
	return nil
}

func (t *Target) frameLine(s scope, specs []flow.Field) ([]*field, error) {
	fields, err := s.fields(specs)
	if err != nil {
		return nil, err
	}
	if _, err := t.columnsOf(fields, ""); err != nil {
		return nil, err
	}
	return fields, nil
}

// takeOverColumnNames makes the column names part of a transaction's output, so that they follow its header.
func (t *Target) takeOverColumnNames(s scope) (err error) {
	if t.Format.Columns == nil {
		return t.spec.At.Errorf("target %s has a header or trailer for each transaction, so it needs a map", t.spec.Key)
	}
	var names []flow.Field
	for _, name := range t.Format.Columns {
		if t.Format.WritesNames {
			names = append(names, flow.Field{Const: &flow.Constant{Text: name, Quoted: true}})
		}
	}
	t.Format.WritesNames = false
	t.columns, err = s.fields(names)
	return err
}

// lineFormat is the target's format for a line that has its own fields.
func (t *Target) lineFormat() *encode.Format {
	format := t.Format
	format.Columns = []string{}
	return &format
}

// batchTotal registers a sum over a batch's transactions, and returns its index in the tally. It returns -1 for a
// path outside the transactions, which is summed like any other.
func (s scope) batchTotal(code flow.Code) (int, error) {
	each := s.top()
	each.target = s.target
	each.either = true
	each.framing = true
	each.defaulted = s.defaulted
	p, err := s.syntax.Compile(code) // a mistake in it is reported below
	if err == nil && (p.Absolute || p.Up > 0) {
		if !s.within(p) {
			return -1, nil
		}
		steps := s.fromRoot(p)
		if slices.ContainsFunc(p.Steps[:len(p.Steps)-len(steps)+len(s.transaction)], func(step path.Step) bool { return step.Predicates != nil }) {
			return 0, code.At.Errorf("write total(%q) from the transaction, as it is added up one transaction at a time", code.Text)
		}
		code.Text = (&path.Path{Steps: steps[len(s.transaction):]}).String()
		each.either = false
	}
	r, err := each.read(code, summed)
	s.target.totals = append(s.target.totals, r)
	return len(s.target.totals) - 1, err
}

// Tally returns what the present transaction, or part, adds to a batch. Encode puts it in the chunks by itself. It is
// valid until the next call.
func (r *Run) Tally(t *Target) *encode.Tally {
	r.perPart = t.Format.PerPart
	rest := r.in.Part == 1 || r.perPart // what is in every part counts once
	r.tally = encode.Tally{Count: int64(rank(rest)), Totals: r.tally.Totals[:0]}
	for _, reader := range t.totals {
		sum, err := r.sum(reader, r.transaction(), !rest)
		r.reportError(err, r.transaction(), reader.code.Text)
		r.tally.Totals = append(r.tally.Totals, sum)
	}
	return &r.tally
}

// Batch is what the header, trailer and settings of a message can see.
type Batch struct {
	// Tree holds the Reads that have Batch. It may be nil if there are none.
	Tree *record.Tree
	// Transaction is where relative paths start. An empty element in a transaction's place will do.
	Transaction record.ID
	// Variables has Document and Batch, and for a message of one transaction also its own.
	Variables
}

func (r *Run) beginBatch(b Batch, tally *encode.Tally) {
	if b.Tree == nil {
		b.Tree = record.New()
		b.Transaction = record.Root
	}
	r.begin(Input{Tree: b.Tree, Transaction: b.Transaction, Variables: b.Variables})
	r.batch = tally
}

func (r *Run) batchTotal(i int) decimal.Decimal {
	if i < len(r.batch.Totals) {
		return r.batch.Totals[i]
	}
	return decimal.Decimal{}
}

func (r *Run) refusal(t *Target) error {
	if len(r.problems) == 0 {
		return nil
	}
	return problem.Refuse("target %s: %s", t.spec.Key, r.problems[0].Message)
}

// Set returns the text, not yet escaped, of t.Settings[setting] for a batch or group with the given tally. A missing
// value is empty. An error is a *problem.Refusal. The text is valid until the run is used again.
func (r *Run) Set(t *Target, setting int, b Batch, tally *encode.Tally) ([]byte, error) {
	r.beginBatch(b, tally)
	r.perPart = t.Format.PerPart
	r.writer = &r.captured
	r.format = settingFormat
	r.captured.encoder = r.encoders[t.index]
	r.captured.text = r.captured.text[:0]
	r.field(t.Settings[setting].field, r.transaction())
	return r.captured.text, r.refusal(t)
}

var settingFormat = &encode.Format{Traits: encode.Traits{Flat: true}}

// capture takes the one value of a setting. As flat output it is given nothing else.
type capture struct {
	encode.Writer
	text []byte
	// encoder is the target's. It only tells whether its format can hold the text.
	encoder encode.Encoder
}

func (c *capture) Value(f *encode.Field, _ record.Kind, text []byte) error {
	c.text = append(c.text, text...)
	c.encoder.Reset(false)
	return c.encoder.Value(f, record.Text, text)
}

// Join writes one message from its chunks, which are in order of number, section and part. It may range over them more
// than once. For a target with an envelope it writes only the records. A fault in a header or trailer is a *problem.Refusal.
func (r *Run) Join(w io.Writer, t *Target, b Batch, chunks iter.Seq2[encode.Chunk, error]) error {
	if !t.framesBatch() {
		return t.Format.Join(w, chunks)
	}
	var tally encode.Tally
	for chunk, err := range chunks {
		if err != nil {
			return err
		}
		if err := tally.Add(chunk.Data); err != nil {
			return err
		}
	}
	r.beginBatch(b, &tally)
	header := r.frameLine(t, t.header)
	trailer := r.frameLine(t, t.trailer)
	if err := r.refusal(t); err != nil {
		return err
	}
	if _, err := w.Write(header); err != nil {
		return err
	}
	if err := t.Format.Join(w, chunks); err != nil {
		return err
	}
	_, err := w.Write(trailer)
	return err
}

func (t *Target) framesBatch() bool { return t.Format.Batch && (t.header != nil || t.trailer != nil) }

func (r *Run) frameLine(t *Target, fields []*field) []byte {
	e := t.lineFormat().NewEncoder()
	e.Reset(false)
	r.writer = e
	r.format = &t.Format
	r.line(e, fields)
	return e.Bytes()
}

func (r *Run) line(e encode.Encoder, fields []*field) {
	if fields == nil {
		return
	}
	e.OpenRecord(nil)
	r.fields(fields, r.transaction())
	if err := e.CloseRecord(nil); err != nil {
		r.reportRecord(r.transaction(), err)
	}
}
