package xmlscan_test

import (
	"encoding/json"
	"encoding/xml"
	"flag"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/tranche/internal/format/xml/xmlscan"
)

func pick(t *rapid.T, from ...string) string { return rapid.SampledFrom(from).Draw(t, "") }

func some(t *rapid.T, from ...string) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(from), 0, 3).Draw(t, ""), "")
}

func content(t *rapid.T, depth int) string {
	var out string
	for range rapid.IntRange(0, 4-depth).Draw(t, "children") {
		out += some(t, "\n", "\n          ", "\r\n  ", "\r", "text of some length", "é€😀", "&amp;", "&#xD;", "] >", "\t",
			"<![CDATA[<a>\r\n]]>", "<!-- <a> -->", "<?p <a> ?>")
		name := pick(t, "a", "ab", "p:a", "q:a", "Élan", "ANameOfMoreThanTwentyFourBytes1", "ANameOfMoreThanTwentyFourBytes2")
		out += "<" + name + pick(t, "", "", "", "", ` xmlns="d"`, ` xmlns=""`, ` xmlns:p="w"`)
		for _, attr := range []string{"x", "xy", "p:x", "q:x"} {
			if rapid.IntRange(0, 3).Draw(t, "has") == 0 {
				quote := pick(t, `"`, `'`)
				out += pick(t, " ", "\n ") + attr + pick(t, "=", "=", " = ") + quote + some(t, "1", "a > b", "é", "&quot;", "]] >") + quote
			}
		}
		if rapid.IntRange(0, 3).Draw(t, "empty") == 0 {
			out += pick(t, "/>", " />")
		} else {
			out += ">" + content(t, depth+1) + pick(t, "", "12.50", "\n  ") + "</" + name + pick(t, ">", ">", " >")
		}
	}
	return out
}

// located is an event with its place.
type located struct {
	Event      string
	Start, End int64
	Line       int64
	Blank      bool
}

func standardEvents(t require.TestingT, doc string) (list []located) {
	name := func(n xml.Name) string { return strings.TrimPrefix("{"+n.Space+"}"+n.Local, "{}") }
	d := xml.NewDecoder(strings.NewReader(doc))
	text := ""
	for {
		start := d.InputOffset()
		token, err := d.Token()
		if err == io.EOF {
			return list
		}
		require.NoError(t, err)
		var tag string
		switch token := token.(type) {
		case xml.CharData:
			text += string(token)
		case xml.EndElement:
			tag = "</" + name(token.Name) + ">"
		case xml.StartElement:
			tag = "<" + name(token.Name)
			for _, a := range token.Attr {
				if a.Name.Space != "xmlns" && a.Name.Local != "xmlns" {
					tag += fmt.Sprintf(" %s=%q", name(a.Name), a.Value)
				}
			}
			tag += ">"
		}
		if tag != "" {
			before := doc[:start]
			line := 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
			list = append(list, located{text + tag, start, d.InputOffset(), int64(line), strings.TrimSpace(text) == ""})
			text = ""
		}
	}
}

func TestAgreesWithEncodingXML(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	require.NoError(t, flag.Set("rapid.checks", "500"))
	rapid.Check(t, func(t *rapid.T) {
		doc := `<r xmlns:p="u" xmlns:q="v">` + content(t, 0) + content(t, 0) + "</r>\n"
		want := standardEvents(t, doc)
		s := scanner(doc, rapid.OneOf(rapid.IntRange(1, 200), rapid.Just(1<<16)).Draw(t, "buffer"))
		resumeEvery := rapid.IntRange(1, 40).Draw(t, "resume every")
		var got []located
		for kind := s.Next(); kind != xmlscan.EOF; kind = s.Next() {
			got = append(got, located{event(s, kind), s.TagStart(), s.TagEnd(), s.Line(), s.Blank()})
			if len(got)%resumeEvery != 0 {
				continue
			}
			saved, err := json.Marshal(s.State())
			require.NoError(t, err)
			var st xmlscan.State
			require.NoError(t, json.Unmarshal(saved, &st))
			if rapid.Bool().Draw(t, "new scanner") {
				s = scanner("", 50)
			}
			if rapid.Bool().Draw(t, "in memory") {
				s.ResetBytes([]byte(doc[st.Offset:]), st)
			} else {
				s.Reset(strings.NewReader(doc[st.Offset:]), st)
			}
		}
		require.NoError(t, s.Err())
		require.Equal(t, want, got)
	})
}

// FuzzScanner compares the careful path, which a tiny buffer forces, with a fast path that knows the names already.
func FuzzScanner(f *testing.F) {
	f.Add(`<r xmlns:p="u"><a p:x="1" y='é'>text</a>` + "\r\n  " + `<a p:x="1" y='2'/><a>&amp;<![CDATA[x]]></a><!--c--><?p?></r>`)
	f.Add(`<?xml version="1.0"?><!DOCTYPE a [<!ENTITY % p "<!ENTITY e 'x'>">%p;<!ELEMENT a (b|c)*><!ATTLIST a b ID "c">]><a>&e;</a>`)
	f.Fuzz(func(t *testing.T, doc string) {
		want, wantErr := events(scanner(doc, 1))
		var s xmlscan.Scanner
		data := []byte(doc)
		for range 2 {
			s.ResetBytes(data, xmlscan.State{})
			got, err := events(&s)
			require.Equal(t, want, got)
			require.Equal(t, wantErr, err)
		}
		require.Equal(t, doc, string(data))
	})
}
