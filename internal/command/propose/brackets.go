package propose

import (
	"cmp"
	"slices"
	"strconv"
)

// This file handles files in which one type of record opens groups and another closes them. There the order of the
// lines proves that their first characters are codes. Each code then becomes a type of its own, even if its layout is
// like another's, and a line with a new code is refused.

// maxAlikeKinds is the most codes that may share a layout. If there are more, they are no codes but the beginnings of a
// value.
const maxAlikeKinds = 3

// bracketedTypes returns the record types of a file that has such pairs, or nil.
func (c *census) bracketedTypes(differ layoutTest) []recordType {
	types, body := c.framing(nil)
	var group recordType
	for level := 1; ; level++ {
		closer := c.plainCloser(body, differ, level)
		if closer == nil {
			break
		}
		group = recordType{body[0], groupName(level), group.name}
		types = append(types, group, recordType{closer, group.name + "End", group.name})
		body = without(body, group.lineType, closer)
	}
	if group.lineType == nil || slices.ContainsFunc(types, func(r recordType) bool { return !isCode(r.starts()) }) {
		return nil
	}
	for i, t := range continuations(group.lineType, body) {
		types = append(types, recordType{t, continuationName + strconv.Itoa(i+1), group.name})
		body = without(body, t)
	}
	main := commonest(body)
	alike := slices.DeleteFunc(slices.Clone(body), func(t *lineType) bool { return t != main && differ(t, main) })
	if len(alike) > maxAlikeKinds || slices.ContainsFunc(body, func(t *lineType) bool { return !isCode(t.codes[0]) }) {
		return nil
	}
	kinds := slices.DeleteFunc(slices.Clone(body), func(t *lineType) bool { return t != body[0] && !t.hasLayoutOf(body[0], differ) })
	return append(types, c.transactions(body, kinds, group.name)...)
}

func (t *lineType) hasLayoutOf(u *lineType, differ layoutTest) bool {
	return !differ(t, u) && !t.isLoose()
}

func commonest(types []*lineType) *lineType {
	return slices.MaxFunc(types, func(a, b *lineType) int { return cmp.Or(cmp.Compare(a.count, b.count), a.longest-b.longest) })
}

func without(types []*lineType, unwanted ...*lineType) []*lineType {
	return slices.DeleteFunc(slices.Clone(types), func(t *lineType) bool { return slices.Contains(unwanted, t) })
}

// plainCloser returns the type that closes the groups which the first type opens, if their layouts bear that out.
func (c *census) plainCloser(body []*lineType, differ layoutTest, level int) *lineType {
	if len(body) < 3 || slices.Contains(body[0].next, body[0]) {
		return nil
	}
	opener := body[0]
	closer := c.closerOf(body, nil)
	if closer == nil {
		return nil
	}
	inner := commonest(without(body, opener, closer))
	// The longest of types that always come together is a transaction, and the others are its lines.
	if level == 1 && opener.count > 1 && opener.count == inner.count && opener.longest > max(inner.longest, closer.longest) {
		return nil
	}
	if differ(opener, closer) || differ(opener, inner) && differ(closer, inner) {
		return closer
	}
	return nil
}

// continuations returns the types that carry on a group's first record, as the 88 of BAI2 does. They have no layout of
// their own, or they vary in length and stand only before the transactions, and only in some groups.
func continuations(opener *lineType, body []*lineType) (found []*lineType) {
	for _, t := range body {
		others := without(body, t)
		leadsOnly := !slices.ContainsFunc(others, func(u *lineType) bool { return slices.Contains(u.next, t) })
		optional := slices.ContainsFunc(others, func(u *lineType) bool { return slices.Contains(opener.next, u) })
		hasOwnLayout := slices.ContainsFunc(others, func(u *lineType) bool { return !u.isLoose() })
		if slices.Contains(opener.next, t) && hasOwnLayout && (t.isLoose() || t.shortest < t.longest && leadsOnly && optional) {
			found = append(found, t)
		}
	}
	if len(found) == len(body) {
		return nil
	}
	return found
}

// isLoose reports whether the lines have no fixed layout: they differ in length, and no position after the code has the
// same class in all of them.
func (t *lineType) isLoose() bool {
	steady := func(p positionCounts) bool { return p.filled[digit] == t.count || p.filled[other] == t.count }
	return t.shortest < t.longest && !slices.ContainsFunc(t.positions[1:], steady)
}
