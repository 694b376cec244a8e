package mapping

import (
	"slices"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
)

// A part has only some of a transaction's lines, so a path that reaches lines would give each part another result.
// This file decides which paths do, and allows those whose results can be joined again.

func (s scope) staysInLine(p *path.Path) bool { return !p.Absolute && p.Up <= s.depth }

// reach reports whether a path may select lines other than the context's own, and how far below a line its matches
// are. A negative depth is above the lines.
func (s scope) reach(p *path.Path) (depth int, reaches bool) {
	if s.line == nil || s.staysInLine(p) {
		return 0, false
	}
	steps := s.fromRoot(p)
	lines := s.canonicalLines
	if !s.inCanonical {
		lines = [][]path.Step{slices.Concat(s.transaction, s.line.Steps)}
	}
	for _, line := range lines {
		d := len(steps) - len(line)
		if path.MayCoincide(steps, line) && (!reaches || d > depth) {
			depth = d
			reaches = true
		}
	}
	return depth, reaches
}

func (s scope) checkLines(p *path.Path, code flow.Code, use access) error {
	depth, reaches := s.reach(p)
	switch {
	case !reaches || s.anyLine || use == summed:
		return nil
	case depth < 0 && (use == tested || use == iterated):
		return nil
	case s.inLine && (use == iterated || use == copied):
		return code.At.Errorf("%s reaches all lines from inside one, but with read.parts only some are at hand", code.Text)
	case use == iterated, use == copied && (depth < 0 || s.inCanonical):
		return nil
	}
	return code.At.Errorf("%s reaches the lines of read.parts, of which a part has only some; use each or total, or a target with per: part", code.Text)
}

// checkCopyInParts refuses a copy whose JSON could not be joined: there, the lines must be all the elements of one name.
func (s scope) checkCopyInParts(at flow.Position) error {
	if s.line == nil || s.anyLine || s.target == nil || s.target.Format.Markup {
		return nil
	}
	last := s.line.Steps[len(s.line.Steps)-1]
	if last.Name == "*" || last.Predicates != nil {
		return at.Errorf("lines picked by * or a predicate cannot be copied to JSON in parts; map them with each")
	}
	return nil
}

// lineTotal registers a sum over lines, and returns its index in LineTotals.
func (s scope) lineTotal(r *reader) (int, error) {
	whole := r.inside.at
	start := s.compose(&path.Path{Absolute: r.path.Absolute, Up: r.path.Up})
	if len(start.Steps) > 0 || r.path.Guards != nil {
		return 0, r.code.At.Errorf("with read.parts a total covers the whole transaction, so %s must start there and not at a group of lines", r.code.Text)
	}
	if r.inside.inCanonical {
		whole = s.sourceOf(whole.Steps)
		if whole == nil {
			return 0, r.code.At.Errorf("with read.parts, total(%q) needs a field that is a plain path; add the total to the flow's map instead", r.code.Text)
		}
	}
	if whole.Absolute && len(s.transaction) == 1 && s.traits.HasRoot {
		whole = &path.Path{Steps: whole.Steps[1:]}
	}
	if whole.Absolute || whole.Up > 0 {
		return 0, r.code.At.Errorf("%s reaches the lines of other transactions; write it from the transaction", r.code.Text)
	}
	i := slices.IndexFunc(s.LineTotals, func(t Read) bool { return t.Path.String() == whole.String() })
	if i < 0 {
		i = len(s.LineTotals)
		s.LineTotals = append(s.LineTotals, Read{Path: whole, At: r.code.At, Use: Value, All: true})
	}
	return i, nil
}

// markLines flags the transaction's lines and the nodes that hold them.
func (r *Run) markLines() {
	t := r.in.Tree
	for _, id := range r.program.holders.All(r.matches[:0], t, r.in.Transaction) {
		t.Flag(id, record.Holder)
	}
	lines := r.program.line.All(r.matches[:0], t, r.in.Transaction)
	for _, id := range lines {
		t.Flag(id, record.Line)
	}
	r.matches = lines[:0]
}

// inLine reports whether a node is a line or inside one.
func (n node) inLine() bool {
	for id := n.id; id != record.None; id = n.tree.Nodes[id].Parent {
		if n.tree.Nodes[id].Flags&record.Line != 0 {
			return true
		}
	}
	return false
}
