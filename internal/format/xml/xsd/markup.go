package xsd

import (
	"bytes"
	"fmt"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/format/xml/xmlscan"
)

// maxEntityBytes bounds how much a schema file may grow when its entities are expanded.
const maxEntityBytes = 16 << 20

// markup is an element of a schema file as it is written. Text and annotations, most of a published schema, are not
// kept.
type markup struct {
	name     *xmlscan.Name
	tag      string // the local name
	line     int64
	attrs    []markupAttr
	bindings []xmlscan.Binding
	parent   *markup
	elements []*markup
}

type markupAttr struct {
	name  *xmlscan.Name
	value string
}

// parseMarkup returns the root element of a file.
func parseMarkup(data []byte) (root *markup, err error) {
	text, err := codec.Decode(nil, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	defer func() { _ = text.Close() }()
	s := xmlscan.New(text)
	s.SetBufferSize(8 << 10) // a schema may have thousands of small files
	var open *markup
	var kept int64
	for kind := s.Next(); kind != xmlscan.EOF; kind = s.Next() {
		switch {
		case kind == xmlscan.EndElement:
			open = open.parent
			continue
		case open != nil && s.Name.Local.Value() == "annotation":
			// Any error is also returned by s.Err.
			_ = s.SkipElement()
			continue
		}
		m := &markup{name: s.Name, tag: s.Name.Local.Value(), line: s.Line(), parent: open, bindings: append([]xmlscan.Binding(nil), s.Bindings...)}
		for _, a := range s.Attrs {
			m.attrs = append(m.attrs, markupAttr{a.Name, string(a.Value)})
			kept += int64(len(a.Name.Raw) + len(a.Value))
		}
		if kept > s.TagEnd()+maxEntityBytes {
			return nil, fmt.Errorf("line %d: entities add more than the limit of %d MiB; write them out", m.line, maxEntityBytes>>20)
		}
		if open == nil {
			root = m
		} else {
			open.elements = append(open.elements, m)
		}
		open = m
	}
	return root, s.Err()
}

// Resolve gives the namespace of a prefix at this element.
func (m *markup) Resolve(prefix string) (string, bool) {
	if prefix == "xml" {
		return xmlSpace, true
	}
	for ; m != nil; m = m.parent {
		for _, b := range m.bindings {
			if b.Prefix == prefix {
				return b.URI, true
			}
		}
	}
	return "", false
}
