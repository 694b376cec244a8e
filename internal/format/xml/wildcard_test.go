package xml_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	carrierSchema = `<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:carrier">
<xs:element name="Carrier"><xs:complexType><xs:sequence>
<xs:any namespace="##other" processContents="%s" maxOccurs="unbounded"/>
</xs:sequence></xs:complexType></xs:element></xs:schema>`
	ordersSchema = `<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:orders" xmlns="urn:orders" elementFormDefault="qualified">
<xs:complexType name="Order"><xs:sequence><xs:element name="Qty" type="xs:int" maxOccurs="9"/><xs:element name="Qtys" minOccurs="0"/></xs:sequence></xs:complexType>
<xs:element name="Order" type="Order"/>
<xs:element name="Orders"><xs:complexType><xs:sequence><xs:element name="Item" type="Order" maxOccurs="9"/></xs:sequence></xs:complexType></xs:element></xs:schema>`
	carried = `<c:Carrier xmlns:c="urn:carrier" xmlns="urn:orders">%s</c:Carrier>`
)

func TestATransactionUnderAWildcardIsValidatedOrInvalid(t *testing.T) {
	for _, process := range []string{"lax", "skip"} {
		files := []string{"carrier.xsd", fmt.Sprintf(carrierSchema, process), "orders.xsd", ordersSchema}
		for path, body := range map[string]string{
			"/Carrier/Order":       "<Order><Qty>1</Qty><Qty>2</Qty></Order><Order><Qty>many</Qty></Order>",
			"/Carrier/Orders/Item": "<Orders><Item><Qty>1</Qty><Qty>2</Qty></Item><Item><Qty>many</Qty></Item></Orders>",
		} {
			for _, target := range []string{"format: xml", "format: json"} {
				for _, parts := range []string{"", ", parts: {line: Qty, size: 1}"} {
					input := fmt.Sprintf(carried, body)
					r := compile(t, copying("schema: carrier.xsd, transaction: "+path+parts, target), files...).Run(input)
					require.Len(t, r.Problems, 2)
					assert.Contains(t, r.Problems[1][0].Message, `cannot be validated: a wildcard lets it in, but no schema declares it in the namespace "urn:orders"; add its schema to read.schema`)

					r = compile(t, copying("schema: [carrier.xsd, orders.xsd, orders.xsd], transaction: "+path+parts, target), files...).Run(input)
					require.Equal(t, []int64{2}, slices.Collect(maps.Keys(r.Problems)))
					assert.Contains(t, r.Problems[2][0].Message, "many")
				}
			}
		}
	}
}

func TestATypeInTheDocumentCoversATransactionUnderAWildcard(t *testing.T) {
	r := compile(t, copying("schema: [carrier.xsd, orders.xsd], transaction: /Carrier/Rush", "format: xml"),
		"carrier.xsd", fmt.Sprintf(carrierSchema, "lax"), "orders.xsd", ordersSchema).
		Run(fmt.Sprintf(carried, `<Rush xmlns:i="http://www.w3.org/2001/XMLSchema-instance" i:type="Order"><Qty>1</Qty></Rush>`))
	assert.Empty(t, r.Problems)
}

func TestOnlyADeclarationVouchesForAName(t *testing.T) {
	files := []string{"carrier.xsd", fmt.Sprintf(carrierSchema, "lax"), "orders.xsd", ordersSchema}
	const read = "schema: [carrier.xsd, orders.xsd], transaction: /Carrier/Order"
	input := fmt.Sprintf(carried, "<Order><Qty>1</Qty></Order>")

	r := compile(t, lines(read, "a: Qtys"), files...).Run(input)
	assert.Empty(t, r.Doubts)
	assert.Equal(t, []string{"paths that the schema allows match nothing in this document: Qtys"}, r.Notes)

	assert.Len(t, compile(t, lines(read, "a: Qyt"), files...).Run(input).Doubts, 1)
}
