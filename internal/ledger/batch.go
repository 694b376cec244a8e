package ledger

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"math/bits"
	"slices"
	"sort"
	"strings"

	"github.com/klauspost/compress/s2"

	"example.com/tranche/internal/store"
)

// BatchID names a batch: one message that carries many transactions to a target. Batches are numbered from 1.
type BatchID struct {
	Target int
	Batch  int64
}

// Series fixes the members of consecutive batches before any of them is sent, so that every try at a batch has the same
// bytes. The members fill the batches in source order. A target has one series at first, and a replay may add others.
type Series struct {
	Target int
	// Flow is the revision of the flow that staged the members.
	Flow       int
	FirstBatch int64
	// Max is the number of members in each batch but the last. Zero puts all of them in one batch.
	Max int64
	// Members has a bit for each transaction number, which is set for a member.
	Members []byte `json:",omitempty"`

	// before counts the members that come before each block of Members, so that rank need not count from the start.
	before []int64
	// count is the number of members.
	count int64
	// dissolved has the numbers of the batches that a replay has dissolved. They are never sent.
	dissolved map[int64]bool
}

// A block of Series.Members has so many bytes, and so many transactions.
const (
	blockBytes   = 8
	blockMembers = 8 * blockBytes
)

// Add makes transactions members.
func (s *Series) Add(members Span) {
	missing := int((members.End()-1)/8) + 1 - len(s.Members)
	if missing > 0 {
		s.Members = append(s.Members, make([]byte, missing)...)
	}
	for number := members.First; number < members.End(); {
		count := min(8-number%8, members.End()-number)
		s.Members[number/8] |= byte(0xFF) >> (8 - count) << (number % 8)
		number += count
	}
}

// nextChange returns the first transaction after first that differs from it in being a member, or else end.
func (s *Series) nextChange(first, end int64) int64 {
	member := s.has(first)
	for number := first + 1; number < end; number++ {
		if s.has(number) != member {
			return number
		}
		// A block whose transactions are all members, or all not, is passed in one step.
		block := number / blockMembers
		if number%blockMembers == 0 && block+1 < int64(len(s.before)) && (s.before[block+1]-s.before[block])%blockMembers == 0 {
			number += blockMembers - 1
		}
	}
	return end
}

func (s *Series) has(number int64) bool {
	return number/8 < int64(len(s.Members)) && s.Members[number/8]&(1<<(number%8)) != 0
}

// index works out before and count from Members.
func (s *Series) index() {
	s.before = make([]int64, 0, len(s.Members)/blockBytes+1)
	s.count = 0
	for block := range slices.Chunk(s.Members, blockBytes) {
		s.before = append(s.before, s.count)
		var padded [blockBytes]byte
		copy(padded[:], block)
		s.count += int64(bits.OnesCount64(binary.LittleEndian.Uint64(padded[:])))
	}
}

// size is the number of members in a full batch.
func (s *Series) size() int64 { return cmp.Or(s.Max, s.count) }

// endBatch is the number that follows that of the series' last batch.
func (s *Series) endBatch() int64 { return s.FirstBatch + (s.count+s.size()-1)/s.size() }

func (s *Series) batchOf(number int64) int64 {
	if s.Max == 0 {
		return s.FirstBatch
	}
	return s.FirstBatch + s.rank(number)/s.Max
}

// rank is the number of members before a member.
func (s *Series) rank(number int64) int64 {
	block := number / blockMembers
	rank := s.before[block] + int64(bits.OnesCount8(s.Members[number/8]&(1<<(number%8)-1)))
	for _, b := range s.Members[block*blockBytes : number/8] {
		rank += int64(bits.OnesCount8(b))
	}
	return rank
}

// MembersOf yields the transactions of one of the series' batches, as many at a time as follow each other.
func (s *Series) MembersOf(batch int64) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		number := s.member((batch - s.FirstBatch) * s.size())
		for left := s.Size(batch); left > 0; {
			end := s.nextChange(number, number+left)
			if s.has(number) {
				if !yield(Span{First: number, Count: end - number}) {
					return
				}
				left -= end - number
			}
			number = end
		}
	}
}

// member returns the member that has a rank.
func (s *Series) member(rank int64) int64 {
	block := sort.Search(len(s.before), func(i int) bool { return s.before[i] > rank }) - 1
	number := int64(block) * blockMembers
	for seen := s.before[block]; seen < rank || !s.has(number); number++ {
		if s.has(number) {
			seen++
		}
	}
	return number
}

// storedSeries is the content of a series' file. Every fold reads it, so the members are compressed with S2.
type storedSeries struct {
	Series
	// Version is that of the ledger's frames. A file of version 1 lacks it, and has Members in place of Compressed.
	Version    int
	Compressed []byte
}

