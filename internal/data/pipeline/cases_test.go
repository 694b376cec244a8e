package pipeline_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/beevik/etree"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format/xml/xmlscan"
)

func wellFormed(t testing.TB, text string) {
	t.Helper()
	s := xmlscan.New(strings.NewReader(text))
	for s.Next() != xmlscan.EOF {
	}
	require.NoError(t, s.Err(), text)
}

func TestWhatIsATransaction(t *testing.T) {
	j := compile(t, lines("transaction: /all/tx", `v: ., note: "@note"`))
	for input, want := range map[string][]string{
		`<p:all xmlns:p="u"><p:tx>1</p:tx></p:all>`:                                {`"1","note":null`},
		`<q:all xmlns:q="u"><q:tx>1</q:tx></q:all>`:                                {`"1","note":null`},
		`<all xmlns="u"><tx>1</tx></all>`:                                          {`"1","note":null`},
		"<all><tx note=\"a>b\"/><tx/><tx\nnote='c'\n></tx\n></all>":                {`"","note":"a>b"`, `"","note":null`, `"","note":"c"`},
		`<all><tx>a <tx>b</tx></tx><txRef>c</txRef><x><tx/></x></all>`:             {`"a b","note":null`},
		`<all><tx><![CDATA[</tx>]]></tx><!--<tx>no</tx>--><?p <tx>no</tx>?></all>`: {`"</tx>","note":null`},
		`<!DOCTYPE all [<!ENTITY e "E&amp;">]><all><tx note="&e;">&e;</tx></all>`:  {`"E&","note":"E&"`},
		`<!DOCTYPE all SYSTEM "all.dtd"><all><tx>1</tx></all>`:                     {`"1","note":null`},
	} {
		require.Equal(t, `{"v":`+strings.Join(want, "}\n{\"v\":")+"}\n", j.Run(input).Output(), input)
	}
}

func TestTransactionPathWithPredicates(t *testing.T) {
	r := compile(t, lines(`transaction: "/all/g[2]/tx[@t='a']"`, "v: .")).Run(`<all><g><tx t="a">0</tx></g><g><tx t="a">1</tx><tx t="b">2</tx><tx t="a">3</tx></g></all>`)
	require.Equal(t, "{\"v\":\"1\"}\n{\"v\":\"3\"}\n", r.Output())
}

func TestRootIsTheTransactionByDefault(t *testing.T) {
	r := compile(t, lines("key: /order/@id, identity: /order/no, expect: {totals: [{of: /order/l, equals: /order/sum}]}", "a: /order/no, b: {each: l, fields: {v: .}}")).
		Run(`<order id="7"><no>N</no><l>1</l><l>2</l><sum>3</sum></order>`)
	require.Equal(t, pipeline.Summary{Actual: 1, Identity: "N"}, r.Summary)
	require.Equal(t, []string{"7"}, r.Keys)
	require.Equal(t, `{"a":"N","b":[{"v":"1"},{"v":"2"}]}`+"\n", r.Output())
	require.Equal(t, `<order id="7"><no>N-R1</no><l>1</l><l>2</l><sum>3</sum></order>`, r.Reject(1))
}

func TestTransactionSentAloneIsWellFormed(t *testing.T) {
	j := compile(t, copying("transaction: /all/g/tx", ""))
	for input, want := range map[string]string{
		`<all xmlns="u" xmlns:p="v"><g xmlns:p="w"><tx xmlns="u"><!--c--><p:a/></tx></g></all>`:                                    `<tx xmlns:p="w" xmlns="u"><!--c--><p:a/></tx>`,
		`<all xmlns:i="i" xmlns:t="a&amp;b"><g><tx i:type="t:T"/></g></all>`:                                                       `<tx xmlns:i="i" xmlns:t="a&amp;b" i:type="t:T"/>`,
		`<!DOCTYPE all [<!ENTITY e "x&#38;#60;"><!ATTLIST a d CDATA "1">]><all xmlns="u"><g><tx n="&e;"><a>&e;</a></tx></g></all>`: `<tx xmlns="u" n="x&lt;"><a d="1">x&lt;</a></tx>`,
	} {
		got := j.Run(input).Output()
		require.Equal(t, declaration+want+"\n", got)
		wellFormed(t, got)
	}
	batch := compile(t, copying("transaction: /all/tx", "per: document")).Run(`<p:all xmlns:p="u"><p:tx/><p:tx>2</p:tx></p:all>`).Output()
	require.Equal(t, declaration+"<all>\n<p:tx xmlns:p=\"u\"/>\n<p:tx xmlns:p=\"u\">2</p:tx>\n</all>\n", batch)
}

