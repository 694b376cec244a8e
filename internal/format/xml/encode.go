package xml

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/record"
)

const maxCachedNames = 4096

// Declaration starts every XML message.
const Declaration = `<?xml version="1.0" encoding="UTF-8"?>` + "\n"

type dialect struct{}

func (dialect) NewEncoder(f *encode.Format) encode.Encoder { return &encoder{format: f} }

func (dialect) Frame(f *encode.Format) encode.Frame {
	switch {
	case f.Bare:
		return encode.Frame{}
	case f.Batch:
		return encode.Frame{Open: Declaration + "<" + f.Root + ">", BeforeFirst: "\n", Between: "\n", Close: "\n</" + f.Root + ">\n"}
	default:
		return encode.Frame{Open: Declaration, Close: "\n"}
	}
}

type encoder struct {
	encode.Buffer
	format *encode.Format
	// defaulted is set once the output may have a default namespace, which a copy must not fall into.
	defaulted bool
	bindings  []record.Binding
	names     map[*record.Name]string
	// meanings has what each of names was spelt from. Until two have met in it, no record needs a look for such a pair.
	meanings map[string]string
	mayClash bool
}

func (e *encoder) OpenRecord(f *encode.Field) {
	e.defaulted = false
	e.Open(f)
	e.declare(e.format.Namespaces)
}

func (e *encoder) CloseRecord(f *encode.Field) error {
	e.Close(f)
	return nil
}

func (e *encoder) Open(f *encode.Field)    { e.tag("<", f.Tag) }
func (e *encoder) Close(f *encode.Field)   { e.tag("</", f.Tag) }
func (e *encoder) OpenList(*encode.Field)  {}
func (e *encoder) CloseList(*encode.Field) {}

func (e *encoder) tag(opening, name string) {
	e.Out = append(append(append(e.Out, opening...), name...), '>')
}

func (e *encoder) Value(f *encode.Field, kind record.Kind, text []byte) (err error) {
	switch {
	case kind == record.Null && f.Item == f:
		e.nilItem(f.Tag)
	case kind == record.Null:
	case f.Attribute:
		e.defaulted = e.defaulted || f.Tag == "xmlns"
		err = e.attribute(f.Tag, text)
	case f.Tag == encode.TextField:
		e.Out, err = appendText(e.Out, text, false)
	default:
		e.Open(f)
		e.Out, err = appendText(e.Out, text, false)
		e.Close(f)
	}
	return err
}

// nilItem writes a missing item of a list, so that those after it keep their places.
func (e *encoder) nilItem(name string) {
	e.Out = append(append(e.Out, '<'), name...)
	e.Out = append(e.Out, ` xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:nil="true"/>`...)
}

// attribute adds to the start tag that was just written.
func (e *encoder) attribute(name string, value []byte) (err error) {
	e.Out[len(e.Out)-1] = ' '
	e.Out, err = appendText(append(append(e.Out, name...), `="`...), value, true)
	e.Out = append(e.Out, `">`...)
	return err
}

func (e *encoder) declare(bindings []record.Binding) {
	for _, b := range bindings {
		e.Out = append(e.Out[:len(e.Out)-1], " xmlns"...)
		if b.Prefix != "" {
			e.Out = append(append(e.Out, ':'), b.Prefix...)
		}
		e.Out, _ = appendText(append(e.Out, `="`...), []byte(b.URI), true) // it was read from XML, or checked with the flow
		e.Out = append(e.Out, `">`...)
	}
}

func (e *encoder) CopyRecord(f *encode.Field, t *record.Tree, id record.ID) error {
	e.defaulted = false
	if f == nil {
		return e.element(e.name(t.Nodes[id].Name), t, id, true, false)
	}
	return e.Copy(f, t, id)
}

// Copy gives the element the field's name, and leaves it in its own namespace.
func (e *encoder) Copy(f *encode.Field, t *record.Tree, id record.ID) error {
	name := f.Tag
	own := t.Nodes[id].Name
	if own.Prefix != "" && !strings.Contains(name, ":") {
		name = own.Raw
		if record.Spelling(own) != f.Tag {
			name = own.Prefix + ":" + f.Tag
		}
	}
	return e.element(name, t, id, true, false)
}

func (e *encoder) element(name string, t *record.Tree, id record.ID, top, preserve bool) error {
	n := &t.Nodes[id]
	if n.Kind == record.Null || n.Kind == record.EmptyList {
		if n.Flags&record.Item != 0 || t.Nodes[n.Parent].Kind == record.Array {
			e.nilItem(name)
		}
		return nil
	}
	e.tag("<", name)
	e.declare(e.declarations(t, id, top))
	if n.First == record.None && n.Flags&record.Holder == 0 { // most elements hold only text
		var err error
		text := t.String(id)
		if preserve || !e.format.FromMarkup || !record.IsIndentation(text) {
			e.Out, err = appendText(e.Out, text, false)
		}
		e.tag("</", name)
		return err
	}
	for child := n.First; child != record.None; child = t.Nodes[child].Next {
		a := &t.Nodes[child]
		if a.Flags&record.Attribute == 0 || a.Kind == record.Null || encode.IsDeclaration(a.Name.Raw) {
			continue
		}
		if a.Name.Raw == "xml:space" {
			preserve = string(t.String(child)) == "preserve"
		}
		if err := e.attribute(e.name(a.Name), t.String(child)); err != nil {
			return err
		}
	}
	err := e.content(t, id, preserve)
	if err == nil && e.mayClash && n.Kind == record.Object {
		err = e.checkChildNames(t, id)
	}
	e.tag("</", name)
	return err
}

