package reconcile

import (
	"context"
	"errors"
	"fmt"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"example.com/tranche/internal/ledger"
)

// bytesPerPass is how much of a partition is in memory at once. A larger partition is read in several passes, each of
// which takes a share of its keys.
const bytesPerPass = 8 << 20

func partitionOf(key []byte) uint8 { return uint8(xxhash.Sum64(key)) }

// join matches the two sides, one partition at a time. It loads the file's entries into a hash table, looks up each
// listed record there, and takes what is left over for inserts.
type join struct {
	*Comparison
	ledger.ChangeCounts
	// onUnlisted is called for each key of the file that the listing lacks.
	onUnlisted func()
	// doubtful counts the unlisted keys that may have been misread.
	doubtful int64

	// slotOf maps a key to its index in slots. Its strings point into keys.
	slotOf map[string]int
	keys   []byte
	slots  []slot

	// decided and deleted are on their way to the comparison's verdicts and deletes.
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
			share := func(visit func(*entry) error) func(*entry) error {
				if passes == 1 {
					return visit
				}
				return func(e *entry) error {
					if xxhash.Sum64(e.key)/partitions%passes != pass {
						return nil
					}
					return visit(e)
				}
			}
			clear(j.slotOf)
			j.keys = j.keys[:0]
			j.slots = j.slots[:0]
			if err := errors.Join(ctx.Err(), j.file.each(partition, share(j.addRow))); err != nil {
				return err
			}
			if err := j.listed.each(partition, share(j.addListed)); err != nil {
				return err
			}
			if err := j.insertUnlisted(); err != nil {
				return err
			}
		}
	}
	return errors.Join(j.verdicts.add(&j.decided), j.deletes.add(&j.deleted))
}

func (j *join) addSlot(key []byte, s slot) {
	j.keys = append(j.keys, key...)
	// These bytes stay as they are until the map is cleared.
	j.slotOf[unsafe.String(&j.keys[len(j.keys)-len(key)], len(key))] = len(j.slots)
	j.slots = append(j.slots, s)
}

func (j *join) setVerdict(number int64, change ledger.Change) error {
	j.decided.add(uint8((number-1)/j.span()), entry{number: number, digest: uint64(change)})
	return j.verdicts.addIfFull(&j.decided)
}

// addRow takes a transaction of the file. If two have the same key, both get the verdict RepeatedKey.
func (j *join) addRow(e *entry) error {
	if len(e.key) == 0 {
		return j.setVerdict(e.number, NoKey)
	}
	index, known := j.slotOf[string(e.key)]
	if !known {
		j.addSlot(e.key, slot{digest: e.digest, number: e.number, trust: e.trust})
		return nil
	}
	first := &j.slots[index]
	if !first.repeated {
		first.repeated = true
		if err := j.setVerdict(first.number, RepeatedKey); err != nil {
			return err
		}
	}
	return j.setVerdict(e.number, RepeatedKey)
}

// addListed takes a record of the listing, once all of the file's transactions are in the table.
func (j *join) addListed(e *entry) error {
	index, known := j.slotOf[string(e.key)]
	if !known {
		j.addSlot(e.key, slot{listed: true})
		if !j.settings.Deletes {
			return nil
		}
		j.Delete++
		j.deleted.add(0, entry{key: e.key})
		return j.deletes.addIfFull(&j.deleted)
	}
	s := &j.slots[index]
	if s.listed {
		return shiftedError(fmt.Sprintf("it has the key %.100q twice; remove one of the records, or have the listing sorted by its key", e.key))
	}
	s.listed = true
	switch {
	case s.repeated:
		return nil
	case s.trust == valid && s.digest == e.digest:
		j.Unchanged++
		return nil
	case s.trust == valid:
		j.Update++
	}
	return j.setVerdict(s.number, ledger.Update)
}

// insertUnlisted makes an insert of each transaction that no listed record has matched.
func (j *join) insertUnlisted() error {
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
		j.onUnlisted()
		if s.trust == valid {
			j.Insert++
		}
		if err := j.setVerdict(s.number, ledger.Insert); err != nil {
			return err
		}
	}
	return nil
}
