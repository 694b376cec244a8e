package flatfile

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func format(t require.TestingT, read string) *Format {
	loaded, err := flow.Load(&flow.Bundle{Text: "name: test\ntargets: {t: {dir: out}}\nread: {" + read + "}"}, os.LookupEnv)
	require.NoError(t, err)
	f, err := New(&loaded.Read)
	require.NoError(t, err)
	f.WantAll()
	return f
}

// scanned is a record, as encoding/json would give it.
type scanned struct {
	Location
	value any
	fault string
}

func scan(s *Scanner) (records []scanned) {
	for tree := record.New(); s.Next(); tree.Reset() {
		id := s.Open(tree, s.Type, 0)
		tree.Close()
		records = append(records, scanned{s.Location, valueOf(tree, id), s.Fault.Message})
	}
	return records
}

func valueOf(tree *record.Tree, id record.ID) any {
	text := string(tree.String(id))
	members := map[string]any{}
	items := []any{}
	for child := tree.Nodes[id].First; child != record.None; child = tree.Nodes[child].Next {
		n := &tree.Nodes[child]
		value := valueOf(tree, child)
		items = append(items, value)
		if n.Flags&record.Item != 0 {
			list, _ := members[n.Name.Raw].([]any)
			value = append(list, value)
		}
		members[n.Name.Raw] = value
	}
	return map[record.Kind]any{
		record.Text: text, record.Number: json.Number(text), record.Boolean: text == "true",
		record.Object: members, record.Array: items, record.EmptyList: items,
	}[tree.Nodes[id].Kind]
}

// scanAnywhere reads a file, and checks that reading from any record, through a buffer of any size, gives the same.
func scanAnywhere(t *rapid.T, f *Format, file []byte) (values []any) {
	s, layout, err := f.Begin(iotest.HalfReader(bytes.NewReader(file)))
	require.NoError(t, err)
	records := scan(s)
	require.NoError(t, s.Err())
	from := rapid.IntRange(0, len(records)-1).Draw(t, "from")
	s = f.Resume(bytes.NewReader(file[records[from].Offset:]), layout, records[from].Location)
	s.buffer = make([]byte, rapid.IntRange(1, 40).Draw(t, "buffer"))
	require.Equal(t, records[from:], scan(s))
	for _, r := range records {
		require.Empty(t, r.fault)
		require.EqualValues(t, bytes.Count(file[:r.Offset], []byte("\n"))+1, r.Line)
		values = append(values, r.value)
	}
	return values
}

var texts = rapid.StringOfN(rapid.RuneFrom([]rune("ab1 ,;\t|\"\n\\/é😀\u2028\x01")), 0, 8, -1)

func TestDelimitedAgreesWithEncodingCSV(t *testing.T) {
	f := format(t, "format: csv")
	rapid.Check(t, func(t *rapid.T) {
		header := []string{"id", "b", "c", "d"}[:rapid.IntRange(2, 4).Draw(t, "columns")]
		var file bytes.Buffer
		w := csv.NewWriter(&file)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune(",;\t|")).Draw(t, "delimiter"), rapid.Bool().Draw(t, "crlf")
		rows := rapid.SliceOfN(rapid.SliceOfN(texts, len(header), len(header)), 1, 12).Draw(t, "rows")
		for _, row := range rows {
			row[0] += "x" // so that it is not blank
		}
		require.NoError(t, w.WriteAll(slices.Insert(rows, 0, header)))
		if rapid.Bool().Draw(t, "no last line end") {
			file.Truncate(len(bytes.TrimRight(file.Bytes(), "\r\n")))
		}
		r := csv.NewReader(bytes.NewReader(file.Bytes()))
		r.Comma = w.Comma
		rows, err := r.ReadAll()
		require.NoError(t, err)

		values := scanAnywhere(t, f, file.Bytes())
		require.Len(t, values, len(rows)-1)
		for i, value := range values {
			for c, name := range header { // encoding/csv drops the CR of a line break in quotes
				require.Equal(t, rows[i+1][c], strings.ReplaceAll(value.(map[string]any)[name].(string), "\r\n", "\n"))
			}
		}
	})
}

