package mapping

import (
	"fmt"
	"slices"

	"github.com/beevik/etree"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format/xml/xmlscan"
)

// bridge carries records to a Go mapper and back as XML text, so that what comes back is checked like any document.
type bridge struct {
	encoder encode.Encoder
	scanner xmlscan.Scanner
	tree    *record.Tree
}

func (r *Run) callMapper(f *field, context node) {
	id, err := r.bridge.call(f.mapper, context)
	switch {
	case err != nil:
		r.report(fault{code: codeMapper, at: context, message: fmt.Sprintf("%s: Go mapper %s: %v", f.Name, f.Go.Text, err)})
	case id != record.None:
		r.copyNode(f, f.out, node{r.bridge.tree, id})
		return
	case f.Required:
		r.report(fault{code: codeMissing, at: context, message: fmt.Sprintf("%s is required, and Go mapper %s gave nothing", f.Name, f.Go.Text)})
	}
	_ = r.writer.Value(f.out, record.Null, nil) // nothing cannot fail
}

func (b *bridge) call(mapper GoMapper, source node) (id record.ID, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	if source.tree.Nodes[source.id].Kind == record.Null { // the row of a list without items
		return record.None, nil
	}
	if b.tree == nil {
		b.tree, b.encoder = record.New(), (&encode.Format{Name: flow.XML}).NewEncoder()
	}
	b.encoder.Reset(false)
	if err := b.encoder.CopyRecord(nil, source.tree, source.id); err != nil {
		return record.None, fmt.Errorf("the record %w", err)
	}
	document := etree.NewDocument()
	if err := document.ReadFromBytes(b.encoder.Bytes()); err != nil {
		return record.None, err
	}
	result, err := mapper(document.Root())
	if err != nil || result == nil {
		return record.None, err
	}
	document = etree.NewDocumentWithRoot(detach(result))
	document.WriteSettings = etree.WriteSettings{CanonicalText: true, CanonicalAttrVal: true}
	text, err := document.WriteToBytes()
	if err != nil {
		return record.None, err
	}
	return b.read(text)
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

func (b *bridge) read(text []byte) (record.ID, error) {
	b.scanner.ResetBytes(text, xmlscan.State{})
	b.tree.Reset()
	if err := b.scanner.ReadTree(b.tree); err != nil {
		return record.None, fmt.Errorf("its result is not well-formed XML: %w", err)
	}
	return b.tree.Nodes[record.Root].First, nil
}
