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
	// Join is Format.Join. It may range over the chunks more than once. It reads them through Splice or Singly.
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
	s.punctuate(frame.Open)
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
			s.punctuate(before)
			number = chunk.Number
			before = frame.Between
		}
		if chunk.Lengths == nil {
			err = s.Write(chunk)
		} else {
			err = s.writeSeveral(chunk, frame.Between)
		}
		if err != nil {
			return err
		}
	}
	if err := s.End(); err != nil {
		return err
	}
	s.punctuate(frame.Close)
	return s.err
}

// gatherBytes is about how much of short records is gathered for one write.
const gatherBytes = 16 << 10

// writeSeveral writes the records of a chunk that has Lengths, with a text between them.
func (s *Splicer) writeSeveral(several Chunk, between string) error {
	gathered := s.gathered[:0]
	rest := several.Data
	for i, length := range several.Lengths {
		data := rest[:length]
		rest = rest[length:]
		if i > 0 && between != "" {
			gathered = append(gathered, between...)
		}
		// Nearly every record of a batch is such a chunk, and needs no splicing.
		plain := length > 0 && data[0] == wholeChunk
		if plain && len(gathered)+len(data) <= gatherBytes {
			gathered = append(gathered, data[1:]...)
			continue
		}
		s.write(gathered)
		gathered = gathered[:0]
		if err := s.Write(Chunk{Section: several.Section, Data: data}); err != nil {
			return err
		}
		if err := s.End(); err != nil {
			return err
		}
	}
	s.write(gathered)
	s.gathered = gathered
	return s.err
}

// Singly cuts each chunk that has Lengths into the chunks of its transactions.
func Singly(chunks iter.Seq2[Chunk, error]) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		for chunk, err := range chunks {
			if err != nil || chunk.Lengths == nil {
				if !yield(chunk, err) {
					return
				}
				continue
			}
			rest := chunk.Data
			for i, length := range chunk.Lengths {
				if !yield(Chunk{Number: chunk.Number + int64(i), Section: chunk.Section, Part: chunk.Part, Data: rest[:length:length]}, nil) {
					return
				}
				rest = rest[length:]
			}
		}
	}
}