func TestEachTransactionSeesItsOwnGroup(t *testing.T) {
	r := compile(t, lines("transaction: /all/g/tx, key: ../Header", "h: ../Header, t: ../Tail, first: '/all/g[1]/Header', end: /all/End")).
		Run(`<all><g><Header>A</Header><tx/><tx/><Tail>a</Tail></g><g><Header>none</Header></g><g><tx/><Header>B</Header></g><End>z</End></all>`)
	a := `{"h":"A","t":"a","first":"A","end":"z"}` + "\n"
	require.Equal(t, a+a+`{"h":"B","t":null,"first":"A","end":"z"}`+"\n", r.Output())
	require.Equal(t, []string{"A", "A", "B"}, r.Keys)
}

func TestTwoNamespacesAreRefused(t *testing.T) {
	const input = "<all xmlns:a='urn:a' xmlns:b='urn:b'><a:tx>1</a:tx>\n<b:tx>2</b:tx></all>"
	reason := compile(t, lines("transaction: /all/tx", "v: .")).Refusal(input)
	require.Contains(t, reason, `line 2: tx in read.transaction matches elements in two namespaces, "urn:a" and "urn:b"`)
	require.Equal(t, "{\"v\":\"2\"}\n", compile(t, lines("transaction: /all/n:tx, namespaces: {n: 'urn:b'}", "v: .")).Run(input).Output())
}

func TestWrongTransactionPathIsRefused(t *testing.T) {
	const two = `<all xmlns="u"><head/><list><order><id/></order><order><id/></order></list></all>`
	for _, c := range []struct{ path, input, want string }{
		{"/all/list/purchase", two, "the elements that repeat are /all/list/order (2 times)"},
		{"/all/order", two, "did you mean /all/list/order?"},
		{"/batch/list/order", two, "the elements that repeat are /all/list/order (2 times)"},
		{"/all/list/n:order", two, `/all/list/order is in the namespace "u", not "v"`},
		{"/all/ordr", `<all><order/></all>`, "did you mean /all/order?"},
		{"/all/list/n:*", two, "/all/list/order (2 times)"},
		{"/batch/order", `<invoice/>`, "the root element is invoice"},
	} {
		reason := compile(t, lines("namespaces: {n: v}, transaction: "+c.path, "v: .")).Refusal(c.input)
		require.Contains(t, reason, "nothing matches read.transaction "+c.path)
		require.Contains(t, reason, c.want)
	}
}

func TestEmptyBatchIsComplete(t *testing.T) {
	for _, input := range []string{`<all/>`, `<all><head><line/><line/></head><txRef/><count>0</count></all>`} {
		r := compile(t, copying("transaction: /all/tx", "per: document, envelope: source")).Run(input)
		require.Equal(t, pipeline.Summary{}, r.Summary)
		require.Empty(t, r.Units)
		require.Equal(t, input, r.Join(0, 1, nil))
	}
	stated := compile(t, lines("transaction: /all/tx, expect: {count: /all/count}", "v: .")).Run(`<all><party id="1"/><party id="2"/><count>0</count></all>`)
	require.Equal(t, pipeline.Summary{Stated: new(int64(0))}, stated.Summary)
	valid := compile(t, example(t, "flow.yaml")).Run(
		`<StatementBatch xmlns="urn:example:statements"><Sender/><Trailer><Count>0</Count><Total>0.00</Total></Trailer></StatementBatch>`)
	require.Equal(t, pipeline.Summary{Stated: new(int64(0))}, valid.Summary)
}

func TestEncodingsGiveTheSameRecordsAndComeBack(t *testing.T) {
	j := compile(t, `
read: {transaction: /all/tx}
targets:
  records: {dir: {path: out}, per: document, format: jsonl, map: {v: ., h: ../h}}
  same: {dir: {path: out}, per: document, envelope: source}`)
	for name, c := range map[string]struct {
		encoding encoding.Encoding
		text     string
	}{
		"UTF-8":        {unicode.UTF8BOM, "é大"},
		"UTF-16":       {unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "é大"},
		"ISO-8859-1":   {charmap.ISO8859_1, "é"},
		"windows-1252": {charmap.Windows1252, "é€"},
		"Shift_JIS":    {japanese.ShiftJIS, "大阪"},
	} {
		saved, err := c.encoding.NewEncoder().String(fmt.Sprintf("<?xml version=\"1.0\" encoding=%q?>\r\n<all>\r\n<tx>%s\r\n</tx><h>%[2]s</h></all>\r\n", name, c.text))
		require.NoError(t, err)
		r := j.Run(saved)
		require.Equal(t, fmt.Sprintf(`{"v":"%s\n","h":"%[1]s"}`+"\n", c.text), r.Output(), name)
		require.Equal(t, []string{saved}, r.Messages(1), name)
		require.Equal(t, saved, r.Reject(1), name)
	}
}

