package format

import (
	"context"

	"example.com/tranche/internal/data/split"
)

// Shell is all of a transaction but its lines. Each part is read inside it.
type Shell struct {
	// Gaps are the ranges of the input that it is made of, and Text is their bytes.
	Gaps []split.Range
	Text []byte
}

// Reset empties the shell for the next transaction.
func (s *Shell) Reset() { s.Gaps = s.Gaps[:0] }

// Load checks the size of a part, and reads the shell unless that is done.
func (s *Shell) Load(ctx context.Context, index *split.Index, in *Window, t *split.Transaction, p *Part) error {
	if p.End-p.Offset > MaxPart {
		return TooLarge("part %d is larger than the limit of %d MiB; lower read.parts.size", p.Part, MaxPart>>20)
	}
	if len(s.Gaps) > 0 {
		return nil
	}
	s.Text = s.Text[:0]
	gaps := index.Gaps(index.Depth(), t.Offset)
	for gaps.Next(ctx, t.End) {
		if int64(len(s.Text))+gaps.To-gaps.From > MaxShell {
			return TooLarge("what the transaction holds apart from its lines is more than the limit of %d MiB, and every part carries it; "+
				"let read.parts.line name the elements that repeat", MaxShell>>20)
		}
		text, err := in.From(ctx, gaps.Range)
		if err != nil {
			return err
		}
		s.Gaps = append(s.Gaps, gaps.Range)
		s.Text = append(s.Text, text[:gaps.To-gaps.From]...)
	}
	return gaps.Err()
}

// Before is the size of the shell up to a boundary.
func (s *Shell) Before(offset int64) (size int64) {
	for _, gap := range s.Gaps {
		if gap.From >= offset {
			break
		}
		size += gap.To - gap.From
	}
	return size
}
