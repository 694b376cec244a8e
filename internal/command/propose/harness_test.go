package propose_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/command/propose"
	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format/xml/xsd"
	"example.com/tranche/internal/store/folder"
)

// TestMain seeds the property tests. The flag -rapid.seed gives another seed.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "14"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func noEnvironment(string) (string, bool) { return "", false }

func opener(sample string) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(sample)), nil }
}

// proposed is a flow that has been written for a sample, and compiled.
type proposed struct {
	t require.TestingT
	*propose.Proposal
	flow     *flow.Flow
	pipeline *pipeline.Pipeline
}

// proposeFor writes a flow for a sample and the texts of its schemas.
func proposeFor(t require.TestingT, sample string, schemas ...string) *proposed {
	files := map[string][]byte{}
	for i, schema := range schemas {
		files[fmt.Sprintf("schema%d.xsd", i+1)] = []byte(schema)
	}
	return proposeWith(t, sample, slices.Sorted(maps.Keys(files)), func(name string) ([]byte, error) { return files[name], nil })
}

// proposeWith writes a flow for a sample and the schemas that read finds by their names.
func proposeWith(t require.TestingT, sample string, schemas []string, read func(name string) ([]byte, error)) *proposed {
	options := propose.Options{Name: "new", Open: opener(sample), SchemaPaths: schemas}
	files := map[string][]byte{}
	var err error
	if schemas != nil {
		options.Schema, err = xsd.LoadAll(schemas, func(name string) (data []byte, err error) {
			files[name], err = read(name)
			return files[name], err
		})
		require.NoError(t, err)
	}
	p := &proposed{t: t}
	p.Proposal, err = propose.Flow(options)
	require.NoError(t, err, sample)
	p.flow, err = flow.Load(&flow.Bundle{Name: "flow.yaml", Text: p.Flow, Files: files}, noEnvironment)
	require.NoError(t, err, p.Flow)
	p.pipeline, err = pipeline.Compile(p.flow, nil)
	require.NoError(t, err, p.Flow)
	return p
}

// said is all the findings, one to a line.
func (p *proposed) said() string {
	var text strings.Builder
	for _, f := range p.Findings {
		text.WriteString(f.Topic + ": " + f.Choice + "\n")
	}
	return text.String()
}

func (p *proposed) transactions() string { return flow.Spell(p.flow.Read.Transactions) }

// outcome is what a flow makes of a document.
type outcome struct {
	// stops has whatever keeps the document from being complete.
	stops    []string
	messages []string

	number int64
	chunks map[[2]int64][]pipeline.Chunk
}

func (o *outcome) Transaction(number int64, _ []byte, _ int64, _ int) error {
	o.number = number
	return nil
}

func (o *outcome) Chunk(_, section, part int, data []byte) error {
	message := [2]int64{o.number, int64(part)}
	o.chunks[message] = append(o.chunks[message], pipeline.Chunk{Number: o.number, Section: section, Part: part, Data: bytes.Clone(data)})
	return nil
}

func (o *outcome) Invalid(problems []problem.Problem) error {
	o.stops = append(o.stops, fmt.Sprintf("transaction %d is invalid: %v", o.number, problems))
	return nil
}

type memory struct{ *strings.Reader }

func (memory) Close() error { return nil }

// run takes a document through the flow, as the activities do.
func (p *proposed) run(document string) *outcome {
	o := &outcome{chunks: map[[2]int64][]pipeline.Chunk{}}
	dir, err := os.MkdirTemp("", "propose-")
	require.NoError(p.t, err)
	defer func() { _ = os.RemoveAll(dir) }()
	err = p.collect(context.Background(), document, dir, o)
	if refusal, ok := errors.AsType[*problem.Refusal](err); ok {
		o.stops = append(o.stops, refusal.Reason)
		return o
	}
	require.NoError(p.t, err, p.Flow)
	return o
}

func (p *proposed) collect(ctx context.Context, document, dir string, o *outcome) error {
	s, err := folder.Open(dir)
	if err != nil {
		return err
	}
	if err := p.pipeline.Index(ctx, s, "index", func(offset int64) io.Reader { return strings.NewReader(document[offset:]) }, nil); err != nil {
		return err
	}
	d, err := p.pipeline.Open(ctx, pipeline.Source{Input: memory{strings.NewReader(document)}, Store: s, Folder: "index", Document: "doc"})
	if err != nil {
		return err
	}
	summary, err := d.Summary(ctx)
	if err != nil {
		return err
	}
	if err := d.CheckPaths(ctx, &summary); err != nil {
		return err
	}
	o.stops = slices.Concat(summary.Doubts, summary.Mismatches)
	units, err := d.Units(ctx, true, 1, 1<<30)
	if err != nil {
		return err
	}
	for _, unit := range units {
		for slice := range unit.Slices {
			if err := d.Map(ctx, pipeline.Work{Unit: unit, Slice: slice}, o); err != nil {
				return err
			}
		}
	}
	return o.join(ctx, d)
}

// join makes a message of each transaction, or of each part.
func (o *outcome) join(ctx context.Context, d *pipeline.Document) error {
	order := func(a, b [2]int64) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) }
	for _, message := range slices.SortedFunc(maps.Keys(o.chunks), order) {
		var body strings.Builder
		err := d.Join(ctx, &body, 0, 1, func(yield func(pipeline.Chunk, error) bool) {
			for _, chunk := range o.chunks[message] {
				if !yield(chunk, nil) {
					return
				}
			}
		})
		if err != nil {
			return err
		}
		o.messages = append(o.messages, strings.TrimSpace(body.String()))
	}
	return nil
}

// complete returns the messages of a document that must be complete.
func (p *proposed) complete(document string) []string {
	o := p.run(document)
	require.Empty(p.t, o.stops, "%s\n%.2000s", p.Flow, document)
	return o.messages
}

// requireOnce checks that each transaction's markers are in one message, and nowhere else.
func (p *proposed) requireOnce(messages []string, transactions [][]string, document string) {
	all := strings.Join(messages, "\n")
	for _, markers := range transactions {
		for _, marker := range markers {
			require.Equal(p.t, 1, strings.Count(all, marker), "%s\n%s\n%s\n%s", marker, document, p.Flow, all)
			own := slices.IndexFunc(messages, func(message string) bool { return strings.Contains(message, markers[0]) })
			require.Contains(p.t, messages[own], marker, "%s\n%s", document, p.Flow)
		}
	}
}

func repeat(count int, item func(i int) string) string {
	var text strings.Builder
	for i := 1; i <= count; i++ {
		text.WriteString(item(i))
	}
	return text.String()
}
