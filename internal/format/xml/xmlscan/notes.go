package xmlscan

// Notes keeps what a caller has found out about pieces. A note is valid until the next Add.
type Notes[Note any] struct {
	entries    []noteEntry[Note]
	generation int
}

type noteEntry[Note any] struct {
	piece *Piece
	note  Note
}

// Known returns the note on a piece, or nil.
func (n *Notes[Note]) Known(p *Piece) *Note {
	if p.ID >= len(n.entries) || n.entries[p.ID].piece != p {
		return nil
	}
	return &n.entries[p.ID].note
}

// Add keeps a note on a piece, and returns it.
func (n *Notes[Note]) Add(p *Piece, note Note) *Note {
	if p.Generation > n.generation {
		clear(n.entries)
		n.generation = p.Generation
	}
	for p.ID >= len(n.entries) {
		n.entries = append(n.entries, noteEntry[Note]{})
	}
	n.entries[p.ID] = noteEntry[Note]{p, note}
	return &n.entries[p.ID].note
}
