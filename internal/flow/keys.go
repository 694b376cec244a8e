package flow

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// key is a struct field that the flow file can set. The package comment explains its tags.
type key struct {
	reflect.StructField
	name    string
	options []string
	// owner is the struct that declares the field.
	owner reflect.Type
	// extension is set if a plug-in added the key. Index then leads through the plug-in's struct.
	extension *extension
	// holdsSettings is set for a key from AddKind or AddKey. All that is below it is a plug-in's own.
	holdsSettings bool
}

// in returns the key's field in a mapping whose defaults are set.
func (k key) in(mapping reflect.Value) reflect.Value {
	if k.extension != nil {
		mapping = mapping.Addr().Interface().(extensible).plugins().settings[k.extension].Elem()
	}
	return mapping.FieldByIndex(k.Index)
}

func namesOf(keys []key) []string {
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.name
	}
	return names
}

func (k key) has(option string) bool { return slices.Contains(k.options, option) }

func taggedFields(t reflect.Type) []key {
	if t.Kind() != reflect.Struct {
		return nil
	}
	var keys []key
	for _, field := range reflect.VisibleFields(t) {
		if tag, ok := field.Tag.Lookup("yaml"); ok {
			words := strings.Split(tag, ",")
			owner := t
			if len(field.Index) > 1 {
				owner = t.FieldByIndex(field.Index[:len(field.Index)-1]).Type
			}
			field.Tag = withInheritedSecret(t, field)
			keys = append(keys, key{StructField: field, name: words[0], options: words[1:], owner: owner})
		}
	}
	return keys
}

// withInheritedSecret returns a field's tag, followed by the secret tags of the embedded structs that it comes from.
// The first one counts, which is the innermost.
func withInheritedSecret(t reflect.Type, field reflect.StructField) reflect.StructTag {
	tag := field.Tag
	for depth := len(field.Index) - 1; depth > 0; depth-- {
		secret := t.FieldByIndex(field.Index[:depth]).Tag.Get("secret")
		if secret != "" {
			tag += reflect.StructTag(fmt.Sprintf(" secret:%q", secret))
		}
	}
	return tag
}

// keysOf lists the keys of a mapping in order, with all that plug-ins have added.
func keysOf(t reflect.Type) []key {
	keys := withAddedKeys(t, slices.DeleteFunc(taggedFields(t), func(k key) bool { return k.name == "" }))
	for i, k := range keys {
		keys[i].Tag = withAddedChoices(t, k)
	}
	return keys
}

func withOption(t reflect.Type, option string) (key, bool) {
	for _, k := range taggedFields(t) {
		if k.has(option) {
			return k, true
		}
	}
	return key{}, false
}

// enumOf splits at bars where a comma is one of the choices.
func enumOf(tag reflect.StructTag) []string {
	choices := tag.Get("enum")
	switch {
	case choices == "":
		return nil
	case strings.Contains(choices, "|"):
		return strings.Split(choices, "|")
	default:
		return strings.Split(choices, ",")
	}
}

func isScalar(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Struct:
		return t == reflect.TypeFor[Template]() || t == reflect.TypeFor[Constant]() ||
			reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
	case reflect.Map, reflect.Slice:
		return false
	default:
		return true
	}
}

// requireDecodable panics unless the decoder can fill a key's field, so that a plug-in's mistake shows when the program
// starts, and not when a flow first has the key.
func requireDecodable(k key, seen map[reflect.Type]bool) {
	t := k.Type
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case !k.IsExported():
		panic(fmt.Sprintf("flow: %v.%s must be exported", k.owner, k.Name))
	case seen[t], reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
	case t.Kind() == reflect.String, t.Kind() == reflect.Bool, t.Kind() == reflect.Int, t.Kind() == reflect.Int64:
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Map && t.Key() == reflect.TypeFor[string]():
		k.Type = t.Elem()
		requireDecodable(k, seen)
	case t.Kind() == reflect.Struct:
		seen[t] = true
		setDefaults(reflect.New(t).Elem())
		for _, inner := range taggedFields(t) {
			if !inner.has("inline") {
				requireDecodable(inner, seen)
			}
		}
	default:
		panic(fmt.Sprintf("flow: %v.%s cannot be read from a flow file, since it has the type %v", k.owner, k.Name, t))
	}
}

func setDefaults(v reflect.Value) {
	for _, k := range keysOf(v.Type()) {
		if k.extension != nil {
			v.Addr().Interface().(extensible).plugins().add(k.extension)
			continue
		}
		text, hasDefault := k.Tag.Lookup("default")
		if !hasDefault {
			setDefaults(k.in(v))
			continue
		}
		// The enum is not consulted, because the plug-in that adds the default to it may not be in this program.
		if err := setText(k.in(v), text, ""); err != nil {
			panic("flow: the default of " + k.name + " must be " + err.Error())
		}
	}
}

func setPosition(v reflect.Value, at Position) {
	if v.Kind() != reflect.Struct {
		return
	}
	field := v.FieldByName("At")
	if field.IsValid() && field.Type() == reflect.TypeFor[Position]() {
		field.Set(reflect.ValueOf(at))
	}
}
