package setup

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/sample"
	"example.com/tranche/internal/testkit/world"
)

// proposed is what a flow says of splitting.
type proposed struct{ transaction, key, line, count, in, per string }

// propose runs init into the folder new, and returns what it proposed and printed.
func propose(w *world.World, from string, flags ...string) (proposed, string) {
	w.T.Helper()
	said := w.Starter(0, append([]string{"init", "new", "--from", from}, flags...)...).Stdout()
	f, err := flow.Open(w.Path("new/flow.yaml"), func(string) (string, bool) { return "", false })
	require.NoError(w.T, err, w.Read("new/flow.yaml"))
	p := proposed{transaction: flow.Spell(f.Read.Transactions), key: f.Read.Key.Text, in: f.Read.Expect.In.Text, per: f.Targets[0].Per}
	if f.Read.Parts != nil {
		p.line = f.Read.Parts.Line.Text
	}
	if f.Read.Expect.Count != nil {
		p.count = f.Read.Expect.Count.Path.Text
	}
	return p, said
}

var xmlName = regexp.MustCompile(`(</?(?:\w+:)?)(\w+)`)

func disguised(name string) string { return fmt.Sprintf("e%.4x", sha256.Sum256([]byte(name))) }

// disguise renames every element, in a document or in paths.
func disguise(document string, p proposed) (string, proposed) {
	for _, path := range []*string{&p.transaction, &p.key, &p.line, &p.count, &p.in} {
		*path = regexp.MustCompile(`@?\w+`).ReplaceAllStringFunc(*path, func(step string) string {
			if step[0] == '@' {
				return step
			}
			return disguised(step)
		})
	}
	return xmlName.ReplaceAllStringFunc(document, func(tag string) string {
		match := xmlName.FindStringSubmatch(tag)
		return match[1] + disguised(match[2])
	}), p
}

