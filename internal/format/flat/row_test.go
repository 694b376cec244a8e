package flat_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/pipelinetest"
)

const rowsFlow = `
read: {format: csv, key: id, csv: {totals: keep%s}%s}
map:
  id: {path: id, required: true}
  text: text
  source: {const: shop}
  money:
    fields:
      amount: {path: amount, as: decimal}
      whole: {path: amount, scale: 0, default: 0}
  day: {path: day, as: date}
  again: {path: text, default: none}
targets:
  lines: {dir: a, format: jsonl, per: document}
  table: {dir: b, format: csv, per: document}
  elements: {dir: c, format: xml}`

// A rule needs a tree, so a flow with one shows what the general way gives.
func TestRowsAreMappedAsTreesAre(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for _, settings := range []string{"", ", ragged: true", `, decimal: ","`} {
		input := "id,text,amount,day\n"
		for i := range 300 {
			id := fmt.Sprint("K", i*37)
			input += pick(id, id, id, id, id, "") + "," + pick("plain", `"a ""b"", c"`, "\"two\nlines\"", " padded ", "", "=1+1", "bell\a") + "," +
				pick("1.50", "-7", `"1,5"`, "007", "", " ", "x", "$3") + pick(",2027-01-31", ",20270131", ",", "", ",never", ",2027-01-31,more") +
				pick("\n", "\n", "\r\n", "\n\n")
		}
		rows := pipelinetest.Compile(t, fmt.Sprintf(rowsFlow, settings, "")).Run(input)
		trees := pipelinetest.Compile(t, fmt.Sprintf(rowsFlow, settings, `, rules: [{assert: "1 == 1"}]`)).Run(input)
		require.NotEmpty(t, rows.Problems)
		require.Less(t, len(rows.Problems), 280)
		require.Equal(t, trees.Problems, rows.Problems)
		require.Equal(t, trees.Keys, rows.Keys)
		for target := range 3 {
			require.Equal(t, trees.Messages(target), rows.Messages(target))
		}
	}
}

func TestEachRowOfARunIsFoundByItsNumber(t *testing.T) {
	const header = "id,text\n"
	var rows, keys []string
	input := header
	for i := range 200 {
		keys = append(keys, strings.Repeat("k", i%5)+fmt.Sprint(i*i))
		rows = append(rows, keys[i]+`,"`+strings.Repeat("some\ntext", i%3)+`."`+"\n")
		input += rows[i] + strings.Repeat("\n", i%7/5)
	}
	r := flat(t, "format: csv, key: id, csv: {multiline: true}").Complete(input)
	require.Equal(t, keys, r.Keys)
	units, err := r.Document.Units(t.Context(), false, 1, len(rows))
	require.NoError(t, err)
	for i, row := range rows {
		require.Equal(t, keys[i], units[i].Key)
		require.EqualValues(t, len(row), units[i].Bytes)
		require.Contains(t, r.Reject(int64(i+1)), row)
	}
}
