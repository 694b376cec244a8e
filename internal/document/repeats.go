package document

import (
	"bytes"
	"context"
	"hash/fnv"
	"slices"

	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// keysPerPass bounds the memory that finding repeated keys takes.
const keysPerPass = 1 << 21

func namedByKey(name flow.Template) bool { return name.Uses("key") && !name.Uses("number") }

// findRepeats notes the transactions whose key an earlier one has, if some file is named by key alone. Deciding that
// up front gives the same names in every run, and keeps two equal transactions from passing for one file.
func (d *Document) findRepeats(ctx context.Context, f *Flow) error {
	name := d.Payloads + "/repeats"
	needed := slices.ContainsFunc(f.revision.Plan.Outputs(), func(lane ledger.Output) bool { return namedByKey(f.nameOf(lane)) })
	if there, err := d.engine.Store.Exists(ctx, name); there || err != nil || !needed {
		return err
	}
	reader, err := d.open(ctx, f)
	if err != nil {
		return err
	}
	summary, err := reader.Summary(ctx)
	if err != nil {
		return err
	}
	repeats := make([]byte, summary.Actual/8+1)
	seen := map[uint64]struct{}{}
	hash := fnv.New64a()
	for pass, passes := uint64(0), uint64(summary.Actual/keysPerPass+1); pass < passes; pass++ {
		clear(seen)
		err := reader.Keys(ctx, func(number int64, key []byte) error {
			// Some file systems ignore case. Two keys with one hash merely put a number in a name.
			hash.Reset()
			_, _ = hash.Write(bytes.ToLower(key))
			if sum := hash.Sum64(); sum%passes == pass {
				if _, repeated := seen[sum]; repeated {
					repeats[number/8] |= 1 << (number % 8)
				}
				seen[sum] = struct{}{}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return store.FirstWins(store.Put(ctx, d.engine.Store, name, repeats))
}

func (d *Document) repeated(ctx context.Context, number int64) (bool, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.repeats == nil {
		repeats, err := d.engine.Store.Read(ctx, d.Payloads+"/repeats")
		if err != nil {
			return false, store.MustExist(d.Payloads+"/repeats", err)
		}
		d.repeats = repeats
	}
	return number/8 < int64(len(d.repeats)) && d.repeats[number/8]&(1<<(number%8)) != 0, nil
}
