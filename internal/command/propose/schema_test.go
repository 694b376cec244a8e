package propose_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
)

func schemaOf(space, body string) string {
	return `<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns="` + space + `" targetNamespace="` + space + `" elementFormDefault="qualified">` +
		body + `</xs:schema>`
}

var ordersSchema = schemaOf("urn:o", `
<xs:element name="Batch"><xs:complexType><xs:sequence>
  <xs:element name="Head"><xs:complexType><xs:sequence>
    <xs:element name="Id" type="xs:string"/><xs:element name="Contact" type="xs:string" minOccurs="0" maxOccurs="3"/>
  </xs:sequence></xs:complexType></xs:element>
  <xs:choice maxOccurs="unbounded">
    <xs:element name="Order" type="Order"/>
    <xs:element name="Cancel"><xs:complexType><xs:attribute name="of" type="xs:string"/></xs:complexType></xs:element>
  </xs:choice>
  <xs:element name="Payments" minOccurs="0"><xs:complexType><xs:sequence>
    <xs:element name="Payment" maxOccurs="unbounded"><xs:complexType><xs:sequence>
      <xs:element name="Paid" type="xs:decimal"/>
    </xs:sequence></xs:complexType></xs:element>
  </xs:sequence></xs:complexType></xs:element>
</xs:sequence></xs:complexType></xs:element>
<xs:complexType name="Order"><xs:sequence>
  <xs:element name="No" type="xs:string"/>
  <xs:element name="Version" type="xs:string"/>
  <xs:element name="Rate" type="xs:decimal" maxOccurs="unbounded"/>
  <xs:choice><xs:element name="Iban" type="xs:string"/><xs:element name="Card" type="xs:string"/></xs:choice>
  <xs:element name="Part" type="Part" minOccurs="0"/>
  <xs:element name="Party" type="Party" minOccurs="0"/>
  <xs:element name="Note" minOccurs="0"><xs:complexType mixed="true"><xs:sequence>
    <xs:element name="b" type="xs:string" minOccurs="0"/>
  </xs:sequence></xs:complexType></xs:element>
  <xs:element name="Extra" minOccurs="0"><xs:complexType><xs:sequence>
    <xs:any processContents="skip" minOccurs="0" maxOccurs="unbounded"/>
  </xs:sequence><xs:anyAttribute processContents="skip"/></xs:complexType></xs:element>
</xs:sequence><xs:attribute name="urgent" type="xs:string"/></xs:complexType>
<xs:complexType name="Part"><xs:sequence>
  <xs:element name="Sku" type="xs:string"/><xs:element name="Part" type="Part" minOccurs="0" maxOccurs="unbounded"/>
</xs:sequence></xs:complexType>
<xs:complexType name="Party"><xs:sequence><xs:element name="Name" type="xs:string"/></xs:sequence></xs:complexType>
<xs:complexType name="Firm"><xs:complexContent><xs:extension base="Party"><xs:sequence>
  <xs:element name="Vat" type="xs:string"/>
</xs:sequence></xs:extension></xs:complexContent></xs:complexType>`)

func TestAFlowKeepsWhatOnlyTheSchemaKnowsOf(t *testing.T) {
	const order = `<Order><No>A1</No><Version>1.10</Version><Rate>25</Rate><Iban>NO1</Iban><Part><Sku>S</Sku></Part>
		<Party><Name>N</Name></Party><Note>plain</Note><Extra><k>1</k></Extra></Order>`
	sample := `<Batch xmlns="urn:o"><Head><Id>B1</Id></Head>` + order + strings.Replace(order, "A1", "A2", 1) + `</Batch>`
	p := proposeFor(t, sample, ordersSchema)
	require.Equal(t, "/Batch/Order, /Batch/Cancel, /Batch/Payments/Payment", p.transactions())
	require.Contains(t, p.complete(sample)[0], `"rate":[{"value":25}]`)

	later := `<Batch xmlns="urn:o" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
		<Head><Id>B2</Id><Contact>m1q</Contact><Contact>m2q</Contact></Head><Cancel of="m3q"/>
		<Order urgent="m4q"><No>A3</No><Version>m5q</Version><Rate>15.5</Rate><Rate>12.5</Rate><Card>m6q</Card>
		<Part><Sku>m7q</Sku><Part><Sku>m8q</Sku><Part><Sku>m9q</Sku></Part></Part></Part>
		<Party xsi:type="Firm"><Name>N</Name><Vat>m10q</Vat></Party><Note>m11q <b>m12q</b> m13q</Note>
		<Extra a="m14q"><other xmlns="urn:else">m15q</other></Extra></Order>
		<Payments><Payment><Paid>77.70</Paid></Payment></Payments></Batch>`
	messages := p.complete(later)
	require.Len(t, messages, 3)
	require.Contains(t, messages[0], "m3q")
	require.Contains(t, messages[2], "77.70")
	for _, value := range strings.Fields("m1q m2q m4q m5q 15.5 12.5 m6q m7q m8q m9q Firm m10q m11q m12q m13q m14q m15q") {
		require.Contains(t, messages[1], value, p.Flow)
	}
}

