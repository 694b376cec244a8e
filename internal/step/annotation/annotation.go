// Package annotation is how a job tells the core about single transactions: what each one changes, which to skip, which
// targets each is for, and which to add to those of the input. A job registers an Annotator while it is initialised.
//
// A flow that no job annotates gets None, which adds no work to the pass that maps its transactions.
package annotation

import (
	"context"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
)

// Annotations is what a job says about the transactions of one unit, each by its number. All but Change may be nil.
type Annotations struct {
	// Change is what a transaction does to its record.
	Change func(number int64) ledger.Change
	// Skip says that a transaction is for no target, so that it need not even be read.
	Skip func(number int64) bool
	// SkippedTargets has a bit for each target that must not get a transaction.
	SkippedTargets func(number int64) uint64
	// Problems makes a transaction invalid by returning any.
	Problems func(number, line int64, key []byte) []problem.Problem
	// Deletes is set for a unit that is not in the input. It visits the keys of the deletes that the job has added.
	Deletes func(visit func(number int64, key []byte) error) error
}

// Annotator is a job's part in mapping. All but Applies and Annotate may be nil.
type Annotator struct {
	// Applies reports whether a flow has the job.
	Applies func(*flow.Flow) bool
	// Annotate must say the same whenever it is asked about a unit, since staged bytes may be made again.
	Annotate func(ctx context.Context, d *document.Document, input *pipeline.Document, unit pipeline.Unit) (Annotations, error)
	// Undecided is set if Annotate has to wait for the job's gate. It lists what a transaction of the input may turn
	// out to be.
	Undecided []ledger.Change
	// Units cuts a document into units, in place of the input's own Units.
	Units func(ctx context.Context, d *document.Document, input *pipeline.Document, query UnitQuery) ([]pipeline.Unit, error)
	// Findings reads again what the job's gate has recorded, in case that record is damaged.
	Findings func(ctx context.Context, d *document.Document) (document.Findings, error)
}

// UnitQuery asks for up to Limit units, from the one that begins with the transaction From.
type UnitQuery struct {
	From  int64
	Limit int
	// Packed says that a unit is a pack of transactions, and not a single one.
	Packed bool
	// Actual counts the transactions, with those that the job has added.
	Actual int64
	// HasFindings says that the job's gate has recorded its findings.
	HasFindings bool
}

// None is the annotator of a flow without a job.
var None = Annotator{
	Annotate: func(context.Context, *document.Document, *pipeline.Document, pipeline.Unit) (Annotations, error) {
		return All(ledger.NoChange), nil
	},
}

// All gives every transaction the same change.
func All(change ledger.Change) Annotations {
	return Annotations{Change: func(int64) ledger.Change { return change }}
}

var annotators []Annotator

// Register adds a job's annotator. Call it while the package is initialised.
func Register(annotator Annotator) { annotators = append(annotators, annotator) }

// For returns the annotator of a flow.
func For(f *flow.Flow) Annotator {
	for _, annotator := range annotators {
		if annotator.Applies(f) {
			return annotator
		}
	}
	return None
}
