package xml

import (
	"slices"

	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/format/xml/xmlscan"
)

// picker fills cells from the matches of a transaction's form.
type picker struct {
	picks format.Picks
	// ownAttributes are the picks in the start tag of the transaction.
	ownAttributes format.Picks
	cells         []format.Cell
	// items has, for each list among the picks, the first cell of its latest item.
	items    []int32
	pickings xmlscan.Notes[picking]
}

// picking is what a piece does to the cells.
type picking struct {
	moves []move
	// irregular says that a picked value may be other than one text: it has a child, a blank of the markup, or xsi:nil.
	irregular bool
}

// move begins an item of a list, or gives a value its text.
type move struct {
	pick, in, place, size int32
	// takesValue is unset for an element that is empty.
	takesValue bool
}

// fill takes the transaction whose start tag has some attributes. It reports false if that needs a tree.
func (p *picker) fill(attributes []xmlscan.Attr, matches []xmlscan.Match) bool {
	if p.items == nil {
		p.items = make([]int32, len(p.picks))
		p.ownAttributes = slices.DeleteFunc(slices.Clone(p.picks), func(pick format.Pick) bool { return len(pick.Steps) != 1 || !pick.Steps[0].Attribute })
	}
	cells := append(p.cells[:0], make([]format.Cell, p.picks[0].Size)...)
	if !p.takeAttributes(cells, attributes) {
		return false
	}
	items := p.items
	for i := range matches {
		m := &matches[i]
		note := p.pickings.Known(m.Piece)
		if note == nil {
			note = p.pickings.Add(m.Piece, p.pickingOf(m.Piece, xmlscan.FollowsText(matches, i)))
		}
		if note.irregular {
			return false
		}
		for j := range note.moves {
			move := &note.moves[j]
			cell := &cells[items[move.in]+move.place]
			found := cell.Found
			cell.Found = true
			switch {
			case move.size > 0:
				if found {
					cell = &cells[items[move.pick]]
				}
				cell.Next = int32(len(cells))
				items[move.pick] = int32(len(cells))
				cells = append(cells, make([]format.Cell, move.size)...)
			case found:
				return false
			case move.takesValue:
				cell.Text = m.Value
			}
		}
	}
	p.cells = cells
	return true
}

func (p *picker) takeAttributes(cells []format.Cell, attributes []xmlscan.Attr) bool {
	for i := range attributes {
		for j := range p.ownAttributes {
			pick := &p.ownAttributes[j]
			if !pick.Steps[0].Matches(attributes[i].Name.QName) {
				continue
			}
			cell := &cells[pick.Place]
			if cell.Found {
				return false
			}
			cell.Found = true
			cell.Text = attributes[i].Value
		}
	}
	return true
}

// pickingOf works out what a piece does. Whether a piece follows a text is the same wherever it stands.
func (p *picker) pickingOf(piece *xmlscan.Piece, afterText bool) (note picking) {
	isValue := func(elements []*record.Name) bool {
		return slices.ContainsFunc(p.picks, func(pick format.Pick) bool { return pick.Size == 0 && pick.Is(elements, nil) })
	}
	add := func(elements []*record.Name, attribute *record.Name, isList, takesValue bool) {
		for i, pick := range p.picks {
			if (pick.Size > 0) == isList && pick.Is(elements, attribute) {
				note.moves = append(note.moves, move{int32(i), int32(pick.In), int32(pick.Place), int32(pick.Size), takesValue})
			}
		}
	}
	for i, step := range piece.Steps {
		switch {
		case step.Kind == xmlscan.Opens:
			note.irregular = note.irregular || isValue(step.Path[:len(step.Path)-1])
			add(step.Path, nil, true, false)
		case step.Kind == xmlscan.BlankText:
			note.irregular = note.irregular || isValue(step.Path)
		case i > 0 || !afterText:
			add(step.Path, nil, false, false)
		}
	}
	if piece.Attr != nil && piece.Attr.Space == instanceSpace {
		note.irregular = note.irregular || isValue(piece.Path)
	}
	if piece.Next != nil {
		add(piece.Path, piece.Attr, false, true)
	}
	return note
}
