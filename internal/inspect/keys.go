package inspect

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// Match is a transaction that was looked for.
type Match struct {
	Document *document.Document
	ledger.Position
	// key is empty if the transaction was found by its name.
	key string
}

// matches is the first transactions that a search has found, newest document first, and the count of all.
type matches struct {
	first []Match
	count int64
}

func (m *matches) add(at ledger.Position, key []byte, limit int) {
	m.count++
	if len(m.first) < limit {
		m.first = append(m.first, Match{Position: at, key: string(key)})
	}
}

// merge adds the matches in one document.
func (m *matches) merge(d *document.Document, other matches, limit int) {
	for _, match := range other.first {
		match.Document = d
		m.first = append(m.first, match)
	}
	slices.SortStableFunc(m.first, func(a, b Match) int { return b.Document.Submitted.Compare(a.Document.Submitted) })
	m.first = m.first[:min(len(m.first), limit)]
	m.count += other.count
}

// hits is the transactions that have a key, and those whose key only begins with it. One pass finds both.
type hits struct{ exact, longer matches }

// FindKeyOfSender returns up to limit of the transactions of a Manifest.Sender that have a key, newest document first,
// and counts them all.
func (in *Inspector) FindKeyOfSender(ctx context.Context, sender, key string, limit int) ([]Match, int64, error) {
	found, err := in.findKey(ctx, sender, key, limit)
	return found.exact.first, found.exact.count, err
}

// Positions returns up to limit of one document's transactions that have exactly a key, and counts them all.
func (in *Inspector) Positions(ctx context.Context, d *document.Document, key string, limit int) ([]ledger.Position, int64, error) {
	found, err := in.searchMending(ctx, d.ID, &ledger.KeyFinder{Key: []byte(key)}, limit)
	var positions []ledger.Position
	for _, match := range found.exact.first {
		positions = append(positions, match.Position)
	}
	return positions, found.exact.count, err
}

// findKey searches the documents of a sender, or with "" those of all flows.
func (in *Inspector) findKey(ctx context.Context, sender, key string, limit int) (found hits, err error) {
	ids, err := in.Documents.IDs(ctx)
	if err != nil {
		return hits{}, err
	}
	finders := sync.Pool{New: func() any { return &ledger.KeyFinder{Key: []byte(key)} }}
	var mutex sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(16, runtime.GOMAXPROCS(0))) // A store may be far away.
	for _, id := range ids {
		group.Go(func() error {
			finder := finders.Get().(*ledger.KeyFinder)
			defer finders.Put(finder)
			here, err := in.searchMending(ctx, id, finder, limit)
			if err != nil || here.exact.count+here.longer.count == 0 {
				return err
			}
			d, err := in.Documents.Document(ctx, id)
			if err != nil || sender != "" && d.Sender() != sender {
				return err
			}
			mutex.Lock()
			defer mutex.Unlock()
			found.exact.merge(d, here.exact, limit)
			found.longer.merge(d, here.longer, limit)
			return nil
		})
	}
	err = group.Wait()
	return found, err
}

func (in *Inspector) searchMending(ctx context.Context, id string, finder *ledger.KeyFinder, limit int) (hits, error) {
	began := time.Now()
	found, fault := in.search(ctx, id, finder, limit)
	damage := store.DamageIn(fault)
	if damage == nil {
		return found, fault
	}
	d, err := in.Documents.Document(ctx, id)
	if err != nil || in.Mend(ctx, d, damage, began) != nil {
		return hits{}, fault
	}
	return in.search(ctx, id, finder, limit)
}

func (in *Inspector) search(ctx context.Context, id string, finder *ledger.KeyFinder, limit int) (hits, error) {
	folder := document.KeysOf(id)
	lists, err := in.Documents.Store.Children(ctx, folder)
	if err != nil {
		return hits{}, fmt.Errorf("listing the keys of %s: %w", id, err)
	}
	var found hits
	if len(finder.Key) > 0 {
		finder.Longer = func(at ledger.Position, key []byte) { found.longer.add(at, key, limit) }
	}
	for _, list := range lists {
		err := in.searchList(ctx, folder+"/"+list, finder, func(at ledger.Position) { found.exact.add(at, finder.Key, limit) })
		if err != nil {
			return hits{}, err
		}
	}
	return found, nil
}

func (in *Inspector) searchList(ctx context.Context, name string, finder *ledger.KeyFinder, visit func(ledger.Position)) error {
	list, err := in.Documents.Store.Open(ctx, name)
	if err != nil {
		return err
	}
	defer func() { _ = list.Close() }()
	if err := finder.Find(list, list.Size(), visit); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// findName returns the transaction with a name such as batch-3fa9c1d2e07b-146, if there is one.
func (in *Inspector) findName(ctx context.Context, name string) ([]Match, error) {
	dash := strings.LastIndexByte(name, '-')
	if dash <= 0 {
		return nil, nil
	}
	number, err := strconv.ParseInt(name[dash+1:], 10, 64)
	if err != nil {
		return nil, nil
	}
	d, err := in.Documents.Document(ctx, name[:dash])
	if errors.Is(err, document.ErrUnknown) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	a, err := Brief(ctx, d)
	if err != nil {
		return nil, err
	}
	if number < 1 || number > a.Actual {
		return nil, nil
	}
	return []Match{{Document: d, Position: ledger.Position{Number: number}}}, nil
}
