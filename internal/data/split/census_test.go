package split_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
)

// holding writes an element with a child for each name.
func holding(name string, children ...string) string {
	text := "<" + name + ">"
	for _, child := range children {
		text += "<" + child + ">1</" + child + ">"
	}
	return text + "</" + name + ">\n"
}

var (
	bill   = holding("Bill", "No", "Date", "Sum")
	refund = holding("Refund", "No", "Date", "Sum")
)

func doubts(t *testing.T, read, fields, input string) string {
	t.Helper()
	return strings.Join(compile(t, lines(read, fields)).Run(input).Doubts, "\n")
}

func TestElementsThatArePlainlyTransactionsHoldTheDocument(t *testing.T) {
	for _, c := range []struct{ body, want string }{
		{bill + refund + bill + refund, "/b/Refund (2 times, first on line 2) has the shape of the transactions and would be passed over: " +
			"list it in read.transaction to send it too, or in read.ignore if it is no transaction"},
		{refund + bill, "/b/Refund (on line 1) has the shape"},
		{bill + holding("Refund", "No", "Date", "Sum", "Of", "Why"), "/b/Refund (on line 2) has the shape"},
		{bill + holding("Refund", "RefundNo", "Date", "Sum") + bill, "/b/Refund"},
		{holding("Bill", "No", "Date", "Sum", "Tax", "Due") + refund, "/b/Refund (on line 2) has the shape"},
		{bill + "<Refunds>" + refund + "</Refunds>", "/b/Refunds/Refund "},
		{bill + "<Late>" + holding("Bill", "No") + "</Late>", "/b/Late/Bill (on line 2) has the name"},
		{bill + holding("bill", "Sum"), "/b/bill (on line 2) has nearly the name"},
		{bill + holding("Blil", "Sum"), "/b/Blil"},
		{`<Bill no="1" sum="2"/><Refund no="1" sum="2"/>`, "/b/Refund"},
		{"<Bill>" + holding("Body", "No", "Sum") + "</Bill><Refund>" + holding("Data", "No", "Sum") + "</Refund>", "/b/Refund/Data"},
		{strings.Repeat(bill, 3000) + refund, "/b/Refund (on line 3001)"},
		{holding("Bill", "No", "Date", "To", "Sum", "Due") + holding("Refund", "No", "Date", "To", "Sum", "Of"), "/b/Refund (on line 2)"},
		{holding("Refund", "No", "Date", "Sum", "Of", "Why") + bill, "/b/Refund (on line 1)"},
		{refund, "/b/Refund (on line 1) has the shape"}, // known only by what the flow reads
	} {
		fields := `no: No, sum: Sum`
		if strings.Contains(c.body, "no=") {
			fields = `no: "@no"`
		}
		assert.Contains(t, doubts(t, "transaction: /b/Bill", fields, "<b>"+c.body+"</b>"), c.want, c.body[:min(len(c.body), 200)])
	}
	assert.Contains(t, doubts(t, `transaction: /b/p:Bill, namespaces: {p: v1}`, "no: No", `<b xmlns="v1">`+bill+strings.Replace(bill, "<Bill>", `<Bill xmlns="v2">`, 1)+"</b>"),
		`/b/Bill (on line 2, in the namespace "v2") has the name`)
}

func TestHeadersAndMasterDataHoldNothing(t *testing.T) {
	customers := strings.Repeat(holding("Customer", "No", "Name", "City"), 3)
	for _, body := range []string{
		holding("Head", "No", "Date") + bill + bill + holding("Foot", "Count", "Sum"),
		holding("Head", "No", "Date", "Sender") + bill,
		customers + bill,
		"<Master>" + customers + "<Codes>" + holding("Bill", "Code", "Text") + "</Codes></Master>" + bill,
		strings.Repeat(holding("Balance", "Type", "Date", "Sum"), 2) + bill,
		"<Bills>2</Bills><Head><Bill>yes</Bill></Head>" + bill + bill,
		bill + holding("Subtotal", "Sum") + bill + "<Note>a</Note>" + bill,
		"<Bill><No>1</No><Date>1</Date><Sum>1</Sum>" + refund + bill + "</Bill>",
		holding("Head", "No", "Date"),
		holding("Head", "No", "Date", "Sum", "From", "To", "Count") + bill,
		holding("Image", "Url", "No", "Date", "Sum") + bill,
		"<Head><Made>1</Made>" + holding("Sender", "No", "Date", "Sum") + "</Head>" + bill,
		"<Days>" + strings.Repeat(holding("Day", "No", "Date"), 2) + "</Days>" + bill,
		holding("Bill", "No", "Net", "Tax", "Sum") + holding("Totals", "Net", "Tax", "Sum"),
		holding("Head", "No", "Sum", "From", "To"),
	} {
		assert.Empty(t, doubts(t, "transaction: /b/Bill", "no: No, sum: Sum", "<b>"+body+"</b>"), body)
	}
	both := "<b>" + bill + refund + refund + "</b>"
	assert.Empty(t, doubts(t, "transaction: /b/Bill, ignore: /b/Refund", "no: No", both))
	assert.Empty(t, doubts(t, "transaction: /b/Bill, ignore: [../Refund]", "no: No", both))
	assert.Empty(t, doubts(t, "transaction: /b/Bill", `refunded: {expr: 'total("../Refund/Sum")'}`, both), "the flow reads them")
	assert.Empty(t, doubts(t, `transaction: "/b/g[@k='1']/Bill"`, "no: No", `<b><g k="1">`+bill+`</g><g k="2">`+bill+`</g></b>`), "the flow has chosen")
}

