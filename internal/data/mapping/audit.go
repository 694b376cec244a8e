package mapping

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
)

// Audit finds the paths of a flow that a whole document lacks. It is apart from mapping, which so pays nothing for it.
// If the index lists the document's names, first ShowNames. Then show it transactions for as long as it NeedsRecords.
type Audit struct {
	// open are the probes that have not been found.
	open []*search
	// listsNames says that ShowNames shows every name of the document.
	listsNames bool
}

// search is the state of looking for one probe.
type search struct {
	*probe
	// exact is set if only a match of the path ends the search, and else its names are enough.
	exact bool
	// trails has, for each route of the probe, a trail from each kind of transaction.
	trails [][]*trail
}

// AuditPaths returns an audit of all paths, for Unmatched.
func (p *Program) AuditPaths() *Audit {
	a := &Audit{listsNames: p.traits.ListsNames}
	type written struct {
		code      flow.Code
		place     string
		defaulted bool
	}
	seen := map[written]bool{} // the flow's map is compiled again for each target that has none
	for _, probe := range slices.Concat(p.keyProbes(), p.probes) {
		w := written{probe.code, probe.place, probe.defaulted}
		exact := probe.path != nil && probe.conditional
		// The names of columns have been checked against the flow and the header.
		if !seen[w] && !probe.repeats && (exact || !p.traits.ChecksNames || probe.isOpen()) {
			seen[w] = true
			a.open = append(a.open, p.newSearch(probe, exact))
		}
	}
	return a
}

// AuditTotals returns an audit of the control totals whose names no schema or header vouches for, for EmptyTotals.
func (p *Program) AuditTotals() *Audit {
	a := &Audit{listsNames: p.traits.ListsNames}
	checked := len(p.flow.Read.Schemas) > 0 || p.traits.ChecksNames
	for _, probe := range p.probes {
		if probe.totalOf != nil && (!checked || probe.isOpen()) {
			a.open = append(a.open, p.newSearch(probe, false))
		}
	}
	return a
}

// SourceRoutes returns the names that an audit looks for in the source, as steps from the document's top.
func (p *Program) SourceRoutes() (routes [][]path.Step) {
	for _, probe := range slices.Concat(p.keyProbes(), p.probes) {
		for _, t := range slices.Concat(p.newSearch(probe, false).trails...) {
			if !t.inCanonical {
				routes = append(routes, t.steps)
			}
		}
	}
	return routes
}

func (p *Program) newSearch(sought *probe, exact bool) *search {
	s := &search{probe: sought, exact: exact}
	for _, r := range sought.routes {
		if r.inCanonical || r.path.Absolute {
			s.trails = append(s.trails, []*trail{{steps: r.path.Steps, inCanonical: r.inCanonical}})
			continue
		}
		var trails []*trail
		for _, kind := range p.kinds {
			t := &trail{steps: slices.Concat(kind.Steps[:max(len(kind.Steps)-r.path.Up, 0)], r.path.Steps)}
			if !p.traits.HasRoot && !p.traits.ChecksNames && r.path.Up == 0 {
				t.lineSteps = len(kind.Steps)
			}
			trails = append(trails, t)
		}
		s.trails = append(s.trails, trails)
	}
	return s
}

// lacking returns, for each route that no kind of transaction has all the names of, its trails, the furthest first.
func (s *search) lacking() (routes [][]*trail) {
	for _, trails := range s.trails {
		if slices.ContainsFunc(trails, (*trail).complete) {
			continue
		}
		furthest := slices.MinFunc(trails, func(a, b *trail) int { return cmp.Compare(a.left(), b.left()) })
		routes = append(routes, slices.DeleteFunc(slices.Clone(trails), func(t *trail) bool { return t.left() > furthest.left() }))
	}
	return routes
}

// known reports whether a trail is as far as it gets, because ShowNames has shown all names of the document.
func (a *Audit) known(t *trail) bool { return a.listsNames && !t.inCanonical }

// Empty reports whether there is nothing to look for.
func (a *Audit) Empty() bool { return len(a.open) == 0 }

// ShowNames takes a tree that has each path of a document. Its records may then have only the names that the flow reads.
func (a *Audit) ShowNames(names *record.Tree) {
	for _, s := range a.open {
		for _, t := range slices.Concat(s.trails...) {
			if !t.inCanonical {
				t.walk(names, record.Root, 0)
			}
		}
		s.exact = s.exact && !slices.ContainsFunc(s.lacking(), func(trails []*trail) bool { return a.known(trails[0]) })
	}
}

// NeedsRecords reports whether another transaction can change the result.
func (a *Audit) NeedsRecords() bool { return slices.ContainsFunc(a.open, a.needsRecords) }

func (a *Audit) needsRecords(s *search) bool {
	return s.exact || slices.ContainsFunc(s.trails, func(trails []*trail) bool {
		return !a.known(trails[0]) && !slices.ContainsFunc(trails, (*trail).complete)
	})
}

// NeedsBatch reports whether Record has use for a batch.
func (a *Audit) NeedsBatch() bool {
	return slices.ContainsFunc(a.open, func(s *search) bool { return s.batch && a.needsRecords(s) })
}

