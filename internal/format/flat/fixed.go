package flat

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format/flat/flatfile"
)

type fixedDialect struct{}

func (fixedDialect) NewEncoder(*encode.Format) encode.Encoder { return &fixedEncoder{} }

func (fixedDialect) Frame(*encode.Format) encode.Frame { return encode.Frame{} }

type fixedEncoder struct{ encode.FlatBuffer }

func (e *fixedEncoder) OpenRecord(*encode.Field) {}

func (e *fixedEncoder) CloseRecord(*encode.Field) error {
	e.Out = append(e.Out, '\n')
	return nil
}

// CopyRecord is never called, because a fixed-width target always has a map.
func (e *fixedEncoder) CopyRecord(*encode.Field, *record.Tree, record.ID) error {
	return encode.ErrNested
}

func (e *fixedEncoder) Value(f *encode.Field, kind record.Kind, text []byte) error {
	room := f.Width - utf8.RuneCount(text)
	if room < 0 {
		return fmt.Errorf("has %d characters, and the width is %d", f.Width-room, f.Width)
	}
	if bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') >= 0 {
		return errors.New("has a line break, which fixed-width output cannot hold")
	}
	if f.Align == "left" || f.Align == "" && !kind.IsNumber() && f.Pad != "0" {
		e.Out = append(e.Out, text...)
		text = nil
	} else if f.Pad == "0" && len(text) > 0 && text[0] == '-' {
		e.Out = append(e.Out, '-')
		text = text[1:]
	}
	pad := cmp.Or(f.Pad, " ")
	for range room {
		e.Out = append(e.Out, pad...)
	}
	e.Out = append(e.Out, text...)
	return nil
}

// sourceLayout returns the map that writes a fixed-width record as it was read.
func sourceLayout(f *flow.Flow, t *flow.Target, transaction path.Step) ([]flow.Field, error) {
	types := flatfile.SettingsOf(&f.Read).Records
	i := slices.IndexFunc(types, func(r flatfile.RecordType) bool {
		return len(types) == 1 || record.Column(r.Name).Local == transaction.Local
	})
	if f.Read.Format != flatfile.Fixed || i < 0 {
		return nil, t.At.Errorf("target %s is fixed-width, so it needs a map whose fields have a width", t.Key)
	}
	var specs []flow.Field
	starts := []rune(types[i].Starts)
	at := 1
	fillTo := func(position int) {
		if position > at {
			text := string(starts[min(at-1, len(starts)):min(position-1, len(starts))])
			specs = append(specs, flow.Field{At: t.At, Const: &flow.Constant{Text: text, Quoted: true}, Width: position - at})
		}
	}
	columns := slices.Clone(types[i].Columns)
	slices.SortFunc(columns, func(a, b flatfile.Column) int { return slices.Compare(a.Span, b.Span) })
	for _, c := range columns {
		if len(c.Span) != 2 || c.Span[0] < at {
			return nil, c.At.Errorf("column %s overlaps another, so target %s needs a map whose fields have a width", c.Name, t.Key)
		}
		fillTo(c.Span[0])
		spec := flow.Field{At: c.At, Name: c.Name, Path: flow.Code{At: c.At, Text: c.Name}, Width: c.Span[1]}
		if c.Scale > 0 {
			amount := "decimal(" + strconv.Quote(c.Name) + ")"
			spec.Path = flow.Code{}
			spec.As = "integer"
			spec.Pad = "0"
			spec.Expr = flow.Code{At: c.At, Text: amount + " == nil ? nil : " + amount + " * 1e" + strconv.Itoa(c.Scale)}
		}
		specs = append(specs, spec)
		at = c.Span[0] + c.Span[1]
	}
	fillTo(types[i].Length + 1)
	return specs, nil
}
