package flat

import (
	"bytes"
	"io"
	"iter"
	"regexp"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/record"
)

type csvDialect struct{ settings WriteCSV }

func (d csvDialect) NewEncoder(f *encode.Format) encode.Encoder { return d.newEncoder(f) }

func (d csvDialect) Frame(f *encode.Format) encode.Frame {
	return encode.Frame{Open: string(d.newEncoder(f).header(f.Columns))}
}

// Join ranges over the chunks twice if the target has no map, because the header is not known before.
func (d csvDialect) Join(f *encode.Format, w io.Writer, chunks iter.Seq2[encode.Chunk, error]) error {
	if f.Columns == nil {
		return d.joinNamedCells(f, w, chunks)
	}
	return encode.Splice(w, d.Frame(f), chunks)
}

type csvEncoder struct {
	encode.FlatBuffer
	settings WriteCSV
	format   *encode.Format
	row      int // where the row starts
	cells    int
	special  [256]bool // bytes that call for quotes
	modified []byte
	named    namedRow
}

func (d csvDialect) newEncoder(f *encode.Format) *csvEncoder {
	e := &csvEncoder{format: f, settings: d.settings}
	for _, c := range []byte("\"\r\n" + d.settings.Delimiter[:1]) {
		e.special[c] = true
	}
	return e
}

func (e *csvEncoder) OpenRecord(*encode.Field) {
	e.row = len(e.Out)
	e.cells = 0
}

func (e *csvEncoder) CloseRecord(*encode.Field) error {
	e.endRow()
	return nil
}

func (e *csvEncoder) endRow() {
	if len(e.Out) == e.row { // readers skip a blank line
		e.Out = append(e.Out, `""`...)
	}
	e.Out = append(e.Out, '\n')
}

func (e *csvEncoder) Value(_ *encode.Field, kind record.Kind, text []byte) error {
	e.delimit()
	e.Out = e.appendCell(e.Out, kind, text)
	return nil
}

func (e *csvEncoder) delimit() {
	e.cells++
	if e.cells > 1 {
		e.Out = append(e.Out, e.settings.Delimiter...)
	}
}

func (e *csvEncoder) header(names []string) []byte {
	if !e.format.WritesNames || len(names) == 0 {
		return nil
	}
	e.Reset(false)
	e.OpenRecord(nil)
	for _, name := range names {
		e.delimit()
		e.Out = e.appendCell(e.Out, record.Text, []byte(name))
	}
	e.endRow()
	return e.Bytes()
}

func (e *csvEncoder) appendCell(out []byte, kind record.Kind, text []byte) []byte {
	if kind.IsNumber() && e.settings.Decimal == "," {
		point := bytes.IndexByte(text, '.')
		if point >= 0 {
			e.modified = append(e.modified[:0], text...)
			text = e.modified
			e.modified[point] = ','
		}
	} else if kind == record.Text && e.settings.Guard && isFormula(text) {
		e.modified = append(append(e.modified[:0], '\''), text...)
		text = e.modified
	}
	for _, c := range text {
		if e.special[c] {
			return appendQuoted(out, text)
		}
	}
	return append(out, text...)
}

func appendQuoted(out, text []byte) []byte {
	out = append(out, '"')
	for _, c := range text {
		out = append(out, c)
		if c == '"' {
			out = append(out, '"')
		}
	}
	return append(out, '"')
}

var numberOrPhone = regexp.MustCompile(`^ *([-+]|[-+][\d.,' ]+([eE][-+]?\d+)?|\+ ?\(?\d[\d ()./-]*)$`)

// isFormula reports whether a spreadsheet might run text.
func isFormula(text []byte) bool {
	for _, c := range text {
		switch c {
		case ' ', '\n':
		case '=', '@', '\t', '\r':
			return true
		case '+', '-':
			return !numberOrPhone.Match(text)
		default:
			return false
		}
	}
	return false
}
