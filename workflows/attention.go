package workflows

import (
	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

// NeedsAttention is open for as long as a document needs a person, so that one search finds all such documents. It is
// started and removed by activities.Display. A person who cancels it only takes the document off that list.
func NeedsAttention(ctx workflow.Context, _ activities.Attention) error {
	return workflow.Await(ctx, func() bool { return false })
}
