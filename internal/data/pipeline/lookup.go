package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
)

// lookup is a table whose rows are in the document itself.
type lookup struct {
	name             string
	each, key, value *path.Path
	projection       *split.Projection
}

func (p *Pipeline) compileLookups() (err error) {
	for _, spec := range p.flow.Lookups {
		if !spec.Each.Given() {
			continue
		}
		l := &lookup{name: spec.Name}
		l.each, err = p.syntax.Compile(spec.Each)
		if err != nil {
			return err
		}
		if !l.each.Absolute {
			return spec.Each.At.Errorf("lookup %s: each must start at the root, as in /Batch/Codes/Code", spec.Name)
		}
		if err := p.checkPath(nil, l.each, spec.Each.At); err != nil {
			return err
		}
		l.key, err = p.compilePath(l.each.Steps, spec.Key)
		if err != nil {
			return err
		}
		l.value, err = p.compilePath(l.each.Steps, spec.Value)
		if err != nil {
			return err
		}
		if !slices.Contains(p.program.Tables, l.name) {
			continue
		}
		l.projection = p.plan.Project(0, MaxLookup)
		l.projection.Keep(0, l.each, 0)
		l.projection.Keep(0, l.each.Join(l.key), split.Content)
		l.projection.Keep(0, l.each.Join(l.value), split.Content)
		p.lookups = append(p.lookups, l)
	}
	return nil
}

// lookupTables returns the tables from the document, which all its sessions share.
func (d *Document) lookupTables(ctx context.Context) (map[string]mapping.Table, error) {
	if d.pipeline.lookups == nil {
		return nil, nil
	}
	return d.tables.get(struct{}{}, func() (map[string]mapping.Table, error) {
		tables := map[string]mapping.Table{}
		for _, l := range d.pipeline.lookups {
			tree, err := d.index.Whole(ctx, l.projection)
			if err != nil {
				return nil, err
			}
			tables[l.name] = l.table(tree)
		}
		return tables, nil
	})
}

// table reads the rows. A key that has two different values is a fault only of the transactions that look it up.
func (l *lookup) table(tree *record.Tree) mapping.Table {
	rows := l.each.All(nil, tree, record.Root)
	values := make(map[string]string, len(rows))
	faults := map[string]string{}
	var keys, cells []record.ID
	for _, row := range rows {
		keys = l.key.All(keys[:0], tree, row)
		cells = l.value.All(cells[:0], tree, row)
		if len(cells) == 0 {
			continue
		}
		var value, fault string
		for _, cell := range cells {
			var conflict string
			value, conflict = agree(value, string(tree.ReadableText(cell)))
			fault = cmp.Or(fault, conflict)
			if tree.HoldsSeveralValues(cell, false) {
				fault = "several values inside " + l.value.String() + "; let value name one of them"
			}
		}
		for _, id := range keys {
			key := string(bytes.TrimSpace(tree.String(id)))
			var conflict string
			values[key], conflict = agree(values[key], value)
			if first := cmp.Or(faults[key], fault, conflict); first != "" {
				faults[key] = first
			}
		}
	}
	return func(key string) (string, bool, error) {
		if fault := faults[key]; fault != "" {
			return "", false, fmt.Errorf("for the key %.60q, lookup %s has %s", key, l.name, fault)
		}
		value, found := values[key]
		return value, found, nil
	}
}

// agree returns the one of two values that is not blank, and describes the conflict if they differ.
func agree(earlier, later string) (value, conflict string) {
	a := strings.TrimSpace(earlier)
	b := strings.TrimSpace(later)
	switch {
	case a == "":
		return later, ""
	case b == "" || a == b:
		return earlier, ""
	}
	return earlier, fmt.Sprintf("different values, %.60q and %.60q; pick one with a predicate in its each or value", a, b)
}
