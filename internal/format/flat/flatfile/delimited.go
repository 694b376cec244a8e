package flatfile

import (
	"bytes"
	"cmp"
)

// field is where a field's text is in a record, inside any quotes.
type field struct {
	from, to int32
	quoting
}

// quoting is how a field is written.
type quoting struct {
	quoted, escaped bool
	// wrapped says that it is written as ="text", which keeps a spreadsheet from taking it for a number.
	wrapped bool
}

// dialect is how a delimited file keeps a delimiter or a line break inside a value.
type dialect struct {
	quote           byte
	quotes, escapes bool
	// stops has the bytes at which an unquoted value may end, or that escape. opens has those that may begin a quoted one.
	stops, opens [256]bool
	// inQuotes has the bytes that matter inside quotes.
	inQuotes [256]bool
	// simple says that only a delimiter of one byte or a line end ends an unquoted value, and that no mark is NUL.
	simple bool
	marks  markWords
}

const backslash = '\\'

func (d *dialect) set(settings *ReadCSV, l *Layout) {
	d.quotes = settings.Quote != NoQuote
	d.escapes = settings.Escape != ""
	if d.quotes {
		d.quote = cmp.Or(settings.Quote, `"`)[0]
		d.opens[d.quote] = true
		d.opens['='] = l.Unwraps && d.quote == '"'
	}
	d.inQuotes[d.quote] = true
	d.inQuotes[l.lineEnd()] = true
	d.inQuotes[backslash] = d.escapes
	d.stops[backslash] = d.escapes
	d.stops[l.lineEnd()] = true
	if l.Delimiter != "" {
		d.stops[l.Delimiter[0]] = true
		d.marks.delimiter = lowBits * uint64(l.Delimiter[0])
	}
	d.marks.end = lowBits * uint64(l.lineEnd())
	d.marks.quote = lowBits * uint64(cmp.Or(d.quote, l.lineEnd()))
	d.simple = len(l.Delimiter) == 1 && l.Delimiter[0] != 0 && !l.Spaced && !d.escapes
}

// split finds the fields of the record that data starts with.
func (p *Parser) split(data []byte, final bool) bool {
	delimiter := p.layout.Delimiter
	end := p.end
	spaced := p.layout.Spaced
	p.fields = p.fields[:0]
	p.count = 0
	p.Lines = 0
	p.hasQuoted = false
	for i := 0; ; i += len(delimiter) {
		for spaced && i < len(data) && data[i] == ' ' && delimiter[0] != ' ' {
			i++
		}
		f := field{from: int32(i)}
		if i < len(data) && p.opens[data[i]] {
			f, i = p.enclosed(data, i)
			if i < 0 && final {
				p.fail(Fault{Code: codeSyntax, Short: true, Runs: true}, "field %d opens a quote that is never closed", p.count+1)
				p.Raw = data
				p.text = data
				p.fields = append(p.fields, field{})
				return true
			} else if i < 0 {
				return false
			}
		}
		rest := i
		for ; i < len(data); i++ {
			c := data[i]
			if !p.stops[c] {
				continue
			}
			if c == end || c == delimiter[0] && (len(delimiter) == 1 || hasPrefix(data[i:], delimiter)) {
				break
			}
			if c == backslash && p.escapes {
				f.escaped = true
				i = p.skipEscaped(data, i)
			}
		}
		last := i == len(data) || data[i] == end
		to := i
		if last {
			if i == len(data) && !final {
				return false
			}
			to = rest + len(trimLineEnd(data[rest:i]))
		}
		if !f.quoted {
			for f.to = int32(to); spaced && f.to > f.from && data[f.to-1] == ' '; {
				f.to--
			}
		} else if !isBlank(data[rest:to]) {
			p.fail(Fault{Code: codeSyntax, Runs: p.Lines > 0}, "field %d goes on after its closing quote; write a quote inside quotes twice, "+
				"or set read.csv.escape to backslash or read.csv.quote to none if the file is written so", p.count+1)
		}
		p.count++
		if p.count <= MaxColumns {
			p.fields = append(p.fields, f)
		}
		if last {
			if i < len(data) {
				p.Lines++
				i++
			}
			p.Raw = data[:i]
			p.text = data[:to]
			return true
		}
	}
}

