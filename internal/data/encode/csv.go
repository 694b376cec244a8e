package encode

import (
	"bytes"
	"regexp"

	"example.com/tranche/internal/data/record"
)

type csvEncoder struct {
	columns
	format   *Format
	row      int // where the row starts
	cells    int
	special  [256]bool // bytes that call for quotes
	modified []byte
	named    namedRow
}

func newCSVEncoder(f *Format) *csvEncoder {
	e := &csvEncoder{format: f}
	for _, c := range []byte("\"\r\n" + f.CSV.Delimiter[:1]) {
		e.special[c] = true
	}
	return e
}

func (e *csvEncoder) OpenRecord(*Field) {
	e.row = len(e.out)
	e.cells = 0
}

func (e *csvEncoder) CloseRecord(*Field) {
	if len(e.out) == e.row { // readers skip a blank line
		e.out = append(e.out, `""`...)
	}
	e.out = append(e.out, '\n')
}

func (e *csvEncoder) Value(_ *Field, kind record.Kind, text []byte) error {
	e.delimit()
	e.out = e.appendCell(e.out, kind, text)
	return nil
}

func (e *csvEncoder) delimit() {
	e.cells++
	if e.cells > 1 {
		e.out = append(e.out, e.format.CSV.Delimiter...)
	}
}

func (e *csvEncoder) header(names []string) []byte {
	if !e.format.CSV.Header || len(names) == 0 {
		return nil
	}
	e.Reset(false)
	e.OpenRecord(nil)
	for _, name := range names {
		e.delimit()
		e.out = e.appendCell(e.out, record.Text, []byte(name))
	}
	e.CloseRecord(nil)
	return e.Bytes()
}

func (e *csvEncoder) appendCell(out []byte, kind record.Kind, text []byte) []byte {
	if kind.IsNumber() && e.format.CSV.Decimal == "," {
		if point := bytes.IndexByte(text, '.'); point >= 0 {
			e.modified = append(e.modified[:0], text...)
			text = e.modified
			e.modified[point] = ','
		}
	} else if kind == record.Text && e.format.CSV.Guard && isFormula(text) {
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
