package pipeline_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/store"
	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/sample"
)

func objects(t *testing.T, s store.Store) map[string]string {
	entries, err := s.List(t.Context(), "index")
	require.NoError(t, err)
	found := map[string]string{}
	for _, e := range entries {
		data, err := s.Read(t.Context(), e.Name)
		require.NoError(t, err)
		found[e.Name] = fmt.Sprintf("%x", sha256.Sum256(data))
	}
	return found
}

func groups(count int) []byte {
	text := []byte("<all>")
	for i := range count {
		text = fmt.Appendf(text, "<g n='1'><h>%d</h><tx><v>1.5</v></tx></g>\n", i)
	}
	return fmt.Appendf(text, "<sum>%d</sum></all>", count*3/2)
}

const groupsFlow = `transaction: /all/g/tx, key: v, expect: {count: "@n", in: .., totals: [{of: v, equals: /all/sum}]}`

func flatGroups(count int) []byte {
	text := []byte("id;v\r\n")
	for i := range count {
		text = fmt.Appendf(text, "G;%d;1\r\n\"a\nb\";1,5\r\n\"a\nb\";0,5\r\n", i)
	}
	return fmt.Appendf(text, "T;%d", count*2)
}

const flatGroupsFlow = `format: csv, group_by: id, parts: {line: lines, size: 1}, ` +
	`records: {g: {starts: G, columns: [t, h, n]}, detail: {in: g}, trailer: {starts: T, columns: [t, sum]}}, ` +
	`expect: {count: n, in: g, totals: [{of: lines/v, equals: /trailer/sum}]}`

func TestIndexResumesFromItsCheckpoint(t *testing.T) {
	testkit.Slow(t)
	var statement bytes.Buffer
	require.NoError(t, sample.Statements{Count: 1, Lines: 400_000}.Write(&statement, nil))
	large := strings.Replace(example(t, "large.yaml"), cutting, cutting+"  expect: {totals: [{of: StatementDetail/Amount, equals: /StatementBatch/Trailer/Total}]}\n", 1)
	for text, input := range map[string][]byte{
		large: statement.Bytes(), lines(groupsFlow, "h: ../h"): groups(150_000), lines(flatGroupsFlow, "h: ../h"): flatGroups(135_000),
	} {
		p := compile(t, text).Pipeline
		var offsets []int64
		var mutex sync.Mutex
		open := func(offset int64) io.Reader {
			mutex.Lock()
			defer mutex.Unlock()
			offsets = append(offsets, offset)
			return bytes.NewReader(input[offset:])
		}
		undisturbed := newStore(t)
		s := newStore(t)
		require.NoError(t, p.Index(t.Context(), undisturbed, "index", open, nil))

		err := p.Index(t.Context(), s, "index", func(int64) io.Reader {
			return io.MultiReader(bytes.NewReader(input[:len(input)-1]), failing{Err: io.ErrClosedPipe})
		}, nil)
		require.ErrorIs(t, err, io.ErrClosedPipe)
		beside := make(chan error)
		go func() { beside <- p.Index(t.Context(), s, "index", open, nil) }()
		require.NoError(t, p.Index(t.Context(), s, "index", open, nil))
		require.NoError(t, <-beside)
		require.Greater(t, offsets[1], int64(len(input)/2))
		require.Equal(t, objects(t, undisturbed), objects(t, s))
		require.NoError(t, p.Index(t.Context(), s, "index", nil, nil))

		d, err := p.Open(t.Context(), pipeline.Source{Input: memory{Reader: bytes.NewReader(input)}, Store: s, Folder: "index"})
		require.NoError(t, err)
		summary, err := d.Summary(t.Context())
		require.NoError(t, err)
		require.Empty(t, summary.Mismatches)
	}
}

func TestIndexStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := compile(t, lines(groupsFlow, "h: ../h")).Pipeline.Index(ctx, newStore(t), "index",
		func(int64) io.Reader { return bytes.NewReader(groups(100_000)) }, func(int64, int64) { cancel() })
	require.ErrorIs(t, err, context.Canceled)
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMemoryIsBoundedWithAMillionGroups(t *testing.T) {
	testkit.Slow(t)
	const count, most = 1_000_000, 24 << 20
	input := groups(count)
	s := newStore(t)
	p := compile(t, lines(groupsFlow, "h: ../h, first: '/all/g[1]/h', sum: /all/sum")).Pipeline
	before := liveHeap()
	calls := 0
	require.NoError(t, p.Index(t.Context(), s, "index", func(int64) io.Reader { return bytes.NewReader(input) }, func(int64, int64) {
		calls++
		if calls%8 == 0 {
			require.Less(t, liveHeap()-before, int64(most))
		}
	}))
	d, err := p.Open(t.Context(), pipeline.Source{Input: memory{Reader: bytes.NewReader(input)}, Store: s, Folder: "index"})
	require.NoError(t, err)
	units, err := d.Units(t.Context(), true, 1, 1000)
	require.NoError(t, err)
	stage := &discard{Every: func(number int64) {
		if number%250_000 == 0 {
			require.Less(t, liveHeap()-before, int64(most))
		}
	}}
	for _, unit := range units {
		require.NoError(t, d.Map(t.Context(), pipeline.Work{Unit: unit}, stage))
	}
	require.Equal(t, count, stage.Chunks)
}

func TestUnits(t *testing.T) {
	input := "<all>" + strings.Repeat("<tx/>", 70_000) + "<tx><k>big</k>" + strings.Repeat("<l>text</l>", 1_000_000) + "</tx><tx/><tx/></all>"
	const read = "transaction: /all/tx, parts: {line: l, size: 10}"
	d, err := compile(t, lines(read+", key: k", "v: k")).Open(input)
	require.NoError(t, err)
	units, err := d.Units(t.Context(), true, 1, 100)
	require.NoError(t, err)
	require.Equal(t, []pipeline.Unit{
		{First: 1, Count: 65_536, Bytes: 65_536 * 5, Slices: 1},
		{First: 65_537, Count: 4464, Bytes: 4464 * 5, Slices: 1},
		{First: 70_001, Count: 1, Bytes: 11_000_019, Slices: 16, Key: "big"},
		{First: 70_002, Count: 2, Bytes: 10, Slices: 1},
	}, units)

	corrected, err := compile(t, copying(read+", key: k", "when: number > 1")).Open(input)
	require.NoError(t, err)
	page, err := corrected.Units(t.Context(), true, 65_537, 2)
	require.NoError(t, err)
	require.Equal(t, units[1:3], page)
	page, err = d.Units(t.Context(), false, 70_002, 5)
	require.NoError(t, err)
	require.Equal(t, []pipeline.Unit{{First: 70_002, Count: 1, Bytes: 5, Slices: 1}, {First: 70_003, Count: 1, Bytes: 5, Slices: 1}}, page)
}

func TestConcurrentCallsGiveTheSameChunks(t *testing.T) {
	j := compile(t, copying(`transaction: /all/tx, parts: {line: list/l, size: 50}`, `format: json, per: part, map: {sum: {expr: 'total("list/l/v")'}, l: {each: list/l, fields: {v: v}}}`))
	d, err := j.Open(ledger(40_000))
	require.NoError(t, err)
	units, err := d.Units(t.Context(), true, 1, 1)
	require.NoError(t, err)
	results := make([]result, units[0].Slices)
	failures := make([]error, units[0].Slices)
	var running sync.WaitGroup
	for slice := range results {
		results[slice].Chunks = map[int][]pipeline.Chunk{}
		running.Go(func() {
			failures[slice] = d.Map(t.Context(), pipeline.Work{Unit: units[0], Slice: slice}, &results[slice])
		})
	}
	running.Wait()
	require.NoError(t, errors.Join(failures...))
	var chunks []pipeline.Chunk
	for _, r := range results {
		chunks = append(chunks, r.Chunks[0]...)
	}
	require.Equal(t, j.MapAll(d, true).Chunks[0][:800], chunks)
}

func TestMapDoesNotAllocatePerTransaction(t *testing.T) {
	testkit.CountsAllocations(t)
	input, _ := generate(t, sample.Statements{Count: 4000})
	d, err := compile(t, example(t, "flow.yaml")).Open(input)
	require.NoError(t, err)
	work := pipeline.Work{Unit: pipeline.Unit{First: 1, Count: 4000, Bytes: int64(len(input)) - 1000}}
	stage := &discard{}
	require.Less(t, testing.AllocsPerRun(5, func() { require.NoError(t, d.Map(t.Context(), work, stage)) }), 1000.0)
}