// Record looks at the transaction or part that a run has begun, and at what a batch sees from its place.
func (a *Audit) Record(r *Run, b Batch) {
	a.open = slices.DeleteFunc(a.open, func(s *search) bool {
		if !a.needsRecords(s) {
			return false
		}
		from := r.transaction()
		switch {
		case s.batch:
			from = node{b.Tree, b.Transaction}
		case s.onGroup:
			from = node{r.Groups[s.level].Tree, r.Groups[s.level].Node}
		}
		for _, trails := range s.trails {
			for _, t := range trails {
				if t.inCanonical {
					canonical := r.canonicalRecord()
					t.walk(canonical.tree, canonical.id, 0)
				} else if !a.known(t) {
					t.walk(from.tree, record.Root, 0)
				}
			}
		}
		if s.exact && s.inCanonical {
			from = r.canonicalRecord()
		}
		return s.exact && s.path.First(from.tree, from.id) != record.None
	})
}

// Unmatched is a path of the flow that matches nothing in a document.
type Unmatched struct {
	// Path is as the flow spells it. Sentence also has its line, the cause and what may have been meant.
	Path, Sentence string
	// Misspelt says that the document has a name one typing mistake away, which the flow does not read.
	Misspelt bool
	// Optional says that a schema vouches for the names.
	Optional bool

	line int
}

// Unmatched returns each path that matches nothing, by line. It leaves out those inside such an each. named has all
// paths of the flow, and vouched reports whether a schema declares one; both take steps from the document's top.
func (a *Audit) Unmatched(named [][]path.Step, vouched func([]path.Step) bool) []Unmatched {
	var found []Unmatched
	for _, m := range Outermost(a.Misses(named, vouched)) {
		sentence := m.Code.At.Errorf("%s matches nothing in this document: %s", m.Code.Text, m.Cause).Error()
		found = append(found, Unmatched{Path: m.Code.Text, Sentence: sentence, Misspelt: m.Misspelt, Optional: m.Optional, line: m.Code.At.Line})
	}
	return slices.Compact(found)
}

// Miss is a path of the flow that matches nothing in a document, whether or not the each around it does.
type Miss struct {
	Code flow.Code
	// Place spells the path whole. Together with Code it identifies the path in any document.
	Place string
	// Cause says where the path ends, and what may have been meant.
	Cause string
	// Lacking is the number of its steps that the document does not have.
	Lacking int
	// Misspelt and Optional are as in Unmatched.
	Misspelt, Optional bool

	// context is the Place of the each that the path is read in.
	context string
}

// Misses returns all paths that match nothing, each after the each that it is in. Its arguments are those of Unmatched.
func (a *Audit) Misses(named [][]path.Step, vouched func([]path.Step) bool) []Miss {
	var misses []Miss
	for _, s := range a.open {
		m := Miss{Code: s.code, Place: s.place, Cause: "its names occur, but nothing meets its conditions", context: s.context}
		lacking := slices.Concat(s.lacking()...)
		if lacking == nil && !s.exact {
			continue
		}
		if lacking != nil {
			m.Cause = lacking[0].describe(named)
			m.Lacking = lacking[0].left()
			m.Optional = slices.ContainsFunc(lacking, func(t *trail) bool { return !t.inCanonical && vouched(t.steps) })
		}
		// A control total has a hold of its own, for any name that is lacking.
		mayHold := !m.Optional && !s.defaulted && s.totalOf == nil
		for _, t := range lacking {
			if mayHold && t.isMisspelt(named) {
				m.Misspelt = true
				m.Cause = t.describe(named)
			}
		}
		misses = append(misses, m)
	}
	return misses
}

// Outermost leaves out the misses that are inside an each which is itself among them, and sorts the others by line.
func Outermost(misses []Miss) []Miss {
	var outermost []Miss
	missedPlaces := map[string]bool{}
	for _, m := range misses {
		if !missedPlaces[m.context] {
			outermost = append(outermost, m)
		}
		missedPlaces[m.Place] = true
	}
	slices.SortStableFunc(outermost, func(a, b Miss) int { return cmp.Compare(a.Code.At.Line, b.Code.At.Line) })
	return outermost
}

// EmptyTotal is a control total that is 0 because a name in its path is nowhere in the document.
type EmptyTotal struct {
	// Target is an index in Program.Targets.
	Target int
	// Reason names the total, its line and what may have been meant.
	Reason string
}

// EmptyTotals returns the control totals that may be misspelt.
func (a *Audit) EmptyTotals() (totals []EmptyTotal) {
	for _, s := range a.open {
		lacking := slices.Concat(s.lacking()...)
		i := slices.IndexFunc(lacking, func(t *trail) bool { return !t.endsInNothing() })
		if i >= 0 {
			message := fmt.Sprintf("target %s would state 0 for total(%q), as %s", s.totalOf.spec.Key, s.code.Text, lacking[i].describe(nil))
			totals = append(totals, EmptyTotal{Target: s.totalOf.index, Reason: (&flow.Error{At: s.code.At, Message: message}).Error()})
		}
	}
	return slices.Compact(totals)
}