func TestInitGoesByStructure(t *testing.T) {
	t.Parallel()
	const statement, transfer = "/Document/BkToCstmrStmt/Stmt", "/Document/CstmrCdtTrfInitn/PmtInf/CdtTrfTxInf"
	var payments, statements, large bytes.Buffer
	require.NoError(t, sample.Payments{Count: 2600}.Write(&payments, nil))
	require.NoError(t, sample.Statements{Count: 40}.Write(&statements, nil))
	require.NoError(t, sample.Statements{Count: 2, Lines: 12_000}.Write(&large, nil))
	entries := proposed{transaction: statement + "/Ntry", key: "AcctSvcrRef", per: "transaction"}
	counted := entries
	counted.count = "TxsSummry/TtlNtries/NbOfNtries"
	counted.in = statement
	lone := proposed{transaction: transfer, key: "PmtId/EndToEndId", per: "transaction"}
	paid := lone
	paid.count = "/Document/CstmrCdtTrfInitn/GrpHdr/NbOfTxs"
	bare := paid
	bare.key = "CdtrAcct/Id/IBAN"
	lined := proposed{transaction: "/Invoice", key: "ID", line: "InvoiceLine", per: "part"}
	for name, c := range map[string]struct {
		sample, kind string
		actual       int64
		want         proposed
	}{
		"one bank statement":          {sample: bank{entries: []int{30}, details: 1, counted: true}.String(), actual: 30, want: counted},
		"fewer entries than balances": {sample: bank{entries: []int{2}, details: 1}.String(), actual: 2, want: entries},
		"entries with many details":   {sample: bank{entries: []int{3}, details: 12}.String(), actual: 3, want: entries},
		"numbered entries":            {sample: bank{entries: []int{9}, details: 2, numbered: true}.String(), actual: 9, want: entries},
		"several bank statements":     {sample: bank{entries: []int{5, 0, 8}, details: 3, counted: true, numbered: true}.String(), actual: 13, want: counted},
		"many short bank statements":  {sample: bank{entries: []int{2, 1, 1, 3, 1, 1, 2, 1}, details: 1}.String(), actual: 12, want: entries},
		"numbered entries without references": {
			sample: regexp.MustCompile(`<AcctSvcrRef>.*</AcctSvcrRef>`).ReplaceAllString(bank{entries: []int{2, 3}, details: 1, numbered: true}.String(), ""),
			actual: 5, want: proposed{transaction: statement + "/Ntry", key: "NtryDtls/TxDtls/Refs/EndToEndId", per: "transaction"}},
		"bank statements in parts":     {bank{entries: []int{5, 8}, details: 3}.String(), "parts", 2, proposed{transaction: statement, key: "Id", line: "Ntry", per: "part"}},
		"transfers":                    {payments.String(), "", 2600, proposed{transaction: transfer, key: "PmtId/InstrId", count: "/Document/CstmrCdtTrfInitn/GrpHdr/NbOfTxs", per: "document"}},
		"one huge invoice":             {invoice(1, 5000), "", 1, lined},
		"one small invoice":            {invoice(1, 3), "", 1, lined},
		"an invoice's lines as a file": {invoice(1, 20), "batch", 20, proposed{transaction: "/Invoice/InvoiceLine", key: "ID", per: "document"}},
		"a batch of invoices": {"<All>" + repeat(3, func(i int) string { return invoice(i, 40) }) + "</All>", "", 3,
			proposed{transaction: "/All/Invoice", key: "ID", per: "transaction"}},
		"statements with lines": {statements.String(), "", 40,
			proposed{transaction: "/StatementBatch/Statement", key: "StatementHeader/StatementID", count: "/StatementBatch/Trailer/Count", per: "transaction"}},
		"large statements": {large.String(), "", 2,
			proposed{"/StatementBatch/Statement", "StatementHeader/StatementID", "StatementDetail", "/StatementBatch/Trailer/Count", "", "part"}},
		"one transfer in each group":            {sample: transfers{groups: []int{1, 1, 1}}.String(), actual: 3, want: paid},
		"one in each counted group, prefixed":   {sample: prefixed(transfers{groups: slices.Repeat([]int{1}, 40), sums: true}.String()), actual: 40, want: paid},
		"one in each group, with invoices":      {sample: transfers{groups: []int{1, 1}, sums: true, details: 6}.String(), actual: 2, want: paid},
		"one in each group, without references": {sample: transfers{groups: []int{1, 1, 1}, bare: true}.String(), actual: 3, want: bare},
		"nearly always one in a group":          {sample: transfers{groups: []int{1, 1, 2, 1, 1, 1}, details: 1}.String(), actual: 7, want: paid},
		"one group of transfers with invoices":  {sample: transfers{groups: []int{2}, sums: true, details: 30}.String(), actual: 2, want: paid},
		"one transfer":                          {sample: transfers{groups: []int{1}, sums: true}.String(), actual: 1, want: lone},
		"one transfer with invoices":            {sample: transfers{groups: []int{1}, details: 4}.String(), actual: 1, want: lone},
		"one entry":                             {sample: bank{entries: []int{1}, details: 1}.String(), actual: 1, want: entries},
		"one entry with many details":           {sample: bank{entries: []int{1}, details: 12}.String(), actual: 1, want: entries},
		"one entry in each statement":           {sample: prefixed(bank{entries: []int{1, 0, 1, 1}, details: 1}.String()), actual: 3, want: entries},
		"one entry with details in each":        {sample: bank{entries: []int{1, 1}, details: 5, counted: true, numbered: true}.String(), actual: 2, want: counted},
		"balances as rich as entries": {actual: 2, want: entries,
			sample: regexp.MustCompile(`(?s)<NtryDtls>.*?</NtryDtls>|<Fmly>.*?</Fmly>`).ReplaceAllString(strings.ReplaceAll(bank{entries: []int{1, 1}}.String(),
				"</Tp>", `</Tp><CdtLine><Incl>true</Incl><Amt Ccy="EUR">500.00</Amt></CdtLine>`), "")},
		"lines with codes for numbers": {regexp.MustCompile(`<cbc:ID>(\d)`).ReplaceAllString(taxed(invoice(1, 50)), "<cbc:ID>L$1"), "", 1, lined},
		"an invoice in an envelope": {"<Mail><Head><From>A</From><To>B</To></Head>" + invoice(1, 50) + "</Mail>", "", 1,
			proposed{transaction: "/Mail/Invoice", key: "ID", line: "InvoiceLine", per: "part"}},
		"an invoice with one line":   {taxed(invoice(1, 1)), "", 1, lined},
		"fewer lines than tax rates": {taxed(invoice(1, 2)), "", 1, lined},
		"one line without a number":  {strings.Replace(taxed(invoice(1, 1)), "<cbc:ID>1<", "<cbc:ID>A<", 1), "", 1, proposed{transaction: "/Invoice", key: "ID", per: "transaction"}},
		"invoices with one line each": {"<All><Head><Id>B7</Id><By>X</By></Head>" + repeat(3, func(i int) string { return taxed(invoice(i, 1)) }) + "</All>", "", 3,
			proposed{transaction: "/All/Invoice", key: "ID", per: "transaction"}},
		"orders with a payment": {"<All><Id>B7</Id><By>X</By>" + repeat(3, func(i int) string {
			return fmt.Sprintf(`<Order><No>O-%d</No><Buyer>B</Buyer><Paid><Ref>P%[1]d</Ref><Sum in="EUR">%[1]d.50</Sum><By>card</By><Bank>N</Bank></Paid></Order>`, i)
		}) + "</All>", "", 3, proposed{transaction: "/All/Order", key: "No", per: "transaction"}},
		"attributes only": {`<a><b id="x1" n="1.5"/><b id="x2" n="2"/></a>`, "", 2, proposed{transaction: "/a/b", key: "@id", per: "transaction"}},
		"values only":     {`<a><b>one</b><b>two</b></a>`, "", 2, proposed{transaction: "/a/b", per: "transaction"}},
		"nothing repeats": {`<a><b>K-7</b></a>`, "", 1, proposed{transaction: "/a", key: "b", per: "transaction"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := world.New(t)
			document, want := disguise(c.sample, c.want)
			got, _ := propose(w, w.Write("sample.xml", document), "--kind", c.kind)
			require.Equal(t, want, got)
			a := w.Ack(0, "try", "new/flow.yaml", "sample.xml")
			require.Equal(t, []int64{c.actual, c.actual}, []int64{a.Actual, a.Valid})
		})
	}
}

