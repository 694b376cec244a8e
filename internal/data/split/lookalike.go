package split

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow/suggest"
)

// A lookalike is an element outside the transactions that is plainly one more of them. Headers and master data share
// some names with transactions too, so how alike an element must be depends on how it stands. The shares are of
// the names of children and attributes that two elements have in common.
const (
	// betweenShare is for an element that stands between transactions, as no header does.
	betweenShare = 0.5
	// usualShare is for any other, which may be master data or a header.
	usualShare = 0.7
	// renamedShare is for a single one that has another name in place of the first, which is usually the id.
	renamedShare = 0.85
	// manyNames is more than headers and master data have in common with transactions by chance.
	manyNames = 5
)

const instanceSpace = "http://www.w3.org/2001/XMLSchema-instance"

// shape is the names of an element's children and attributes.
type shape struct {
	// usual has those that at least half of such elements have.
	usual, all map[string]bool
	// first is the first of the usual names.
	first string
	// partial says that such elements may well have other names too.
	partial bool
}

func shapeOfNames(names []string, partial bool) shape {
	s := shape{usual: map[string]bool{}, partial: partial}
	for _, name := range names {
		s.usual[name] = true
	}
	s.all = s.usual
	if len(names) > 0 {
		s.first = names[0]
	}
	return s
}

func (c *census) shapeOf(k *kind) shape {
	s := shape{usual: map[string]bool{}, all: map[string]bool{}}
	for _, at := range k.Children {
		child := &c.Kinds[at]
		if child.Space == instanceSpace {
			continue
		}
		s.all[child.Local] = true
		if 2*child.Holders >= k.Looked {
			s.usual[child.Local] = true
			s.first = cmp.Or(s.first, child.Local)
		}
	}
	if len(s.usual) == 0 {
		s.usual = s.all
	}
	return s
}

// unwrapped returns the record that holds all of a kind's values, which is the kind itself unless that has only one child.
func (c *census) unwrapped(k *kind) *kind {
	for len(k.Children) == 1 && c.Kinds[k.Children[0]].Record && !c.Kinds[k.Children[0]].Repeats {
		k = &c.Kinds[k.Children[0]]
	}
	return k
}

// overlap is what the shape of an element has in common with that of transactions.
type overlap struct {
	// names is the number in common.
	names int
	// ofTransaction and ofElement are the shares of each side's usual names that the other has, and share is of both.
	ofTransaction, ofElement, share float64
}

func overlapOf(transaction, element shape) overlap {
	if len(transaction.usual) == 0 || len(element.usual) == 0 {
		return overlap{}
	}
	common := func(a, b shape) (count int) {
		for name := range maps.Keys(a.usual) {
			if b.all[name] {
				count++
			}
		}
		return count
	}
	inElement := common(transaction, element)
	inTransaction := common(element, transaction)
	o := overlap{
		names:         min(inElement, inTransaction),
		ofTransaction: float64(inElement) / float64(len(transaction.usual)),
		ofElement:     float64(inTransaction) / float64(len(element.usual)),
		share:         float64(inElement+inTransaction) / float64(len(transaction.usual)+len(element.usual)),
	}
	if transaction.partial {
		o.share = o.ofTransaction
	}
	return o
}

// model is what is known of one kind of transaction.
type model struct {
	// name is empty where the document has no such transaction, and its path ends in *.
	name             string
	shape, unwrapped shape
}

// Declare tells the names of the children and attributes that a schema allows a kind of transaction. They stand in for
// its shape where a document has no transactions.
func (p *Plan) Declare(kind int, names []string) { p.routes[kind].declared = names }

// models describes the transactions: by those in the document or, if it has none, by what the flow says of them.
func (c *census) models() (models []model) {
	for i := range c.Kinds {
		k := &c.Kinds[i]
		if k.role == taken {
			models = append(models, model{k.Local, c.shapeOf(k), c.shapeOf(c.unwrapped(k))})
		}
	}
	seen := len(models) > 0
	for _, r := range c.plan.routes {
		var name string
		last := r.steps[len(r.steps)-1].Local
		if last != (record.Symbol{}) {
			name = last.Value()
		}
		if seen && (name == "" || slices.ContainsFunc(models, func(m model) bool { return m.name == name })) {
			continue
		}
		for _, s := range []shape{shapeOfNames(r.declared, false), shapeOfNames(c.plan.readInside(r), true)} {
			models = append(models, model{name, s, s})
		}
	}
	return models
}

// readInside returns the names of the children and attributes that the flow reads of a route's transactions.
func (p *Plan) readInside(r route) (names []string) {
	for _, steps := range p.sought {
		if len(steps) > len(r.steps) && path.MayCoincide(steps, r.path.Steps) && steps[len(r.steps)].Local != (record.Symbol{}) {
			names = append(names, steps[len(r.steps)].Local.Value())
		}
	}
	return names
}

