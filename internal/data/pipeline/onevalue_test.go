package pipeline_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
)

// mistakeIn returns why a flow does not compile.
func mistakeIn(t *testing.T, text string) string {
	t.Helper()
	_, err := pipeline.Compile(load(t, text), nil)
	require.Error(t, err, text)
	return err.Error()
}

func TestAFieldHasOneValue(t *testing.T) {
	for _, c := range []struct{ field, content, want string }{
		{`n`, "<n>a</n>\n<n>b</n>", `v: n has different values, "a" on line 1 and "b" on line 2; write n[1] for the first, or keep them all with join or each`},
		{`d/n`, "<d><n>a</n></d><d><n>b</n></d>", `write d[1]/n for the first`},
		{`d/@c`, `<d c="a"/><d c="b"/>`, `write d[1]/@c for the first`},
		{`n`, "<n>a</n><n> a </n>", `{"v":"a"}`},
		{`n`, "<n/><n>a</n><n> </n>", `{"v":"a"}`},
		{`"n[1]"`, "<n>a</n><n>b</n>", `{"v":"a"}`},
		{`{path: n, as: decimal}`, "<n>1.5</n><n>1.50</n>", `{"v":1.5}`},
		{`{path: n, default: x}`, "<n>a</n><n>b</n>", `has different values`},
		{`{expr: 'value("n") ?? "x"'}`, "<n>a</n><n>b</n>", `has different values`},
		{`{expr: 'decimal("n")', default: 0}`, "<n>1</n><n>2</n>", `add them up with total`},
		{`{expr: 'value("n") != nil and value("d") != ""'}`, "<n>a</n><n>b</n><d><a>1</a><b>2</b></d>", `{"v":"true"}`},
		{`{expr: 'len(values("d"))'}`, "<d><a>1</a><b>2</b></d><d/>", `{"v":"2"}`},

		{`{path: n, join: ", "}`, "<n>a</n><n/><n>a</n><n>b</n>", `{"v":"a, a, b"}`},
		{`{path: n, join: ""}`, "<n>inv</n><n>oice </n><n>7</n>", `{"v":"invoice 7"}`},
		{`{path: n, join: ","}`, "", `{"v":null}`},
		{`{path: n, join: ",", default: none}`, "<n/><n/>", `{"v":"none"}`},
		{`{path: n, join: ",", required: true}`, "<n/><n/>", `v is required`},
		{`{path: d/*, join: "T", as: date}`, "<d><on>2027-01-04</on><at>10:00:00</at></d>", `{"v":"2027-01-04T10:00:00"}`},

		{`Amt`, "<Amt><Net>1</Net><Vat>2</Vat></Amt>", `v: Amt holds several values (in Net, Vat), which would run together`},
		{`Amt`, "<Amt>\n <Sum>\n  <Net>1</Net>\n  <Vat>2</Vat>\n </Sum>\n</Amt>", `holds several values`},
		{`{path: Amt, join: ","}`, "<Amt><Net>1</Net><Vat>2</Vat></Amt>", `holds several values`},
		{`{expr: 'total("Amt")'}`, "<Amt><Net>1</Net><Vat>2</Vat></Amt>", `holds several values`},
		{`{expr: 'values("Amt")'}`, "<Amt><Net>1</Net><Vat>2</Vat></Amt>", `holds several values`},
		{`{path: Amt, as: decimal}`, "<Amt>1<Vat>2</Vat></Amt>", `holds several values`},
		{`{path: Amt, as: decimal}`, `<Amt c="EUR"><Net>1</Net><Vat/></Amt>`, `{"v":1}`},
		{`p`, "<p>Do <b>not</b><i>!</i></p>", `{"v":"Do not!"}`},
		{`Amt`, "<Amt>EUR<Net>100</Net><Vat>19</Vat></Amt>", `holds several values`},
		{`Amt`, "<Amt>EUR <Net>100</Net><Vat>19</Vat> net</Amt>", `holds several values`},
		{`Amt`, "<Amt>\n\u00a0<Net>1</Net>\n\u00a0<Vat>2</Vat></Amt>", `holds several values`},
		{`Amt`, "<Amt><Net>1</Net><Fee/><Vat>2</Vat></Amt>", `holds several values`},
		{`d`, "<d><ShortName>Laptop</ShortName>Lenovo T14</d>", `holds several values`},
		{`Q`, "<Q>5<U>0</U></Q>", `holds several values`},
		{`p`, "<p>It is 10<sup>2</sup> m</p>", `holds several values`},
		{`{path: Q, as: decimal}`, "<Q>5<br/>0</Q>", `holds several values`},
		{`p`, "<p>Main St 1<br/>2nd floor<ref/>.</p>", `{"v":"Main St 1\n2nd floor."}`},
		{`{expr: 'values("p")'}`, "<p>a<br/><b>b</b></p>", `{"v":["a\nb"]}`},
		{`p`, "<p>H<subscript>2</subscript>O on 5 m<sup>2</sup></p>", `{"v":"H2O on 5 m2"}`},
		{`p`, "<p><name>Ann</name>, see <a>this</a>\n<a>that</a> too</p>", `{"v":"Ann, see this\nthat too"}`},
		{`p`, "<p><name>東京</name>へ行く</p>", `{"v":"東京へ行く"}`},
		{`p`, "<p><b>Ann</b> <b>Lee</b></p>", `{"v":"Ann Lee"}`},
	} {
		got := compile(t, lines("transaction: /b/t", "v: "+c.field)).Run("<b><t>" + c.content + "</t></b>").Outcome()
		require.Contains(t, got, c.want, "%s of %s", c.field, c.content)
	}
	require.Contains(t, mistakeIn(t, lines("transaction: /b/t", `v: {path: n, join: "", as: decimal}`)), `total("n")`)
	require.Contains(t, mistakeIn(t, lines("transaction: /b/t, parts: {line: n, size: 2}", `v: {path: n, join: ","}`)), "reaches the lines")
}

