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

// recovery is what an element remembers once one of its children is wrong. It lets the validator find its way back into
// the content model, so that one mistake is reported as one problem, and not again for each later child.
type recovery struct {
	// Meant has the names that undefined children were probably meant to have.
	Meant []string `json:"meant,omitempty"`
	// Misplaced has the children that were reported as unexpected, and so must not be reported as missing too.
	Misplaced []string `json:"misplaced,omitempty"`
	// Fallback is a saved cursor, which is tried if the next child does not fit.
	Fallback []int `json:"fallback,omitempty"`

	// When a child skips required ones, those are reported as missing, in the problems From to To. If the next child
	// fits Fallback instead, the child Name merely came too early, and Early replaces those problems.
	Early *problem.Problem `json:"early,omitempty"`
	Name  string           `json:"name,omitempty"`
	From  int              `json:"from,omitempty"`
	To    int              `json:"to,omitempty"`
}

// matchChildSlowly is the slow path of matchChild. It is for a child that needs counting, a wildcard or a substitution,
// and for one that is wrong or follows a wrong one.
func (v *Validator) matchChildSlowly(s *xmlscan.Scanner, f *frame) *Element {
	name := s.Name.QName
	term := f.cursor.Step(name)
	r := f.recovery
	if r != nil && r.Fallback != nil {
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
	if f.cursor.TooManyReadings() {
		v.report(s, Limit, v.path(), "the schema's nested repeats count the children of %s in more than %d ways", f.name.Raw, content.MaxReadings)
		v.ignored = stopped
	}
	if term == nil {
		return nil
	}
	return v.declaration(term, name)
}

// fallBack tries a child at the recovery's Fallback. If it does not fit there either, the cursor stays where it was.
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

	// Either children are missing before this one, or this one is out of place. The likelier is reported, and the other
	// is kept as the fallback.
	before := f.cursor.Save()
	from := len(v.problems)
	gaps, skipped := f.cursor.SkipAhead(name, r.Meant)
	if skipped && (!again || len(gaps) == 1) {
		v.reportGaps(s, f, gaps, "before "+s.Name.Raw)
		r.Fallback = before
		r.Early = &unexpected
		r.Name = name.Local.Value()
		r.From = from
		r.To = len(v.problems)
	} else {
		f.cursor.Load(before)
		v.reportLate(unexpected)
		r.Fallback = after
		r.Early = nil
		r.Misplaced = append(r.Misplaced, name.Local.Value())
	}
	f.count(name)
	return term
}

// reportLate reports a child that is out of place, instead of any report that it is missing.
func (v *Validator) reportLate(p problem.Problem) {
	i := slices.IndexFunc(v.problems, func(q problem.Problem) bool { return q.Code == Missing && q.Path == p.Path })
	if i >= 0 {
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

// maxGuesses bounds the cache of guesses. A sender tends to misspell the same name in every transaction.
const maxGuesses = 256

type undefinedChild struct {
	parent *typeDef
	name   xmlscan.QName
}

// guess is the name that an undefined child was probably meant to have, and the hint that says so.
type guess struct{ meant, hint string }

func (v *Validator) guess(parent *typeDef, name xmlscan.QName) guess {
	g, made := v.guesses[undefinedChild{parent, name}]
	if made {
		return g
	}
	var known []xmlscan.QName
	for _, child := range v.schema.children(parent) {
		known = append(known, child.Name)
	}
	if v.guesses == nil || len(v.guesses) == maxGuesses {
		v.guesses = map[undefinedChild]guess{}
	}
	g = guess{suggest.Closest(name.Local.Value(), localNames(known)), hint(name, known)}
	v.guesses[undefinedChild{parent, name}] = g
	return g
}

// expectation returns the end of a message, which says what could have come.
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

func (v *Validator) reportMissingAtEnd(s *xmlscan.Scanner, f *frame) {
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
		what := either(append([]*content.Term{gap.Term}, gap.Others...))
		if gap.Least > 1 {
			v.report(s, Missing, path, "%s must occur at least %d times %s", what, gap.Least, where)
		} else {
			v.report(s, Missing, path, "%s is missing %s", what, where)
		}
	}
}
