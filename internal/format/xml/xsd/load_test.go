package xsd_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/format/xml/xsd"
	"example.com/tranche/internal/testkit"
)

func TestSchemaInSeveralFiles(t *testing.T) {
	schema, err := loadFiles(map[string]string{
		"main.xsd": schemaText(`targetNamespace="urn:a" xmlns="urn:a" xmlns:b="urn:b" xmlns:c="urn:c"`, `
			<xs:import namespace="urn:b" schemaLocation="../common/b%20b.xsd"/>
			<xs:import namespace="urn:c" schemaLocation="https://example.com/v1/c.xsd"/>
			<xs:import namespace="urn:unused" schemaLocation="https://example.com/unused.xsd"/>
			<xs:import namespace="http://www.w3.org/XML/1998/namespace" schemaLocation="http://www.w3.org/2001/xml.xsd"/>
			<xs:redefine schemaLocation="parts\code.xsd"><xs:simpleType name="Code">
				<xs:restriction base="Code"><xs:maxLength value="2"/></xs:restriction></xs:simpleType></xs:redefine>`+
			rootOf(`<xs:attribute name="a" type="Code"/><xs:attribute name="b" type="b:T"/><xs:attribute name="c" type="c:T"/><xs:attribute ref="xml:lang"/>`)),
		"parts/code.xsd":    schemaText("", `<xs:simpleType name="Code"><xs:restriction base="xs:NCName"/></xs:simpleType>`),
		"../common/b b.xsd": schemaText(`targetNamespace="urn:b"`, `<xs:include schemaLocation="more.xsd"/>`),
		"../common/more.xsd": schemaText(`targetNamespace="urn:b"`,
			`<xs:include schemaLocation="b b.xsd"/><xs:simpleType name="T"><xs:restriction base="xs:int"/></xs:simpleType>`),
		"c.xsd": "<?xml version='1.0' encoding='ISO-8859-1'?><!DOCTYPE schema SYSTEM 'XMLSchema.dtd' [<!ENTITY c 'urn:c'>]>" + schemaText(`targetNamespace="&c;"`,
			"<xs:simpleType name='T'><xs:restriction base='xs:string'><xs:enumeration value='\xe9\r\na&#9;'/></xs:restriction></xs:simpleType>"),
	})
	require.NoError(t, err)
	assert.Empty(t, check(t, schema, `<r xmlns="urn:a" a="ab" b="1" c="é a&#9;" xml:lang=""/>`))
	assert.Equal(t, "value /@a, value /@b, value /@c", summary(check(t, schema, `<r xmlns="urn:a" a="abc" b="x" c="e"/>`)))
	assert.Equal(t, "value /@a", summary(check(t, schema, `<r xmlns="urn:a" a="1"/>`)))
}

func restricted(base, facets string) string {
	return `<xs:simpleType name="T"><xs:restriction base="` + base + `">` + facets + `</xs:restriction></xs:simpleType>`
}

var refusals = map[string]string{
	rootOf(`<xs:assert test="a"/>`):                                            `main.xsd: line 1: xs:assert in xs:element "r": this is XSD 1.1`,
	rootOf(`<xs:openContent/>`):                                                "xs:openContent",
	rootOf(`<xs:anyAttribute notQName="a"/>`):                                  "notQName is XSD 1.1",
	rootOf(`<xs:all><xs:element name="a" maxOccurs="2"/></xs:all>`):            "XSD 1.1",
	`<xs:element name="r"><xs:alternative/></xs:element>`:                      "xs:alternative",
	`<xs:override schemaLocation="a.xsd"/>`:                                    "xs:override",
	`<xs:element name="r" type="xs:dateTimeStamp"/>`:                           "xs:dateTimeStamp is XSD 1.1",
	restricted("xs:int", `<xs:assertion test="a"/>`):                           "xs:assertion",
	rootOf(`<xs:sequence maxOcurs="2"/>`):                                      `did you mean "maxOccurs"?`,
	rootOf(`<xs:sequense/>`):                                                   `did you mean "sequence"?`,
	rootOf(`<xs:sequence minOccurs="2"/>`):                                     "minOccurs is more than maxOccurs",
	`<xs:element name="r" type="xs:strnig"/>`:                                  `did you mean "string"?`,
	`<xs:element name="r" type="p:T"/>`:                                        "prefix is not declared",
	`<xs:element name="r" type="xs:int" default="x"/>`:                         "is not a whole number",
	`<xs:element name="r"/><xs:element name="r"/>`:                             "already defined",
	`<xs:element name="r" substitutionGroup="r"/>`:                             "in terms of itself",
	`<xs:include schemaLocation="gone.xsd"/>`:                                  "gone.xsd cannot be read",
	`<xs:element name="r">`:                                                    "main.xsd: line 1",
	restricted("T", ""):                                                        "in terms of itself",
	restricted("xs:string", `<xs:pattern value="[a"/>`):                        `pattern "[a"`,
	restricted("xs:string", `<xs:totalDigits value="1"/>`):                     "does not apply",
	restricted("xs:date", `<xs:maxInclusive value="soon"/>`):                   "is not a date",
	`<xs:group name="g"><xs:choice><xs:group ref="g"/></xs:choice></xs:group>`: "in terms of itself",
	`<xs:import namespace="urn:b" schemaLocation="http://example.com/b.xsd"/><xs:element name="r" type="b:T" xmlns:b="urn:b"/>`: "nothing is fetched, so save http://example.com/b.xsd as b.xsd",
}

