package split

import (
	"bytes"
	"slices"

	"example.com/tranche/internal/data/decimal"
)

// A path that must have one value may match in each of a million groups. Keeping them all would pass any limit, so
// after the first match the index keeps only one that differs.

// contest is what a pattern that must have one value has met in the open group. A rival is a match with another value.
type contest struct {
	Begun bool   `json:"begun"`
	First []byte `json:"first"`
	// HasVariant says that the first value has been kept in another spelling, as 1.50 is of 1.5. To text that is a
	// rival, but a number must go on looking.
	HasVariant bool `json:"hasVariant"`
}

// admits takes the value of a pattern's match, and reports whether the match must be kept.
func (x *Indexer) admits(pattern int, value []byte, notation decimal.Notation) bool {
	c := &x.Contests[pattern]
	value = bytes.TrimSpace(value)
	if !c.Begun {
		c.Begun = true
		c.First = append(c.First[:0], value...)
		return true
	}
	if len(value) == 0 || bytes.Equal(value, c.First) {
		return false
	}
	first, errFirst := notation.Parse(c.First)
	later, errLater := notation.Parse(value)
	if errFirst != nil || errLater != nil || first.Cmp(later) != 0 {
		x.Done[pattern] = true
		return true
	}
	isNew := !c.HasVariant
	c.HasVariant = true
	return isNew
}

// reachContested takes the start of a match of a pattern with rivals.
func (x *Indexer) reachContested(f *frame, t *Tag, pattern int) {
	p := &x.plan.patterns[pattern]
	switch {
	case x.plan.records != nil && p.action == keepElement:
		value, notation := x.ValueInRecord(p.within)
		if x.admits(pattern, value, notation) {
			x.keep(f, t, p.into)
		}
	case x.plan.records != nil || x.Depth == 0:
		x.keepWhole(f, t, p.into)
	default:
		if !x.Contests[pattern].Begun {
			x.keepWhole(f, t, p.into)
		}
		x.noteTag(f, t)
		x.beginCapture(pattern)
	}
}

// endContested takes the end of an element whose text has been captured, and keeps it as that text if it is a rival.
func (x *Indexer) endContested(f *frame, t *Tag, c *capture) {
	channel := x.plan.patterns[c.Pattern].into
	if !x.admits(c.Pattern, c.Text, decimal.Plain) || slices.Contains(f.Whole, channel) {
		return
	}
	x.keepWhole(f, t, channel)
	key := t.From - 1
	if len(t.Text) == 0 {
		key = t.From // the place before it is a child's
	}
	x.row = append(x.row[:0].Int(textRow), c.Text...)
	x.writeKept(channel, key, x.row, 0)
}
