package input

import (
	"bytes"
	"context"
	"fmt"
	"hash/fnv"
	"slices"
	"sync"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// keysPerPass bounds the memory that finding repeated keys takes.
const keysPerPass = 1 << 21

// FindRepeats notes the transactions whose key an earlier one has, if the flow names some file by key alone. Deciding
// that up front gives the same names in every run, and keeps two equal transactions from passing for one file.
func FindRepeats(ctx context.Context, d *document.Document, f *flows.Flow) error {
	needed := slices.ContainsFunc(f.Revision.Plan.Outputs(), func(output ledger.Output) bool {
		name := f.FileName(output)
		return name.Uses("key") && !name.Uses("number")
	})
	if !needed {
		return nil
	}
	found, err := d.Store().Exists(ctx, d.Payloads.Repeats())
	if err != nil || found {
		return err
	}
	reader, err := Open(ctx, d, f)
	if err != nil {
		return err
	}
	defer reader.Close()
	repeats, err := repeatsIn(ctx, reader)
	if err != nil {
		return fmt.Errorf("looking for repeated keys: %w", err)
	}
	return store.FirstWins(store.Put(ctx, d.Store(), d.Payloads.Repeats(), repeats))
}

// repeatsIn returns a bit for each transaction's number. Each pass over the keys looks at its share of their hashes.
func repeatsIn(ctx context.Context, reader Reader) ([]byte, error) {
	count := reader.Transactions()
	repeats := make([]byte, count/8+1)
	seen := map[uint64]struct{}{}
	hash := fnv.New64a()
	passes := uint64(count/keysPerPass + 1)
	for pass := range passes {
		clear(seen)
		err := reader.Keys(ctx, func(number int64, key []byte) error {
			// Some file systems ignore case. Two keys with one hash merely put a number in a name.
			hash.Reset()
			_, _ = hash.Write(bytes.ToLower(key))
			sum := hash.Sum64()
			if sum%passes != pass {
				return nil
			}
			if _, repeated := seen[sum]; repeated {
				repeats[number/8] |= 1 << (number % 8)
			}
			seen[sum] = struct{}{}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return repeats, nil
}

type repeatsCache struct {
	mutex sync.Mutex
	bits  []byte
}

// Repeated reports whether FindRepeats has found a transaction's key in an earlier one.
func Repeated(ctx context.Context, d *document.Document, number int64) (bool, error) {
	cache := document.Cached[repeatsCache](d)
	cache.mutex.Lock()
	defer cache.mutex.Unlock()
	if cache.bits == nil {
		bits, err := d.Store().Read(ctx, d.Payloads.Repeats())
		if err != nil {
			return false, store.MustExist(d.Payloads.Repeats(), err)
		}
		cache.bits = bits
	}
	return number/8 < int64(len(cache.bits)) && cache.bits[number/8]&(1<<(number%8)) != 0, nil
}
