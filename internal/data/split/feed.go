package split

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/table"
	"example.com/tranche/internal/store"
)

const (
	// PauseBytes is how much of the input a feeder reads between two calls of Indexer.Pause.
	PauseBytes = 1 << 20
	// checkpointBytes is how much of the input is indexed between two checkpoints.
	checkpointBytes = 64 << 20
)

// Tag is a start or end tag, in any format.
type Tag struct {
	Name     *record.Name
	Attrs    []record.Attr
	Bindings []record.Binding
	// Text is what stands between the previous tag and this one.
	Text []byte
	// From and To are the tag's own offsets.
	From, To int64
}

// Feeder is a format's side of one attempt at an index. The indexer asks about the tag in hand only where it needs to.
type Feeder interface {
	// Feed reads the input, gives its tags to x, and returns its size. saved is nil at the start of a document, and
	// else what Save returned for the checkpoint to go on from. open reads the input from an offset to its end.
	Feed(ctx context.Context, x *Indexer, saved json.RawMessage, open func(offset int64) io.Reader) (size int64, err error)
	// Save returns all that Feed needs to go on from the present pause.
	Save() (json.RawMessage, error)
	// Line is the line of the tag in hand.
	Line() int64
	// Blank reports whether only white space and comments stand before the tag in hand, since the previous one.
	Blank() bool
	// Entry returns what the format's reader needs to begin a slice just before the tag in hand.
	Entry() []byte
	// Faulty reports whether the transaction in hand is invalid, apart from what is in its lines.
	Faulty() bool
}

// Job is one attempt at an index.
type Job struct {
	Store  store.Store
	Folder string
	// Open reads the input from an offset to its end.
	Open func(offset int64) io.Reader
	// Progress is called about once a megabyte, and at the end.
	Progress func(bytes, transactions int64)
}

// Write writes the index of a document, or goes on from its last checkpoint. A document that cannot be read is a
// *problem.Refusal.
func (p *Plan) Write(ctx context.Context, job Job, feeder Feeder) error {
	done, err := table.Finished(ctx, job.Store, job.Folder)
	if err != nil {
		return err
	}
	if done {
		return nil
	}
	x := &Indexer{plan: p, job: job, feeder: feeder}
	x.writer, err = table.Resume(ctx, job.Store, job.Folder, &x.progress)
	if err != nil {
		return err
	}
	defer func() { _ = x.writer.Close() }() // an error that matters has come from Finish
	x.begin()
	if p.records != nil {
		x.Census = nil
	}
	if x.Census != nil {
		x.Census.ready(p)
	}
	size, err := feeder.Feed(ctx, x, x.Format, job.Open)
	if err != nil {
		return err
	}
	job.Progress(size, x.Transactions)
	if x.refusal != nil {
		return x.refusal
	}
	x.closeGap(0, size)
	x.endRun()
	return x.writer.Finish(ctx, x.Manifest)
}

// Pause reports progress, and writes a checkpoint if one is due. The feeder calls it between two tags about once in
// PauseBytes, at the same places in every attempt, and stops if it fails.
func (x *Indexer) Pause(ctx context.Context, offset int64) error {
	if x.refusal != nil {
		return x.refusal
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if offset-x.Offset >= checkpointBytes || x.writer.Full() {
		if err := x.checkpoint(ctx, offset); err != nil {
			return err
		}
	}
	x.job.Progress(offset, x.Transactions)
	return nil
}

func (x *Indexer) checkpoint(ctx context.Context, offset int64) error {
	state, err := x.feeder.Save()
	if err != nil {
		return fmt.Errorf("saving the state of the index: %w", err)
	}
	x.endRun()
	x.Format = state
	x.Offset = offset
	saved := x.progress
	saved.Frames = x.Frames[:x.Depth+1]
	return x.writer.Checkpoint(ctx, saved)
}

// Fail ends the attempt with an error, at the next pause. The first error or refusal counts.
func (x *Indexer) Fail(err error) {
	if x.refusal == nil {
		x.refusal = err
	}
}

// Failed reports whether Fail or Refuse has been called.
func (x *Indexer) Failed() bool { return x.refusal != nil }

// CutsParts reports whether transactions are cut into parts.
func (x *Indexer) CutsParts() bool { return x.plan.partSize > 0 }

// SetDeclaration gives the open transaction its Transaction.Declaration.
func (x *Indexer) SetDeclaration(declaration int64) { x.Current.Declaration = declaration }

// CheckNames is called at the end of a document of elements. It lists the document's names in the manifest, and raises
// doubts about elements that look like transactions which the flow would miss. validated says that a schema has
// vouched for the spelling of all names but the root's.
func (x *Indexer) CheckNames(validated bool) {
	c := x.Census
	if c == nil { // a checkpoint of the first release has none after the first transaction
		return
	}
	if x.Transactions == 0 && (!validated || c.Reached == 0) {
		x.WrongPath = c.wrongPath()
	}
	for _, sentence := range slices.Concat(c.lookalikes(), c.unclaimedAmounts(), c.nearMisses()) {
		x.Doubt("%s", sentence)
	}
	x.Names = c.names()
}

// AppendOwn adds a row to the table that is the format's own. Keys must rise. See Index.SeekOwn.
func (x *Indexer) AppendOwn(key int64, row table.Row) { x.writer.Append(x.plan.ownTable(), key, row) }
