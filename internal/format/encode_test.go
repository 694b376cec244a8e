package format_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format"
	_ "example.com/tranche/internal/format/json"
	"example.com/tranche/internal/format/xml"
	"example.com/tranche/internal/testkit/recordtest"
)

// formatOf describes the messages of a target with the given keys.
func formatOf(t testing.TB, keys string) encode.Format {
	t.Helper()
	f, err := flow.Load(&flow.Bundle{Name: "flow.yaml", Text: "name: test\ntargets: {out: {dir: out, " + keys + "}}"}, os.LookupEnv)
	require.NoError(t, err)
	target := &f.Targets[0]
	output, err := format.OutputOf(target)
	require.NoError(t, err)
	return encode.Format{Traits: output.Traits, Dialect: output.Dialect(target), WritesNames: output.NameRow && output.WritesNames(target)}
}

func oneValue(format encode.Format, text string) (string, error) {
	e := format.NewEncoder()
	f := encode.NewField("v", true)
	e.Reset(false)
	e.OpenRecord(f)
	err := e.Value(f, record.Text, []byte(text))
	err = errors.Join(err, e.CloseRecord(f))
	return string(e.Bytes()), err
}

func join(format encode.Format, chunks []encode.Chunk) (string, error) {
	var out strings.Builder
	err := format.Join(&out, func(yield func(encode.Chunk, error) bool) {
		for i := 0; i < len(chunks) && yield(chunks[i], nil); i++ {
		}
	})
	return out.String(), err
}

func copyAll(t *testing.T, format encode.Format, records ...string) string {
	var chunks []encode.Chunk
	e := format.NewEncoder()
	for i, text := range records {
		e.Reset(false)
		require.NoError(t, e.CopyRecord(nil, recordtest.Parse(t, text), 1))
		require.NoError(t, e.Chunks(1, nil, func(section int, data []byte) error {
			chunks = append(chunks, encode.Chunk{Number: int64(i + 1), Section: section, Part: 1, Data: bytes.Clone(data)})
			return nil
		}))
	}
	out, err := join(format, chunks)
	require.NoError(t, err)
	return out
}

func TestBatchesWithoutAMap(t *testing.T) {
	records := []string{"<r>\n <a u='kg'>1</a>\n</r>", "<r><b><c>x,y</c></b><a>2</a></r>"}
	for name, want := range map[string][2]string{
		"csv":   {"a,a.@u,b.c\n1,kg,\n2,,\"x,y\"\n", ""},
		"jsonl": {`{"a":{"@u":"kg","#text":"1"}}` + "\n" + `{"b":{"c":"x,y"},"a":"2"}` + "\n", ""},
		"json":  {"[\n" + `{"a":{"@u":"kg","#text":"1"}}` + ",\n" + `{"b":{"c":"x,y"},"a":"2"}` + "\n]\n", "[\n]\n"},
		"xml":   {xml.Declaration + "<all>\n<r><a u=\"kg\">1</a></r>\n" + records[1] + "\n</all>\n", xml.Declaration + "<all>\n</all>\n"},
	} {
		format := formatOf(t, "format: "+name)
		format.Batch = true
		format.Root = "all"
		format.FromMarkup = true
		assert.Equal(t, want, [2]string{copyAll(t, format, records...), copyAll(t, format)})
	}
}

func FuzzTextSurvives(f *testing.F) {
	for _, seed := range []string{"", "a\r\nb\t", `<&>"\]]>`, "\x00", "\uffff", "\ufffd é,"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		var object struct{ V string }
		out, _ := oneValue(formatOf(t, "format: json"), text)
		require.NoError(t, json.Unmarshal([]byte(out), &object))
		require.Equal(t, text, object.V)

		out, _ = oneValue(formatOf(t, "format: csv, csv: {guard: false}"), text)
		row, err := csv.NewReader(strings.NewReader(out)).Read()
		require.NoError(t, err)
		require.Equal(t, []string{strings.ReplaceAll(text, "\r\n", "\n")}, row) // as that reader has it

		if out, err := oneValue(formatOf(t, "format: xml"), text); err == nil {
			require.Equal(t, text, string(recordtest.Parse(t, out).String(1)))
		}
	})
}

func FuzzDamagedChunksAreErrors(f *testing.F) {
	f.Add([]byte("\x11{\"a\":[]}"), []byte("\x12\x06\x01\x001"))
	f.Add([]byte("\x19\x01\x01\x01\x011"), []byte("\x12\x7f\x0a\x00"))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		for _, name := range []string{"json", "csv"} {
			_, err := join(formatOf(t, "format: "+name), []encode.Chunk{{Data: first}, {Section: 1, Data: second}})
			if len(first) == 0 || first[0]>>4 != 1 {
				require.Error(t, err)
			}
		}
	})
}
