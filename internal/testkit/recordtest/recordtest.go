// Package recordtest builds record trees for tests.
package recordtest

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/format/xml/xmlscan"
)

// Parse returns a whole XML document as a tree.
func Parse(t testing.TB, document string) *record.Tree {
	t.Helper()
	tree := record.New()
	require.NoError(t, xmlscan.New(strings.NewReader(document)).ReadTree(tree))
	return tree
}

// Without copies an XML tree without some elements and the text before each. The others know their positions.
func Without(tree *record.Tree, dropped []record.ID) *record.Tree {
	pruned := record.New()
	var fill func(parent record.ID)
	fill = func(parent record.ID) {
		var all int64
		local := map[record.Symbol]int64{}
		exact := map[record.QName]int64{}
		for content := tree.Content(parent); ; {
			text, id := content.Next()
			if id == record.None {
				pruned.Text(text)
				return
			}
			n := tree.Nodes[id]
			all++
			local[n.Local]++
			exact[n.Name.QName]++
			if slices.Contains(dropped, id) {
				continue
			}
			pruned.Text(text)
			pruned.Open(n.Name, n.Kind, n.Where)
			pruned.SetPosition(record.Position{Any: all, Local: local[n.Local], Exact: exact[n.Name.QName]})
			pruned.Declare(tree.AppendDeclared(nil, id))
			for a := n.First; a != record.None && tree.Nodes[a].Flags&record.Attribute != 0; a = tree.Nodes[a].Next {
				pruned.Attribute(tree.Nodes[a].Name, record.Text, tree.String(a))
			}
			fill(id)
			pruned.Close()
		}
	}
	fill(record.Root)
	return pruned
}
