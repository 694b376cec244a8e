package mapping

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/expr-lang/expr/ast"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/record"
)

// This file builds the records of expressions, and writes what an expression gave.

// recordOrders has the names of each record that an expression has built, in the order in which they were written. A
// record stays a plain map, as expr-lang's functions need that.
type recordOrders map[unsafe.Pointer][]string

func (o recordOrders) of(members map[string]any) []string {
	return o[reflect.ValueOf(members).UnsafePointer()]
}

func (w *rewriter) record(n *ast.MapNode) ast.Node {
	var args []ast.Node
	for _, pair := range n.Pairs {
		args = append(args, pair.(*ast.PairNode).Key, pair.(*ast.PairNode).Value)
	}
	return w.call(unknownKind, buildRecord, args...)
}

// buildRecord takes names and values in turn.
func buildRecord(env *environment, args []any) (any, error) {
	members := make(map[string]any, len(args)/2)
	names := make([]string, 0, len(args)/2)
	for pair := range slices.Chunk(args, 2) {
		name := toText(pair[0])
		_, taken := members[name]
		if taken {
			return nil, fmt.Errorf("the record has the name %s twice", quote(name))
		}
		members[name] = pair[1]
		names = append(names, name)
	}
	env.orders[reflect.ValueOf(members).UnsafePointer()] = names
	return members, nil
}

// toJSON is expr-lang's, with each record in its own order.
func toJSON(env *environment, args []any) (any, error) {
	compact, err := env.appendJSON(nil, args[0])
	if err != nil {
		return nil, err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, compact, "", "  ")
	return indented.String(), err
}

func (env *environment) appendJSON(out []byte, v any) (_ []byte, err error) {
	switch v := v.(type) {
	case map[string]any:
		out = append(out, '{')
		for _, name := range env.orders.of(v) {
			out = append(encode.AppendJSONString(out, name), ':')
			out, err = env.appendJSON(out, v[name])
			if err != nil {
				return nil, err
			}
			out = append(out, ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), '}'), nil
	case []any:
		out = append(out, '[')
		for _, item := range v {
			out, err = env.appendJSON(out, item)
			if err != nil {
				return nil, err
			}
			out = append(out, ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), ']'), nil
	}
	text, err := json.Marshal(v)
	return append(out, text...), err
}

func (r *Run) computed(f *field, context node) {
	if r.computedQuickly(f, context) {
		return
	}
	result, err := r.evaluate(f.expression, context)
	own, ok := errors.AsType[*fault](err)
	if ok && own.code == codeMissing && f.Default != nil {
		err = nil
	}
	r.origin = context
	if err != nil {
		r.reportError(err, context, f.Name)
		_ = r.writer.Value(f.out, record.Null, nil) // nothing cannot fail
		return
	}
	list := reflect.ValueOf(result)
	if f.Required && list.Kind() == reflect.Slice && list.Len() == 0 {
		r.reportMissing(f, context)
	}
	r.result(f, f.out, result, context)
}

// result writes what an expression gave. A single value is text unless the field has as, but those in a list or a
// record keep their types, as they cannot each have an as.
func (r *Run) result(f *field, out *encode.Field, result any, context node) {
	v, isScalar, err := r.toScalar(result)
	switch {
	case err != nil:
		r.reportError(err, context, f.Name)
	case isScalar:
		if out == f.out {
			v = v.untyped()
		}
		r.value(f, out, v, r.environment.notationOf(v.text))
	case r.takesNested(f, context):
		r.nestedResult(f, out, result, context)
	}
}

func (r *Run) nestedResult(f *field, out *encode.Field, result any, context node) {
	members, isRecord := result.(map[string]any)
	if !isRecord {
		r.writer.OpenList(out)
		for _, item := range reflect.ValueOf(result).Seq2() {
			r.result(f, out.Item, item.Interface(), context)
		}
		r.writer.CloseList(out)
		return
	}
	names := r.environment.orders.of(members)
	if r.format.Markup {
		r.reportError(encode.CheckXMLNames(names), context, f.Name)
	}
	r.writer.Open(out)
	for _, name := range names {
		r.result(f, r.dataField(name), members[name], context)
	}
	r.writer.Close(out)
}
