package reconcile

import (
	"context"
	"errors"
	"fmt"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"example.com/tranche/internal/ledger"
)

// bytesPerPass is how much of a partition is in memory at once. A larger one is read several times, for a share of its keys.
const bytesPerPass = 8 << 20

func partitionOf(key []byte) uint8 { return uint8(xxhash.Sum64(key)) }

// join matches the two sides, one partition at a time.
type join struct {
	*Comparison
	ledger.ChangeCounts
	// absent hears of each key of the file that is not listed. doubtful counts those that may have been misread.
	absent   func()
	doubtful int64

	places map[string]int
	keys   []byte
	slots  []slot

	decided, deleted batch
}

// slot is what both sides have under one key. Its number is 0 if the file has nothing.
type slot struct {
	digest           uint64
	number           int64
	trust            trust
	repeated, listed bool
}

func (j *join) run(ctx context.Context) error {
	for i := range partitions {
		partition := uint8(i)
		passes := uint64((j.file.bytesIn(partition)+j.listed.bytesIn(partition))/bytesPerPass + 1)
		for pass := range passes {
			share := func(visit func(entry) error) func(entry) error {
				return func(e entry) error {
					if passes > 1 && xxhash.Sum64(e.key)/partitions%passes != pass {
						return nil
					}
					return visit(e)
				}
			}
			clear(j.places)
			j.keys = j.keys[:0]
			j.slots = j.slots[:0]
			if err := errors.Join(ctx.Err(), j.file.each(partition, share(j.row))); err != nil {
				return err
			}
			if err := j.listed.each(partition, share(j.record)); err != nil {
				return err
			}
			if err := j.unlisted(); err != nil {
				return err
			}
		}
	}
	return errors.Join(j.verdicts.add(&j.decided), j.deletes.add(&j.deleted))
}

func (j *join) keep(key []byte, s slot) {
	j.keys = append(j.keys, key...)
	// These bytes stay as they are until the map is cleared.
	j.places[unsafe.String(&j.keys[len(j.keys)-len(key)], len(key))] = len(j.slots)
	j.slots = append(j.slots, s)
}

func (j *join) decide(number int64, change ledger.Change) error {
	j.decided.add(uint8((number-1)/j.span()), entry{number: number, digest: uint64(change)})
	return j.verdicts.addIfFull(&j.decided)
}

func (j *join) row(e entry) error {
	if len(e.key) == 0 {
		return j.decide(e.number, NoKey)
	}
	place, known := j.places[string(e.key)]
	if !known {
		j.keep(e.key, slot{digest: e.digest, number: e.number, trust: e.trust})
		return nil
	}
	first := &j.slots[place]
	if !first.repeated {
		first.repeated = true
		if err := j.decide(first.number, RepeatedKey); err != nil {
			return err
		}
	}
	return j.decide(e.number, RepeatedKey)
}

func (j *join) record(e entry) error {
	place, known := j.places[string(e.key)]
	if !known {
		j.keep(e.key, slot{listed: true})
		if !j.flow.Reconcile.Deletes {
			return nil
		}
		j.Delete++
		j.deleted.add(0, entry{key: e.key})
		return j.deletes.addIfFull(&j.deleted)
	}
	s := &j.slots[place]
	if s.listed {
		return unsteady(fmt.Sprintf("it has the key %.100q twice; remove one of the records, or have the listing sorted by its key", e.key))
	}
	switch s.listed = true; {
	case s.repeated:
		return nil
	case s.trust == valid && s.digest == e.digest:
		j.Unchanged++
		return nil
	case s.trust == valid:
		j.Update++
	}
	return j.decide(s.number, ledger.Update)
}

func (j *join) unlisted() error {
	for _, s := range j.slots {
		if s.listed {
			continue
		}
		if s.trust == doubtful {
			j.doubtful++
		}
		if s.repeated {
			continue
		}
		j.absent()
		if s.trust == valid {
			j.Insert++
		}
		if err := j.decide(s.number, ledger.Insert); err != nil {
			return err
		}
	}
	return nil
}