func (l *Ledger) readSeries(ctx context.Context, name string) (*Series, error) {
	stored, err := store.ReadJSON[storedSeries](ctx, l.store, name)
	if err != nil {
		return nil, err
	}
	if stored.Version > version {
		return nil, &store.Damage{Name: name, Cause: "cannot be read, as " + errVersion.Error()}
	}
	if stored.Compressed != nil {
		stored.Members, err = s2.Decode(nil, stored.Compressed)
	}
	if err != nil {
		return nil, &store.Damage{Name: name, Cause: "has members that cannot be unpacked"}
	}
	return &stored.Series, nil
}

// RecordSeries numbers the batches of a series after those that the whole already has, and records the series. If
// another attempt was first, its series stands.
func (l *Ledger) RecordSeries(ctx context.Context, whole *Unit, s *Series) error {
	s.FirstBatch = 1
	for _, earlier := range whole.series[s.Target] {
		s.FirstBatch = max(s.FirstBatch, earlier.endBatch())
	}
	name := l.name(Whole, seriesKind(s.Target), int(s.FirstBatch))
	stored := storedSeries{Series: *s, Version: version, Compressed: s2.Encode(nil, s.Members)}
	stored.Members = nil
	if err := store.FirstWins(store.PutJSON(ctx, l.store, name, stored)); err != nil {
		return fmt.Errorf("recording the members of the batches: %w", err)
	}
	return nil
}

func (l *Ledger) loadSeries(ctx context.Context, u *Unit) error {
	u.series = map[int][]*Series{}
	for _, entry := range u.entries {
		if !strings.HasPrefix(kindOf(entry.Name), seriesPrefix) {
			continue
		}
		s, err := l.readSeries(ctx, entry.Name)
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
		u.series[s.Target] = append(u.series[s.Target], s)
	}
	for _, series := range u.series {
		slices.SortFunc(series, func(a, b *Series) int { return cmp.Compare(a.FirstBatch, b.FirstBatch) })
	}
	return l.requireAllSeries(u)
}

// requireAllSeries fails if the file of a series is gone. Its transactions would otherwise join a new batch, and be sent
// again. The loss shows as a gap in the numbers of the batches, or as a record of a batch that no series has.
func (l *Ledger) requireAllSeries(u *Unit) error {
	if u.First != Whole {
		return nil
	}
	for target := range u.plan.Targets {
		next, gap := u.nextBatch(target)
		output := Output{Target, target}
		folded := u.outputs[output]
		triedUnknownBatch := u.plan.Batched(output) && folded != nil && int64(len(folded.index)) > next
		if gap || triedUnknownBatch {
			return &store.Damage{Name: l.name(Whole, seriesKind(target), int(next)), Cause: "is missing"}
		}
	}
	return nil
}

// nextBatch returns the first number that none of a target's series has, and reports whether a later series follows it.
func (u *Unit) nextBatch(target int) (next int64, gap bool) {
	next = 1
	for _, s := range u.series[target] {
		if s.FirstBatch > next {
			return next, true
		}
		next = s.endBatch()
	}
	return next, false
}

// BatchOf returns the batch of the whole that takes a transaction to a target, or 0.
func (u *Unit) BatchOf(target int, number int64) int64 {
	for _, s := range u.series[target] {
		if !s.has(number) {
			continue
		}
		batch := s.batchOf(number)
		if len(s.dissolved) == 0 || !s.dissolved[batch] {
			return batch
		}
	}
	return 0
}

// SeriesOf returns the series that one of the whole's batches is in.
func (u *Unit) SeriesOf(id BatchID) *Series {
	series := u.series[id.Target]
	return series[slices.IndexFunc(series, func(s *Series) bool { return id.Batch < s.endBatch() })]
}

// batches yields a target's batches as messages, without the dissolved ones.
func (u *Unit) batches(target int, yield func(Message) bool) {
	for _, s := range u.series[target] {
		for batch := s.FirstBatch; batch < s.endBatch(); batch++ {
			if !s.dissolved[batch] && !yield(Message{Address: Address{Number: batch}}) {
				return
			}
		}
	}
}

// BatchSignature is a hash of the whole that changes whenever its batches, or what became of them, may have changed.
func (u *Unit) BatchSignature() string {
	isClose := func(entry store.Entry) bool { return kindOf(entry.Name) == closeKind }
	return Signature(Listing{entries: slices.DeleteFunc(slices.Clone(u.entries), isClose)})
}

// Size is the number of transactions in one of the series' batches.
func (s *Series) Size(batch int64) int64 { return min(s.size(), s.count-(batch-s.FirstBatch)*s.size()) }
