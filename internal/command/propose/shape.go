package propose

import (
	"cmp"
	"iter"
	"slices"
)

// The fewest kinds of value that make a record, and the header of a business document.
const (
	recordVariety = 5
	headerVariety = 12
)

// below yields the kinds under k, depth first, and does not go into those that stop accepts.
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

func (k *kind) holds(other *kind) bool { return other != nil && (other == k || k.holds(other.parent)) }

func (k *kind) height() (height int) {
	for _, child := range k.children {
		if !child.attribute {
			height = max(height, child.height()+1)
		}
	}
	return height
}

// ownValues returns the values that k has at most once.
func (k *kind) ownValues() (own []*kind) {
	for v := range k.below((*kind).repeated) {
		if v.hasValue() && !v.repeats {
			own = append(own, v)
		}
	}
	return own
}

// measure counts the kinds of value in k, apart from those in except, and all the values.
func (k *kind) measure(except *kind) (variety int, values int64) {
	for v := range k.below(func(other *kind) bool { return other == except }) {
		if v.hasValue() {
			variety++
			values += v.filled
		}
	}
	return variety, values
}

// weight is high for what makes up much of a document and has much to say. Bytes would favour an attachment.
// A few numbered lines outweigh a header's lists.
func (k *kind) weight() int64 {
	variety, values := k.measure(nil)
	return (values + k.filled) * int64(variety+1) * int64(1+2*oneIf(k.count < fewToTrust && k.numbered()))
}

// lists returns the outermost lists in k, weightiest first.
func (k *kind) lists() (lists []*kind) {
	_, all := k.measure(nil)
	// Of what only the schema repeats, a wrapper or a small thing such as an address is no candidate.
	counts := func(l *kind) bool {
		if l.repeats || !l.mayRepeat {
			return l.repeats
		}
		_, values := l.measure(nil)
		return len(l.children) > 2 && 4*values >= all
	}
	// What repeats inside running text is its markup.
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
		if variety, _ := list.measure(nil); variety > 1 {
			return list
		}
	}
	return nil
}

// numbered reports whether each k has its number in its list, as lines do.
func (k *kind) numbered() bool {
	return k.repeats && slices.ContainsFunc(k.ownValues(), func(v *kind) bool { return v.filled == k.count && !v.unnumbered })
}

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
		quantity := !v.notWhole && v.uneven && v.fell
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

// statement is a value outside the transactions that equals their number in each of the groups that hold both.
type statement struct{ value, in *kind }

// maxStatementDepth keeps a house number deep in a header from passing for a count.
const maxStatementDepth = 3

// statements returns the stated counts of k, those for the whole document first.
func (k *kind) statements() []statement { return k.statementsOf(k.count) }

// statementsOf returns the values around k that state a count, which is k's own or that of several kinds.
func (k *kind) statementsOf(count int64) (found []statement) {
	for route, in := k, k.parent; in != nil; route, in = in, in.parent {
		var here []statement
		for _, v := range in.ownValues() {
			whole := in.count == 1 && v.first == uint64(count)
			each := count == k.count && in.count == k.parent.count && v.stated == k.spread
			if !route.holds(v) && !v.notWhole && v.filled == in.count && v.depth()-in.depth() <= maxStatementDepth && (whole || each) {
				here = append(here, statement{v, in})
			}
		}
		// A count tends to stand beside a sum.
		besideSum := func(s statement) int { return oneIf(slices.ContainsFunc(s.value.parent.children, (*kind).isAmount)) }
		slices.SortStableFunc(here, func(a, b statement) int { return besideSum(b) - besideSum(a) })
		found = append(here, found...)
	}
	return found
}

func (k *kind) countedAsWhole() bool {
	return k.count > 1 && slices.ContainsFunc(k.statements(), func(s statement) bool { return s.in.count == 1 })
}

