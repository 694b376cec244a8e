package pipeline_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/sample"
)

const cutting = "  parts: {line: StatementDetail, size: 500}\n"

func TestLargeStatements(t *testing.T) {
	input, _ := generate(t, sample.Statements{Count: 2, Lines: 10_001})
	text := example(t, "large.yaml")
	r := compile(t, text).Run(input)
	require.Empty(t, r.Problems)
	require.Equal(t, []int{21, 21}, r.PartCounts)
	require.Greater(t, r.Units[1].Slices, 3)

	parts := r.Messages(0)
	require.Len(t, parts, 42)
	var last struct {
		ID    string
		Lines []struct{ Number int }
		Total json.Number
	}
	require.NoError(t, json.Unmarshal([]byte(parts[20]), &last))
	require.Equal(t, sample.StatementKey(1), last.ID)
	require.Equal(t, []struct{ Number int }{{10_001}}, last.Lines)
	require.Contains(t, input, "<TotalAmount>"+last.Total.String()+"<")

	require.Contains(t, text, cutting)
	uncut := compile(t, strings.NewReplacer(cutting, "", "per: part", "per: transaction").Replace(text)).Run(input)
	same(t, strings.Join(uncut.Messages(1), ""), strings.Join(r.Messages(1), ""))
}

func TestProblemsInSlicesAreThoseOfTheWhole(t *testing.T) {
	input, _ := generate(t, sample.Statements{Count: 1, Lines: 6000})
	text := example(t, "large.yaml")
	for _, faults := range [][]string{
		{"Number>4321<", "Number>x<"},
		{"Number>501<", "Number>0<", "<TotalAmount>", "<TotalAmount>x", "<Buyer>", "<Extra/><Buyer>"},
		{"<StatementDetail><DeliveryIdentification><BuyerLineItemNumber>3001<", "text\n<StatementDetail><DeliveryIdentification><BuyerLineItemNumber>3001<"},
	} {
		spoilt := strings.NewReplacer(faults...).Replace(input)
		want := compile(t, strings.NewReplacer(cutting, "", "per: part", "per: transaction").Replace(text)).Run(spoilt).Problems[1]
		require.Len(t, want, len(faults)/2)
		require.Equal(t, want, compile(t, text).Run(spoilt).Problems[1])
	}
}

// ledger is a transaction with values before, between and after its lines, which are in two lists.
func ledger(count int) string {
	var text strings.Builder
	text.WriteString("<all xmlns='u'>\n<tx id='1'>\n<head>H</head>\n<list>")
	for i := 1; i <= count; i++ {
		if i == count/2 {
			text.WriteString("\n</list><between>B</between><list>")
		}
		fmt.Fprintf(&text, "\n  <l t='%d'><v>%d.5</v></l>", i%2, i)
	}
	fmt.Fprintf(&text, "\n</list>\n<tail>7</tail></tx>\n<tx id='2'><list/></tx><sum>%d</sum></all>", count*(count+2)/2)
	return text.String()
}

func TestJoinedWholeEqualsTheFlowWithoutParts(t *testing.T) {
	const fields = `{h: head, b: between, l: {each: list/l, fields: {v: {path: v, as: decimal}, t: ../../tail}}, odd: {each: "list/l[@t='1']", fields: {v: v}},
  third: {each: "list/l[3]", fields: {v: v}}, sum: {expr: 'total("list/l/v") + total("tail")'}, s: ../sum}`
	const read = `transaction: /all/tx, rules: [{assert: 'total("list/l/v") == decimal("../sum") || key == "2"'}], key: "@id",
  expect: {totals: [{of: list/l/v, equals: /all/sum}, {of: "list/l[v]/v", equals: /all/sum}]}`
	for _, c := range []struct{ lines, size int }{{8, 1}, {8, 3}, {8, 8}, {20_000, 700}} {
		for _, target := range []string{"format: json, map: " + fields, "format: xml, per: document, map: " + fields, "format: json", "format: xml", "root: copy"} {
			r := compile(t, copying(fmt.Sprintf("%s, parts: {line: list/l, size: %d}", read, c.size), target)).Run(ledger(c.lines))
			require.Empty(t, r.Problems)
			require.Empty(t, r.Mismatches)
			same(t, compile(t, copying(read, target)).Run(ledger(c.lines)).Output(), r.Output())
		}
	}
}

func TestEveryPartHasAllButTheOtherLines(t *testing.T) {
	r := compile(t, copying("transaction: /all/tx, parts: {line: list/l, size: 3}", "per: part")).Run(ledger(4))
	require.Equal(t, []int{2, 1}, r.PartCounts)
	require.Equal(t, declaration+"<tx xmlns=\"u\" id='1'>\n<head>H</head>\n<list>\n</list><between>B</between><list>\n  <l t='0'><v>4.5</v></l>\n</list>\n<tail>7</tail></tx>\n", r.Messages(0)[1])
}

func TestMappingProblemsInPartsNameTheirPlace(t *testing.T) {
	const fields = "l: {each: list/l, fields: {v: {path: v, as: decimal}}}, b: {path: between, as: integer}, t: {path: tail, as: date}"
	for _, count := range []int{20, 30_000} {
		input := strings.Replace(ledger(count), fmt.Sprintf(">%d.5<", count-3), ">x<", 1)
		want := compile(t, lines("transaction: /all/tx", fields)).Run(input).Problems[1]
		require.Len(t, want, 3)
		require.ElementsMatch(t, want, compile(t, lines("transaction: /all/tx, parts: {line: list/l, size: 7}", fields)).Run(input).Problems[1])
	}
}

func TestSizeLimits(t *testing.T) {
	testkit.Slow(t)
	huge := "<all><tx t='a'>" + strings.Repeat("<l/>", 1_000_001) + "</tx><tx t='a'><l/></tx></all>"
	for text, want := range map[string]string{
		lines("transaction: /all/tx", "l: {each: l, fields: {v: .}}"):                                 "limit of 32 MiB of memory; cut it into parts with read.parts",
		lines("transaction: /all/tx, parts: {line: l, size: 900000}", "l: {each: l, fields: {v: .}}"): "lower read.parts.size",
		lines("transaction: /all/tx, parts: {line: l, size: 1}", "l: {each: l, fields: {v: .}}"):      "raise read.parts.size",
	} {
		r := compile(t, text).Run(huge)
		require.Equal(t, "limit", r.Problems[1][0].Code)
		require.Contains(t, r.Problems[1][0].Message, want)
		require.Equal(t, `{"l":[{"v":""}]}`+"\n", r.Output())
	}
	r := compile(t, copying("transaction: /all/tx", `per: document, envelope: source, when: 'value("@t") == "a"'`)).Run(huge)
	same(t, huge, r.Output())
	require.Less(t, len(r.Chunks[0][0].Data), 20)

	shell := "<tx><l/><l/>" + strings.Repeat("<note>text</note>", 300_000) + "</tx>"
	require.Contains(t, compile(t, lines("parts: {line: l, size: 1}", "v: note")).Run(shell).Problems[1][0].Message, "apart from its lines")
	require.Contains(t, compile(t, lines("transaction: /all/tx/l", `v: {expr: 'total("../l")'}`)).Refusal(huge), "../l is more than the limit of 8 MiB")
}
