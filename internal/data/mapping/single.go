package mapping

import (
	"fmt"
	"slices"
	"strings"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
)

// A field holds one value. This file sees to it that no second value is dropped for it, or run together with it.

// watchForSecond arranges that every match of a path that is read for one value can be compared with the first.
func (s scope) watchForSecond(r *reader) error {
	written := r.written
	if s.inCanonical || len(written.Steps) == 0 {
		return nil
	}
	r.isColumn = s.traits.OneRow && !written.Absolute && written.Up == 0 && len(written.Steps) == 1 && written.Steps[0].Name != "*"
	whole := s.compose(written)
	if !whole.Absolute && whole.Up == 0 {
		return nil // a transaction's tree has all its matches
	}
	r.firstCounts = true
	r.own = s.ownPath(written)
	s.routes = new([]route)
	s.seeksRival = true
	level, shared := s.groupOf(written)
	if !shared {
		_, err := s.visit(written, r.code, allValues)
		return err
	}
	all := &reader{path: written, code: r.code, firstCounts: true}
	if !r.onGroup {
		r.inGroup = all
	}
	return s.readOnGroup(all, level, allValues)
}

// ownPath spells the path to a transaction's own match, for a path that leads through all groups or all transactions.
// It returns "" for any other.
func (s scope) ownPath(written *path.Path) string {
	if s.batch || s.treeOnly || s.at.Absolute || s.at.Up > 0 {
		return ""
	}
	steps := s.fromRoot(written)
	start := len(steps) - len(written.Steps)
	shared := start
	for shared < min(len(steps), len(s.transaction)) && path.MayCoincide(steps[:shared+1], s.transaction) {
		shared++
	}
	if shared <= max(start, 1) {
		return ""
	}
	own := &path.Path{Up: len(s.at.Steps) + len(s.transaction) - shared, Steps: steps[shared:]}
	return own.String()
}

// compareAsNumbers makes 1.5 and 1.50 one value.
func (r *reader) compareAsNumbers() {
	r.numeric = true
	if r.inGroup != nil {
		r.inGroup.numeric = true
	}
}

// single returns the one value among a reader's matches. The fault says that there are several.
func (r *Run) single(p *reader, context node) (node, *fault) {
	if p.inGroup != nil && r.in.Tree != r.bare {
		first, second := r.differing(p.inGroup, context)
		if second != record.None {
			return r.first(p, context), secondValue(p, first, second)
		}
	}
	n, second := r.differing(p, context)
	switch {
	case second != record.None:
		return n, secondValue(p, n, second)
	case n.id != record.None && n.tree.HoldsSeveralValues(n.id, p.numeric):
		return n, severalValues(n)
	}
	return n, nil
}

// plainValue writes the commonest of fields by the shortest way: one that has a single match, with only text in it. It
// reports false, having written nothing, for any other.
func (r *Run) plainValue(f *field, context node) bool {
	p := f.reader
	tree := context.tree
	var id record.ID
	if p.isColumn {
		id = p.path.First(tree, context.id)
	} else {
		id, _ = p.path.Only(tree, context.id)
	}
	if id == record.None || tree.Nodes[id].First != record.None || tree.Nodes[id].Kind != record.Text {
		return false
	}
	text := tree.String(id)
	if len(text) == 0 || text[0] <= ' ' {
		return false
	}
	r.origin.id = id
	r.absent = false
	if f.as > asString {
		r.value(f, f.out, scalar{record.Text, text}, tree.Notation)
	} else if err := r.writer.Value(f.out, record.Text, text); err != nil {
		r.reportValue(f, text, err)
	}
	return true
}

// differing returns the match that has a reader's value, and the first match with another value or record.None.
func (r *Run) differing(p *reader, context node) (node, record.ID) {
	context = r.start(p, context)
	if p.memo == 0 {
		id, second := r.compareMatches(p, context)
		return node{context.tree, id}, second
	}
	m, known := r.recall(p, context, singleResult)
	if !known {
		m.single, m.second = r.compareMatches(p, context)
	}
	return node{context.tree, m.single}, m.second
}