func TestInitListsOtherCandidatesAndItsFlowRuns(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	_, _ = fmt.Fprint(zip, bank{entries: []int{2, 3}, details: 2, counted: true})
	require.NoError(t, zip.Close())
	_, said := propose(w, w.Write("camt.xml.gz", zipped.String()))
	for _, other := range []string{"/Stmt (2)", "/Stmt/Ntry/NtryDtls/TxDtls (8)", "/Stmt/Bal (8)"} {
		require.Contains(t, said, "or /Document/BkToCstmrStmt"+other)
		require.Contains(t, w.Read("new/flow.yaml"), other)
	}
	require.EqualValues(t, 5, w.Ack(0, "run", "new/flow.yaml", "camt.xml.gz").Sent)
	require.Contains(t, w.Read("out/REF-2-3.json"), `"amt":21.25`)
	require.Contains(t, w.Read("out/REF-2-3.json"), `"E2E-2-3-2"`)
	require.True(t, json.Valid([]byte(w.Read("new/flow.schema.json"))))

	w.Write("new/flow.yaml", "mine")
	require.Contains(t, w.Starter(1, "init", "new", "--from", "camt.xml.gz").Stderr(), "is there already")
	require.Equal(t, "mine", w.Read("new/flow.yaml"))
}

func TestInitWithASchema(t *testing.T) {
	t.Parallel()
	t.Run("that includes another", func(t *testing.T) {
		w := world.New(t)
		w.Write("xsd/common/statements.xsd", readFile(t, world.Example("statements/statements.xsd")))
		space := regexp.MustCompile(`targetNamespace="[^"]*"`).FindString(w.Read("xsd/common/statements.xsd"))
		w.Write("xsd/main/all.xsd", `<schema xmlns="http://www.w3.org/2001/XMLSchema" `+space+`><include schemaLocation="../common/statements.xsd"/></schema>`)
		w.Statements("batch.xml", sample.Statements{Count: 12, Invalid: []int{1}})
		got, _ := propose(w, "batch.xml", "--schema", "xsd/main/all.xsd")
		require.Equal(t, "/StatementBatch/Statement", got.transaction)
		require.Contains(t, w.Starter(1, "init", "other", "--from", w.Write("a.xml", "<a/>"), "--schema", "xsd/main/all.xsd").Stderr(), "no element a")
		require.NoError(t, os.RemoveAll(w.Path("xsd")))
		require.EqualValues(t, 11, w.Ack(3, "try", "new/flow.yaml", "batch.xml").Valid)
	})
	for name, flags := range map[string][]string{"public payments": nil, "public payments and their schema": {"--schema"}} {
		t.Run(name, func(t *testing.T) {
			w := world.New(t)
			payments := testkit.Shared(t, "flows/payments/payments.xml")
			if flags != nil {
				flags = append(flags, testkit.Shared(t, "flows/payments/pain.001.001.03.xsd"))
			}
			got, _ := propose(w, payments, flags...)
			require.Equal(t, proposed{transaction: "/Document/CstmrCdtTrfInitn/PmtInf/CdtTrfTxInf", key: "PmtId/InstrId", per: "transaction"}, got)
			require.EqualValues(t, 4, w.Ack(0, "try", "new/flow.yaml", payments).Valid)
		})
	}
}

