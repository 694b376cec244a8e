// Package xmlgen makes XML documents in which every value is a unique marker, for tests that nothing is lost or doubled.
package xmlgen

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// Document is a generated document with all that must come out of it.
type Document struct {
	Text string
	// Path selects the ordinary transactions, and Strays are the paths of those that a disturbance has put elsewhere.
	Path   string
	Strays []string
	// Transactions has the markers of each transaction, the strays included.
	Transactions [][]string
}

// field is a child of the transactions.
type field struct {
	name string
	form form
}

type form int

const (
	plain form = iota
	optional
	repeated
	withAttribute
	nested
	mixed
	twoNamespaces
	forms
)

var fieldNames = []string{"Ref", "Booked", "Amount", "Party", "Remark", "Account", "Charge", "Purpose"}

type writer struct {
	t        *rapid.T
	document Document
	fields   []field
	markers  int
}

// Generate draws a document with a header, master data and a trailer, whose transactions may stand in groups. If it is
// disturbed, some transactions have another name, a misspelt one, or another depth.
func Generate(t *rapid.T, disturbed bool) Document {
	w := &writer{t: t}
	for i, name := range fieldNames[:rapid.IntRange(3, len(fieldNames)).Draw(t, "fields")] {
		f := field{name: name}
		if i >= 3 { // so that every transaction has a shape to be known by
			f.form = form(rapid.IntRange(0, int(forms)-1).Draw(t, "form"))
		}
		w.fields = append(w.fields, f)
	}
	grouped := rapid.Bool().Draw(t, "grouped")
	parent := "/Batch"
	if grouped {
		parent = "/Batch/Group"
	}
	w.document.Path = parent + "/Entry"

	var body []string
	if grouped {
		for range rapid.IntRange(1, 3).Draw(t, "groups") {
			body = append(body, "<Group><GroupId>g</GroupId>\n"+strings.Join(w.entries(parent, disturbed), "")+"</Group>\n")
		}
	} else {
		body = w.entries(parent, disturbed)
	}
	if disturbed && w.document.Strays == nil {
		body = w.insert(body, w.stray("/Batch", grouped))
	}
	masterData := strings.Repeat("<Customer><Ref>c</Ref><Name>n</Name><City>c</City></Customer>\n", rapid.IntRange(0, 3).Draw(t, "customers"))
	w.document.Text = `<Batch xmlns:x="urn:x" xmlns:y="urn:y"><Header><MessageId>h</MessageId><Booked>2027-01-04</Booked></Header>` + "\n" +
		masterData + strings.Join(body, "") + "<Trailer><Amount>0</Amount></Trailer></Batch>\n"
	return w.document
}

// entries returns the transactions of one parent.
func (w *writer) entries(parent string, disturbed bool) (texts []string) {
	for range rapid.IntRange(2, 5).Draw(w.t, "entries") {
		texts = append(texts, w.transaction("Entry"))
	}
	for disturbed && rapid.Bool().Draw(w.t, "another stray") {
		texts = w.insert(texts, w.stray(parent, false))
	}
	return texts
}

func (w *writer) insert(texts []string, text string) []string {
	return slices.Insert(texts, rapid.IntRange(0, len(texts)).Draw(w.t, "place"), text)
}

// stray returns a transaction that Path does not select. Where its parent holds groups, it may keep the usual name.
func (w *writer) stray(parent string, besideGroups bool) string {
	ways := []string{"Reversal", "Entyr", "ENTRY", "Late/Entry", "Returns/Return"}
	if besideGroups {
		ways = append(ways, "Entry")
	}
	way := rapid.SampledFrom(ways).Draw(w.t, "stray")
	path := parent + "/" + way
	if !slices.Contains(w.document.Strays, path) {
		w.document.Strays = append(w.document.Strays, path)
	}
	wrapper, name, wrapped := strings.Cut(way, "/")
	if !wrapped {
		return w.transaction(way)
	}
	return "<" + wrapper + ">" + w.transaction(name) + "</" + wrapper + ">\n"
}

func (w *writer) transaction(name string) string {
	w.document.Transactions = append(w.document.Transactions, nil)
	var text strings.Builder
	for _, f := range w.fields {
		// Under another name, only its shape shows that an element is a transaction.
		if f.form == optional && name != "Entry" {
			f.form = plain
		}
		text.WriteString(w.field(f))
	}
	return element(name, text.String()) + "\n"
}

func (w *writer) field(f field) string {
	switch f.form {
	case optional:
		if rapid.Bool().Draw(w.t, "absent") {
			return ""
		}
	case repeated:
		var text string
		for range rapid.IntRange(1, 3).Draw(w.t, "repeats") {
			text += element(f.name, w.marker())
		}
		return text
	case withAttribute:
		return fmt.Sprintf(`<%s unit="%s">%s</%[1]s>`, f.name, w.marker(), w.marker())
	case nested:
		return element(f.name, element("Code", w.marker())+element("Label", w.marker()))
	case mixed:
		return element(f.name, w.marker()+" "+element("em", w.marker())+" "+w.marker())
	case twoNamespaces:
		return element("x:"+f.name, w.marker()) + element("y:"+f.name, w.marker())
	}
	return element(f.name, w.marker())
}

// marker returns a new marker of the latest transaction. None is part of another.
func (w *writer) marker() string {
	w.markers++
	marker := fmt.Sprintf("v%dq", w.markers)
	latest := &w.document.Transactions[len(w.document.Transactions)-1]
	*latest = append(*latest, marker)
	return marker
}

func element(name, content string) string { return "<" + name + ">" + content + "</" + name + ">" }
