package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	auditedXML = `<all xmlns="u"><sender>S</sender><codes><code id="1">a</code></codes>
<g><tx id="1"><Amount>1</Amount><Lines/><Party><Role>buyer</Role></Party></tx></g>
<g><fee>2</fee><tx id="2"><Amount>2</Amount><Lines> </Lines><Late cur="EUR">3</Late><l>1</l><l>2</l><l><n>3</n></l></tx></g><end>z</end></all>`
	auditedJSON = `{"id":1,"amount":1,"lines":[],"fee":null}` + "\n" + `{"id":2,"amount":2,"lines":[],"items":[{"net":1}]}` + "\n"
)

func unmatched(t *testing.T, text, input string) (sentences []string) {
	t.Helper()
	d, err := compile(t, text).Open(input)
	require.NoError(t, err)
	paths, err := d.UnmatchedPaths(t.Context())
	require.NoError(t, err)
	for _, p := range paths {
		sentences = append(sentences, p.Sentence)
	}
	return sentences
}

func TestPathsThatMatchNothingAreNamed(t *testing.T) {
	assert.Equal(t, []string{
		`flow.yaml:3: @Id matches nothing in this document: tx has no @Id; did you mean "@id"?`,
		`flow.yaml:5: Amuont matches nothing in this document: tx has no Amuont; did you mean "Amount"?`,
		`flow.yaml:6: @no matches nothing in this document: code has no @no; it has "@id"`,
		`flow.yaml:8: Party/Function matches nothing in this document: Party has no Function; it has "Role"`,
		`flow.yaml:9: Party[Role='byer'] matches nothing in this document: its names occur, but nothing meets its conditions`,
		`flow.yaml:10: Party[Rloe='buyer'] matches nothing in this document: Party has no Rloe; did you mean "Role"?`,
		`flow.yaml:11: Late/cur matches nothing in this document: Late has no cur; did you mean "@cur"?`,
		`flow.yaml:12: p:Amount matches nothing in this document: Amount is in the namespace "u"`,
		`flow.yaml:13: Prty matches nothing in this document: tx has no Prty; did you mean "Party"?`,
		`flow.yaml:14: ../tx/Amout matches nothing in this document: tx has no Amout; did you mean "Amount"?`,
		`flow.yaml:20: /all/ende matches nothing in this document: all has no ende; did you mean "end"?`,
		`flow.yaml:21: whole/Rol matches nothing in this document: Party has no Rol; did you mean "Role"?`,
		`flow.yaml:22: /all/sendr matches nothing in this document: all has no sendr; did you mean "sender"?`,
	}, unmatched(t, `read:
  transaction: /all/g/tx
  key: "@Id"
  namespaces: {p: other}
  rules: [{assert: 'value("Amuont") != "0"'}]
lookups: {codes: {each: /all/codes/code, key: "@no", value: .}}
map:
  a: Party/Function
  b: Party[Role='byer']
  c: Party[Rloe='buyer']
  d: Late/cur
  e: p:Amount
  f: {each: Prty, fields: {r: Role}}
  g: {expr: 'total("../tx/Amout")'}
  whole: {copy: Party}
targets:
  same: {dir: a, format: jsonl}
  out:
    dir: out
    when: value("/all/ende") == nil
    map: {a: a, r: whole/Rol}
    header: {s: /all/sendr}
    format: jsonl
    per: document`, auditedXML))

	assert.Equal(t, []string{
		`flow.yaml:1: ID matches nothing in this document: the line has no ID; did you mean "id"?`,
		`flow.yaml:2: items/nett matches nothing in this document: items has no nett; did you mean "net"?`,
	}, unmatched(t, lines("format: jsonl, key: ID", "a: amount, f: fee, n: items/nett"), auditedJSON))
}