func TestValuesAcrossWindowBoundaries(t *testing.T) {
	j := compile(t, lines("transaction: /all/tx, key: k, expect: {totals: [{of: n, equals: /all/sum}]}", "v: k"))
	const one, count = `<tx><k>大&amp;<![CDATA[é]]></k><n>1.5</n></tx>`, 40
	for shift := range len(one) {
		padding := "<!--" + strings.Repeat(" ", 1<<20-20*len(one)+shift) + "-->"
		r := j.Run("<all><tx/>" + padding + strings.Repeat(one, count) + "<sum>60</sum></all>")
		require.Empty(t, r.Mismatches)
		require.Equal(t, "{\"v\":null}\n"+strings.Repeat("{\"v\":\"大&é\"}\n", count), r.Output())
	}
}

func TestBrokenDocumentsAreRefused(t *testing.T) {
	j := compile(t, lines("transaction: /all/tx", "v: ."))
	for input, want := range map[string]string{
		"<all>\n<tx>1</tx>":       "line 2, column 11: the file ends inside <all>",
		"<all><tx><a></tx></all>": "line 1, column 13",
		"<all><tx/></all><all/>":  "follows the root element",
		"":                        "empty",
		`<!DOCTYPE all [<!ENTITY e SYSTEM "e.txt">]><all><tx>&e;</tx></all>`: "&e;",
	} {
		require.Contains(t, j.Refusal(input), want)
	}
}

func TestReadErrorsAreNoRefusal(t *testing.T) {
	outage := errors.New("outage")
	err := compile(t, lines("transaction: /all/tx", "v: .")).Pipeline.Index(t.Context(), newStore(t), "index", func(int64) io.Reader {
		return io.MultiReader(bytes.NewReader([]byte("<all><tx/>")), failing{Err: outage})
	}, nil)
	require.Equal(t, outage, err)
}

func TestKeys(t *testing.T) {
	input := `<all><tx><r t="a">x</r><r t="b"> ../x </r></tx><tx><r t="b">../x</r></tx><tx/><tx><r t="b">a <i>b?c</i></r></tx></all>`
	for _, key := range []string{`"r[@t='b']"`, `"r[@t='b'][1]"`, `"r[@t='b'][../r]"`} {
		require.Equal(t, []string{"../x", "../x", "", "a b?c"}, compile(t, lines("transaction: /all/tx, key: "+key, "v: .")).Run(input).Keys)
	}
	r := compile(t, lines("transaction: /all/tx, key: .", "v: .")).Run("<all><tx>" + strings.Repeat("é", 5000) + "</tx></all>")
	require.Contains(t, r.Problems[1][0].Message, "the key is longer than the limit of 1024 bytes")
	require.Equal(t, strings.Repeat("é", 50), r.Units[0].Key)
}

func TestRulesAndLookups(t *testing.T) {
	r := compile(t, `
read:
  transaction: /all/tx
  key: "@id"
  rules: [{assert: 'total("debit") == total("credit")', message: the entry does not balance}]
lookups:
  accounts: {each: /all/chart/account, key: "@no", value: name}
map:
  account: {expr: 'lookup("accounts", value("account"))'}
  rate: {path: ../rate, as: decimal}
targets: {out: {dir: {path: out}, per: document, format: jsonl}}`).Run(`<all>
<tx id="a"><account>2</account><debit>1.5</debit><credit>1.50</credit></tx>
<tx id="b"><debit>1</debit></tx>
<chart><account no="1"><name>Cash</name></account><account no="2"><name>Bank</name></account></chart><rate>2</rate></all>`)
	require.Equal(t, `{"account":"Bank","rate":2}`+"\n", r.Output())
	require.Equal(t, []string{"a", "b"}, r.Keys)
	require.Equal(t, "the entry does not balance", r.Problems[2][0].Message)
	require.EqualValues(t, 3, r.Problems[2][0].Line)
}

