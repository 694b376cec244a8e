package ack

import (
	"fmt"
	"strings"
	"time"
)

const briefFragments = 40

// Fragments is a set of pieces that gave no document.
type Fragments struct {
	// Cause is incomplete, ambiguous or bounded.
	Cause     string     `json:"cause"`
	Fragments []Fragment `json:"pieces"`
	// Candidates are orders that pass every check.
	Candidates [][]string `json:"candidates,omitempty"`
	// Closest is an order that fits at every cut, but fails the check that the reason names.
	Closest []string `json:"closest,omitempty"`
}

// Fragment is one of them.
type Fragment struct {
	// Name is what an order calls it.
	Name    string    `json:"name"`
	Size    int64     `json:"size"`
	Arrived time.Time `json:"arrived"`
	// Stored is its name in the store, for as long as the set is held.
	Stored string `json:"stored"`
}

func (p *Fragments) advice(id string) string {
	return "Nothing was sent, and every piece is kept; a late one makes it try again. To decide: starter release " + id +
		" --order PIECE,PIECE,... To drop the pieces: starter cancel " + id
}

func (p *Fragments) writeText(row func(label, value string), limit int) {
	for i, piece := range p.Fragments {
		if limit >= 0 && i == briefFragments {
			row("Piece", fmt.Sprintf("and %d more; --json lists them all", len(p.Fragments)-i))
			break
		}
		row("Piece", fmt.Sprintf("%s, %d bytes, arrived %s", piece.Name, piece.Size, piece.Arrived.Format(time.RFC3339)))
	}
	for _, order := range p.Candidates {
		row("Candidate", strings.Join(order, ","))
	}
	row("Closest", strings.Join(p.Closest, ","))
}
