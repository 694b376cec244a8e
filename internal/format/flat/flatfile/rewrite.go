package flatfile

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
)

// Edit is new text for a range of a record or file.
type Edit struct {
	From, To int64
	Text     []byte
}

// Rewrite returns the edit that gives the first value at plain steps another text, in the record's own manner.
// It reports false if there is no such value, or the text does not fit.
func (p *Parser) Rewrite(steps []path.Step, text []byte) (e Edit, ok bool) {
	if p.kind == jsonLines {
		p.json.walk(0, steps, func(t int, _ int64) bool {
			e, ok = p.json.rewrite(t, text)
			return false
		})
		if ok && p.RewritesWholeLines() {
			return p.rewriteLine(e)
		}
		return e, ok
	}
	c := findColumn(p.columns[p.Type], steps[0].Local)
	if c == nil {
		return e, false
	}
	number, err := decimal.Parse(text)
	switch {
	case c.scale > 0 && err != nil:
		return e, false
	case c.scale > 0:
		whole := bytes.Replace(number.Round(c.scale).Append(nil), []byte("."), nil, 1)
		number, _ = decimal.Parse(whole) // it is digits
		text = number.Append(nil)
	case err == nil && p.layout.Notation.Mark() == decimal.Comma:
		text = bytes.Replace(text, []byte("."), []byte(","), 1)
	case err == nil && number.Scale() == 3 && p.layout.Notation.Mark() == decimal.Doubtful:
		text = number.Round(4).Append(nil) // 1.234 could be read in two ways
	}
	if p.kind == fixed {
		return p.rewriteFixed(c, string(text), err == nil)
	}
	if c.at >= len(p.fields) {
		return e, false
	}
	return p.rewriteField(p.fields[c.at], string(text))
}

// RewritesWholeLines reports whether each edit from Rewrite replaces the whole line, since a value has no known place
// in a line that is converted.
func (p *Parser) RewritesWholeLines() bool { return p.convert != nil }

// rewriteLine turns an edit of the object that a line was converted to into an edit of the line.
func (p *Parser) rewriteLine(e Edit) (Edit, bool) {
	write := lineWriters[p.format.read.Format]
	if write == nil {
		return Edit{}, false
	}
	line, err := write(slices.Concat(p.converted[:e.From], e.Text, p.converted[e.To:]))
	if err != nil {
		return Edit{}, false
	}
	return Edit{0, int64(len(p.text)), line}, true
}

func (p *Parser) rewriteField(f field, text string) (Edit, bool) {
	quote := string(p.quote)
	delimiter := p.layout.Delimiter
	breaks := strings.ContainsAny(text, "\r\n")
	switch {
	case f.wrapped:
		if breaks || strings.ContainsAny(text, `"\`) {
			return Edit{}, false
		}
	case p.escapes:
		text = strings.NewReplacer(`\`, `\\`, quote, `\`+quote, delimiter, `\`+delimiter, "\n", `\n`, "\r", `\r`).Replace(text)
	case f.quoted:
		text = strings.ReplaceAll(text, quote, quote+quote)
	case breaks || strings.Contains(text, delimiter):
		if !p.quotes {
			return Edit{}, false
		}
		text = quote + strings.ReplaceAll(text, quote, quote+quote) + quote
	}
	return Edit{int64(f.from), int64(f.to), []byte(text)}, true
}

func (p *Parser) rewriteFixed(c *column, text string, number bool) (Edit, bool) {
	from, to := p.span(c)
	room := c.width - utf8.RuneCountInString(text)
	if room < 0 || c.at > p.count {
		return Edit{}, false
	}
	digits, negative := strings.CutPrefix(text, "-")
	switch {
	case !number:
		text += strings.Repeat(" ", room)
	case bytes.IndexByte(p.text[from:to], ' ') >= 0:
		text = strings.Repeat(" ", room) + text
	case negative:
		text = "-" + strings.Repeat("0", room) + digits
	default:
		text = strings.Repeat("0", room) + digits
	}
	return Edit{int64(from), int64(to), []byte(text)}, true
}

func (j *jsonParser) rewrite(token int, text []byte) (Edit, bool) {
	t := j.tokens[token]
	if t.kind != record.Text {
		return Edit{int64(t.text.from), int64(t.text.to), text}, decimal.IsPlain(text)
	}
	quoted, err := json.Marshal(string(text))
	return Edit{int64(t.text.from) - 1, int64(t.text.to) + 1, quoted}, err == nil
}

// HeaderPadding returns the edit that gives the header the empty fields that all rows end in, so that one of those rows
// is read in the same way alone.
func (l *Layout) HeaderPadding() Edit {
	if l.HeaderFields == 0 || l.Fields <= l.HeaderFields {
		return Edit{}
	}
	return Edit{l.HeaderEnd, l.HeaderEnd, bytes.Repeat([]byte(l.Delimiter), l.Fields-l.HeaderFields)}
}