func TestAPayloadTakesItsOwnSchema(t *testing.T) {
	envelope := schemaOf("urn:e", `<xs:element name="Mail"><xs:complexType><xs:sequence>
		<xs:element name="Body"><xs:complexType><xs:sequence><xs:any processContents="lax"/></xs:sequence></xs:complexType></xs:element>
		</xs:sequence></xs:complexType></xs:element>`)
	order := `<Order><No>A1</No><Version>1</Version><Rate>25</Rate><Iban>NO1</Iban></Order>`
	sample := `<Mail xmlns="urn:e"><Body><Batch xmlns="urn:o"><Head><Id>B1</Id></Head>` + order + strings.Replace(order, "A1", "A2", 1) + `</Batch></Body></Mail>`
	p := proposeFor(t, sample, envelope, ordersSchema)
	require.Equal(t, "/Mail/Body/Batch/Head/Id", p.flow.Read.Identity.Text)
	require.Contains(t, p.complete(strings.Replace(sample, "<Iban>NO1</Iban>", "<Card>4111</Card>", 1))[0], "4111")
}

// Schemas such as UBL's have hundreds of records that hold each other, and many attributes on every value.
func TestAFlowForAVastSchemaStaysReadable(t *testing.T) {
	const records, values = 200, 60
	schema := schemaOf("urn:v", `<xs:complexType name="Text"><xs:simpleContent><xs:extension base="xs:string">`+
		repeat(7, func(i int) string { return fmt.Sprintf(`<xs:attribute name="s%d"/>`, i) })+`</xs:extension></xs:simpleContent></xs:complexType>`+
		repeat(values, func(i int) string { return fmt.Sprintf(`<xs:element name="V%d" type="Text"/>`, i-1) })+
		repeat(records, func(r int) string {
			return fmt.Sprintf(`<xs:element name="R%d"><xs:complexType><xs:sequence>`, r-1) +
				repeat(12, func(i int) string { return fmt.Sprintf(`<xs:element ref="V%d" minOccurs="0"/>`, (13*(r-1)+i)%values) }) +
				repeat(14, func(i int) string {
					return fmt.Sprintf(`<xs:element ref="R%d" minOccurs="0" maxOccurs="%d"/>`, (7*(r-1)+i)%records, 1+98*(i%2))
				}) + `</xs:sequence></xs:complexType></xs:element>`
		}))
	document := func(more string) string {
		return `<R0 xmlns="urn:v"><V1>B-1</V1><V2>Acme</V2>` + repeat(30, func(i int) string {
			return fmt.Sprintf(`<R1><V14>L%d7</V14><V15 s1="EUR">%[1]d.50</V15><R8><V45>x</V45></R8>%s</R1>`, i, more)
		}) + `<R2><V27>y</V27></R2></R0>`
	}
	p := proposeFor(t, document(""), schema)
	require.Equal(t, "/R0/R1", p.transactions())
	require.Less(t, strings.Count(p.Flow, "\n"), 300)
	require.Contains(t, p.complete(document(`<R9><R64><V53 s7="deep">down</V53></R64></R9>`))[0], `"r9":{"R64":[{"V53":{"@s7":"deep","#text":"down"}}]}`)
}

func TestAFlowForPublicPaymentsStaysReadable(t *testing.T) {
	sample, err := os.ReadFile(testkit.Shared(t, "flows/payments/payments.xml"))
	require.NoError(t, err)
	schema, err := os.ReadFile(testkit.Shared(t, "flows/payments/pain.001.001.03.xsd"))
	require.NoError(t, err)
	p := proposeFor(t, string(sample), string(schema))
	require.Equal(t, "/Document/CstmrCdtTrfInitn/PmtInf/CdtTrfTxInf", p.transactions())
	require.Equal(t, "/Document/CstmrCdtTrfInitn/GrpHdr/MsgId", p.flow.Read.Identity.Text)
	require.Contains(t, p.complete(string(sample))[0], "Acme Corp")
	require.Less(t, strings.Count(p.Flow, "\n"), 300)
}
