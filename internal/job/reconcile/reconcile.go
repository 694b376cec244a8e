// Package reconcile compares the transactions of a file with the records that a web service lists, to find what must be
// inserted, updated or deleted. Each record of either side is reduced to its key and a digest of its fields (rows.go,
// reply.go, shape.go). These go to disk (spill.go) and are matched by key (join.go), so memory grows with neither side.
//
// It promises that a record counts as absent only after a complete listing. If the listing fails, changes while it is
// read, repeats a page or never ends, the comparison returns *Stopped and no result.
package reconcile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
)

// These verdicts take the place of a change for a transaction that cannot be compared.
const (
	RepeatedKey ledger.Change = 0x10 + iota
	NoKey
)

// Stopped says why the comparison could not be finished. It may quote a key, so it does not belong in Temporal.
type Stopped struct{ Reason string }

func (s *Stopped) Error() string { return s.Reason }

func stop(format string, args ...any) error { return &Stopped{fmt.Sprintf(format, args...)} }

// Result is what a comparison found.
type Result = document.Findings

// Comparison is one file against one listing. Give it every transaction through Rows, then call Compare.
type Comparison struct {
	flow     *flow.Flow
	settings *Settings
	rows     int64
	lister   *lister

	mutex sync.Mutex
	shape *shape
	// keyless counts the transactions without a key.
	keyless int64
	// fields counts the fields that the file has beyond those that the flow names.
	fields int

	// file and listed hold the two sides, partitioned by key.
	file, listed spill
	// verdicts holds the change of each transaction that is not unchanged, partitioned by its number.
	verdicts spill
	// deletes holds the keys that only the listing has, all in partition 0.
	deletes spill
}

// New begins the comparison of a file with a number of transactions. It uses no network. Its errors are *flow.Error.
func New(f *flow.Flow, rows int64) (*Comparison, error) {
	l, err := newLister(Of(f), rows)
	if err != nil {
		return nil, err
	}
	return &Comparison{flow: f, settings: Of(f), rows: rows, lister: l, shape: newShape(f)}, nil
}

// Check reports the mistakes in a flow that New would. A flow that does not reconcile has none.
func Check(f *flow.Flow) (err error) {
	if Of(f) != nil {
		_, err = newLister(Of(f), 0)
	}
	return err
}

// Close frees the disk and the connections.
func (c *Comparison) Close() error {
	return errors.Join(c.file.reset(), c.listed.reset(), c.verdicts.reset(), c.deletes.reset(), c.lister.close())
}

// maxListingAttempts is how often Compare reads a listing that changes while it is being read.
const maxListingAttempts = 3

// Compare reads the listing and decides every change. It calls progress with the number of records read so far, and
// stops if that returns an error.
func (c *Comparison) Compare(ctx context.Context, v *flow.Variables, progress func(records int64) error) (Result, error) {
	if err := c.shape.requireFields(c.settings.Compare, c.rows > c.keyless); err != nil {
		return Result{}, err
	}
	c.lister.shape = c.shape
	c.lister.variables = v
	c.lister.progress = progress
	for try := 1; ; try++ {
		result, err := c.compareOnce(ctx)
		shifted, ok := errors.AsType[shiftedError](err)
		if !ok {
			return result, err
		}
		if try == maxListingAttempts {
			return Result{}, stop("in %d tries the listing never held still: %s", try, shifted)
		}
	}
}

// shiftedError says how a listing changed while it was being read. Reading it again may succeed.
type shiftedError string

func (u shiftedError) Error() string { return string(u) }

func (c *Comparison) compareOnce(ctx context.Context) (Result, error) {
	if err := errors.Join(c.listed.reset(), c.verdicts.reset(), c.deletes.reset()); err != nil {
		return Result{}, err
	}
	listing, err := c.lister.read(ctx, &c.listed)
	if err != nil {
		return Result{}, err
	}
	spec := c.settings
	if listing.keyless > 0 && listing.keyless == listing.records {
		return Result{}, stop("none of the %d listed records has the key %s; check reconcile.key and reconcile.items", listing.records, spec.Key)
	}
	j, err := c.match(ctx, listing)
	if err != nil {
		return Result{}, err
	}
	result := Result{ChangeCounts: j.ChangeCounts, Listed: listing.records - listing.keyless}
	note := func(format string, args ...any) { result.Notes = append(result.Notes, fmt.Sprintf(format, args...)) }
	if listing.keyless > 0 {
		note("%d listed records have no %s, and were left alone", listing.keyless, spec.Key)
	}
	unknown := c.keyless + j.doubtful
	if unknown > 0 && result.Delete > 0 {
		note("%d deletes were left out, because %d invalid transactions have no readable key and may be those records", result.Delete, unknown)
		err = c.deletes.reset()
		result.Delete = 0
	}
	for _, path := range c.shape.neverListed("") {
		if result.Update > 0 {
			note("no listed record has the field %s, so it differs wherever the file has a value; if the listing never shows it, leave it out of reconcile.compare", path)
		}
	}
	return result, err
}

// match joins the two sides. If the listing missed a record, because it moved between two pages or a page was empty by
// mistake, that record would be inserted again or escape its delete. So as soon as an insert or a delete is possible,
// match reads the listing a second time, alongside the join, to verify it.
func (c *Comparison) match(ctx context.Context, listing *listing) (*join, error) {
	spec := c.settings
	group, ctx := errgroup.WithContext(ctx)
	verify := sync.OnceFunc(func() {
		if spec.Pages != nil && spec.Pages.Verify {
			group.Go(func() error { return c.lister.verify(ctx, listing) })
		}
	})
	if spec.Deletes {
		verify()
	}
	j := &join{Comparison: c, slotOf: map[string]int{}, onUnlisted: verify}
	group.Go(func() error { return j.run(ctx) })
	return j, group.Wait()
}

// WriteChanges writes one byte for each of the file's transactions: a ledger.Change, RepeatedKey or NoKey. An invalid
// transaction is an insert or an update, which is what it needs if a corrected flow makes it valid.
func (c *Comparison) WriteChanges(w io.Writer) error {
	var changes []byte
	for part, first := 0, int64(1); first <= c.rows; part, first = part+1, first+c.span() {
		changes = slices.Grow(changes[:0], int(c.span()))[:min(c.span(), c.rows-first+1)]
		for i := range changes {
			changes[i] = byte(ledger.Unchanged)
		}
		err := c.verdicts.each(uint8(part), func(e *entry) error {
			changes[e.number-first] = byte(e.digest)
			return nil
		})
		if err != nil {
			return err
		}
		if _, err := w.Write(changes); err != nil {
			return fmt.Errorf("writing the changes: %w", err)
		}
	}
	return nil
}

// span is the number of consecutive transactions whose verdicts share a partition.
func (c *Comparison) span() int64 { return c.rows/partitions + 1 }

// EachDelete visits the keys of the records to delete. A key is valid during the call only.
func (c *Comparison) EachDelete(visit func(key []byte) error) error {
	return c.deletes.each(0, func(e *entry) error { return visit(e.key) })
}
