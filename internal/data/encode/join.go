package encode

import (
	"io"
	"iter"
)

// Frame is the text around and between the records of a message.
type Frame struct{ Open, BeforeFirst, Between, Close string }

// Frame returns the frame of the format's messages.
func (f *Format) Frame() Frame { return f.Dialect.Frame(f) }

// Joiner is a Dialect whose messages are more than records in a frame.
type Joiner interface {
	// Join is Format.Join. It may range over the pieces more than once.
	Join(f *Format, w io.Writer, pieces iter.Seq2[Piece, error]) error
}

// Join writes one message from pieces in order of number, section and part. It may range over them more than once.
func (f *Format) Join(w io.Writer, pieces iter.Seq2[Piece, error]) error {
	if joiner, ok := f.Dialect.(Joiner); ok {
		return joiner.Join(f, w, pieces)
	}
	return Splice(w, f.Frame(), pieces)
}

// Splice writes the records that pieces make up, in a frame.
func Splice(w io.Writer, frame Frame, pieces iter.Seq2[Piece, error]) error {
	var s Splicer
	s.Reset(w)
	punctuate := func(text string) {
		if text != "" {
			s.punctuate(text)
		}
	}
	punctuate(frame.Open)
	number := int64(-1)
	before := frame.BeforeFirst
	for piece, err := range pieces {
		if err != nil {
			return err
		}
		if piece.Number != number {
			if err := s.End(); err != nil {
				return err
			}
			punctuate(before)
			number = piece.Number
			before = frame.Between
		}
		if err := s.Write(piece); err != nil {
			return err
		}
	}
	if err := s.End(); err != nil {
		return err
	}
	punctuate(frame.Close)
	return s.err
}
