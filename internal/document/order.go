package document

import (
	"context"
	"slices"

	"example.com/tranche/internal/document/ack"
)

// Ahead returns the id of the nearest earlier document that an ordered target must get first, or "", and its position
// among the flow's open documents. A held document stands aside.
func (d *Document) Ahead(ctx context.Context) (id string, position int, err error) {
	earlier, err := d.EarlierOpenIDs(ctx)
	if err != nil {
		return "", 0, err
	}
	for position, id := range slices.Backward(earlier) {
		other, err := d.catalog.StatusOf(ctx, id)
		if err != nil {
			return "", 0, err
		}
		if (other.Unmapped || other.HasOrdered()) && other.Phase() == ack.Running {
			return id, position, nil
		}
	}
	return "", 0, nil
}

// HasOrdered reports whether any transaction is pending at an ordered target.
func (s *Status) HasOrdered() bool {
	for i, target := range s.Plan.Targets {
		if target.Ordered && s.Targets[i].Pending > 0 {
			return true
		}
	}
	return false
}
