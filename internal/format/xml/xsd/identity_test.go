package xsd_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/format/xml/xsd"
	"example.com/tranche/internal/testkit"
)

const ledger = `<xs:element name="r"><xs:complexType><xs:choice minOccurs="0" maxOccurs="unbounded">
		<xs:element name="account"><xs:complexType><xs:attribute name="no" type="xs:decimal"/></xs:complexType></xs:element>
		<xs:element name="use" type="xs:int"/>
		<xs:element name="tx"><xs:complexType><xs:choice minOccurs="0" maxOccurs="unbounded">
				<xs:element name="use" type="xs:int"/><xs:element name="line" type="xs:string"/></xs:choice>
				<xs:attribute name="id" type="xs:ID"/><xs:attribute name="see" type="xs:IDREFS"/></xs:complexType>
			<xs:unique name="lines"><xs:selector xpath="line"/><xs:field xpath="."/></xs:unique></xs:element>
		<xs:element name="cite" type="xs:string"/>
	</xs:choice></xs:complexType>
	<xs:key name="accounts"><xs:selector xpath="account"/><xs:field xpath="@no"/></xs:key>
	<xs:keyref name="uses" refer="accounts"><xs:selector xpath=".//use"/><xs:field xpath="."/></xs:keyref>
	<xs:keyref name="cites" refer="lines"><xs:selector xpath="cite"/><xs:field xpath="."/></xs:keyref></xs:element>`

func TestIdentityConstraints(t *testing.T) {
	expect(t, ledger, map[string]string{
		`<use>2</use><account no="1"/><account no="2.0"/><tx><use>01</use></tx>`: "",
		`<account no="1"/><account no="1.0"/>`:                                   "duplicate /account[2]",
		`<account/>`:                                                             "missing /account",
		`<account no="x"/>`:                                                      "value /account/@no",
		`<account no="1"/><tx/><tx><use>2</use></tx>`:                            "reference /tx[2]/use",
		`<tx><line>a</line></tx><tx><line>a</line><line>a</line></tx>`:           "duplicate /tx[2]/line[2]",
		`<cite>a</cite><tx><line>a</line></tx>`:                                  "",
		`<tx><line>a</line></tx><tx><line>a</line></tx><cite>a</cite>`:           "reference /cite",
		`<tx id="a" see="a b"/><tx id="b"/>`:                                     "",
		`<tx id="a" see="b"/><tx id="a"/>`:                                       "duplicate /tx[2]/@id, reference /tx/@see",
	})
}

func TestConstraintsAboveTransactionsAreNamed(t *testing.T) {
	schema := load(t, ledger)
	each, outer := split(t, schema, []byte(`<r><cite>a</cite><tx id="a" see="b"><line>a</line></tx><tx id="b"><line>b</line><line>b</line></tx></r>`), "tx")
	assert.Empty(t, outer.Problems())
	assert.Equal(t, []string{"key accounts", "keyref uses", "keyref cites", "ID and IDREF"}, outer.Unchecked())
	assert.Empty(t, each[0])
	assert.Equal(t, "duplicate /line[2]", summary(each[1]))
	for _, child := range schema.Globals()[0].Children() {
		assert.Equal(t, child.Name.Local.Value() == "tx", schema.NeedsWhole(child.ID()))
	}
}

func TestSelectorWithoutPrefixSelectsNothingInANamespace(t *testing.T) {
	schema, err := loadFiles(map[string]string{"main.xsd": schemaText(`xmlns="urn:a" targetNamespace="urn:a" elementFormDefault="qualified"`, ledger)})
	require.NoError(t, err)
	assert.Empty(t, check(t, schema, `<r xmlns="urn:a"><account no="1"/><account no="1"/></r>`))
}

func TestKeysHaveAMemoryLimit(t *testing.T) {
	testkit.Slow(t)
	var document strings.Builder
	document.WriteString("<r>")
	for i := range xsd.MaxKeys / 3 {
		document.WriteString("<use>" + strconv.Itoa(i) + "</use>")
	}
	problems, err := xsd.Check(load(t, ledger), strings.NewReader(document.String()+"</r>"))
	require.NoError(t, err)
	require.Len(t, problems, 1)
	assert.Equal(t, "limit", problems[0].Code)
}
