package pipeline

import (
	"cmp"
	"context"
	"strings"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/store"
)

const unitKeyBytes = 100

// Source is an input and its index.
type Source struct {
	// Input is UTF-8, from codec.Decode.
	Input store.Object
	// Encoding is how the input was saved.
	Encoding codec.Encoding
	Store    store.Store
	// Folder is where Index wrote.
	Folder string
	// Document is the expression variable, and Subfolder the variable folder.
	Document, Subfolder string
	// PackLimit is the most transactions in a pack. Zero stands for DefaultPackLimit.
	PackLimit int64
	// Borrows lets the chunks of long rows refer to the input for their values. It must never change for a document.
	Borrows bool
}

// DefaultPackLimit keeps a pack small enough to have the records of all its messages in memory.
const DefaultPackLimit = 65_536

// Document is an indexed input, open for work. It does not own its Input, and needs no closing.
type Document struct {
	pipeline *Pipeline
	source   Source
	index    *split.Index
	format   format.Document

	tables     memo[struct{}, map[string]mapping.Table]
	lineTotals memo[int64, lineTotals]
	implied    memo[*check, map[int64]decimal.Decimal]
}

// Open opens an input that Index has finished, under the same flow. It is cheap. It fails with fs.ErrNotExist
// if there is no index that this program can read.
func (p *Pipeline) Open(ctx context.Context, source Source) (*Document, error) {
	index, err := p.plan.Open(ctx, source.Store, p.indexIn(source.Folder), source.Input.Size())
	if err != nil {
		return nil, err
	}
	opened, err := p.format.Open(index, source.Input)
	if err != nil {
		return nil, err
	}
	return &Document{pipeline: p, source: source, index: index, format: opened}, nil
}

// Unit is the work of one child workflow: consecutive transactions, numbered from 1.
type Unit struct {
	First int64 `json:"first"`
	Count int64 `json:"count"`
	Bytes int64 `json:"bytes"`
	// Slices is the number of independent calls of Map. It is 1 except for a big transaction with parts.
	Slices int `json:"slices"`
	// Key is set when Count is 1, and is cut to 100 bytes.
	Key string `json:"key,omitempty"`
}

// Units returns up to limit units, starting with the one whose First is from. Apart from Key, they depend only on the
// input and on read.format, transaction and parts. A pack holds a sixteenth of the input, within 256 KiB and 32 MiB,
// and at most Source.PackLimit transactions. A transaction bigger than a pack is alone.
func (d *Document) Units(ctx context.Context, packed bool, from int64, limit int) ([]Unit, error) {
	packs, err := d.index.Packs(ctx, packed, cmp.Or(d.source.PackLimit, DefaultPackLimit), from, limit)
	if err != nil {
		return nil, err
	}
	s := d.session()
	defer s.release()
	units := make([]Unit, len(packs))
	for i, pack := range packs {
		units[i] = Unit{First: pack.First.Number, Count: pack.Count, Bytes: pack.Bytes, Slices: 1}
		if pack.Count > 1 {
			continue
		}
		key, err := s.key(ctx, &pack.First)
		if err != nil {
			return nil, err
		}
		units[i].Slices = d.index.Slices(&pack.First)
		units[i].Key = UnitKey(key)
	}
	return units, nil
}

// UnitKey cuts a key to what a Unit holds.
func UnitKey(key []byte) string {
	return strings.ToValidUTF8(string(key[:min(len(key), unitKeyBytes)]), "")
}

// Keys visits every transaction's key in order, from the index. A key is valid during the call only.
func (d *Document) Keys(ctx context.Context, visit func(number int64, key []byte) error) error {
	return d.KeysWithLines(ctx, func(number, _ int64, key []byte) error { return visit(number, key) })
}

// KeysWithLines is Keys with each transaction's line.
func (d *Document) KeysWithLines(ctx context.Context, visit func(number, line int64, key []byte) error) error {
	s := d.session()
	defer s.release()
	entries := d.index.Entries(1)
	for entries.Next(ctx) {
		key, err := s.key(ctx, &entries.Transaction)
		if err != nil {
			return err
		}
		if err := visit(entries.Number, entries.Line, key); err != nil {
			return err
		}
	}
	return entries.Err()
}
