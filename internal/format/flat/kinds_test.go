package flat_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/testkit"
)

// bankFile lays out records as NACHA does, with another length for each type.
const bankFile = `format: fixed, key: id, expect: {count: /trailer/count}, records: {
  header: {starts: "1", length: 6, columns: {file: [2, 3]}},
  detail: {starts: "6", length: 12, columns: {id: [2, 2], name: [4, 4], amount: {at: [8, 4], scale: 2}}},
  trailer: {starts: "9", length: 8, columns: {count: [2, 3]}}}`

func TestRecordsWithoutLineEnds(t *testing.T) {
	records := []string{"1F01  ", "601Zoë 0150 ", "602😀   0275 ", "9002    ", "99999999", "99999999"}
	const want = `{"id":"01","name":"Zoë","amount":1.50}` + "\n" + `{"id":"02","name":"😀","amount":2.75}` + "\n"
	j := flat(t, bankFile)
	joined := strings.Join(records, "")
	for _, input := range []string{
		strings.Join(records, "\n"), joined, joined + "\r\n", joined + "\x1A", joined + strings.Repeat(" ", 99),
		strings.Join(records[:2], "") + "\r\n" + strings.Join(records[2:], "") + "\r\n",
	} {
		r := j.Complete(input)
		assert.Equal(t, want, r.Output(), input)
		assert.Equal(t, []string{"02"}, j.Complete(r.Reject(2)).Keys, input)
	}
	assert.Contains(t, j.Refusal(joined[:22]), "line 3: the record has 3 characters")
	assert.Contains(t, j.Refusal(strings.Replace(joined, "Zoë ", "Zoë", 1)), "line 3")

	withoutLengths := strings.NewReplacer("length: 6,", "", "length: 12,", "", "length: 8,", "").Replace(bankFile)
	assert.Contains(t, flat(t, withoutLengths).Refusal(joined), "give every record type its length")
}

func TestALineLargerThanTheRowLimit(t *testing.T) {
	testkit.Slow(t)
	const count = 17_000
	var input strings.Builder
	for i := range count {
		fmt.Fprintf(&input, "%06dé%1017s", i, "")
	}
	r := flat(t, "format: fixed, key: id, records: {detail: {length: 1024, columns: {id: [1, 6]}}}").Complete(input.String())
	require.EqualValues(t, count, r.Actual)
	assert.Equal(t, "016999", r.Keys[count-1])
	assert.Contains(t, flat(t, "format: fixed, records: {detail: {columns: {id: [1, 6]}}}").Refusal(input.String()), "its length")
}

func TestTextThatNoColumnReads(t *testing.T) {
	const columns = "columns: {id: [1, 4], amount: {at: [5, 5], scale: 2}}"
	j := flat(t, "format: fixed, records: {detail: {"+columns+"}}")
	for input, line := range map[string]int{
		"000100150000200275": 1,
		"000100150 Ann000200275 Bob\n000300150 Cy 000400275 Di \n": 1,
		"000100150\n000200275\n000300150000400275\n":               3,
	} {
		assert.Contains(t, j.WhyHeld(input), fmt.Sprintf("line %d goes on after position 9", line), input)
	}
	j.Complete("000100150 Ann Miller, Oslo\n000200275 Bob Jones, Rome \n")
	flat(t, "format: fixed, records: {detail: {length: 18, "+columns+"}}").Complete("000100150000200275")

	const two = `{"id":"A"}{"id":"B"}`
	assert.Contains(t, flat(t, "format: jsonl").Run(two).Problems[1][0].Message, "more than one JSON object")
	assert.Contains(t, flat(t, "format: jsonl, group_by: id").Refusal(two+"\n"+`{"id":"B"}`), "line 1: the line holds more than one")
}

func TestSeveralRecordTypesAsTransactions(t *testing.T) {
	const read = `read:
  format: csv
  transaction: [credit, debit, fee]
  key: id
  expect: {count: /trailer/count, totals: [{of: amount, equals: /trailer/sum}]}
  records:
    batch: {starts: B, columns: [t, site]}
    credit: {starts: C, in: batch, columns: [t, id, amount]}
    debit: {starts: D, in: batch, columns: [t, amount, id, mandate]}
    item: {starts: I, in: debit, columns: [t, n]}
    fee: {starts: F, columns: [t, id, amount]}
    trailer: {starts: T, columns: [t, count, sum]}`
	const input = "B,x\nC,1,5\nD,6,2,M\nI,7\nI,8\nF,3,1\nT,3,12\n"
	const mapped = "\nmap: {kind: {expr: kind}, id: id, mandate: mandate, items: {each: item, fields: {n: n}}, of: /trailer/count}"
	for _, parts := range []string{"", "\n  parts: {line: item, size: 1}"} {
		j := compile(t, read+parts+mapped+toLines)
		r := j.Complete(input)
		assert.Equal(t, `{"kind":"credit","id":"1","mandate":null,"items":[],"of":"3"}
{"kind":"debit","id":"2","mandate":"M","items":[{"n":"7"},{"n":"8"}],"of":"3"}
{"kind":"fee","id":"3","mandate":null,"items":[],"of":"3"}
`, r.Output())
		assert.Equal(t, "B,x\nD,6,2,M\nI,7\nI,8\nT,1,6\n", r.Reject(2))
		assert.Equal(t, "F,3,1\nT,1,1\n", r.Reject(3))
	}
	assert.Contains(t, compile(t, read+toLines).Complete(input).Output(), `{"t":"F","id":"3","amount":"1"}`)

	const even = "read: {format: csv, transaction: [detail, refund], records: {refund: {starts: R, columns: [t, id, reason]}, detail: {}}}"
	assert.Equal(t, `{"id":"1","reason":null}`+"\n"+`{"id":"2","reason":"torn"}`+"\n",
		compile(t, even+"\nmap: {id: id, reason: reason}"+toLines).Complete("id,n,m\n1,5,6\nR,2,torn\n").Output())

	for text, want := range map[string]string{
		read + "\nmap: {n: mandat}":               "has no column mandat",
		strings.Replace(read, "fee]", "item]", 1): "only one of them",
		read + "\n  group_by: id":                 "one record type",
		read + "\n  ignore: [itme]":               `did you mean "item"`,
	} {
		f, err := flow.Load(&flow.Bundle{Name: "flow.yaml", Text: "name: test\n" + text + toLines}, noEnvironment)
		if err == nil {
			_, err = pipeline.Compile(f, nil)
		}
		assert.ErrorContains(t, err, want)
	}
}

func TestARecordTypeLikeTheTransactions(t *testing.T) {
	for read, input := range map[string]string{
		"format: csv, records: {detail: {starts: D, columns: [t, id]}, refund: {starts: R, columns: [t, id]}}": "D,1\nR,2\n",
		"format: jsonl, records: {detail: {has: t=D}, refund: {has: t=R}}":                                     `{"t":"D","id":1}` + "\n" + `{"t":"R","id":2}`,
	} {
		assert.Contains(t, flat(t, read).WhyHeld(input), "line 2: refund records have the columns of detail")
		assert.EqualValues(t, 1, flat(t, read+", ignore: [refund]").Complete(input).Actual)
		assert.EqualValues(t, 2, flat(t, read+", transaction: [detail, refund]").Complete(input).Actual)
		compile(t, "read: {"+read+"}\nmap: {refunds: {expr: 'total(\"/refund/id\")'}}"+toLines).Complete(input)
	}
}
