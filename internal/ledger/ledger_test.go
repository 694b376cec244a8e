package ledger

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/folder"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

var web = Output{Target, 0}

type fixture struct {
	*Ledger
	t    *testing.T
	dir  string
	plan *Plan
}

// published returns a ledger with transaction 1 in two parts, 2 in one, 3 invalid and 4 unwanted.
func published(t *testing.T) fixture {
	dir := t.TempDir()
	s, err := folder.Open(dir)
	require.NoError(t, err)
	f := fixture{New(s, "ledger"), t, dir, &Plan{Targets: []TargetPlan{{Name: "web", Per: flow.PerPart}}}}
	var staged Staged
	for i, chunks := range [][]Chunk{{{Part: 1}, {Part: 2}}, {{Part: 1}}, {{Target: Problems}}, nil} {
		staged.Add(Transaction{Number: int64(i + 1)}, nil)
		for _, chunk := range chunks {
			staged.AddChunk(chunk)
		}
	}
	require.NoError(t, f.Publish(t.Context(), 1, 0, staged.Compact()))
	return f
}

func (f fixture) unit() *Unit {
	unit, err := f.Read(f.t.Context(), f.plan, 1)
	require.NoError(f.t, err)
	return unit
}

func (f fixture) begin() *Attempt {
	attempt, err := f.Begin(f.t.Context(), f.unit().Listing, web)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { _ = attempt.log.Close() })
	return attempt
}

func (f fixture) counts(ending Ending) Counts { return Fold{Ending: ending}.Tally(f.unit()).Counts }

func record(number int64, part int, event Event) Record {
	return Record{Address: Address{number, part}, Event: event, Detail: event.String()}
}

func TestAPartReportedTwiceOrLateCountsOnce(t *testing.T) {
	f := published(t)
	old := f.begin()
	require.NoError(t, old.Record(record(1, 1, Delivered), record(1, 1, Delivered)))
	require.Equal(t, Counts{Pending: 2, Invalid: 1, Skipped: 1}, f.counts(NotEnded))

	require.NoError(t, f.begin().Record(record(1, 2, Refused), record(2, 1, Abandoned)))
	require.Equal(t, Counts{Failed: 2, Invalid: 1, Skipped: 1}, f.counts(NotEnded))

	require.ErrorIs(t, old.Record(record(1, 2, Delivered)), ErrOvertaken)
	require.Equal(t, Counts{Sent: 1, Failed: 1, Invalid: 1, Skipped: 1}, f.counts(NotEnded), "sent wins")
}

func TestEndingsAccountForWhatIsOpen(t *testing.T) {
	f := published(t)
	require.NoError(t, f.begin().Record(record(2, 1, Refused)))
	require.Equal(t, Counts{Failed: 2, Invalid: 1, Skipped: 1}, f.counts(Cancelled))
	require.Equal(t, Counts{Invalid: 1, Skipped: 3}, f.counts(Superseded))
}

func TestAReopeningGivesFreshAttemptsToWhatItCovers(t *testing.T) {
	f := published(t)
	attempt := f.begin()
	require.NoError(t, attempt.Record(record(1, 1, Missed), record(1, 1, Abandoned), record(1, 2, Abandoned), record(2, 1, Refused)))
	require.True(t, f.unit().MayHaveArrived(web, Address{1, 2}), "an attempt that has not ended may have it in flight")
	require.NoError(t, attempt.End(true))
	require.NoError(t, f.Reopen(t.Context(), f.unit().Listing, Reopening{Only: []int64{1}}))

	unit := f.unit()
	require.True(t, unit.Unmapped())
	require.Equal(t, Counts{Pending: 1, Failed: 1, Invalid: 1, Skipped: 1}, f.counts(NotEnded))
	require.Zero(t, unit.Delivery(web, Address{1, 1}).Tries)
	require.Equal(t, []bool{true, false, false}, []bool{unit.MayHaveArrived(web, Address{1, 1}), unit.MayHaveArrived(web, Address{1, 2}), unit.MayHaveArrived(web, Address{2, 1})})
}

func TestARefusalDoesNotUndoADoubt(t *testing.T) {
	f := published(t)
	died := f.begin()
	require.NoError(t, died.Record(record(1, 1, Refused)))
	retry := f.begin()
	require.NoError(t, retry.Record(record(1, 2, Refused), record(2, 1, Missed), record(2, 1, Refused)))
	require.NoError(t, retry.End(true))
	unit := f.unit()
	require.Equal(t, []bool{false, true, true}, []bool{unit.MayHaveArrived(web, Address{1, 1}), unit.MayHaveArrived(web, Address{1, 2}), unit.MayHaveArrived(web, Address{2, 1})})
}

