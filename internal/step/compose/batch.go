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

	mutex sync.Mutex
	last  *ledger.Staged
}

func (m *memberCursor) unitOf(ctx context.Context, number int64) (staged *ledger.Staged, err error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if !m.last.Holds(number) {
		after := sort.Search(len(m.units), func(i int) bool { return m.units[i].First > number })
		m.last, err = m.ledger.Staged(ctx, m.units[after-1])
	}
	return m.last, err
}

// batch joins a batch's members as a stream, with one unit in memory at a time.
func (c *Composer) batch(reader *pipeline.Document, series *ledger.Series, batch int64) (writeBody, error) {
	if c.members == nil {
		_, units, err := c.document.Ledger.ListAll(c.ctx)
		if err != nil {
			return nil, fmt.Errorf("listing the units of batch %d: %w", batch, err)
		}
		c.members = &memberCursor{ledger: c.document.Ledger, units: units}
	}
	return func(w io.Writer, from *chunks.Reader) error {
		return reader.Join(c.ctx, w, series.Target, batch, func(yield func(pipeline.Chunk, error) bool) {
			c.yieldMembers(from, series, batch, yield)
		})
	}, nil
}

func (c *Composer) yieldMembers(from *chunks.Reader, series *ledger.Series, batch int64, yield func(pipeline.Chunk, error) bool) {
	var staged *ledger.Staged
	for number := range series.MembersOf(batch) {
		if !staged.Holds(number) {
			var err error
			staged, err = c.members.unitOf(c.ctx, number)
			if err != nil {
				yield(pipeline.Chunk{}, err)
				return
			}
		}
		wanted := staged.ChunksFor(int(number-staged.Transactions[0].Number), series.Target)
		if !c.yieldChunks(from, staged, number, wanted, yield) {
			return
		}
	}
}
