package propose_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/command/propose"
)

func TestXMLLosesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		sample string
		want   []string
	}{
		"text beside attributes": {`<b><t id="1"><a c="EUR">1.50</a></t><t id="2"><a>2.00</a></t></b>`,
			[]string{`{"id":"1","a":1.50,"aC":"EUR"}`, `{"id":"2","a":2.00,"aC":null}`}},
		"attributes with a prefix": {`<b xmlns:p="u"><t id="1" p:id="2" xml:lang="nb"/><t id="3"/></b>`,
			[]string{`{"id":"1","pId":"2","lang":"nb"}`, `{"id":"3","pId":null,"lang":null}`}},
		"one name in two namespaces, and in none": {`<b xmlns:x="urn:x" xmlns:y="urn:y"><t><x:n>A</x:n><y:n>B</y:n><n>C</n></t><t><n>D</n></t></b>`,
			[]string{`{"xN":"A","yN":"B","n":"C"}`, `{"xN":null,"yN":null,"n":"D"}`}},
		"a list of one": {`<b><t><n>A1</n><r>x</r></t><t><n>A2</n><r>y</r><r>z</r></t></b>`,
			[]string{`{"n":"A1","r":[{"value":"x"}]}`, `{"n":"A2","r":[{"value":"y"},{"value":"z"}]}`}},
		"a list that shows elsewhere": {`<b><t><f><a><l>1</l><l>2</l></a></f><g><a><l>3</l></a></g></t><t/></b>`,
			[]string{`{"fL":[{"value":"1"},{"value":"2"}],"gL":[{"value":"3"}]}`, `{"fL":[],"gL":[]}`}},
		"text or elements": {`<b><t><n>A1</n><v>x</v></t><t><n>A2</n><v><w>y</w></v></t></b>`,
			[]string{`{"n":"A1","v":"x"}`, `{"n":"A2","v":{"w":"y"}}`}},
		"a root that a path cannot spell": {`<𝀲><t><n>A1</n></t><t><n>A2</n></t></𝀲>`, []string{`{"n":"A1"}`, `{"n":"A2"}`}},
		"recursion": {`<b><t><n>A1</n><t><n>B</n><t><n>C</n></t></t></t><t><n>A2</n></t></b>`,
			[]string{`{"n":"A1","t":{"n":"B","t":{"n":"C"}}}`, `{"n":"A2","t":null}`}},
		"numbers that are more than numbers": {`<b><t><z>01.50</z><p>+47.5</p><n>-01.5</n></t><t><z>2.50</z><p>1.5</p><n>1.5</n></t></b>`,
			[]string{`{"z":"01.50","p":"+47.5","n":"-01.5"}`, `{"z":"2.50","p":"1.5","n":"1.5"}`}},
		"headers and groups": {`<b><h><by>Acme</by></h>` + repeat(2, func(g int) string {
			return fmt.Sprintf(`<g><to>Bank</to><t><n>A%d</n><d>2027-01-0%[1]d</d></t><t><n>B%[1]d</n><d>2027-01-0%[1]d</d></t><site>S%d</site></g>`, g, 0)
		}) + `</b>`, []string{
			`{"n":"A1","d":"2027-01-01","g":{"to":"Bank","site":"S0"},"b":{"hBy":"Acme"}}`, `{"n":"B1","d":"2027-01-01","g":{"to":"Bank","site":"S0"},"b":{"hBy":"Acme"}}`,
			`{"n":"A2","d":"2027-01-02","g":{"to":"Bank","site":"S0"},"b":{"hBy":"Acme"}}`, `{"n":"B2","d":"2027-01-02","g":{"to":"Bank","site":"S0"},"b":{"hBy":"Acme"}}`}},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, c.want, proposeFor(t, c.sample).complete(c.sample))
		})
	}
}

func TestMixedContentKeepsItsOrderAndAttributes(t *testing.T) {
	const sample = `<b><t><id>1</id><p>Do <a href="there">not</a> ship <a href="here">it</a> today</p></t><t><id>2</id><p>plain</p></t></b>`
	all := strings.Join(proposeFor(t, sample).complete(sample), "")
	for _, text := range []string{"Do not ship it today", "there", `"here`, "plain"} {
		require.Contains(t, all, text)
	}
}

