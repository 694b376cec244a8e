// Package pipelinetest takes small documents through a pipeline the way the activities do, for the tests of the
// pipeline and of the formats.
package pipelinetest

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	_ "example.com/tranche/internal/builtin" // flows name formats, connectors and lookups
	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/folder"
	"example.com/tranche/internal/testkit"
)

// NoEnvironment has no variables.
func NoEnvironment(string) (string, bool) { return "", false }

// Example returns a file of the example statements.
func Example(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join(testkit.Root(), "examples", "statements", name))
	require.NoError(t, err)
	return string(data)
}

// Load reads a flow whose name may be left out. Its files are names and contents in turn, and the example's schema.
func Load(t testing.TB, text string, files ...string) *flow.Flow {
	t.Helper()
	if !strings.Contains("\n"+text, "\nname:") {
		text += "\nname: test\n"
	}
	bundle := &flow.Bundle{Name: "flow.yaml", Text: text, Files: map[string][]byte{"statements.xsd": []byte(Example(t, "statements.xsd"))}}
	for pair := range slices.Chunk(files, 2) {
		bundle.Files[pair[0]] = []byte(pair[1])
	}
	f, err := flow.Load(bundle, NoEnvironment)
	require.NoError(t, err)
	return f
}

// Job drives a pipeline the way the activities do.
type Job struct {
	T        testing.TB
	Flow     *flow.Flow
	Pipeline *pipeline.Pipeline
}

// Compile loads and compiles a flow. See Load.
func Compile(t testing.TB, text string, files ...string) *Job {
	t.Helper()
	return CompileLoaded(t, Load(t, text, files...))
}

// CompileLoaded compiles a flow.
func CompileLoaded(t testing.TB, f *flow.Flow) *Job {
	t.Helper()
	p, err := pipeline.Compile(f, nil)
	require.NoError(t, err)
	require.NoError(t, p.StartLookups())
	return &Job{T: t, Flow: f, Pipeline: p}
}

// In returns the job for use in another test, such as one run of a property.
func (j *Job) In(t testing.TB) *Job { return &Job{T: t, Flow: j.Flow, Pipeline: j.Pipeline} }

// NewResult returns an empty result, to be filled by Document.Map.
func (j *Job) NewResult() *Result {
	return &Result{Job: j, Problems: map[int64][]problem.Problem{}, Chunks: map[int][]pipeline.Chunk{}}
}

// Memory is an input that is held in memory.
type Memory struct{ *bytes.Reader }

func (Memory) Close() error { return nil }

// NewStore returns a store that lasts as long as the test.
func NewStore(t testing.TB) store.Store {
	s, err := folder.Open(t.TempDir())
	require.NoError(t, err)
	return s
}

// Open indexes and opens a document.
func (j *Job) Open(saved string) (*pipeline.Document, error) {
	text, err := codec.Decode(j.Flow, strings.NewReader(saved))
	require.NoError(j.T, err)
	data, err := io.ReadAll(text)
	require.NoError(j.T, err)
	s := NewStore(j.T)
	if err := j.Pipeline.Index(j.T.Context(), s, "index", func(offset int64) io.Reader { return bytes.NewReader(data[offset:]) }, nil); err != nil {
		return nil, err
	}
	return j.Pipeline.Open(j.T.Context(), pipeline.Source{
		Input: Memory{Reader: bytes.NewReader(data)}, Encoding: text.Encoding, Store: s, Folder: "index", Document: "doc",
	})
}

// Refusal returns why a document is refused.
func (j *Job) Refusal(input string) string {
	j.T.Helper()
	d, err := j.Open(input)
	if err == nil {
		_, err = d.Summary(j.T.Context())
	}
	var refusal *problem.Refusal
	require.ErrorAs(j.T, err, &refusal)
	return refusal.Reason
}

// Result is a mapped document, and the stage that collects it.
type Result struct {
	*Job
	pipeline.Summary
	Document   *pipeline.Document
	Units      []pipeline.Unit
	Keys       []string
	PartCounts []int
	Problems   map[int64][]problem.Problem
	Chunks     map[int][]pipeline.Chunk
	number     int64
}

func (r *Result) Transaction(number int64, key []byte, _ int64, parts int) error {
	if number != r.number {
		r.Keys = append(r.Keys, string(key))
		r.PartCounts = append(r.PartCounts, parts)
	}
	r.number = number
	return nil
}

func (r *Result) Chunk(target, section, part int, data []byte) error {
	r.Chunks[target] = append(r.Chunks[target], pipeline.Chunk{Number: r.number, Section: section, Part: part, Data: bytes.Clone(data)})
	return nil
}

func (r *Result) Invalid(problems []problem.Problem) error {
	r.Problems[r.number] = append(r.Problems[r.number], problems...)
	return nil
}

// Run maps a whole document.
func (j *Job) Run(input string) *Result {
	j.T.Helper()
	d, err := j.Open(input)
	require.NoError(j.T, err)
	return j.MapAll(d, true)
}

