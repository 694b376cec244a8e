package propose

import "slices"

// A list with one item does not repeat, so a small sample may not show its transactions or lines as lists. This file
// recognises them by what they hold.

// isPrice reports whether k is a number with an attribute, as for its currency. A control sum has none.
func (k *kind) isPrice() bool { return k.hasValue() && !k.point.notNumbers && len(k.children) > 0 }

// hasPrice reports whether k has a price of its own, not counting any inside except. A price with a date does not count
// either, because it is a balance.
func (k *kind) hasPrice(except *kind) bool {
	return slices.ContainsFunc(k.children, func(child *kind) bool {
		return child != except && !child.repeats && !child.dated() && (child.isPrice() || slices.ContainsFunc(child.ownValues(), (*kind).isPrice))
	})
}

func (k *kind) holdsPrice() bool {
	return slices.ContainsFunc(slices.Collect(k.below(never)), (*kind).isPrice)
}

// isSmallRecord reports whether k has a part that is about something other than money, as a payment has its ids and its
// payee, and is no numbered line. A block of totals has no such part.
func (k *kind) isSmallRecord() bool {
	hasOtherPart := slices.ContainsFunc(k.children, func(child *kind) bool { return child.hasElements() && !child.holdsPrice() })
	return hasOtherPart && !k.numbered() && !k.isAlwaysFirstLine()
}

// isAlwaysFirstLine reports whether every k begins with the number 1, or every k with 10.
func (k *kind) isAlwaysFirstLine() bool {
	number := k.children[0]
	return number.filled == k.count && !number.notWhole && (number.first == 1 || number.first == 10) && number.changes == 1
}

// mainRecord returns the last child that holds a price and has at least half the variety of the earlier ones, or nil.
// It takes the last because balances and the like come before the records that they are about.
func (k *kind) mainRecord() (main *kind) {
	most := 0
	for _, child := range k.children {
		variety, _ := child.measure(nil)
		if child.holdsPrice() && variety >= most/2 && (variety >= recordVariety || child.isSmallRecord()) {
			main = child
			most = max(most, variety)
		}
	}
	return main
}

// groupMember returns the outermost record with a price of its own, if it stands under two headers that have none: the
// document's and its group's. That finds a transfer in a payment file or an entry in a statement, even if the sample
// has only one.
func groupMember(root *kind) *kind {
	headers := 0
	for k := root; k != nil; {
		main := k.mainRecord()
		if k.hasPrice(main) {
			if headers < 2 || k.height() < 3 && !k.isSmallRecord() {
				return nil
			}
			return k
		}
		header := slices.DeleteFunc(k.ownValues(), func(v *kind) bool { return v.attribute || main != nil && main.holds(v) })
		headers += oneIf(len(header) > 1)
		k = main
	}
	return nil
}

// flagLoneLines flags lines as repeating although the sample has only one in each parent. Such a line has a price,
// always begins with the number 1 or 10, and is in a record with a price of its own.
func (k *kind) flagLoneLines() {
	for line := range k.below(never) {
		if line.repeats || len(line.children) < 3 {
			continue
		}
		if line.isAlwaysFirstLine() && line.hasPrice(nil) && line.parent.hasPrice(line) {
			line.repeats = true
			line.children[0].unnumbered = false
		}
	}
}

// isDetailOf reports whether the list k is a small part of one business document, as its tax rates or notes are.
func (k *kind) isDetailOf(root *kind) bool {
	around, outside := root.measure(k)
	_, inside := k.measure(nil)
	return around >= headerVariety && inside+k.filled < outside && root.hasPrice(nil)
}
