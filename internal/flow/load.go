package flow

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
)

// Open reads a flow file from disk.
func Open(path string, env Environment) (*Flow, error) {
	text, err := readAtMost(path, maxFlowBytes)
	if err != nil {
		return nil, Position{File: path}.Errorf("cannot read the flow file: %v", err)
	}
	workDir, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("finding the working folder: %w", err)
	}
	origin, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("finding the flow file %s: %w", path, err)
	}
	return Load(&Bundle{Name: path, Text: string(text), Origin: origin, WorkDir: workDir, onDisk: true}, env)
}

// Load reads a flow from its bundle. Variables that are unset are left for RequireEnvironment to report.
func Load(bundle *Bundle, env Environment) (*Flow, error) {
	f := &Flow{Files: bundle}
	if err := f.parse(env); err != nil {
		return nil, err
	}
	return f, f.check()
}

// parse fills the flow from the text in its bundle.
func (f *Flow) parse(env Environment) error {
	bundle := f.Files
	text := strings.ReplaceAll(strings.TrimPrefix(bundle.Text, "\ufeff"), "\r\n", "\n")
	tokens := lexer.Tokenize(text)
	if err := checkOutline(bundle.Name, tokens); err != nil {
		return err
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		return Position{bundle.Name, syntax.GetToken().Position.Line}.Errorf("this is not valid YAML: %s%s", syntax.GetMessage(), spacingHint(text))
	}
	if err != nil || len(file.Docs) != 1 || file.Docs[0].Body == nil {
		return Position{File: bundle.Name}.Errorf("a flow file holds one YAML document with a name and targets")
	}
	setDefaults(reflect.ValueOf(f).Elem())
	d := decoder{flow: f, env: env, anchors: map[string]ast.Node{}}
	return d.decode(file.Docs[0].Body, reflect.ValueOf(f).Elem(), "")
}

// spacingHint names a character that looks like a space and is none.
func spacingHint(text string) string {
	if before, _, found := strings.Cut(text, "\u00a0"); found {
		return fmt.Sprintf("; line %d has a no-break space, as text from a web page may: type a plain space", strings.Count(before, "\n")+1)
	}
	if strings.Contains(text, "\n\t") {
		return "; indent with spaces, not tabs"
	}
	return ""
}
