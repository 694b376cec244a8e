package propose

import "slices"

// statedCount is a value outside the transactions that equals the number of transactions in each of the groups in.
type statedCount struct{ value, in *kind }

// maxStatedCountDepth keeps a house number deep in a header from passing for a count.
const maxStatedCountDepth = 3

// statedCounts returns the stated counts of k, those for the whole document first.
func (k *kind) statedCounts() []statedCount { return k.valuesStating(k.count) }

// valuesStating returns the values around k that equal count, which is the number of ks or of several kinds together.
// It also returns those that equal the number of ks in each group.
func (k *kind) valuesStating(count int64) (found []statedCount) {
	for route, in := k, k.parent; in != nil; route, in = in, in.parent {
		var here []statedCount
		for _, v := range in.ownValues() {
			whole := in.count == 1 && v.first == uint64(count)
			each := count == k.count && in.count == k.parent.count && v.valuesHash == k.countsHash
			if !route.holds(v) && !v.notWhole && v.filled == in.count && v.depth()-in.depth() <= maxStatedCountDepth && (whole || each) {
				here = append(here, statedCount{v, in})
			}
		}
		// A count tends to stand beside a sum.
		besideSum := func(s statedCount) int { return oneIf(slices.ContainsFunc(s.value.parent.children, (*kind).isAmount)) }
		slices.SortStableFunc(here, func(a, b statedCount) int { return besideSum(b) - besideSum(a) })
		found = append(here, found...)
	}
	return found
}

// countedAsWhole reports whether the sample states how many ks it has in all.
func (k *kind) countedAsWhole() bool {
	return k.count > 1 && slices.ContainsFunc(k.statedCounts(), func(s statedCount) bool { return s.in.count == 1 })
}
