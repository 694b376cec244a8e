// Package fragments puts XML documents together again from pieces that were cut at any byte and arrive in any order.
// It gives an order only where no other fits, and otherwise says why not.
//
// # Use
//
// Call [Summarise] once on each piece as it is stored, and [ReadMark] on its name and headers. A [Piece] is small,
// serialises as JSON and holds no payload. [IsWhole] tells one that need not wait.
// Call [Order] with all pieces at hand, in order of arrival, when the source goes quiet. Submit each Document through
// [Join], forget the Spare pieces, keep the Left ones, and report the Hold. [Choose] applies the order that a person
// gives. Package collect does all this over a store.
//
// # What a cut proves
//
// One piece can follow another if, across the cut, the bytes decode, the XML is well-formed, the elements that the
// cut lies in meet the schema, and the keys ascend if they are said to. That leaves few orders, and Options.Accept
// reads each in full until two have passed or none is left. The result rests on three premises:
//
//   - The original passes these checks. A fault in an element that lies wholly within a piece does no harm. A fault
//     at a cut rules out the true order, which holds the document unless a false order happens to mend it.
//   - Marks and the ascending key tell the truth wherever the content does not contradict them.
//   - A missing piece shows. If the cuts before and after it are alike, the rest is a valid document, and only a
//     stated count or total, or a sequence mark, can tell.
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

// The bounds of one call of Order. Marked pieces need no search, so MaxPieces does not apply to them.
const (
	MaxPieces = 2000
	// Accept is called at least MinChecks and at most MaxChecks times, and in between until it has read MaxCheckedBytes.
	MinChecks       = 3
	MaxChecks       = 2000
	MaxCheckedBytes = 3 << 30

	maxWork   = 8 << 30  // in units of about a nanosecond, counted and not timed so that results repeat
	maxMemory = 48 << 20 // bytes of pieces and of states
)

// Piece is one message. Pieces with the same ID count once. Two with the same bytes and other IDs are two pieces.
type Piece struct {
	ID      string  `json:"id"`
	Name    string  `json:"name,omitempty"` // what people call it, if not ID
	Mark    Mark    `json:"mark,omitzero"`
	Summary Summary `json:"summary"`
}

func (p Piece) String() string {
	if p.Name != "" {
		return p.Name
	}
	return p.ID
}

// Names returns an order as people give it to Choose.
func Names(order []Piece) (names []string) {
	for _, p := range order {
		names = append(names, p.String())
	}
	return names
}

// Content is the bytes of a piece.
type Content interface {
	io.ReaderAt
	io.Closer
}

// Opener opens the piece with an ID.
type Opener func(ctx context.Context, id string) (Content, error)

// Options say what is known of the documents. Open and Accept are required.
type Options struct {
	Open Opener
	// Accept reads a whole candidate, through Join, and says whether it is well-formed, meets its stated counts and
	// totals, and is valid outside its transactions. It must not refuse an invalid transaction that no cut lies in;
	// Cuts tells which those are. The reason is a clause for people, such as "it states 9 transactions and has 8".
	Accept func(ctx context.Context, order []Piece) (ok bool, reason string, err error)

	Encoding    string      // overrides what the document says
	Schema      *xsd.Schema // checked at each cut
	Transaction *path.Path  // absolute; its first step is the only root
	// Ascending is the path, from a transaction, of a key that never decreases through the document: as text, or
	// with shorter keys first as numbers do. It needs Transaction, and neither may have predicates.
	Ascending *path.Path
	// Counted says that Accept checks a stated count of Transaction. Only then can a document be proved whole while
	// pieces are left over.
	Counted bool
	// Arrival takes, where several orders fit, the one that prefers the earliest piece at each choice. It is a guess.
	Arrival bool
}

// Basis is what an order rests on.
type Basis string

// The bases of an order.
const (
	Whole     Basis = "whole"   // one piece is the document
	ByMarks   Basis = "marks"   // the sender numbered the pieces
	ByContent Basis = "content" // no other order fits
	ByArrival Basis = "arrival"
	ByPerson  Basis = "person"
)

// Document is pieces in order.
type Document struct {
	Pieces []Piece `json:"pieces"`
	Basis  Basis   `json:"basis"`
}

// Cause is the kind of a Hold.
type Cause string

// The causes of a hold.
const (
	Incomplete Cause = "incomplete" // no order fits: a piece is missing, damaged or from another document
	Ambiguous  Cause = "ambiguous"  // several orders fit
	Bounded    Cause = "bounded"    // the search reached a bound
)

