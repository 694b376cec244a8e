package send

import (
	"context"
	"time"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/step/delivery"
)

// awaitEarlier keeps an ordered target's documents in order of arrival. A held document stands aside.
func (s *Step) awaitEarlier(ctx context.Context, d *document.Document) error {
	id, position, err := d.Ahead(ctx)
	if err != nil || id == "" {
		return err
	}
	// The further back a document is, and the longer the target has been down, the less often it asks.
	delay := max(time.Duration(min(position+1, 50))*200*time.Millisecond, min(s.orderedOutage(d.Flow)/10, time.Minute))
	return &delivery.Later{Delay: delay, Reason: "waiting for " + id + ", which arrived earlier"}
}

// orderedOutage is how long an ordered target of a flow has been failing. No document can go on meanwhile.
func (s *Step) orderedOutage(flow string) (longest time.Duration) {
	for _, receiver := range s.Flows.Receivers() {
		if receiver.Flow.Name == flow && receiver.Flow.Revision.Plan.Ordered(receiver.Output) && !receiver.FailingSince.IsZero() {
			longest = max(longest, time.Since(receiver.FailingSince))
		}
	}
	return longest
}
