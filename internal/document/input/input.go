// Package input reads a stored document's transactions, through the index that one streaming pass makes of its input.
// It promises that a transaction keeps its number: an index that is made again must have as many as the first had.
package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/store"
)

// Progress hears how much of the input has been indexed.
type Progress func(bytes, transactions int64)

// Index runs the streaming pass under a flow, from its last checkpoint. Progress may be nil.
func Index(ctx context.Context, d *document.Document, f *flows.Flow, progress Progress) error {
	object, err := d.OpenInput(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = object.Close() }()
	return f.Pipeline.Index(ctx, d.Store(), d.Payloads.Index(f.Revision), From(object), progress)
}

// From lets the streaming pass read an object from any offset.
func From(object store.Object) func(offset int64) io.Reader {
	return func(offset int64) io.Reader { return io.NewSectionReader(object, offset, object.Size()-offset) }
}

// Reader reads an indexed input.
type Reader struct {
	*pipeline.Document
	object store.Object
}

// Close closes the input.
func (r Reader) Close() { _ = r.object.Close() } // It was only read.

// Open opens the input under a flow, for one caller, who must close it.
func Open(ctx context.Context, d *document.Document, f *flows.Flow) (Reader, error) {
	object, err := d.OpenInput(ctx)
	if err != nil {
		return Reader{}, err
	}
	indexed, err := openIndex(ctx, d, f, object)
	if err != nil {
		_ = object.Close()
		return Reader{}, err
	}
	return Reader{Document: indexed, object: object}, nil
}

func openIndex(ctx context.Context, d *document.Document, f *flows.Flow, object store.Object) (*pipeline.Document, error) {
	source := pipeline.Source{
		Input: object, Encoding: d.Encoding, Store: d.Store(), Folder: d.Payloads.Index(f.Revision),
		Document: d.ID, Subfolder: d.Folder, PackLimit: d.PackLimit, Borrows: d.Borrows,
	}
	indexed, err := f.Pipeline.Open(ctx, source)
	if !errors.Is(err, fs.ErrNotExist) {
		return indexed, err
	}
	// An index follows from the input and the flow, so one that another release laid out differently is made again.
	if err := Index(ctx, d, f, nil); err != nil {
		return nil, err
	}
	return f.Pipeline.Open(ctx, source)
}

// sharedReaders is the readers that this process keeps for one document.
type sharedReaders struct {
	mutex  sync.Mutex
	byFlow map[readerKey]*pipeline.Document
}

type readerKey struct {
	revision string
	// readOnly keeps a flow that cannot map apart from one that can.
	readOnly bool
}

// Shared returns the reader that all steps of this process use for a document under a flow. Nobody closes it: the
// garbage collector does, once the document has left the catalog's cache and the last step is done with it.
func Shared(ctx context.Context, d *document.Document, f *flows.Flow) (*pipeline.Document, error) {
	shared := document.Cached[sharedReaders](d)
	shared.mutex.Lock()
	defer shared.mutex.Unlock()
	key := readerKey{revision: f.Revision.Hash, readOnly: f.Use == flows.ToHandOver}
	known := shared.byFlow[key]
	if known != nil {
		return known, nil
	}
	reader, err := Open(context.WithoutCancel(ctx), d, f)
	if err != nil {
		return nil, err
	}
	if err := checkNumbering(ctx, d, reader.Document); err != nil {
		reader.Close()
		return nil, err
	}
	if shared.byFlow == nil {
		shared.byFlow = map[readerKey]*pipeline.Document{}
	}
	shared.byFlow[key] = reader.Document
	return reader.Document, nil
}

// Forget makes Shared open the input anew, for when it has been replaced.
func Forget(d *document.Document) {
	shared := document.Cached[sharedReaders](d)
	shared.mutex.Lock()
	defer shared.mutex.Unlock()
	clear(shared.byFlow)
}

// checkNumbering stops a document whose index was made again and now has other transactions than the ledger knows by
// number. That can happen when a later release splits an irregular file more carefully.
func checkNumbering(ctx context.Context, d *document.Document, reader *pipeline.Document) error {
	summary, err := store.ReadJSON[pipeline.Summary](ctx, d.Store(), d.FlagName(document.FlagSummary))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if summary.Actual != reader.Transactions() {
		return &problem.Permanent{Cause: fmt.Sprintf("the document was split into %d transactions, and this release reads %d in it",
			summary.Actual, reader.Transactions())}
	}
	return nil
}
