package flatfile

import (
	"bytes"
	"math/bits"
	"slices"

	"example.com/tranche/internal/data/decimal"
)

// watchedColumns is the number of columns, from the first, by which rows are compared.
const watchedColumns = 64

// columnSet has a bit for each watched column.
type columnSet = uint64

func countOf(set columnSet) int { return bits.OnesCount64(set) }

func firstOf(set columnSet) int { return bits.TrailingZeros64(set) }

// shape says what kind of value a row has in each column.
type shape struct {
	Filled columnSet `json:"filled"`
	// Digits are the numbers, and whatever else begins or ends with a digit or has one in its only word, as dates and ids do.
	Digits  columnSet `json:"digits"`
	Numbers columnSet `json:"numbers"`
	// Fractions are the numbers with decimals.
	Fractions columnSet `json:"fractions"`
}

// words are the values that are neither numbers nor codes.
func (s shape) words() columnSet { return s.Filled &^ s.Digits }

// codes are the dates and ids.
func (s shape) codes() columnSet { return s.Digits &^ s.Numbers }

// covers reports whether a row has a value, and one with digits, wherever the other has.
func (s shape) covers(other shape) bool { return other.Filled&^s.Filled|other.Digits&^s.Digits == 0 }

func (s shape) weight() int { return countOf(s.Filled) + countOf(s.Digits) }

// narrow keeps what a row has too.
func (s *shape) narrow(row shape) {
	s.Filled &= row.Filled
	s.Digits &= row.Digits
	s.Numbers &= row.Numbers
}

// measure returns a row's shape, and keeps its numbers in values.
func (t *table) measure(cells [][]byte) (s shape) {
	// Once the first rows have shown where codes stand, other text is spared the search for a digit.
	searched := t.Usual.Digits
	if t.Rows <= maxHead {
		searched = ^columnSet(0)
	}
	t.decorated = 0
	for i, cell := range cells {
		if len(cell) > 0 && (cell[0] == ' ' || cell[len(cell)-1] == ' ') {
			cell = bytes.TrimSpace(cell)
		}
		if len(cell) == 0 {
			continue
		}
		column := columnSet(1) << (i % watchedColumns)
		s.Filled |= column
		begins := isDigit(cell[0])
		ends := isDigit(cell[len(cell)-1])
		if begins || ends || searched&column != 0 && isMixedCode(cell) {
			s.Digits |= column
		}
		if !begins && !decimal.MayBeAmount(cell) {
			continue
		}
		if !begins || !ends {
			t.decorated |= column
		}
		if value, fraction, ok := t.Notation.Estimate(cell); ok {
			t.values[i] = value
			s.Digits |= column
			s.Numbers |= column
			if fraction {
				s.Fractions |= column
			}
		}
	}
	return s
}

// isMixedCode reports whether a value has a digit and no space, as a UUID has.
func isMixedCode(cell []byte) bool {
	return slices.ContainsFunc(cell, isDigit) && bytes.IndexByte(cell, ' ') < 0
}