func TestRefusals(t *testing.T) {
	for body, want := range refusals {
		_, err := loadFiles(map[string]string{"main.xsd": schemaText("", body)})
		assert.ErrorContains(t, err, want, body)
	}
	_, err := loadFiles(map[string]string{"main.xsd": "<html/>"})
	assert.ErrorContains(t, err, "not an XML schema")
}

func TestGroupsThatMultiplyAreRefused(t *testing.T) {
	body := rootOf(`<xs:group ref="g40"/>`) + `<xs:group name="g0"><xs:sequence><xs:element name="a"/></xs:sequence></xs:group>`
	for i := range 40 {
		body += fmt.Sprintf(`<xs:group name="g%d"><xs:sequence><xs:group ref="g%d"/><xs:group ref="g%[2]d"/></xs:sequence></xs:group>`, i+1, i)
	}
	_, err := loadFiles(map[string]string{"main.xsd": schemaText("", body)})
	assert.ErrorContains(t, err, "too large")
}

func TestASchemaFileIsReadAsAnyXML(t *testing.T) {
	const doctype = `<!DOCTYPE schema [<!-- <!ENTITY code "old"> --><!ENTITY letter "[A-Z]"><!ENTITY code "&letter;{2}"><!ENTITY code "later">
		<!ATTLIST xs:element type CDATA "T">]>`
	schema, err := loadFiles(map[string]string{"main.xsd": doctype + schemaText("", `<xs:element name="r"/>`+restricted("xs:string", `<xs:pattern value="&code;"/>`))})
	require.NoError(t, err)
	assert.Empty(t, check(t, schema, "<r>NO</r>"))
	assert.Equal(t, "value /", summary(check(t, schema, "<r>later</r>")))

	_, err = loadFiles(map[string]string{"main.xsd": schemaText("", "\n<xs:annotation>\n</xs:annotation>\n"+`<xs:element name="r" type="T"/>`)})
	assert.ErrorContains(t, err, `main.xsd: line 4: xs:element "r"`)
}

func TestLimitsOfASchema(t *testing.T) {
	testkit.Slow(t)
	each := func(count int, format string) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, format, i, i+1)
		}
		return text.String()
	}
	one := func(body string) map[string]string { return map[string]string{"main.xsd": schemaText("", body)} }
	for want, c := range map[string]struct {
		inside, past int
		files        func(n int) map[string]string
	}{
		"nests more than 1000": {998, 999, func(n int) map[string]string {
			return one(rootOf(strings.Repeat("<xs:sequence>", n) + strings.Repeat("</xs:sequence>", n)))
		}},
		"depend on each other more than 1000": {999, 1000, func(n int) map[string]string {
			return one(each(n, `<xs:attributeGroup name="g%d"><xs:attributeGroup ref="g%d"/></xs:attributeGroup>`) + fmt.Sprintf(`<xs:attributeGroup name="g%d"/>`, n))
		}},
		"1 to 1000 members": {1000, 1001, func(n int) map[string]string {
			return one(`<xs:simpleType name="T"><xs:union memberTypes="` + strings.Repeat("xs:int ", n) + `"/></xs:simpleType>`)
		}},
		"limit of 64 MiB": {1, 100, func(n int) map[string]string {
			return one(each(n, `<xs:simpleType name="T%d"><xs:restriction base="xs:string"><xs:pattern value="%d(a?){190000}"/></xs:restriction></xs:simpleType>`))
		}},
		"limit of 16 MiB": {16, 18, func(n int) map[string]string {
			return map[string]string{"main.xsd": `<!DOCTYPE s [<!ENTITY e "` + strings.Repeat("x", 1<<20) + `">]>` + schemaText("", strings.Repeat(`<xs:import id="&e;"/>`, n))}
		}},
		"limit of 10000 files": {9999, 10_000, func(n int) map[string]string {
			files := one(each(n, `<xs:include schemaLocation="%[1]d.xsd"/>`))
			for i := range n {
				files[fmt.Sprint(i, ".xsd")] = schemaText("", "")
			}
			return files
		}},
	} {
		_, err := loadFiles(c.files(c.inside))
		assert.NoError(t, err, want)
		_, err = loadFiles(c.files(c.past))
		assert.ErrorContains(t, err, want)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(shapes, `<r`+xsi+`><shape xsi:type="Circle"><id>1</id></shape><lax><member>1</member></lax></r>`)
	f.Add(ledger, `<r><account no="1"/><tx id="a" see="b"><line>a</line><use>1</use></tx></r>`)
	f.Add(rootOf(`<xs:sequence maxOccurs="3"><xs:element name="a" minOccurs="2" maxOccurs="4"/><xs:element name="b"/></xs:sequence>`), `<r><b/><a/><a/></r>`)
	for body := range refusals {
		f.Add(body, "<r/>")
	}
	f.Fuzz(func(t *testing.T, body, document string) {
		schema, err := loadFiles(map[string]string{"main.xsd": schemaText("", body)})
		if err != nil {
			require.ErrorContains(t, err, "main.xsd")
			return
		}
		if _, err := xsd.Check(schema, strings.NewReader(document)); err == nil && !strings.Contains(document, "encoding") && strings.HasPrefix(document, "<r") {
			check(t, schema, document)
		}
	})
}
