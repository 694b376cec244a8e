package ledger

import (
	"cmp"
	"context"
	"iter"
	"math/bits"
	"slices"
	"sort"
	"strconv"
	"strings"

	"example.com/tranche/internal/store"
)

// BatchID names a batch.
type BatchID struct {
	Target int
	Batch  int64
}

// Series records the members of consecutive batches before any is sent: Max members each, in source order.
type Series struct {
	Target int
	// Flow is the revision of the flow that staged the members.
	Flow       int
	FirstBatch int64
	Max        int64
	// Members has a bit for each transaction number.
	Members []byte

	before    []int64 // members before each block
	count     int64
	dissolved map[int64]bool
}

const blockBytes = 8

// Add makes a transaction a member.
func (s *Series) Add(number int64) {
	if missing := int(number/8) + 1 - len(s.Members); missing > 0 {
		s.Members = append(s.Members, make([]byte, missing)...)
	}
	s.Members[number/8] |= 1 << (number % 8)
}

func (s *Series) has(number int64) bool {
	return number/8 < int64(len(s.Members)) && s.Members[number/8]&(1<<(number%8)) != 0
}

func (s *Series) index() {
	s.before = nil
	s.count = 0
	for i, b := range s.Members {
		if i%blockBytes == 0 {
			s.before = append(s.before, s.count)
		}
		s.count += int64(bits.OnesCount8(b))
	}
}

func (s *Series) size() int64 { return cmp.Or(s.Max, s.count) }

func (s *Series) endBatch() int64 { return s.FirstBatch + (s.count+s.size()-1)/s.size() }

func (s *Series) batchOf(number int64) int64 {
	if s.Max == 0 {
		return s.FirstBatch
	}
	return s.FirstBatch + s.rank(number)/s.Max
}

// rank is the number of members before a member.
func (s *Series) rank(number int64) int64 {
	block := number / 8 / blockBytes
	rank := s.before[block] + int64(bits.OnesCount8(s.Members[number/8]&(1<<(number%8)-1)))
	for _, b := range s.Members[block*blockBytes : number/8] {
		rank += int64(bits.OnesCount8(b))
	}
	return rank
}

// MembersOf yields the transactions of one of the series' batches.
func (s *Series) MembersOf(batch int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		from := (batch - s.FirstBatch) * s.size()
		end := min(from+s.size(), s.count)
		block := sort.Search(len(s.before), func(i int) bool { return s.before[i] > from }) - 1
		for number, rank := int64(block)*blockBytes*8, s.before[block]; rank < end; number++ {
			if !s.has(number) {
				continue
			}
			rank++
			if rank > from && !yield(number) {
				return
			}
		}
	}
}

// RecordSeries numbers a series' batches after those in the whole, and records it unless another attempt was first.
func (l *Ledger) RecordSeries(ctx context.Context, whole *Unit, s *Series) error {
	s.FirstBatch = 1
	for _, earlier := range whole.series {
		if earlier.Target == s.Target {
			s.FirstBatch = max(s.FirstBatch, earlier.endBatch())
		}
	}
	return store.FirstWins(store.PutJSON(ctx, l.store, l.name(Whole, "series."+strconv.Itoa(s.Target), int(s.FirstBatch)), s))
}

func (l *Ledger) loadSeries(ctx context.Context, u *Unit) error {
	for _, entry := range u.entries {
		if kind, _ := kindOf(entry); !strings.HasPrefix(kind, "series.") {
			continue
		}
		s, err := store.ReadJSON[*Series](ctx, l.store, entry.Name)
		if err != nil {
			return err
		}
		s.index()
		s.dissolved = map[int64]bool{}
		for _, reopening := range u.reopenings {
			for _, id := range reopening.Dissolved {
				if id.Target == s.Target {
					s.dissolved[id.Batch] = true
				}
			}
		}
		u.series = append(u.series, s)
	}
	slices.SortFunc(u.series, func(a, b *Series) int { return cmp.Compare(a.FirstBatch, b.FirstBatch) })
	return l.requireAllSeries(u)
}

// requireAllSeries fails if a series is gone. Its transactions would otherwise join a new batch, and be sent again.
func (l *Ledger) requireAllSeries(u *Unit) error {
	for target := range u.plan.Targets {
		next := int64(1)
		gap := false
		for _, s := range u.series {
			if s.Target == target && !gap {
				gap = s.FirstBatch > next
				if !gap {
					next = s.endBatch()
				}
			}
		}
		output := Output{Target, target}
		tried := u.First == Whole && u.plan.Batched(output) && u.outputs[output] != nil && int64(len(u.outputs[output].places)) > next
		if gap || tried {
			return &store.Damage{Name: l.name(Whole, "series."+strconv.Itoa(target), int(next)), Cause: "is missing"}
		}
	}
	return nil
}

// BatchOf returns the batch of the whole that takes a transaction to a target, or 0.
func (u *Unit) BatchOf(target int, number int64) int64 {
	for _, s := range u.series {
		if s.Target == target && s.has(number) {
			if batch := s.batchOf(number); len(s.dissolved) == 0 || !s.dissolved[batch] {
				return batch
			}
		}
	}
	return 0
}

// SeriesOf returns the series that one of the whole's batches is in.
func (u *Unit) SeriesOf(id BatchID) *Series {
	i := slices.IndexFunc(u.series, func(s *Series) bool { return s.Target == id.Target && id.Batch < s.endBatch() })
	return u.series[i]
}

func (u *Unit) batches(target int, yield func(Message) bool) {
	for _, s := range u.series {
		for batch := s.FirstBatch; s.Target == target && batch < s.endBatch(); batch++ {
			if !s.dissolved[batch] && !yield(Message{Address: Address{Number: batch}}) {
				return
			}
		}
	}
}

// BatchSignature changes whenever the whole's batches, or what became of them, may have.
func (u *Unit) BatchSignature() string {
	return Signature(Listing{entries: slices.DeleteFunc(slices.Clone(u.entries), func(entry store.Entry) bool {
		kind, _ := kindOf(entry)
		return kind == "close"
	})})
}

// Size is the number of transactions in one of the series' batches.
func (s *Series) Size(batch int64) int64 { return min(s.size(), s.count-(batch-s.FirstBatch)*s.size()) }