func jsonValue(depth int) *rapid.Generator[any] {
	number := rapid.Map(rapid.StringMatching(`-?(0|[1-9]\d{0,25})(\.\d{1,5})?([eE][-+]?\d)?`), func(n string) any { return json.Number(n) })
	kinds := []*rapid.Generator[any]{texts.AsAny(), number, rapid.Bool().AsAny(), rapid.Just[any](nil)}
	if depth > 0 {
		inner := jsonValue(depth - 1)
		kinds = append(kinds, rapid.SliceOfN(inner, 0, 3).AsAny(), rapid.MapOfN(texts, inner, 0, 3).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func TestJSONLinesAgreeWithEncodingJSON(t *testing.T) {
	f := format(t, "format: jsonl")
	rapid.Check(t, func(t *rapid.T) {
		var file bytes.Buffer
		objects := rapid.SliceOfN(rapid.MapOfN(texts, jsonValue(3), 0, 4).AsAny(), 1, 8).Draw(t, "objects")
		for _, object := range objects {
			require.NoError(t, json.NewEncoder(&file).Encode(object))
		}
		require.Equal(t, objects, scanAnywhere(t, f, file.Bytes()))
	})
}

func TestFixedWidthCountsCharacters(t *testing.T) {
	f := format(t, "format: fixed, records: {detail: {starts: D, columns: {a: [2, 4], n: {at: [6, 5], scale: 2}, b: [12, 4]}}}")
	words := rapid.StringOfN(rapid.RuneFrom([]rune("a1,\"é😀")), 0, 4, -1)
	rapid.Check(t, func(t *rapid.T) {
		var file []byte
		var want []any
		for range rapid.IntRange(1, 8).Draw(t, "records") {
			a := words.Draw(t, "a")
			cents := rapid.IntRange(0, 99999).Draw(t, "cents")
			b := words.Draw(t, "b")
			file = fmt.Appendf(file, "D%-4s%05d %4s\n", a, cents, b)
			want = append(want, map[string]any{"a": a, "n": json.Number(fmt.Sprintf("%d.%02d", cents/100, cents%100)), "b": b})
		}
		require.Equal(t, want, scanAnywhere(t, f, file))
	})
}

func TestAReadersErrorIsNotTheEnd(t *testing.T) {
	rows := strings.NewReader("a,b\n" + strings.Repeat("1,2\n", headBytes))
	s, _, err := format(t, "format: csv").Begin(io.MultiReader(rows, iotest.ErrReader(io.ErrUnexpectedEOF)))
	require.NoError(t, err)
	for s.Next() {
		require.Empty(t, s.Fault)
	}
	require.Equal(t, io.ErrUnexpectedEOF, s.Err())
}

// fuzzFile checks that any bytes are read or refused, the same through any buffer, and only as valid text.
func fuzzFile(f *testing.F, reads []string, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed), uint8(3))
	}
	var formats []*Format
	for _, read := range reads {
		formats = append(formats, format(f, read))
	}
	f.Fuzz(func(t *testing.T, file []byte, buffer uint8) {
		for _, format := range formats {
			s, layout, err := format.Begin(bytes.NewReader(file))
			if err == nil {
				records := scan(s)
				again := format.Resume(bytes.NewReader(file[layout.Start.Offset:]), layout, layout.Start)
				again.buffer = make([]byte, int(buffer)+1)
				again.simple = false // so the quick way to split is held against the careful one
				require.Equal(t, records, scan(again))
				require.Equal(t, s.Err(), again.Err())
				require.NotContains(t, strings.ToValidUTF8(fmt.Sprint(records), "invalid text"), "invalid text")
				err = s.Err()
			}
			if err != nil {
				require.ErrorAs(t, err, new(*problem.Refusal))
			}
		}
	})
}

func FuzzDelimited(f *testing.F) {
	fuzzFile(f, []string{"format: csv", "format: csv, records: {trailer: {starts: T, columns: {type: 1, n: {at: 2, scale: 2}}}}",
		"format: csv, csv: {escape: backslash, ragged: true, footer: 1}", `format: csv, csv: {quote: "'", summaries: {a: "T*"}}`, "format: csv, csv: {quote: none}"},
		"a,b,\n=\"01\",\"=\"\"2\"\"\",x\n'a''b',c\\,d\\\n\\N\nThe end of the list\n", "a,b\r\n1,\"x\"\"\n\"\nT,150", "sep=;\nTitle\n\na; b;\n1; \"2\" ;\nTotal;1", "a\tb\r1\t\"", "a\n\"0")
}

func FuzzFixed(f *testing.F) {
	fuzzFile(f, []string{"format: fixed, records: {header: {starts: H, length: 3}, detail: {columns: {a: [1, 3], n: {at: [4, 4], scale: 2}, b: [6, 9]}}}",
		"format: fixed, records: {header: {starts: H, length: 3}, detail: {starts: D, length: 4, columns: {a: [2, 3]}}}"},
		"H12DéabD123\r\nD456    ", "H12\néé 150-text     \r\n", "abc0100\n\x1A")
}

func FuzzJSONLines(f *testing.F) {
	fuzzFile(f, []string{"format: jsonl, records: {trailer: {has: t=1}}"}, `{"a":[1,{"b":"\u00e9"}]}`+"\n"+`{"t":1}`)
}

func FuzzJSONAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{`{"a":[[],[-0.5e+3,null],{"b":"\ud83d\ude00\/"}], "":true}`, `{"a":01}`, `{"a":1,}`, `{"a":"\x"}`, `{"a":1,"a":2}`} {
		f.Add([]byte(seed))
	}
	p := format(f, "format: jsonl").NewParser(&Layout{})
	f.Fuzz(func(t *testing.T, line []byte) {
		if !utf8.Valid(line) || bytes.ContainsAny(line, "\n\x1A\uFEFF") || !p.Parse(line, true) || p.Type == None {
			return
		}
		tree := record.New()
		id := p.Open(tree, p.Type, 0)
		tree.Close()
		var want map[string]any
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.UseNumber()
		switch valid := json.Valid(line) && decoder.Decode(&want) == nil && want != nil; {
		case p.Fault.Code == "":
			require.True(t, valid)
			require.Equal(t, want, valueOf(tree, id))
		case valid: // where encoding/json changes or drops a value, or past a limit
			require.Regexp(t, "stands twice|whole character|nested", p.Fault.Message)
		}
	})
}
