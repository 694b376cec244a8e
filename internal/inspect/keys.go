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

// match is a transaction that was looked for.
type match struct {
	document *document.Document
	ledger.Position
}

// findKey returns up to limit transactions with a key, newest document first, and counts them all.
func (in *Inspector) findKey(ctx context.Context, key string, limit int) (found []match, total int64, err error) {
	ids, err := in.Documents.IDs(ctx)
	if err != nil {
		return nil, 0, err
	}
	finders := sync.Pool{New: func() any { return &ledger.KeyFinder{Key: []byte(key)} }}
	var mutex sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(16, runtime.GOMAXPROCS(0))) // A store may be far away.
	for _, id := range ids {
		group.Go(func() error {
			finder := finders.Get().(*ledger.KeyFinder)
			defer finders.Put(finder)
			hits, err := in.searchMending(ctx, id, finder, limit)
			if err != nil || hits.count == 0 {
				return err
			}
			d, err := in.Documents.Document(ctx, id)
			if err != nil {
				return err
			}
			mutex.Lock()
			defer mutex.Unlock()
			for _, position := range hits.first {
				found = append(found, match{document: d, Position: position})
			}
			slices.SortStableFunc(found, func(a, b match) int { return b.document.Submitted.Compare(a.document.Submitted) })
			found = found[:min(len(found), limit)]
			total += hits.count
			return nil
		})
	}
	err = group.Wait()
	return found, total, err
}

// hits is the first transactions of one document that have a key, and the count of all.
type hits struct {
	first []ledger.Position
	count int64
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
	for _, list := range lists {
		err := in.searchList(ctx, folder+"/"+list, finder, func(position ledger.Position) {
			found.count++
			if len(found.first) < limit {
				found.first = append(found.first, position)
			}
		})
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
func (in *Inspector) findName(ctx context.Context, name string) ([]match, error) {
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
	return []match{{document: d, Position: ledger.Position{Number: number}}}, nil
}
