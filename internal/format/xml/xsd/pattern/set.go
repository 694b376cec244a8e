package pattern

import (
	"cmp"
	"slices"
	"sync"
	"unicode"
)

// set is a set of characters, as sorted and disjoint inclusive ranges: low, high, low, high.
type set []rune

var wordChar = sync.OnceValue(func() set { return category("P").union(category("Z")).union(category("C")).complement() })

func (s set) single() bool { return len(s) == 2 && s[0] == s[1] }

func (s set) union(other set) set {
	ranges := make([][2]rune, 0, (len(s)+len(other))/2)
	for r := range slices.Chunk(slices.Concat(s, other), 2) {
		ranges = append(ranges, [2]rune(r))
	}
	slices.SortFunc(ranges, func(a, b [2]rune) int { return cmp.Compare(a[0], b[0]) })
	var merged set
	for _, r := range ranges {
		last := len(merged) - 1
		if last > 0 && r[0] <= merged[last]+1 {
			merged[last] = max(merged[last], r[1])
		} else {
			merged = append(merged, r[:]...)
		}
	}
	return merged
}

func (s set) complement() set {
	var gaps set
	from := rune(0)
	for r := range slices.Chunk(s, 2) {
		if r[0] > from {
			gaps = append(gaps, from, r[0]-1)
		}
		from = r[1] + 1
	}
	if from <= unicode.MaxRune {
		gaps = append(gaps, from, unicode.MaxRune)
	}
	return gaps
}

func category(name string) set {
	var s set
	add := func(low, high, stride rune) {
		if stride == 1 {
			s = append(s, low, high)
			return
		}
		for r := low; r <= high; r += stride {
			s = append(s, r, r)
		}
	}
	for _, r := range unicode.Categories[name].R16 {
		add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
	}
	for _, r := range unicode.Categories[name].R32 {
		add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
	}
	return s.union(nil)
}
