package stage_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/mend"
	"example.com/tranche/internal/testkit/pipelinetest"
)

func TestLongRowsAreSentWholeThoughTheirValuesAreNotStaged(t *testing.T) {
	const flow = `name: long
read: {format: csv, csv: {totals: keep}%s}
map: {text: text, id: id, amount: {path: amount, as: decimal}, again: id}
targets:
  lines: {dir: "${OUT}/lines", format: jsonl, per: document}
  array: {dir: "${OUT}/array", format: json, per: document}
  table: {dir: "${OUT}/table", format: csv, per: document}
  elements: {dir: "${OUT}/elements", format: xml, per: document}`
	random := rand.New(rand.NewPCG(1, 2))
	word := func(size int) string {
		letters := make([]byte, size)
		for i := range letters {
			letters[i] = 'a' + byte(random.IntN(26))
		}
		return string(letters)
	}
	var input strings.Builder
	input.WriteString("id,amount,text\n")
	for i := range 2600 {
		text := word(random.IntN(2500))
		amount := fmt.Sprint(i, ".50")
		switch random.IntN(100) {
		case 0:
			amount = "none"
		case 1:
			text = `"` + text + `""<"`
		case 2:
			text = ""
		}
		fmt.Fprintf(&input, "%s%d,%s,%s\n", word(20), i, amount, text)
	}

	s := enginetest.New(t)
	d := s.Submit(s.Flow(fmt.Sprintf(flow, "")), input.String())
	s.Admit(d)
	for _, unit := range s.UnitsOf(d) {
		require.NoError(t, s.Publish(d, unit))
	}
	drafts, err := d.Store().List(t.Context(), strings.TrimSuffix(d.Payloads.Drafts(), "/"))
	require.NoError(t, err)
	var staged int64
	for _, draft := range drafts {
		staged += draft.Size
	}
	require.Less(t, staged, int64(input.Len()/2), "four targets share the input's values")
	require.NoError(t, s.Stage.RemakeDraft(t.Context(), d, drafts[0].Name))

	// With a damaged input nothing appears, until the same file restores it.
	stored := filepath.Join(s.Dir, "store", d.Payloads.Input())
	data, err := os.ReadFile(stored)
	require.NoError(t, err)
	data[len(data)/2] ^= 8
	require.NoError(t, os.WriteFile(stored, data, 0o600))
	s = s.Restart()
	d = s.Open(d)
	_, err = s.Stage.LeaveWhole(t.Context(), d, "run")
	require.NoError(t, err)
	_, err = s.Settle.CheckBarrier(t.Context(), d)
	require.NoError(t, err)
	fault := s.Send.Whole(t.Context(), d, ledger.Output{Kind: ledger.Target})
	require.ErrorContains(t, fault, "input in the store is damaged")
	recovery, err := s.Mend.Recover(t.Context(), d, "Send", time.Now(), fault)
	require.NoError(t, err)
	require.Equal(t, mend.NowHeld, recovery)
	require.Empty(t, s.Files("out"))
	s.Run(s.Submit(s.Flow(fmt.Sprintf(flow, "")), input.String()))

	// A rule needs a tree, so a flow with one shows what the general way gives.
	general := strings.ReplaceAll(fmt.Sprintf(flow, `, rules: [{assert: "1 == 1"}]`), "${OUT}", "out")
	trees := pipelinetest.Compile(t, strings.TrimPrefix(general, "name: long")).Run(input.String())
	require.NotEmpty(t, trees.Problems)
	for target, folder := range []string{"lines", "array", "table", "elements"} {
		require.True(t, slices.Equal(trees.Messages(target), slices.Collect(maps.Values(s.Files("out/"+folder)))), folder)
	}
}
