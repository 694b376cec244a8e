package xmlscan_test

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/tranche/internal/format/xml/xmlscan"
)

// enoughToLearn is a number of repeats after which a scanner knows a form.
const enoughToLearn = 40

// reading is all that a scanner finds in a document.
type reading struct {
	Events []string
	Fault  string
}

// read reads a document tag by tag, or with forms wherever one matches. It also returns the number of those.
func read(doc string, bufferSize int, withForms bool) (r reading, forms int) {
	s := scanner(doc, bufferSize)
	for kind := s.Next(); kind != xmlscan.EOF; kind = s.Next() {
		r.add(s, kind, s.TagStart())
		for withForms && s.Depth() > 0 {
			form := s.Form(math.MaxInt64)
			if form == nil {
				break
			}
			forms++
			r.addChildren(&form.Content)
			s.Pass(form)
			r.add(s, xmlscan.EndElement, 0)
		}
	}
	r.Fault = fmt.Sprint(s.Err(), s.Line(), s.TagEnd())
	return r, forms
}

func (r *reading) add(s *xmlscan.Scanner, kind xmlscan.Kind, start int64) {
	if kind == xmlscan.EndElement {
		start = 0
	}
	r.Events = append(r.Events, fmt.Sprint(event(s, kind), start))
}

func (r *reading) addChildren(parent *xmlscan.FormElement) {
	for _, e := range parent.Children {
		r.add(&xmlscan.Scanner{Name: e.Name, Attrs: e.Attrs, Text: e.Before}, xmlscan.StartElement, e.TagStart())
		r.addChildren(e)
		r.add(&xmlscan.Scanner{Name: e.Name, Text: e.Text}, xmlscan.EndElement, 0)
	}
}

func requireSameWithForms(t require.TestingT, doc string, bufferSize int) (forms int) {
	want, _ := read(doc, bufferSize, false)
	got, forms := read(doc, bufferSize, true)
	require.Equal(t, want, got)
	return forms
}

func TestAFormHidesNoFault(t *testing.T) {
	const item = "<i>\r\n <p:a x='1' p:y=\"2\">one</p:a><!-- c --><b/>two<c></c></i>"
	start := `<r xmlns:p="u">` + strings.Repeat(item, enoughToLearn)
	for at := range len(item) {
		for _, odd := range []string{"", "x", " ", "\r\n", "\t", "<", ">", "'", `"`, "&", "&amp;", "&#1;", "&e;", "]]>", "\x00", "\xC3", "\uFFFE", "<![CDATA[<]]>", "<d/>"} {
			for dropped := range 2 {
				forms := requireSameWithForms(t, start+item[:at]+odd+item[at+dropped:]+item+"</r>", 1<<12)
				require.Positive(t, forms)
			}
		}
		requireSameWithForms(t, start+item[:at], 1<<12)
	}
}

func TestAFormKeepsToItsNamespaces(t *testing.T) {
	items := strings.Repeat(`<i><a/><p:b/></i><j><a p:x="1"/></j>`, enoughToLearn)
	requireSameWithForms(t, `<r><g xmlns:p="u">`+items+`</g><g xmlns:p="v">`+items+`</g><g xmlns:p="v" xmlns="d">`+items+`</g>`+items+`</r>`, 1<<16)
}

func TestAFormEndsByItsLimit(t *testing.T) {
	s := scanner("<r>"+strings.Repeat("<i><a>1</a></i>", 2*enoughToLearn)+"</r>", 1<<16)
	rest := int64(len("<a>1</a></i>"))
	matched := false
	for kind := s.Next(); kind != xmlscan.EOF && !matched; kind = s.Next() {
		if kind == xmlscan.StartElement && s.Name.Raw == "i" {
			matched = s.Form(s.TagEnd()+rest) != nil
			require.Nil(t, s.Form(s.TagEnd()+rest-1))
		}
	}
	require.True(t, matched)
}

func TestFormsAgreeWithNext(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	require.NoError(t, flag.Set("rapid.checks", "50"))
	rapid.Check(t, func(t *rapid.T) {
		items := []string{"<i>" + content(t, 2) + "</i>", "<i>" + content(t, 1) + "</i>"}
		items = append(items, strings.NewReplacer("12.50", "&lt;\r\n", "é", "", "a > b", "&#9;\n").Replace(items[0]))
		order := rapid.SliceOfN(rapid.SampledFrom(items), 1, 5).Draw(t, "order")
		doc := `<r xmlns:p="u" xmlns:q="v">` + strings.Join(slices.Repeat(order, enoughToLearn), "\n") + "</r>"
		requireSameWithForms(t, doc, rapid.SampledFrom([]int{100, 1000, 1 << 16}).Draw(t, "buffer"))
	})
}

func FuzzForms(f *testing.F) {
	f.Add(`<a p:x="1">text</a> <b/>`, `<a p:x="&amp;">]]></a> <b/>`)
	f.Fuzz(func(t *testing.T, usual, other string) {
		requireSameWithForms(t, `<r xmlns:p="u">`+strings.Repeat("<i>"+usual+"</i>", enoughToLearn)+"<i>"+other+"</i></r>", 1<<16)
	})
}
