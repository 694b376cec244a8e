// Package docrows is the lookup whose table is in the document itself: lookups.NAME.each. It promises that a key with
// two different values is never guessed, and makes invalid only the transactions that look it up.
package docrows

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"example.com/tranche/internal/data/lookup"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
)

func init() {
	lookup.RegisterRows(flow.Kind{
		Name:        "each",
		Description: "each is the absolute path of one row in the document.",
		Order:       flow.Order{Before: "key", Rank: 2},
	}, describe)
}

func describe(d lookup.Definition[flow.Code]) (lookup.Rows, error) {
	if err := d.RequireKeyAndValue(); err != nil {
		return lookup.Rows{}, err
	}
	read := func(tree *record.Tree, paths lookup.RowPaths) lookup.Table { return readTable(d.Name, tree, paths) }
	return lookup.Rows{Each: *d.Settings, Key: d.Key, Value: d.Value, Read: read}, nil
}

func readTable(name string, tree *record.Tree, paths lookup.RowPaths) lookup.Table {
	rows := paths.Each.All(nil, tree, record.Root)
	values := make(map[string]string, len(rows))
	// faults has the first thing that is wrong with each key that cannot be answered.
	faults := map[string]string{}
	var keys, cells []record.ID
	for _, row := range rows {
		keys = paths.Key.All(keys[:0], tree, row)
		cells = paths.Value.All(cells[:0], tree, row)
		if len(cells) == 0 {
			continue
		}
		value, fault := valueOf(tree, cells, paths)
		for _, id := range keys {
			key := string(bytes.TrimSpace(tree.String(id)))
			var conflict string
			values[key], conflict = agree(values[key], value)
			first := cmp.Or(faults[key], fault, conflict)
			if first != "" {
				faults[key] = first
			}
		}
	}
	return func(key string) (string, bool, error) {
		if fault, faulty := faults[key]; faulty {
			return "", false, fmt.Errorf("for the key %.60q, lookup %s has %s", key, name, fault)
		}
		value, found := values[key]
		return value, found, nil
	}
}

// valueOf returns the one value that the cells of a row have, or says why they have no single one.
func valueOf(tree *record.Tree, cells []record.ID, paths lookup.RowPaths) (value, fault string) {
	for _, cell := range cells {
		var conflict string
		value, conflict = agree(value, string(tree.ReadableText(cell)))
		fault = cmp.Or(fault, conflict)
		if tree.HoldsSeveralValues(cell, false) {
			fault = "several values inside " + paths.Value.String() + "; let value name one of them"
		}
	}
	return value, fault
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
