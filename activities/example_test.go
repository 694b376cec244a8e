package activities_test

import (
	"fmt"

	"example.com/tranche/activities"
)

// ChildOf gives the id under which the web UI and the temporal command know the workflow of a transaction or a pack.
func ExampleChildOf() {
	document := activities.Ref{Document: "batch-3fa9c1d2e07b"}
	for _, unit := range []activities.Unit{
		{First: 146, Count: 1, Key: "INV/2024 17"},
		{First: 1, Count: 32768},
	} {
		child := activities.ChildOf(activities.UnitInput{Ref: document, Unit: unit})
		fmt.Println(child.Workflow, child.ID)
	}
	// Output:
	// Transaction batch-3fa9c1d2e07b-146-INV-2024-17
	// Pack batch-3fa9c1d2e07b-1..32768
}
