package docrows_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	_ "example.com/tranche/internal/builtin"
	"example.com/tranche/internal/data/lookup"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/testkit/recordtest"
)

func TestOnlyAKeyWithOneValueIsAnswered(t *testing.T) {
	const text = "name: test\nlookups: {rates: {each: /all/r, key: k, value: v}}\ntargets: {out: {dir: out}}"
	f, err := flow.Load(&flow.Bundle{Name: "flow.yaml", Text: text}, os.LookupEnv)
	require.NoError(t, err)
	lookups, err := lookup.Open(f)
	require.NoError(t, err)
	rows := lookups[0].Rows
	compile := func(code flow.Code) *path.Path {
		compiled, err := path.Syntax{}.Compile(code)
		require.NoError(t, err)
		return compiled
	}
	tree := recordtest.Parse(t, `<all>
		<r><k> once </k><k>alias</k><v>1</v></r>
		<r><k>repeated</k><v>2</v></r> <r><k>repeated</k><v/></r> <r><k>repeated</k><v>2</v></r>
		<r><k>conflict</k><v>3</v></r> <r><k>conflict</k><v>4</v></r>
		<r><k>nested</k><v><a>5</a><b>6</b></v></r>
		<r><k>valueless</k></r>
	</all>`)
	find := rows.Read(tree, lookup.RowPaths{Each: compile(rows.Each), Key: compile(rows.Key), Value: compile(rows.Value)})

	for key, want := range map[string]string{"once": "1", "alias": "1", "repeated": "2", "valueless": "", "unknown": ""} {
		value, found, err := find(key)
		require.NoError(t, err)
		require.Equal(t, want, value, key)
		require.Equal(t, want != "", found, key)
	}
	for key, want := range map[string]string{"conflict": `different values, "3" and "4"`, "nested": "several values inside v"} {
		_, _, err := find(key)
		require.ErrorContains(t, err, want)
	}
}
