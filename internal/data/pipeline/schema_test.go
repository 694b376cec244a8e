package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/sample"
)

// keyed returns a schema of transactions with lines, and the given constraints on the root and on each transaction.
func keyed(onRoot, onTransaction string) string {
	return `<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:t="u" targetNamespace="u" elementFormDefault="qualified">
<xs:element name="all"><xs:complexType><xs:sequence>
 <xs:element name="id" minOccurs="0"><xs:simpleType><xs:restriction base="xs:string"><xs:pattern value="[A-Z]{2}\d{8}"/></xs:restriction></xs:simpleType></xs:element>
 <xs:element name="tx" maxOccurs="unbounded"><xs:complexType><xs:sequence>
  <xs:element name="l" type="xs:integer" maxOccurs="40000"/>
 </xs:sequence></xs:complexType>` + onTransaction + `</xs:element>
</xs:sequence></xs:complexType>` + onRoot + `</xs:element></xs:schema>`
}

func unique(selector string) string {
	return `<xs:unique name="once"><xs:selector xpath="` + selector + `"/><xs:field xpath="."/></xs:unique>`
}

const keyedRead = "schema: s.xsd, transaction: /all/tx"

func TestFaultOutsideTransactionsRefuses(t *testing.T) {
	input, _ := generate(t, sample.Statements{Count: 2})
	j := compile(t, example(t, "flow.yaml"))
	require.Contains(t, j.Refusal(strings.ReplaceAll(input, "Sender", "Sendr")), `line 3, /Sendr: Sendr is not defined in StatementBatch; did you mean "Sender"?`)
	require.Contains(t, j.Refusal(strings.Replace(input, "<Count>2", "<Count>two", 1)), fmt.Sprintf("line %d, /Trailer/Count", strings.Count(input, "\n")-1))
}

func TestConstraintsAcrossTransactionsAreNoted(t *testing.T) {
	r := compile(t, lines(keyedRead, "v: l"), "s.xsd", keyed(unique("t:tx/t:l"), "")).Run(`<all xmlns="u"><tx><l>1</l></tx><tx><l>2</l></tx></all>`)
	require.Len(t, r.Notes, 1)
	require.Contains(t, r.Notes[0], "once")
}

func TestSelectorsWithoutTheirPrefixSelectNothing(t *testing.T) {
	const twice = `<all xmlns="u"><tx><l>1</l><l>1</l></tx></all>`
	require.Empty(t, compile(t, lines(keyedRead, "v: l"), "s.xsd", keyed("", unique("l"))).Run(twice).Problems)
	require.Equal(t, "duplicate", compile(t, lines(keyedRead, "v: l"), "s.xsd", keyed("", unique("t:l"))).Run(twice).Problems[1][0].Code)
}

func TestSchemaKeepsAListOfOne(t *testing.T) {
	r := compile(t, copying(keyedRead, "format: json"), "s.xsd", keyed("", "")).Run(`<all xmlns="u"><tx><l>1</l></tx></all>`)
	require.JSONEq(t, `{"l":["1"]}`, r.Output())
}

func TestSlicesAreValidatedAsAWhole(t *testing.T) {
	numbered := func(count int, last string) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, "<l>%020d</l>\n", i)
		}
		return `<all xmlns="u"><tx>` + text.String() + last + `</tx></all>`
	}
	const parts = keyedRead + ", parts: {line: l, size: 100}"
	for _, text := range []string{lines(parts, "l: {each: l, fields: {v: .}}"), copying(parts, "")} {
		counted := compile(t, text, "s.xsd", keyed("", ""))
		distinct := compile(t, text, "s.xsd", keyed("", unique("t:l")))
		r := counted.Run(numbered(40000, ""))
		require.Greater(t, r.Units[0].Slices, 3)
		require.Empty(t, r.Problems)
		require.Contains(t, counted.Run(numbered(40000, "<l>1</l>")).Problems[1][0].Message, "occurs too often")

		require.Empty(t, distinct.Run(numbered(30000, "")).Problems)
		problems := distinct.Run(numbered(30000, "<l>1</l>")).Problems[1]
		require.Len(t, problems, 1)
		require.Equal(t, "duplicate 30001", fmt.Sprint(problems[0].Code, " ", problems[0].Line))
	}
}

func TestRejectIdentityFitsTheSchema(t *testing.T) {
	j := compile(t, lines(keyedRead+", identity: /all/id", "v: l"), "s.xsd", keyed("", ""))
	r := j.Run(`<all xmlns="u"><id>AB00000001</id><tx><l>x</l></tx><tx><l>y</l></tx></all>`)
	identities := map[string]bool{r.Identity: true, j.Run(r.Reject(1)).Identity: true, j.Run(r.Reject(2)).Identity: true}
	require.Len(t, identities, 3)
}
