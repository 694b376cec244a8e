package xmlscan_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/testkit"
)

func qname(n *xmlscan.Name) string {
	if n.Space.Value() == "" {
		return n.Local.Value()
	}
	return "{" + n.Space.Value() + "}" + n.Local.Value()
}

// event writes the current event as text and a tag with resolved names.
func event(s *xmlscan.Scanner, kind xmlscan.Kind) string {
	if kind == xmlscan.EndElement {
		return string(s.Text) + "</" + qname(s.Name) + ">"
	}
	out := string(s.Text) + "<" + qname(s.Name)
	for _, a := range s.Attrs {
		out += fmt.Sprintf(" %s=%q", qname(a.Name), a.Value)
	}
	return out + ">"
}

func events(s *xmlscan.Scanner) (string, error) {
	var out strings.Builder
	for kind := s.Next(); kind != xmlscan.EOF; kind = s.Next() {
		out.WriteString(event(s, kind))
	}
	return out.String(), s.Err()
}

func scanner(doc string, bufferSize int) *xmlscan.Scanner {
	s := xmlscan.New(strings.NewReader(doc))
	s.SetBufferSize(bufferSize)
	return s
}

func TestReads(t *testing.T) {
	for doc, want := range map[string]string{
		`<p:all xmlns:p="u"><p:tx/></p:all>`:                           `<{u}all><{u}tx></{u}tx></{u}all>`,
		`<all xmlns="u" a="1"><tx xmlns=""/><tx/></all>`:               `<{u}all a="1"><tx></tx><{u}tx></{u}tx></{u}all>`,
		"<tx\nnote=\"a>b\" xml:lang = 'de'\n/>":                        `<tx note="a>b" {http://www.w3.org/XML/1998/namespace}lang="de"></tx>`,
		`<a><tx><tx/></tx><txRef/><tx/></a>`:                           `<a><tx><tx></tx></tx><txRef></txRef><tx></tx></a>`,
		`<tx>a<![CDATA[</tx>]]]>b<!-- <tx/> --><?p <tx/> ?>c</tx>`:     `<tx>a</tx>]bc</tx>`,
		"\uFEFF<?xml version='1.0' encoding='UTF-16'?><a/>\n<!--x-->":  `<a></a>`,
		"<a b='1\r\n2\t&#10;'>\r\n x\r\ny\rz&#13;<![CDATA[\r\n]]></a>": "<a b=\"1 2 \\n\">\n x\ny\nz\r\n</a>",
		`<a>é€😀&#x1F600;&lt;&amp;]]&gt;] ]></a>`:                       `<a>é€😀😀<&]]>] ]></a>`,
		`<!DOCTYPE a SYSTEM "a.dtd" [<!ENTITY e SYSTEM "e">]><a/>`:     `<a></a>`,

		`<!DOCTYPE a [<!ENTITY c "A &amp; &d;"><!ENTITY d "B&#9;"><!ENTITY d "no">]><a n="&c;">&c;</a>`: "<a n=\"A & B \">A & B\t</a>",
		`<!DOCTYPE a [<!ENTITY % p "<!ENTITY e 'x'>"> %p;]><a>&e;</a>`:                                  `<a>x</a>`,
		`<!DOCTYPE a [<!ATTLIST b xmlns CDATA "u" c CDATA "EUR" t NMTOKENS #IMPLIED>]><a><b/><b c="" t=" x  y "/><b/></a>`: `` +
			`<a><{u}b c="EUR"></{u}b><{u}b c="" t="x y"></{u}b><{u}b c="EUR"></{u}b></a>`,
	} {
		for size := 1; size <= len(doc)+1; size++ {
			got, err := events(scanner(doc, size))
			require.NoError(t, err, doc)
			require.Equal(t, want, got, "buffer of %d", size)
		}
	}
}

