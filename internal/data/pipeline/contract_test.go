package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
)

const oneTransaction = `<all><tx><a>1.25</a></tx></all>`

func TestAValueIsAStringByDefault(t *testing.T) {
	const fields = `map: {n: {expr: number}, x: {expr: 'decimal("a") * 2'}, c: {const: 007}, d: {const: 1.50}, b: {const: true}, e: {expr: 1 < 2},
  f: {expr: 'decimal("z")', default: 0}, N: {expr: number, as: integer}, X: {expr: 'decimal("a") * 2', as: decimal},
  C: {const: 007, as: integer}, B: {const: true, as: boolean}, E: {expr: 1 < 2, as: boolean}, S: {expr: '1 / 3', scale: 2}}` + "\n"
	const want = `{"n":"1","x":"2.50","c":"007","d":"1.50","b":"true","e":"true","f":"0","N":1,"X":2.50,"C":7,"B":true,"E":true,"S":0.33}`
	for target, want := range map[string]string{
		"format: jsonl":                        want,
		"format: jsonl, map: {all: {copy: .}}": `{"all":` + want + "}",
		`format: jsonl, map: {x: x, X: X, y: {expr: 'decimal("x") + 1'}}`:              `{"x":"2.50","X":2.50,"y":"3.50"}`,
		`format: csv, csv: {delimiter: ";", decimal: ",", header: false}, map: {x: x}`: "2,50",
		"format: fixed, map: {x: {path: x, width: 6}}":                                 "  2.50",
	} {
		require.Equal(t, want+"\n", compile(t, fields+copying("transaction: /all/tx", target)).Run(oneTransaction).Output(), target)
	}
}

func TestGroupValueWithoutInIsExplained(t *testing.T) {
	r := compile(t, lines("transaction: /Doc/Grp/Tx, identity: /Doc/Hdr/ID, expect: {count: ../@nb}", "v: Amt")).Run(transfers)
	require.Equal(t, []string{`the stated count ../@nb cannot be read: it has different values, "3" on line 5 and "1" on line 13; ` +
		"the document holds 4; if each group states its own, add in: /Doc/Grp"}, r.Mismatches)
	require.Equal(t, []string{"read.identity /Doc/Hdr/ID is not in the document, so it is known only by its content"}, r.Notes)
}

func TestRejectRestatesExpressions(t *testing.T) {
	j := compile(t, lines(`transaction: /s/e, expect: {count: {expr: 'decimal("Records") - 2'}, totals: [
  {of: ., equals: {expr: 'decimal("Cents") / 100'}}, {of: ., equals: {expr: 'decimal("Close") - decimal("Open")'}}]}`, "v: ."))
	r := j.Run(`<s><Open>10.00</Open><e>1.25</e><e>2.50</e><Close>13.75</Close><Cents>375</Cents><Records>4</Records></s>`)
	require.Empty(t, r.Mismatches)
	unmarked, _, _ := strings.Cut(r.Reject(2), "<!--")
	require.Equal(t, `<s><Open>10.00</Open><e>2.50</e><Close>12.50</Close><Cents>250</Cents><Records>3</Records></s>`, unmarked)
	require.Empty(t, j.Run(unmarked).Mismatches)
}

func TestRejectWithACorrectedAmountGoesThrough(t *testing.T) {
	j := compile(t, copying(transfersRead+`, rules: [{assert: 'decimal("Amt") < 4', message: Too much.}]`, "envelope: source"))
	r := j.Run(transfers)
	require.Equal(t, "Too much.", r.Problems[4][0].Message)
	require.Equal(t, 1, strings.Count(j.Run(r.Reject(4)).Reject(1), "Rejected by Tranche"))

	corrected := strings.Replace(r.Reject(4), "<p:Amt>4.10", "<p:Amt>0.41", 1)
	again := j.Run(corrected)
	require.Empty(t, again.Mismatches)
	require.Empty(t, again.Problems)
	require.Contains(t, again.Notes[0], "accepted because this is a corrected reject: /Doc/Hdr/Sum on line 4 states a total of 4.10")
	require.Equal(t, strings.ReplaceAll(corrected, "4.10", "0.41"), again.Output())

	require.NotEmpty(t, j.Run(strings.Replace(corrected, "<p:Tx>", "<p:Tx><p:Amt>1</p:Amt></p:Tx><p:Tx>", 1)).Mismatches, "two transactions")
	require.NotEmpty(t, j.Run(corrected[:strings.Index(corrected, "<!-- Rejected")]).Mismatches, "without the mark")
}

// If each transaction read all its siblings anew, this would take minutes.
func TestPathsOverSiblingsInALargeGroup(t *testing.T) {
	const count = 30_000
	input := "<a><g>" + strings.Repeat("<t><v>1</v></t>", count) + "<t k='x'><v>2</v></t></g><g><t><v>7</v></t></g></a>"
	r := compile(t, lines("transaction: /a/g/t", `g: {expr: 'total("../t/v")'}, all: {expr: 'total("/a/g/t/v")'}, x: "../t[@k='x']/v",
  l: {each: v, fields: {g: {expr: 'total("../../t/v")'}}}`)).Run(input)
	const row = `{"g":"%d","all":"30009","x":%s,"l":[{"g":"%[1]d"}]}` + "\n"
	same(t, strings.Repeat(fmt.Sprintf(row, count+2, `"2"`), count+1)+fmt.Sprintf(row, 7, "null"), r.Output())
}

