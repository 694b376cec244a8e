package format_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/store/folder"
)

// A stored document is compared with a corrected flow by Splitting, and its index is found by a signature. If either
// changed, documents that are in progress during an upgrade would be refused or indexed again.
func TestWhatStoredDocumentsRestOnStaysTheSame(t *testing.T) {
	for _, c := range []struct{ read, input, want string }{
		{"transaction: /a/t, key: id, expect: {totals: [{of: v, equals: /a/sum}]}", "<a/>",
			`f63076e67af97a5a "xml" "" "/a/t" "id" map[]`},
		{"format: tsv, key: id, csv: {footer: 1}", "id\tv\n1\t2\nend\n",
			`239b69a815e0b329 "csv" "" "/detail" "id" map[] "" "\t" false false 1 map[] "" "" "detail" "" "" "" true`},
		{"format: csv, group_by: id, parts: {line: lines, size: 2}", "id,v\n1,2\n",
			`cadfbab3d97cf3eb "csv" "" "/detail" "id" map[] "lines" 2 "id" "" false false "detail" "" "" "" true`},
		{"format: fixed, key: id, records: {detail: {starts: D, columns: {id: [2, 1], v: [3, 1]}}, trailer: {starts: T, columns: {sum: [2, 1]}}}, " +
			"expect: {totals: [{of: v, equals: /trailer/sum}]}", "D12\nT2\n",
			`a4fa3451afab35ec "fixed" "" "/detail" "id" map[] "" "" false false "detail" "D" "" "" false [2 1] 0 "trailer" "T" "" "" false`},
		{"format: jsonl, key: a/id, identity: /header/id, records: {header: {has: file}}", `{"file":1}` + "\n",
			`ffaab1bf5d7c6b5d "jsonl" "" "/detail" "a/id" map[] "" "" false false "header" "" "file" "" true "detail" "" "" "" true`},
	} {
		text := "name: test\nread: {" + c.read + "}\ntargets: {out: {dir: out, format: json, map: {id: id}}}"
		f, err := flow.Load(&flow.Bundle{Name: "flow.yaml", Text: text}, os.LookupEnv)
		require.NoError(t, err)
		p, err := pipeline.Compile(f, nil)
		require.NoError(t, err)
		root := t.TempDir()
		store, err := folder.Open(root)
		require.NoError(t, err)
		open := func(offset int64) io.Reader { return strings.NewReader(c.input[offset:]) }
		require.NoError(t, p.Index(t.Context(), store, "index", open, nil))
		signatures, err := os.ReadDir(filepath.Join(root, "index"))
		require.NoError(t, err)
		assert.Equal(t, c.want, signatures[0].Name()+" "+f.Read.Splitting())
	}
}
