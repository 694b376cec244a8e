package pipeline_test

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
)

func TestEveryFormatIsReadZippedAndWrittenAsItCame(t *testing.T) {
	for read, c := range map[string]struct{ input, want string }{
		"transaction: /all/tx": {"<all><tx>é</tx></all>", declaration + "<tx>é</tx>\n"},
		"format: csv":          {"a;b\né;2\n", "a,b\né,2\n"},
		"format: jsonl":        {`{"a": "é"}`, `{"a":"é"}` + "\n"},
		"format: fixed, records: {detail: {length: 6, columns: {a: [1, 2], b: [3, 1]}}}": {"é 2   \n", "é 2   \n"},
	} {
		var zipped bytes.Buffer
		zip := gzip.NewWriter(&zipped)
		_, err := zip.Write([]byte(c.input))
		require.NoError(t, err)
		require.NoError(t, zip.Close())
		assert.Equal(t, c.want, compile(t, copying(read, "")).Run(zipped.String()).Output(), read)
	}
}

func TestEncodingOverridesTheDeclaration(t *testing.T) {
	r := compile(t, lines("encoding: windows-1252", "v: .")).Run("<?xml version='1.0' encoding='UTF-8'?><tx>\x80</tx>")
	require.Equal(t, `{"v":"€"}`+"\n", r.Output())
}

func TestKeysOfTheOutput(t *testing.T) {
	const input = "<all><id>7</id><tx><a>=1</a><n>2</n><l>x</l><l>y</l></tx></all>"
	for target, want := range map[string]string{
		"format: csv, map: {a: a, gone: z}":                                   "a,gone\n'=1,\n",
		"format: csv, csv: {guard: false, delimiter: tab}, map: {a: a, n: n}": "a\tn\n=1\t2\n",
		"per: document, root: Orders, map: {n: n, gone: z, '@gone': z}":       declaration + "<Orders>\n<tx><n>2</n></tx>\n</Orders>\n",
		"format: jsonl, rows: l, map: {l: ., n: ../n}":                        `{"l":"x","n":"2"}` + "\n" + `{"l":"y","n":"2"}` + "\n",
		"format: json, map: {d: {path: z, default: none}, id: /all/id}":       `{"d":"none","id":"7"}` + "\n",
		`format: fixed, map: {l: {path: n, as: integer, width: 3, align: left}, r: {path: a, width: 4, align: right, pad: "*"}, gone: {path: z, width: 2}}`: "2  **=1  \n",
	} {
		assert.Equal(t, want, compile(t, copying("transaction: /all/tx", target)).Run(input).Output(), target)
	}
}

// A number that is typed has a point, however the document spells its own.
func TestATypedNumberIsNotReadInTheDocumentsNotation(t *testing.T) {
	r := compile(t, `read: {format: csv, csv: {decimal: ","}}
map: {kg: {path: kg, as: decimal}}
targets: {out: {dir: out, format: jsonl, map: {
  most: {expr: 'max(values("kg"))'}, either: {expr: 'value("kg") ?? "0"', as: decimal}, sum: {expr: 'sum(values("kg"))'}}}}`).Run("id;kg\n1;1,234\n2;1.234\n")
	require.Empty(t, r.Problems)
	require.Equal(t, `{"most":"1.234","either":1.234,"sum":"1.234"}`+"\n"+`{"most":"1234","either":1234,"sum":"1234"}`+"\n", r.Output())
}

func TestALookupFromTheDocumentHasALimit(t *testing.T) {
	testkit.Slow(t)
	j := compile(t, "lookups: {t: {each: /all/r, key: '@k', value: .}}\n"+lines("transaction: /all/tx", `v: {expr: 'lookup("t", "1")'}`))
	row := `<r k="1">` + strings.Repeat("x", 1<<20) + "</r>"
	require.Contains(t, j.Refusal("<all><tx/>"+strings.Repeat(row, 65)+"</all>"), "64 MiB")
}
