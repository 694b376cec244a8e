package xsd

import (
	"fmt"
	"slices"
	"strings"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/flow/suggest"
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd/content"
)

// recovery is what an element remembers once one of its children is wrong, so that one slip stays one problem.
type recovery struct {
	Meant     []string `json:"meant,omitempty"`     // what undefined children were probably meant to be
	Misplaced []string `json:"misplaced,omitempty"` // reported as unexpected, so not also as missing
	Fallback  []int    `json:"fallback,omitempty"`  // another place in the model, tried if the next child does not fit

	// If the next child fits Fallback, the last one came too early, and Early replaces the problems From to To.
	Early *problem.Problem `json:"early,omitempty"`
	Name  string           `json:"name,omitempty"`
	From  int              `json:"from,omitempty"`
	To    int              `json:"to,omitempty"`
}

// placeSlowly takes a child that needs counting, a wildcard or a substitution, or that is wrong or follows a wrong one.
func (v *Validator) placeSlowly(s *xmlscan.Scanner, f *frame) *Element {
	name := s.Name.QName
	term := f.cursor.Step(name)
	if r := f.recovery; r != nil && r.Fallback != nil {
		if term == nil {
			term = v.fallBack(f, name)
		}
		if term != nil {
			r.Fallback = nil
			r.Early = nil
		}
	}
	if term == nil {
		term = v.recover(s, f)
	} else {
		f.count(name)
	}
	if f.cursor.Overloaded() {
		v.report(s, Limit, v.path(), "the schema's nested repeats count the children of %s in more than %d ways", f.name.Raw, content.MaxReadings)
		v.ignored = stopped
	}
	if term == nil {
		return nil
	}
	return v.declaration(term, name)
}

func (v *Validator) fallBack(f *frame, name xmlscan.QName) *content.Term {
	r := f.recovery
	here := f.cursor.Save()
	f.cursor.Load(r.Fallback)
	term := f.cursor.Step(name)
	if term == nil {
		f.cursor.Load(here)
	} else if r.Early != nil {
		v.problems = slices.Replace(v.problems, r.From, r.To, *r.Early)
		r.Misplaced = append(r.Misplaced, r.Name)
	}
	return term
}

// recover reports a child that may not come here, and returns the term to check it against if the model has one.
func (v *Validator) recover(s *xmlscan.Scanner, f *frame) *content.Term {
	if f.recovery == nil {
		f.recovery = &recovery{}
	}
	r := f.recovery
	name := s.Name.QName
	expected := f.cursor.Expected()
	term, after := f.typ.model.Find(name)
	if term == nil {
		v.reportUndefined(s, f, expected)
		return nil
	}
	again := f.cursor.Last() == term
	unexpected := problem.Problem{Code: Unexpected, Path: v.childPath(name, 1), Line: s.Line()}
	unexpected.Message = s.Name.Raw + " is out of place"
	if again || after == nil {
		unexpected.Message = s.Name.Raw + " occurs too often"
	}
	unexpected.Message += expectation(f, expected)

	before := f.cursor.Save()
	from := len(v.problems)
	gaps, leapt := f.cursor.Leap(name, r.Meant)
	if leapt && (!again || len(gaps) == 1) {
		v.reportGaps(s, f, gaps, "before "+s.Name.Raw)
		r.Fallback, r.Early, r.Name, r.From, r.To = before, &unexpected, name.Local.Value(), from, len(v.problems)
	} else {
		f.cursor.Load(before)
		v.reportLate(unexpected)
		r.Fallback, r.Early, r.Misplaced = after, nil, append(r.Misplaced, name.Local.Value())
	}
	f.count(name)
	return term
}

// reportLate reports a child that is out of place, instead of any report that it is missing.
func (v *Validator) reportLate(p problem.Problem) {
	if i := slices.IndexFunc(v.problems, func(q problem.Problem) bool { return q.Code == Missing && q.Path == p.Path }); i >= 0 {
		v.problems[i] = p
	} else {
		v.add(p)
	}
}

func (v *Validator) reportUndefined(s *xmlscan.Scanner, f *frame, expected []*content.Term) {
	name := s.Name.QName
	g := v.guess(f.typ, name)
	if g.hint == "" {
		g.hint = expectation(f, expected)
	}
	f.count(name)
	v.report(s, Undefined, v.childPath(name, 0), "%s is not defined in %s%s", s.Name.Raw, f.name.Raw, g.hint)
	f.recovery.Meant = append(f.recovery.Meant, g.meant)
}

// maxGuesses bounds the slips that a validator remembers. A sender tends to make the same one in every transaction.
const maxGuesses = 256

type slip struct {
	parent *typeDef
	name   xmlscan.QName
}

type guess struct{ meant, hint string }

func (v *Validator) guess(parent *typeDef, name xmlscan.QName) guess {
	g, made := v.guesses[slip{parent, name}]
	if made {
		return g
	}
	var known []xmlscan.QName
	for _, child := range v.schema.children(parent) {
		known = append(known, child.Name)
	}
	if v.guesses == nil || len(v.guesses) == maxGuesses {
		v.guesses = map[slip]guess{}
	}
	g = guess{suggest.Closest(name.Local.Value(), localNames(known)), hint(name, known)}
	v.guesses[slip{parent, name}] = g
	return g
}

func expectation(f *frame, expected []*content.Term) string {
	if len(expected) == 0 {
		return "; expected the end of " + f.name.Raw
	}
	return "; expected " + either(expected)
}

func either(terms []*content.Term) string {
	const shown = 6
	var names []string
	for _, term := range terms[:min(len(terms), shown)] {
		if term.Wildcard != nil {
			names = append(names, "an element of an allowed namespace")
		} else {
			names = append(names, term.String())
		}
	}
	if len(terms) > shown {
		names = append(names, fmt.Sprintf("one of %d more", len(terms)-shown))
	}
	return strings.Join(names, " or ")
}

func (v *Validator) reportLacking(s *xmlscan.Scanner, f *frame) {
	var meant []string
	if f.recovery != nil {
		meant = f.recovery.Meant
	}
	gaps := f.cursor.Lacking(meant)
	if len(gaps) == 0 {
		v.report(s, Missing, v.path(), "no content can complete %s, because its schema has an empty choice", f.name.Raw)
	}
	v.reportGaps(s, f, gaps, "in "+f.name.Raw)
}

func (v *Validator) reportGaps(s *xmlscan.Scanner, f *frame, gaps []content.Gap, where string) {
	for _, gap := range gaps {
		if f.recovery != nil && slices.Contains(f.recovery.Misplaced, gap.Term.String()) {
			continue
		}
		path := v.path()
		if gap.Term.Wildcard == nil {
			path = v.childPath(gap.Term.Name, 1)
		}
		if what := either(append([]*content.Term{gap.Term}, gap.Others...)); gap.Least > 1 {
			v.report(s, Missing, path, "%s must occur at least %d times %s", what, gap.Least, where)
		} else {
			v.report(s, Missing, path, "%s is missing %s", what, where)
		}
	}
}
