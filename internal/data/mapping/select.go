package mapping

import (
	"bytes"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
)

// memo holds a reader's latest results, for the node that its steps went down from.
type memo struct {
	generation uint64
	from       node
	known      result

	first     record.ID
	single    record.ID
	second    record.ID
	all       []record.ID
	sum       decimal.Decimal
	err       error
	emptyList bool
}

type result uint8

const (
	firstResult result = 1 << iota
	singleResult
	allResult
	sumResult
	emptyListResult
)

// start returns the node that a reader's path is applied to.
func (r *Run) start(p *reader, context node) node {
	switch {
	case p.onGroup:
		return node{r.Groups[p.level].Tree, r.Groups[p.level].Node}
	case p.path.Absolute:
		return r.transaction()
	case p.fromRecord:
		return r.canonicalRecord()
	}
	return context
}

// recall returns a reader's memo, and whether it already holds the wanted result. If not, the caller puts it there.
func (r *Run) recall(p *reader, context node, wanted result) (*memo, bool) {
	for up := p.path.Up; up > 0 && context.id != record.None; up-- {
		context.id = context.tree.Nodes[context.id].Parent
	}
	m := &r.memos[p.memo]
	generation := r.generation
	if p.onGroup {
		generation = uint64(r.Groups[p.level].Offset)
	}
	if p.memo == 0 || m.generation != generation || m.from != context {
		m.generation = generation
		m.from = context
		m.known = 0
	}
	known := m.known&wanted != 0
	m.known |= wanted
	return m, known
}

func (r *Run) first(p *reader, context node) node {
	context = r.start(p, context)
	if p.memo == 0 {
		return node{context.tree, p.path.First(context.tree, context.id)}
	}
	m, known := r.recall(p, context, firstResult)
	if !known {
		m.first = p.path.First(context.tree, context.id)
	}
	return node{context.tree, m.first}
}

// all pushes a reader's matches on r.matches. The caller ends with r.pop.
func (r *Run) all(p *reader, context node) (*record.Tree, []record.ID) {
	context = r.start(p, context)
	base := len(r.matches)
	if p.memo == 0 {
		r.matches = p.path.All(r.matches, context.tree, context.id)
		return context.tree, r.matches[base:]
	}
	m, known := r.recall(p, context, allResult)
	if !known {
		m.all = p.path.All(m.all[:0], context.tree, context.id)
	}
	r.matches = append(r.matches, m.all...)
	return context.tree, r.matches[base:]
}

func (r *Run) pop(matches []record.ID) { r.matches = r.matches[:len(r.matches)-len(matches)] }

var (
	instanceSpace = record.Intern("http://www.w3.org/2001/XMLSchema-instance")
	nilName       = record.Intern("nil")
)

// scalar returns a node's value. It is Null for no node, and for xsi:nil.
func (n node) scalar() scalar {
	if n.id == record.None {
		return scalar{kind: record.Null}
	}
	s := scalar{kind: n.tree.Nodes[n.id].Kind, text: n.tree.ReadableText(n.id)}
	if s.kind > record.Null {
		s.kind = record.Text
	}
	if len(s.text) == 0 && n.isNil() {
		s.kind = record.Null
	}
	return s
}

func (n node) isNil() bool {
	nodes := n.tree.Nodes
	for id := nodes[n.id].First; id != record.None; id = nodes[id].Next {
		if nodes[id].Local == nilName && nodes[id].Name.Space == instanceSpace {
			value := string(bytes.TrimSpace(n.tree.String(id)))
			return value == "true" || value == "1"
		}
	}
	return false
}

// number reads a node as a number. A blank is missing.
func (n node) number() (d decimal.Decimal, found bool, err error) {
	value := n.scalar()
	if value.blank() {
		return d, false, nil
	}
	if n.tree.HoldsSeveralValues(n.id, true) {
		return d, false, severalValues(n)
	}
	d, err = n.tree.Decimal(n.id)
	if err != nil {
		return d, false, &fault{code: codeValue, at: n, message: quote(value.text) + " " + err.Error()}
	}
	return d, true, nil
}

// sum adds up a reader's matches. The error is for the first that is not a number.
func (r *Run) sum(p *reader, context node, onlyLines bool) (decimal.Decimal, error) {
	m, known := r.recall(p, r.start(p, context), sumResult)
	if known {
		return m.sum, m.err
	}
	m.sum = decimal.Decimal{}
	m.err = nil
	tree, matches := r.all(p, context)
	for _, id := range matches {
		n := (node{tree, id})
		if !onlyLines || n.inLine() {
			d, _, err := n.number()
			m.sum = m.sum.Add(d)
			if m.err == nil {
				m.err = err
			}
		}
	}
	r.pop(matches)
	return m.sum, m.err
}

// isEmptyList reports whether a path that has no match names a list without items.
func (r *Run) isEmptyList(p *reader, context node) bool {
	context = r.start(p, context)
	m, known := r.recall(p, context, emptyListResult)
	if !known {
		m.emptyList = !picksOne(p) && p.path.Steps[len(p.path.Steps)-1].Predicates == nil && namesList(*p.path, context)
	}
	return m.emptyList
}

func namesList(parent path.Path, context node) bool {
	last := &parent.Steps[len(parent.Steps)-1]
	parent.Steps = parent.Steps[:len(parent.Steps)-1]
	id := parent.First(context.tree, context.id)
	nodes := context.tree.Nodes
	if id == record.None {
		return false
	}
	for id = nodes[id].First; id != record.None; id = nodes[id].Next {
		if nodes[id].Name.Local == last.Local && nodes[id].Kind == record.EmptyList {
			return true
		}
	}
	return false
}
