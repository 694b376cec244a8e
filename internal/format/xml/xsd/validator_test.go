package xsd_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd"
)

const xsi = ` xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xmlns:xs="http://www.w3.org/2001/XMLSchema"`

func schemaText(attributes, body string) string {
	return `<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" ` + attributes + `>` + body + `</xs:schema>`
}

func rootOf(content string) string {
	return `<xs:element name="r"><xs:complexType>` + content + `</xs:complexType></xs:element>`
}

func loadFiles(files map[string]string) (*xsd.Schema, error) {
	return xsd.Load("main.xsd", func(name string) ([]byte, error) {
		if text, ok := files[name]; ok {
			return []byte(text), nil
		}
		return nil, fs.ErrNotExist
	})
}

func load(t testing.TB, body string) *xsd.Schema {
	t.Helper()
	schema, err := loadFiles(map[string]string{"main.xsd": schemaText("", body)})
	require.NoError(t, err)
	return schema
}

func summary(problems []problem.Problem) string {
	var parts []string
	for _, p := range problems {
		parts = append(parts, p.Code+" "+p.Path)
	}
	return strings.Join(parts, ", ")
}

// check also proves that a validator restored after every event finds the same problems.
func check(t *testing.T, schema *xsd.Schema, document string) []problem.Problem {
	t.Helper()
	problems, err := xsd.Check(schema, strings.NewReader(document))
	require.NoError(t, err, document)
	s := xmlscan.New(strings.NewReader(document))
	v := xsd.NewValidator(schema)
	for kind := s.Next(); kind != xmlscan.EOF; kind = s.Next() {
		if kind == xmlscan.StartElement {
			v.Start(s)
		} else {
			v.End(s)
		}
		saved, err := v.Snapshot()
		require.NoError(t, err)
		v = xsd.NewValidator(schema)
		require.NoError(t, v.Restore(saved))
	}
	assert.Equal(t, problems, v.Problems(), "restored: %s", document)
	return problems
}

// expect checks the contents of <r> against the problems they should give.
func expect(t *testing.T, body string, cases map[string]string) {
	t.Helper()
	schema := load(t, body)
	all := map[string][]problem.Problem{}
	for inside, want := range cases {
		document := "<r" + xsi + ">" + inside + "</r>"
		all[document] = check(t, schema, document)
		assert.Equal(t, want, summary(all[document]), "%s: %v", inside, all[document])
	}
	expectSameWithForms(t, schema, all)
}

// expectOrder is expect for empty children, written as words.
func expectOrder(t *testing.T, model string, cases map[string]string) {
	t.Helper()
	nameFor := map[string]string{}
	for words, want := range cases {
		inside := ""
		for word := range strings.FieldsSeq(words) {
			inside += "<" + word + "/>"
		}
		nameFor[inside] = want
	}
	expect(t, rootOf(model), nameFor)
}

func TestOneSlipIsOneProblem(t *testing.T) {
	expectOrder(t, `<xs:sequence><xs:element name="a"/><xs:element name="b"/><xs:element name="c" maxOccurs="2"/>
		<xs:element name="d"/><xs:element name="z" minOccurs="0"/></xs:sequence>`, map[string]string{
		"a b c c d z": "",
		"a c d":       "missing /b",
		"a b":         "missing /c, missing /d",
		"a x b c d":   "undefined /x",
		"a b c d x x": "undefined /x, undefined /x[2]",
		"b a c d":     "unexpected /b",
		"a z b c d":   "unexpected /z",
		"a b c a d":   "unexpected /a[2]",
		"a b b c d":   "unexpected /b[2]",
		"a b c c c d": "unexpected /c[3]",
		"b c d a":     "unexpected /a",
		"a c b d":     "unexpected /c",
		"a c d b":     "unexpected /b",
		"d a b c":     "unexpected /d",
		"a d x b c":   "unexpected /d, undefined /x",
	})
	expectOrder(t, `<xs:sequence><xs:element name="a" minOccurs="0"/><xs:element name="b" minOccurs="0"/>
		<xs:element name="c" minOccurs="0"/><xs:element name="z" minOccurs="0"/></xs:sequence>`, map[string]string{
		"z a b c": "unexpected /a",
	})
	expectOrder(t, `<xs:sequence maxOccurs="unbounded"><xs:choice><xs:element name="Debit"/><xs:element name="Credit"/></xs:choice>
		<xs:element name="Sum"/></xs:sequence>`, map[string]string{
		"Credti Sum":                "undefined /Credti, missing /Credit",
		"Debit Sum Debit Debit Sum": "missing /Sum[2]",
	})
}