func TestNoNumberOfValuesIsTooMany(t *testing.T) {
	for _, width := range []int{100, 700, 6000} {
		wide := repeat(width, func(i int) string { return fmt.Sprintf("<e%d>v%[1]dq</e%[1]d>", i) })
		sample := "<b><t><n>A1</n>" + wide + "</t><t><n>A2</n><sub>" + wide + "</sub></t><end>last</end></b>"
		messages := proposeFor(t, sample).complete(sample)
		require.Len(t, messages, 2)
		for _, message := range messages {
			require.Equal(t, width, strings.Count(message, `q"`))
			require.Contains(t, message, "last")
		}
	}
}

func TestWhatComesLateInTheSampleCounts(t *testing.T) {
	sample := "<b>" + repeat(25_000, func(i int) string { return fmt.Sprintf("<t><n>A%d</n><a>1.50</a></t>", i) }) + "<t><n>Z</n><a>n/a</a><rare>late</rare></t></b>"
	messages := proposeFor(t, sample).complete(sample)
	require.Equal(t, `{"n":"Z","a":"n/a","rare":"late"}`, messages[25_000])
}

func record(name string, i int) string {
	return fmt.Sprintf("<%s><No>N%d</No><Date>2027-01-04</Date><Sum>%[2]d.00</Sum></%[1]s>", name, i)
}

func records(name string, from, count int) string {
	return repeat(count, func(i int) string { return record(name, from+i) })
}

func TestEveryKindOfTransactionIsTaken(t *testing.T) {
	const header = "<Head><Id>B1</Id><Date>2027-01-04</Date></Head>"
	cancel := func(i int) string { return fmt.Sprintf("<Cancel><Of>X%d</Of><Why>late</Why></Cancel>", i) }
	for name, c := range map[string]struct {
		inside, want string
		count        int
	}{
		"one of the same shape":        {records("Bill", 0, 3) + record("Credit", 4), "/B/Bill, /B/Credit", 4},
		"another depth":                {records("Bill", 0, 3) + "<Late>" + record("Bill", 4) + "</Late>", "/B/Bill, /B/Late/Bill", 4},
		"a misspelt name":              {records("Bill", 0, 3) + "<Bil><No>N4</No></Bil>", "/B/Bill, /B/Bil", 4},
		"one of another shape between": {records("Bill", 0, 2) + cancel(1) + record("Bill", 3), "/B/Bill, /B/Cancel", 4},
		"several of another shape":     {repeat(2, cancel) + records("Bill", 0, 3), "/B/Bill, /B/Cancel", 5},
		"each in its wrapper":          {"<Bills>" + records("Bill", 0, 3) + "</Bills><Cancels>" + repeat(2, cancel) + "</Cancels>", "/B/Bills/Bill, /B/Cancels/Cancel", 5},
		"too many to list":             {records("Bill", 0, 3) + repeat(70, func(i int) string { return record(fmt.Sprint("K", i), 3+i) }), "/B/*", 74},
	} {
		t.Run(name, func(t *testing.T) {
			sample := "<B>" + header + c.inside + "</B>"
			p := proposeFor(t, sample)
			require.Equal(t, c.want, p.transactions())
			messages := p.complete(sample)
			require.Len(t, messages, c.count)
			require.Regexp(t, `\{"kind":"Bill",[^{]*"no":"N1"`, strings.Join(messages, ""))
		})
	}
}

func TestACountCoversAllKinds(t *testing.T) {
	sample := "<B><Head><Bills>3</Bills><All>5</All></Head>" + records("Bill", 0, 3) + records("Credit", 3, 2) + "</B>"
	p := proposeFor(t, sample)
	require.Equal(t, "/B/Head/All", p.flow.Read.Expect.Count.Path.Text)
	require.Len(t, p.complete(sample), 5)
}

