package workflows

import (
	"fmt"
	"regexp"
	"strings"

	"example.com/tranche/activities"
)

// Child is how a unit's workflow is started.
type Child struct {
	// ID rests on the document and the transaction's number alone. The key in it is for the reader.
	ID       string
	Workflow string
	Summary  string
}

// A key is the sender's text, and the web UI puts ids in URLs and reads summaries as Markdown.
var notPlain = regexp.MustCompile(`[^\pL\pN]+`)

// ChildOf names a unit's workflow.
func ChildOf(in activities.UnitInput) Child {
	unit := in.Unit
	if unit.Count > 1 {
		last := unit.First + unit.Count - 1
		return Child{fmt.Sprintf("%s-%d..%d", in.Document, unit.First, last), "Pack", fmt.Sprintf("Transactions %d to %d", unit.First, last)}
	}
	child := Child{fmt.Sprintf("%s-%d", in.Document, unit.First), "Transaction", fmt.Sprintf("Transaction %d", unit.First)}
	if key := strings.Trim(notPlain.ReplaceAllString(unit.Key, "-"), "-"); key != "" {
		child.ID = child.ID + "-" + key
		child.Summary = child.Summary + ", key " + key
	}
	return child
}
