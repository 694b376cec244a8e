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
	// Join is Format.Join. It may range over the chunks more than once.
	Join(f *Format, w io.Writer, chunks iter.Seq2[Chunk, error]) error
}

// Join writes one message from chunks in order of number, section and part. It may range over them more than once.
func (f *Format) Join(w io.Writer, chunks iter.Seq2[Chunk, error]) error {
	if joiner, ok := f.Dialect.(Joiner); ok {
		return joiner.Join(f, w, chunks)
	}
	return Splice(w, f.Frame(), chunks)
}

// Splice writes the records that chunks make up, in a frame.
func Splice(w io.Writer, frame Frame, chunks iter.Seq2[Chunk, error]) error {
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
	for chunk, err := range chunks {
		if err != nil {
			return err
		}
		if chunk.Number != number {
			if err := s.End(); err != nil {
				return err
			}
			punctuate(before)
			number = chunk.Number
			before = frame.Between
		}
		if err := s.Write(chunk); err != nil {
			return err
		}
	}
	if err := s.End(); err != nil {
		return err
	}
	punctuate(frame.Close)
	return s.err
}