func TestInitFromFlatFiles(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		sample, kind, key, count, first, said string
	}{
		"csv": {sample: "Name,Article no.,Price [EUR],Since\nHex bolt,007,1.50,2026-01-02\nHex nut,008,12,2026-01-03\n", key: "Article no.",
			first: `{"name":"Hex bolt","articleNo":"007","priceEUR":1.50,"since":"2026-01-02"}`},
		"csv from a spreadsheet":               {sample: "\ufeffPrices;;\r\n\r\nsku;price;note\r\nA1;1,500;\r\nA2;2,25;\r\n", key: "sku", first: `{"sku":"A1","price":1.500,"note":""}`},
		"csv with thousands":                   {sample: "stock,sku,price\n\"1,500\",A1,\"1,234.50\"\n12,A2,(0.75)\n", key: "sku", first: `{"stock":"1,500","sku":"A1","price":1234.50}`},
		"csv with points for thousands":        {sample: "sku;stock;price\nA1;1.500;1.234,50\nA2;12;7-\n", key: "sku", first: `{"sku":"A1","stock":"1.500","price":1234.50}`},
		"csv that shows no decimal mark":       {sample: "sku;stock\nA1;1.500\nA2;12\n", key: "sku", first: `{"sku":"A1","stock":"1.500"}`},
		"csv with a date and a quantity first": {sample: "day,stock,sku\n1/2/2026,120,A1\n2/2/2026,7,A2\n", key: "sku", first: `{"day":"1/2/2026","stock":"120","sku":"A1"}`},
		"json lines with an exponent":          {sample: `{"id":"O-1","n":1.5e3}`, key: "id", first: `{"id":"O-1","n":1500}`},
		"fixed width with returns and gaps": {sample: "H20260102\rD0001Bolt          1,50  EUR\rD0002Nut        1200,00  NOK\rT000002\r", key: "column1", count: "/trailer/column1",
			first: `{"type":"D","column1":"0001","column2":"Bolt","column3":1.50,"column4":"EUR",` +
				`"file":{"headerType":"H","headerColumn1":"20260102","trailerType":"T","trailerColumn1":"000002"}}`},
		"csv without a header": {sample: "17,Bolt,1.50\n18,Nut,2.00\n", key: "column1", first: `{"column1":"17","column2":"Bolt","column3":1.50}`, said: "no header"},
		"csv with a trailer": {sample: "H|2026-01-02\nD|A1|Bolt|1.50\nD|A2|Nut|2.00\nD|A3|Nut|2.00\nT|3\n", key: "column2", count: "/trailer/column2",
			first: `{"column1":"D","column2":"A1","column3":"Bolt","column4":1.50,` +
				`"file":{"headerColumn1":"H","headerColumn2":"2026-01-02","trailerColumn1":"T","trailerColumn2":"3"}}`},
		"csv in parts": {sample: "sku,order\nA,O1\nB,O1\nA,O2\n", kind: "parts", key: "order", first: `{"key":"O1","lines":[{"sku":"A","order":"O1"},{"sku":"B","order":"O1"}]}`},
		"json lines": {sample: `{"id":"O-1","buyer":{"name":"A"},"tags":["x"],"items":[{"sku":"a","n":1.50}]}` + "\n" + `{"id":"O-2","tags":[],"items":[]}`, key: "id",
			first: `{"id":"O-1","name":"A","tags":["x"],"items":[{"sku":"a","n":1.50}]}`},
		"json lines in parts": {sample: `{"id":"O-1","items":[{"sku":"a","n":1},{"sku":"b","n":2}]}`, kind: "parts", key: "id", first: `{"id":"O-1","items":[{"sku":"a","n":1},{"sku":"b","n":2}]}`},
		"fixed width": {sample: "H20260102\nD0001Bolt      000150\nD0002Hex nut   000200\nT000002\n", key: "column1", count: "/trailer/column1",
			first: `{"type":"D","column1":"0001","column2":"Bolt","column3":"000150",` +
				`"file":{"headerType":"H","headerColumn1":"20260102","trailerType":"T","trailerColumn1":"000002"}}`, said: "guessed"},
	} {
		t.Run(name, func(t *testing.T) {
			w := world.New(t)
			got, said := propose(w, w.Write("sample.txt", c.sample), "--kind", c.kind)
			require.Equal(t, []string{c.key, c.count}, []string{got.key, got.count})
			require.Contains(t, said, c.said)
			require.Equal(t, c.first, strings.TrimSpace(w.Ack(0, "try", "new/flow.yaml", "sample.txt").Messages[0].Body))
		})
	}
}

