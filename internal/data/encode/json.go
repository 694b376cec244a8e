package encode

import (
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
)

type jsonEncoder struct {
	output
	format  *Format
	members []member
	// whole is the node that is being written as a record, or record.Root.
	whole record.ID
	// spans is set while the elements inside prose are written.
	spans map[record.ID]record.Span
}

// key writes what comes before a value: a comma unless it is the first, and its name unless it is an item.
func (e *jsonEncoder) key(key string) {
	out := e.out
	if last := out[len(out)-1]; last != '{' && last != '[' {
		out = append(out, ',')
	}
	e.out = append(out, key...)
}

func (e *jsonEncoder) Value(f *Field, kind record.Kind, text []byte) error {
	e.key(f.jsonKey)
	e.scalar(kind, text)
	return nil
}

func (e *jsonEncoder) scalar(kind record.Kind, text []byte) {
	switch kind {
	case record.Text, record.Numeral:
		e.out = AppendJSONString(e.out, text)
	case record.Null:
		e.out = append(e.out, "null"...)
	default:
		e.out = append(e.out, text...)
	}
}

func (e *jsonEncoder) Open(f *Field) {
	e.key(f.jsonKey)
	e.out = append(e.out, '{')
}

func (e *jsonEncoder) OpenList(f *Field) {
	e.key(f.jsonKey)
	e.out = append(e.out, '[')
}

func (e *jsonEncoder) Close(*Field)      { e.out = append(e.out, '}') }
func (e *jsonEncoder) CloseList(*Field)  { e.out = append(e.out, ']') }
func (e *jsonEncoder) OpenRecord(*Field) { e.out = append(e.out, '{') }

func (e *jsonEncoder) CloseRecord(*Field) {
	e.out = append(e.out, '}')
	e.endRecord()
}

func (e *jsonEncoder) endRecord() {
	if e.format.Name == flow.JSONL {
		e.out = append(e.out, '\n')
	}
}

func (e *jsonEncoder) EndLine() {
	if e.out[len(e.out)-1] == '\n' { // a row of JSON Lines
		e.cut(place{})
	} else {
		e.cut(place{splice: asItems})
	}
}

var jsonEscapes = func() (escapes [256]byte) {
	for c := range ' ' {
		escapes[c] = 'u'
	}
	for i, c := range "\"\\\b\f\n\r\t" {
		escapes[c] = `"\bfnrt`[i]
	}
	return escapes
}()

// AppendJSONString appends UTF-8 text as a JSON string.
func AppendJSONString[T string | []byte](out []byte, text T) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	start := 0
	for i := 0; i < len(text); i++ {
		escape := jsonEscapes[text[i]]
		if escape == 0 {
			continue
		}
		out = append(append(out, text[start:i]...), '\\', escape)
		start = i + 1
		if escape == 'u' {
			out = append(out, '0', '0', hex[text[i]>>4], hex[text[i]&15])
		}
	}
	return append(append(out, text[start:]...), '"')
}