func TestCounts(t *testing.T) {
	expectOrder(t, `<xs:sequence><xs:element name="a" minOccurs="3" maxOccurs="99999999999999999999"/><xs:element name="b"/></xs:sequence>`,
		map[string]string{"a a a b": "", "a a b": "missing /a[3]", "a": "missing /a[2], missing /b"})
	expectOrder(t, `<xs:all><xs:element name="a"/><xs:element name="b" minOccurs="0"/><xs:element name="c"/></xs:all>`,
		map[string]string{"c b a": "", "c a": "", "b": "missing /a, missing /c", "a a c": "unexpected /a[2]"})

	nested := load(t, rootOf(`<xs:sequence maxOccurs="100000"><xs:element name="a" maxOccurs="3"/></xs:sequence>`))
	for n, want := range map[int]string{300_000: "", 300_001: "unexpected /a[300001]"} {
		problems, err := xsd.Check(nested, strings.NewReader("<r>"+strings.Repeat("<a/>", n)+"</r>"))
		require.NoError(t, err)
		assert.Equal(t, want, summary(problems))
	}
}

func TestTooManyWaysToCount(t *testing.T) {
	schema := load(t, rootOf(`<xs:sequence minOccurs="9000" maxOccurs="9000"><xs:element name="a" maxOccurs="9000"/></xs:sequence>`))
	problems, err := xsd.Check(schema, strings.NewReader("<r>"+strings.Repeat("<a/>", 9000)+"</r>"))
	require.NoError(t, err)
	assert.Equal(t, "limit /", summary(problems))
}

func TestTextAndAttributes(t *testing.T) {
	expect(t, rootOf(`<xs:choice maxOccurs="unbounded">
		<xs:element name="n" type="xs:int" nillable="true"/>
		<xs:element name="d" type="xs:int" default="1"/>
		<xs:element name="f" type="xs:decimal" fixed="1.0"/>
		<xs:element name="e"><xs:complexType><xs:attribute name="currency" type="xs:NCName" use="required"/>
			<xs:attribute name="v" type="xs:int" fixed="2"/><xs:attribute ref="xml:lang"/></xs:complexType></xs:element>
		</xs:choice>`), map[string]string{
		`<n> 1 </n><d/><f>01</f><f/><n xsi:nil="true"/><e currency="EUR" v="02" xml:lang="en"/>`: "",
		`<n>1</n><d/><n>x</n>`:      "value /n[2]",
		`<n/>`:                      "value /n",
		`<f>2</f>`:                  "value /f",
		`<n>1<b/></n>`:              "undefined /n/b",
		`<n xsi:nil="true">1</n>`:   "nil /n",
		`<d xsi:nil="true"/>`:       "nil /d/@nil",
		`<e curency="EUR"/>`:        "undefined /e/@curency, missing /e/@currency",
		`<e currency="1" v="3"/>`:   "value /e/@currency, value /e/@v",
		`<e currency="EUR"> </e>`:   "unexpected /e",
		`stray<d/>words<d/>between`: "unexpected /",
	})
}

const shapes = `<xs:complexType name="Shape" abstract="true"><xs:sequence><xs:element name="id" type="xs:int"/></xs:sequence></xs:complexType>
	<xs:complexType name="Circle"><xs:complexContent><xs:extension base="Shape">
		<xs:sequence><xs:element name="radius" type="xs:decimal" maxOccurs="2"/></xs:sequence><xs:attribute name="unit" type="xs:token"/>
	</xs:extension></xs:complexContent></xs:complexType>
	<xs:element name="head" type="xs:decimal" abstract="true"/><xs:element name="member" type="xs:int" substitutionGroup="head"/>
	<xs:element name="r"><xs:complexType><xs:choice maxOccurs="unbounded">
		<xs:element name="shape" type="Shape"/><xs:element name="closed" type="xs:decimal" block="restriction"/><xs:element ref="head"/>
		<xs:element name="lax"><xs:complexType><xs:sequence><xs:any processContents="lax"/></xs:sequence></xs:complexType></xs:element>
		<xs:element name="strict"><xs:complexType><xs:sequence><xs:any/></xs:sequence></xs:complexType></xs:element>
		<xs:any namespace="##other" processContents="skip"/>
	</xs:choice></xs:complexType></xs:element>`

func TestSubstitutionAndWildcards(t *testing.T) {
	expect(t, shapes, map[string]string{
		`<shape xsi:type="Circle"><id>1</id><radius>2</radius></shape><member>1</member>`: "",
		`<shape xsi:type="Circle"><id>1</id></shape>`:                                     "missing /shape/radius",
		`<shape><id>1</id><radius>2</radius></shape>`:                                     "type /shape",
		`<shape xsi:type="Circel"><id>1</id><radius>2</radius></shape>`:                   "type /shape/@type",
		`<closed xsi:type="xs:int">1</closed>`:                                            "type /closed/@type",
		`<head>1</head>`:                                                                  "type /head",
		`<member>1</member><member>1.5</member>`:                                          "value /member[2]",
		`<lax><x><member>y</member></x></lax>`:                                            "value /lax/x/member",
		`<strict><x/></strict><strict><x xsi:type="xs:int">1</x></strict>`:                "undefined /strict/x",
		`<x xmlns="urn:other"><member xmlns="">y</member></x>`:                            "",
	})
}