func TestRefuses(t *testing.T) {
	// Repeated tags put the fault where the fast path meets it.
	const warm = `<r xmlns:p="u" xmlns:q="v"><a p:x="1" q:x="2">1</a><a p:x="1" q:x="2">1</a>`
	const tail = `<a>and enough text to fill some words</a></r>`
	for doc, want := range map[string]string{
		"":                                   "line 1, column 1: the file is empty",
		"id,name\n":                          "line 1, column 1: expected '<', found 'i'",
		"<a>\n<Statement>\n<b>é</b>":         "line 3, column 9: the file ends inside <Statement>, opened on line 2: it is cut off",
		"<a>\r<b>\r\n</b>\r\n<b c='":         "line 4, column 7: the file ends inside <a>, opened on line 1: it is cut off",
		"<a>\xC3":                            "it is cut off",
		"<a>\n<!-- <b/></a>":                 "on line 2 is not closed",
		"<a>\n<b></a>":                       "line 2, column 4: </a> does not close <b>, opened on line 2",
		"<a/><a/>":                           "line 1, column 5: <a> follows the root element",
		"<a/>x":                              "text follows the root element",
		" <?xml version='1.0'?><a/>":         "only at the very start",
		"<a:b:c/>":                           "misplaced colon",
		`<a xmlns:p=""/>`:                    "empty namespace",
		`<r><a xmlns:p="u"><p:b/></a><p:b/>`: "the prefix of <p:b> is not declared",

		warm + "<a>M\xFCller</a>" + tail:                   "0xFC is not valid UTF-8: if the file has another encoding, name it in read.encoding",
		warm + "<a>\xED\xA0\x80</a>" + tail:                "not valid UTF-8",
		warm + "<a>\uFFFE</a>" + tail:                      "U+FFFE is not allowed",
		warm + "<a>x\x00</a>" + tail:                       "U+0000 is not allowed",
		warm + "<a>&#0;</a>" + tail:                        "&#0; refers to a character that is not allowed",
		warm + "<a>x]]></a>" + tail:                        "']]>' is not allowed in text",
		warm + "<a>A & B</a>" + tail:                       "write &amp;",
		warm + "<a>&nbsp;</a>" + tail:                      "&nbsp; is not declared",
		warm + "<a>1 < 2</a>" + tail:                       "write &lt;",
		warm + `<a p:x="1" p:x="2"/>` + tail:               "has the attribute p:x twice",
		warm + `<a p:x="1"q:x="2"/>` + tail:                "expected white space",
		warm + `<a p:x="<"/>` + tail:                       "'<' is not allowed in an attribute's value",
		warm + `<a p:x=1/>` + tail:                         "a value in quotes",
		warm + `<b xmlns:q="u"><a p:x="" q:x=""/></b></r>`: "under two prefixes",

		`<!DOCTYPE a SYSTEM "a.dtd"><a>&e;</a>`:                                     `&e; depends on the external DTD "a.dtd", which is never fetched`,
		`<!DOCTYPE a [<!ENTITY e SYSTEM "e.txt">]><a>&e;</a>`:                       "&e; is external",
		`<!DOCTYPE a [<!ENTITY % p SYSTEM "p.ent"> %p; <!ENTITY e "x">]><a>&e;</a>`: "&e; depends on the external declarations %p;",
		`<!DOCTYPE a [<!ENTITY e "<b/>">]><a>&e;</a>`:                               "&e; holds markup",
		`<!DOCTYPE a [<!ENTITY e "&f;"><!ENTITY f "&e;">]><a>&e;</a>`:               "&e; refers to itself",
		`<!DOCTYPE a [<!ELEMENT a (b,c|d)>]><a/>`:                                   "to close the content model",
	} {
		for _, size := range []int{1, 7, 4096} {
			_, err := events(scanner(doc, size))
			var syntax *xmlscan.SyntaxError
			require.ErrorAs(t, err, &syntax, doc)
			assert.ErrorContains(t, err, want, doc)
		}
	}
}

func TestEveryCutIsRefused(t *testing.T) {
	const doc = `<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e "x"><!ATTLIST a b (c|d) #IMPLIED>]>` +
		`<a b='c'><é>€&e;&#233;<![CDATA[x]]></é><!-- c --><?p x?><b/></a>`
	for n := 1; n < len(doc); n++ {
		_, err := events(scanner(doc[:n], 16))
		var syntax *xmlscan.SyntaxError
		require.ErrorAs(t, err, &syntax, doc[:n])
		require.True(t, syntax.CutOff, "%s: %v", doc[:n], err)
	}
}

func numbered(format string, n int) string {
	var out strings.Builder
	for i := range n {
		fmt.Fprintf(&out, format, i, i+1)
	}
	return out.String()
}