func TestAnEntryWithoutDetailsIsNotPassedOver(t *testing.T) {
	const read = "transaction: /s/Entry/Details/Tx"
	statement := func(entries string) string {
		return `<s><Entry><Id>1</Id><Amt>5.00</Amt><Details><Tx><Id>a</Id><Sums><Amt>5.00</Amt></Sums></Tx></Details></Entry>` + "\n" + entries + "</s>"
	}
	for _, entry := range []string{`<Entry><Amt>4000.00</Amt></Entry>`, `<Entry><Amt c="JPY">4000</Amt><Details/></Entry>`, `<Entry><Amt>0,5</Amt></Entry>`} {
		assert.Contains(t, doubts(t, read, "id: Id", statement(entry)), "/s/Entry (on line 2) has an amount in Amt and no transaction", entry)
		assert.Empty(t, doubts(t, read+", ignore: /s/Entry/Amt", "id: Id", statement(entry)))
	}
	assert.Contains(t, doubts(t, read, "sum: ../../@sum", statement(`<Entry sum="1.5"/>`)), "list /s/Entry/@sum in read.ignore")
	assert.Empty(t, doubts(t, read+", ignore: /s/Entry/@sum", "sum: ../../@sum", statement(`<Entry sum="1.5"/>`)))
	for _, entry := range []string{`<Entry><Id>2</Id></Entry>`, `<Entry><Amt>0.00</Amt></Entry>`, `<Entry><Limit>10.50</Limit></Entry>`} {
		assert.Empty(t, doubts(t, read, "id: Id", statement(entry)), entry)
	}
}

func TestOtherKindsAreFoundInGroupsOfTheirOwnAndBesideAList(t *testing.T) {
	invoice := holding("Bill", "No", "Date", "To", "Sum", "Due")
	credit := holding("Refund", "No", "Date", "To", "Sum", "Of")
	assert.Contains(t, doubts(t, "transaction: /b/g/Bill", "no: No", "<b><g>"+invoice+"</g><g>"+credit+"</g></b>"), "/b/g/Refund")
	assert.Contains(t, doubts(t, "transaction: [/b/Bill, /b/Refunds]", "no: No", "<b>"+bill+holding("Refund", "X", "Y")+"</b>"), "nearly the name")
	assert.Empty(t, doubts(t, "transaction: b/Bill, ignore: b/Refund", "no: No", "<b>"+bill+refund+"</b>"))
}

func TestAPredicateThatMissesByLetterCaseHoldsTheDocument(t *testing.T) {
	const input = `<b><t k="Sale"><n>1</n></t><t k="sale"><n>2</n></t><t k="void"><n>3</n></t></b>`
	assert.Contains(t, doubts(t, `transaction: "/b/t[@k='Sale']"`, "n: n", input), "/b/t (on line 1) would be passed over only because of letter case")
	assert.Empty(t, doubts(t, `transaction: ["/b/t[@k='Sale']", "/b/t[@k='sale']"]`, "n: n", input))
}

func TestAnotherMessageIsNoEmptyBatch(t *testing.T) {
	j := compile(t, lines("transaction: /e/Body/Orders/Order", "no: No"))
	assert.Contains(t, j.Refusal("<e><Body>"+holding("Fault", "Code")+"</Body></e>"), "/e/Body holds only Fault")
	assert.Contains(t, j.Refusal("<e><Body><![CDATA[<Orders/>]]></Body></e>"), "/e/Body holds text")
	assert.Contains(t, j.Refusal("<e><Debits><Orders><Debit>1</Debit></Orders></Debits></e>"), "/e holds only Debits")
	for _, empty := range []string{"<e><Body><Orders/></Body></e>", "<e>" + holding("Head", "Id") + "</e>", "<e><Body> </Body></e>"} {
		assert.Empty(t, j.Run(empty).Doubts)
	}
}

func TestAnEmptyBatchMayHaveWhatTheFlowIgnores(t *testing.T) {
	input := "<b>" + strings.Repeat(holding("Balance", "Type", "Value"), 2) + "</b>"
	assert.Contains(t, compile(t, lines("transaction: /b/Bill", "no: No")).Refusal(input), "name them in read.ignore")
	assert.Empty(t, doubts(t, "transaction: /b/Bill, ignore: /b/Balance", "no: No", input))
}

