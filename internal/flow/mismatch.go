package flow

import (
	"reflect"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"
)

// notSingle says that a list or a mapping stands where a key takes one value, and what that value is. It speaks of
// quotes only where YAML has taken text, such as {key} or an expression, for a list or a mapping.
func notSingle(node ast.Node, wanted reflect.Type, tag reflect.StructTag, keys []string) string {
	key := keys[len(keys)-1]
	codeText, _ := reflect.TypeFor[Code]().FieldByName("Text")
	isCode := tag == codeText.Tag
	isExpression := isCode && (key == "expr" || key == "when" || key == "assert")
	found := "a mapping"
	mayBeText := false
	switch n := node.(type) {
	case *ast.SequenceNode:
		found = "a list"
		mayBeText = n.IsFlowStyle && isExpression
	case *ast.MappingNode:
		isPlaceholder := len(n.Values) == 1 && n.Values[0].Value.Type() == ast.NullType
		mayBeText = n.IsFlowStyle && (isExpression || isPlaceholder)
	}
	takes := "a single value"
	choices := enumOf(tag)
	switch {
	case isExpression:
		takes += ": one expression"
	case choices != nil:
		takes += ": one of " + strings.Join(choices, ", ")
	case isCode:
		takes += ": one path or name"
	case wanted == reflect.TypeFor[time.Duration]():
		takes += ": a length of time such as 30s"
	case wanted.Kind() == reflect.Bool:
		takes += ": true or false"
	case wanted.Kind() == reflect.Int || wanted.Kind() == reflect.Int64:
		takes += ": a number"
	default:
		takes += ": one text"
	}
	message := "is " + found + ", but must be " + takes
	if mayBeText {
		message += "; put text that starts with { or [ in quotes"
	}
	return message
}