func TestInitTellsOfTheTotalsThatItPassesOver(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	_, said := propose(w, w.Write("sample.csv", "sku,price\nA1,1.50\nA2,2.00\nTotal,3.50\n"))
	require.Contains(t, said, "Not sent     the footer under the table, from line 4")
	require.Contains(t, said, "a spreadsheet's label for totals")
	require.Contains(t, said, "complete, with 2 of 2 transactions valid")
}

func TestInitTriesItsFlowOnTheSample(t *testing.T) {
	t.Parallel()
	const rows = "day,text,sum\n2027-01-02,Rent,1.50\n2027-01-03,Fee,2.00\n2027-01-04,Tax,4.00\n"
	for sample, want := range map[string]string{
		rows:                           "complete, with 3 of 3 transactions valid",
		rows + "2027-01-05,a,b,1.00\n": "Invalid      line 5: the row has 4 fields",
		rows + "day,sum,text\n":        "line 5",
	} {
		w := world.New(t)
		_, said := propose(w, w.Write("sample.csv", sample))
		require.Contains(t, said, want)
		require.NoDirExists(t, w.Path("out"))
	}
}

func TestInitTakesSeveralSchemas(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Write("mail/mail.xsd", `<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:mail"><element name="Mail"><complexType>
		<sequence><any processContents="lax" maxOccurs="unbounded"/></sequence></complexType></element></schema>`)
	w.Write("order/order.xsd", `<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:order"><element name="Order"><complexType>
		<attribute name="no"/><attribute name="sum" type="decimal"/></complexType></element></schema>`)
	w.Write("mail.xml", `<Mail xmlns="urn:mail" xmlns:o="urn:order"><o:Order no="A1" sum="1"/><o:Order no="A2" sum="none"/></Mail>`)
	_, said := propose(w, "mail.xml", "--schema", "mail/mail.xsd", "--schema", "order/order.xsd")
	require.Contains(t, said, "partial, with 1 of 2 transactions valid")
	require.FileExists(t, w.Path("new/schema/order/order.xsd"))
}

func TestASampleCannotWriteTheFlow(t *testing.T) {
	t.Parallel()
	names := []string{"${HOME}", "a\ntargets: {evil: {dir: /}}", "x: y # z", `"'\`, "*alias", "{key}", "null", "a/b[1]", "\u2028\x1b[2J", "https://u:p@host/", "..", "<<"}
	row := func(cell func(i int) string) string { return strings.TrimSuffix(repeat(len(names), cell), ",") + "\n" }
	record := map[string]string{}
	for _, name := range names {
		record[name] = "${HOME}1"
	}
	line, err := json.Marshal(record)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"csv": row(func(i int) string { return `"` + strings.ReplaceAll(names[i-1], `"`, `""`) + `",` }) +
			row(func(int) string { return "${HOME}1," }) + row(func(int) string { return "${HOME}2," }),
		"jsonl": string(line),
		"xml":   `<a xmlns:p="${HOME}" xmlns:q="&#10;targets: &quot;"><b><p:c>1</p:c><q:c>${HOME}1</q:c></b><b><p:c>2</p:c><q:c>x</q:c></b></a>`,
	} {
		t.Run(name, func(t *testing.T) {
			w := world.New(t)
			_, said := propose(w, w.Write("sample", text))
			require.NotContains(t, said+w.Read("new/flow.yaml"), "${HOME}")
			require.NotContains(t, said+w.Read("new/flow.yaml"), "\x1b")
			a := w.Ack(0, "try", "new/flow.yaml", "sample")
			require.Len(t, a.Targets, 1)
			require.Contains(t, a.Messages[0].Body, "${HOME}1")
		})
	}
}

func TestInitSaysWhyASampleWillNotDo(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	for text, why := range map[string]string{
		"": "empty", "<a>\n<b></a>": "line 2", "sku,name\n": "no records", "[\n{\"a\": 1}\n]": "jq", "PK\x03\x04": "save the sheet as CSV",
	} {
		require.Contains(t, w.Starter(1, "init", "new", "--from", w.Write("sample", text)).Stderr(), why)
	}
	require.Contains(t, w.Starter(2, "init", "new", "--from", "sample", "--kind", "huge").Stderr(), "document, parts, batch")
	w.Starter(2, "init", "new")
	require.NoDirExists(t, w.Path("new"))
}
