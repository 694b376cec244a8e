package compose

import (
	"context"
	"fmt"
	"io"
	"sort"
	"sync"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document/chunks"
	"example.com/tranche/internal/ledger"
)

// memberCursor finds the units that hold a batch's members. It keeps the last, since batches follow each other.
type memberCursor struct {
	ledger *ledger.Ledger
	units  []ledger.Listing
	target int

	mutex sync.Mutex
	last  *ledger.Stretches
}

func (m *memberCursor) unitOf(ctx context.Context, number int64) (*ledger.Stretches, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.last != nil && m.last.Has(number) {
		return m.last, nil
	}
	var staged *ledger.Compact
	after := sort.Search(len(m.units), func(i int) bool { return m.units[i].First > number })
	if after > 0 {
		var err error
		staged, err = m.ledger.Compact(ctx, m.units[after-1])
		if err != nil {
			return nil, err
		}
	}
	if staged == nil || number >= m.units[after-1].First+staged.Count() {
		return nil, fmt.Errorf("transaction %d is in a batch, but the ledger has lost the record of its unit", number)
	}
	m.last = staged.Stretches(m.target)
	return m.last, nil
}

// batch joins a batch's members as a stream, with one unit in memory at a time.
func (c *Composer) batch(reader *pipeline.Document, whole *ledger.Unit, m ledger.Message) (writeBody, error) {
	series := seriesOf(c.output, whole, m)
	batch := m.Number
	if c.members == nil {
		units, err := c.listUnits(whole)
		if err != nil {
			return nil, fmt.Errorf("listing the units of batch %d: %w", batch, err)
		}
		c.members = &memberCursor{ledger: c.document.Ledger, units: units, target: series.Target}
	}
	return func(w io.Writer, from *chunks.Reader) error {
		return reader.Join(c.ctx, w, series.Target, batch, func(yield func(pipeline.Chunk, error) bool) {
			c.yieldMembers(from, series, batch, yield)
		})
	}, nil
}

// listUnits returns a listing that is no older than the batches of the whole, and so has all their members.
func (c *Composer) listUnits(whole *ledger.Unit) ([]ledger.Listing, error) {
	if c.Status != nil && ledger.Signature(c.Status.Whole.Only(c.output)) == ledger.Signature(whole.Listing) {
		return c.Status.Units, nil
	}
	_, units, err := c.document.Ledger.ListAll(c.ctx)
	return units, err
}

func (c *Composer) yieldMembers(from *chunks.Reader, series *ledger.Series, batch int64, yield func(pipeline.Chunk, error) bool) {
	var unit *ledger.Stretches
	for members := range series.MembersOf(batch) {
		for next := members.First; next < members.End(); next = unit.End() {
			if unit == nil || !unit.Has(next) {
				var err error
				unit, err = c.members.unitOf(c.ctx, next)
				if err != nil {
					yield(pipeline.Chunk{}, err)
					return
				}
			}
			for stretch := range unit.Of(members.Within(unit.Span)) {
				if !c.yieldStretch(from, unit.Runs, stretch, yield) {
					return
				}
			}
		}
	}
}
