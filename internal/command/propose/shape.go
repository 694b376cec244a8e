package propose

import (
	"cmp"
	"iter"
	"slices"
)

// The variety of an element is the number of different paths of values in it. These are the least varieties of a
// record, and of the header of a business document such as an invoice.
const (
	recordVariety = 5
	headerVariety = 12
)

// below yields the kinds under k, depth first. It yields those that stop accepts, but does not go into them.
func (k *kind) below(stop func(*kind) bool) iter.Seq[*kind] {
	return func(yield func(*kind) bool) { k.walk(stop, yield) }
}

func (k *kind) walk(stop, yield func(*kind) bool) bool {
	for _, child := range k.children {
		if !yield(child) || !stop(child) && !child.walk(stop, yield) {
			return false
		}
	}
	return true
}

func never(*kind) bool { return false }

func (k *kind) repeated() bool { return k.repeats }

func (k *kind) hasElements() bool {
	return slices.ContainsFunc(k.children, func(child *kind) bool { return !child.attribute })
}

func (k *kind) hasValue() bool { return k.filled > 0 && !k.hasElements() }

func (k *kind) depth() int {
	if k.parent == nil {
		return 0
	}
	return k.parent.depth() + 1
}

// holds reports whether other is k, or is somewhere inside it.
func (k *kind) holds(other *kind) bool { return other != nil && (other == k || k.holds(other.parent)) }

// height is the number of levels of elements below k.
func (k *kind) height() (height int) {
	for _, child := range k.children {
		if !child.attribute {
			height = max(height, child.height()+1)
		}
	}
	return height
}

// ownValues returns the values in k, at any depth, that are in no list, so that each k has them at most once.
func (k *kind) ownValues() (own []*kind) {
	for v := range k.below((*kind).repeated) {
		if v.hasValue() && !v.repeats {
			own = append(own, v)
		}
	}
	return own
}

// measure returns the variety of k, and the number of its values in the sample. It does not look inside except.
func (k *kind) measure(except *kind) (variety int, values int64) {
	for v := range k.below(func(other *kind) bool { return other == except }) {
		if v.hasValue() {
			variety++
			values += v.filled
		}
	}
	return variety, values
}

// weight ranks lists as candidates for the transaction. It is high for one with many values of many kinds. It does not
// go by bytes, which would favour an attachment. A short list of numbered lines counts threefold, so that it outweighs
// the lists in a header.
func (k *kind) weight() int64 {
	variety, values := k.measure(nil)
	return (values + k.filled) * int64(variety+1) * int64(1+2*oneIf(k.count < fewToTrust && k.numbered()))
}

// lists returns the outermost lists in k, weightiest first.
func (k *kind) lists() (lists []*kind) {
	_, all := k.measure(nil)
	// If only the schema says that something repeats, it counts as a list only if it is neither a wrapper nor as small
	// as an address.
	counts := func(l *kind) bool {
		if l.repeats || !l.mayRepeat {
			return l.repeats
		}
		_, values := l.measure(nil)
		return len(l.children) > 2 && 4*values >= all
	}
	// What repeats inside running text is markup, so the search does not go in there.
	for l := range k.below(func(l *kind) bool { return counts(l) || l.mixed && l.depth() > 1 && !l.isGroup() }) {
		if counts(l) {
			lists = append(lists, l)
		}
	}
	slices.SortStableFunc(lists, func(a, b *kind) int { return cmp.Compare(b.weight(), a.weight()) })
	return lists
}

// mainList returns the weightiest list of records in k, or nil.
func (k *kind) mainList() *kind {
	for _, list := range k.lists() {
		variety, _ := list.measure(nil)
		if variety > 1 {
			return list
		}
	}
	return nil
}

// numbered reports whether each k has a value that gives its position in its list, as the lines of an invoice do.
func (k *kind) numbered() bool {
	return k.repeats && slices.ContainsFunc(k.ownValues(), func(v *kind) bool { return v.filled == k.count && !v.unnumbered })
}

// dated reports whether at least half of the ks have a date.
func (k *kind) dated() bool {
	return slices.ContainsFunc(k.ownValues(), func(v *kind) bool { return !v.notMoment && 2*v.filled >= k.count })
}

// keys returns the values that tell one k from another, likeliest first.
func (k *kind) keys() []*kind {
	keys := slices.DeleteFunc(k.ownValues(), func(v *kind) bool {
		return v.filled != k.count || !v.unique() || v.long || v.isAmount() || v.builtin == "decimal" || !v.notMoment ||
			k.count == 1 && (!v.digits || v.uri)
	})
	merit := func(v *kind) int {
		// A position tells entries apart only until a document has two groups of them.
		position := !v.unnumbered && k.depth() > 2
		quantity := !v.notWhole && v.uneven && v.decreased
		return 2*oneIf(!v.spaced) + oneIf(v.digits) - 2*oneIf(position) - oneIf(quantity || v.isPrice())
	}
	slices.SortStableFunc(keys, func(a, b *kind) int { return merit(b) - merit(a) })
	return keys
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
