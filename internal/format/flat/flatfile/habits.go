package flatfile

import (
	"bytes"

	"example.com/tranche/internal/data/decimal"
)

// observe notes what the first records show of a file's habits.
func (p *Parser) observe(l *Layout, head []byte, final bool) {
	rows := 0
	fields := 0
	var unnamed unnamedTally
	widths := make([]widthTally, len(p.format.Types))
	for ; p.Parse(head, final); head = head[len(p.Raw):] {
		if p.Type < 0 {
			continue
		}
		t := &p.format.Types[p.Type]
		if p.kind == fixed {
			widths[p.Type].add(p.text, p.count, t)
		}
		p.noteDecimalComma()
		unnamed.add(p)
		if p.kind != delimited || p.Type != p.format.Detail || fields < 0 {
			continue
		}
		rows++
		if rows > 1 && p.count != fields || p.reach() > max(len(l.Columns), t.fields) {
			fields = -1
		} else {
			fields = p.count
		}
	}
	for t := 0; t < len(widths) && p.kind == fixed; t++ {
		l.Lengths = append(l.Lengths, widths[t].usual())
		if widths[t].padding > 0 {
			l.Padded = append(l.Padded, t)
		}
	}
	if unnamed.Filled > unnamed.Short {
		l.nameUpTo(unnamed.Reach)
	}
	// A delimiter at the end of every row is a habit. At the end of one, it may be a value that has moved right.
	if rows > 1 && fields >= len(l.Columns) && fields > 0 {
		l.Fields = fields
	}
}

// noteDecimalComma looks for a decimal comma in the record. Once a file has one, 1.234 is no longer taken to have a
// decimal point.
func (p *Parser) noteDecimalComma() {
	l := p.layout
	if l.Notation.Mark() != decimal.Unstated || p.kind == delimited && !p.hasQuoted && !p.escapes {
		return
	}
	for i := range p.columns[p.Type] {
		c := &p.columns[p.Type][i]
		if p.kind == delimited && (c.at >= len(p.fields) || !p.fields[c.at].quoted && !p.fields[c.at].escaped) {
			continue
		}
		cell := p.cell(c)
		if decimal.MayBeAmount(cell) && decimal.ShowsComma(cell) {
			l.Notation = l.Notation.WithMark(decimal.Doubtful)
			return
		}
	}
}

// unnamedTally is what rows show of the fields that a header ends with, and does not name.
type unnamedTally struct {
	// Filled counts the rows that have data there, up to the field Reach.
	Filled int `json:"filled"`
	Reach  int `json:"reach"`
	// Short counts the rows that lack those fields. Among such rows, data there is more likely a value that has moved right.
	Short int `json:"short"`
}

func (u *unnamedTally) add(p *Parser) {
	if p.layout.HeaderFields > len(p.layout.Columns) {
		u.count(p)
	}
}

func (u *unnamedTally) count(p *Parser) {
	l := p.layout
	if p.format.Types[p.Type].columns != nil {
		return
	}
	reach := p.reach()
	if p.count == l.HeaderFields && reach > len(l.Columns) {
		u.Filled++
		u.Reach = max(u.Reach, reach)
	} else if p.count < l.HeaderFields && p.count >= len(l.Columns) && !p.format.read.CSV.Ragged {
		u.Short++
	}
}

// widthTally is what the fixed-width records of one type show.
type widthTally struct {
	padding int // padded records less short ones
	// lengths counts the records in ASCII, whose length is the same in bytes and in characters.
	lengths map[int]int
	ascii   int
}

func (w *widthTally) add(text []byte, characters int, t *Type) {
	if characters < t.fields {
		w.padding--
	} else if bytes.HasSuffix(text, []byte("  ")) {
		w.padding++
	}
	if characters != len(text) {
		return
	}
	if w.lengths == nil {
		w.lengths = map[int]int{}
	}
	w.lengths[characters]++
	w.ascii++
}

// usual returns the length that several records have, and nine in ten, or 0.
func (w *widthTally) usual() int {
	for length, count := range w.lengths {
		if count > 1 && 10*count >= 9*w.ascii {
			return length
		}
	}
	return 0
}
