package xml

import (
	"bytes"

	"example.com/tranche/internal/data/envelope"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
)

const space = " \t\r\n"

// edit is new text for a range of a tag.
type edit struct {
	split.Range
	text []byte
}

// Replace has text written as the value of an element or attribute of a view, if its place is still to come.
// Of two values for one place, the first counts.
func (*document) Replace(w *envelope.Writer, v *split.View, node record.ID, text []byte) error {
	n := &v.Tree.Nodes[node]
	element := node
	attribute := n.Flags&record.Attribute != 0
	if attribute {
		element = n.Parent
	}
	escaped, err := appendText(nil, text, attribute)
	if err != nil {
		return problem.Refuse("the new value of %s %v", v.Tree.Path(node, record.Root), err)
	}
	start, end := v.Tags(element)
	switch {
	case attribute:
		tag, err := w.Source(start)
		if err != nil {
			return err
		}
		e := attributeEdit(tag, n.Name.Raw, escaped)
		w.Overwrite(split.Range{From: start.From + e.From, To: start.From + e.To}, e.text)
	case end.From == end.To:
		w.Overwrite(split.Range{From: start.To - int64(len("/>")), To: start.To}, []byte(">"+string(escaped)+"</"+n.Name.Raw+">"))
	default:
		w.Overwrite(split.Range{From: start.To, To: end.From}, escaped)
	}
	return nil
}

// attributeEdit finds an attribute's value in a well-formed start tag. One that only the DTD gives is added.
func attributeEdit(tag []byte, name string, value []byte) edit {
	at := bytes.IndexAny(tag, space+"/>")
	for {
		written, rest, found := bytes.Cut(tag[at:], []byte("="))
		if !found {
			return edit{split.Range{From: int64(at), To: int64(at)}, []byte(" " + name + `="` + string(value) + `"`)}
		}
		rest = bytes.TrimLeft(rest, space)
		quote := rest[0]
		from := len(tag) - len(rest) + 1
		to := from + bytes.IndexByte(rest[1:], quote)
		if string(bytes.Trim(written, space)) == name {
			if quote == '\'' {
				value = bytes.ReplaceAll(value, []byte("'"), []byte("&apos;"))
			}
			return edit{split.Range{From: int64(from), To: int64(to)}, value}
		}
		at = to + 1
	}
}
