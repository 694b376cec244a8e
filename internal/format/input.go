package format

import (
	"context"
	"io"

	"example.com/tranche/internal/data/envelope"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/store"
)

// Compiled is a format as one flow describes it. The pipeline calls Records first, then CheckPath for every path of
// the flow, and then Prepare. From then on it must be safe for concurrent use.
type Compiled interface {
	// Records is nil unless the format feeds whole records to the index, and not elements.
	Records() split.Records
	// CheckPath notes that the flow reads what some steps from the document's top lead to. It fails if they can never match.
	CheckPath(steps []path.Step) error
	// Declares reports whether a schema declares every name on the way of steps from the document's top.
	Declares(steps []path.Step) bool
	// Prepare learns how the flow uses its documents. A mistake in the flow is a *flow.Error.
	Prepare(u Usage) error
	// Fit judges by the beginning of a text whether it is a document of the flow, for an inbox that flows share. It reads
	// no more than it needs, and at most about FitBytes. Its error is the reader's, or a *problem.Refusal, which means no.
	Fit(text io.Reader) (Fit, error)
	// NewFeeder returns what feeds one document to the index.
	NewFeeder() split.Feeder
	// Open opens a document whose index is finished.
	Open(index *split.Index, input store.Object) (Document, error)
	// NewReader returns a reader, which serves one document after another.
	NewReader(memory Memory) Reader
}

// Usage is how a flow uses its documents.
type Usage struct {
	// Plan is that of the index.
	Plan *split.Plan
	// Kinds has the path of each kind of transaction, and Line the path from there to a line of read.parts, or nil.
	Kinds []*path.Path
	Line  *path.Path
	// Named has every path of the flow, as steps from the document's top.
	Named [][]path.Step
	// Reads is what maps, rules and conditions read.
	Reads []Read
	// Converts says that whole records are copied into another format, which may need more facts about them.
	Converts bool
	// FromTransaction spells steps from the document's top as a path from the transaction that they lead through.
	FromTransaction func(steps []path.Step) string
}

// Read is a path that mapping runs. It is absolute, or starts at the transaction.
type Read struct {
	Path *path.Path
	At   flow.Position
	// Content is set if what is in a match is read, and All if more than the first match is.
	Content, All bool
	// Batch is set if it is read once for a message, and InGroup if once for a group of transactions.
	Batch, InGroup bool
}

// Document is an indexed document. It is safe for concurrent use.
type Document interface {
	// Doubts returns the places that can be read in two ways, apart from those that the index lists.
	Doubts(ctx context.Context) ([]string, error)
	// Notes tells of values that the flow may be meant to read, and does not.
	Notes() []string
	// BeginReject makes any edits that a transaction needs in order to be read in the same way when it stands alone.
	BeginReject(w *envelope.Writer)
	// Accepts reports whether a node of a view can hold a text.
	Accepts(v *split.View, node record.ID, text []byte) bool
	// Replace has a text written as the value of a node of a view.
	Replace(w *envelope.Writer, v *split.View, node record.ID, text []byte) error
}

// Reader builds records from the input, and validates them. It is not safe for concurrent use.
type Reader interface {
	// Open begins a piece of work on a document of the same Compiled. It may read ahead up to the given offset.
	Open(d Document, ahead int64)
	// Begin begins a transaction, or the slice of one that starts at a boundary.
	Begin(t *split.Transaction, from split.Boundary, validate bool) error
	// Read reads a part, or with nil the whole transaction, and adds at least what is in the shape to the view's tree.
	// With a nil shape it only has to validate. Past a limit it fails with a *SizeError.
	Read(ctx context.Context, view *split.View, p *Part, shape *Shape) (record.ID, error)
	// Owns reports whether a node of the latest part is in that part's own range.
	Owns(n *record.Node) bool
	// Problems is what validation has found since Begin.
	Problems() []problem.Problem
	// ValidatesSlices reports whether a transaction's slices can be validated apart.
	ValidatesSlices(t *split.Transaction) bool
	// LineOf returns the line of a node of the latest record. If that takes a read that fails, Err reports it.
	LineOf(where int64) int64
	// Err returns the first error that LineOf has met since Open.
	Err() error
}

// PassingReader is the Reader of a format that has the trait PassesThrough.
type PassingReader interface {
	Reader
	// PlainlyValid reports whether a glance at a transaction's bytes shows that it is valid, and that a path from it
	// has at most one value. After false the transaction is read in full.
	PlainlyValid(ctx context.Context, t *split.Transaction, key *path.Path) bool
	// Lift writes the ranges of the input that make up a transaction or a part, so that they mean the same without
	// what stands around them in the source.
	Lift(ctx context.Context, w io.Writer, input *store.Window, view *split.View, t *split.Transaction, ranges []split.Range) error
}

// RowReader is a Reader that can give the columns of a row without building a tree.
type RowReader interface {
	Reader
	// Choose says which columns of the open document ReadRow is to give. It reports false if it cannot.
	Choose(columns []record.Symbol) bool
	// ReadRow returns the chosen columns of a transaction, which are valid until the next call. It returns nil unless the
	// transaction is a single row in which Read would find no problem.
	ReadRow(ctx context.Context, t *split.Transaction) (*record.Row, error)
}

// Part is one part of a transaction that has several.
type Part struct {
	split.Boundary
	// End is that of its own range: its lines, and whatever else stands between its boundary and the next.
	End int64
}
