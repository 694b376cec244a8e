package format

import (
	"bytes"
	"context"
	"io"

	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/store"
)

// WindowBytes is the most that a Window reads ahead.
const WindowBytes = 1 << 20

// Window reads a document piecemeal. Unlike a store.Window it knows how far the work in hand goes, so a lone
// transaction costs one read of its own size, and its memory can serve the next document.
type Window struct {
	object store.Object
	ahead  int64 // how far reading ahead is of use
	start  int64 // of window
	window []byte
}

// Reset turns the window to another document, and keeps its memory.
func (in *Window) Reset(object store.Object) { *in = Window{object: object, window: in.window[:0]} }

// ReadAheadTo says up to which offset reading ahead is of use.
func (in *Window) ReadAheadTo(offset int64) { in.ahead = offset }

// Start is the offset of what the window holds. It changes when the window moves.
func (in *Window) Start() int64 { return in.start }

// Holds reports whether a range is in the window.
func (in *Window) Holds(r split.Range) bool {
	return r.From >= in.start && r.To <= in.start+int64(len(in.window))
}

// From returns the input from the start of a range to at least its end. It is valid until the next call.
func (in *Window) From(ctx context.Context, r split.Range) ([]byte, error) {
	if in.Holds(r) {
		return in.window[r.From-in.start:], nil
	}
	size := int(max(r.To-r.From, min(in.ahead-r.From, WindowBytes)))
	if size > cap(in.window) {
		in.window = make([]byte, size, max(size, min(2*size, WindowBytes)))
	}
	in.start = r.From
	in.window = in.window[:size]
	err := in.readAt(ctx, in.window, r.From)
	if err != nil {
		in.window = in.window[:0]
	}
	return in.window, err
}

func (in *Window) readAt(ctx context.Context, into []byte, offset int64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	_, err := io.ReadFull(io.NewSectionReader(in.object, offset, int64(len(into))), into)
	return err
}

// Stream returns a reader of a range of any size. It leaves the window alone.
func (in *Window) Stream(ctx context.Context, r split.Range) io.Reader {
	return &stream{ctx: ctx, input: in, Range: r}
}

type stream struct {
	ctx   context.Context
	input *Window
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

// LineEnds counts the line ends between two offsets, negative if they are in falling order. It leaves the window alone.
func (in *Window) LineEnds(ctx context.Context, from, to int64) (int64, error) {
	if from > to {
		count, err := in.LineEnds(ctx, to, from)
		return -count, err
	}
	if in.Holds(split.Range{From: from, To: to}) {
		return CountLineEnds(in.window[from-in.start : to-in.start]), nil
	}
	var count int64
	buffer := make([]byte, min(to-from, WindowBytes))
	for last := byte(0); from < to; from += WindowBytes {
		text := buffer[:min(to-from, WindowBytes)]
		if err := in.readAt(ctx, text, from); err != nil {
			return 0, err
		}
		count += CountLineEnds(text)
		if last == '\r' && text[0] == '\n' {
			count--
		}
		last = text[len(text)-1]
	}
	return count, nil
}

// CountLineEnds counts LF, CRLF and lone CR.
func CountLineEnds(text []byte) int64 {
	count := bytes.Count(text, []byte("\n"))
	returns := bytes.Count(text, []byte("\r"))
	if returns > 0 {
		count += returns - bytes.Count(text, []byte("\r\n"))
	}
	return int64(count)
}
