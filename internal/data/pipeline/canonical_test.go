package pipeline_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/record"
)

func TestPlainRowsGiveTheCanonicalsThatTreesDo(t *testing.T) {
	const rows = "sku,name,price\na,Bolt,1.50\nb,,\nc,\"Pipe 2\"\"\",dear\nd,short\n e , x ,007\n"
	canonicals := func(rules string) (all []string) {
		d, err := compile(t, `
read: {format: csv, key: sku`+rules+`}
map: {sku: sku, name: name, prices: {fields: {net: {path: price, as: decimal}, unit: {const: EUR}}}}
reconcile: {http: {url: "http://127.0.0.1/"}, key: sku}
targets: {out: {dir: out, format: jsonl}}`).Open(rows)
		require.NoError(t, err)
		require.NoError(t, d.Canonicals(t.Context(), pipeline.Unit{First: 1, Count: d.Transactions()}, func(row pipeline.Row) error {
			text := fmt.Sprintf("%d %q %t", row.Number, row.Key, row.Invalid)
			if row.Tree != nil {
				text += spell(row.Tree, row.Record)
			}
			all = append(all, text)
			return nil
		}))
		return all
	}
	plain := canonicals("")
	require.Len(t, plain, 5)
	// A rule makes every row need a tree.
	require.Equal(t, canonicals(", rules: [{assert: 'true'}]"), plain)
}

func spell(tree *record.Tree, id record.ID) (text string) {
	for child := tree.Nodes[id].First; child != record.None; child = tree.Nodes[child].Next {
		n := tree.Nodes[child]
		text += fmt.Sprintf("(%s %d %q%s)", n.Name.Raw, n.Kind, tree.String(child), spell(tree, child))
	}
	return text
}
