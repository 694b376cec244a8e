package path

import "example.com/tranche/internal/data/record"

// First returns the first match in document order, or record.None.
func (p *Path) First(t *record.Tree, context record.ID) record.ID {
	if p.Absolute || p.Up > 0 || p.Guards != nil {
		context = p.start(t, context)
		if context == record.None {
			return record.None
		}
	}
	// Nearly always the first child of each name leads to the match, so try that before a full search.
	nodes := t.Nodes
	id := context
	for i := range p.Steps {
		s := &p.Steps[i]
		if s.Predicates != nil || s.Space != (record.Symbol{}) || s.Local == (record.Symbol{}) {
			return search(t, context, p.Steps, nil, nil)
		}
		id = nodes[id].First
		for id != record.None && (nodes[id].Local != s.Local || (nodes[id].Flags&record.Attribute != 0) != s.Attribute) {
			id = nodes[id].Next
		}
		if id == record.None {
			if i == 0 {
				return record.None
			}
			return search(t, context, p.Steps, nil, nil)
		}
	}
	return id
}

// Only is a quick way to a path's one match, or to record.None if it has none. It is not sure, and the caller must use
// All, where a name repeats on the way or a step needs more than its local name.
func (p *Path) Only(t *record.Tree, context record.ID) (id record.ID, sure bool) {
	if p.Absolute || p.Up > 0 || p.Guards != nil {
		context = p.start(t, context)
	}
	nodes := t.Nodes
	id = context
	for i := 0; i < len(p.Steps) && id != record.None; i++ {
		s := &p.Steps[i]
		local := s.Local
		if s.Predicates != nil || s.Space != (record.Symbol{}) || local == (record.Symbol{}) {
			return record.None, false
		}
		child := nodes[id].First
		id = record.None
		for child != record.None {
			n := &nodes[child]
			if n.Local == local && (n.Flags&record.Attribute != 0) == s.Attribute {
				if id != record.None {
					return record.None, false
				}
				id = child
			}
			child = n.Next
		}
	}
	return id, true
}

// All appends every match to out, in document order.
func (p *Path) All(out []record.ID, t *record.Tree, context record.ID) []record.ID {
	context = p.start(t, context)
	if context != record.None {
		search(t, context, p.Steps, nil, &out)
	}
	return out
}

func (p *Path) start(t *record.Tree, context record.ID) record.ID {
	for i := range p.Guards {
		if !p.Guards[i].holds(t, context) {
			return record.None
		}
	}
	if p.Absolute {
		context = record.Root
	}
	for up := p.Up; up > 0 && context != record.None; up-- {
		context = t.Nodes[context].Parent
	}
	return context
}

func (p *Predicate) holds(t *record.Tree, id record.ID) bool {
	id = p.Path.start(t, id)
	return id != record.None && search(t, id, p.Path.Steps, p, nil) != record.None
}

// search returns the first match that meets the comparison in test, or appends every match to all.
func search(t *record.Tree, id record.ID, steps []Step, test *Predicate, all *[]record.ID) record.ID {
	if len(steps) == 0 {
		if all != nil {
			*all = append(*all, id)
			return record.None
		}
		if test != nil && test.Compares && string(t.String(id)) != test.Text {
			return record.None
		}
		return id
	}
	var (
		none  record.Symbol
		count positions
	)
	s := &steps[0]
	nodes := t.Nodes
	for id = nodes[id].First; id != record.None && !count.spent; id = nodes[id].Next {
		n := &nodes[id]
		if n.Local != s.Local && (s.Local != none || n.Local == none) || (n.Flags&record.Attribute != 0) != s.Attribute ||
			s.Space != none && s.Space != n.Name.Space || s.Predicates != nil && !count.accept(t, id, s) {
			continue
		}
		found := search(t, id, steps[1:], test, all)
		if found != record.None {
			return found
		}
	}
	return record.None
}

// positions counts the siblings that reach a step's [n]. After one [n] a single node is left, so one counter will do.
type positions struct {
	reached int64
	spent   bool
	// settled has a bit for each predicate that leaves the node and was found to hold, as it then does for all siblings.
	settled uint64
}

func (c *positions) accept(t *record.Tree, id record.ID, s *Step) bool {
	for i := range s.Predicates {
		p := &s.Predicates[i]
		switch {
		case p.Path != nil:
			shared := (p.Path.Absolute || p.Path.Up > 0) && p.Path.Guards == nil
			if c.settled&(1<<i) == 0 && !p.holds(t, id) {
				c.spent = c.spent || shared
				return false
			}
			if shared {
				c.settled |= 1 << i
			}
		case c.spent:
			if p.Position != 1 {
				return false
			}
		default:
			c.reached++
			original, pruned := t.Position(id)
			if pruned && i == 0 {
				c.reached = s.among(original)
			}
			c.spent = c.reached >= p.Position
			if c.reached != p.Position {
				return false
			}
		}
	}
	return true
}

func (s *Step) among(p record.Position) int64 {
	switch {
	case s.Local == record.Symbol{}:
		return p.Any
	case s.Space == record.Symbol{}:
		return p.Local
	}
	return p.Exact
}