func TestOneValueOutsideTheTransaction(t *testing.T) {
	const input = "<b>\n<g><Nm>A</Nm><Ccy>EUR</Ccy><Note>x</Note><t/></g>\n<g><Nm>B</Nm><Ccy>EUR</Ccy><Note>y</Note><t/>\n<Note>z</Note></g></b>"
	run := func(fields string) string {
		return compile(t, lines("transaction: /b/g/t", fields)).Run(input).Outcome()
	}
	fault := `v: /b/g/Nm has different values, "A" on line 2 and "B" on line 3; write ../Nm for the transaction's own; ` +
		`or write /b/g[1]/Nm for the first, or keep them all with join or each`
	require.Equal(t, fault+"\n"+fault, run("v: /b/g/Nm"))
	require.Equal(t, `{"v":"A","c":"EUR"}`+"\n"+`{"v":"B","c":"EUR"}`, run("v: ../Nm, c: /b/g/Ccy"))
	require.Contains(t, run("v: ../Note"), `{"v":"x"}`+"\n"+`v: ../Note has different values, "y" on line 3 and "z" on line 4`)
	require.Equal(t, `{"v":"x"}`+"\n"+`{"v":"y z"}`, run(`v: {path: ../Note, join: " "}`))
	require.Contains(t, run(`v: {expr: 'value("/b/g[Ccy]/Nm")'}`), `has different values, "A" on line 2 and "B" on line 3`)

	r := compile(t, "read: {transaction: /b/g/t}\nmap: {v: ../Nm}\ntargets: {o: {dir: o, format: csv, per: document, header: {n: /b/g/Nm}}}").Run(input)
	var refusal *problem.Refusal
	require.ErrorAs(t, r.Document.Join(t.Context(), &strings.Builder{}, 0, 1, sequence(r.Chunks[0])), &refusal)
	require.Contains(t, refusal.Reason, `"A" on line 2 and "B" on line 3`)
}

func TestOneValueInRulesConditionsAndLists(t *testing.T) {
	const input = "<b><t><l><n>1</n></l>\n<l><n>2</n></l></t></b>"
	for _, text := range []string{
		`read: {transaction: /b/t, rules: [{assert: 'decimal("l/n") > 0'}]}` + "\ntargets: {o: {dir: o}}",
		"read: {transaction: /b/t}\n" + `targets: {o: {dir: o, when: 'value("l/n") == "2"'}}`,
		"read: {transaction: /b/t}\nmap: {all: {each: l, fields: {n: n}}}\ntargets: {o: {dir: o, format: csv, map: {n: all/n}}}",
	} {
		require.Contains(t, compile(t, text).Run(input).Outcome(), `has different values, "1" on line 1 and "2" on line 2`, text)
	}
	const list = `{"items":[{"sku":"a"},{"sku":"b"}],"tags":["x","y"],"o":{"a":1,"b":2}}` + "\n"
	for field, want := range map[string]string{
		"items/sku":                  "write items[1]/sku for the first",
		"{path: tags, as: string}":   "write tags[1] for the first",
		"{path: o, as: integer}":     "holds several values",
		"{path: items/sku, join: +}": `{"v":"a+b"}`,
		"tags":                       `{"v":["x","y"]}`,
	} {
		require.Contains(t, compile(t, lines("format: jsonl", "v: "+field)).Run(list).Outcome(), want, field)
	}
}

func TestKindIsTheTransactionsName(t *testing.T) {
	r := compile(t, lines("transaction: /b/*", "k: {expr: kind}")).Run(`<b xmlns:p="u"><p:Invoice/><Credit/></b>`)
	require.Equal(t, `{"k":"Invoice"}`+"\n"+`{"k":"Credit"}`, r.Outcome())
	r = compile(t, lines("format: fixed, records: {Payment: {columns: {a: [1, 2]}}}", "k: {expr: kind}")).Run("ab\n")
	require.Equal(t, `{"k":"Payment"}`, r.Outcome())
	require.Contains(t, mistakeIn(t, "read: {transaction: /b/*}\nmap: {a: a}\ntargets: {o: {dir: o, format: csv, per: document, header: {k: {expr: kind}}}}"), "kind differs")
}

