package pipeline_test

import (
	"bytes"
	"cmp"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/flow"
	_ "example.com/tranche/internal/format/json"
	_ "example.com/tranche/internal/format/xml"
	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/folder"
	"example.com/tranche/internal/testkit"
)

func noEnvironment(string) (string, bool) { return "", false }

func example(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join(testkit.Root(), "examples", "statements", name))
	require.NoError(t, err)
	return string(data)
}

// load reads a flow whose name may be left out. Its files are names and contents in turn, and the example's schema.
func load(t testing.TB, text string, files ...string) *flow.Flow {
	t.Helper()
	if !strings.Contains("\n"+text, "\nname:") {
		text += "\nname: test\n"
	}
	bundle := &flow.Bundle{Name: "flow.yaml", Text: text, Files: map[string][]byte{"statements.xsd": []byte(example(t, "statements.xsd"))}}
	for pair := range slices.Chunk(files, 2) {
		bundle.Files[pair[0]] = []byte(pair[1])
	}
	f, err := flow.Load(bundle, noEnvironment)
	require.NoError(t, err)
	return f
}

// job drives a pipeline the way the activities do.
type job struct {
	t        testing.TB
	flow     *flow.Flow
	pipeline *pipeline.Pipeline
}

func compile(t testing.TB, text string, files ...string) *job {
	t.Helper()
	return compileLoaded(t, load(t, text, files...))
}

func compileLoaded(t testing.TB, f *flow.Flow) *job {
	t.Helper()
	p, err := pipeline.Compile(f, nil)
	require.NoError(t, err)
	return &job{t, f, p}
}

type memory struct{ *bytes.Reader }

func (memory) Close() error { return nil }

func newStore(t testing.TB) store.Store {
	s, err := folder.Open(t.TempDir())
	require.NoError(t, err)
	return s
}

func (j *job) open(saved string) (*pipeline.Document, error) {
	text, err := codec.Decode(j.flow, strings.NewReader(saved))
	require.NoError(j.t, err)
	data, err := io.ReadAll(text)
	require.NoError(j.t, err)
	s := newStore(j.t)
	if err := j.pipeline.Index(j.t.Context(), s, "index", func(offset int64) io.Reader { return bytes.NewReader(data[offset:]) }, nil); err != nil {
		return nil, err
	}
	return j.pipeline.Open(j.t.Context(), pipeline.Source{
		Input: memory{bytes.NewReader(data)}, Encoding: text.Encoding, Store: s, Folder: "index", Document: "doc",
	})
}

// refusal returns why a document is refused.
func (j *job) refusal(input string) string {
	j.t.Helper()
	d, err := j.open(input)
	if err == nil {
		_, err = d.Summary(j.t.Context())
	}
	var refusal *problem.Refusal
	require.ErrorAs(j.t, err, &refusal)
	return refusal.Reason
}

// result is a mapped document, and the stage that collects it.
type result struct {
	*job
	pipeline.Summary
	document *pipeline.Document
	units    []pipeline.Unit
	keys     []string
	parts    []int
	invalid  map[int64][]problem.Problem
	pieces   map[int][]pipeline.Piece
	number   int64
}

func (r *result) Transaction(number int64, key []byte, _ int64, parts int) error {
	if number != r.number {
		r.keys = append(r.keys, string(key))
		r.parts = append(r.parts, parts)
	}
	r.number = number
	return nil
}

func (r *result) Piece(target, section, part int, data []byte) error {
	r.pieces[target] = append(r.pieces[target], pipeline.Piece{Number: r.number, Section: section, Part: part, Data: bytes.Clone(data)})
	return nil
}

func (r *result) Invalid(problems []problem.Problem) error {
	r.invalid[r.number] = append(r.invalid[r.number], problems...)
	return nil
}

func (j *job) run(input string) *result {
	j.t.Helper()
	d, err := j.open(input)
	require.NoError(j.t, err)
	return j.mapAll(d, true)
}

