package format_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format/lines"
	"example.com/tranche/internal/store/folder"
)

// The format pairs has lines such as id=1|name=Toner.
func init() {
	lines.Register(lines.Format{Name: "pairs", Parse: parsePairs, Write: writePairs})
}

func parsePairs(line string) ([]lines.Value, error) {
	if strings.HasPrefix(line, "#") {
		return nil, nil
	}
	var values []lines.Value
	for pair := range strings.SplitSeq(line, "|") {
		name, text, found := strings.Cut(pair, "=")
		if !found {
			return nil, fmt.Errorf("%q has no =", pair)
		}
		values = append(values, lines.Value{Name: name, Text: text})
	}
	return values, nil
}

func writePairs(values []lines.Value) (string, error) {
	var pairs []string
	for _, v := range values {
		if strings.Contains(v.Text, "|") {
			return "", fmt.Errorf("%s has a |", v.Name)
		}
		pairs = append(pairs, v.Name+"="+v.Text)
	}
	return strings.Join(pairs, "|"), nil
}

// A flow reads and writes a format that was made of two functions.
func Example() {
	const flowFile = `
name: products
read: {format: pairs, key: sku}
targets:
  shop:
    dir: out
    map: {id: sku, price: {path: net, as: decimal, scale: 2}}
`
	const document = "# prices\nsku=007|net=89\nsku=008|net\nsku=009|net=4.5\n"
	if err := convert(context.Background(), flowFile, document); err != nil {
		log.Fatal(err)
	}
	// Output:
	// line 3: the line is not pairs: "net" has no =
	// id=007|price=89.00
	// id=009|price=4.50
}

// convert takes a small document through the steps that a worker would, and prints what the first target gets.
func convert(ctx context.Context, flowFile, text string) error {
	f, err := flow.Load(&flow.Bundle{Name: "flow.yaml", Text: flowFile}, os.LookupEnv)
	if err != nil {
		return err
	}
	p, err := pipeline.Compile(f, nil)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "example")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	store, err := folder.Open(scratch)
	if err != nil {
		return err
	}
	open := func(offset int64) io.Reader { return strings.NewReader(text[offset:]) }
	if err := p.Index(ctx, store, "index", open, nil); err != nil {
		return err
	}
	document, err := p.Open(ctx, pipeline.Source{Input: inMemory{strings.NewReader(text)}, Store: store, Folder: "index"})
	if err != nil {
		return err
	}
	var staged printingStage
	all := pipeline.Unit{First: 1, Count: document.Transactions()}
	if err := document.Map(ctx, pipeline.Work{Unit: all}, &staged); err != nil {
		return err
	}
	return document.Join(ctx, os.Stdout, 0, 1, staged.all)
}

type inMemory struct{ *strings.Reader }

func (inMemory) Close() error { return nil }

// printingStage keeps what is staged, and prints the problems.
type printingStage struct {
	number int64
	chunks []pipeline.Chunk
}

func (s *printingStage) Transaction(number int64, _ []byte, _ int64, _ int) error {
	s.number = number
	return nil
}

func (s *printingStage) Chunk(_, section, part int, data []byte) error {
	s.chunks = append(s.chunks, pipeline.Chunk{Number: s.number, Section: section, Part: part, Data: bytes.Clone(data)})
	return nil
}

func (s *printingStage) Invalid(problems []problem.Problem) error {
	fmt.Printf("line %d: %s\n", problems[0].Line, problems[0].Message)
	return nil
}

func (s *printingStage) all(yield func(pipeline.Chunk, error) bool) {
	for _, chunk := range s.chunks {
		if !yield(chunk, nil) {
			return
		}
	}
}
