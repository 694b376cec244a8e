package xmlscan_test

import (
	"flag"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode"
	"weak"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/tranche/internal/format/xml/xmlscan"
)

// enoughToLearn is a number of repeats after which a scanner knows a form.
const enoughToLearn = 40

// reading is all that a scanner finds in a document.
type reading struct {
	// Events has each text and tag, with the offset of a start tag before it and its attributes after it.
	Events []byte
	Fault  string
}

// read reads a document tag by tag, or with forms wherever one matches. It also returns the number of those.
func read(doc string, bufferSize int, withForms bool) (r reading, forms int) {
	s := scanner(doc, bufferSize)
	for kind := s.Next(); kind != xmlscan.EOF; kind = s.Next() {
		r.addTag(s, kind)
		for withForms && s.Depth() > 0 {
			matches := s.MatchForm(math.MaxInt64)
			if matches == nil {
				break
			}
			forms++
			for _, m := range matches {
				r.addMatch(m)
			}
			s.Pass()
			r.addTag(s, xmlscan.EndElement)
		}
	}
	r.Fault = fmt.Sprint(s.Err(), s.Line(), s.TagEnd())
	return r, forms
}

func (r *reading) add(format string, args ...any) { r.Events = fmt.Appendf(r.Events, format, args...) }

func (r *reading) addTag(s *xmlscan.Scanner, kind xmlscan.Kind) {
	if kind == xmlscan.EndElement {
		r.add("%s</%s>", s.Text, qname(s.Name))
		return
	}
	r.add("%s<%d %s>", s.Text, s.TagStart(), qname(s.Name))
	for _, a := range s.Attrs {
		r.add("@%s=%q", qname(a.Name), a.Value)
	}
}

func (r *reading) addMatch(m xmlscan.Match) {
	for _, step := range m.Steps {
		switch step.Kind {
		case xmlscan.Opens:
			r.add("<%d %s>", m.Offset+step.Offset, qname(step.Path[len(step.Path)-1]))
		case xmlscan.Closes:
			r.add("</%s>", qname(step.Path[len(step.Path)-1]))
		default:
			r.add("%s", step.Text)
		}
	}
	if m.Attr != nil {
		r.add("@%s=%q", qname(m.Attr), m.Value)
	} else {
		r.add("%s", m.Value)
	}
}

func requireSameWithForms(t require.TestingT, doc string, bufferSize int) (forms int) {
	want, _ := read(doc, bufferSize, false)
	got, forms := read(doc, bufferSize, true)
	require.Equal(t, string(want.Events), string(got.Events))
	require.Equal(t, want.Fault, got.Fault)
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

// Pieces that were learnt apart are matched in any order that the form allows, and none of those may hide a fault.
func TestPiecesJoinOnlyWhereTheyFit(t *testing.T) {
	items := []string{
		`<i><a x="1" y="2">3</a></i>`, `<i><a y="1" x="2">3</a><b>4</b></i>`, `<i><a x='1'/><b><a>5</a>6</b></i>`, `<i><b x="1">7</b><a y="8"></a></i>`,
	}
	start := "<r>" + strings.Repeat(strings.Join(items, ""), enoughToLearn/2)
	for _, first := range items {
		for _, second := range items {
			for i, a := range first {
				for j, b := range second {
					if unicode.IsDigit(a) && unicode.IsDigit(b) {
						require.Positive(t, requireSameWithForms(t, start+first[:i]+second[j:]+"</r>", 1<<16))
					}
				}
			}
		}
	}
}

func TestAFormEndsByItsLimit(t *testing.T) {
	s := scanner("<r>"+strings.Repeat("<i><a>1</a></i>", 2*enoughToLearn)+"</r>", 1<<16)
	rest := int64(len("<a>1</a></i>"))
	matched := false
	for kind := s.Next(); kind != xmlscan.EOF && !matched; kind = s.Next() {
		if kind == xmlscan.StartElement && s.Name.Raw == "i" {
			matched = s.MatchForm(s.TagEnd()+rest) != nil
			require.Nil(t, s.MatchForm(s.TagEnd()+rest-1))
		}
	}
	require.True(t, matched)
}

func TestNotesDoNotKeepAFormThatTheScannerHasForgotten(t *testing.T) {
	var names strings.Builder
	for i := range 10_000 { // They overfill the scanner's cache.
		fmt.Fprintf(&names, "<n%d/>", i)
	}
	before := strings.Repeat("<i><a>1</a><b>2</b></i>", enoughToLearn)
	after := strings.Repeat("<i><c>3</c></i>", enoughToLearn)
	s := scanner("<r>"+before+names.String()+after+"</r>", 1<<20)
	var notes xmlscan.Notes[bool]
	var noted []weak.Pointer[xmlscan.Piece]
	for kind := s.Next(); kind != xmlscan.EOF; kind = s.Next() {
		if kind != xmlscan.StartElement || s.Name.Raw != "i" {
			continue
		}
		for _, m := range s.MatchForm(math.MaxInt64) {
			if notes.Known(m.Piece) == nil {
				notes.Add(m.Piece, true)
				noted = append(noted, weak.Make(m.Piece))
			}
		}
	}
	runtime.GC()
	var kept []bool
	for _, piece := range noted {
		kept = append(kept, piece.Value() != nil)
	}
	require.Equal(t, []bool{false, false, false, true, true}, kept)
	runtime.KeepAlive(s)
	runtime.KeepAlive(&notes)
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
