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
  elements: {dir: c, format: xml}
  objects: {dir: d, format: json}`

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
		for target := range 4 {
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

func TestFixedWidthRowsAreMappedAsTreesAre(t *testing.T) {
	const flow = `
read: {format: fixed, records: {detail: {columns: {id: [1, 3], text: [4, 5], amount: {at: [9, 4], scale: 2}}}}%s}
map: {id: {path: id, required: true}, text: text, amount: amount, whole: {path: amount, scale: 0}}
targets: {lines: {dir: a, format: jsonl, per: document}}`
	const input = "K1 plain0150\nK2 é \"  012-\n   no id0001\nK4 blank    \nK5 wrong1x00\nK6 last 9999\n"
	rows := pipelinetest.Compile(t, fmt.Sprintf(flow, "")).Run(input)
	trees := pipelinetest.Compile(t, fmt.Sprintf(flow, `, rules: [{assert: "1 == 1"}]`)).Run(input)
	require.Len(t, rows.Problems, 2)
	require.Equal(t, trees.Problems, rows.Problems)
	require.Equal(t, trees.Output(), rows.Output())
}

// A key from outside the row is kept as a tree, so under such a flow every row is started and ended in the indexer.
func TestRowsThatSucceedEachOtherAreIndexedAsOthersAre(t *testing.T) {
	const flow = `
read:
  format: csv
  key: %s
  transaction: batch/payment
  csv: {multiline: true}
  records:
    batch: {starts: B, columns: [type, name, sum]}
    payment: {starts: P, in: batch, columns: [type, ref, id, text, amount]}
    note: {starts: N, in: payment, columns: [type, text]}
  expect: {totals: [{of: amount, equals: sum, in: batch}]}
map: {id: id, ref: ref, batch: ../name, amount: amount, notes: {each: note, fields: {text: text}}}
targets: {lines: {dir: a, format: jsonl, per: document}}`
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	input := ""
	for batch := range 4 {
		input += fmt.Sprintf("B,batch %d,%d\n", batch, 140+batch/3)
		for i := range 70 {
			input += fmt.Sprintf("P,batch %d,%d,%s,2\n%s", batch, i, pick("plain", "plain", "\"two\nlines\""), pick("", "", "", "", "\n", "N,note\n"))
		}
	}
	quick := pipelinetest.Compile(t, fmt.Sprintf(flow, "ref")).Run(input)
	general := pipelinetest.Compile(t, fmt.Sprintf(flow, "../name")).Run(input)
	require.Len(t, quick.Mismatches, 1)
	require.Equal(t, general.Summary, quick.Summary)
	require.Equal(t, general.Output(), quick.Output())
	describe := func(r *pipelinetest.Result) (transactions []string) {
		require.NoError(t, r.Document.KeysWithLines(t.Context(), func(number, line int64, key []byte) error {
			transactions = append(transactions, fmt.Sprint(line, string(key), r.Reject(number)))
			return nil
		}))
		return transactions
	}
	require.Equal(t, describe(general), describe(quick))
}
