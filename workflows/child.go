package workflows

import (
	"fmt"
	"regexp"
	"strings"

	"example.com/tranche/activities"
)

// Child says how a unit's workflow is started.
type Child struct {
	// ID is made unique by the document and the transaction's number. The business key in it is only for people.
	ID string
	// Workflow is the workflow's type: Transaction or Pack.
	Workflow string
	// Summary is its label in the web UI.
	Summary string
}

// notPlain matches what is left out of a business key. The key is the sender's text, and the web UI puts ids in URLs
// and reads summaries as Markdown.
var notPlain = regexp.MustCompile(`[^\pL\pN]+`)

// ChildOf names a unit's workflow.
func ChildOf(in activities.UnitInput) Child {
	unit := in.Unit
	if unit.Count > 1 {
		last := unit.First + unit.Count - 1
		return Child{
			ID:       fmt.Sprintf("%s-%d..%d", in.Document, unit.First, last),
			Workflow: "Pack",
			Summary:  fmt.Sprintf("Transactions %d to %d", unit.First, last),
		}
	}
	child := Child{
		ID:       fmt.Sprintf("%s-%d", in.Document, unit.First),
		Workflow: "Transaction",
		Summary:  fmt.Sprintf("Transaction %d", unit.First),
	}
	key := strings.Trim(notPlain.ReplaceAllString(unit.Key, "-"), "-")
	if key != "" {
		child.ID += "-" + key
		child.Summary += ", key " + key
	}
	return child
}
