package split

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/table"
	"example.com/tranche/internal/store"
)

// Index is a finished index. It is safe for concurrent use.
type Index struct {
	Manifest
	// NewReplayer is set by a format with Records, before the first view is made.
	NewReplayer func() Replayer

	plan   *Plan
	tables *table.Reader
	size   int64
}

// Open opens the index that was written with this plan, of an input of the given size.
func (p *Plan) Open(ctx context.Context, s store.Store, folder string, size int64) (*Index, error) {
	ix := &Index{plan: p, size: size}
	var err error
	ix.tables, err = table.Open(ctx, s, folder, &ix.Manifest)
	return ix, err
}

// Depth is the level of transactions.
func (ix *Index) Depth() int { return ix.plan.depth }

// Document is the group of level 0.
func (ix *Index) Document() Group { return Group{End: ix.size, First: 1, Count: ix.Transactions} }

// Total returns the sum of an amount over a group, if the first pass has found it. It has if the group holds all
// transactions, and each of them has a number there.
func (ix *Index) Total(slot int, g Group) (decimal.Decimal, bool) {
	if slot >= len(ix.Sums) || g.Count != ix.Transactions || ix.Sums[slot].Count != g.Count {
		return decimal.Decimal{}, false
	}
	return ix.Sums[slot].Total, true
}

// SeekOwn returns a walk that stands before the first row of the format's own table. See Indexer.AppendOwn.
func (ix *Index) SeekOwn() table.Cursor { return ix.tables.Seek(ix.plan.ownTable(), 0) }

// Entries walks the transactions.
type Entries struct {
	Transaction
	plan   *Plan
	cursor table.Cursor
	from   int64
	rest   table.Fields // of the run in hand
}

// Entries returns a walk that stands before the transaction with the given number.
func (ix *Index) Entries(from int64) Entries {
	return Entries{plan: ix.plan, cursor: ix.tables.Seek(transactionTable, from), from: from}
}

// Next moves to the next transaction. After false, see Err.
func (e *Entries) Next(ctx context.Context) bool {
	if len(e.rest) > 0 {
		e.readFollower()
		return true
	}
	if !e.cursor.Next(ctx) {
		return false
	}
	e.readFirst()
	for e.Number < e.from {
		e.readFollower()
	}
	return true
}

// Err is the store's error that stopped Next, if any.
func (e *Entries) Err() error { return e.cursor.Err() }

// Transaction returns one transaction.
func (ix *Index) Transaction(ctx context.Context, number int64) (Transaction, error) {
	var e Entries
	err := ix.MoveTo(ctx, &e, number)
	return e.Transaction, err
}

// MoveTo moves a walk, or a zero one, to a transaction. That is quickest if it is the next.
func (ix *Index) MoveTo(ctx context.Context, e *Entries, number int64) error {
	if e.plan == nil || number != e.Number+1 {
		*e = ix.Entries(number)
	}
	if !e.Next(ctx) || e.Number != number {
		return cmp.Or(e.Err(), fmt.Errorf("the document has no transaction %d", number))
	}
	return nil
}

// Group returns the first group of a level that ends after offset. It reports false if there is none.
func (ix *Index) Group(ctx context.Context, level int, offset int64) (Group, bool, error) {
	if level == 0 {
		return ix.Document(), offset < ix.size, nil
	}
	c := ix.tables.Seek(groupTable(level), offset+1)
	if !c.Next(ctx) {
		return Group{}, false, c.Err()
	}
	return readGroup(c.Key, c.Data), true, nil
}

// Gaps walks what a group holds apart from its transactions and its groups with transactions, each taken with its lead.
// At the level of transactions, it walks what one with several parts holds apart from its lines.
type Gaps struct {
	Range
	cursor table.Cursor
}

// Gaps returns a walk that stands before the first gap at or after an offset.
func (ix *Index) Gaps(level int, from int64) Gaps {
	return Gaps{cursor: ix.tables.Seek(gapTable(level), from)}
}

// Next moves to the next gap if that starts before the given offset. After false, see Err.
func (g *Gaps) Next(ctx context.Context, before int64) bool {
	ahead := g.cursor
	found := ahead.Next(ctx)
	if found && ahead.Key >= before {
		return false
	}
	g.cursor = ahead
	if found {
		g.From = ahead.Key
		g.To = ahead.Key + ahead.Data.Int()
	}
	return found
}

// Err is the store's error that stopped Next, if any.
func (g *Gaps) Err() error { return g.cursor.Err() }

// Boundaries walks the boundaries of a transaction with several parts.
type Boundaries struct{ cursor table.Cursor }

// Boundaries returns a walk that stands before the first boundary after an offset in a transaction.
func (ix *Index) Boundaries(after int64) Boundaries {
	return Boundaries{ix.tables.Seek(boundaryTable, after+1)}
}

// Next returns the next boundary. Do not call it after the one at the transaction's end.
func (m *Boundaries) Next(ctx context.Context) (Boundary, error) {
	if !m.cursor.Next(ctx) {
		return Boundary{}, cmp.Or(m.cursor.Err(), errLacking)
	}
	return readBoundary(m.cursor.Key, m.cursor.Data), nil
}

var errLacking = errors.New("the index lacks a row: it was written for another document or flow")
