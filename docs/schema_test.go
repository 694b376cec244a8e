package docs_test

import (
	"bytes"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"

	"example.com/tranche/docs"
	_ "example.com/tranche/internal/builtin"
	"example.com/tranche/internal/flow"
)

const schemaPath = "flow.schema.json"

var update = flag.Bool("update", false, "write "+schemaPath+" anew")

// fieldComments returns the comments of a package's struct fields, by TYPE.FIELD.
func fieldComments(t *testing.T, importPath string) map[string]string {
	names, err := filepath.Glob(filepath.Join("..", strings.TrimPrefix(importPath, "example.com/tranche/"), "*.go"))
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

// generateSchema describes each key with the comment of its field.
func generateSchema(t *testing.T) []byte {
	packages := map[string]map[string]string{}
	text, err := flow.JSONSchema(func(k flow.SchemaKey) string {
		path := k.Struct.PkgPath()
		if packages[path] == nil {
			packages[path] = fieldComments(t, path)
		}
		return strings.Replace(packages[path][k.Struct.Name()+"."+k.Field], k.Field, k.Name, 1)
	})
	require.NoError(t, err)
	return text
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

func TestAProgramWithoutCustomPluginsHasTheSavedSchema(t *testing.T) {
	text, err := docs.ProgramFlowSchema()
	require.NoError(t, err)
	require.Equal(t, string(docs.FlowSchema), string(text))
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

	examples := os.DirFS("../examples")
	names, err := fs.Glob(examples, "*/*.yaml")
	require.NoError(t, err)
	for _, name := range names {
		text, err := fs.ReadFile(examples, name)
		require.NoError(t, err)
		if name == "custom-plugins/flow.yaml" {
			require.Error(t, validate(text), "only its own starter's schema has its keys")
			continue
		}
		require.NoError(t, validate(text), name)
	}
	require.GreaterOrEqual(t, len(names), 5)

	const good = "name: n\nmap: {a: {path: A, as: decimal}}\ntargets: {t: {dir: out, max: \"${MAX}\", retry: {delay: 2s}}}"
	require.NoError(t, validate([]byte(good)))
	for right, wrong := range map[string]string{"retry": "retyr", "as:": "az:", "decimal": "decimel", "name: n": "", "2s": "soon", `"${MAX}"`: "0"} {
		require.Error(t, validate([]byte(strings.Replace(good, right, wrong, 1))), "%s as %s", right, wrong)
	}
}
