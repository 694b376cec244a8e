package xml

import (
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/format/xml/xmlscan"
)

// building is what a piece adds to a tree, where the form's element has some shape.
type building struct {
	shape *format.Shape
	steps []buildingStep
	// keepsValue says that the value after the piece is in the shape too.
	keepsValue bool
}

// buildingStep opens an element if it has a name, adds a text if it has one, and otherwise closes an element.
type buildingStep struct {
	name   *record.Name
	offset int64
	text   []byte
}

// passForm reads the rest of the element that has just started in one step, if the scanner knows its markup and it is
// plainly valid. It adds to the tree the content that is in the shape, which may be nil, and leaves the element open
// there. Anything else is read tag by tag, and so is whatever reaches out of a part's own lines.
func (r *reader) passForm(tree *record.Tree, shape *format.Shape) bool {
	s := &r.scanner
	if s.TagStart() < max(r.own.From, r.first) {
		return false
	}
	matches := s.MatchForm(r.own.To)
	if matches == nil {
		return false
	}
	if r.validating && !r.validator.PassForm(s, matches) {
		s.Decline()
		return false
	}
	r.picked = r.picking && r.picker.fill(s.Attrs, matches)
	if shape != nil && !r.picked {
		r.build(tree, matches, shape)
	}
	s.Pass()
	return true
}

func (r *reader) build(tree *record.Tree, matches []xmlscan.Match, shape *format.Shape) {
	for i := range matches {
		m := &matches[i]
		b := r.buildings.Known(m.Piece)
		if b == nil || b.shape != shape {
			b = r.buildings.Add(m.Piece, buildingOf(m.Piece, shape))
		}
		for j := range b.steps {
			step := &b.steps[j]
			switch {
			case step.name != nil:
				tree.Open(step.name, record.Text, m.Offset+step.offset)
			case step.text != nil:
				tree.Text(step.text)
			default:
				tree.Close()
			}
		}
		switch {
		case !b.keepsValue:
		case m.Attr != nil:
			tree.Attribute(m.Attr, record.Text, m.Value)
		default:
			tree.Text(m.Value)
		}
	}
}

func buildingOf(p *xmlscan.Piece, top *format.Shape) building {
	b := building{shape: top}
	for _, step := range p.Steps {
		shape := shapeAt(top, step.Path)
		switch {
		case shape == nil:
		case step.Kind == xmlscan.Opens:
			b.steps = append(b.steps, buildingStep{name: step.Path[len(step.Path)-1], offset: step.Offset})
		case step.Kind == xmlscan.Closes:
			b.steps = append(b.steps, buildingStep{})
		case shape.Whole:
			b.steps = append(b.steps, buildingStep{text: step.Text})
		}
	}
	shape := shapeAt(top, p.Path)
	b.keepsValue = shape != nil && (shape.Whole || p.Attr != nil)
	return b
}

// shapeAt returns the shape of the element that some names lead down to, or nil if it is not needed.
func shapeAt(shape *format.Shape, path []*record.Name) *format.Shape {
	for _, name := range path {
		if shape == nil || shape.Whole {
			break
		}
		shape = shape.Child(name.Local)
	}
	return shape
}