func (j *job) mapAll(d *pipeline.Document, packed bool) *result {
	j.t.Helper()
	r := &result{job: j, document: d, invalid: map[int64][]problem.Problem{}, pieces: map[int][]pipeline.Piece{}}
	var err error
	r.Summary, err = d.Summary(j.t.Context())
	require.NoError(j.t, err)
	require.NoError(j.t, d.CheckPaths(j.t.Context(), &r.Summary))
	r.units, err = d.Units(j.t.Context(), packed, 1, 1<<30)
	require.NoError(j.t, err)
	for _, unit := range r.units {
		for slice := range unit.Slices {
			require.NoError(j.t, d.Map(j.t.Context(), pipeline.Work{Unit: unit, Slice: slice}, r))
		}
	}
	var indexed []string
	require.NoError(j.t, d.Keys(j.t.Context(), func(_ int64, key []byte) error {
		indexed = append(indexed, string(key))
		return nil
	}))
	require.True(j.t, slices.Equal(r.keys, indexed), "Keys and Map give other keys")
	return r
}

// sequence gives out every piece in one buffer, as a reader of the store may.
func sequence(pieces []pipeline.Piece) iter.Seq2[pipeline.Piece, error] {
	var buffer []byte
	return func(yield func(pipeline.Piece, error) bool) {
		for _, piece := range pieces {
			buffer = append(buffer[:0], piece.Data...)
			piece.Data = buffer
			if !yield(piece, nil) {
				return
			}
		}
	}
}

// messages joins a target's messages.
func (r *result) messages(target int) (messages []string) {
	r.t.Helper()
	spec := r.flow.Targets[target]
	pieces := slices.DeleteFunc(slices.Clone(r.pieces[target]), func(p pipeline.Piece) bool { return r.invalid[p.Number] != nil })
	slices.SortStableFunc(pieces, func(a, b pipeline.Piece) int {
		if spec.Per == flow.PerPart {
			return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Part, b.Part))
		}
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Section, b.Section), cmp.Compare(a.Part, b.Part))
	})
	most := int64(1)
	if spec.Per == flow.PerDocument {
		most = cmp.Or(spec.Max, r.Actual)
	}
	for len(pieces) > 0 {
		end := 1
		for held := int64(1); end < len(pieces); end++ {
			if a, b := pieces[end-1], pieces[end]; a.Number != b.Number || spec.Per == flow.PerPart && a.Part != b.Part {
				held++
				if held > most {
					break
				}
			}
		}
		messages = append(messages, r.join(target, int64(len(messages)+1), pieces[:end]))
		pieces = pieces[end:]
	}
	return messages
}

func (r *result) join(target int, batch int64, pieces []pipeline.Piece) string {
	r.t.Helper()
	var out strings.Builder
	require.NoError(r.t, r.document.Join(r.t.Context(), &out, target, batch, sequence(pieces)))
	return out.String()
}

// output is all that the first target gets.
func (r *result) output() string { return strings.Join(r.messages(0), "") }

func (r *result) reject(number int64) string {
	r.t.Helper()
	var out strings.Builder
	require.NoError(r.t, r.document.Reject(r.t.Context(), &out, number))
	return out.String()
}

type generator interface {
	Write(xml, expected io.Writer) error
}

func generate(t testing.TB, g generator) (xml, expected string) {
	var document, records strings.Builder
	require.NoError(t, g.Write(&document, &records))
	return document.String(), records.String()
}

// same is require.Equal for texts that are too long to show.
func same(t testing.TB, want, got string) {
	t.Helper()
	i := 0
	for i < len(want) && i < len(got) && want[i] == got[i] {
		i++
	}
	from := max(i-100, 0)
	require.Equal(t, want[from:min(i+100, len(want))], got[from:min(i+100, len(got))], "at byte %d", i)
}
