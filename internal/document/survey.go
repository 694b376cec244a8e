package document

import (
	"context"
	"errors"

	"example.com/tranche/internal/ledger"
)

// Survey is what the settler has to do.
type Survey struct {
	ledger.Counts
	Actual int64
	Status string
	Routes []Route `json:",omitempty"`
}

const maxBatchings = 10

// Survey folds the ledger and, if the barrier is open, records the batches that wait behind it.
func (d *Document) Survey(ctx context.Context) (Survey, error) {
	for tries := 0; ; tries++ {
		s, err := d.Stand(ctx)
		if err != nil {
			return Survey{}, err
		}
		if s.BarrierOpen() && len(s.Unbatched) > 0 {
			// Only a replay beside this step calls for a further try. An error is at least shown, as a loop would not be.
			if tries == maxBatchings {
				return Survey{}, errors.New("transactions are still without a batch after their batches were recorded")
			}
			if err := d.recordBatches(ctx, s); err != nil {
				return Survey{}, err
			}
			continue
		}
		survey := Survey{Counts: s.Counts, Actual: s.Actual, Status: s.Status()}
		if s.BarrierOpen() {
			survey.Routes = routes(s.Plan, s.Tally, true)
		}
		return survey, d.markOpen(ctx)
	}
}
