package flowtest

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"

	"example.com/tranche/internal/data/lookup"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
)

// setup is the file setup.yaml, which stands in for the world around a flow.
type setup struct {
	// Env has the only environment variables that the flow sees.
	Env texts `yaml:"env"`
	// Arrived is when every sample arrives.
	Arrived moment `yaml:"arrived"`
	// Folder is the subfolder of the inbox that every sample comes in.
	Folder string `yaml:"folder"`
	// Lookups has the answers of each lookup that asks a service.
	Lookups map[string]texts `yaml:"lookups"`
	// Changes says what has happened to the objects of a flow that polls a database, by key.
	Changes changesByKey `yaml:"changes"`
	// Optional lists the paths that no sample needs to have, as the flow spells them.
	Optional []string `yaml:"optional"`

	path string
}

// readSetup reads a setup file. Without a path it returns the defaults.
func readSetup(path string) (*setup, error) {
	s := &setup{path: path}
	if path != "" {
		if err := s.decode(); err != nil {
			return nil, err
		}
	}
	if s.Arrived.at.IsZero() {
		s.Arrived.at = time.Date(2000, time.January, 2, 3, 4, 5, 0, time.UTC)
	}
	return s, nil
}

func (s *setup) decode() error {
	text, err := os.ReadFile(s.path)
	if err != nil {
		return err
	}
	var decoded setup
	err = yaml.UnmarshalWithOptions([]byte(plainText(text)), &decoded, yaml.DisallowUnknownField())
	if mistake, ok := errors.AsType[*flow.Error](err); ok {
		return flow.Position{File: s.path, Line: mistake.At.Line}.Errorf("%s", mistake.Message)
	}
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		at := flow.Position{File: s.path, Line: syntax.GetToken().Position.Line}
		return at.Errorf("%s; the file is YAML with the keys env, arrived, folder, lookups, changes and optional", syntax.GetMessage())
	}
	if err != nil {
		return flow.Position{File: s.path}.Errorf("%v", err)
	}
	decoded.path = s.path
	*s = decoded
	return nil
}

func (s *setup) environment(name string) (string, bool) {
	value, set := s.Env[name]
	return value, set
}

func (s *setup) services() map[string]lookup.Service {
	services := map[string]lookup.Service{}
	for name, answers := range s.Lookups {
		services[name] = answers
	}
	return services
}

// mistakeAt returns an error with a node's line, to which decode adds the file.
func mistakeAt(node ast.Node, message string) error {
	return flow.Position{Line: node.GetToken().Position.Line}.Errorf("%s", message)
}

// spelling returns a single value exactly as it is written, so that 007 keeps its zeros.
func spelling(node ast.Node) (string, error) {
	switch n := node.(type) {
	case *ast.LiteralNode:
		return n.Value.Value, nil
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		return n.GetToken().Value, nil
	}
	return "", mistakeAt(node, "a single value is needed here; if it is text, put it in quotes")
}

// eachPair visits the entries of a mapping of single values.
func eachPair(node ast.Node, visit func(key, value string, at ast.Node) error) error {
	mapping, isMapping := node.(ast.MapNode)
	if !isMapping {
		return mistakeAt(node, "a mapping is needed here, such as {name: value}")
	}
	for entries := mapping.MapRange(); entries.Next(); {
		key, err := spelling(entries.Key())
		if err != nil {
			return err
		}
		value, err := spelling(entries.Value())
		if err != nil {
			return err
		}
		if err := visit(key, value, entries.Value()); err != nil {
			return err
		}
	}
	return nil
}

// texts is a mapping of single values. It also serves as a lookup.Service.
type texts map[string]string

// UnmarshalYAML implements yaml.NodeUnmarshaler.
func (t *texts) UnmarshalYAML(node ast.Node) error {
	*t = texts{}
	return eachPair(node, func(key, value string, _ ast.Node) error {
		(*t)[key] = value
		return nil
	})
}

// Lookup implements lookup.Service.
func (t texts) Lookup(_ context.Context, keys []string) ([]lookup.Answer, error) {
	answers := make([]lookup.Answer, len(keys))
	for i, key := range keys {
		answers[i].Value, answers[i].Found = t[key]
	}
	return answers, nil
}

// Close implements lookup.Service.
func (texts) Close() error { return nil }

type changesByKey map[string]ledger.Change

// UnmarshalYAML implements yaml.NodeUnmarshaler.
func (c *changesByKey) UnmarshalYAML(node ast.Node) error {
	*c = changesByKey{}
	choices := []ledger.Change{ledger.Insert, ledger.Update, ledger.Delete}
	return eachPair(node, func(key, value string, at ast.Node) error {
		i := slices.IndexFunc(choices, func(choice ledger.Change) bool { return choice.String() == value })
		if i < 0 {
			return mistakeAt(at, "a change is insert, update or delete")
		}
		(*c)[key] = choices[i]
		return nil
	})
}

// moment is a time with its zone, so that it means the same on every machine.
type moment struct{ at time.Time }

// UnmarshalYAML implements yaml.NodeUnmarshaler.
func (m *moment) UnmarshalYAML(node ast.Node) error {
	at, err := time.Parse(time.RFC3339, node.GetToken().Value)
	if err != nil {
		return mistakeAt(node, "arrived is a time such as 2027-03-01T08:00:00Z")
	}
	m.at = at.UTC()
	return nil
}

// plainText undoes what git or an editor on Windows does to a text file.
func plainText(data []byte) string {
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
}
