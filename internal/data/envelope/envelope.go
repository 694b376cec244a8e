// Package envelope writes transactions from the source's own bytes: inside their ancestors, headers and trailers.
// It streams, and changes no byte that it is not told to.
package envelope

import (
	"cmp"
	"context"
	"io"
	"slices"

	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/store"
)

const copyBytes = 1 << 20

// Writer writes a document that holds some of the source's transactions, and the groups that hold those.
// It is not safe for concurrent use.
type Writer struct {
	index  *split.Index
	out    io.Writer
	input  *store.Window
	opened func(level int, g split.Group) error
	groups []group // the open ones, by level
	edits  []edit  // still to come, in order
}

type group struct {
	split.Group
	gaps split.Gaps
}

type edit struct {
	split.Range
	text []byte
}

// NewWriter returns a writer to out. It calls opened before it writes the first byte of a group, which is the time to
// Overwrite values in it.
func NewWriter(out io.Writer, index *split.Index, input store.Object, opened func(level int, g split.Group) error) *Writer {
	return &Writer{index: index, out: out, input: store.NewWindow(input), opened: opened}
}

// Advance writes all that stands before a transaction, which the caller then writes. Transactions must come in order.
func (w *Writer) Advance(ctx context.Context, t *split.Transaction) error {
	if err := w.enter(ctx, t.Depth-1, t.Offset); err != nil {
		return err
	}
	if err := w.copyGaps(ctx, t.Offset); err != nil {
		return err
	}
	return w.Copy(split.Range{From: t.Lead, To: t.Offset})
}

// Close writes all that follows the last transaction. A document without any still gets its root element.
func (w *Writer) Close(ctx context.Context) error {
	if len(w.groups) == 0 {
		if err := w.enter(ctx, min(1, w.index.Depth()-1), 0); err != nil {
			return err
		}
	}
	return w.leave(ctx, w.index.Document().End)
}

// enter opens the groups that hold offset, down to a level.
func (w *Writer) enter(ctx context.Context, level int, offset int64) error {
	if err := w.leave(ctx, offset); err != nil {
		return err
	}
	for len(w.groups) <= level {
		l := len(w.groups)
		g, _, err := w.index.Group(ctx, l, offset)
		if err != nil {
			return err
		}
		if l > 0 {
			if err := w.copyGaps(ctx, g.Offset); err != nil {
				return err
			}
		}
		if err := w.opened(l, g); err != nil {
			return err
		}
		w.groups = append(w.groups, group{g, w.index.Gaps(l, g.Lead)})
	}
	return nil
}

// leave closes the groups that end at or before offset.
func (w *Writer) leave(ctx context.Context, offset int64) error {
	for n := len(w.groups) - 1; n >= 0 && w.groups[n].End <= offset; n-- {
		if err := w.copyGaps(ctx, w.groups[n].End); err != nil {
			return err
		}
		w.groups = w.groups[:n]
	}
	return nil
}

// copyGaps writes what the innermost open group has of its own before an offset.
func (w *Writer) copyGaps(ctx context.Context, before int64) error {
	gaps := &w.groups[len(w.groups)-1].gaps
	for gaps.Next(ctx, before) {
		if err := w.Copy(gaps.Range); err != nil {
			return err
		}
	}
	return gaps.Err()
}

// Copy writes a range of the source, with the replacements that fall in it.
func (w *Writer) Copy(r split.Range) error {
	for ; len(w.edits) > 0 && w.edits[0].From < r.To; w.edits = w.edits[1:] {
		e := w.edits[0]
		if e.From < r.From || e.To > r.To { // in something that was dropped or replaced
			continue
		}
		if err := CopyRange(w.out, w.input, split.Range{From: r.From, To: e.From}); err != nil {
			return err
		}
		if _, err := w.out.Write(e.text); err != nil {
			return err
		}
		r.From = e.To
	}
	return CopyRange(w.out, w.input, r)
}

// Overwrite has text written in place of a range of the source, if that is still to come.
func (w *Writer) Overwrite(r split.Range, text []byte) {
	i, taken := slices.BinarySearchFunc(w.edits, r.From, func(e edit, from int64) int { return cmp.Compare(e.From, from) })
	if !taken {
		w.edits = slices.Insert(w.edits, i, edit{r, text})
	}
}

// Withdraw takes back the Overwrite of exactly this range, if it is still to come, and returns its text.
func (w *Writer) Withdraw(r split.Range) (text []byte, found bool) {
	i := slices.IndexFunc(w.edits, func(e edit) bool { return e.Range == r })
	if i < 0 {
		return nil, false
	}
	text = w.edits[i].text
	w.edits = slices.Delete(w.edits, i, i+1)
	return text, true
}

// Source returns a range of the source as it is. It is valid until the writer is used again.
func (w *Writer) Source(r split.Range) ([]byte, error) {
	return w.input.Bytes(r.From, int(r.To-r.From))
}

// CopyRange writes a range of an input, of any size.
func CopyRange(out io.Writer, input *store.Window, r split.Range) error {
	for ; r.From < r.To; r.From += copyBytes {
		data, err := input.Bytes(r.From, int(min(r.To-r.From, copyBytes)))
		if err != nil {
			return err
		}
		if _, err := out.Write(data); err != nil {
			return err
		}
	}
	return nil
}
