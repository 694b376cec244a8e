package propose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/tranche/internal/flow/suggest"
)

// surrounding is a group that transactions stand in, with the values that it has beside them.
type surrounding struct {
	*member
	// way leads to it from a transaction, and ends with a slash.
	way string
}

// findSurroundings finds the groups that have values of their own. If no path from a transaction can reach such a
// value, its group becomes the transaction instead, so that the value is not lost.
func (p *plan) findSurroundings() {
	for {
		p.unreachable = nil
		p.surroundings = p.groupsWithValues()
		if p.unreachable == nil {
			return
		}
		group := p.unreachable.parent
		for !p.leadsToTransactions(group) {
			group = group.parent
		}
		if group == p.top {
			p.leaveOut(p.unreachable, "no path leads to it")
			return
		}
		p.takeAsKind(group)
	}
}

// groupsWithValues returns the groups that have values beside their transactions, the innermost first.
func (p *plan) groupsWithValues() (found []surrounding) {
	for _, k := range p.kinds {
		for group := k.parent; group != nil; group = group.parent {
			way := p.wayTo(k, group)
			i := slices.IndexFunc(found, func(s surrounding) bool { return s.way == way })
			if i < 0 {
				found = append(found, surrounding{&member{sources: []*kind{group}}, way})
			} else if !slices.Contains(found[i].sources, group) {
				found[i].sources = append(found[i].sources, group)
			}
		}
	}
	for _, s := range found {
		s.children = p.valuesBeside(s.member, s.way)
	}
	return slices.DeleteFunc(found, func(s surrounding) bool { return len(s.children) == 0 })
}

// wayTo returns the path from a transaction to a group above it. That is usually ../, which finds each transaction's
// own group. But kinds of transaction at different depths share one map, so a group that occurs only once may get an
// absolute path.
func (p *plan) wayTo(k, group *kind) string {
	up := k.depth() - group.depth()
	sameForAll := !slices.ContainsFunc(p.kinds, func(other *kind) bool { return other.above(up) != group })
	switch {
	case group == p.top:
		return "/"
	case p.flat == nil && group.standsOnce() && (group.depth() == 1 || !sameForAll):
		return p.path(p.top, group) + "/"
	default:
		return strings.Repeat("../", up)
	}
}

// above returns the kind that is some levels up, or nil.
func (k *kind) above(levels int) *kind {
	for ; levels > 0 && k != nil; levels-- {
		k = k.parent
	}
	return k
}

// standsOnce reports whether a document has at most one k.
func (k *kind) standsOnce() bool {
	return k == nil || !k.repeats && !k.mayRepeat && k.parent.standsOnce()
}

// valuesBeside returns the members of a group that are neither transactions nor master data.
func (p *plan) valuesBeside(group *member, way string) []*member {
	var values []*member
	for _, m := range group.members() {
		isValue := func(k *kind) bool { return !p.leadsToTransactions(k) && !slices.Contains(p.masterData, k) }
		if !m.some(isValue) {
			continue
		}
		// The same way may lead other kinds of transaction to an element of the same name.
		m.sources = append(m.sources, p.namesakes(m, way)...)
		switch {
		case m.some(p.leadsToTransactions) || !p.canSpell(m.first(), m.siblings):
			p.unreachable = m.sources[slices.IndexFunc(m.sources, isValue)]
		case m.some(func(k *kind) bool { return slices.ContainsFunc(p.masterData, k.holds) }):
			m.children = p.valuesBeside(m, "")
			if len(m.children) > 0 {
				values = append(values, m)
			}
		default:
			values = append(values, m)
		}
	}
	return values
}

// namesakes returns the other kinds that m's path, after way, selects from some kind of transaction.
func (p *plan) namesakes(m *member, way string) (found []*kind) {
	if !strings.HasPrefix(way, "../") {
		return nil
	}
	for _, k := range p.kinds {
		group := k.above(strings.Count(way, "../"))
		if group == nil {
			continue
		}
		namesake := group.byName[m.first().key()]
		if namesake != nil && !slices.Contains(m.sources, namesake) && !slices.Contains(found, namesake) {
			found = append(found, namesake)
		}
	}
	return found
}

// name is what the map calls the group's record.
func (s surrounding) name() string {
	if s.first().name == nil {
		return "file"
	}
	return cmp.Or(camel(words(s.first().local())), "group")
}

func (p *plan) leaveOut(k *kind, why string) {
	p.unsent = append(p.unsent, fmt.Sprintf("%s: %s", p.plainPath(k), why))
}

// lookalikes returns the parts of headers that the reader could take for transactions which the flow passes over.
func (p *plan) lookalikes(in *kind) (found []*kind) {
	for _, k := range in.children {
		alike := func(known *kind) bool {
			return k.name.Local == known.name.Local || suggest.IsSlip(known.local(), k.local()) || k.resembles(known)
		}
		switch {
		case k.attribute || k.count == 0 || slices.Contains(p.kinds, k) || slices.Contains(p.masterData, k):
		case !p.leadsToTransactions(k) && slices.ContainsFunc(p.kinds, alike) && p.reaches(p.top, k):
			found = append(found, k)
		default:
			found = append(found, p.lookalikes(k)...)
		}
	}
	return found
}

// noteUnsent notes the values in the sample's groups that belong to no transaction, or that no path can select.
func (p *plan) noteUnsent() {
	for group := range p.top.below(func(k *kind) bool { return !p.leadsToTransactions(k) || slices.Contains(p.kinds, k) }) {
		if !p.leadsToTransactions(group) || slices.Contains(p.kinds, group) {
			continue
		}
		if group.mixed || group.filled > 0 {
			p.leaveOut(group, "its own text, which stands between the transactions")
		}
		if group.isOpenEnded() {
			p.unsent = append(p.unsent, "whatever the schema lets into "+p.plainPath(group)+" without a name, and the sample lacks")
		}
		var inhabited int64
		hasValues := false
		for _, child := range group.children {
			if p.leadsToTransactions(child) {
				inhabited += child.holders
			} else {
				hasValues = true
			}
		}
		if hasValues && inhabited > 0 && inhabited < group.count {
			p.leaveOut(group, fmt.Sprintf("the values of %d of %d, which hold no transaction", group.count-inhabited, group.count))
		}
	}
}
