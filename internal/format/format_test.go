package format_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format"
)

func TestANameCanBeRegisteredOnce(t *testing.T) {
	assert.PanicsWithValue(t, "format: csv is registered twice", func() { format.Register(format.Format{Name: "csv"}) })
}

func TestFlowsAreCheckedAgainstTheTraitsOfTheirFormats(t *testing.T) {
	for _, c := range []struct{ read, target, want string }{
		{"format: yaml", "", "must be one of xml, csv, tsv, fixed, jsonl, pairs"},
		{"format: xml", "format: tsv", "must be one of xml, json, jsonl, csv, fixed, pairs"},
		{"format: pairs, schema: s.xsd", "", "read.schema is for XML; use read.rules with format pairs"},
		{"format: pairs", "envelope: source", "has an envelope, which needs XML in and out"},
		{"format: pairs", "format: json, rows: lines", "has header, trailer or rows"},
	} {
		text := "name: test\nread: {" + c.read + "}\ntargets: {out: {dir: out, " + c.target + "}}"
		_, err := flow.Load(&flow.Bundle{Name: "flow.yaml", Text: text}, os.LookupEnv)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestLineEndsAreCountedOnceWhereAWindowEndsInsideOne(t *testing.T) {
	text := strings.Repeat("x", format.WindowBytes-1) + "\r\na\rb\nc"
	var window format.Window
	window.Reset(inMemory{strings.NewReader(text)})
	forwards, err := window.LineEnds(t.Context(), 0, int64(len(text)))
	require.NoError(t, err)
	assert.EqualValues(t, 3, forwards)
	backwards, err := window.LineEnds(t.Context(), int64(len(text)), 0)
	require.NoError(t, err)
	assert.EqualValues(t, -3, backwards)
}
