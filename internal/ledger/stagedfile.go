package ledger

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"example.com/tranche/internal/store"
)

// Publish writes a unit's staged transactions for a round, which is what makes them count. If another attempt was
// first, its file stands.
func (l *Ledger) Publish(ctx context.Context, first int64, round int, staged *Compact) error {
	err := store.FirstWins(store.Put(ctx, l.store, l.name(first, stagedKind, round), staged.Encode()))
	if err != nil {
		return fmt.Errorf("recording the staged transactions: %w", err)
	}
	return nil
}

// PublishFirst is Publish for a unit whose listing shows that it has never published. It returns the listing as of that
// write, which needs no look at the store: a unit has no logs, rounds or corrections until it has published. It returns
// nil if another attempt was first.
func (l *Ledger) PublishFirst(ctx context.Context, before Listing, staged *Compact) (*Listing, error) {
	name := l.name(before.First, stagedKind, 0)
	err := store.Put(ctx, l.store, name, staged.Encode())
	if errors.Is(err, fs.ErrExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("recording the staged transactions: %w", err)
	}
	return &Listing{First: before.First, entries: append(slices.Clone(before.entries), store.Entry{Name: name})}, nil
}

// Republish replaces a unit's damaged file of round 0 with one that was made again from the input.
func (l *Ledger) Republish(ctx context.Context, first int64, staged *Compact) error {
	return l.store.Replace(ctx, l.name(first, stagedKind, 0), staged.Encode())
}

// Staged reads a unit's latest staged transactions, or returns nil if it has published none.
func (l *Ledger) Staged(ctx context.Context, listing Listing) (*Staged, error) {
	compact, err := l.Compact(ctx, listing)
	if compact == nil {
		return nil, err
	}
	return compact.Expand(), nil
}

// Compact is Staged for a caller that can work on runs.
func (l *Ledger) Compact(ctx context.Context, listing Listing) (*Compact, error) {
	if !listing.Published() {
		return nil, nil
	}
	name := l.name(listing.First, stagedKind, listing.last(stagedKind))
	data, err := l.store.Read(ctx, name)
	if err != nil {
		return nil, err
	}
	staged, err := DecodeCompact(data)
	if err != nil {
		return nil, &store.Damage{Name: name, Cause: "cannot be read, as " + err.Error()}
	}
	return staged, nil
}

// Encode returns the content of a staged file, which is one frame. It has the runs, and then what tells their
// transactions apart.
func (c *Compact) Encode() []byte {
	size := 256 + len(c.Runs.keys) + 10*len(c.counts) + 8*len(c.Runs.chunks) + len(c.followers) + len(c.lengths)
	out := c.Runs.appendTo(beginFrame(make([]byte, 0, size)))
	for _, count := range c.counts {
		out = appendNumber(out, count)
	}
	out = appendText(out, c.followers)
	out = appendText(out, c.lengths)
	return endFrame(out)
}

// DecodeCompact reads what Encode wrote. The result shares memory with data.
func DecodeCompact(data []byte) (*Compact, error) {
	body, _, err := cutFrame(data)
	if err != nil {
		return nil, err
	}
	from := cursor{data: body}
	c := &Compact{Runs: readStaged(&from)}
	c.counts = slices.Repeat([]int64{1}, len(c.Runs.Transactions))
	// Before version 3, a file ends here and each transaction is a run.
	if from.more() {
		for i := range c.counts {
			c.counts[i] = int64(from.count())
		}
		c.followers = from.text()
		c.lengths = from.text()
	}
	if from.damaged || slices.Contains(c.counts, 0) || c.Count() > int64(len(c.counts)+len(c.followers)) {
		return nil, errDamaged
	}
	return c, nil
}

// appendTo stores the numbers that grow from one entry to the next as differences, so that most take one byte.
func (s *Staged) appendTo(out []byte) []byte {
	out = appendText(out, s.Run)
	out = appendNumber(out, int64(len(s.Files)))
	for _, file := range s.Files {
		out = appendText(out, file.Name)
		out = appendNumber(out, int64(file.Flow))
	}
	out = appendText(out, s.keys)
	out = appendNumber(out, int64(len(s.Transactions)))
	out = appendNumber(out, int64(len(s.chunks)))
	var last Transaction
	for _, t := range s.Transactions {
		out = appendNumber(out, t.Number-last.Number)
		out = appendNumber(out, t.Line-last.Line)
		out = appendNumber(out, int64(t.Parts)<<3|int64(t.Change))
		out = appendNumber(out, int64(t.keyEnd-last.keyEnd))
		out = appendNumber(out, int64(t.chunkEnd-last.chunkEnd))
		last = t
	}
	var end int64
	for _, chunk := range s.chunks {
		out = appendNumber(out, chunk.Offset-end)
		out = appendNumber(out, int64(chunk.Length))
		out = appendNumber(out, int64(chunk.File))
		out = appendNumber(out, int64(chunk.Target))
		out = appendNumber(out, int64(chunk.Section))
		out = appendNumber(out, int64(chunk.Part))
		end = chunk.Offset + int64(chunk.Length)
	}
	return out
}

func readStaged(c *cursor) *Staged {
	s := &Staged{}
	s.Run = string(c.text())
	for range c.count() {
		s.Files = append(s.Files, File{Name: string(c.text()), Flow: int(c.number())})
	}
	s.keys = bytes.Clone(c.text())
	transactions := c.count()
	chunks := c.count()
	s.Transactions = make([]Transaction, transactions)
	s.chunks = make([]Chunk, chunks)
	var t Transaction
	for i := range s.Transactions {
		t.Number += c.number()
		t.Line += c.number()
		parts := c.number()
		t.Parts = int32(parts >> 3)
		t.Change = Change(parts & 7)
		t.keyEnd += int32(c.number())
		t.chunkEnd += int32(c.number())
		s.Transactions[i] = t
	}
	var end int64
	for i := range s.chunks {
		chunk := &s.chunks[i]
		chunk.Offset = end + c.number()
		chunk.Length = int32(c.number())
		chunk.File = int32(c.number())
		chunk.Target = int32(c.number())
		chunk.Section = int32(c.number())
		chunk.Part = int32(c.number())
		end = chunk.Offset + int64(chunk.Length)
	}
	return s
}
