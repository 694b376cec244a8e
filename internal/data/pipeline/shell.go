package pipeline

import (
	"context"

	"example.com/tranche/internal/data/split"
)

// Limits on a transaction that has several parts, in bytes of the input.
const (
	// MaxShell bounds all of it but its lines.
	MaxShell = 4 << 20
	// MaxPart bounds one part.
	MaxPart = 20 << 20
)

// shell is all of a transaction but its lines.
type shell struct {
	gaps []split.Range // emptied for each transaction
	text []byte
}

// ready checks the size of a part, and reads the shell unless that is done.
func (s *shell) ready(ctx context.Context, index *split.Index, in *input, t *split.Transaction, p *part) error {
	if p.end-p.Offset > MaxPart {
		return tooLarge("part %d is larger than the limit of %d MiB; lower read.parts.size", p.Part, MaxPart>>20)
	}
	if len(s.gaps) > 0 {
		return nil
	}
	s.text = s.text[:0]
	gaps := index.Gaps(index.Depth(), t.Offset)
	for gaps.Next(ctx, t.End) {
		if int64(len(s.text))+gaps.To-gaps.From > MaxShell {
			return tooLarge("what the transaction holds apart from its lines is more than the limit of %d MiB, and every part carries it; "+
				"let read.parts.line name the elements that repeat", MaxShell>>20)
		}
		text, err := in.from(ctx, gaps.Range)
		if err != nil {
			return err
		}
		s.gaps = append(s.gaps, gaps.Range)
		s.text = append(s.text, text[:gaps.To-gaps.From]...)
	}
	return gaps.Err()
}

// before is the size of the shell up to a mark.
func (s *shell) before(offset int64) (size int64) {
	for _, gap := range s.gaps {
		if gap.From >= offset {
			break
		}
		size += gap.To - gap.From
	}
	return size
}

func (p *Pipeline) recordTooLarge() error {
	advice := "cut it into parts with read.parts"
	if p.line != nil {
		advice = "lower read.parts.size"
	}
	return tooLarge("what the flow reads of this transaction takes more than the limit of %d MiB of memory; %s", MaxRecord>>20, advice)
}