func TestAPathThatMatchesAnywhereIsNotNamed(t *testing.T) {
	for _, parts := range []string{"", ", parts: {line: l, size: 1}"} {
		assert.Empty(t, unmatched(t, `read: {transaction: /all/g/tx, key: "@id"`+parts+`}
map: {late: Late/@cur, fee: ../fee, end: /all/end, buyer: "Party[Role='buyer']", l: {each: "l[3]", fields: {n: n, a: ../Amount}},
  sum: {expr: 'total("../tx/Late") + total("/all/g/fee")'}}
targets: {out: {dir: out, format: jsonl, per: document, map: {l: {each: "l[n='3']", fields: {n: n}}}, header: {fee: ../fee}}}`, auditedXML))
	}
	assert.Empty(t, unmatched(t, lines("transaction: /all/tx", "v: gone"), "<all/>"), "an empty batch shows nothing")
	assert.Empty(t, unmatched(t, lines("format: csv, key: id", "v: unit price"), "id,Unit_Price\n1,\n"))
}

func TestAControlTotalOfANameThatNeverOccursIsFound(t *testing.T) {
	const (
		envelope = "read: {transaction: /all/g/tx}\ntargets: {out: {dir: out, per: document, envelope: source, set: {/all/end: {expr: %q}}}}"
		optional = "read: {transaction: /all/g/tx}\ntargets: {out: {dir: out, per: document, envelope: source, set: {/all/end: {expr: %q, default: 0}}}}"
		mapped   = `read: {transaction: /all/g/tx}
map: {good: {path: Late, scale: 2}, bad: {path: Lte, scale: 2}, zero: {path: Gone, default: 0}, late: {expr: decimal("Late")}, none: {expr: decimal("Lte")}}
targets: {out: {dir: out, format: csv, per: document, trailer: {sum: {expr: %q}}}}`
		single = "read: {format: jsonl}\ntargets: {out: {dir: out, header: {sum: {expr: %q}}}}"
	)
	for _, c := range []struct{ flow, path, want string }{
		{envelope, "Amuont", `flow.yaml:2: target out would state 0 for total("Amuont"), as tx has no Amuont; did you mean "Amount"?`},
		{envelope, "/all/g/tx/Amuont", `did you mean "Amount"?`},
		{envelope, "Amount/Value", "Amount has no Value"},
		{envelope, "Late[@cru='EUR']", `did you mean "@cur"?`},
		{envelope, "../fees", `did you mean "fee"?`},
		{envelope, "Late", ""}, {envelope, "Late[@cur='USD']", ""}, {envelope, "Lines/Line/Amount", ""}, {envelope, "../fee", ""},
		{optional, "Gone", ""},
		{mapped, "bad", `tx has no Lte; did you mean "Late"?`}, {mapped, "none", "the map gives none no value"}, {mapped, "god", "tx has no god"},
		{mapped, "good", ""}, {mapped, "zero", ""}, {mapped, "late", ""},
		{single, "items/nett", `did you mean "net"?`},
		{single, "items/net", ""}, {single, "lines/net", ""}, {single, "fee", ""},
	} {
		input := auditedXML
		if c.flow == single {
			input = auditedJSON
		}
		d, err := compile(t, fmt.Sprintf(c.flow, `total("`+c.path+`")`)).Open(input)
		require.NoError(t, err)
		totals, err := d.EmptyTotals(t.Context())
		require.NoError(t, err)
		if c.want == "" {
			assert.Empty(t, totals, c.path)
		} else if assert.Len(t, totals, 1, c.path) {
			assert.Contains(t, totals[0].Reason, c.want)
		}
	}
}

func TestASchemaVouchesForAnAbsentAmount(t *testing.T) {
	const schema = `<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="all"><xs:complexType><xs:sequence>
<xs:element name="tx"><xs:complexType><xs:sequence><xs:element name="a" type="xs:int"/><xs:element name="b" type="xs:int" minOccurs="0"/>
</xs:sequence></xs:complexType></xs:element></xs:sequence></xs:complexType></xs:element></xs:schema>`
	r := compile(t, copying("transaction: /all/tx, schema: s.xsd", `format: jsonl, per: document, trailer: {b: {expr: 'total("b")'}}`), "s.xsd", schema).
		Run("<all><tx><a>1</a></tx></all>")
	totals, err := r.Document.EmptyTotals(t.Context())
	require.NoError(t, err)
	require.Empty(t, totals)
	require.True(t, strings.HasSuffix(r.Output(), `{"b":"0"}`+"\n"))
}