// Hold says why pieces are left. Reason quotes Accept and element names, and no other content.
type Hold struct {
	Cause  Cause
	Reason string
	// Candidates are orders that fit, as Piece.String, each ready for Choose. The search stops at two.
	Candidates [][]string
	// Closest is the first order that fits at every cut, where Accept refused them all.
	Closest []string
}

// Result accounts for every piece once: in a document, spare or left.
type Result struct {
	Documents []Document
	Spare     []Piece // empty, or a numbered piece sent again
	Left      []Piece
	Hold      *Hold // set exactly when pieces are left
	Checks    int   // calls of Accept
}

// Order finds the documents among pieces, which are in order of arrival. The same input gives the same result.
// An error is from Open, Accept or ctx.
func Order(ctx context.Context, pieces []Piece, options Options) (Result, error) {
	o := &ordering{ctx: ctx, Options: options, verdicts: map[string]verdict{}}
	pieces = distinct(pieces)
	groups := map[string][]Piece{}
	names := []string(nil)
	for _, p := range pieces {
		if p.Summary.Version != summaryVersion {
			return Result{}, fmt.Errorf("the summary of piece %s has version %d, not %d", p, p.Summary.Version, summaryVersion)
		}
		if groups[p.Mark.Group] == nil {
			names = append(names, p.Mark.Group)
		}
		groups[p.Mark.Group] = append(groups[p.Mark.Group], p)
	}
	var settled []Piece
	for _, name := range names {
		group := groups[name]
		if !o.byMarks(group) {
			if name == "" || group[0].Mark.FromName {
				continue
			}
			o.byContent(slices.Clone(group))
		}
		settled = append(settled, group...)
	}
	o.byContent(without(pieces, settled))
	if o.err != nil && !errors.Is(o.err, errBound) {
		return Result{}, o.err
	}
	return o.result, nil
}

// IsWhole reports whether a piece is a document that need not wait for more: its mark speaks of no other piece, and
// none of the others can be a part of it.
func IsWhole(ctx context.Context, p Piece, others []Piece, options Options) (bool, error) {
	if m := p.Mark; m.Count > 1 || m.Numbered && !m.FromName && m.Count == 0 && !m.Last {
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

// distinct returns a new list with the first piece of each ID.
func distinct(pieces []Piece) (list []Piece) {
	seen := map[string]bool{}
	for _, p := range pieces {
		if !seen[p.ID] {
			seen[p.ID] = true
			list = append(list, p)
		}
	}
	return list
}

// without returns a new list of the pieces that are not in taken.
func without(pieces, taken []Piece) []Piece {
	ids := map[string]bool{}
	for _, p := range taken {
		ids[p.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(pieces), func(p Piece) bool { return ids[p.ID] })
}

// Choose returns the document that a person has put in order, by the pieces' IDs or names. The others are Left.
func Choose(pieces []Piece, order []string) (Result, error) {
	if len(order) == 0 {
		return Result{}, errors.New("the order names no piece")
	}
	pieces = distinct(pieces)
	doc := Document{Basis: ByPerson}
	for _, name := range order {
		var found []Piece
		for _, p := range pieces {
			if p.ID == name {
				found = []Piece{p}
				break
			} else if p.Name == name {
				found = append(found, p)
			}
		}
		switch {
		case len(found) == 0:
			return Result{}, fmt.Errorf("there is no piece %q: the pieces are %s", name, listed(pieces))
		case len(found) > 1:
			return Result{}, fmt.Errorf("several pieces are named %q: give an id, such as %s or %s", name, found[0].ID, found[1].ID)
		case slices.ContainsFunc(doc.Pieces, func(p Piece) bool { return p.ID == found[0].ID }):
			return Result{}, fmt.Errorf("the order names the piece %q twice", name)
		}
		doc.Pieces = append(doc.Pieces, found[0])
	}
	result := Result{Documents: []Document{doc}}
	result.hold(without(pieces, doc.Pieces), Hold{Cause: Incomplete, Reason: "the chosen order leaves pieces out"})
	return result, nil
}

// hold leaves pieces. The holds of several groups become one, with the cause of the first.
func (r *Result) hold(pieces []Piece, h Hold) {
	if len(pieces) == 0 {
		return
	}
	r.Left = append(r.Left, pieces...)
	if r.Hold == nil {
		r.Hold = &h
	} else {
		r.Hold.Reason += "; " + h.Reason
		r.Hold.Candidates = append(r.Hold.Candidates, h.Candidates...)
	}
}