func TestProblemsNameTheSourceLine(t *testing.T) {
	r := compile(t, lines("transaction: /all/tx", "a: {path: a, as: integer}, b: {path: ../b, as: integer}")).Run("<all>\r\n<tx/>\r\n<tx>\r\n\r<a>x</a></tx>\n<b>y</b></all>")
	require.Len(t, r.Problems[2], 2)
	require.EqualValues(t, []int64{5, 6}, []int64{r.Problems[2][0].Line, r.Problems[2][1].Line})
}

func TestMapTakesOnlyWhatIsWanted(t *testing.T) {
	r := compile(t, lines("transaction: /all/tx", "v: ., c: {expr: change}")).Run(`<all><tx>1</tx><tx>2</tx><tx>3</tx><tx>4</tx></all>`)
	clear(r.Chunks)
	require.NoError(t, r.Document.Map(t.Context(), pipeline.Work{
		Unit: r.Units[0], Want: func(n int64) bool { return n%2 == 0 }, Change: func(n int64) string { return fmt.Sprint("c", n) },
	}, r))
	require.Equal(t, "{\"v\":\"2\",\"c\":\"c2\"}\n{\"v\":\"4\",\"c\":\"c4\"}\n", r.Output())
}

func TestBatchHeaderReadsOutsideValues(t *testing.T) {
	r := compile(t, `
read: {transaction: /all/g/tx}
targets:
  out:
    dir: {path: out}
    per: document
    format: jsonl
    map: {v: .}
    header: {sender: /all/sender, group: ../@id}
    trailer: {n: {expr: count}, sum: {expr: 'total(".")'}}`).Run(`<all><g id="G"><tx>1</tx><tx>2</tx></g><sender>S</sender></all>`)
	require.Equal(t, `{"sender":"S","group":"G"}`+"\n"+`{"v":"1"}`+"\n"+`{"v":"2"}`+"\n"+`{"n":"2","sum":"3"}`+"\n", r.Output())
}

func TestGoMapperSeesTheWholeTransaction(t *testing.T) {
	f := load(t, lines("transaction: /all/tx", "v: {go: second}"))
	p, err := pipeline.Compile(f, map[string]mapping.GoMapper{"second": func(e *etree.Element) (*etree.Element, error) { return e.SelectElement("b"), nil }})
	require.NoError(t, err)
	require.Equal(t, `{"v":"2"}`+"\n", (&job{T: t, Flow: f, Pipeline: p}).Run(`<all><tx><a>1</a><b>2</b></tx></all>`).Output())
}

func TestMistakesInTheFlow(t *testing.T) {
	const statements = "schema: statements.xsd, transaction: /StatementBatch/Statement"
	for text, want := range map[string]string{
		lines("schema: other.xsd", "v: a"):                                               "other.xsd",
		lines(`transaction: "/a/b[c='1']"`, "v: ."):                                      "give a target a when",
		lines("transaction: /a/@b", "v: ."):                                              "not attributes",
		lines("transaction: /a/b", "v: ../../../c"):                                      "above the document's root",
		lines("transaction: /a/b, parts: {line: /x/y/z, size: 1}", "v: c"):               "must go down from the transaction",
		lines("transaction: /a/b/c, expect: {count: n, in: /a/x}", "v: ."):               "such as /a/b",
		copying("transaction: /a/b", "envelope: source, set: {/a/b/c: {const: 1}}"):      "use a map",
		lines("schema: statements.xsd, transaction: /StatementBatch/Statment", "v: ."):   `did you mean "Statement"?`,
		lines(statements, "v: StatementHeader/Byer"):                                     `no element Byer in StatementHeader; did you mean "Buyer"?`,
		lines(statements, `v: "@curency"`):                                               `did you mean "currency"?`,
		lines(statements, `v: {expr: 'value("../Trailer/Lines")'}`):                      "it has Count, Total",
		lines(statements+`, key: "StatementDetail[Amont='1']/Description"`, "v: ."):      `did you mean "Amount"?`,
		lines(statements+", expect: {count: /StatementBatch/Trailer/count}", "v: ."):     `did you mean "Count"?`,
		lines(statements+", namespaces: {s: 'urn:other'}", "v: s:StatementHeader"):       `in the namespace "urn:example:statements"`,
		lines(statements+", parts: {line: StatementDetails, size: 1}", `v: "@currency"`): `did you mean "StatementDetail"?`,
	} {
		_, err := pipeline.Compile(load(t, text), nil)
		var mistake *flow.Error
		require.ErrorAs(t, err, &mistake, text)
		require.Contains(t, mistake.Message, want)
		require.Positive(t, mistake.At.Line)
	}
}
