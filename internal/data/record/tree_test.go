package record_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/testkit/recordtest"
)

func children(tree *record.Tree, id record.ID) (spelt string) {
	for content := tree.Content(id); ; {
		text, child := content.Next()
		spelt += string(text)
		if child == record.None {
			return spelt
		}
		spelt += "<" + tree.Nodes[child].Name.Raw + ">"
	}
}

func TestMixedContent(t *testing.T) {
	tree := recordtest.Parse(t, "<a k='v'>x<b>y<c>z</c></b>\n<b/>w</a>")
	assert.Equal(t, "xyz\nw", string(tree.String(1)))
	assert.Equal(t, "x<b>\n<b>w", children(tree, 1))
	assert.Equal(t, "v", string(tree.String(2)))
	assert.Equal(t, "/a/@k", tree.Path(2, record.None))
	assert.Equal(t, "/b[1]/c", tree.Path(4, 1))
	assert.EqualValues(t, 2, tree.Line(5))
}

func TestTransactionsReplaceEachOtherInASkeleton(t *testing.T) {
	tree := recordtest.Parse(t, `<all xmlns:p="outer" xmlns:q="q"><head>h</head><tail>t</tail></all>`)
	const all, head = 1, 2
	name := record.NewName("tx")
	text := []byte("1")
	bindings := []record.Binding{{Prefix: "p", URI: "inner"}}
	tree.Seek(all, head)
	mark := tree.Mark()
	size := tree.Size()
	var tx record.ID
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		tree.Truncate(mark)
		tx = tree.Open(name, record.Text, 40)
		tree.SetPosition(record.Position{Any: 8, Local: 7, Exact: 7})
		tree.Declare(bindings)
		tree.Text(text)
		tree.Close()
	}))
	tree.LineOf = func(where int64) int64 { return where / 10 }
	assert.Equal(t, "<head><tx><tail>", children(tree, all))
	assert.Equal(t, "/all/tx[7]", tree.Path(tx, record.None))
	assert.EqualValues(t, 4, tree.Line(tx))
	assert.Equal(t, []record.Binding{bindings[0], {Prefix: "q", URI: "q"}}, tree.AppendInScope(nil, tx))

	tree.Truncate(mark)
	assert.Equal(t, "<head><tail>", children(tree, all))
	assert.Equal(t, size, tree.Size())
}
