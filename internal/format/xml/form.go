package xml

import (
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/format/xml/xmlscan"
)

// passForm reads the rest of the element that has just started in one step, if the scanner knows its markup and it is
// plainly valid. It adds to the tree the children that are in the shape, which may be nil, and leaves the element open
// there. Anything else is read tag by tag, and so is whatever reaches out of a part's own lines.
func (r *reader) passForm(tree *record.Tree, shape *format.Shape) bool {
	s := &r.scanner
	if s.TagStart() < max(r.own.From, r.first) {
		return false
	}
	form := s.Form(r.own.To)
	if form == nil {
		return false
	}
	if r.validating && !r.validator.PassForm(s, form) {
		s.Decline()
		return false
	}
	if shape != nil {
		addChildren(tree, &form.Content, shape)
	}
	s.Pass(form)
	return true
}

// addChildren adds to the tree's open element those children of a form's element that are in its shape.
func addChildren(tree *record.Tree, parent *xmlscan.FormElement, in *format.Shape) {
	for _, e := range parent.Children {
		shape := in
		if in.Whole {
			tree.Text(e.Before)
		} else {
			shape = in.Child(e.Name.Local)
		}
		if shape == nil {
			continue
		}
		if shape.Whole && len(e.Children)+len(e.Attrs) == 0 {
			tree.Value(e.Name, record.Text, e.Text, e.TagStart())
			continue
		}
		tree.Start(e.Name, e.Attrs, e.TagStart())
		addChildren(tree, e, shape)
		if shape.Whole {
			tree.Text(e.Text)
		}
		tree.Close()
	}
}
