package path_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/antchfx/xmlquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/testkit/recordtest"
)

type generator struct {
	*rand.Rand
	elements int
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// element numbers each element in document order, in its attribute i.
func (g *generator) element(depth int) string {
	name := g.pick("a", "b")
	g.elements++
	text := fmt.Sprintf(`<%s i="%d"%s>%s`, name, g.elements, g.pick("", ` k="x"`, ` k="y"`), g.pick("", "x", "y"))
	for n := g.IntN(5); n > 0 && depth > 0; n-- {
		text += g.element(depth - 1)
	}
	return text + "</" + name + ">"
}

func (g *generator) path() string {
	var steps []string
	for range 1 + g.IntN(4) {
		step := g.pick("a", "b", "*", "*", "..", ".")
		if step[0] != '.' {
			step += g.pick("", "", "", "[1]", "[2]", "[@k='x']", "[a='x']", "[.='y']", "[../@k='y']", "[b]", "[2][@k='x']", "[*/b='x']")
		}
		steps = append(steps, step)
	}
	return g.pick("", "", "/*/") + strings.Join(steps, "/")
}

func TestAgreesWithXPath(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewPCG(1, 2))}
	matched := 0
	for range 100 {
		g.elements = 0
		document := g.element(3)
		tree := recordtest.Parse(t, document)
		oracle, err := xmlquery.Parse(strings.NewReader(document))
		require.NoError(t, err)
		contexts := xmlquery.Find(oracle, "//*")
		for range 50 {
			text := g.path()
			context := contexts[g.IntN(len(contexts))]
			id := record.ID(slices.IndexFunc(tree.Nodes, func(n record.Node) bool {
				return n.Parent != record.None && n.First != record.None && string(tree.String(n.First)) == context.SelectAttr("i")
			}))
			whole := text
			if text[0] != '/' {
				whole = "//*[@i='" + context.SelectAttr("i") + "']/" + text
			}
			var want, got []int
			for _, n := range xmlquery.Find(oracle, whole+"/@i") {
				number, _ := strconv.Atoi(n.InnerText())
				want = append(want, number)
			}
			slices.Sort(want)
			p, err := path.Syntax{}.Parse(text + "/@i")
			require.NoError(t, err)
			all := p.All(nil, tree, id)
			for _, match := range all {
				number, _ := strconv.Atoi(string(tree.String(match)))
				got = append(got, number)
			}
			require.Equal(t, slices.Compact(want), got, "%s in %s", whole, document)
			require.Equal(t, append(all, record.None)[0], p.First(tree, id))
			matched += min(len(all), 1)
		}
	}
	require.Greater(t, matched, 500)
}

func values(t *testing.T, syntax path.Syntax, tree *record.Tree, text string) string {
	p, err := syntax.Parse(text)
	require.NoError(t, err)
	var found []string
	for _, id := range p.All(nil, tree, 1) {
		found = append(found, string(tree.String(id)))
	}
	room := make([]record.ID, 0, 10)
	assert.Zero(t, testing.AllocsPerRun(2, func() {
		_ = p.First(tree, 1)
		_ = p.All(room, tree, 1)
	}))
	return strings.Join(found, " ")
}

func TestNamespacesAndPositionsInAPrunedTree(t *testing.T) {
	syntax := path.Syntax{Namespaces: map[string]string{"n": "urn:n"}}
	tree := recordtest.Parse(t, `<r xmlns:p="urn:n"><x>0</x><a>1</a><p:a>2</p:a><p:a k="v">3</p:a><a k="v">4</a></r>`)
	pruned := recordtest.Without(tree, []record.ID{2, 3, 4})
	for text, want := range map[string][2]string{
		"a": {"1 2 3 4", "3 4"}, "n:a": {"2 3", "3"}, "n:*": {"2 3", "3"}, "a[1]": {"1", ""}, "a[3]": {"3", "3"}, "n:a[2]": {"3", "3"},
		"*[5]": {"4", "4"}, `a[ @k = "v" ][2]`: {"4", "4"}, "/r/a[4][1][/r/a='3']/@*": {"v", "v"},
	} {
		assert.Equal(t, want, [2]string{values(t, syntax, tree, text), values(t, syntax, pruned, text)}, text)
	}
}

func TestColumns(t *testing.T) {
	tree := record.New()
	tree.Open(record.Column("detail"), record.Object, 1)
	tree.Value(record.Column(" Price/kg [€] "), record.Text, []byte("1"), 1)
	tree.Open(record.Column("lines"), record.Object, 1)
	tree.Value(record.Column("@Qty"), record.Text, []byte("2"), 1)
	tree.Close()
	tree.Close()
	syntax := path.Syntax{Names: path.Columns, Nested: []string{"lines"}}
	for text, want := range map[string]string{"PRICE/KG [€]": "1", "/Detail/price/kg [€]": "1", "lines[@qty='2']/@qty": "2", "lines/../price/kg [€]": "1"} {
		assert.Equal(t, want, values(t, syntax, tree, text), text)
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"a//b": "// is not supported", "a/": "a step is missing", "a[0]": "the first is [1]", "a[b=1]": "in quotes", "a[b": "] is missing",
		"a/text()": "not an XML name", "p:a": "read.namespaces", "a b": "not an XML name", "a[1]b": "not expected", "a[b!='x']": "not an XML name",
	} {
		_, err := path.Syntax{}.Parse(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"/a/b[2]/@c", "../a[b/@c='d']/..", "a/../*[.]"} {
		f.Add(seed)
	}
	tree := recordtest.Parse(f, `<a><b c="d"/><b c="e"><a/></b></a>`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, names := range []path.Names{path.Elements, path.Fields, path.Keys, path.Columns} {
			if p, err := (path.Syntax{Names: names}).Parse(text); err == nil {
				require.Equal(t, append(p.All(nil, tree, 2), record.None)[0], p.First(tree, 2))
			}
		}
	})
}
