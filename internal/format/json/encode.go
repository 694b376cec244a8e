package json

import (
	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/record"
)

type encoder struct {
	encode.Buffer
	format  *encode.Format
	lines   bool // each record ends its line
	members []member
	// whole is the node that is being written as a record, or record.Root.
	whole record.ID
	// spans is set while the elements inside prose are written.
	spans map[record.ID]record.Span
}

// key writes what comes before a value: a comma unless it is the first, and its name unless it is an item.
func (e *encoder) key(key string) {
	out := e.Out
	last := out[len(out)-1]
	if last != '{' && last != '[' {
		out = append(out, ',')
	}
	e.Out = append(out, key...)
}

func (e *encoder) Value(f *encode.Field, kind record.Kind, text []byte) error {
	e.key(f.Key)
	e.scalar(kind, text)
	return nil
}

func (e *encoder) scalar(kind record.Kind, text []byte) {
	e.Out = encode.AppendJSONValue(e.Out, kind, text)
}

func (e *encoder) Open(f *encode.Field) {
	e.key(f.Key)
	e.Out = append(e.Out, '{')
}

func (e *encoder) OpenList(f *encode.Field) {
	e.key(f.Key)
	e.Out = append(e.Out, '[')
}

func (e *encoder) Close(*encode.Field)      { e.Out = append(e.Out, '}') }
func (e *encoder) CloseList(*encode.Field)  { e.Out = append(e.Out, ']') }
func (e *encoder) OpenRecord(*encode.Field) { e.Out = append(e.Out, '{') }

func (e *encoder) CloseRecord(*encode.Field) error {
	e.Out = append(e.Out, '}')
	e.endRecord()
	return nil
}

func (e *encoder) endRecord() {
	if e.lines {
		e.Out = append(e.Out, '\n')
	}
}

func (e *encoder) EndLine() {
	if e.Out[len(e.Out)-1] == '\n' { // a row of JSON Lines
		e.Cut(encode.Insertion{})
	} else {
		e.Cut(encode.Insertion{Fit: encode.AsItems})
	}
}
