package xml

import (
	"fmt"
	"slices"

	"github.com/beevik/etree"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/format/xml/xmlscan"
)

// bridge carries records to a Go mapper and back as XML text, so that what comes back is checked like any document.
type bridge struct {
	encoder encode.Encoder
	scanner xmlscan.Scanner
	tree    *record.Tree
}

func newBridge() format.Bridge {
	return &bridge{encoder: dialect{}.NewEncoder(&encode.Format{}), tree: record.New()}
}

func (b *bridge) Export(tree *record.Tree, id record.ID) (*etree.Element, error) {
	b.encoder.Reset(false)
	if err := b.encoder.CopyRecord(nil, tree, id); err != nil {
		return nil, fmt.Errorf("the record %w", err)
	}
	document := etree.NewDocument()
	if err := document.ReadFromBytes(b.encoder.Bytes()); err != nil {
		return nil, err
	}
	return document.Root(), nil
}

func (b *bridge) Import(e *etree.Element) (*record.Tree, record.ID, error) {
	document := etree.NewDocumentWithRoot(detach(e))
	document.WriteSettings = etree.WriteSettings{CanonicalText: true, CanonicalAttrVal: true}
	text, err := document.WriteToBytes()
	if err != nil {
		return nil, record.None, err
	}
	b.scanner.ResetBytes(text, xmlscan.State{})
	b.tree.Reset()
	if err := b.scanner.ReadTree(b.tree); err != nil {
		return nil, record.None, fmt.Errorf("its result is not well-formed XML: %w", err)
	}
	return b.tree, b.tree.Nodes[record.Root].First, nil
}

// detach copies an element, with the namespace declarations that it inherits.
func detach(e *etree.Element) *etree.Element {
	detached := e.Copy()
	for above := e.Parent(); above != nil; above = above.Parent() {
		for _, a := range above.Attr {
			declared := slices.ContainsFunc(detached.Attr, func(own etree.Attr) bool { return own.FullKey() == a.FullKey() })
			if !declared && (a.Space == "xmlns" || a.FullKey() == "xmlns") {
				detached.CreateAttr(a.FullKey(), a.Value)
			}
		}
	}
	return detached
}
