package mapping

import (
	"slices"
	"strings"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
)

// scope is what is known, while compiling, of the place where paths start.
type scope struct {
	*Program
	reads *[]Read
	// target is nil where the code is for all targets.
	target *Target
	// at is the context: from the transaction, or from the canonical's record.
	at          *path.Path
	inCanonical bool
	// either is set where a path may mean the canonical or the source. The canonical wins if it has the path.
	either bool
	// row is set in a target with rows. A path that the row's item lacks then starts at the canonical's record.
	row bool
	// batch is set for code that is run when a message is joined, and so cannot read a single transaction.
	batch bool
	// inExpect is for an operand of read.expect.
	inExpect bool
	// framing is for a header, a trailer or a setting.
	framing bool
	// defaulted is set in the expression of a field that has a default.
	defaulted bool
	// routes collects the routes of the path that is being compiled, for an Audit.
	routes *[]route
	// seeksRival is set while a path is compiled only to compare its matches with the first.
	seeksRival bool
	// repeated is set inside each.
	repeated bool

	// depth is how far the context is below a line, or negative. inLine stays set in all that is nested in a line's item.
	depth  int
	inLine bool
	// anyLine is set where each part is a message of its own, so that any path may read lines. treeOnly is set where
	// total adds up only the lines in the tree, and not those of the other parts.
	anyLine, treeOnly bool
	prefixes          map[string]string // declared by @xmlns fields around
	// rebase, if set, turns each path as written into the one that is meant.
	rebase func(*path.Path) *path.Path
}

func (p *Program) top() scope { return scope{Program: p, reads: &p.Reads, at: &path.Path{}, depth: -1} }

// access is what is done with a path's matches.
type access uint8

const (
	tested access = iota
	compared
	firstValue
	allValues
	summed
	iterated
	copied
)

// reader is a compiled path.
type reader struct {
	path *path.Path
	code flow.Code
	// fromRecord starts at the canonical's record, wherever the context is.
	fromRecord bool
	// memo numbers a slot, from 1, for the result of a path that is the same for many items or rows. Seeking it anew for
	// each would take quadratic time.
	memo int
	// onGroup is set if path starts at the group of a level, in Run.Groups.
	onGroup bool
	level   int
	// inside is the scope at a match.
	inside scope
	// spread is set if matches may be lines or inside lines, and holds if they may have lines inside them.
	spread, holds bool
	// cell is the place of its pick, or 0, and itemCell that of a number in the items that it adds up.
	cell, itemCell record.ID

	// The rest is for a path that must have one value.

	// written is path as it was before it was moved to a group.
	written *path.Path
	// inGroup finds all matches, once for each group, where the transaction's tree has only the first.
	inGroup *reader
	// own is the path to suggest in an error, if this one leads through all groups or transactions. It reads only the
	// transaction's own match.
	own string
	// numeric compares matches as numbers.
	numeric bool
	// isColumn is set where there cannot be a second match.
	isColumn bool
	// firstCounts keeps a later match from standing in for a blank first one.
	firstCounts bool
	// onlyTested is set where an expression only asks whether there is a value, or how many.
	onlyTested bool
}

func (s scope) read(code flow.Code, use access) (*reader, error) {
	r := &reader{code: code}
	var err error
	s, err = s.parse(r)
	if err != nil {
		return nil, err
	}
	if s.batch && s.within(r.path) {
		return nil, code.At.Errorf("%s differs between the transactions of a batch; use total(%q), count, or a path outside the transaction", code.Text, code.Text)
	}
	if (use == summed || use == allValues) && s.inFirstRow(r.path) {
		column := 0
		if r.path.Absolute || r.path.Up > 0 {
			column = strings.LastIndexByte(code.Text, '/') + 1
		}
		return nil, code.At.Errorf("%s is only the first row's value; write %s%s/%s for every row, or decimal(%q) in an expression for one value a transaction",
			code.Text, code.Text[:column], s.traits.GroupedRows, code.Text[column:], code.Text)
	}
	s.routes = new([]route)
	r.written = r.path
	level, shared := s.sharedByGroup(r.path, use)
	if shared {
		err = s.readOnGroup(r, level, use)
	} else {
		r.inside, err = s.visit(r.path, code, use)
	}
	if err == nil && use == firstValue {
		err = s.watchForSecond(r)
	}
	if err != nil {
		return nil, err
	}
	s.addProbe(r, use)
	if r.onGroup {
		return r, nil
	}
	depth, reaches := s.reach(r.path)
	if reaches {
		r.spread = depth >= 0
		r.holds = depth < 0
	}
	if (s.repeated && (r.path.Absolute || r.path.Up > 0) || s.target != nil && s.target.spec.Rows.Given()) && r.path.Guards == nil {
		s.memos++
		r.memo = s.memos
	}
	return r, nil
}

