// Package reconcile compares a file's transactions with the records that a web service lists, by key and by the type
// of each mapped field. Both sides are reduced to a key and a digest and spilled to disk, so memory grows with neither.
// It promises that a record counts as absent only after a listing that is whole: one that fails, shifts, repeats or
// never ends gives *Stopped and no result.
package reconcile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
)

// Verdicts on transactions that cannot be compared. They stand where a change would.
const (
	RepeatedKey ledger.Change = 0x10 + iota
	NoKey
)

// Stopped says why the comparison could not be finished. It may quote a key, so it does not belong in Temporal.
type Stopped struct{ Reason string }

func (s *Stopped) Error() string { return s.Reason }

func stop(format string, args ...any) error { return &Stopped{fmt.Sprintf(format, args...)} }

// Result is what a comparison found.
type Result struct {
	ledger.ChangeCounts
	// Listed is the number of records with a key in the listing.
	Listed int64
	Notes  []string `json:",omitempty"`
}

// Comparison is one file against one listing. Give it every transaction through Rows, then call Compare.
type Comparison struct {
	flow   *flow.Flow
	rows   int64
	lister *lister

	mutex sync.Mutex
	shape *shape
	// keyless counts transactions without a key, and fields the shape's fields that the flow does not name.
	keyless int64
	fields  int

	file, listed, verdicts, deletes spill
}

// New begins the comparison of a file with a number of transactions. It uses no network. Its errors are *flow.Error.
func New(f *flow.Flow, rows int64) (*Comparison, error) {
	l, err := newLister(f.Reconcile, rows)
	return &Comparison{flow: f, rows: rows, lister: l, shape: newShape(f)}, err
}

// Check finds what New would of a flow, which may have no reconcile key.
func Check(f *flow.Flow) (err error) {
	if f.Reconcile != nil {
		_, err = newLister(f.Reconcile, 0)
	}
	return err
}

// Close frees the disk and the connections.
func (c *Comparison) Close() error {
	return errors.Join(c.file.reset(), c.listed.reset(), c.verdicts.reset(), c.deletes.reset(), c.lister.client.Close())
}

// mostListings is how often a listing that shifts is begun anew.
const mostListings = 3

// Compare reads the listing and decides every change. Progress hears the number of records read, and may end the work
// with an error.
func (c *Comparison) Compare(ctx context.Context, v *flow.Variables, progress func(records int64) error) (Result, error) {
	if err := c.shape.settle(c.flow.Reconcile.Compare, c.rows > c.keyless); err != nil {
		return Result{}, err
	}
	c.lister.shape = c.shape
	c.lister.variables = v
	c.lister.progress = progress
	for try := 1; ; try++ {
		result, err := c.compareOnce(ctx)
		if shifted, ok := errors.AsType[unsteady](err); !ok {
			return result, err
		} else if try == mostListings {
			return Result{}, stop("in %d tries the listing never held still: %s", try, shifted)
		}
	}
}

// unsteady says how a listing shifted, which the next try may not see.
type unsteady string

func (u unsteady) Error() string { return string(u) }

func (c *Comparison) compareOnce(ctx context.Context) (Result, error) {
	if err := errors.Join(c.listed.reset(), c.verdicts.reset(), c.deletes.reset()); err != nil {
		return Result{}, err
	}
	listing, err := c.lister.read(ctx, &c.listed)
	if err != nil {
		return Result{}, err
	}
	spec := c.flow.Reconcile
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
	if unknown := c.keyless + j.doubtful; unknown > 0 && result.Delete > 0 {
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

// match joins the two sides. A record that slipped between two pages, or lay behind a page that was empty by mistake,
// would be inserted again or escape its delete. So the listing is verified beside the join as soon as either is possible.
func (c *Comparison) match(ctx context.Context, listing *listing) (*join, error) {
	spec := c.flow.Reconcile
	group, ctx := errgroup.WithContext(ctx)
	verify := sync.OnceFunc(func() {
		if spec.Pages != nil && spec.Pages.Verify {
			group.Go(func() error { return c.lister.verify(ctx, listing) })
		}
	})
	if spec.Deletes {
		verify()
	}
	j := &join{Comparison: c, places: map[string]int{}, absent: verify}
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
		err := c.verdicts.each(uint8(part), func(e entry) error {
			changes[e.number-first] = byte(e.digest)
			return nil
		})
		if err == nil {
			_, err = w.Write(changes)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// span is the number of consecutive transactions whose verdicts share a partition.
func (c *Comparison) span() int64 { return c.rows/partitions + 1 }

// EachDelete visits the keys of the records to delete. A key is valid during the call only.
func (c *Comparison) EachDelete(visit func(key []byte) error) error {
	return c.deletes.each(0, func(e entry) error { return visit(e.key) })
}
