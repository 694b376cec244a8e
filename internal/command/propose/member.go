package propose

import (
	"slices"

	jsonformat "example.com/tranche/internal/format/json"
)

// These bound how far a map spells its records out, which means giving each value a field of its own. What it does not
// spell out it copies whole, so nothing is lost.
const (
	// maxFields is the limit without a schema. It is high, because then only a field with each keeps a list of one item
	// a list.
	maxFields = 600
	// maxDeclaredFields is the limit with a schema. It is lower, because the schema tells a copy what is a list.
	maxDeclaredFields = 150
	maxListDepth      = 4
	// longPath leaves room for more steps within path.MaxLength.
	longPath = 900
)

// member is an element, attribute or column as the map sees it. One map serves all kinds of transaction, so a member's
// sources are the kinds that have its path in each of them.
type member struct {
	sources  []*kind
	parent   *member
	siblings []*kind
	// children is set once the map spells them out. Until then the member is one value, or a copy.
	children []*member
}

func (m *member) first() *kind { return m.sources[0] }

func (m *member) some(test func(*kind) bool) bool { return slices.ContainsFunc(m.sources, test) }

func (m *member) isList() bool {
	return m.parent != nil && m.some(func(k *kind) bool { return k.repeats || k.mayRepeat || k.repeatsElsewhere })
}

func (m *member) inSample() bool { return m.some(func(k *kind) bool { return k.count > 0 }) }

func (m *member) hasChildren() bool {
	return m.some(func(k *kind) bool { return len(k.complete()) > 0 })
}

// hasText reports whether the member can have a value of its own.
func (m *member) hasText() bool {
	return m.some(func(k *kind) bool { return k.filled > 0 || k.builtin != "" })
}

// members returns a member for each name among the children.
func (m *member) members() (members []*member) {
	byName := map[kindName]*member{}
	var siblings []*kind
	for _, source := range m.sources {
		for _, child := range source.complete() {
			known := byName[child.key()]
			if known == nil {
				known = &member{parent: m}
				byName[child.key()] = known
				members = append(members, known)
				siblings = append(siblings, child)
			}
			known.sources = append(known.sources, child)
		}
	}
	for _, child := range members {
		child.siblings = siblings
	}
	return members
}

// recurs reports whether the member is inside a record of its own name, so that it may nest to any depth.
func (m *member) recurs() bool {
	for above := m.parent; above != nil; above = above.parent {
		if above.some(func(k *kind) bool { return k.name != nil && k.key() == m.first().key() }) {
			return m.some((*kind).hasElements)
		}
	}
	return false
}

// extent returns the number of lists on the way to the member, and the length of that way.
func (m *member) extent() (lists, length int) {
	for ; m.parent != nil; m = m.parent {
		lists += oneIf(m.isList())
		length += len(m.first().name.Raw) + len("/ns00:")
	}
	return lists, length
}

// needsCopy reports whether fields could not hold all of the member, whatever its children are called.
func (p *plan) needsCopy(m *member) bool {
	if p.format() == jsonformat.LinesName && !m.isRegularJSON() {
		return true
	}
	textOrElements := m.hasText() && m.some(func(k *kind) bool { return slices.ContainsFunc(k.complete(), isElement) })
	return textOrElements || m.some(func(k *kind) bool { return k.overflowed || k.mixed || k.isOpenEnded() })
}

func isElement(k *kind) bool { return !k.attribute }

// canSpellOut reports whether a field for each of its children would hold all of a member.
func (p *plan) canSpellOut(m *member, children []*member) bool {
	return len(children) > 0 && !p.needsCopy(m) && !slices.ContainsFunc(children, func(child *member) bool {
		_, length := child.extent()
		return length > longPath || !p.canSpell(child.first(), child.siblings)
	})
}

// isWorthSpellingOut reports whether the sample shows enough of a member that fields for all of it make easy reading.
func (m *member) isWorthSpellingOut(children []*member) bool {
	lists, _ := m.extent()
	if lists > maxListDepth || m.recurs() {
		return false
	}
	if !m.inSample() {
		return m.hasText() && len(children) == 1 // such as an amount and its currency
	}
	shown := oneIf(m.some(func(k *kind) bool { return k.filled > 0 }))
	absent := 0
	for _, child := range children {
		shown += oneIf(child.inSample())
		absent += oneIf(!child.inSample())
	}
	return absent <= 1+4*shown && (!m.hasText() || absent <= shown+1)
}

// spellOut gives members their children, the outermost first, as long as the map stays readable.
func (p *plan) spellOut(queue []*member) {
	room := maxFields
	if p.Schema != nil {
		room = maxDeclaredFields
	}
	room -= len(queue)
	for queue = slices.Clone(queue); len(queue) > 0; queue = queue[1:] {
		m := queue[0]
		children := m.members()
		more := len(children) - 1 + oneIf(m.hasText())
		wanted := p.holdsLines(m) || more <= room && m.isWorthSpellingOut(children)
		if wanted && p.canSpellOut(m, children) {
			m.children = children
			room -= more
			queue = append(queue, children...)
		}
	}
}

// holdsLines reports whether a member is the main list of the transaction, or on the way to it.
func (p *plan) holdsLines(m *member) bool {
	return m.some(func(k *kind) bool { return k.holds(p.lines) })
}
