package xml

import (
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/format/xml/xmlscan"
)

// taking is what the index wants of a piece of a transaction.
type taking struct {
	// slots are those that the value after the piece goes to.
	slots []split.Slot
	// irregular says that the piece has some of a wanted element's content, which is then more than one value.
	irregular bool
}

// passTransaction gives the index the key and the amounts of the transaction that has just started, and moves to its end
// tag. It reports false, having done neither, unless the scanner knows the markup and those are plain values.
func (x *feeder) passTransaction(limit int64) bool {
	s := &x.scanner
	matches := s.MatchForm(limit)
	if matches == nil {
		return false
	}
	if !x.findValues(matches) || !x.index.TakeValues(x.values) {
		s.Decline()
		return false
	}
	x.pass(matches)
	return true
}

func (x *feeder) findValues(matches []xmlscan.Match) bool {
	x.values = x.values[:0]
	for i := range matches {
		m := &matches[i]
		t := x.takings.Known(m.Piece)
		if t == nil {
			t = x.takings.Add(m.Piece, x.takingOf(m.Piece, xmlscan.FollowsText(matches, i)))
		}
		if t.irregular {
			return false
		}
		for _, slot := range t.slots {
			x.values = append(x.values, split.Value{})
			value := &x.values[len(x.values)-1]
			value.Slot = slot
			value.Text = m.Value
		}
	}
	return true
}

// takingOf works out what the index wants of a piece. Whether a piece follows a text is the same wherever it stands.
func (x *feeder) takingOf(p *xmlscan.Piece, afterText bool) (t taking) {
	wanted := func(path []*xmlscan.Name) bool { return x.index.SlotsOf(path, nil) != nil }
	for i, step := range p.Steps {
		switch step.Kind {
		case xmlscan.Opens:
			t.irregular = t.irregular || wanted(step.Path[:len(step.Path)-1])
		case xmlscan.Closes:
			t.irregular = t.irregular || wanted(step.Path) && (i > 0 || !afterText)
		}
	}
	t.slots = x.index.SlotsOf(p.Path, p.Attr)
	return t
}

// pass moves to the end tag of what the scanner has matched.
func (x *feeder) pass(matches []xmlscan.Match) {
	if x.Placements != nil {
		x.Placements.noteMatches(x.scanner.Depth(), matches)
	}
	x.scanner.Pass()
}
