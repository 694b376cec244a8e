package ledger

import (
	"context"
	"slices"

	"example.com/tranche/internal/store"
)

// Publish commits a unit's staged transactions for a round. If another attempt was first, its record stands.
func (l *Ledger) Publish(ctx context.Context, first int64, round int, staged *Staged) error {
	return store.FirstWins(store.Put(ctx, l.store, l.name(first, "staged", round), staged.Encode()))
}

// Republish puts a unit's first record in the place of a damaged one.
func (l *Ledger) Republish(ctx context.Context, first int64, staged *Staged) error {
	return l.store.Replace(ctx, l.name(first, "staged", 0), staged.Encode())
}

// Staged reads a unit's latest staged transactions, or returns nil if it has published none.
func (l *Ledger) Staged(ctx context.Context, listing Listing) (*Staged, error) {
	if !listing.Published() {
		return nil, nil
	}
	name := l.name(listing.First, "staged", listing.last("staged"))
	data, err := l.store.Read(ctx, name)
	if err != nil {
		return nil, err
	}
	staged, err := DecodeStaged(data)
	if err != nil {
		return nil, &store.Damage{Name: name, Cause: "cannot be read, as " + err.Error()}
	}
	return staged, nil
}

// Encode returns the record.
func (s *Staged) Encode() []byte {
	out := appendText(beginFrame(make([]byte, 0, 256+len(s.keys)+8*len(s.Transactions)+8*len(s.chunks))), s.Run)
	out = appendNumber(out, int64(len(s.Files)))
	for _, file := range s.Files {
		out = appendNumber(appendText(out, file.Name), int64(file.Flow))
	}
	out = appendNumber(appendNumber(appendText(out, s.keys), int64(len(s.Transactions))), int64(len(s.chunks)))
	var last Transaction
	for _, t := range s.Transactions {
		out = appendNumber(appendNumber(out, t.Number-last.Number), t.Line-last.Line)
		out = appendNumber(out, int64(t.Parts)<<3|int64(t.Change))
		out = appendNumber(appendNumber(out, int64(t.keyEnd-last.keyEnd)), int64(t.chunkEnd-last.chunkEnd))
		last = t
	}
	var end int64
	for _, p := range s.chunks {
		out = appendNumber(appendNumber(appendNumber(out, p.Offset-end), int64(p.Length)), int64(p.File))
		out = appendNumber(appendNumber(appendNumber(out, int64(p.Target)), int64(p.Section)), int64(p.Part))
		end = p.Offset + int64(p.Length)
	}
	return endFrame(out)
}

// DecodeStaged reads what Encode wrote.
func DecodeStaged(data []byte) (*Staged, error) {
	body, _, err := cutFrame(data)
	if err != nil {
		return nil, err
	}
	c := cursor{data: body}
	s := NewStaged(0, 0)
	s.Run = string(c.text())
	for range c.count() {
		s.Files = append(s.Files, File{Name: string(c.text()), Flow: int(c.number())})
	}
	s.keys = append(s.keys, c.text()...)
	transactions := c.count()
	chunks := c.count()
	s.Transactions = slices.Grow(s.Transactions, transactions)[:transactions]
	s.chunks = slices.Grow(s.chunks, chunks)[:chunks]
	var t Transaction
	for i := range s.Transactions {
		t.Number += c.number()
		t.Line += c.number()
		parts := c.number()
		t.Parts, t.Change = int32(parts>>3), Change(parts&7)
		t.keyEnd += int32(c.number())
		t.chunkEnd += int32(c.number())
		s.Transactions[i] = t
	}
	var end int64
	for i := range s.chunks {
		p := &s.chunks[i]
		p.Offset, p.Length, p.File = end+c.number(), int32(c.number()), int32(c.number())
		p.Target, p.Section, p.Part = int32(c.number()), int32(c.number()), int32(c.number())
		end = p.Offset + int64(p.Length)
	}
	return s, c.err()
}
