// Package fragments puts XML documents together again from fragments that were cut at any byte and arrive in any order.
// It gives an order only where no other fits, and otherwise says why not. Messages for users call a fragment a piece.
//
// # Use
//
// Call [Summarise] once on each fragment as it is stored, and [ReadNumbering] on its name and headers. The resulting
// [Fragment] is small, can be stored as JSON and holds no payload. [IsWhole] reports whether it is a document by
// itself, which need not wait for others.
//
// When the source goes quiet, call [Order] with all fragments at hand, in order of arrival. Submit each Document of the
// result through [Join], forget the Spare fragments, keep the Left ones, and report the Hold. [Choose] applies an order
// that a person gives. Package collect does all this over a store.
//
// # How the order is found
//
// If the sender has numbered the fragments, the numbers decide (numbering.go). Otherwise the content does. A cut is the
// place where one fragment ends and the next begins. Only the text near the cuts matters, so each fragment is reduced
// to an outline (summary.go, outline.go). Reading one outline after another shows whether they fit (step.go). All such
// fits make a graph (graph.go), which is searched for paths that use every fragment (search.go).
//
// # What a cut proves
//
// One fragment can follow another if, across the cut, the bytes decode, the XML is well-formed, the elements that the
// cut lies in meet the schema, and the keys ascend if they are said to. That leaves few orders, and Options.Accept
// reads each in full until two have passed or none is left. The result rests on three premises:
//
//   - The original passes these checks. A fault in an element that lies wholly within a fragment does no harm. A fault
//     at a cut rules out the true order, which holds the document unless a false order happens to mend it.
//   - The sender's numbers and the ascending key tell the truth wherever the content does not contradict them.
//   - A missing fragment shows. If the cuts before and after it are alike, the rest is a valid document, and only a
//     stated count or total, or the sender's numbers, can tell.
package fragments

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/format/xml/xsd"
)

// These are the bounds of one call of Order. Numbered fragments need no search, so MaxFragments does not apply to them.
const (
	MaxFragments = 2000
	// Order may call Accept MinChecks times whatever the size, and up to MaxChecks times until it has read
	// MaxCheckedBytes.
	MinChecks       = 3
	MaxChecks       = 2000
	MaxCheckedBytes = 3 << 30

	// Work is counted in units of about a nanosecond. It is counted rather than timed, so that results repeat.
	maxWork   = 8 << 30
	maxMemory = 48 << 20 // bytes of fragments and of states
)

// Fragment is one message or file that holds part of a document. Fragments with the same ID count once. Two with the
// same bytes but different IDs count as two.
type Fragment struct {
	ID        string    `json:"id"`
	Name      string    `json:"name,omitempty"` // what people call it, if not ID
	Numbering Numbering `json:"mark,omitzero"`
	Summary   Summary   `json:"summary"`
}

// String returns what people call the fragment: its name, or else its ID.
func (p Fragment) String() string {
	if p.Name != "" {
		return p.Name
	}
	return p.ID
}

// Names returns an order as people give it to Choose.
func Names(order []Fragment) (names []string) {
	for _, p := range order {
		names = append(names, p.String())
	}
	return names
}

// Content is the bytes of a fragment.
type Content interface {
	io.ReaderAt
	io.Closer
}

// Opener opens the fragment with an ID.
type Opener func(ctx context.Context, id string) (Content, error)

// Options say what is known of the documents. Open and Accept are required.
type Options struct {
	Open Opener
	// Accept reads a whole candidate, through Join, and says whether it is well-formed, meets its stated counts and
	// totals, and is valid outside its transactions. It must not refuse an invalid transaction that no cut lies in;
	// Cuts tells which those are. The reason is a clause for people, such as "it states 9 transactions and has 8".
	Accept func(ctx context.Context, order []Fragment) (ok bool, reason string, err error)

	Encoding    string      // overrides what the document says
	Schema      *xsd.Schema // checked at each cut
	Transaction *path.Path  // absolute; its first step is the only root
	// Ascending is the path, from a transaction, of a key that never decreases through the document: as text, or
	// with shorter keys first as numbers do. It needs Transaction, and neither may have predicates.
	Ascending *path.Path
	// Counted says that Accept checks a stated count of Transaction. Only then can a document be proved whole while
	// fragments are left over.
	Counted bool
	// Arrival takes, where several orders fit, the one that prefers the earliest fragment at each choice. It is a
	// guess.
	Arrival bool
}

// Basis says how an order was established.
type Basis string

// The bases of an order.
const (
	Whole     Basis = "whole"   // one fragment is the document
	ByNumbers Basis = "marks"   // the sender numbered the fragments
	ByContent Basis = "content" // no other order fits
	ByArrival Basis = "arrival"
	ByPerson  Basis = "person"
)

// Document is fragments in order.
type Document struct {
	Fragments []Fragment `json:"pieces"`
	Basis     Basis      `json:"basis"`
}

// Cause is the kind of a Hold.
type Cause string