func TestLimits(t *testing.T) {
	testkit.Slow(t)
	nested := func(n int) string { return strings.Repeat("<a>", n) + strings.Repeat("</a>", n) }
	attrs := func(n int) string { return "<a" + numbered(` a%d="%d"`, n) + "/>" }
	long := strings.Repeat("x", xmlscan.MaxToken)
	for _, doc := range []string{nested(xmlscan.MaxDepth), attrs(xmlscan.MaxAttrs), "<a>" + long + "</a>"} {
		require.NoError(t, check([]byte(doc), 4096))
	}
	for i, c := range [][2]string{
		{nested(xmlscan.MaxDepth + 1), "nested deeper than the limit of 1024"},
		{attrs(xmlscan.MaxAttrs + 1), "limit of 10000 attributes"},
		{"<a>" + long + "x</a>", "limit of 16 MiB"},
		{"<a>" + long + "<![CDATA[x]]></a>", "limit of 16 MiB"},
		{"<a><b c=''/><b c='" + long + "'/></a>", "limit of 16 MiB"},
		{"<" + long[:xmlscan.MaxName+1] + "/>", "a name is longer"},
		{strings.Repeat("<a"+numbered(` xmlns:p%d="%d"`, 1000)+">", 5), "limit of 4096 namespace declarations"},
		{"<!DOCTYPE a [" + numbered(`<!ENTITY e%d "&e%d;">`, 40) + "]><a>&e0;</a>", "entities are nested deeper"},
		{"<!DOCTYPE a [" + numbered(`<!ENTITY e%d "&e%[2]d;&e%[2]d;&e%[2]d;">`, 30) + `<!ENTITY e30 "">]><a>&e0;</a>`, "expand past the limit"},
		{`<!DOCTYPE a [<!ATTLIST b c CDATA "` + long[:9999] + `">]><a>` + strings.Repeat("<b/>", 9999) + "</a>", "expand past the limit"},
	} {
		assert.ErrorContains(t, check([]byte(c[0]), 4096), c[1], "case %d", i)
		var s xmlscan.Scanner
		for s.ResetBytes([]byte(c[0]), xmlscan.State{}); s.Next() != xmlscan.EOF; {
		}
		assert.ErrorContains(t, s.Err(), c[1], "case %d in memory", i)
	}
}

func TestEndlessNewNames(t *testing.T) {
	const n = 30000
	s := scanner(`<p:r xmlns:p="u">`+numbered(`<p:e%d xmlns:q%d="v%[1]d" q%[2]d:a=""><p:r/></p:e%[1]d>`, n)+"</p:r>", 4096)
	got, err := events(s)
	require.NoError(t, err)
	assert.True(t, got == "<{u}r>"+numbered(`<{u}e%[1]d {v%[1]d}a=""><{u}r></{u}r></{u}e%[1]d>`, n)+"</{u}r>")
}

func TestReaderErrorPassesThrough(t *testing.T) {
	broken := errors.New("disk failed")
	for _, doc := range []string{"", "<a><b", "<a/>"} {
		_, err := events(xmlscan.New(io.MultiReader(strings.NewReader(doc), iotest.ErrReader(broken))))
		assert.Same(t, broken, err)
	}
}

func TestNamespacesInContent(t *testing.T) {
	s := scanner(`<a xmlns="d" xmlns:p="u"><b xmlns:p="v" xmlns="">p:x</b><c/></a>`, 64)
	s.Next()
	s.Next()
	assert.Equal(t, []xmlscan.Binding{{Prefix: "p", URI: "v"}, {}}, s.Bindings)
	s.Next()
	uri, _ := s.Resolve("p")
	assert.Equal(t, "v", uri, "an element's declarations last through its end tag")
	s.Next()
	for prefix, want := range map[string]string{"": "d", "p": "u"} {
		uri, _ = s.Resolve(prefix)
		assert.Equal(t, want, uri)
	}
	_, ok := s.Resolve("q")
	assert.False(t, ok)
}

func TestChildRangeFromParentState(t *testing.T) {
	const doc = "<!DOCTYPE a [<!ENTITY e 'x'>]><a xmlns:p='u'>\n<p:b><c/></p:b>\n<p:b>&e;</p:b></a>"
	s := scanner(doc, 8)
	s.Next()
	saved, err := json.Marshal(s.State())
	require.NoError(t, err)
	s.Next()
	require.NoError(t, s.SkipElement())
	s.Next()
	var st xmlscan.State
	require.NoError(t, json.Unmarshal(saved, &st))
	st.Offset, st.Line = s.TagStart(), s.Line()
	require.NoError(t, s.SkipElement())

	s.ResetBytes([]byte(doc[st.Offset:s.TagEnd()]), st)
	assert.Equal(t, "<{u}b>", event(s, s.Next()))
	assert.EqualValues(t, 3, s.Line())
	assert.Equal(t, "x</{u}b>", event(s, s.Next()))
	assert.Equal(t, 1, s.Depth())
}
