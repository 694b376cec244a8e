package flow

import (
	"bytes"
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"
)

const schemaPath = "../../docs/flow.schema.json"

var update = flag.Bool("update", false, "write "+schemaPath+" anew")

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
	comments    map[string]string // by TYPE.FIELD
	definitions map[string]*jsonSchema
}

func fieldComments(t *testing.T) map[string]string {
	names, err := filepath.Glob("*.go")
	require.NoError(t, err)
	comments := map[string]string{}
	for _, name := range names {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			spec, ok := node.(*ast.TypeSpec)
			if !ok {
				continue
			}
			if fields, ok := spec.Type.(*ast.StructType); ok {
				for _, field := range fields.Fields.List {
					for _, fieldName := range field.Names {
						comments[spec.Name.Name+"."+fieldName.Name] = strings.Join(strings.Fields(field.Doc.Text()), " ")
					}
				}
			}
		}
	}
	return comments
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
	if _, named := withOption(t.Elem(), "key"); !named && t.Kind() == reflect.Slice {
		return anyOf(sequence, item)
	}
	if t == reflect.TypeFor[[]Column]() {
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
	if len(keysOf(t)) == 0 {
		return forms[0]
	}
	if w.definitions[t.Name()] == nil {
		w.definitions[t.Name()] = &jsonSchema{}
		w.fill(w.definitions[t.Name()], t)
	}
	return anyOf(append(forms, &jsonSchema{Ref: "#/definitions/" + t.Name()})...)
}

func (w *schemaWriter) fill(object *jsonSchema, t reflect.Type) {
	object.Type = []string{"object"}
	object.Properties = map[string]*jsonSchema{}
	object.Additional = false
	for _, k := range keysOf(t) {
		owner := t
		if len(k.Index) > 1 {
			owner = t.FieldByIndex(k.Index[:len(k.Index)-1]).Type
		}
		property := w.of(k.Type, k.Tag)
		property.Description = strings.Replace(w.comments[owner.Name()+"."+k.Name], k.Name, k.name, 1)
		if text, ok := k.Tag.Lookup("default"); ok && json.Valid([]byte(text)) {
			property.Default = json.RawMessage(text)
		} else if ok {
			property.Default = json.RawMessage(strconv.Quote(text))
		}
		object.Properties[k.name] = property
		if k.has("required") {
			object.Required = append(object.Required, k.name)
		}
	}
}

func generateSchema(t *testing.T) []byte {
	w := schemaWriter{comments: fieldComments(t), definitions: map[string]*jsonSchema{}}
	root := &jsonSchema{Schema: "http://json-schema.org/draft-07/schema#", Title: "Tranche flow", Definitions: w.definitions}
	w.fill(root, reflect.TypeFor[Flow]())
	text, err := json.MarshalIndent(root, "", "\t")
	require.NoError(t, err)
	return append(text, '\n')
}

func TestTheJSONSchemaIsCurrent(t *testing.T) {
	generated := generateSchema(t)
	if *update {
		require.NoError(t, os.WriteFile(schemaPath, generated, 0o644))
	}
	saved, err := os.ReadFile(schemaPath)
	require.NoError(t, err)
	require.True(t, bytes.Equal(generated, saved), "docs/flow.schema.json is stale. To write it anew: go generate ./docs")
}

func TestTheJSONSchemaKnowsGoodFlowsFromBad(t *testing.T) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(generateSchema(t)))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("flow.json", document))
	schema, err := compiler.Compile("flow.json")
	require.NoError(t, err)
	validate := func(text []byte) error {
		data, err := yaml.YAMLToJSON(text)
		require.NoError(t, err)
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		require.NoError(t, err)
		return schema.Validate(value)
	}

	examples := os.DirFS("../../examples")
	names, err := fs.Glob(examples, "*/*.yaml")
	require.NoError(t, err)
	for _, name := range names {
		text, err := fs.ReadFile(examples, name)
		require.NoError(t, err)
		require.NoError(t, validate(text), name)
	}
	require.GreaterOrEqual(t, len(names), 5)

	const good = "name: n\nmap: {a: {path: A, as: decimal}}\ntargets: {t: {dir: out, max: \"${MAX}\", retry: {delay: 2s}}}"
	require.NoError(t, validate([]byte(good)))
	for right, wrong := range map[string]string{"retry": "retyr", "as:": "az:", "decimal": "decimel", "name: n": "", "2s": "soon", `"${MAX}"`: "0"} {
		require.Error(t, validate([]byte(strings.Replace(good, right, wrong, 1))), "%s as %s", right, wrong)
	}
}
