package document

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

func keysFolder(id string) string { return "documents/" + id + "/keys" }

// listKeys writes the key list of the transactions from first on, which each adds in order.
func (d *Document) listKeys(ctx context.Context, first int64, each func(add func(number, line int64, key []byte) error) error) error {
	return store.FirstWins(store.Write(ctx, d.engine.Store, keysFolder(d.ID)+"/"+strconv.FormatInt(first, 10), func(w io.Writer) error {
		list := ledger.NewKeyWriter(w)
		if err := each(func(number, line int64, key []byte) error {
			return list.Add(ledger.Position{Number: number, Line: line}, key)
		}); err != nil {
			return err
		}
		return list.Flush()
	}))
}

// listInputKeys lets the input's transactions be found by key.
func (d *Document) listInputKeys(ctx context.Context, f *Flow) error {
	if !f.Read.Key.Given() {
		return nil
	}
	reader, err := d.open(ctx, f)
	if err != nil || reader.Transactions() == 0 {
		return err
	}
	return d.listKeys(ctx, 1, func(add func(number, line int64, key []byte) error) error { return reader.KeysWithLines(ctx, add) })
}

// listDeletedKeys does the same for the deletes of a reconcile flow, which follow them.
func (d *Document) listDeletedKeys(ctx context.Context, deletes int64) error {
	reader, err := d.reader(ctx, 1)
	if err != nil || deletes == 0 {
		return err
	}
	inFile := reader.Transactions()
	return d.listKeys(ctx, inFile+1, func(add func(number, line int64, key []byte) error) (err error) {
		for done := int64(0); done < deletes && err == nil; done += deletesPerPack {
			unit := pipeline.Unit{First: inFile + done + 1, Count: min(deletesPerPack, deletes-done)}
			err = d.eachDelete(ctx, inFile, inFile+deletes, unit, func(number int64, key []byte) error { return add(number, 0, key) })
		}
		return err
	})
}

// sighting is a transaction that has the key that was looked for.
type sighting struct {
	document *Document
	ledger.Position
}

// findKey returns up to limit transactions with a key, newest document first, and counts them all.
func (e *Engine) findKey(ctx context.Context, key string, limit int) (found []sighting, total int64, err error) {
	ids, err := e.IDs(ctx)
	if err != nil {
		return nil, 0, err
	}
	finders := sync.Pool{New: func() any { return &ledger.KeyFinder{Key: []byte(key)} }}
	var mutex sync.Mutex
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(max(16, runtime.GOMAXPROCS(0))) // a store may be far away
	for _, id := range ids {
		group.Go(func() error {
			finder := finders.Get().(*ledger.KeyFinder)
			defer finders.Put(finder)
			began := time.Now()
			places, count, err := e.findKeyIn(groupCtx, id, finder, limit)
			if damage := store.DamageIn(err); damage != nil && e.mendOf(groupCtx, id, damage, began) {
				places, count, err = e.findKeyIn(groupCtx, id, finder, limit)
			}
			if count == 0 || err != nil {
				return err
			}
			d, err := e.Document(groupCtx, id)
			if err != nil {
				return err
			}
			mutex.Lock()
			defer mutex.Unlock()
			for _, place := range places {
				found = append(found, sighting{d, place})
			}
			slices.SortStableFunc(found, func(a, b sighting) int { return b.document.Submitted.Compare(a.document.Submitted) })
			found = found[:min(len(found), limit)]
			total += count
			return nil
		})
	}
	err = group.Wait()
	return found, total, err
}

func (e *Engine) findKeyIn(ctx context.Context, id string, finder *ledger.KeyFinder, limit int) (places []ledger.Position, count int64, err error) {
	lists, err := e.Store.Children(ctx, keysFolder(id))
	if err != nil {
		return nil, 0, err
	}
	for _, name := range lists {
		name = keysFolder(id) + "/" + name
		list, err := e.Store.Open(ctx, name)
		if err != nil {
			return nil, 0, err
		}
		err = finder.Find(list, list.Size(), func(place ledger.Position) {
			count++
			if len(places) < limit {
				places = append(places, place)
			}
		})
		if err = errors.Join(err, list.Close()); err != nil {
			return nil, 0, fmt.Errorf("%s: %w", name, err)
		}
	}
	return places, count, nil
}
