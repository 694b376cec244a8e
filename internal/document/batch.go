package document

import (
	"context"
	"io"
	"maps"
	"slices"
	"sort"
	"sync"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/ledger"
)

// recordBatches puts every staged transaction that is in no batch into one. The barrier must be open.
func (d *Document) recordBatches(ctx context.Context, s *Standing) error {
	whole := s.fold.Whole
	byTarget := map[int]map[int]*ledger.Series{} // and by the flow that staged the members
	for _, target := range s.Unbatched {
		byTarget[target] = map[int]*ledger.Series{}
	}
	err := d.walkUnits(ctx, s, true, func(t ledger.Tally) bool { return len(t.Unbatched) > 0 }, func(unit *ledger.Unit) error {
		for target, byFlow := range byTarget {
			var series *ledger.Series
			for i := range unit.Transactions {
				pieces := unit.ChunksFor(i, target)
				for number, end := unit.Run(i); number < end && len(pieces) > 0; number++ {
					if whole.BatchOf(target, number) != 0 {
						continue
					}
					if staging := unit.Files[pieces[0].File].Flow; series == nil || series.Flow != staging {
						if byFlow[staging] == nil {
							byFlow[staging] = &ledger.Series{Target: target, Flow: staging, Max: s.Plan.Targets[target].Max}
						}
						series = byFlow[staging]
					}
					series.Add(number)
				}
			}
		}
		return nil
	})
	// One series a target and call: the next is numbered from a fresh fold, which shows if another attempt was first.
	for _, byFlow := range byTarget {
		if err == nil && len(byFlow) > 0 {
			err = d.Ledger.RecordSeries(ctx, whole, byFlow[slices.Min(slices.Collect(maps.Keys(byFlow)))])
		}
	}
	return err
}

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

// batch joins a batch's members as a stream, one unit in memory at a time.
func (c *composer) batch(series *ledger.Series, batch int64) (content, error) {
	if c.members == nil {
		_, units, err := c.document.Ledger.ListAll(c.ctx)
		if err != nil {
			return nil, err
		}
		c.members = &memberCursor{ledger: c.document.Ledger, units: units}
	}
	reader, err := c.document.reader(c.ctx, series.Flow)
	return func(w io.Writer, pieces *pieceReader) error {
		return reader.Join(c.ctx, w, series.Target, batch, func(yield func(pipeline.Piece, error) bool) {
			var staged *ledger.Staged
			for number := range series.MembersOf(batch) {
				if !staged.Holds(number) {
					var err error
					staged, err = c.members.unitOf(c.ctx, number)
					if err != nil {
						yield(pipeline.Piece{}, err)
						return
					}
				}
				if !pieces.yield(c.ctx, staged, number, staged.ChunksFor(int(number-staged.Transactions[0].Number), series.Target), yield) {
					return
				}
			}
		})
	}, err
}
