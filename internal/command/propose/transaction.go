package propose

import "slices"

// isGroupOf reports whether outer only groups inner, as a bank statement groups its entries. Otherwise outer is a
// transaction and inner its lines, as with an invoice. No one sign decides, so the signs are weighed.
func isGroupOf(outer, inner *kind) bool {
	variety, _ := inner.measure(nil)
	each := float64(inner.count) / float64(outer.count)
	// Dated amounts beside the main list are balances, which only a statement has.
	isBalance := func(k *kind) bool {
		return k != inner && k.repeats && k.dated() && slices.ContainsFunc(k.ownValues(), (*kind).isAmount)
	}
	balanced := slices.ContainsFunc(outer.lists(), isBalance)
	counted := slices.ContainsFunc(inner.statedCounts(), func(s statedCount) bool { return s.in == outer })
	// The values of a group without members would be in no message. So if some outer is empty, it is a group only if
	// balances or a stated count show that.
	if inner.name.Local == outer.name.Local || outer.hasEmpty(inner) && !balanced && !counted {
		return false
	}
	innerHasKey := len(inner.keys()) > 0
	forGroup := 4*oneIf(inner.countedAsWhole()) +
		oneIf(counted) +
		3*oneIf(innerHasKey && len(outer.keys()) == 0 && !outer.isEvent()) +
		2*oneIf(innerHasKey) +
		2*oneIf(inner.dated()) +
		oneIf(inner.height() > 2) +
		oneIf(each >= float64(max(outer.count, 5)) && !inner.numbered()) +
		3*oneIf(balanced)
	forLines := 4*oneIf(outer.countedAsWhole()) +
		3*oneIf(inner.numbered()) +
		2*oneIf(variety < recordVariety) +
		4*oneIf(inner.parent != outer)
	return forGroup-forLines >= 3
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

// outweighs is how many times weightier a list must be than the members of a group beside it, to be chosen over them. A
// lighter one is taken for their balances.
const outweighs = 20

// findTransaction returns the kind whose elements can each stand alone as a transaction, or nil if only the whole
// document can. It starts at the weightiest list, and goes down as long as that merely groups another.
func findTransaction(root *kind) *kind {
	root.flagLoneLines()
	found := root.mainList()
	lists := root.lists()
	if found == nil && len(lists) > 0 {
		found = lists[0]
	}
	if found != nil && !found.hasSubstance() {
		found = append(slices.DeleteFunc(root.lists(), func(k *kind) bool { return !k.hasSubstance() }), found)[0]
	}
	for found != nil {
		inner := found.mainList()
		if inner == nil || !isGroupOf(found, inner) {
			break
		}
		found = inner
	}
	// What repeats in a sample with few members may be their group, their details or what stands beside them.
	member := groupMember(root)
	switch {
	case found == nil:
		return member
	case member == nil:
		if found.lineOf(root) == nil && found.isDetailOf(root) {
			return nil
		}
		return found
	case member.repeats && found.holds(member) || found.parent == member && isGroupOf(member, found):
		// isGroupOf has already weighed these two against each other.
		return found
	case !member.holds(found) && !found.holds(member) && found.weight() > outweighs*member.weight():
		return found
	default:
		return member
	}
}

// lineOf returns the sample's single business document if the ks are its lines, and otherwise nil.
func (k *kind) lineOf(root *kind) *kind {
	only := k.parent
	if only.parent == root && only.count == 1 && len(root.children) == 1 && len(only.children) > 1 && k.numbered() {
		root = only
	}
	wrapped := k.parent.parent == root && k.parent.count == 1 && len(k.parent.children) == 1
	if k.parent != root && !wrapped {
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
