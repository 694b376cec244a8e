package flow

import "github.com/goccy/go-yaml/ast"

type entryVisitor func(key string, keyNode, value ast.Node) error

// entries visits each key of a mapping once, in order, with those that << merges in.
func (d *decoder) entries(node ast.Node, visit entryVisitor) error {
	return d.untakenEntries(node, map[string]bool{}, visit)
}

// untakenEntries visits the keys that are not in taken yet, and adds them to it. It adds the mapping's own keys before
// it merges, because they override merged ones wherever << stands.
func (d *decoder) untakenEntries(node ast.Node, taken map[string]bool, visit entryVisitor) error {
	mapping, ok := node.(ast.MapNode)
	if !ok {
		if _, isList := node.(*ast.SequenceNode); isList {
			return d.errorf(node, "is a list, but must be a mapping of keys to values, written without dashes or [ ]")
		}
		return d.errorf(node, "must be a mapping of keys to values")
	}
	own := map[string]bool{}
	for entry := mapping.MapRange(); entry.Next(); {
		key := entry.Key().GetToken().Value
		if taken[key] {
			d.nodes++ // passing over it is work too, which maxNodes must bound
		} else if !entry.Key().IsMergeKey() {
			taken[key] = true
			own[key] = true
		}
	}
	for entry := mapping.MapRange(); entry.Next(); {
		var err error
		key := entry.Key().GetToken().Value
		if entry.Key().IsMergeKey() {
			err = d.merge(entry.Value(), taken, visit)
		} else if own[key] {
			d.keys = append(d.keys, key)
			err = visit(key, entry.Key(), entry.Value())
			d.keys = d.keys[:len(d.keys)-1]
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// merge visits a mapping, or a list of them in which the first to have a key counts.
func (d *decoder) merge(node ast.Node, taken map[string]bool, visit entryVisitor) error {
	node, err := d.resolve(node)
	if err != nil {
		return err
	}
	list, ok := node.(*ast.SequenceNode)
	if !ok {
		return d.untakenEntries(node, taken, visit)
	}
	for _, item := range list.Values {
		if err := d.merge(item, taken, visit); err != nil {
			return err
		}
	}
	return nil
}
