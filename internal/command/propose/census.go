package propose

import (
	"slices"
	"unicode"
)

const (
	// maxTypes is the most different starts that can be type codes.
	maxTypes = 64
	// maxPositions is how far lines are compared. What lies beyond becomes one last column.
	maxPositions = 8192
)

// class is what a line has at a position. A position is a character of a fixed-width line, or a field of a delimited
// one.
type class uint8

const (
	blank class = iota
	digit
	other
	classes
)

func classOf(r rune) class {
	switch {
	case r >= '0' && r <= '9':
		return digit
	case r == 0 || unicode.IsSpace(r):
		return blank
	default:
		return other
	}
}

// positionCounts counts what the lines of one type have at one position.
type positionCounts struct {
	// filled counts by class, and leaves out blanks.
	filled [classes]int64
	// starts and ends count the values that begin here and that end just before, and joined those that run on through
	// here.
	starts, ends, joined int64
}

// lineType sums up the lines that start with the same code.
type lineType struct {
	codes             []string
	count             int64
	shortest, longest int
	positions         []positionCounts
	// wordy counts the lines where a small letter follows the code.
	wordy int64
	// next has the types whose lines directly follow such a line.
	next []*lineType
}

// add takes the classes of a line. letters says where a letter stands, and is nil for a delimited line.
func (t *lineType) add(line []class, letters []bool) {
	if t.count == 0 || len(line) < t.shortest {
		t.shortest = len(line)
	}
	t.count++
	t.longest = max(t.longest, len(line))
	line = line[:min(len(line), maxPositions)]
	t.grow(len(line) + 1)
	before := blank
	number := true // the value so far has only digits, after any type code
	for at, here := range line {
		p := &t.positions[at]
		p.filled[here] += int64(oneIf(here != blank))
		afterNumber := letters != nil && before == digit && letters[at] && number
		switch {
		case before == blank && here != blank:
			p.starts++
			number = true
		case before != blank && here == blank:
			p.ends++
		case afterNumber:
			p.starts++
			p.ends++
		case here != blank:
			p.joined++
		}
		number = number && (here == digit || at < t.codeLength())
		before = here
	}
	t.positions[len(line)].ends += int64(oneIf(before != blank))
}

func (t *lineType) codeLength() int {
	if len(t.codes) != 1 {
		return 0
	}
	return len(t.codes[0])
}

func (t *lineType) grow(positions int) {
	t.positions = append(t.positions, make([]positionCounts, max(positions-len(t.positions), 0))...)
}

func (t *lineType) at(i int) positionCounts {
	if i < len(t.positions) {
		return t.positions[i]
	}
	return positionCounts{}
}

// absorb makes another type's lines part of this one.
func (t *lineType) absorb(from *lineType) {
	t.codes = append(t.codes, from.codes...)
	t.count += from.count
	t.shortest = min(t.shortest, from.shortest)
	t.longest = max(t.longest, from.longest)
	t.next = append(t.next, from.next...)
	t.grow(len(from.positions))
	for i, p := range from.positions {
		into := &t.positions[i]
		into.filled[digit] += p.filled[digit]
		into.filled[other] += p.filled[other]
		into.starts += p.starts
		into.ends += p.ends
		into.joined += p.joined
	}
}

// differsInDigits looks at the positions where one of two types always has a digit. It reports whether the other never
// has one at a third or more of them, and at no fewer than least.
func (t *lineType) differsInDigits(u *lineType, least int) bool {
	numeric := 0
	differing := 0
	for i := 1; i < max(len(t.positions), len(u.positions)); i++ {
		a := t.at(i).filled[digit]
		b := u.at(i).filled[digit]
		if a == t.count || b == u.count {
			numeric++
			differing += oneIf(a == 0 || b == 0)
		}
	}
	return differing >= least && 3*differing >= numeric
}

// hasTextForDigitsOf reports whether t has text, and seldom a digit, at many of the positions where u always has a
// digit. That recognises a type with many layouts, such as addenda, whose values begin and end nearly anywhere.
func (t *lineType) hasTextForDigitsOf(u *lineType) bool {
	const manyDigits = 8
	numeric := 0
	differing := 0
	for i := 1; i < len(u.positions); i++ {
		if u.positions[i].filled[digit] == u.count {
			here := t.at(i)
			numeric++
			differing += oneIf(here.filled[other] > 0 && 2*here.filled[digit] < t.count)
		}
	}
	return differing >= manyDigits && 3*differing >= numeric
}

// edgesIn counts the places where values always begin or end in t, and those of them where they ever do in u.
func (t *lineType) edgesIn(u *lineType) (edges, shared int) {
	for i := 1; i < len(t.positions); i++ {
		if t.positions[i].starts == t.count {
			edges++
			shared += oneIf(u.at(i).starts > 0)
		}
		if t.positions[i].ends == t.count && (i < t.shortest || t.shortest != u.longest) {
			edges++
			shared += oneIf(u.at(i).ends > 0)
		}
	}
	return edges, shared
}

// differsAsFixed reports whether two types of fixed-width record plainly have other columns.
func (t *lineType) differsAsFixed(u *lineType) bool {
	const severalDigits = 4
	if t.hasTextForDigitsOf(u) || u.hasTextForDigitsOf(t) {
		return true
	}
	ownEdges, ownShared := t.edgesIn(u)
	otherEdges, otherShared := u.edgesIn(t)
	agree := ownEdges > 0 && 2*ownShared >= ownEdges || otherEdges > 0 && 2*otherShared >= otherEdges
	if agree && 2*(ownShared+otherShared) > ownEdges+otherEdges {
		return false
	}
	return t.differsInDigits(u, severalDigits) || !agree && ownEdges+otherEdges > 0
}

// differsAsDelimited reports whether two types of delimited record plainly have other fields.
func (t *lineType) differsAsDelimited(u *lineType) bool {
	return t.longest < u.shortest || u.longest < t.shortest || t.differsInDigits(u, 1)
}

// census groups a file's lines by the code that they start with, to find out whether the file has record types.
type census struct {
	// types are in order of appearance. Once there are too many for the starts to be codes, types is nil and full is
	// set.
	types  []*lineType
	byCode map[string]*lineType
	last   *lineType
	full   bool
}

func (c *census) add(code string, line []class, letters []bool) {
	if c.full {
		return
	}
	t := c.byCode[code]
	if t == nil && len(c.types) == maxTypes {
		*c = census{full: true}
		return
	}
	if t == nil {
		t = &lineType{codes: []string{code}}
		if c.byCode == nil {
			c.byCode = map[string]*lineType{}
		}
		c.byCode[code] = t
		c.types = append(c.types, t)
	}
	if c.last != nil && !slices.Contains(c.last.next, t) {
		c.last.next = append(c.last.next, t)
	}
	c.last = t
	t.add(line, letters)
}

// merge makes one type of two, in the place of the earlier.
func (c *census) merge(into, from *lineType) {
	into.absorb(from)
	replace := func(types []*lineType) (kept []*lineType) {
		for _, t := range types {
			if t == from {
				t = into
			}
			if !slices.Contains(kept, t) {
				kept = append(kept, t)
			}
		}
		return kept
	}
	c.types = replace(c.types)
	for _, t := range c.types {
		t.next = replace(t.next)
	}
	if c.last == from {
		c.last = into
	}
}
