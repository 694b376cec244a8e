package ack

import (
	"fmt"
	"strings"
	"time"
)

// briefFragments is how many fragments a brief acknowledgement lists.
const briefFragments = 40

// Fragments describes a set of fragments that could not be joined into a document. Messages call them pieces.
type Fragments struct {
	// Cause is incomplete, ambiguous or bounded.
	Cause     string     `json:"cause"`
	Fragments []Fragment `json:"pieces"`
	// Candidates are orders that pass every check.
	Candidates [][]string `json:"candidates,omitempty"`
	// Closest is an order that fits at every cut, but fails the check that the reason names.
	Closest []string `json:"closest,omitempty"`
}

// Fragment is one file or message of such a set.
type Fragment struct {
	// Name is what an order calls it.
	Name    string    `json:"name"`
	Size    int64     `json:"size"`
	Arrived time.Time `json:"arrived"`
	// Stored is its name in the store, for as long as the set is held.
	Stored string `json:"stored"`
}

func (f *Fragments) advice(id string) string {
	return "Nothing was sent, and every piece is kept; a late one makes it try again. To decide: starter release " + id +
		" --order PIECE,PIECE,... To drop the pieces: starter cancel " + id
}

func (f *Fragments) writeText(row func(label, value string), limit int) {
	for i, fragment := range f.Fragments {
		if limit >= 0 && i == briefFragments {
			row("Piece", fmt.Sprintf("and %d more; --json lists them all", len(f.Fragments)-i))
			break
		}
		row("Piece", fmt.Sprintf("%s, %d bytes, arrived %s", fragment.Name, fragment.Size, fragment.Arrived.Format(time.RFC3339)))
	}
	for _, order := range f.Candidates {
		row("Candidate", strings.Join(order, ","))
	}
	row("Closest", strings.Join(f.Closest, ","))
}
