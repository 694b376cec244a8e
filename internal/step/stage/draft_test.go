package stage_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document/chunks"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/stage"
	"example.com/tranche/internal/store"
	"example.com/tranche/internal/testkit/pipelinetest"
)

// singly hides that a stage can take rows together.
type singly struct{ pipeline.Stage }

func TestRowsAreStagedTogetherAsTheyAreSingly(t *testing.T) {
	job := pipelinetest.Compile(t, `
read: {format: csv, key: id, csv: {totals: keep, multiline: true}}
map: {id: id, text: text, amount: {path: amount, as: decimal}}
targets:
  lines: {dir: a, format: jsonl, per: document}
  elements: {dir: b, format: xml}`)
	const count = 9000
	random := rand.New(rand.NewPCG(1, 2))
	// The second is too long for a run with others, and the third is invalid only for the second target.
	odd := []string{"K,text,x\n", "K," + strings.Repeat("long", 40_000) + ",1\n", "K,bell\a,1\n", ",\"two\nlines\",2\n\n"}
	var input strings.Builder
	input.WriteString("id,text,amount\n")
	for i := range count {
		if i < count/2 && random.IntN(100) == 0 {
			input.WriteString(odd[random.IntN(len(odd))])
			continue
		}
		fmt.Fprintf(&input, "%s,%s,%d\n", strings.Repeat("K", random.IntN(3)), strings.Repeat("t", random.IntN(200)), i)
	}
	d, err := job.Open(input.String())
	require.NoError(t, err)
	change := func(number int64) ledger.Change { return []ledger.Change{ledger.Insert, ledger.Delete}[number/2500%2] }

	describe := func(work pipeline.Work, wrap func(pipeline.RowStage) pipeline.Stage) (transactions []string) {
		var file bytes.Buffer
		to, finish := stage.NewDraft(&file, 2, change)
		require.NoError(t, d.Map(t.Context(), work, wrap(to)))
		require.NoError(t, finish())
		s := pipelinetest.NewStore(t)
		require.NoError(t, store.Put(t.Context(), s, "draft", file.Bytes()))
		record, err := chunks.ReadTail(t.Context(), s, "draft")
		require.NoError(t, err)
		compact, err := ledger.DecodeCompact(record)
		require.NoError(t, err)
		staged := compact.Expand()
		for i, transaction := range staged.Transactions {
			text := fmt.Sprint(transaction, string(staged.Key(i)))
			for _, chunk := range staged.Chunks(i) {
				text += fmt.Sprint(chunk.Target, chunk.Section, chunk.Part, string(file.Bytes()[chunk.Offset:][:chunk.Length]))
			}
			transactions = append(transactions, text)
		}
		return transactions
	}
	unit := pipeline.Unit{First: 1, Count: count, Bytes: int64(input.Len() - len("id,text,amount\n")), Slices: 1}
	for wanted, work := range map[int]pipeline.Work{
		count:         {Unit: unit},
		count * 2 / 3: {Unit: unit, Want: func(number int64) bool { return number%3 != 0 }},
	} {
		together := describe(work, func(to pipeline.RowStage) pipeline.Stage { return to })
		require.Len(t, together, wanted)
		require.Equal(t, describe(work, func(to pipeline.RowStage) pipeline.Stage { return singly{to} }), together)
	}
}