// parse compiles a reader's path, and returns the scope that it starts in.
func (s scope) parse(r *reader) (scope, error) {
	var err error
	if (s.inCanonical || s.either) && s.canonical != nil {
		r.path, err = path.Syntax{Names: path.Fields, Namespaces: s.flow.Read.Namespaces}.Compile(r.code)
		if err == nil && !r.path.Absolute {
			err = s.findInCanonical(r)
			if err == nil {
				r.fromRecord = !s.inCanonical
				s.inCanonical = true
				return s, nil
			}
		}
		if err != nil && s.inCanonical {
			return s, err
		}
	}
	r.path, err = s.syntax.Compile(r.code)
	if err == nil && s.rebase != nil {
		r.path = s.rebase(r.path)
	}
	s.inCanonical = false
	return s, err
}

// visit records a path and those in its predicates, checks how they reach lines, and returns the scope at its matches.
func (s scope) visit(p *path.Path, code flow.Code, use access) (scope, error) {
	if p.Absolute && s.inCanonical {
		return s, code.At.Errorf("%s: a predicate on the canonical cannot read the source", code.Text)
	}
	s.addRoute(p)
	if err := s.visitPredicates(p.Guards, code); err != nil {
		return s, err
	}
	for i, step := range p.Steps {
		upTo := &path.Path{Absolute: p.Absolute, Up: p.Up, Steps: p.Steps[:i+1]}
		if err := s.enter(upTo).visitPredicates(step.Predicates, code); err != nil {
			return s, err
		}
		// A part knows each line's place in the source, but not its place among those that a filter lets through.
		depth, reaches := s.reach(upTo)
		if reaches && depth == 0 && !s.anyLine && len(step.Predicates) > 0 {
			for n, predicate := range step.Predicates {
				if predicate.Path == nil && (n > 0 || s.inCanonical) {
					return s, code.At.Errorf("%s: with read.parts, [n] can count only the source's lines, before any other predicate", code.Text)
				}
			}
		}
	}
	inside := s.enter(p)
	if !s.inCanonical {
		s.record(inside.at, code.At, use)
	}
	return inside, s.checkLines(p, code, use)
}

func (s scope) visitPredicates(predicates []path.Predicate, code flow.Code) error {
	for _, p := range predicates {
		use := tested
		if p.Compares {
			use = compared
		}
		if p.Path != nil {
			if _, err := s.visit(p.Path, code, use); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s scope) record(p *path.Path, at flow.Position, use access) {
	// Inside each, a path that reads one value reads it once for every item, so all of those matches are needed.
	perItem := s.repeated && (s.at.Absolute || s.at.Up > 0 || !p.Absolute && p.Up == 0)
	read := Read{Path: p, At: at, Use: Value, All: use != firstValue || perItem, Batch: s.batch}
	read.Rivals = s.seeksRival && use == allValues && !perItem
	switch use {
	case tested, iterated:
		read.Use = Presence
	case copied:
		read.Use = Whole
	}
	if !slices.ContainsFunc(*s.reads, func(r Read) bool {
		return r.At == at && r.Use == read.Use && r.All == read.All && r.Rivals == read.Rivals && r.Batch == read.Batch &&
			path.MayCoincide(r.Path.Steps, p.Steps) && r.Path.String() == p.String()
	}) {
		*s.reads = append(*s.reads, read)
	}
}

// enter returns the scope at a path's matches.
func (s scope) enter(p *path.Path) scope {
	if s.staysInLine(p) {
		s.depth += len(p.Steps) - p.Up
	} else if depth, reaches := s.reach(p); reaches && depth >= 0 {
		s.depth = depth
		s.inLine = true
	} else {
		s.depth = -1
	}
	s.at = s.compose(p)
	s.either = false
	return s
}

// compose returns a path from where the context's own path starts.
func (s scope) compose(p *path.Path) *path.Path {
	if p.Absolute {
		return &path.Path{Absolute: true, Up: p.Up, Steps: p.Steps}
	}
	kept := max(len(s.at.Steps)-p.Up, 0)
	return &path.Path{Absolute: s.at.Absolute, Up: s.at.Up + max(p.Up-len(s.at.Steps), 0), Steps: slices.Concat(s.at.Steps[:kept], p.Steps)}
}

// fromRoot returns a path's steps from the document's root, or from the canonical's record.
func (s scope) fromRoot(p *path.Path) []path.Step {
	p = s.compose(p)
	if p.Absolute || s.inCanonical {
		return p.Steps
	}
	return slices.Concat(s.transaction[:max(len(s.transaction)-p.Up, 0)], p.Steps)
}

// within reports whether a source path may select the transaction or something in it.
func (s scope) within(p *path.Path) bool {
	steps := s.fromRoot(p)
	return len(steps) >= len(s.transaction) && path.MayCoincide(steps, s.transaction)
}

// inFirstRow reports whether a path selects a column that a group of rows takes from its first.
func (s scope) inFirstRow(p *path.Path) bool {
	if s.traits.GroupedRows == "" || s.inCanonical || !s.within(p) {
		return false
	}
	steps := s.fromRoot(p)
	return len(steps) == len(s.transaction)+1 && !strings.EqualFold(steps[len(steps)-1].Name, s.traits.GroupedRows)
}