func TestASchemaGivesTheShapeWhereThereAreNoTransactions(t *testing.T) {
	const schema = `<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
<xs:complexType name="T"><xs:sequence><xs:element name="No"/><xs:element name="Date"/><xs:element name="Sum"/></xs:sequence></xs:complexType>
<xs:element name="b"><xs:complexType><xs:choice maxOccurs="unbounded" minOccurs="0"><xs:element name="Bill" type="T"/><xs:element name="Refund" type="T"/></xs:choice></xs:complexType></xs:element></xs:schema>`
	j := compile(t, copying("transaction: /b/Bill, schema: s.xsd", "format: json"), "s.xsd", schema)
	assert.Len(t, j.Run("<b>"+refund+refund+"</b>").Doubts, 1)
	assert.Empty(t, j.Run("<b/>").Doubts)
}

func TestTooManyDifferentPathsAreNoReasonToLookAway(t *testing.T) {
	var wide strings.Builder
	for i := range 10_100 {
		fmt.Fprintf(&wide, "<k%d/>", i)
	}
	input := "<b>" + bill + "<Index>" + wide.String() + "</Index>" + refund + "</b>"
	assert.Contains(t, doubts(t, "transaction: /b/Bill", "no: No", input), "more than 10000 different paths")
	assert.Contains(t, doubts(t, "transaction: /b/Bill, ignore: /b/Index", "no: No", input), "/b/Refund")

	r := compile(t, lines("transaction: /b/Bill", "late: Late")).Run("<b><Bill>" + wide.String() + "<Late>1</Late></Bill></b>")
	assert.Empty(t, r.Notes)
}

func TestMistakesInIgnoreAreNamed(t *testing.T) {
	for ignore, want := range map[string]string{"/b/Bill": "in both read.transaction and read.ignore", `"/b/x[@k]"`: "cannot have a condition"} {
		_, err := pipeline.Compile(load(t, lines("transaction: /b/Bill, ignore: "+ignore, "v: v")), nil)
		require.ErrorContains(t, err, want)
	}
}

func TestAPlainlyMisspeltPathHoldsTheDocument(t *testing.T) {
	const input = `<b><Sender>s</Sender><t cur="E"><Amount>1</Amount><Cdtr>c</Cdtr><Line1>x</Line1><Items><n>1</n></Items></t></b>`
	for fields, want := range map[string]string{
		"a: Amuont":                           `flow.yaml:2: Amuont matches nothing in this document: t has no Amuont; did you mean "Amount"? (correct the path`,
		"a: amount":                           `did you mean "Amount"?`,
		"a: cur":                              `did you mean "@cur"?`,
		"a: /b/Sendr":                         `did you mean "Sender"?`,
		`a: {expr: 'decimal("Amont") ?? 0'}`:  `did you mean "Amount"?`,
		"a: {each: Item, fields: {n: n}}":     `did you mean "Items"?`,
		`a: "Items[nn='1']/n", b: "p:Amount"`: `Amount is in the namespace ""`,
	} {
		assert.Contains(t, doubts(t, "transaction: /b/t, namespaces: {p: u}", fields, input), want, fields)
	}
	for _, fields := range []string{"a: Dbtr", "a: Line2", "a: {path: Amuont, default: 0}", "a: Amounts, b: Amount", "a: Gone/Amuont"} {
		r := compile(t, lines("transaction: /b/t", fields)).Run(input)
		assert.Empty(t, r.Doubts, fields)
		require.Len(t, r.Notes, 1, fields)
		assert.NotContains(t, r.Notes[0], `mean "Cdtr"`)
	}
	assert.Empty(t, doubts(t, "transaction: /b/t, ignore: Items", "a: {each: Item, fields: {n: n}}", input))

	assert.Contains(t, doubts(t, "format: jsonl", "a: total_amount", `{"totalAmount":1}`+"\n"), `did you mean "totalAmount"?`)
	assert.Empty(t, doubts(t, "format: jsonl, ignore: fees", "a: fee", `{"fees":1}`+"\n"))
	assert.NotEmpty(t, doubts(t, "transaction: /b/t", "a: {path: Amuont, default: 0}, b: Amuont", input))
}

func TestANameThatComesLateOrInOneKindIsNoSlip(t *testing.T) {
	early := strings.Repeat("<t><Fees>1</Fees></t>", 5000)
	r := compile(t, lines("transaction: /b/t", "a: Fee/@cur")).Run("<b>" + early + `<t><Fee cur="E"/></t></b>`)
	assert.Empty(t, r.Doubts)
	assert.Empty(t, r.Notes)

	r = compile(t, lines("transaction: [/b/g/t, /b/u]", "a: Fee")).Run("<b><g>" + early + "</g><u><Fee/></u></b>")
	assert.Empty(t, r.Doubts)
	assert.Empty(t, r.Notes)
}

func TestATotalSaysItsMessage(t *testing.T) {
	r := compile(t, lines("transaction: /b/t, expect: {totals: [{of: n, equals: /b/sum, message: The balances do not add up.}]}", "n: n")).
		Run("<b><t><n>1</n></t><sum>2</sum></b>")
	assert.Equal(t, []string{"The balances do not add up: /b/sum on line 1 states a total of 2, but the sum of n in the document is 1"}, r.Mismatches)
}
