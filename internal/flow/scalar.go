package flow

import (
	"encoding"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"

	"example.com/tranche/internal/flow/suggest"
)

// LocalPath is a file or folder of the working machine, made absolute from where the flow was submitted.
type LocalPath string

// scalar reads a single value, with the environment filled in.
func (d *decoder) scalar(node ast.Node, into reflect.Value, tag reflect.StructTag) error {
	switch n := node.(type) {
	case *ast.LiteralNode:
		node = n.Value
	case *ast.NullNode:
		return d.errorf(node, "has no value")
	case ast.MapNode, *ast.SequenceNode:
		return d.errorf(node, "%s", notSingle(node, into.Type(), tag, d.keys))
	}
	written := d.scalarText(node)
	d.noteDestination(written)
	complete := true
	expand := func(text string) string {
		expanded, ok := d.expand(text, d.at(node))
		complete = complete && ok
		return expanded
	}
	if tag.Get("address") == "fixed" {
		address, err := fixedAddress(written, expand)
		if d.flow.Object(err) != nil {
			return d.errorf(node, "is wrong: %v", err)
		}
		expand = func(string) string { return address }
	}
	switch value := into.Addr().Interface().(type) {
	case *Template:
		var objection error
		*value, objection = parseTemplate(written, expand)
		if d.flow.Object(objection) != nil {
			return d.errorf(node, "is wrong: %v", objection)
		}
		value.FromEnvironment = d.environmentIn(written)
		d.noteLabel(written)
	case *Constant:
		*value = Constant{Text: expand(written), Quoted: node.Type() == ast.StringType}
	case *LocalPath:
		path := expand(written)
		if path != "" && !filepath.IsAbs(path) {
			path = filepath.Join(d.flow.Files.WorkDir, path)
		}
		*value = LocalPath(path)
	default:
		text := expand(written)
		takesAnyText := into.Kind() == reflect.String && tag.Get("enum") == ""
		if !complete && !takesAnyText {
			return nil // RequireEnvironment reports the variable that is not set
		}
		if err := setText(into, text, tag); err != nil {
			// The message quotes the file, never the environment, which may hold a secret.
			return d.errorf(node, "is %q, but must be %v", written, err)
		}
	}
	return nil
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// setText parses text into a plain value. Its error says what was expected.
func setText(into reflect.Value, text string, tag reflect.StructTag) error {
	choices := enumOf(tag)
	if choices != nil && !slices.Contains(choices, text) {
		return fmt.Errorf("one of %s%s", strings.Join(choices, ", "), suggest.Hint(text, choices))
	}
	if custom, ok := into.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return custom.UnmarshalText([]byte(text))
	}
	least, err := strconv.ParseInt(tag.Get("min"), 10, 64)
	hasLeast := err == nil
	switch {
	case into.Kind() == reflect.String:
		into.SetString(text)
	case into.Kind() == reflect.Bool:
		truth, known := booleans[strings.ToLower(text)]
		if !known {
			return errors.New("true or false")
		}
		into.SetBool(truth)
	case into.Type() == reflect.TypeFor[time.Duration]():
		length, err := ParseDuration(text)
		if err != nil || int64(length) < least {
			return errors.New("a length of time such as 200ms, 30s, 2h or 7d")
		}
		into.SetInt(int64(length))
	default:
		number, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return errors.New("a whole number")
		}
		if hasLeast && number < least {
			return fmt.Errorf("at least %d", least)
		}
		into.SetInt(number)
	}
	return nil
}