func TestSkipFindsTheDeclaration(t *testing.T) {
	document := []byte(`<r` + xsi + `><shape xsi:type="Circle"><id>1</id><radius>x</radius></shape><member>1.5</member>
		<lax><member>2</member></lax><x xmlns="urn:other"><member>y</member></x></r>`)
	each, outer := split(t, load(t, shapes), document, "member")
	assert.Equal(t, []string{"value /", "", ""}, []string{summary(each[0]), summary(each[1]), summary(each[2])})
	assert.Equal(t, "value /shape/radius", summary(outer.Problems()))

	each, _ = split(t, load(t, shapes), document, "radius")
	assert.Equal(t, "value /", summary(each[0]))

	each, _ = split(t, load(t, shapes), document, "r")
	assert.Equal(t, "value /shape/radius, value /member", summary(each[0]))
}

func TestMessages(t *testing.T) {
	schema, err := loadFiles(map[string]string{"main.xsd": schemaText(`targetNamespace="urn:a" elementFormDefault="qualified"`,
		rootOf(`<xs:choice><xs:element name="a" type="xs:date"/><xs:element name="b"/></xs:choice>`))})
	require.NoError(t, err)
	for document, want := range map[string]string{
		`<r xmlns="urn:b"/>`:                                           `the schema does not define the root element r; it is in the namespace "urn:b", and the schema has it in the namespace "urn:a"`,
		`<other xsi:type="xs:string"` + xsi + `/>`:                     "the schema does not define the root element other",
		`<r xmlns="urn:a"/>`:                                           "a or b is missing in r",
		`<r xmlns="urn:a"><b/><b/></r>`:                                "b occurs too often; expected the end of r",
		`<r xmlns="urn:a"><other/><b/></r>`:                            "other is not defined in r; expected a or b",
		`<r xmlns="urn:a"><a>31.1.26</a></r>`:                          `a "31.1.26" is not a date such as 2026-01-31`,
		`<r xmlns="urn:a"><a>` + strings.Repeat("é", 999) + `</a></r>`: `a "` + strings.Repeat("é", 40) + `"... is not a date such as 2026-01-31`,
	} {
		problems := check(t, schema, document)
		require.Len(t, problems, 1, document)
		assert.Equal(t, want, problems[0].Message)
	}
}

func TestProblemsAreCapped(t *testing.T) {
	schema := load(t, rootOf(`<xs:sequence><xs:element name="a" type="xs:int" maxOccurs="unbounded"/></xs:sequence>`))
	problems := check(t, schema, "<r>"+strings.Repeat("\n<a>x</a>", problem.Max+5)+"</r>")
	require.Len(t, problems, problem.Max)
	last := problems[problem.Max-1]
	assert.Equal(t, fmt.Sprintf("/a[%d]", problem.Max), last.Path)
	assert.EqualValues(t, problem.Max+1, last.Line)
}

func TestCheckReportsMalformedDocuments(t *testing.T) {
	for _, schema := range []*xsd.Schema{nil, load(t, `<xs:element name="r"/>`)} {
		_, err := xsd.Check(schema, strings.NewReader("<r>\n<a></r>"))
		assert.ErrorContains(t, err, "line 2")
	}
}

func TestRestoreRefusesAnotherSchema(t *testing.T) {
	saved, err := xsd.NewValidator(load(t, shapes)).Snapshot()
	require.NoError(t, err)
	assert.ErrorContains(t, xsd.NewValidator(load(t, `<xs:element name="r"/>`)).Restore(saved), "another schema")
}

func TestIntrospection(t *testing.T) {
	children := func(e *xsd.Element) map[string]xsd.Child {
		byName := map[string]xsd.Child{}
		for _, child := range e.Children() {
			byName[child.Name.Local.Value()] = child
		}
		return byName
	}
	globals := load(t, shapes).Globals()
	require.Len(t, globals, 2)
	root := globals[1]
	assert.True(t, root.AnyChild())
	assert.False(t, root.AnyAttribute())
	assert.NotContains(t, children(root), "head")
	assert.Equal(t, "int", children(root)["member"].Builtin())

	shape := children(root)["shape"]
	assert.False(t, shape.AnyChild())
	assert.Empty(t, shape.Builtin())
	assert.True(t, children(shape.Element)["radius"].Repeats)
	assert.False(t, children(shape.Element)["id"].Repeats)
	require.Len(t, shape.Attributes(), 1)
	assert.Equal(t, "token", shape.Attributes()[0].Builtin)
}