func TestARecordWithoutDetailsIsNotLost(t *testing.T) {
	sample := "<B><Entry><Ref>E1</Ref>" + records("Detail", 0, 12) + "</Entry><Entry><Ref>E2</Ref><Sum>4000.00</Sum></Entry></B>"
	require.Contains(t, strings.Join(proposeFor(t, sample).complete(sample), ""), "4000.00")
}

func TestASmallPaymentIsTheTransactionHoweverFewThereAre(t *testing.T) {
	group := func(i int) string {
		return fmt.Sprintf(`<Group><Id>G%d</Id><Day>2027-01-04</Day><From><Name>Acme</Name></From>`+
			`<Pay><Ids><End>E%[1]d</End></Ids><Sum><Asked Ccy="EUR">10.50</Asked></Sum><To><Name>Ann</Name></To></Pay></Group>`, i)
	}
	for groups := 1; groups <= 3; groups++ {
		sample := "<Doc><Order><Head><Id>M1</Id><Made>2027-01-04T10:00:00</Made></Head>" + repeat(groups, group) + "</Order></Doc>"
		p := proposeFor(t, sample)
		require.Equal(t, "/Doc/Order/Group/Pay", p.transactions())
		require.Len(t, p.complete(sample), groups)
	}
}

func TestAnEntryWithoutDetailsIsSent(t *testing.T) {
	detail := func(i int) string {
		return fmt.Sprintf(`<TxDtls><Refs><EndToEndId>E%d</EndToEndId></Refs><Amt Ccy="EUR">1.00</Amt><RltdDts><AccptncDtTm>2027-01-04T10:00:00</AccptncDtTm></RltdDts>`+
			`<RltdPties><Dbtr><Nm>Ann</Nm></Dbtr></RltdPties></TxDtls>`, i)
	}
	entry := func(amount, details string) string {
		return `<Ntry><Amt Ccy="EUR">` + amount + `</Amt><CdtDbtInd>DBIT</CdtDbtInd><BookgDt><Dt>2027-01-04</Dt></BookgDt>` + details + "</Ntry>"
	}
	const balance = `<Bal><Tp><Cd>OPBD</Cd></Tp><Amt Ccy="EUR">9.00</Amt><CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>2027-01-03</Dt></Dt></Bal>`
	bare := entry("4000.00", "")
	for _, details := range []int{1, 2, 30} {
		detailed := entry("30.00", "<NtryDtls>"+repeat(details, detail)+"</NtryDtls>")
		for _, entries := range []string{bare, bare + detailed, detailed + bare, detailed + bare + detailed} {
			sample := "<Document><BkToCstmrStmt><GrpHdr><MsgId>M1</MsgId><CreDtTm>2027-01-04T10:00:00</CreDtTm></GrpHdr>" +
				"<Stmt><Id>S1</Id><Acct><Id><IBAN>NO9386011117947</IBAN></Id></Acct>" + balance + balance + entries + "</Stmt></BkToCstmrStmt></Document>"
			p := proposeFor(t, sample)
			require.Equal(t, "/Document/BkToCstmrStmt/Stmt/Ntry", p.transactions(), sample)
			messages := p.complete(sample)
			require.Len(t, messages, strings.Count(entries, "<Ntry>"))
			require.Equal(t, 1, strings.Count(strings.Join(messages, ""), "4000.00"))
		}
	}
}

func TestMasterDataIsNamedAndNotSent(t *testing.T) {
	customers := repeat(40, func(i int) string {
		return fmt.Sprintf("<Customer><Code>C%d</Code><Name>Firm %[1]d</Name><City>Oslo</City><Opening>1.00</Opening></Customer>", i)
	})
	products := repeat(30, func(i int) string { return fmt.Sprintf("<Product><Sku>P%d</Sku><Text>Bolt</Text></Product>", i) })
	sales := repeat(3, func(i int) string {
		return fmt.Sprintf("<Sale><No>S%d</No><Date>2027-01-04</Date><Buyer>C%[1]d</Buyer></Sale>", i)
	})
	sample := "<Audit><Masters><Year>2027</Year>" + customers + products + "</Masters><Sales>" + sales + "</Sales></Audit>"
	p := proposeFor(t, sample)
	require.Equal(t, `{"no":"S1","date":"2027-01-04","buyer":"C1","audit":{"mastersYear":"2027"}}`, p.complete(sample)[0])
	require.Equal(t, "/Audit/Sales/Sale", p.transactions())
	require.Contains(t, p.said(), "Not sent: /Audit/Masters/Customer (40): master data")
	require.Contains(t, p.said(), "Not sent: /Audit/Masters/Product (30): master data")
}

