package mapping

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm/runtime"
)

// expr-lang counts characters in len, but bytes in slices, indexes and positions. Here they all count characters.

func (w *rewriter) slice(n *ast.SliceNode) ast.Node {
	if hasOptionalStep(n.Node) {
		return nil
	}
	args := []ast.Node{n.Node, &ast.IntegerNode{}}
	if n.From != nil {
		args[1] = n.From
	}
	if n.To != nil {
		args = append(args, n.To)
	}
	return w.call(w.kindOf(n.Node), sliceOf, args...)
}

// hasOptionalStep reports whether a node has ?. in it, which jumps to the end of its chain and so cannot be an argument.
func hasOptionalStep(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.MemberNode:
		return n.Optional || hasOptionalStep(n.Node)
	case *ast.SliceNode:
		return hasOptionalStep(n.Node)
	case *ast.CallNode:
		return hasOptionalStep(n.Callee)
	}
	return false
}

// sliceOf takes text or a list, a start and perhaps an end. Of a missing value it gives a missing value.
func sliceOf(env *environment, args []any) (any, error) {
	if args[0] == nil {
		return nil, nil
	}
	whole := args[0]
	text, isText := whole.(string)
	if isText {
		whole = []rune(text)
	}
	bounds := []int{0, runtime.Len(whole)}
	for i, given := range args[1:] {
		position, err := env.position(given)
		if err != nil {
			return nil, err
		}
		bounds[i] = position
	}
	part := runtime.Slice(whole, bounds[0], bounds[1])
	if isText {
		return string(part.([]rune)), nil
	}
	return part, nil
}

func (env *environment) position(v any) (int, error) {
	d, isNumber := asNumber(v)
	if !isNumber {
		return 0, env.notANumber(v)
	}
	position, isWhole := d.Int64()
	if !isWhole {
		return 0, fmt.Errorf("the position %s is not a whole number", d)
	}
	return int(position), nil
}

func (w *rewriter) index(n *ast.MemberNode) ast.Node {
	isText := w.kindOf(n.Node) == textKind
	_, named := n.Property.(*ast.StringNode)
	if named || hasOptionalStep(n.Node) {
		return nil
	}
	if n.Optional {
		if isText {
			n.Node = w.call(listKind, asCharacters, n.Node)
		}
		return nil
	}
	result := unknownKind
	if isText {
		result = textKind
	}
	return w.call(result, itemOf, n.Node, n.Property)
}

func itemOf(env *environment, args []any) (any, error) {
	whole := args[0]
	at := args[1]
	if whole == nil {
		return nil, nil
	}
	_, isRecord := whole.(map[string]any)
	if isRecord {
		return runtime.Fetch(whole, toText(at)), nil
	}
	_, isDecimal := at.(number)
	if isDecimal {
		position, err := env.position(at)
		if err != nil {
			return nil, err
		}
		at = position
	}
	return runtime.Fetch(characters(whole), at), nil
}

// characters returns text as a list of its characters, and anything else as it is.
func characters(v any) any {
	text, isText := v.(string)
	if isText {
		return strings.Split(text, "")
	}
	return v
}

func asCharacters(_ *environment, args []any) (any, error) { return characters(args[0]), nil }

// positionBy makes indexOf or lastIndexOf.
func positionBy(find func(text, part string) int) function {
	return func(_ *environment, args []any) (any, error) {
		text, part, ok := texts(args[0], args[1])
		if !ok {
			return nil, fmt.Errorf("%s cannot be sought in %s, as both must be text", describe(args[1]), describe(args[0]))
		}
		offset := find(text, part)
		if offset < 0 {
			return -1, nil
		}
		return utf8.RuneCountInString(text[:offset]), nil
	}
}
