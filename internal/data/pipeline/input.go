package pipeline

import (
	"bytes"
	"context"
	"io"

	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/store"
)

const windowBytes = 1 << 20

// input reads a document through a window. Unlike a store.Window it knows how far the work in hand goes, so a lone
// transaction costs one read of its own size, and its memory can serve the next document.
type input struct {
	object store.Object
	ahead  int64 // how far reading ahead is of use
	start  int64 // of window
	window []byte
}

// holds reports whether a range is in the window.
func (in *input) holds(r split.Range) bool {
	return r.From >= in.start && r.To <= in.start+int64(len(in.window))
}

// from returns the input from the start of a range to at least its end. It is valid until the next call.
func (in *input) from(ctx context.Context, r split.Range) ([]byte, error) {
	if in.holds(r) {
		return in.window[r.From-in.start:], nil
	}
	size := int(max(r.To-r.From, min(in.ahead-r.From, windowBytes)))
	if size > cap(in.window) {
		in.window = make([]byte, size, max(size, min(2*size, windowBytes)))
	}
	in.start = r.From
	in.window = in.window[:size]
	err := in.readAt(ctx, in.window, r.From)
	if err != nil {
		in.window = in.window[:0]
	}
	return in.window, err
}

func (in *input) readAt(ctx context.Context, into []byte, offset int64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	_, err := io.ReadFull(io.NewSectionReader(in.object, offset, int64(len(into))), into)
	return err
}

// stream reads a range of any size.
type stream struct {
	ctx   context.Context
	input *input
	split.Range
}

func (s *stream) Read(p []byte) (int, error) {
	p = p[:min(int64(len(p)), s.To-s.From)]
	if s.From == s.To {
		return 0, io.EOF
	}
	if err := s.input.readAt(s.ctx, p, s.From); err != nil {
		return 0, err
	}
	s.From += int64(len(p))
	return len(p), nil
}

// lineEnds counts the line ends between two offsets, negative if they are in falling order. It leaves the window alone.
func (in *input) lineEnds(ctx context.Context, from, to int64) (int64, error) {
	if from > to {
		count, err := in.lineEnds(ctx, to, from)
		return -count, err
	}
	if in.holds(split.Range{From: from, To: to}) {
		return countLineEnds(in.window[from-in.start : to-in.start]), nil
	}
	var count int64
	buffer := make([]byte, min(to-from, windowBytes))
	for last := byte(0); from < to; from += windowBytes {
		text := buffer[:min(to-from, windowBytes)]
		if err := in.readAt(ctx, text, from); err != nil {
			return 0, err
		}
		count += countLineEnds(text)
		if last == '\r' && text[0] == '\n' {
			count--
		}
		last = text[len(text)-1]
	}
	return count, nil
}

// countLineEnds counts LF, CRLF and lone CR.
func countLineEnds(text []byte) int64 {
	count := bytes.Count(text, []byte("\n"))
	if returns := bytes.Count(text, []byte("\r")); returns > 0 {
		count += returns - bytes.Count(text, []byte("\r\n"))
	}
	return int64(count)
}