// groups reports whether outer only groups inner, as a bank statement does its entries, and is not a transaction with
// lines. No one sign decides, so they are weighed.
func groups(outer, inner *kind) bool {
	variety, _ := inner.measure(nil)
	each := float64(inner.count) / float64(outer.count)
	// Dated amounts beside the main list say where an account stood between its items.
	isBalance := func(k *kind) bool {
		return k != inner && k.repeats && k.dated() && slices.ContainsFunc(k.ownValues(), (*kind).isAmount)
	}
	balanced := slices.ContainsFunc(outer.lists(), isBalance)
	counted := slices.ContainsFunc(inner.statements(), func(s statement) bool { return s.in == outer })
	// The values of a group without members would be in no message. Only a plain group, such as a statement, may be empty.
	if inner.name.Local == outer.name.Local || outer.hasEmpty(inner) && !balanced && !counted {
		return false
	}
	signs := 4*oneIf(inner.countedAsWhole()) - 4*oneIf(outer.countedAsWhole()) +
		oneIf(counted) + 3*oneIf(len(inner.keys()) > 0 && len(outer.keys()) == 0 && !outer.isEvent()) +
		2*oneIf(len(inner.keys()) > 0) + 2*oneIf(inner.dated()) + oneIf(inner.height() > 2) +
		oneIf(each >= float64(max(outer.count, 5)) && !inner.numbered()) + 3*oneIf(balanced) -
		3*oneIf(inner.numbered()) - 2*oneIf(variety < recordVariety) - 4*oneIf(inner.parent != outer)
	return signs >= 3
}

// hasEmpty reports whether some k has values of its own, and neither members nor anything like them.
func (k *kind) hasEmpty(members *kind) bool {
	if len(k.ownValues()) == 0 {
		return false
	}
	var inhabited int64
	for _, sibling := range members.parent.children {
		if sibling == members || sibling.resembles(members) {
			inhabited += sibling.holders
		}
	}
	return inhabited < k.count
}

// hasSubstance reports whether k or its main list is a record with a key, a date or an amount.
func (k *kind) hasSubstance() bool {
	if len(k.keys()) > 0 || k.isEvent() {
		return true
	}
	inner := k.mainList()
	return inner != nil && inner.hasSubstance()
}

// outweighs is how many times more a list must hold than a group's members beside it, to be more than their balances.
const outweighs = 20

// findTransaction returns the records that can each stand alone, or nil if that is only the whole document.
func findTransaction(root *kind) *kind {
	root.markLoneLines()
	found := root.mainList()
	if lists := root.lists(); found == nil && len(lists) > 0 {
		found = lists[0]
	}
	if found != nil && !found.hasSubstance() {
		found = append(slices.DeleteFunc(root.lists(), func(k *kind) bool { return !k.hasSubstance() }), found)[0]
	}
	for found != nil {
		inner := found.mainList()
		if inner == nil || !groups(found, inner) {
			break
		}
		found = inner
	}
	// What repeats in a sample with few members may be their group, their details or what stands beside them.
	switch member := groupMember(root); {
	case found == nil:
		return member
	case member == nil:
		if found.lineOf(root) == nil && found.isDetailOf(root) {
			return nil
		}
		return found
	case member.repeats && found.holds(member) || found.parent == member && groups(member, found):
		return found // the signs have been weighed
	case !member.holds(found) && !found.holds(member) && found.weight() > outweighs*member.weight():
		return found
	default:
		return member
	}
}

// lineOf returns the one business document in root, if k's items are its lines.
func (k *kind) lineOf(root *kind) *kind {
	if only := k.parent; only.parent == root && only.count == 1 && len(root.children) == 1 && len(only.children) > 1 && k.numbered() {
		root = only
	}
	if wrapped := k.parent.parent == root && k.parent.count == 1 && len(k.parent.children) == 1; k.parent != root && !wrapped {
		if k.parent.count == 1 && k.numbered() && k.parent.hasPrice(k) { // it is in an envelope
			return k.parent
		}
		return nil
	}
	around, _ := root.measure(k)
	inside, _ := k.measure(nil)
	if k.numbered() && around >= recordVariety || around >= max(inside, headerVariety) && (!k.dated() || root.hasPrice(k)) {
		return root
	}
	return nil
}
