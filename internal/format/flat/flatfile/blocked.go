package flatfile

import (
	"bytes"
	"unicode/utf8"
)

func longestOf(types []RecordType) (longest int) {
	for _, t := range types {
		if t.Length == 0 {
			return 0
		}
		longest = max(longest, t.Length)
	}
	return longest
}

// cutCharacters returns the first characters of a text, and reports whether it has that many.
func cutCharacters(text []byte, count int) ([]byte, bool) {
	size := 0
	for ; count > 0 && size < len(text); count-- {
		width := 1
		if text[size] >= utf8.RuneSelf {
			_, width = utf8.DecodeRune(text[size:])
		}
		size += width
	}
	return text[:size], count == 0
}

// typeAt returns the fixed-width type of the record that a text starts with.
func (p *Parser) typeAt(text []byte) int {
	p.text = text
	return p.typeOf((*Parser).claimsFixed)
}

// findsBlocks reports whether a line at the start of a file begins with two whole records.
func (p *Parser) findsBlocks(head []byte) bool {
	for line := range bytes.SplitSeq(head, []byte{p.end}) {
		first := p.leadingRecord(trimLineEnd(line))
		if first != nil && !isBlank(p.leadingRecord(trimLineEnd(line)[len(first):])) {
			return true
		}
	}
	return false
}

// leadingRecord returns the whole record of a known type that a text starts with, or nil.
func (p *Parser) leadingRecord(text []byte) []byte {
	t := p.typeAt(text)
	if t == Unknown {
		return nil
	}
	record, whole := cutCharacters(text, p.format.Types[t].spec.Length)
	if !whole {
		return nil
	}
	return record
}

// parseBlocked reads a record that ends after its length, with a line end or without one.
func (p *Parser) parseBlocked(data []byte, final bool) bool {
	reach := utf8.UTFMax*p.format.longest + len("\r\r\n\x1A")
	line := data[:min(len(data), reach)]
	end := bytes.IndexByte(line, p.end)
	if end >= 0 {
		line = line[:end+1]
	} else if len(line) < reach && !final {
		return false
	}
	text := trimLineEnd(line)
	length := p.format.longest
	t := p.typeAt(text)
	if t != Unknown {
		length = p.format.Types[t].spec.Length
	} else if len(trimEnd(text)) == 0 {
		length = len(text) // the rest of a block
	}
	p.Raw = line
	p.Lines = 1
	var whole bool
	p.text, whole = cutCharacters(text, length)
	if len(p.text) < len(text) {
		p.Raw = p.text
	}
	if len(p.text) == 0 || whole && len(trimEnd(p.text)) == 0 {
		p.Type = None
		return true
	}
	if !whole && t != Unknown {
		p.fail(Fault{Code: codeFields, Shifts: true}, "the record has %d characters, and the length of %s is %d; the file is cut off, "+
			"or a record before it has another length, which moves all that follow where records have no line ends",
			utf8.RuneCount(p.text), p.format.Types[t].spec.Name, length)
	}
	p.parseFixed()
	if p.Type >= 0 && p.isDeclaredSummary() {
		p.Type = None
	}
	return true
}

// IsFiller reports whether a fixed-width record is one character over and over, as where a last block is filled up with 9s.
func (p *Parser) IsFiller() bool {
	return p.kind == fixed && len(p.text) > 1 && bytes.Equal(p.text[1:], p.text[:len(p.text)-1])
}
