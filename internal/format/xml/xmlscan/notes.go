package xmlscan

// Notes keeps what a caller has found out about pieces.
type Notes[Note any] struct {
	entries []noteEntry[Note]
}

type noteEntry[Note any] struct {
	piece *Piece
	note  Note
}

// Of returns the note on a piece, which is valid until the next call. If it is new, the caller must fill it in.
func (n *Notes[Note]) Of(p *Piece) (note *Note, isNew bool) {
	if p.ID >= len(n.entries) || n.entries[p.ID].piece != p {
		n.add(p)
		isNew = true
	}
	return &n.entries[p.ID].note, isNew
}

func (n *Notes[Note]) add(p *Piece) {
	for p.ID >= len(n.entries) {
		n.entries = append(n.entries, noteEntry[Note]{})
	}
	n.entries[p.ID] = noteEntry[Note]{piece: p}
}