func TestPathsOverSiblingsInALargeFlatFile(t *testing.T) {
	const count = 30_000
	const fields = `
map: {sum: {expr: 'total("../detail/v")'}, x: "../detail[k='x']/v"}
targets: {out: {dir: out, format: jsonl, per: document}}`
	r := compile(t, "read: {format: csv, records: {detail: {starts: D, columns: [type, k, v]}}}"+fields).Run(strings.Repeat("D,a,1\n", count) + "D,x,2\n")
	const row = `{"sum":"%d","x":%s}` + "\n"
	same(t, strings.Repeat(fmt.Sprintf(row, count+2, `"2"`), count+1), r.Output())

	const records = "read: {format: fixed, records: {batch: {starts: B}, detail: {starts: D, in: batch, columns: {k: [2, 1], v: [3, 1]}}}}"
	r = compile(t, records+fields).Run("B\n" + strings.Repeat("Da1\n", count) + "Dx2\nB\nDa7\n")
	same(t, strings.Repeat(fmt.Sprintf(row, count+2, `"2"`), count+1)+fmt.Sprintf(row, 7, "null"), r.Output())
}

func TestATotalOverGroupsOfRowsNamesTheirLines(t *testing.T) {
	const flow = `read: {format: csv, group_by: k, records: {detail: {starts: D, columns: [type, k, v]}}}
map: {sum: {expr: 'total("../detail/%s")'}}
targets: {out: {dir: out, format: jsonl, per: document}}`
	_, err := pipeline.Compile(load(t, fmt.Sprintf(flow, "v")), nil)
	require.ErrorContains(t, err, "write ../detail/lines/v for every row")
	same(t, strings.Repeat(`{"sum":"7"}`+"\n", 2), compile(t, fmt.Sprintf(flow, "lines/v")).Run("D,a,1\nD,a,2\nD,b,4\n").Output())
}

func TestSearchesOfALongTrailer(t *testing.T) {
	const count = 10_000
	input := "<a>" + strings.Repeat("<t/>", count) + strings.Repeat("<h>1</h>", 40_000) + "<h k='x'>2</h></a>"
	r := compile(t, lines("transaction: /a/t", `sum: {expr: 'total("/a/h")'}, x: "../h[@k='x']"`)).Run(input)
	same(t, strings.Repeat(`{"sum":"40002","x":"2"}`+"\n", count), r.Output())
}

func TestALookupFileHasALimit(t *testing.T) {
	text := "lookups: {t: {file: t.csv, key: k, value: v}}\n" + lines("transaction: /a/t", "v: .")
	_, err := pipeline.Compile(load(t, text, "t.csv", "k,v\n"+strings.Repeat("1,x\n", 1_530_000)), nil)
	require.ErrorContains(t, err, "more than the limit of 96 MiB of memory")
}

func TestFaultInASiblingNamesItsLine(t *testing.T) {
	r := compile(t, lines("transaction: /a/t", `g: {expr: 'total("../t/v")'}`)).Run("<a>\n<t><v>1</v></t>\n<t><v>x</v></t></a>")
	require.Equal(t, `g: "x" is not a number (on line 3)`, r.Problems[1][0].Message)
	require.EqualValues(t, 2, r.Problems[1][0].Line)
}

func TestSchemaKeepsListsOfOneWhereverItTells(t *testing.T) {
	const schema = `<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
<xs:element name="ext"><xs:complexType><xs:sequence><xs:element name="i" type="xs:string" maxOccurs="2"/></xs:sequence></xs:complexType></xs:element>
<xs:element name="all"><xs:complexType><xs:sequence><xs:element name="tx" maxOccurs="unbounded"><xs:complexType><xs:sequence>
 <xs:element name="one" type="xs:string"/>
 <xs:choice maxOccurs="unbounded"><xs:element name="c" type="xs:string"/><xs:element name="d" type="xs:string"/></xs:choice>
 <xs:element name="open"><xs:complexType><xs:sequence><xs:any processContents="lax"/></xs:sequence></xs:complexType></xs:element>
</xs:sequence></xs:complexType></xs:element></xs:sequence></xs:complexType></xs:element></xs:schema>`
	const input, whole = `<all><tx><one>1</one><c>2</c><open><ext><i>3</i></ext></open></tx></all>`, `{"one":"1","c":["2"],"open":{"ext":{"i":["3"]}}}`
	for text, want := range map[string]string{
		copying(keyedRead, "format: json"):                                        whole,
		copying(keyedRead+", parts: {line: c, size: 1}", "format: json"):          whole,
		lines(keyedRead, "t: {copy: .}, c: {copy: c}, one: {copy: one}"):          `{"t":` + whole + `,"c":["2"],"one":"1"}`,
		"map: {t: {copy: .}}\n" + copying(keyedRead, "format: json, map: {u: t}"): `{"u":` + whole + "}",
	} {
		require.JSONEq(t, want, compile(t, text, "s.xsd", schema).Run(input).Output(), text)
	}
}

// The ledger is filed by units, so a later release must cut the same ones.
func TestAPackTakesAllThatFitsItsBytesAndItsCount(t *testing.T) {
	long := strings.Repeat("x", 1023) + "\n"
	input := "k\n" + strings.Repeat("1\n", 65_536) + strings.Repeat(long, 300) + strings.Repeat("y", 300<<10) + "\n" + long
	d, err := compile(t, "read: {format: csv}\ntargets: {out: {dir: out, format: jsonl}}").Open(input)
	require.NoError(t, err)
	units, err := d.Units(t.Context(), true, 1, 10)
	require.NoError(t, err)
	require.Equal(t, []pipeline.Unit{
		{First: 1, Count: 65_536, Bytes: 128 << 10, Slices: 1},
		{First: 65_537, Count: 256, Bytes: 256 << 10, Slices: 1},
		{First: 65_793, Count: 44, Bytes: 44 << 10, Slices: 1},
		{First: 65_837, Count: 1, Bytes: 300<<10 + 1, Slices: 1},
		{First: 65_838, Count: 1, Bytes: 1 << 10, Slices: 1},
	}, units)
}
