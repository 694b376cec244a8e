package document

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/job/reconcile"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/delivery"
	"example.com/tranche/internal/store"
)

// Causes of a hold in a reconcile flow. A listing's has a number after it, so that each release is one more try.
const (
	HoldDeletes = "max_deletes"
	HoldListing = "listing-"
)

// markCompared holds a reconcile.Result.
const markCompared = "compared"

// Compare decides the change of each transaction of a reconcile flow, once and for all, and only then clears the
// document. It holds the document if the listing cannot be had, or if it would delete too much.
func (d *Document) Compare(ctx context.Context, progress func(listed int64)) error {
	control, err := d.Control(ctx)
	if err != nil || control.Ended() || control.Cleared() || control.Hold != "" {
		return err
	}
	f, err := d.flowAt(ctx, 1)
	if err != nil || f.Reconcile == nil {
		return err
	}
	err = d.compare(ctx, f, control, progress)
	if stopped, ok := errors.AsType[*reconcile.Stopped](err); ok {
		try := 1
		for control.has(markRelease + "." + HoldListing + strconv.Itoa(try)) {
			try++
		}
		_, err = d.Hold(ctx, HoldListing+strconv.Itoa(try), ack.NotCompared+stopped.Reason)
		return err
	}
	if errors.Is(err, delivery.ErrEnded) {
		return nil
	}
	if err != nil {
		return err
	}
	result, err := d.readResult(ctx)
	if err != nil {
		return err
	}
	if err := d.listDeletedKeys(ctx, result.Delete); err != nil {
		return err
	}
	if err := putMark(ctx, d, result, markCompared); err != nil {
		return err
	}
	if limit := f.Reconcile.MaxDeletes; limit.Exceeded(result.Delete, result.Listed) {
		reason := fmt.Sprintf("the file lacks %d of the %d listed records, and max_deletes is %s", result.Delete, result.Listed, limit)
		if held, err := d.Hold(ctx, HoldDeletes, reason); held || err != nil {
			return err
		}
	}
	return putMark(ctx, d, true, markCleared)
}

func (d *Document) compare(ctx context.Context, f *Flow, control Control, progress func(listed int64)) error {
	if there, err := d.engine.Store.Exists(ctx, changesName(d.Payloads)); there || err != nil {
		return err
	}
	if err := control.Halt(); err != nil {
		return err
	}
	summary, err := d.Summary(ctx, control)
	if err != nil {
		return err
	}
	c, err := reconcile.New(f.Flow, summary.Actual)
	if err != nil {
		return err
	}
	defer func() { _ = c.Close() }()
	if err := d.reduce(ctx, c); err != nil {
		return err
	}
	variables := &flow.Variables{Flow: d.Flow, Document: d.ID, Name: d.Name, Time: d.Submitted}
	result, err := c.Compare(ctx, variables, func(listed int64) error {
		progress(listed)
		return d.haltSending(ctx, false)
	})
	if err != nil {
		return err
	}
	return store.FirstWins(store.Write(ctx, d.engine.Store, changesName(d.Payloads), func(w io.Writer) error {
		return writeChanges(w, c, result)
	}))
}

// reduce gives every transaction to the comparison, a pack to each core.
func (d *Document) reduce(ctx context.Context, c *reconcile.Comparison) error {
	reader, err := d.reader(ctx, 1)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cap(d.engine.cores))
	for from := int64(1); err == nil; {
		var units []pipeline.Unit
		units, err = reader.Units(ctx, true, from, 1)
		if len(units) == 0 {
			break
		}
		from += units[0].Count
		group.Go(func() error {
			release, err := d.engine.takeCore(ctx)
			if err != nil {
				return err
			}
			defer release()
			rows := c.Rows()
			return errors.Join(reader.Canonicals(ctx, units[0], rows.Add), rows.Flush())
		})
	}
	if first := group.Wait(); first != nil {
		return first
	}
	return err
}

// writeChanges writes the one object that holds a comparison, so that two attempts cannot mix theirs: a byte for each
// transaction, deletes included; where each delete's key begins and the last ends; the keys; the result; and its length.
func writeChanges(w io.Writer, c *reconcile.Comparison, result reconcile.Result) error {
	out := bufio.NewWriterSize(w, 256<<10) // which keeps the first error of any write
	if err := c.WriteChanges(out); err != nil {
		return err
	}
	for range result.Delete {
		_ = out.WriteByte(byte(ledger.Delete))
	}
	var end uint64
	writeEnd := func(key []byte) error {
		end += uint64(len(key))
		_, err := out.Write(binary.LittleEndian.AppendUint64(out.AvailableBuffer(), end))
		return err
	}
	writeKey := func(key []byte) error {
		_, err := out.Write(key)
		return err
	}
	record, err := json.Marshal(result)
	if err := errors.Join(err, writeEnd(nil), c.EachDelete(writeEnd), c.EachDelete(writeKey)); err != nil {
		return err
	}
	_, _ = out.Write(binary.LittleEndian.AppendUint32(record, uint32(len(record))))
	return out.Flush()
}

func (d *Document) readResult(ctx context.Context) (result reconcile.Result, err error) {
	record, err := readTail(ctx, d.engine.Store, changesName(d.Payloads))
	if err != nil {
		return result, err
	}
	return result, json.Unmarshal(record, &result)
}

// compared returns what Compare found, or nil before that and in other flows.
func (d *Document) compared(ctx context.Context, control Control) (*reconcile.Result, error) {
	if !control.has(markCompared) {
		return nil, nil
	}
	return store.ReadJSON[*reconcile.Result](ctx, d.engine.Store, d.mark(markCompared))
}

// awaitsListing reports whether the document is held because it could not be compared.
func (c Control) awaitsListing() bool { return strings.HasPrefix(c.Hold, HoldListing) }
