package stage

import (
	"context"

	"golang.org/x/sync/semaphore"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/ledger"
)

// restagedAtOnce is the most transactions that a process has in memory to stage them again. That takes several records
// for each transaction of a unit, and a replay starts all of its units together.
const restagedAtOnce = 1 << 18

var restaging = semaphore.NewWeighted(restagedAtOnce)

// awaitRoom waits until there is memory to read the record of a unit that has published, and to stage it again. Unless
// it fails, the caller must call release.
func awaitRoom(ctx context.Context, unit pipeline.Unit, round ledger.Listing) (release func(), err error) {
	if !round.Published() || unit.Bytes <= SmallUnit || unit.Count == 1 {
		return func() {}, nil
	}
	weight := min(unit.Count, restagedAtOnce)
	if err := restaging.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	return func() { restaging.Release(weight) }, nil
}