func TestIdentity(t *testing.T) {
	for header, want := range map[string]string{
		"<Head><Id>B1</Id></Head>": "/Batch/Head/Id",
		"<Hdr><MsgId>1</MsgId><Made>2027-01-04T10:00:00</Made><Count>3</Count></Hdr>": "/Batch/Hdr/MsgId",
		"<Hdr><Ref>RUN-77</Ref><Made>2027-01-04T10:00:00</Made></Hdr>":                "/Batch/Hdr/Ref",
		"<Hdr><SenderId>S1</SenderId><BatchId>7</BatchId></Hdr>":                      "/Batch/Hdr/BatchId",
		"<batch_id>X-9</batch_id>":                                                    "/Batch/batch_id",
		"<Hdr><Version>1.0.2</Version><Made>2027-01-04T10:00:00</Made></Hdr>":         "",
		"<Hdr><Account>DE0012345</Account><Day>2027-01-04</Day></Hdr>":                "",
		"<Hdr><Sender><Id>S1</Id></Sender><Paid>yes</Paid></Hdr>":                     "",
		"<Hdr><A>x</A><B>y</B><C>z</C><D>w</D><SoftwareID>Ledger9</SoftwareID></Hdr>": "",
	} {
		p := proposeFor(t, "<Batch>"+header+records("Bill", 0, 3)+"</Batch>")
		require.Equal(t, want, p.flow.Read.Identity.Text, header)
	}
}

func TestFilesThatCannotBeReadAreNamed(t *testing.T) {
	for sample, want := range map[string]string{
		"PK\x03\x04\x14\x00orders.xml":                                     "zip archive",
		"PK\x03\x04\x14\x00[Content_Types].xml":                            "workbook",
		"\xD0\xCF\x11\xE0\xA1\xB1":                                         "workbook",
		"ISA*00*          *00*          *ZZ*A~GS*PO~":                      "X12",
		"UNA:+.? 'UNB+UNOA:3+A+B'":                                         "EDIFACT",
		"UNB+UNOC:3+A+B+270104:1000+1'\nUNH+1+ORDERS:D:96A:UN'":            "EDIFACT",
		"-----BEGIN PGP MESSAGE-----\n\nhQEM":                              "PGP",
		"\x85\x01\x0c\x03\x11\x22\x33\x44":                                 "PGP",
		"\xc3\x0d\x04\x09\x03\x08\x11\x22":                                 "PGP",
		`[{"a":1},{"a":2}]`:                                                "one JSON document",
		"{\n  \"orders\": [\n    {\"a\": 1}\n  ]\n}\n":                     "one JSON document",
		`{"orders":[` + strings.Repeat(`{"a":"bcdefgh"},`, 1<<20) + "{}]}": "one JSON document",
		"<a><b/></a>\n<a><b/></a>":                                         "several documents",
		"<?xml version=\"1.0\"?><a/>\n\uFEFF<?xml version=\"1.0\"?>\n<a/>": "several documents",
	} {
		_, err := propose.Flow(propose.Options{Name: "new", Open: opener(sample)})
		require.ErrorContains(t, err, want, "%.60q", sample)
	}
	for _, sample := range []string{"ISA,Name\nA1,x\n", "UNB;UNA\nA1;x\n", "[id],[name]\nA1,x\n", "Ärende,Namn\nA1,x\n"} {
		require.Len(t, proposeFor(t, sample).complete(sample), 1)
	}
}
