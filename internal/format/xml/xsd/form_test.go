package xsd_test

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd"
)

// formReader validates one document after another, with forms wherever it can.
type formReader struct {
	scanner   xmlscan.Scanner
	validator *xsd.Validator
	passed    int
	// latest is the last piece of the latest form that has passed.
	latest weak.Pointer[xmlscan.Piece]
}

// newFormReader returns a reader that has seen a document often enough to know its forms.
func newFormReader(schema *xsd.Schema, document string) *formReader {
	r := &formReader{validator: xsd.NewValidator(schema)}
	r.learn(document)
	return r
}

func (r *formReader) learn(document string) {
	for range 36 {
		r.check(document)
	}
}

func (r *formReader) check(document string) []problem.Problem {
	s := &r.scanner
	v := r.validator
	s.ResetBytes([]byte(document), xmlscan.State{})
	v.Reset(xsd.Document)
	for kind := s.Next(); kind != xmlscan.EOF; kind = s.Next() {
		if kind == xmlscan.EndElement {
			v.End(s)
			continue
		}
		v.Start(s)
		matches := s.MatchForm(math.MaxInt64)
		if matches != nil && v.PassForm(s, matches) {
			r.latest = weak.Make(matches[len(matches)-1].Piece)
			s.Pass()
			r.passed++
		}
	}
	return v.Problems()
}

// expectSameWithForms checks that the forms of no document change the problems of any other.
func expectSameWithForms(t *testing.T, schema *xsd.Schema, problems map[string][]problem.Problem) {
	t.Helper()
	for usual := range problems {
		r := newFormReader(schema, usual)
		for document, want := range problems {
			assert.Equal(t, want, r.check(document), "%s after %s", document, usual)
			r.check(usual)
		}
	}
}

func TestOnlyValidValuesPassInAForm(t *testing.T) {
	body := rootOf(`<xs:sequence>
		<xs:element name="n" type="xs:int" minOccurs="0" nillable="true"/>
		<xs:element name="f" type="xs:int" fixed="1" minOccurs="0"/>
		<xs:element name="id" type="xs:ID" minOccurs="0" maxOccurs="2"/>
		<xs:element name="e" minOccurs="0"><xs:complexType>
			<xs:attribute name="a" type="xs:int"/><xs:attribute name="f" type="xs:int" fixed="1"/>
		</xs:complexType></xs:element></xs:sequence>`)
	expect(t, body, map[string]string{
		`<n>1</n>`: "", `<n>x</n>`: "value /n", `<n></n>`: "value /n", `x<n>1</n>`: "unexpected /",
		`<n xsi:nil="false">1</n>`: "", `<n xsi:nil="true">1</n>`: "nil /n",
		`<f>1</f>`: "", `<f>2</f>`: "value /f",
		`<id>a</id><id>b</id>`: "", `<id>a</id><id>a</id>`: "duplicate /id[2]",
		`<e a="1"></e>`: "", `<e a="x"></e>`: "value /e/@a", `<e a="1">x</e>`: "unexpected /e",
		`<e f="1"/>`: "", `<e f="2"/>`: "value /e/@f",
	})
	require.Positive(t, newFormReader(load(t, body), `<r><n>1</n><e a="1"/></r>`).passed)
}

func TestAFormKeepsCountOfRepeats(t *testing.T) {
	schema := load(t, rootOf(`<xs:sequence>
		<xs:element name="n" type="xs:int" minOccurs="2" maxOccurs="3"/>
		<xs:element name="m" type="xs:int" minOccurs="0"/>
		<xs:element name="o" type="xs:int"/>
		<xs:element name="m" type="xs:int" minOccurs="0"/></xs:sequence>`))
	const n, m, o = "<n>1</n>", "<m>1</m>", "<o>1</o>"
	r := newFormReader(schema, "<r>"+n+n+n+m+o+m+"</r>")
	for _, inside := range []string{n + m + o + m, n + n + n + n + m + o + m, n + n + n + m, n + n + n + m + o + m + o + m} {
		document := "<r>" + inside + "</r>"
		require.NotEmpty(t, r.check(document), inside)
		require.Equal(t, check(t, schema, document), r.check(document))
	}
}

func TestAFormWithStrayTextIsNotClearedByABlank(t *testing.T) {
	r := newFormReader(load(t, rootOf(`<xs:sequence><xs:element name="n"/></xs:sequence>`)), `<r>x<n/></r>`)
	for range 40 {
		require.Empty(t, r.check(`<r> <n/></r>`))
	}
	require.Len(t, r.check(`<r>x<n/></r>`), 1)
}

func TestAFormThatTheScannerHasForgottenIsNotKept(t *testing.T) {
	schema := load(t, rootOf(`<xs:sequence><xs:any processContents="skip" maxOccurs="unbounded"/></xs:sequence>`))
	r := newFormReader(schema, `<r><a>1</a><b>2</b></r>`)
	forgotten := r.latest
	require.NotNil(t, forgotten.Value())
	var names strings.Builder
	for i := range 10_000 { // They overfill the scanner's cache.
		fmt.Fprintf(&names, "<n%d/>", i)
	}
	r.check("<r>" + names.String() + "</r>")
	r.learn(`<r><c>3</c></r>`)
	require.True(t, r.latest != forgotten)
	runtime.GC()
	require.True(t, forgotten.Value() == nil)
	runtime.KeepAlive(r)
}
