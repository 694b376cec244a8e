package send

import (
	"context"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/ledger"
)

// admitAtOnce is how many transactions are admitted between two looks at their target. It is a little more than the
// window of a document's children, so each look comes after some of those admitted before have had a try.
const admitAtOnce = 75

// Admit returns how many of a document's units, from a transaction on and up to a limit, may get their workflows now.
//
// Under `fanout: auto`, if all that a transaction's own workflow could do is wait for a target that is down, it is
// cheaper to start it afterwards, and Admit returns a *delivery.Later. The first transactions are always admitted, so
// the document has messages to probe with, and to give up by.
func (s *Step) Admit(ctx context.Context, d *document.Document, state document.State, from int64, limit int) (int, error) {
	summary, err := d.Summary(ctx, state)
	if err != nil || !input.HasChoice(d, summary.Actual) || input.IsPacked(d, summary) {
		return limit, err
	}
	plan, err := d.PlanIn(ctx, state)
	if err != nil {
		return 0, err
	}
	only := ledger.Output{Kind: ledger.Target}
	if len(plan.Targets) != 1 || plan.Rejects || plan.Notify || plan.NeedsWholeDocument(only) {
		return limit, nil
	}
	limit = min(limit, admitAtOnce)
	if from == 1 {
		return limit, nil
	}
	f, err := s.Flows.At(ctx, d, state.Flow)
	if err != nil {
		return 0, err
	}
	if limiter := f.Limiter(only); limiter != nil {
		return limit, limiter.AwaitOutage(d.ID)
	}
	return limit, nil
}
