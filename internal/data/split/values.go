package split

import (
	"slices"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/record"
)

// Of most transactions the index needs only the key and the amounts. A format that can find those by their names hands
// them over at once, in place of all the tags in between.

// Slot is the key, or one of the amounts.
type Slot int

// Value is all the text of an attribute, or of an element without children.
type Value struct {
	Slot Slot
	Text []byte
}

// WantsOnlyValues reports whether the element that has just started is a transaction of whose content the indexer needs
// only the values that SlotsOf names. The format may then call TakeValues and go straight to the end tag.
func (x *Indexer) WantsOnlyValues() bool {
	if !x.AtTransaction() || x.CutsParts() || x.Census != nil && x.Census.looksInto(x.Depth) {
		return false
	}
	f := &x.Frames[x.Depth]
	for _, m := range f.Active {
		if !x.plan.takesByName(m.Pattern) {
			return false
		}
	}
	return len(f.Whole)+len(x.Captures) == 0
}

// takesByName reports whether a pattern takes a key or an amount from inside a transaction, going by names alone.
func (p *Plan) takesByName(pattern int) bool {
	taken := &p.patterns[pattern]
	if taken.action < takeKey || taken.level != p.depth || len(taken.steps) == 0 {
		return false
	}
	for i := range taken.steps {
		if taken.steps[i].Predicates != nil {
			return false
		}
	}
	return true
}

// SlotsOf returns what a value is taken as, if it is in the element that some names lead to from a transaction. The
// attribute is nil for that element's text.
func (x *Indexer) SlotsOf(path []*record.Name, attribute *record.Name) (slots []Slot) {
	passes := func(s step, name *record.Name) bool { return s.passes(&Tag{Name: name}) }
	for i, p := range x.plan.patterns {
		if !x.plan.takesByName(i) || !slices.EqualFunc(p.steps, path, passes) || (p.attribute == nil) != (attribute == nil) {
			continue
		}
		if attribute == nil || p.attribute.Matches(attribute.QName) {
			slots = append(slots, Slot(i))
		}
	}
	return slots
}

// TakeValues takes all such values of the open transaction, in document order. If one is faulty, it takes none and
// reports false, since only the tags can say where that is.
func (x *Indexer) TakeValues(values []Value) bool {
	x.parsed = x.parsed[:0]
	for i := range values {
		v := &values[i]
		if len(v.Text) > maxCapture {
			return false
		}
		if x.plan.patterns[v.Slot].action != addAmount {
			continue
		}
		amount, err := decimal.Parse(v.Text)
		if err != nil {
			return false
		}
		x.parsed = append(x.parsed, amount)
	}
	amounts := x.parsed
	for i := range values {
		v := &values[i]
		p := &x.plan.patterns[v.Slot]
		if p.action == addAmount {
			if !x.Done[v.Slot] {
				x.Current.Amounts[p.into].Add(amounts[0])
			}
			amounts = amounts[1:]
		} else if !x.Done[v.Slot] {
			x.take(p, v.Text)
		}
		x.Done[v.Slot] = x.Done[v.Slot] || p.first
	}
	return true
}
