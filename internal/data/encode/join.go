package encode

import (
	"io"
	"iter"

	"example.com/tranche/internal/flow"
)

// Declaration starts every XML message.
const Declaration = `<?xml version="1.0" encoding="UTF-8"?>` + "\n"

// Frame is the text around and between the records of a message.
type Frame struct{ Open, BeforeFirst, Between, Close string }

// Frame returns the format's frame.
func (f *Format) Frame() Frame {
	switch {
	case f.Name == flow.XML && f.Bare:
		return Frame{}
	case f.Name == flow.XML && f.Batch:
		return Frame{Declaration + "<" + f.Root + ">", "\n", "\n", "\n</" + f.Root + ">\n"}
	case f.Name == flow.XML:
		return Frame{Open: Declaration, Close: "\n"}
	case f.Name == flow.JSON && f.Batch:
		return Frame{"[", "\n", ",\n", "\n]\n"}
	case f.Name == flow.JSON:
		return Frame{Close: "\n"}
	case f.Name == flow.CSV && f.Columns != nil:
		return Frame{Open: string(newCSVEncoder(f).header(f.Columns))}
	}
	return Frame{}
}

// Join writes one message from pieces in order of number, section and part. It ranges over them twice for CSV with no
// map, whose header is not known before.
func (f *Format) Join(w io.Writer, pieces iter.Seq2[Piece, error]) error {
	if f.Name == flow.CSV && f.Columns == nil {
		return f.joinNamedCells(w, pieces)
	}
	return splicePieces(w, f.Frame(), pieces)
}

func splicePieces(w io.Writer, frame Frame, pieces iter.Seq2[Piece, error]) error {
	var s Splicer
	s.Reset(w)
	punctuate := func(text string) {
		if text != "" {
			s.mark(text)
		}
	}
	punctuate(frame.Open)
	number := int64(-1)
	before := frame.BeforeFirst
	for piece, err := range pieces {
		if err == nil && piece.Number != number {
			err = s.End()
			punctuate(before)
			number = piece.Number
			before = frame.Between
		}
		if err == nil {
			err = s.Write(piece)
		}
		if err != nil {
			return err
		}
	}
	if err := s.End(); err != nil {
		return err
	}
	punctuate(frame.Close)
	return s.err
}
