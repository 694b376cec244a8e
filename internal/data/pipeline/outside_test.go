package pipeline_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/antchfx/xmlquery"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
)

// chance makes documents and paths from few names, so that they often meet.
type chance struct {
	*rand.Rand
	texts int
}

func (c *chance) pick(choices ...string) string { return choices[c.IntN(len(choices))] }

// names are those below the root, a group, a transaction and anything else.
var names = [][]string{{"g", "g", "g", "a", "b"}, {"t", "t", "t", "a", "b"}, {"a", "b"}, {"a", "b"}}

func (c *chance) element(name string, depth int) string {
	text := "<" + name + c.pick("", ` k="1"`, ` k="2"`) + ">"
	if depth == len(names) || depth > 0 && c.IntN(5) == 0 {
		c.texts++
		return text + c.pick("x", fmt.Sprint(c.texts)) + "</" + name + ">"
	}
	between := c.pick("", "-", "-", "-", "-")
	for range 1 + c.IntN(5-depth) {
		text += between + c.element(c.pick(names[depth]...), depth+1)
	}
	return text + between + "</" + name + ">"
}

// runsTogether reports whether an element of such a document, or one in it, has children with no text between them.
func runsTogether(node *xmlquery.Node) bool {
	for child := node.FirstChild; child != nil; child = child.NextSibling {
		next := child.NextSibling
		if child.Type == xmlquery.ElementNode && (next != nil && next.Type == xmlquery.ElementNode || runsTogether(child)) {
			return true
		}
	}
	return false
}

// path starts at an element of the given depth, and ends at one of the depth it returns.
func (c *chance) path(depth int, plain bool) (string, int) {
	var steps []string
	if c.IntN(4) == 0 {
		steps = []string{"", "r"}
		depth = 0
	}
	for ups := c.IntN(3); ups > 0 && depth > 0; ups, depth = ups-1, depth-1 {
		steps = append(steps, "..")
	}
	for downs := c.IntN(4); downs > 0 && depth < len(names); downs, depth = downs-1, depth+1 {
		step := c.pick(append([]string{"*"}, names[depth]...)...)
		if !plain && c.IntN(3) == 0 {
			inner, _ := c.path(depth+1, true)
			step += "[" + c.pick("1", "2", "3", "@k", "@k='1'", "a", "a='x'", inner, inner+"='x'") + "]"
		}
		steps = append(steps, step)
	}
	if len(steps) == 0 {
		return ".", depth
	}
	return strings.Join(steps, "/"), depth
}

func TestPathsAgreeWithXPathOnTheWholeDocument(t *testing.T) {
	testkit.Slow(t)
	c := &chance{Rand: rand.New(rand.NewPCG(1, 2))}
	matched := 0
	invalid := 0
	for range 1200 {
		first, _ := c.path(2, false)
		all, _ := c.path(2, false)
		key, _ := c.path(2, false)
		each, depth := c.path(2, false)
		inner, _ := c.path(depth, false)
		first, all = first+c.pick("", "", "/@k"), all+c.pick("", "", "/@k")
		key = c.pick(key, key+"/@k", "@k") // most keys have several values, which leaves no output to compare
		join := c.pick("", `, join: "|"`, `, join: "|"`)
		text := lines(fmt.Sprintf("transaction: /r/g/t, key: %q", key),
			fmt.Sprintf("first: {path: %q%s}, all: {expr: %q}, each: {each: %q, fields: {v: {path: %q%[2]s}}}", first, join, `values("`+all+`")`, each, inner))
		input := strings.Replace(c.element("r", 0), "</r>", "<g><t>x</t></g></r>", 1)
		r := compile(t, text).Run(input)

		whole, err := xmlquery.Parse(strings.NewReader(input))
		require.NoError(t, err)
		records := json.NewDecoder(strings.NewReader(r.Output()))
		for i, transaction := range xmlquery.Find(whole, "/r/g/t") {
			type item struct{ V *string }
			var want, got struct {
				First *string
				All   []string
				Each  []item
			}
			differs := false
			valueOf := func(from *xmlquery.Node, path, join string) *string {
				var texts []string
				for _, node := range find(whole, from, path) {
					differs = differs || runsTogether(node) && (join != "" || texts == nil)
					texts = append(texts, node.InnerText())
				}
				if texts == nil {
					return nil
				}
				if join == "" {
					texts = slices.Compact(texts)
					differs = differs || len(texts) > 1
				}
				return new(strings.Join(texts, "|"))
			}
			want.First = valueOf(transaction, first, join)
			want.All = []string{}
			want.Each = []item{}
			for _, node := range find(whole, transaction, all) {
				differs = differs || runsTogether(node)
				want.All = append(want.All, node.InnerText())
			}
			for _, node := range find(whole, transaction, each) {
				want.Each = append(want.Each, item{valueOf(node, inner, join)})
			}
			valueOf(transaction, key, "")
			require.Equal(t, *cmp.Or(firstOf(whole, transaction, key), new("")), r.Keys[i], "transaction %d of %s\n%s", i+1, input, text)
			require.Equal(t, differs, r.Problems[int64(i+1)] != nil, "transaction %d of %s\n%s", i+1, input, text)
			if differs {
				invalid++
				continue
			}
			require.NoError(t, records.Decode(&got))
			require.Equal(t, want, got, "transaction %d of %s\n%s", i+1, input, text)
			matched += len(want.All)
		}
	}
	require.Greater(t, matched, 1000)
	require.Greater(t, invalid, 50)
}

// find runs a path from a node. It gives xmlquery the way to that node, as it takes a context for the document's root.
func find(whole, from *xmlquery.Node, path string) []*xmlquery.Node {
	for node := from; !strings.HasPrefix(path, "/") || node != from && node != whole; node = node.Parent {
		position := 1
		for sibling := node.PrevSibling; sibling != nil; sibling = sibling.PrevSibling {
			if sibling.Type == xmlquery.ElementNode {
				position++
			}
		}
		path = fmt.Sprintf("/*[%d]/%s", position, strings.TrimPrefix(path, "/"))
	}
	return xmlquery.Find(whole, path)
}

func firstOf(whole, from *xmlquery.Node, path string) *string {
	if nodes := find(whole, from, path); len(nodes) > 0 {
		return new(nodes[0].InnerText())
	}
	return nil
}
