package encode

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"example.com/tranche/internal/data/record"
)

const maxCachedNames = 4096

type xmlEncoder struct {
	output
	format *Format
	// defaulted is set once the output may have a default namespace, which a copy must not fall into.
	defaulted bool
	bindings  []record.Binding
	names     map[*record.Name]string
	// meanings has what each of names was spelt from. Until two have met in it, no record needs a look for such a pair.
	meanings map[string]string
	mayClash bool
}

func (e *xmlEncoder) OpenRecord(f *Field) {
	e.defaulted = false
	e.Open(f)
	e.declare(e.format.Namespaces)
}

func (e *xmlEncoder) CloseRecord(f *Field) { e.Close(f) }
func (e *xmlEncoder) Open(f *Field)        { e.tag("<", f.xmlName) }
func (e *xmlEncoder) Close(f *Field)       { e.tag("</", f.xmlName) }
func (e *xmlEncoder) OpenList(*Field)      {}
func (e *xmlEncoder) CloseList(*Field)     {}

func (e *xmlEncoder) tag(opening, name string) {
	e.out = append(append(append(e.out, opening...), name...), '>')
}

func (e *xmlEncoder) Value(f *Field, kind record.Kind, text []byte) (err error) {
	switch {
	case kind == record.Null && f.Item == f:
		e.nilItem(f.xmlName)
	case kind == record.Null:
	case f.Attribute:
		e.defaulted = e.defaulted || f.xmlName == "xmlns"
		err = e.attribute(f.xmlName, text)
	case f.xmlName == TextField:
		e.out, err = AppendXML(e.out, text, false)
	default:
		e.Open(f)
		e.out, err = AppendXML(e.out, text, false)
		e.Close(f)
	}
	return err
}

// nilItem writes a missing item of a list, so that those after it keep their places.
func (e *xmlEncoder) nilItem(name string) {
	e.out = append(append(e.out, '<'), name...)
	e.out = append(e.out, ` xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:nil="true"/>`...)
}

// attribute adds to the start tag that was just written.
func (e *xmlEncoder) attribute(name string, value []byte) (err error) {
	e.out[len(e.out)-1] = ' '
	e.out, err = AppendXML(append(append(e.out, name...), `="`...), value, true)
	e.out = append(e.out, `">`...)
	return err
}

func (e *xmlEncoder) declare(bindings []record.Binding) {
	for _, b := range bindings {
		e.out = append(e.out[:len(e.out)-1], " xmlns"...)
		if b.Prefix != "" {
			e.out = append(append(e.out, ':'), b.Prefix...)
		}
		e.out, _ = AppendXML(append(e.out, `="`...), []byte(b.URI), true) // it was read from XML, or checked with the flow
		e.out = append(e.out, `">`...)
	}
}

func (e *xmlEncoder) CopyRecord(f *Field, t *record.Tree, id record.ID) error {
	e.defaulted = false
	if f == nil {
		return e.element(e.name(t.Nodes[id].Name), t, id, true, false)
	}
	return e.Copy(f, t, id)
}

// Copy gives the element the field's name, and leaves it in its own namespace.
func (e *xmlEncoder) Copy(f *Field, t *record.Tree, id record.ID) error {
	name := f.xmlName
	own := t.Nodes[id].Name
	if own.Prefix != "" && !strings.Contains(name, ":") {
		name = own.Raw
		if record.Spelling(own) != f.xmlName {
			name = own.Prefix + ":" + f.xmlName
		}
	}
	return e.element(name, t, id, true, false)
}

