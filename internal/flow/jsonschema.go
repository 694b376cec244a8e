package flow

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// SchemaKey is a key for which the JSON Schema wants a description.
type SchemaKey struct {
	// Definition is the mapping's name in the schema. It is empty for the top level.
	Definition string
	Name       string
	// Struct and Field say where the key is declared in Go.
	Struct reflect.Type
	Field  string
}

// JSONSchema returns the schema of flow files, with the keys of every plug-in in this program. It asks describe about
// each key that has no doc tag.
func JSONSchema(describe func(SchemaKey) string) ([]byte, error) {
	w := schemaWriter{describe: describe, names: map[reflect.Type]string{}, definitions: map[string]*jsonSchema{}}
	root := &jsonSchema{Schema: "http://json-schema.org/draft-07/schema#", Title: "Tranche flow", Definitions: w.definitions}
	w.fill(root, reflect.TypeFor[Flow]())
	text, err := json.MarshalIndent(root, "", "\t")
	if err != nil {
		return nil, fmt.Errorf("writing the JSON Schema of flows: %w", err)
	}
	return append(text, '\n'), nil
}

// jsonSchema is as much of draft 7, which editors know best, as flow files need.
type jsonSchema struct {
	Schema      string                 `json:"$schema,omitempty"`
	Title       string                 `json:"title,omitempty"`
	Description string                 `json:"description,omitempty"`
	Ref         string                 `json:"$ref,omitempty"`
	Type        []string               `json:"type,omitempty"`
	Enum        []string               `json:"enum,omitempty"`
	Pattern     string                 `json:"pattern,omitempty"`
	Minimum     json.Number            `json:"minimum,omitempty"`
	Default     json.RawMessage        `json:"default,omitempty"`
	AnyOf       []*jsonSchema          `json:"anyOf,omitempty"`
	Items       *jsonSchema            `json:"items,omitempty"`
	Required    []string               `json:"required,omitempty"`
	Properties  map[string]*jsonSchema `json:"properties,omitempty"`
	Additional  any                    `json:"additionalProperties,omitempty"` // a schema, or false
	Definitions map[string]*jsonSchema `json:"definitions,omitempty"`
}

// schemaWriter describes the types as the decoder reads them.
type schemaWriter struct {
	describe    func(SchemaKey) string
	names       map[reflect.Type]string // of the definitions
	definitions map[string]*jsonSchema
}

// notInDefinitionName is what would need an escape in a reference.
var notInDefinitionName = regexp.MustCompile(`[^\w.]+`)

// definitionName names the types of other modules with their package, so that they take no name of Tranche's.
func definitionName(t reflect.Type) string {
	if named, ok := reflect.New(t).Interface().(interface{ SchemaName() string }); ok {
		return named.SchemaName()
	}
	internal := strings.TrimSuffix(reflect.TypeFor[Flow]().PkgPath(), "flow")
	if strings.HasPrefix(t.PkgPath(), internal) {
		return t.Name()
	}
	return notInDefinitionName.ReplaceAllString(t.String(), "_")
}

func typed(types ...string) *jsonSchema { return &jsonSchema{Type: types} }

func anyOf(choices ...*jsonSchema) *jsonSchema { return &jsonSchema{AnyOf: choices} }

func (w *schemaWriter) of(t reflect.Type, tag reflect.StructTag) *jsonSchema {
	switch {
	case t.Kind() == reflect.Pointer:
		return w.of(t.Elem(), tag)
	case isScalar(t):
		return scalarSchema(t, tag)
	case t.Kind() == reflect.Struct:
		return w.ofStruct(t)
	}
	item := w.of(t.Elem(), "")
	mapping := typed("object")
	sequence := typed("array")
	mapping.Additional = item
	sequence.Items = item
	name, named := withOption(t.Elem(), "key")
	if !named && t.Kind() == reflect.Slice {
		return anyOf(sequence, item)
	}
	if name.has("listed") {
		return anyOf(mapping, w.of(reflect.TypeFor[[]string](), "").AnyOf[0])
	}
	return mapping
}

func scalarSchema(t reflect.Type, tag reflect.StructTag) *jsonSchema {
	const variable = `\$\{`
	switch {
	case enumOf(tag) != nil:
		return anyOf(&jsonSchema{Enum: enumOf(tag)}, &jsonSchema{Type: []string{"string"}, Pattern: variable})
	case t == reflect.TypeFor[time.Duration]():
		return &jsonSchema{Type: []string{"string", "integer"}, Pattern: `^(0|\d+d|([\d.]+(ns|us|µs|ms|s|m|h))+)$|` + variable}
	case t.Kind() == reflect.Bool:
		return &jsonSchema{Type: []string{"boolean", "string"}, Pattern: `^(true|false|yes|no|on|off)$|` + variable}
	case t.Kind() == reflect.Int || t.Kind() == reflect.Int64:
		return &jsonSchema{Type: []string{"integer", "string"}, Minimum: json.Number(tag.Get("min")), Pattern: `^\d+$|` + variable}
	default:
		return typed("string", "number", "boolean")
	}
}

func (w *schemaWriter) ofStruct(t reflect.Type) *jsonSchema {
	var forms []*jsonSchema
	if short, ok := withOption(t, "short"); ok {
		forms = append(forms, w.of(short.Type, short.Tag))
	}
	if len(keysOf(t)) == 0 && len(forms) == 1 {
		return forms[0]
	}
	name, defined := w.names[t]
	if !defined {
		name = definitionName(t)
		for w.definitions[name] != nil {
			name += "_"
		}
		w.names[t] = name
		w.definitions[name] = &jsonSchema{}
		w.fill(w.definitions[name], t)
	}
	return anyOf(append(forms, &jsonSchema{Ref: "#/definitions/" + name})...)
}

func (w *schemaWriter) fill(object *jsonSchema, t reflect.Type) {
	object.Type = []string{"object"}
	object.Properties = map[string]*jsonSchema{}
	object.Additional = false
	for _, k := range keysOf(t) {
		property := w.of(k.Type, k.Tag)
		property.Description = k.Tag.Get("doc")
		if property.Description == "" {
			property.Description = w.describe(SchemaKey{Definition: w.names[t], Name: k.name, Struct: k.owner, Field: k.Name})
		}
		text, hasDefault := k.Tag.Lookup("default")
		if json.Valid([]byte(text)) {
			property.Default = json.RawMessage(text)
		} else if hasDefault {
			property.Default = json.RawMessage(strconv.Quote(text))
		}
		object.Properties[k.name] = property
		if k.has("required") {
			object.Required = append(object.Required, k.name)
		}
	}
}
