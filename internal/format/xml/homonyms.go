package xml

import (
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/format/xml/xmlscan"
)

// The index of a flow that converts whole records lists the names that stand in several namespaces. See split.Homonym.

// maxPlacements bounds the pairs of parent and child that are noted. Past it, each record decides for itself.
const maxPlacements = 20_000

// placements is every placement so far, each with its first spelling as its key.
type placements struct {
	Seen []split.Homonym `json:"seen"`
	// Open has the open elements by depth, as indexes of Seen, or -1.
	Open []int `json:"open"`

	indexes map[split.Placement]int
	// recent spares nearly every tag the hashing of its names, and latest even the look into recent.
	recent map[child]*recentChild
	latest *recentChild
}

// recentChild is a child with its index in Seen. Records are much alike, so the one that followed it will likely again.
type recentChild struct {
	child
	at   int
	next *recentChild
}

type child struct {
	name *record.Name
	// under is twice the parent's index, and one more for an attribute.
	under int
}

// note takes the scanner's start tag.
func (p *placements) note(s *xmlscan.Scanner) {
	at := p.open(s.Depth(), s.Name)
	for i := range s.Attrs {
		p.find(at, s.Attrs[i].Name, true)
	}
}

// noteMatches takes all that is in the open element of a depth.
func (p *placements) noteMatches(depth int, matches []xmlscan.Match) {
	for _, m := range matches {
		for _, step := range m.Steps {
			if step.Kind == xmlscan.Opens {
				p.open(depth+len(step.Path), step.Path[len(step.Path)-1])
			}
		}
		if m.Attr != nil {
			p.find(p.Open[len(p.Open)-1], m.Attr, true)
		}
	}
}

// open takes an element that starts at a depth, and returns its index in Seen.
func (p *placements) open(depth int, name *record.Name) int {
	parent := -1
	if depth > 1 {
		parent = p.Open[depth-2]
	}
	at := p.find(parent, name, false)
	p.Open = append(p.Open[:depth-1], at)
	return at
}

func (p *placements) find(parent int, name *record.Name, attribute bool) int {
	c := child{name, 2 * parent}
	if attribute {
		c.under++
	}
	previous := p.latest
	if previous != nil && previous.next != nil && previous.next.child == c {
		p.latest = previous.next
		return p.latest.at
	}
	p.latest = p.recent[c]
	if p.latest == nil {
		if p.recent == nil || len(p.recent) == maxPlacements {
			p.recent = map[child]*recentChild{}
		}
		p.latest = &recentChild{child: c, at: p.add(p.homonymOf(parent, name, attribute))}
		p.recent[c] = p.latest
	}
	if previous != nil {
		previous.next = p.latest
	}
	return p.latest.at
}

func (p *placements) homonymOf(parent int, name *record.Name, attribute bool) split.Homonym {
	place := split.Placement{Space: name.Space.Value(), Local: name.Local.Value(), Attribute: attribute}
	if parent >= 0 {
		place.ParentSpace = p.Seen[parent].Space
		place.Parent = p.Seen[parent].Local
	}
	return split.Homonym{Placement: place, Key: name.Raw}
}

func (p *placements) add(h split.Homonym) int {
	if p.indexes == nil {
		p.indexes = map[split.Placement]int{}
		for at, seen := range p.Seen {
			p.indexes[seen.Placement] = at
		}
	}
	if at, known := p.indexes[h.Placement]; known {
		return at
	}
	if len(p.Seen) == maxPlacements {
		return -1
	}
	p.indexes[h.Placement] = len(p.Seen)
	p.Seen = append(p.Seen, h)
	return len(p.Seen) - 1
}

// homonyms returns the placements that differ from another only in their namespace.
func (p *placements) homonyms() (found []split.Homonym) {
	withoutSpace := func(h split.Homonym) split.Homonym {
		h.Space = ""
		return h
	}
	namespaces := map[split.Placement]int{}
	spellings := map[split.Homonym]int{}
	for _, h := range p.Seen {
		namespaces[withoutSpace(h).Placement]++
		spellings[withoutSpace(h)]++
	}
	for _, h := range p.Seen {
		if namespaces[withoutSpace(h).Placement] == 1 {
			continue
		}
		if spellings[withoutSpace(h)] > 1 {
			h.Key = record.Expanded(h.Space, h.Local)
		}
		found = append(found, h)
	}
	return found
}