func TestTheNewestAttemptsTokenStands(t *testing.T) {
	f := published(t)
	old := f.begin()
	newer := f.begin()
	require.NoError(t, newer.Record(Record{Address: Address{2, 1}, Event: Intended, Detail: "newer"}))
	require.ErrorIs(t, old.Record(Record{Address: Address{2, 1}, Event: Intended, Detail: "old"}), ErrOvertaken)
	require.Equal(t, "newer", f.unit().Delivery(web, Address{2, 1}).Token)
}

func TestATornEndIsIgnoredAndOtherDamageIsADoubt(t *testing.T) {
	f := published(t)
	attempt := f.begin()
	require.NoError(t, attempt.Record(record(2, 1, Delivered)))
	require.NoError(t, attempt.Record(record(1, 1, Delivered), record(1, 2, Delivered)))
	path := filepath.Join(f.dir, f.name(1, web.logKind(), 1))
	data, err := os.ReadFile(path)
	require.NoError(t, err)

	require.NoError(t, os.WriteFile(path, data[:len(data)-3], 0o600))
	require.Equal(t, int64(1), f.counts(NotEnded).Sent)

	_, last, err := cutFrame(data)
	require.NoError(t, err)
	for at := range len(data) - len(last) {
		damaged := slices.Clone(data)
		damaged[at] ^= 0x41
		require.NoError(t, os.WriteFile(path, damaged, 0o600))
		lost := f.unit().Delivery(web, Address{2, 1})
		require.True(t, lost.InDoubt, "byte %d", at)
		require.Contains(t, lost.Detail, "damaged")
		require.Equal(t, Counts{Sent: 1, Failed: 1, Invalid: 1, Skipped: 1}, f.counts(NotEnded))
	}
}

func TestACopyOfACutLogStillShowsTheLoss(t *testing.T) {
	whole := endFrame(appendRecord(appendNumber(appendNumber(beginFrame(nil), 0), 0), record(1, 1, Delivered)))
	for size := range len(whole) + 1 {
		gap, err := readLog(WithGap(whole[:size]), func(Record) {})
		require.NoError(t, err)
		require.True(t, gap, size)
	}
}

func TestOnlyAPersonEndsADoubt(t *testing.T) {
	f := published(t)
	attempt := f.begin()
	require.NoError(t, attempt.Record(record(1, 1, Doubted), record(1, 2, Doubted), record(2, 1, Doubted)))
	require.NoError(t, f.Reopen(t.Context(), f.unit().Listing, Reopening{}))
	require.Equal(t, int64(3), Fold{}.Tally(f.unit()).Outputs[web].InDoubt)

	require.NoError(t, f.begin().Record(record(1, 1, Delivered), record(1, 2, Delivered), record(2, 1, Cleared)))
	require.Equal(t, Counts{Sent: 1, Pending: 1, Invalid: 1, Skipped: 1}, f.counts(NotEnded))
	require.True(t, f.unit().MayHaveArrived(web, Address{2, 1}))
}

func TestALogThatLosesMoreAfterItsReviewRaisesNewDoubts(t *testing.T) {
	f := published(t)
	attempt := f.begin()
	require.NoError(t, attempt.Record(record(2, 1, Delivered)))
	require.NoError(t, attempt.Record(record(1, 1, Delivered), record(1, 2, Delivered)))
	require.NoError(t, attempt.End(true))
	path := filepath.Join(f.dir, f.name(1, web.logKind(), 1))
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	_, rest, err := cutFrame(data)
	require.NoError(t, err)

	require.NoError(t, os.WriteFile(path, data[:len(data)-len(rest)], 0o600))
	review := f.unit().Review(web)
	require.Len(t, review, 3)
	require.NoError(t, f.begin().Record(review...))
	require.False(t, f.unit().Damaged(web))
	require.Equal(t, Sent, f.unit().Delivery(web, Address{2, 1}).Outcome())

	require.NoError(t, os.Remove(path))
	require.True(t, f.unit().Delivery(web, Address{2, 1}).InDoubt)
}

func TestARecordOfAnotherVersionIsRefused(t *testing.T) {
	frame := beginFrame(nil)
	frame[frameHeader-1]++
	_, err := DecodeCompact(endFrame(frame))
	require.ErrorIs(t, err, errVersion)
}

func TestStagedAndProblemsSurviveEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		staged := &Staged{Run: rapid.String().Draw(t, "run"), Files: rapid.SliceOfN(rapid.Make[File](), 1, 3).Draw(t, "files")}
		for range rapid.IntRange(1, 9).Draw(t, "transactions") {
			staged.Add(Transaction{Number: rapid.Int64().Draw(t, "number"), Line: rapid.Int64().Draw(t, "line"), Parts: rapid.Int32().Draw(t, "parts"), Change: Delete},
				rapid.SliceOfN(rapid.Byte(), 1, 9).Draw(t, "key"))
			for _, chunk := range rapid.SliceOfN(rapid.Make[Chunk](), 1, 3).Draw(t, "chunks") {
				staged.AddChunk(chunk)
			}
		}
		decoded, err := DecodeCompact(staged.Compact().Encode())
		require.NoError(t, err)
		require.Equal(t, staged, decoded.Expand())

		problems := rapid.SliceOfN(rapid.Make[problem.Problem](), 1, 5).Draw(t, "problems")
		again, err := DecodeProblems(nil, AppendProblems(nil, problems))
		require.NoError(t, err)
		require.Equal(t, problems, again)
	})
}

func TestBatchesCutTheirMembersInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := &Series{FirstBatch: 5, Max: rapid.Int64Range(0, 300).Draw(t, "max")}
		var members []int64
		span := Span{First: 1}
		for range rapid.IntRange(1, 20).Draw(t, "spans") {
			span = Span{First: span.End() + rapid.Int64Range(0, 200).Draw(t, "gap"), Count: rapid.Int64Range(1, 200).Draw(t, "count")}
			s.Add(span)
			members = append(members, numbersOf(span)...)
		}
		s.index()
		batch := s.FirstBatch
		for chunk := range slices.Chunk(members, int(s.size())) {
			var got []int64
			for span := range s.MembersOf(batch) {
				got = append(got, numbersOf(span)...)
			}
			require.Equal(t, chunk, got)
			for _, number := range chunk {
				require.Equal(t, batch, s.batchOf(number))
			}
			batch++
		}
		require.Equal(t, batch, s.endBatch())
	})
}

func TestEveryRecordOfALongLogIsReadAndChangesTheSignature(t *testing.T) {
	f := published(t)
	attempt := f.begin()
	signatures := map[string]bool{}
	for tries := range int32(60) {
		// Without a detail a record ends in a zero, like the padding.
		require.NoError(t, attempt.Record(Record{Address: Address{2, 1}, Event: Missed, Detail: strings.Repeat("x", int(tries%2)*5000)}))
		unit := f.unit()
		require.Equal(t, tries+1, unit.Delivery(web, Address{2, 1}).Tries)
		signatures[Signature(unit.Listing)] = true
	}
	require.NoError(t, attempt.End(true))
	require.False(t, f.unit().Unended(web))
	require.Len(t, signatures, 60)
}

func TestALogThatIsBeingWrittenNeverLooksDamaged(t *testing.T) {
	f := published(t)
	attempt := f.begin()
	var recorded atomic.Int32
	var writing errgroup.Group
	writing.Go(func() (err error) {
		for ; recorded.Load() < 300 && err == nil; recorded.Add(1) {
			err = attempt.Record(Record{Address: Address{2, 1}, Event: Missed, Detail: strings.Repeat("x", 3000)})
		}
		recorded.Store(-1)
		return err
	})
	for before := int32(0); before >= 0; before = recorded.Load() {
		require.GreaterOrEqual(t, f.unit().Delivery(web, Address{2, 1}).Tries, before)
	}
	require.NoError(t, writing.Wait())
}

func TestAnAttemptSeesAReplayAndANewerAttemptWithFewTargetsOrMany(t *testing.T) {
	for _, targets := range []int{1, manyTargets + 1} {
		f := published(t)
		f.plan.Targets = slices.Repeat(f.plan.Targets, targets)
		begin := func() (*Attempt, Listing) {
			listing, err := f.List(t.Context(), 1)
			require.NoError(t, err)
			attempt, err := f.Begin(t.Context(), listing, web)
			require.NoError(t, err)
			t.Cleanup(func() { _ = attempt.End(false) })
			return attempt, listing
		}
		attempt, listing := begin()
		reopened, err := f.LookAgain(t.Context(), f.plan, 1, attempt)
		require.NoError(t, err)
		require.False(t, reopened)

		require.NoError(t, f.Reopen(t.Context(), listing, Reopening{}))
		reopened, err = f.LookAgain(t.Context(), f.plan, 1, attempt)
		require.NoError(t, err)
		require.True(t, reopened)

		begin()
		_, err = f.LookAgain(t.Context(), f.plan, 1, attempt)
		require.ErrorIs(t, err, ErrOvertaken)
	}
}

func TestASeriesOfVersion1IsReadAndANewerOneRefused(t *testing.T) {
	f := published(t)
	series := &Series{Max: 7}
	series.Add(Span{First: 3, Count: 1000})
	require.NoError(t, f.RecordSeries(t.Context(), &Unit{}, series))
	name := f.name(Whole, seriesKind(0), 1)
	read, err := f.readSeries(t.Context(), name)
	require.NoError(t, err)
	require.Equal(t, series, read)

	require.NoError(t, store.ReplaceJSON(t.Context(), f.store, name, series))
	read, err = f.readSeries(t.Context(), name)
	require.NoError(t, err)
	require.Equal(t, series, read)

	require.NoError(t, store.ReplaceJSON(t.Context(), f.store, name, storedSeries{Version: version + 1}))
	_, err = f.readSeries(t.Context(), name)
	require.ErrorContains(t, err, "another version")
}