// lookalikes returns a sentence for each path of elements that are plainly more transactions.
func (c *census) lookalikes() []string {
	sentences := c.lookalikesAt(&c.Kinds[0], 1, c.models())
	if c.Overflow > 0 {
		sentences = append(sentences, fmt.Sprintf("from line %d on, the elements around the transactions have more than %d different paths, "+
			"which is too many to tell whether some are transactions; name what holds them in read.ignore", c.Overflow, maxOutsideKinds))
	}
	return sentences
}

// lookalikesAt searches a kind and what is inside it. groups is the number of the nearest groups around it.
func (c *census) lookalikesAt(k *kind, groups int64, models []model) (sentences []string) {
	if k.role >= taken || k.Attribute {
		return nil
	}
	if k.role == group {
		groups = k.Count
	}
	candidate := k.role == outside && !k.read && k.Parent >= 0
	own := c.shapeOf(k)
	for i := 0; candidate && i < len(models); i++ {
		reason := c.resemblance(k, groups, models[i].name, models[i].shape, own)
		if reason != "" {
			return []string{c.describeLookalike(k, reason)}
		}
	}
	for _, child := range k.Children {
		sentences = append(sentences, c.lookalikesAt(&c.Kinds[child], groups, models)...)
	}
	inner := c.unwrapped(k)
	for i := 0; candidate && !inner.read && sentences == nil && i < len(models); i++ {
		reason := c.resemblance(k, groups, models[i].name, models[i].unwrapped, c.shapeOf(inner))
		if reason != "" {
			return []string{c.describeLookalike(k, reason)}
		}
	}
	return sentences
}

// resemblance says how a kind is plainly like the transactions of a name and shape, or returns "".
func (c *census) resemblance(k *kind, groups int64, name string, transaction, own shape) string {
	o := overlapOf(transaction, own)
	// With such a name it is enough that the content does not speak against it.
	unknown := transaction.partial && k.Record && (len(transaction.usual) == 0 || k.Beside)
	bothValues := len(transaction.all) == 0 && len(own.all) == 0 && !transaction.partial
	fits := max(o.ofTransaction, o.ofElement) > 0.5 || bothValues || unknown || k.Beside && k.Repeats
	var alike bool
	switch {
	case fits && k.Local == name:
		return "the name of the transactions"
	case fits && suggest.IsSlip(name, k.Local):
		return "nearly the name of the transactions"
	case transaction.partial:
		alike = o.share >= renamedShare && (o.names >= 3 || o.names == 2 && o.ofElement > 0.5)
	case k.Between:
		alike = o.share == 1 || o.names >= 2 && o.share >= betweenShare
	case k.Count > groups:
		alike = o.share == 1 || o.names >= 3 && o.isClose(true, k.Follows)
	case !c.isField(k):
		alike = o.share == 1 && o.names >= 2 || o.names >= 3 && isSingleAlike(k, o, transaction, own)
	}
	if alike {
		return "the shape of the transactions"
	}
	return ""
}

// isClose reports whether enough is shared. Less will do for an element that has all that a transaction has and adds
// names, as a credit note adds its reason, or that has nothing else and lacks some.
func (o overlap) isClose(mayAdd, mayLack bool) bool {
	contained := mayAdd && o.ofTransaction == 1 || mayLack && o.ofElement == 1
	return o.share >= usualShare || contained && o.share >= betweenShare
}

// isSingleAlike judges an element that its group has once, as it has its header and its totals. What those lack, or
// have only after names of their own, is the name that transactions begin with.
func isSingleAlike(k *kind, o overlap, transaction, own shape) bool {
	hasFirst := own.all[transaction.first]
	switch {
	case !hasFirst && o.ofElement == 1:
		return false
	case own.first == transaction.first || hasFirst && k.Follows || o.names >= manyNames:
		return o.isClose(k.Follows, k.Follows)
	default:
		return !hasFirst && o.share >= renamedShare
	}
}

// isField reports whether a kind is one field among plain values, as the sender is in a header.
func (c *census) isField(k *kind) bool {
	parent := &c.Kinds[k.Parent]
	return parent.role == outside && !k.Follows && slices.ContainsFunc(parent.Children, func(at int) bool {
		return !c.Kinds[at].Record && !c.Kinds[at].Attribute
	})
}

func (c *census) describeLookalike(k *kind, reason string) string {
	place := sighting{Count: k.Count, Line: k.Line}.String()
	if slices.ContainsFunc(c.Kinds[k.Parent].Children, func(at int) bool { return &c.Kinds[at] != k && c.Kinds[at].Local == k.Local }) {
		place += fmt.Sprintf(", in the namespace %q", k.Space)
	}
	return fmt.Sprintf("%s (%s) has %s and would be passed over: list it in read.transaction to send it too, or in read.ignore if it is no transaction",
		c.path(k), place, reason)
}
