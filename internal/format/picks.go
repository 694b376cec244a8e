package format

import (
	"context"
	"slices"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
)

// Picks are all the values and lists that a flow reads in a transaction, where each is found by names alone. A reader
// can then put them into cells, and need not build a tree. The first is the list whose only item is the transaction.
type Picks []Pick

// Pick is one value, or one list of elements.
type Pick struct {
	// Steps lead to it from the transaction.
	Steps []path.Step
	// In is the index of the list whose items have it, and Place is how far its cell is from the first of such an item.
	In, Place int
	// Size is the number of cells that each item of a list has. It is 0 for a value.
	Size int
}

// Cell holds a pick of one item. The cells of an item lie side by side, after one that leads to the next item.
type Cell struct {
	Text []byte
	// Next is the index of a list's first item, or of an item's next. It is 0 if there is none.
	Next  int32
	Found bool
}

// PickingReader is a Reader that can spare a transaction its tree.
type PickingReader interface {
	Reader
	// ReadPicks is Read for a whole transaction. If each value that is picked is plain and stands at most once, it may
	// return them as cells, and leave all but the attributes out of the transaction's node. The cells are valid until
	// the next read. The picks must be the same in every call.
	ReadPicks(ctx context.Context, view *split.View, root *Shape, picks Picks) (record.ID, []Cell, error)
}

// NewPicks returns picks that have only the transaction.
func NewPicks() Picks { return Picks{{Size: 1}} }

// Add adds a value or a list to the items of a list, unless they have it, and returns its index. The steps lead to it
// from such an item. It reports false if it cannot be picked.
func (p *Picks) Add(in int, steps []path.Step, isList bool) (index int, ok bool) {
	needsTree := func(s path.Step) bool {
		return s.Predicates != nil || s.Local == record.Symbol{} || s.Attribute && isList
	}
	if slices.ContainsFunc(steps, needsTree) || len(steps) == 0 && (in == 0 || isList) {
		return 0, false
	}
	pick := Pick{Steps: slices.Concat((*p)[in].Steps, steps), In: in, Place: (*p)[in].Size}
	if isList {
		pick.Size = 1
	}
	index = slices.IndexFunc(*p, func(known Pick) bool {
		return known.In == in && (known.Size > 0) == isList && slices.EqualFunc(known.Steps, pick.Steps, sameName)
	})
	if index >= 0 {
		return index, true
	}
	(*p)[in].Size++
	*p = append(*p, pick)
	return len(*p) - 1, true
}

func sameName(a, b path.Step) bool {
	return a.Local == b.Local && a.Space == b.Space && a.Attribute == b.Attribute
}

// Is reports whether the pick is the element that some names lead to from the transaction or, unless that is nil, its
// attribute.
func (p *Pick) Is(elements []*record.Name, attribute *record.Name) bool {
	steps := p.Steps
	if attribute != nil {
		last := len(steps) - 1
		if last < 0 || !steps[last].Attribute || !steps[last].Matches(attribute.QName) {
			return false
		}
		steps = steps[:last]
	}
	return slices.EqualFunc(steps, elements, func(s path.Step, name *record.Name) bool { return !s.Attribute && s.Matches(name.QName) })
}