func (r *Run) compareMatches(p *reader, from node) (chosen, second record.ID) {
	tree := from.tree
	if p.isColumn {
		return p.path.First(tree, from.id), record.None
	}
	if id, sure := p.path.Only(tree, from.id); sure {
		return id, record.None
	}
	base := len(r.matches)
	r.matches = p.path.All(r.matches, tree, from.id)
	matches := r.matches[base:]
	r.pop(matches)
	if len(matches) == 0 {
		return record.None, record.None
	}
	chosen = matches[0]
	for _, id := range matches[1:] {
		switch {
		case record.IsBlank(tree.String(id)):
		case record.IsBlank(tree.String(chosen)) && !p.firstCounts:
			chosen = id
		case !tree.SameValue(chosen, id, p.numeric):
			return chosen, id
		}
	}
	return chosen, record.None
}

// secondValue is the fault of a path with two different values.
func secondValue(p *reader, first node, second record.ID) *fault {
	ways := fmt.Sprintf("write %s for the first, or keep them all with join or each", pickFirst(p, first, second))
	if p.numeric {
		ways = fmt.Sprintf("write %s for the first, add them up with total, or keep them all with each", pickFirst(p, first, second))
	}
	space := first.tree.Nodes[second].Name.Space
	if space != first.tree.Nodes[first.id].Name.Space {
		ways = fmt.Sprintf("they are in the namespaces %q and %q, and a step without a prefix matches both; "+
			"give the one you mean a prefix in read.namespaces, and write that prefix in the path", first.tree.Nodes[first.id].Name.Space.Value(), space.Value())
	} else if p.own != "" {
		ways = "write " + p.own + " for the transaction's own; or " + ways
	}
	return &fault{code: codeValue, at: node{first.tree, second}, message: p.code.Text + " has different values", rival: first.id, advice: ways}
}

// pickFirst spells a reader's path with [1] on the first step at which two of its matches differ, as advice.
func pickFirst(p *reader, first node, second record.ID) string {
	picked := *p.written
	picked.Steps = slices.Clone(picked.Steps)
	nodes := first.tree.Nodes
	step := len(picked.Steps) - 1
	for a, b := nodes[first.id].Parent, nodes[second].Parent; a != b; step-- {
		a = nodes[a].Parent
		b = nodes[b].Parent
	}
	picked.Steps[step].Predicates = append(slices.Clip(picked.Steps[step].Predicates), path.Predicate{Position: 1})
	return picked.String()
}

// severalValues is the fault of a node whose children would be run together.
func severalValues(n node) *fault {
	const listed = 3
	var names []string
	for content := n.tree.Content(n.id); len(names) < listed; {
		_, child := content.Next()
		if child == record.None {
			break
		}
		names = append(names, record.Spelling(n.tree.Nodes[child].Name))
	}
	name := record.Spelling(n.tree.Nodes[n.id].Name)
	message := fmt.Sprintf("%s holds several values (in %s), which would run together; name one of them, read %s/* with join, or use copy",
		name, strings.Join(names, ", "), name)
	return &fault{code: codeValue, at: n, message: message}
}

// joined writes a field that has join: its matches that are not blank, as they stand, with the text between them.
func (r *Run) joined(f *field, context node) {
	tree, matches := r.all(f.reader, context)
	v := scalar{kind: record.Null, text: r.computedText[:0]}
	r.absent = len(matches) == 0
	for _, id := range matches {
		n := node{tree, id}
		if tree.HoldsSeveralValues(id, false) {
			r.reportError(severalValues(n), context, f.Name)
		}
		chunk := n.scalar()
		if chunk.kind != record.Null {
			v.kind = record.Text
		}
		if chunk.blank() {
			continue
		}
		if len(v.text) == 0 {
			r.origin = n
		} else {
			v.text = append(v.text, *f.Join...)
		}
		v.text = append(v.text, chunk.text...)
	}
	r.pop(matches)
	r.computedText = v.text
	r.value(f, f.out, v, tree.Notation)
}