// MapAll checks and maps an open document.
func (j *Job) MapAll(d *pipeline.Document, packed bool) *Result {
	j.T.Helper()
	r := j.NewResult()
	r.Document = d
	var err error
	r.Summary, err = d.Summary(j.T.Context())
	require.NoError(j.T, err)
	require.NoError(j.T, d.CheckPaths(j.T.Context(), &r.Summary))
	r.Units, err = d.Units(j.T.Context(), packed, 1, 1<<30)
	require.NoError(j.T, err)
	for _, unit := range r.Units {
		for slice := range unit.Slices {
			require.NoError(j.T, d.Map(j.T.Context(), pipeline.Work{Unit: unit, Slice: slice}, r))
		}
	}
	var indexed []string
	require.NoError(j.T, d.Keys(j.T.Context(), func(_ int64, key []byte) error {
		indexed = append(indexed, string(key))
		return nil
	}))
	require.True(j.T, slices.Equal(r.Keys, indexed), "Keys and Map give other keys")
	return r
}

// Sequence gives out every chunk in one buffer, as a reader of the store may.
func Sequence(chunks []pipeline.Chunk) iter.Seq2[pipeline.Chunk, error] {
	var buffer []byte
	return func(yield func(pipeline.Chunk, error) bool) {
		for _, chunk := range chunks {
			buffer = append(buffer[:0], chunk.Data...)
			chunk.Data = buffer
			if !yield(chunk, nil) {
				return
			}
		}
	}
}

// Messages joins a target's messages.
func (r *Result) Messages(target int) (messages []string) {
	r.T.Helper()
	spec := r.Flow.Targets[target]
	chunks := slices.DeleteFunc(slices.Clone(r.Chunks[target]), func(p pipeline.Chunk) bool { return r.Problems[p.Number] != nil })
	slices.SortStableFunc(chunks, func(a, b pipeline.Chunk) int {
		if spec.Per == flow.PerPart {
			return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Part, b.Part))
		}
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Section, b.Section), cmp.Compare(a.Part, b.Part))
	})
	most := int64(1)
	if spec.Per == flow.PerDocument {
		most = cmp.Or(spec.Max, r.Actual)
	}
	for len(chunks) > 0 {
		end := 1
		for held := int64(1); end < len(chunks); end++ {
			if a, b := chunks[end-1], chunks[end]; a.Number != b.Number || spec.Per == flow.PerPart && a.Part != b.Part {
				held++
				if held > most {
					break
				}
			}
		}
		messages = append(messages, r.Join(target, int64(len(messages)+1), chunks[:end]))
		chunks = chunks[end:]
	}
	return messages
}

// Join joins one message.
func (r *Result) Join(target int, batch int64, chunks []pipeline.Chunk) string {
	r.T.Helper()
	var out strings.Builder
	require.NoError(r.T, r.Document.Join(r.T.Context(), &out, target, batch, Sequence(chunks)))
	return out.String()
}

// Output is all that the first target gets.
func (r *Result) Output() string { return strings.Join(r.Messages(0), "") }

// Reject returns the reject of a transaction.
func (r *Result) Reject(number int64) string {
	r.T.Helper()
	var out strings.Builder
	require.NoError(r.T, r.Document.Reject(r.T.Context(), &out, number))
	return out.String()
}

// Generator writes a document and the records that it should give.
type Generator interface {
	Write(xml, expected io.Writer) error
}

// Generate returns what a generator writes.
func Generate(t testing.TB, g Generator) (xml, expected string) {
	var document, records strings.Builder
	require.NoError(t, g.Write(&document, &records))
	return document.String(), records.String()
}

// Same is require.Equal for texts that are too long to show.
func Same(t testing.TB, want, got string) {
	t.Helper()
	i := 0
	for i < len(want) && i < len(got) && want[i] == got[i] {
		i++
	}
	from := max(i-100, 0)
	require.Equal(t, want[from:min(i+100, len(want))], got[from:min(i+100, len(got))], "at byte %d", i)
}

// Lines is a flow that writes a map as JSON Lines.
func Lines(read, fields string) string {
	return "read: {" + read + "}\nmap: {" + fields + "}\ntargets: {out: {dir: {path: out}, per: document, format: jsonl}}"
}

// Copying is a flow whose target takes XML unmapped.
func Copying(read, target string) string {
	return "read: {" + read + "}\ntargets: {out: {dir: {path: out}, " + target + "}}"
}

// Failing is a reader that fails.
type Failing struct{ Err error }

func (f Failing) Read([]byte) (int, error) { return 0, f.Err }

// Discard is a stage that keeps nothing, and calls every at each transaction.
type Discard struct {
	Every  func(number int64)
	Chunks int
}

func (d *Discard) Transaction(number int64, _ []byte, _ int64, _ int) error {
	if d.Every != nil {
		d.Every(number)
	}
	return nil
}

func (d *Discard) Chunk(int, int, int, []byte) error {
	d.Chunks++
	return nil
}

func (d *Discard) Invalid(problems []problem.Problem) error {
	return fmt.Errorf("invalid: %v", problems)
}

// WhyHeld returns why a document is held.
func (j *Job) WhyHeld(input string) string { return strings.Join(j.Run(input).Doubts, "; ") }

// Complete runs a document in which nothing may be in doubt or invalid.
func (j *Job) Complete(input string) *Result {
	j.T.Helper()
	r := j.Run(input)
	assert.Empty(j.T, r.Doubts, "%.500s", input)
	assert.Empty(j.T, r.Mismatches, "%.500s", input)
	assert.Empty(j.T, r.Problems, "%.500s", input)
	return r
}

// Outcome is a document's output, followed by the message of each problem.
func (r *Result) Outcome() string {
	text := r.Output()
	for number := range r.Actual {
		for _, p := range r.Problems[number+1] {
			text += p.Message + "\n"
		}
	}
	return strings.TrimSuffix(text, "\n")
}
