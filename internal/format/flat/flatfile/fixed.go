package flatfile

import (
	"slices"
	"unicode/utf8"
)

func (p *Parser) claimsFixed(t *RecordType) bool { return hasPrefix(p.text, t.Starts) }

func (p *Parser) parseFixed() {
	p.Type = p.typeOf((*Parser).claimsFixed)
	if p.Type == Unknown {
		return
	}
	t := &p.format.Types[p.Type]
	p.count = utf8.RuneCount(p.text)
	p.characters = p.characters[:0]
	for at := 0; p.count != len(p.text) && at < len(p.text) && len(p.characters) <= t.fields; {
		_, size := utf8.DecodeRune(p.text[at:])
		p.characters = append(p.characters, int32(at))
		at += size
	}
	length := t.spec.Length
	if length != 0 && p.count != length {
		advice := ""
		if p.count > length && p.format.longest == 0 {
			advice = "; if records have no line ends, give every record type its length"
		}
		p.fail(Fault{Code: codeFields, Short: p.count < length}, "the record has %d characters, and the length of %s is %d%s", p.count, t.spec.Name, length, advice)
	}
	if p.layout.Lengths != nil {
		p.checkShift(t, p.layout.Lengths[p.Type])
	}
	// Editors and transfers drop the spaces at the end of a line, but not the digits of an amount, nor from one line only.
	for i := 0; i < len(t.columns) && p.count < t.fields; i++ {
		c := &t.columns[i]
		if c.at+c.width > p.count && (c.scale > 0 || slices.Contains(p.layout.Padded, p.Type) || !p.Ended()) {
			p.fail(Fault{Code: codeFields, Column: c.name.Raw, Short: true},
				"the record has %d characters, and %s ends at position %d", p.count, c.name.Raw, c.at+c.width)
		}
	}
	p.checkScales()
}

// checkShift finds a record whose columns have moved, by how it differs from the usual length of its type.
func (p *Parser) checkShift(t *Type, usual int) {
	switch {
	case p.count == usual || usual == 0 || usual < t.fields || t.spec.Length != 0:
	case len(p.text) == usual && p.offset(t.lastAt) != t.lastAt:
		p.fail(Fault{Code: codeFields}, "the record has the usual length of %d in bytes but %d characters, so its columns have moved; "+
			"have the sender pad by characters, or use a one-byte encoding such as windows-1252", usual, p.count)
	case utf8.RuneCount(trimEnd(p.text)) > usual:
		p.fail(Fault{Code: codeFields}, "the record has %d characters where nearly all have %d, so a value may have outgrown its column; "+
			"correct it, or if such records have more at their end, add a column for that", p.count, usual)
	}
}

// span returns the bytes of the record that a column has.
func (p *Parser) span(c *column) (from, to int) { return p.offset(c.at), p.offset(c.at + c.width) }

func (p *Parser) offset(character int) int {
	switch {
	case character >= p.count:
		return len(p.text)
	case len(p.characters) == 0:
		return character
	}
	return int(p.characters[character])
}
