package flow

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"example.com/tranche/internal/flow/suggest"
)

// decoder fills the flow's types from YAML nodes. The YAML library's own decoder would not keep positions and
// spelling, nor expand the environment inside numbers and durations.
type decoder struct {
	flow    *Flow
	env     Environment
	anchors map[string]ast.Node
	keys    []string // from the top of the file to the node at hand
	nodes   int
	within  scope
}

// scope is what the keys above a node say about it.
type scope struct {
	secret      string // the innermost secret tag
	inSettings  bool   // below the key of a plug-in
	byName      bool   // a key's name can make it secret
	destination bool
	outlet      *Outlet // the innermost, if there is one
	outletDepth int     // the number of keys from the top to a key of that outlet
}

const (
	maxDepth = 100
	maxNodes = 200_000 // aliases can multiply a small file
)

func (d *decoder) at(node ast.Node) Position {
	return Position{File: d.flow.Files.Name, Line: node.GetToken().Position.Line}
}

// place is the path of the node at hand, such as targets.books.dir.
func (d *decoder) place() string { return strings.Join(d.keys, ".") }

// key is the last step of place.
func (d *decoder) key() string { return d.keys[len(d.keys)-1] }

func (d *decoder) errorf(node ast.Node, format string, args ...any) error {
	place := cmp.Or(d.place(), "the flow")
	return d.at(node).Errorf("%s %s", place, fmt.Sprintf(format, args...))
}

// resolve looks through anchors, aliases and tags.
func (d *decoder) resolve(node ast.Node) (ast.Node, error) {
	for {
		d.nodes++
		if d.nodes > maxNodes || len(d.keys) > maxDepth {
			return nil, d.at(node).Errorf("the flow is too large or too deeply nested; does an alias contain itself?")
		}
		switch n := node.(type) {
		case *ast.AnchorNode:
			d.anchors[n.Name.GetToken().Value] = n.Value
			node = n.Value
		case *ast.TagNode:
			node = n.Value
		case *ast.AliasNode:
			node = d.anchors[n.Value.GetToken().Value]
			if node == nil {
				return nil, d.errorf(n, "refers to an anchor that is not defined; put a path that starts with * in quotes")
			}
		default:
			return node, nil
		}
	}
}

func (d *decoder) decode(node ast.Node, into reflect.Value, tag reflect.StructTag) error {
	node, err := d.resolve(node)
	if err != nil {
		return err
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		setDefaults(into.Elem())
		into = into.Elem()
	}
	switch {
	case isScalar(into.Type()):
		return d.scalar(node, into, tag)
	case into.Kind() == reflect.Struct:
		return d.object(node, into)
	case into.Kind() == reflect.Map:
		into.Set(reflect.MakeMap(into.Type()))
		return d.entries(node, func(key string, _, value ast.Node) error {
			outer := d.within
			defer func() { d.within = outer }()
			d.within.enter(key, into.Type().Elem(), "")
			item := reflect.New(into.Type().Elem()).Elem()
			setDefaults(item)
			if err := d.decode(value, item, ""); err != nil {
				return err
			}
			into.SetMapIndex(reflect.ValueOf(key), item)
			return nil
		})
	default:
		return d.list(node, into)
	}
}

// list reads a sequence, or a mapping whose order matters into items that carry their key.
func (d *decoder) list(node ast.Node, into reflect.Value) error {
	add := func(value ast.Node) (reflect.Value, error) {
		item := reflect.New(into.Type().Elem()).Elem()
		setDefaults(item)
		if err := d.decode(value, item, ""); err != nil {
			return reflect.Value{}, err
		}
		into.Set(reflect.Append(into, item))
		return into.Index(into.Len() - 1), nil
	}
	into.Set(reflect.MakeSlice(into.Type(), 0, 0))
	if name, named := withOption(into.Type().Elem(), "key"); named {
		sequence, isSequence := node.(*ast.SequenceNode)
		if isSequence && name.has("listed") {
			return d.names(sequence, into, name)
		}
		return d.entries(node, func(key string, keyNode, value ast.Node) error {
			item, err := add(value)
			if err != nil {
				return err
			}
			name.in(item).SetString(key)
			setPosition(item, d.at(keyNode))
			return nil
		})
	}
	items := []ast.Node{node}
	if sequence, ok := node.(*ast.SequenceNode); ok {
		items = sequence.Values
	}
	for _, value := range items {
		if _, err := add(value); err != nil {
			return err
		}
	}
	return nil
}

// names reads a sequence of bare names into items that have nothing but their key.
func (d *decoder) names(sequence *ast.SequenceNode, into reflect.Value, name key) error {
	for _, node := range sequence.Values {
		item := reflect.New(into.Type().Elem()).Elem()
		setDefaults(item)
		setPosition(item, d.at(node))
		if err := d.decode(node, name.in(item), ""); err != nil {
			return err
		}
		into.Set(reflect.Append(into, item))
	}
	return nil
}

// object reads a mapping, or a bare value that stands for one, into a struct.
func (d *decoder) object(node ast.Node, into reflect.Value) error {
	setPosition(into, d.at(node))
	keys := keysOf(into.Type())
	_, isMapping := node.(ast.MapNode)
	if !isMapping || len(keys) == 0 {
		if short, ok := withOption(into.Type(), "short"); ok {
			return d.field(node, into, short)
		}
	}
	names := namesOf(keys)
	var seen []string
	err := d.entries(node, func(name string, keyNode, value ast.Node) error {
		i := slices.Index(names, name)
		if i < 0 {
			hint := suggest.Hint(name, names)
			if hint == "" {
				hint = "; the keys here are " + strings.Join(names, ", ")
			}
			return d.errorf(keyNode, "is an unknown key%s", hint)
		}
		seen = append(seen, name)
		if err := d.field(value, into, keys[i]); err != nil {
			return err
		}
		setPosition(reflect.Indirect(keys[i].in(into)), d.at(keyNode))
		return nil
	})
	if err != nil {
		return err
	}
	for _, key := range keys {
		if key.has("required") && !slices.Contains(seen, key.name) {
			return d.errorf(node, "needs the key %q", key.name)
		}
	}
	return nil
}

// field reads the value of one key of a mapping.
func (d *decoder) field(node ast.Node, mapping reflect.Value, k key) error {
	outer := d.within
	defer func() { d.within = outer }()
	d.within.enter(k.name, k.Type, k.Tag.Get("secret"))
	if k.holdsSettings {
		d.within.inSettings = true
		d.within.byName = true
	}
	d.within.destination = outer.destination || k.Tag.Get("destination") != ""
	if holder, isOutlet := mapping.Addr().Interface().(hasOutlet); isOutlet {
		d.within.outlet = holder.outlet()
		d.within.outletDepth = len(d.keys)
	}
	return d.decode(node, k.in(mapping), k.Tag)
}