func (e *encoder) declarations(t *record.Tree, id record.ID, top bool) []record.Binding {
	if !top {
		e.bindings = t.AppendDeclared(e.bindings[:0], id)
		return e.bindings
	}
	e.bindings = t.AppendInScope(e.bindings[:0], id)
	for _, b := range e.bindings {
		if b.Prefix == "" {
			return e.bindings
		}
	}
	if e.defaulted && e.format.FromMarkup && t.Nodes[id].Kind == record.Text {
		e.bindings = append(e.bindings, record.Binding{})
	}
	return e.bindings
}

func (e *encoder) content(t *record.Tree, id record.ID, preserve bool) (err error) {
	holder := e.Split && t.Nodes[id].Flags&record.Holder != 0
	mixed := t.HasOwnText(id)
	if holder && mixed {
		return encode.ErrTextAmongLines
	}
	if holder {
		e.Gap()
	}
	for content := t.Content(id); err == nil; {
		text, child := content.Next()
		line := holder && child != record.None && t.Nodes[child].Flags&record.Line != 0
		if line {
			e.BeginLine()
		}
		if mixed || preserve || !e.format.FromMarkup || !record.IsIndentation(text) {
			e.Out, err = appendText(e.Out, text, false)
		}
		if child == record.None {
			break
		}
		if err == nil {
			err = e.child(t, child, preserve || mixed) // a line break in a sentence parts two words
		}
		if line {
			e.EndLine()
		} else if holder {
			e.Gap()
		}
	}
	return err
}

func (e *encoder) child(t *record.Tree, id record.ID, preserve bool) (err error) {
	name := t.Nodes[id].Name
	if name.Raw == encode.TextField {
		e.Out, err = appendText(e.Out, t.String(id), false)
		return err
	}
	if e.format.FromMarkup && t.Nodes[t.Nodes[id].Parent].Kind == record.Text { // it was read from XML, so its name is one
		return e.element(name.Raw, t, id, false, preserve)
	}
	return e.element(e.name(name), t, id, false, preserve)
}

// name spells a node's name, which may be a column's or a JSON key.
func (e *encoder) name(name *record.Name) string {
	if name.Prefix != "" {
		return name.Raw
	}
	spelt, known := e.names[name]
	if !known {
		if e.names == nil || len(e.names) == maxCachedNames {
			e.mayClash = e.names != nil
			e.names = map[*record.Name]string{}
			e.meanings = map[string]string{}
		}
		spelt = encode.ToXMLName(name.Raw)
		e.names[name] = spelt
		other, seen := e.meanings[spelt]
		if seen && other != name.Raw {
			e.mayClash = true
		}
		e.meanings[spelt] = name.Raw
	}
	return spelt
}

var xmlEscapes = [...]string{'&': "&amp;", '<': "&lt;", '>': "&gt;", '\r': "&#13;", '"': "&quot;", '\n': "&#10;", '\t': "&#9;"}

// plainInXML has the bytes that need no look: no escape, no control character, and no start of U+FFFE or U+FFFF.
var plainInXML = func() (plain [256]bool) {
	for c := int(' '); c < len(plain); c++ {
		plain[c] = c != 0xEF && (c >= len(xmlEscapes) || xmlEscapes[c] == "")
	}
	return plain
}()

// appendText appends UTF-8 text, escaped for an element or for an attribute in double quotes. It fails on a character
// that XML cannot hold.
func appendText(out, text []byte, attribute bool) ([]byte, error) {
	start := 0
	for i, c := range text {
		switch {
		case plainInXML[c]:
		case c == 0xEF:
			r, _ := utf8.DecodeRune(text[i:])
			if r > utf8.RuneError {
				return out, unwritable(r)
			}
		case xmlEscapes[c] == "":
			return out, unwritable(rune(c))
		case attribute || c != '"' && c != '\n' && c != '\t':
			out = append(append(out, text[start:i]...), xmlEscapes[c]...)
			start = i + 1
		}
	}
	return append(out, text[start:]...), nil
}

func unwritable(r rune) error { return fmt.Errorf("has the character %U, which XML cannot hold", r) }

// checkChildNames is encode.CheckXMLNames for the children of a record.
func (e *encoder) checkChildNames(t *record.Tree, parent record.ID) error {
	var names []string
	spelt := map[string]string{}
	for id := t.Nodes[parent].First; id != record.None; id = t.Nodes[id].Next {
		n := &t.Nodes[id]
		if n.Kind != record.Null && n.Flags&record.Attribute == 0 && n.Name.Raw != encode.TextField {
			names = append(names, n.Name.Raw)
			spelt[n.Name.Raw] = e.name(n.Name)
		}
	}
	return encode.CheckSpellings(names, func(name string) string { return spelt[name] })
}
