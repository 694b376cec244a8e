package activities

import (
	"fmt"
	"regexp"
	"strings"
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
func ChildOf(in UnitInput) Child { return ChildAmong(in, 0) }

// ChildAmong is ChildOf with the document's number of transactions in the summary, so that its page shows progress.
func ChildAmong(in UnitInput, total int64) Child {
	unit := in.Unit
	ofTotal := ""
	if total > 0 {
		ofTotal = fmt.Sprintf(" of %d", total)
	}
	if unit.Count > 1 {
		last := unit.First + unit.Count - 1
		return Child{
			ID:       fmt.Sprintf("%s-%d..%d", in.Document, unit.First, last),
			Workflow: "Pack",
			Summary:  fmt.Sprintf("Transactions %d to %d%s", unit.First, last, ofTotal),
		}
	}
	child := Child{
		ID:       fmt.Sprintf("%s-%d", in.Document, unit.First),
		Workflow: "Transaction",
		Summary:  fmt.Sprintf("Transaction %d%s", unit.First, ofTotal),
	}
	key := strings.Trim(notPlain.ReplaceAllString(unit.Key, "-"), "-")
	if key != "" {
		child.ID += "-" + key
		child.Summary += ", key " + key
	}
	return child
}

// unitOfChild undoes ChildOf, but for the key. It reports false for an id that is not a child's.
func unitOfChild(document, id string) (unit Unit, ok bool) {
	var last int64
	numbers, _ := fmt.Sscanf(strings.TrimPrefix(id, document+"-"), "%d..%d", &unit.First, &last)
	unit.Count = max(last-unit.First, 0) + 1
	return unit, numbers > 0
}