func TestAKeyHasOneValue(t *testing.T) {
	const (
		differs  = `has different values, "1" and "2"`
		together = `gives "123", which is several values run together`
	)
	for _, c := range []struct{ read, content, want string }{
		{"key: Id", "<Id>1</Id><x/><Id>2</Id>", differs},
		{"key: Id", "<Id>1</Id><Id> 1</Id><Id/>", ""},
		{"key: Id", "<Id>1</Id>", ""},
		{"key: Id", "<Id><Org>1</Org><No>23</No></Id>", together},
		{"key: Id", "<Id><No>23</No></Id>", ""},
		{"key: 'Id[1]'", "<Id>1</Id><Id>2</Id>", ""},
		{"key: d/@id", `<d id="1"/><d id="2"/>`, differs},
		{"key: 'd[k]/Id'", "<d><k/><Id>1</Id></d><d><k/><Id>2</Id></d>", differs},
		{"key: ../Id", "", differs},
		{"key: l/Id, parts: {line: l, size: 1}", "<l><Id>1</Id></l><l><Id>1</Id></l><l><Id>2</Id></l>", differs},
	} {
		for _, target := range []string{"format: xml", "format: jsonl, map: {k: {expr: key}}"} {
			r := compile(t, writing("transaction: /b/t, "+c.read, "", target)).Run("<b><Id>1</Id><t>" + c.content + "</t><Id>2</Id></b>")
			require.Equal(t, c.want != "", len(r.Problems) > 0, "%v %s", c, target)
			require.Contains(t, r.Outcome(), c.want, target)
		}
	}
	require.Contains(t, compile(t, lines("format: jsonl, key: l", "k: {expr: key}")).Run(`{"l":[1,2]}`+"\n").Outcome(), differs)
	require.Contains(t, compile(t, lines("format: jsonl, key: o", "k: {expr: key}")).Run(`{"o":{"a":1,"b":23}}`+"\n").Outcome(), together)
}

func TestStatedValuesAndAmountsHaveOneValue(t *testing.T) {
	const read = "transaction: /b/t, identity: /b/h/id, expect: {count: /b/h/n, totals: [{of: a, equals: /b/h/@s}]}"
	for _, c := range []struct{ amount, later, want string }{
		{"5", `<h s="5.0"><n>01</n><id>A</id></h><h s=""><n/></h>`, ""},
		{"5", "<h><n>1.0</n></h><h><n>7</n></h>", `the stated count /b/h/n cannot be read: it has different values, "1" on line 1 and "7" on line 2`},
		{"5", `<h s="9"/>`, `different values, "5" on line 1 and "9" on line 2`},
		{"5", "<h><id>B</id></h>", `read.identity /b/h/id has different values, "A" on line 1 and "B" on line 2`},
		{"<x>0</x><y>5</y>", "", `"05" is several values run together`},
	} {
		r := compile(t, lines(read, "k: {const: 1}")).Run(`<b><h s="5"><n>1</n><id>A</id></h><t><a>` + c.amount + "</a></t>\n" + c.later + "</b>")
		got := strings.Join(append(r.Mismatches, r.Doubts...), "\n")
		require.Equal(t, c.want == "", got == "", got)
		require.Contains(t, got, c.want)
	}
	flat := compile(t, lines("format: csv, expect: {count: /detail/n}", "a: a"))
	require.Empty(t, flat.Run("a,n\nx,2\ny,2\n").Mismatches)
	require.Len(t, flat.Run("a,n\nx,2\ny,3\n").Mismatches, 1)
}

func TestAValueThatEveryGroupRepeatsIsKeptOnce(t *testing.T) {
	groups := strings.Repeat("<g><c>EUR</c></g>", 100_000)
	j := compile(t, lines("transaction: /b/g/t", "c: /b/g/c"))
	require.Equal(t, `{"c":"EUR"}`, j.Run("<b>"+groups+"<g><t/></g></b>").Outcome())
	require.Contains(t, j.Run("<b>"+groups+"<g><t/></g>"+strings.ReplaceAll(groups, "EUR", "USD")+"</b>").Outcome(), `"EUR" on line 1 and "USD" on line 1`)
}

func TestTwoNamespacesAreNamedAsTheCause(t *testing.T) {
	const input = `<b xmlns:m="urn:m"><t><title>a</title><m:title>photo</m:title></t></b>`
	require.Contains(t, compile(t, lines("transaction: /b/t", "v: title")).Run(input).Outcome(), `in the namespaces "" and "urn:m"`)
	require.Equal(t, `{"v":"a"}`, compile(t, lines(`transaction: /b/t, namespaces: {plain: ""}`, "v: 'plain:title'")).Run(input).Outcome())
}
