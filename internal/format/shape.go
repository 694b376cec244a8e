package format

import (
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
)

// Shape is the elements below some element that the flow's paths can reach. A reader may leave out all others.
type Shape struct {
	// Whole says that all that is in the element is needed, with its text.
	Whole bool

	local    record.Symbol
	children []*Shape
}

// Add adds the elements on the way of some steps, and with content all that is in the last.
func (s *Shape) Add(steps []path.Step, content bool) {
	switch {
	case len(steps) == 0:
		s.Whole = s.Whole || content
	case steps[0].Attribute: // an element always has all of its attributes
	case steps[0].Local == (record.Symbol{}): // a * stands for any child
		s.Whole = true
	default:
		child := s.Child(steps[0].Local)
		if child == nil {
			child = &Shape{local: steps[0].Local}
			s.children = append(s.children, child)
		}
		child.Add(steps[1:], content)
	}
}

// Child returns the shape of the children with a local name, or nil if none of them is needed.
func (s *Shape) Child(local record.Symbol) *Shape {
	for _, c := range s.children {
		if c.local == local {
			return c
		}
	}
	return nil
}
