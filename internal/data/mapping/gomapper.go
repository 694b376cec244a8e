package mapping

import (
	"fmt"

	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/format"
)

func (r *Run) callMapper(f *field, context node) {
	result, err := r.mapInGo(f.mapper, context)
	switch {
	case err != nil:
		r.report(fault{code: codeMapper, at: context, message: fmt.Sprintf("%s: Go mapper %s: %v", f.Name, f.Go.Text, err)})
	case result.tree != nil:
		r.copyNode(f, f.out, result)
		return
	case f.Required:
		r.report(fault{code: codeMissing, at: context, message: fmt.Sprintf("%s is required, and Go mapper %s gave nothing", f.Name, f.Go.Text)})
	}
	_ = r.writer.Value(f.out, record.Null, nil) // nothing cannot fail
}

// mapInGo returns what a mapper makes of a node, or the zero node for a missing value.
func (r *Run) mapInGo(mapper GoMapper, source node) (result node, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	if source.tree.Nodes[source.id].Kind == record.Null { // the row of a list without items
		return node{}, nil
	}
	if r.bridge == nil {
		r.bridge, err = format.NewBridge()
		if err != nil {
			return node{}, err
		}
	}
	given, err := r.bridge.Export(source.tree, source.id)
	if err != nil {
		return node{}, err
	}
	mapped, err := mapper(given)
	if err != nil {
		return node{}, err
	}
	if mapped == nil {
		return node{}, nil
	}
	result.tree, result.id, err = r.bridge.Import(mapped)
	return result, err
}