// The causes of a hold.
const (
	Incomplete Cause = "incomplete" // no order fits: a fragment is missing, damaged or from another document
	Ambiguous  Cause = "ambiguous"  // several orders fit
	Bounded    Cause = "bounded"    // the search reached a bound
)

// Hold says why fragments are left over. Reason may quote Accept and name elements, but has no other content.
type Hold struct {
	Cause  Cause
	Reason string
	// Candidates are orders that fit, as Piece.String, each ready for Choose. The search stops at two.
	Candidates [][]string
	// Closest is the first order that fitted at every cut, if Accept refused all such orders.
	Closest []string
}

// Result accounts for every fragment once: in a document, spare or left.
type Result struct {
	Documents []Document
	Spare     []Fragment // empty, or a numbered fragment sent again
	Left      []Fragment
	Hold      *Hold // set exactly when fragments are left
	Checks    int   // calls of Accept
}

// Order finds the documents among fragments, which are in order of arrival. The same input gives the same result.
// An error is from Open, Accept or ctx.
func Order(ctx context.Context, fragments []Fragment, options Options) (Result, error) {
	o := &ordering{ctx: ctx, Options: options, verdicts: map[string]verdict{}}
	fragments = distinct(fragments)
	groups := map[string][]Fragment{}
	names := []string(nil)
	for _, p := range fragments {
		if p.Summary.Version != summaryVersion {
			return Result{}, fmt.Errorf("the summary of piece %s has version %d, not %d", p, p.Summary.Version, summaryVersion)
		}
		if groups[p.Numbering.Group] == nil {
			names = append(names, p.Numbering.Group)
		}
		groups[p.Numbering.Group] = append(groups[p.Numbering.Group], p)
	}
	var settled []Fragment
	for _, name := range names {
		group := groups[name]
		if !o.byNumbers(group) {
			if name == "" || group[0].Numbering.FromName {
				continue
			}
			o.byContent(slices.Clone(group))
		}
		settled = append(settled, group...)
	}
	o.byContent(without(fragments, settled))
	if o.err != nil && !errors.Is(o.err, errBound) {
		return Result{}, o.err
	}
	return o.result, nil
}

// IsWhole reports whether a fragment is a document that need not wait for more: its numbering announces no other
// fragment, and none of the others can be a part of it.
func IsWhole(ctx context.Context, p Fragment, others []Fragment, options Options) (bool, error) {
	m := p.Numbering
	if m.Count > 1 || m.Numbered && !m.FromName && m.Count == 0 && !m.Last {
		return false, nil
	}
	o := &ordering{ctx: ctx, Options: options, verdicts: map[string]verdict{}}
	o.begin()
	whole := o.isWhole(p, others) || o.isWholeUndeclared(p, others)
	if errors.Is(o.err, errBound) {
		return false, nil
	}
	return whole, o.err
}

// distinct returns a new list with the first fragment of each ID.
func distinct(fragments []Fragment) (list []Fragment) {
	seen := map[string]bool{}
	for _, p := range fragments {
		if !seen[p.ID] {
			seen[p.ID] = true
			list = append(list, p)
		}
	}
	return list
}

// without returns a new list of the fragments that are not in taken.
func without(fragments, taken []Fragment) []Fragment {
	ids := map[string]bool{}
	for _, p := range taken {
		ids[p.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(fragments), func(p Fragment) bool { return ids[p.ID] })
}

// Choose returns the document that a person has put in order, by the fragments' IDs or names. The others are Left.
func Choose(fragments []Fragment, order []string) (Result, error) {
	if len(order) == 0 {
		return Result{}, errors.New("the order names no piece")
	}
	fragments = distinct(fragments)
	doc := Document{Basis: ByPerson}
	for _, name := range order {
		var found []Fragment
		for _, p := range fragments {
			if p.ID == name {
				found = []Fragment{p}
				break
			}
			if p.Name == name {
				found = append(found, p)
			}
		}
		switch {
		case len(found) == 0:
			return Result{}, fmt.Errorf("there is no piece %q: the pieces are %s", name, listed(fragments))
		case len(found) > 1:
			return Result{}, fmt.Errorf("several pieces are named %q: give an id, such as %s or %s", name, found[0].ID, found[1].ID)
		case slices.ContainsFunc(doc.Fragments, func(p Fragment) bool { return p.ID == found[0].ID }):
			return Result{}, fmt.Errorf("the order names the piece %q twice", name)
		}
		doc.Fragments = append(doc.Fragments, found[0])
	}
	result := Result{Documents: []Document{doc}}
	result.hold(without(fragments, doc.Fragments), Hold{Cause: Incomplete, Reason: "the chosen order leaves pieces out"})
	return result, nil
}

// hold adds fragments to those that are left. The holds of several groups become one, with the cause of the first.
func (r *Result) hold(fragments []Fragment, h Hold) {
	if len(fragments) == 0 {
		return
	}
	r.Left = append(r.Left, fragments...)
	if r.Hold == nil {
		r.Hold = &h
	} else {
		r.Hold.Reason += "; " + h.Reason
		r.Hold.Candidates = append(r.Hold.Candidates, h.Candidates...)
	}
}