func (e *xmlEncoder) element(name string, t *record.Tree, id record.ID, top, preserve bool) error {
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
		if text := t.String(id); preserve || !e.format.FromXML || !record.IsIndentation(text) {
			e.out, err = AppendXML(e.out, text, false)
		}
		e.tag("</", name)
		return err
	}
	for child := n.First; child != record.None; child = t.Nodes[child].Next {
		a := &t.Nodes[child]
		if a.Flags&record.Attribute == 0 || a.Kind == record.Null || isDeclaration(a.Name.Raw) {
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

func (e *xmlEncoder) declarations(t *record.Tree, id record.ID, top bool) []record.Binding {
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
	if e.defaulted && e.format.FromXML && t.Nodes[id].Kind == record.Text {
		e.bindings = append(e.bindings, record.Binding{})
	}
	return e.bindings
}

func (e *xmlEncoder) content(t *record.Tree, id record.ID, preserve bool) (err error) {
	holder := e.split && t.Nodes[id].Flags&record.Holder != 0
	mixed := t.HasOwnText(id)
	if holder && mixed {
		return errTextAmongLines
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
		if mixed || preserve || !e.format.FromXML || !record.IsIndentation(text) {
			e.out, err = AppendXML(e.out, text, false)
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

func (e *xmlEncoder) child(t *record.Tree, id record.ID, preserve bool) (err error) {
	name := t.Nodes[id].Name
	if name.Raw == TextField {
		e.out, err = AppendXML(e.out, t.String(id), false)
		return err
	}
	if e.format.FromXML && t.Nodes[t.Nodes[id].Parent].Kind == record.Text { // it was read from XML, so its name is one
		return e.element(name.Raw, t, id, false, preserve)
	}
	return e.element(e.name(name), t, id, false, preserve)
}

// name spells a node's name, which may be a column's or a JSON key.
func (e *xmlEncoder) name(name *record.Name) string {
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
		spelt = toXMLName(name.Raw)
		e.names[name] = spelt
		if other, seen := e.meanings[spelt]; seen && other != name.Raw {
			e.mayClash = true
		}
		e.meanings[spelt] = name.Raw
	}
	return spelt
}

// nameChars matches what may follow in a name without a colon, and nameStart what may begin one, in XML 1.0.
const (
	nameStart = `A-Z_a-z\x{C0}-\x{D6}\x{D8}-\x{F6}\x{F8}-\x{2FF}\x{370}-\x{37D}\x{37F}-\x{1FFF}\x{200C}\x{200D}` +
		`\x{2070}-\x{218F}\x{2C00}-\x{2FEF}\x{3001}-\x{D7FF}\x{F900}-\x{FDCF}\x{FDF0}-\x{FFFD}\x{10000}-\x{EFFFF}`
	nameChars = nameStart + `0-9.\x{B7}\x{300}-\x{36F}\x{203F}\x{2040}-`
)

var (
	startsName = regexp.MustCompile(`^[` + nameStart + `]`)
	notInName  = regexp.MustCompile(`[^` + nameChars + `]`)
)

// IsXMLName reports whether text is an XML name without a prefix.
func IsXMLName(text string) bool { return toXMLName(text) == text }

func toXMLName(text string) string {
	name := notInName.ReplaceAllLiteralString(text, "_")
	if !startsName.MatchString(name) {
		return "_" + name
	}
	return name
}

var xmlEscapes = [...]string{'&': "&amp;", '<': "&lt;", '>': "&gt;", '\r': "&#13;", '"': "&quot;", '\n': "&#10;", '\t': "&#9;"}

// plainInXML has the bytes that need no look: no escape, no control character, and no start of U+FFFE or U+FFFF.
var plainInXML = func() (plain [256]bool) {
	for c := int(' '); c < len(plain); c++ {
		plain[c] = c != 0xEF && (c >= len(xmlEscapes) || xmlEscapes[c] == "")
	}
	return plain
}()

// AppendXML appends UTF-8 text, escaped for an element or for an attribute in double quotes. It fails on a character
// that XML cannot hold.
func AppendXML(out, text []byte, attribute bool) ([]byte, error) {
	start := 0
	for i, c := range text {
		switch {
		case plainInXML[c]:
		case c == 0xEF:
			if r, _ := utf8.DecodeRune(text[i:]); r > utf8.RuneError {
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
