package flat

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Rows with one value at read.group_by must stand together, or one transaction would be sent as two. While the values
// rise or fall, none can come again. Otherwise the index is searched, which holds a hash of each group's value.

const (
	// hashesAtOnce is the number of hashes that one pass over the index sorts, at 8 bytes each.
	hashesAtOnce = 4 << 20
	// maxReturns is the number of returning values that are named, and shownBytes how much of each.
	maxReturns = 3
	shownBytes = 60
)

// groupOrder is the orders that the groups' values have kept so far.
type groupOrder struct {
	// Scope is the offset of the record that the groups are in. A value may come again in another.
	Scope  int64  `json:"scope"`
	Latest []byte `json:"latest"`
	// Broken has a bit for each of four orders: up and down, as text and as numbers.
	Broken uint8 `json:"broken"`
}

const allOrders = 0b1111

func (o *groupOrder) add(value []byte, scope int64) {
	if o.Latest != nil && scope == o.Scope {
		asText := bytes.Compare(value, o.Latest)
		asNumber := cmp.Or(cmp.Compare(len(value), len(o.Latest)), asText)
		for i, direction := range [...]int{asText, -asText, asNumber, -asNumber} {
			if direction <= 0 {
				o.Broken |= 1 << i
			}
		}
	}
	o.Scope = scope
	o.Latest = append(o.Latest[:0], value...)
}

// noteGroup takes the value of the transaction that has just begun. The index keeps its hash, line and start.
func (x *feeder) noteGroup(value []byte) {
	if len(value) == 0 || x.Repeats || !x.index.Inside {
		return
	}
	scope := x.index.ParentOffset()
	x.Order.add(value, scope)
	x.layout.Unsorted = x.Order.Broken == allOrders
	hash := xxhash.Sum64(value) + uint64(scope)
	x.row = x.row[:0].Int(int64(hash >> 1)).Int(x.scanner.Line).Bytes(value[:min(len(value), shownBytes)])
	x.index.AppendOwn(x.index.Transactions, x.row)
}

// Doubts names the values of read.group_by that come again after other rows.
func (d *document) Doubts(ctx context.Context) ([]string, error) {
	if !d.layout.Unsorted {
		return nil, nil
	}
	passes := d.index.Transactions/hashesAtOnce + 1
	hashes := make([]int64, 0, d.index.Transactions/passes*9/8+1)
	for pass := range passes {
		hashes = hashes[:0]
		// Hashes spread evenly, so a share that overflows is full of repeats.
		err := d.eachGroup(ctx, func(hash, _ int64, _ []byte) bool {
			if hash%passes == pass {
				hashes = append(hashes, hash)
			}
			return len(hashes) < cap(hashes)
		})
		if err != nil {
			return nil, err
		}
		doubts, err := d.describeReturns(ctx, repeated(hashes))
		if doubts != nil || err != nil {
			return doubts, err
		}
	}
	return nil, nil
}

// repeated returns, in the same memory, the hashes that stand more than once, sorted.
func repeated(hashes []int64) []int64 {
	slices.Sort(hashes)
	twice := hashes[:0]
	for i := 1; i < len(hashes); i++ {
		if hashes[i] == hashes[i-1] && (len(twice) == 0 || twice[len(twice)-1] != hashes[i]) {
			twice = append(twice, hashes[i])
		}
	}
	return twice
}

// describeReturns names the first values that come again, of those with the given hashes.
func (d *document) describeReturns(ctx context.Context, hashes []int64) (doubts []string, err error) {
	const maxWatched = 100_000
	type group struct {
		hash  int64
		value string
	}
	if len(hashes) == 0 {
		return nil, nil
	}
	hashes = hashes[:min(len(hashes), maxWatched)]
	firstLines := map[group]int64{}
	err = d.eachGroup(ctx, func(hash, line int64, value []byte) bool {
		_, watched := slices.BinarySearch(hashes, hash)
		if !watched {
			return true
		}
		g := group{hash, string(value)}
		if firstLines[g] == 0 {
			firstLines[g] = line
			return true
		}
		doubts = append(doubts, fmt.Sprintf("the rows with %q begin on line %d and again on line %d, so one transaction would be sent as two; "+
			"sort the file by %s, or if a value that comes again is a new transaction, set read.groups_repeat to true",
			strings.ToValidUTF8(g.value, ""), firstLines[g], line, d.flow.file.GroupBy[len(d.flow.file.GroupBy)-1].Name))
		return len(doubts) < maxReturns
	})
	return doubts, err
}

func (d *document) eachGroup(ctx context.Context, visit func(hash, line int64, value []byte) bool) error {
	c := d.index.SeekOwn()
	for c.Next(ctx) {
		if !visit(c.Data.Int(), c.Data.Int(), c.Data.Bytes()) {
			break
		}
	}
	if err := c.Err(); err != nil {
		return fmt.Errorf("reading the values of read.group_by from the index: %w", err)
	}
	return nil
}