// skipEscaped returns the last byte that the backslash at i makes part of the value.
func (p *Parser) skipEscaped(data []byte, i int) int {
	if hasPrefix(data[i+1:], "\r\n") {
		i++
	}
	if i+1 == len(data) {
		return i
	}
	if data[i+1] == p.end {
		p.Lines++
	}
	return i + 1
}

// enclosed reads a field that starts with a quote or an equals sign, and returns where its quotes end, or -1.
func (p *Parser) enclosed(data []byte, start int) (field, int) {
	if data[start] != p.quote {
		return p.wrapped(data, start)
	}
	p.hasQuoted = true
	f, after := p.quoted(data, start)
	if after < 0 || !f.escaped || !p.opens['='] {
		return f, after
	}
	inner, opened := bytes.CutPrefix(data[f.from:f.to], []byte(`=""`))
	inner, closed := bytes.CutSuffix(inner, []byte(`""`))
	if opened && closed && bytes.IndexByte(inner, '"') < 0 {
		f.from += int32(len(`=""`))
		f.to -= int32(len(`""`))
		f.wrapped = true
	}
	return f, after
}

// wrapped reads a field that is all ="text". Any other formula is an unquoted field, of which it reads nothing.
func (p *Parser) wrapped(data []byte, start int) (field, int) {
	plain := field{from: int32(start)}
	if !hasPrefix(data[start:], `="`) {
		return plain, start
	}
	from := start + len(`="`)
	size := bytes.IndexAny(data[from:], "\"\r\n")
	if size < 0 || data[from+size] != '"' {
		return plain, start
	}
	after := from + size + 1
	rest := data[after:]
	if len(rest) > 0 && len(trimLineEnd(rest[:1])) > 0 && !hasPrefix(rest, p.layout.Delimiter) {
		return plain, start
	}
	p.hasQuoted = true
	return field{from: int32(from), to: int32(from + size), quoting: quoting{quoted: true, wrapped: true}}, after
}

// quoted reads the field whose opening quote is at open, and returns where it ends, or -1.
func (p *Parser) quoted(data []byte, open int) (field, int) {
	f := field{from: int32(open + 1), quoting: quoting{quoted: true}}
	for i := open + 1; i < len(data); i++ {
		c := data[i]
		switch {
		case !p.inQuotes[c]:
		case c == p.quote:
			if i+1 == len(data) || data[i+1] != c {
				f.to = int32(i)
				return f, i + 1
			}
			f.escaped = true
			i++
		case c == p.end:
			p.Lines++
		case c == backslash && p.escapes:
			f.escaped = true
			i = p.skipEscaped(data, i)
		}
	}
	return f, -1
}

// field returns a field's text, which is valid until the next call. One that is missing is empty.
func (p *Parser) field(i int) []byte {
	if i >= len(p.fields) {
		return nil
	}
	f := &p.fields[i]
	if f.escaped {
		return p.unescaped(f)
	}
	return p.Raw[f.from:f.to]
}

var escapeLetters = [256]byte{'n': '\n', 'r': '\r', 't': '\t'}

func (p *Parser) unescaped(f *field) []byte {
	text := p.Raw[f.from:f.to]
	if p.escapes && !f.quoted && string(text) == `\N` { // how databases export null
		return nil
	}
	room := p.room[:0]
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case !p.inQuotes[c]:
		case c == backslash && i+1 < len(text):
			i++
			c = cmp.Or(escapeLetters[text[i]], text[i])
		case c == p.quote && f.quoted:
			i++
		}
		room = append(room, c)
	}
	p.room = room
	return room
}

// reach is the number of fields up to the last that is not blank.
func (p *Parser) reach() int {
	if p.count > MaxColumns {
		return p.count
	}
	n := p.count
	for n > 0 && isBlank(p.Raw[p.fields[n-1].from:p.fields[n-1].to]) {
		n--
	}
	return n
}
