package document

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/store"
)

func indexFolder(payloads string, revision Revision) string {
	return payloads + "/index-" + revision.Hash[:16]
}

// reader opens the indexed input under one revision of the flow.
func (d *Document) reader(ctx context.Context, number int) (*pipeline.Document, error) {
	f, err := d.flowAt(ctx, number)
	if err != nil {
		return nil, err
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if reader := d.readers[number]; reader != nil {
		return reader, nil
	}
	// The reader is shared and outlives this call. The collector closes its input once it has left the cache.
	reader, err := d.open(context.WithoutCancel(ctx), f)
	if err != nil {
		return nil, err
	}
	if err := d.checkNumbering(ctx, reader); err != nil {
		return nil, err
	}
	d.readers[number] = reader
	return reader, nil
}

// checkNumbering stops a document whose index was made again and now has other transactions than the ledger knows by
// number. That can happen when a later release splits an irregular file more carefully.
func (d *Document) checkNumbering(ctx context.Context, reader *pipeline.Document) error {
	summary, err := store.ReadJSON[pipeline.Summary](ctx, d.engine.Store, d.mark(markSummary))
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

func (d *Document) open(ctx context.Context, f *Flow) (*pipeline.Document, error) {
	input, err := d.Input(ctx)
	if err != nil {
		return nil, err
	}
	source := pipeline.Source{Input: input, Encoding: d.Encoding, Store: d.engine.Store, Folder: indexFolder(d.Payloads, f.revision), Document: d.ID}
	reader, err := f.Pipeline.Open(ctx, source)
	if !errors.Is(err, fs.ErrNotExist) {
		return reader, err
	}
	// An index follows from the input and the flow, so one that another release laid out differently is made again.
	if err := d.index(ctx, f, nil); err != nil {
		return nil, err
	}
	return f.Pipeline.Open(ctx, source)
}

// Input opens the stored input, which is UTF-8.
func (d *Document) Input(ctx context.Context) (store.Object, error) {
	input, err := d.engine.Store.Open(ctx, inputName(d.Payloads))
	if err != nil {
		return nil, store.MustExist(inputName(d.Payloads), err)
	}
	if input.Size() != d.Size {
		_ = input.Close()
		return nil, &store.Damage{Name: inputName(d.Payloads), Cause: fmt.Sprintf("has %d bytes in place of %d", input.Size(), d.Size)}
	}
	return input, nil
}

func inputName(payloads string) string { return payloads + "/input" }

func (d *Document) forgetReaders() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	clear(d.readers)
}

// index runs the streaming pass under a flow, from its last checkpoint.
func (d *Document) index(ctx context.Context, f *Flow, progress func(bytes, transactions int64)) error {
	input, err := d.Input(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = input.Close() }()
	return f.Pipeline.Index(ctx, d.engine.Store, indexFolder(d.Payloads, f.revision), readerFrom(input), progress)
}

func readerFrom(input store.Object) func(offset int64) io.Reader {
	return func(offset int64) io.Reader { return io.NewSectionReader(input, offset, input.Size()-offset) }
}
