package plugin_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/store/folder"
)

// try takes a small input through the steps that a worker would, and prints what the flow's first target gets.
func try(flowKeys, input string) {
	ctx := context.Background()
	f := must(load(flowKeys))
	decoded := must(codec.Decode(f, strings.NewReader(input)))
	defer func() { _ = decoded.Close() }()
	text := string(must(io.ReadAll(decoded)))

	scratch := must(os.MkdirTemp("", "example"))
	defer func() { _ = os.RemoveAll(scratch) }()
	store := must(folder.Open(scratch))
	p := must(pipeline.Compile(f, nil))
	check(p.Index(ctx, store, "index", func(offset int64) io.Reader { return strings.NewReader(text[offset:]) }, nil))
	document := must(p.Open(ctx, pipeline.Source{Input: inMemory{strings.NewReader(text)}, Store: store, Folder: "index"}))
	var staged printingStage
	check(document.Map(ctx, pipeline.Work{Unit: pipeline.Unit{First: 1, Count: document.Transactions()}}, &staged))
	check(document.Join(ctx, os.Stdout, 0, 1, staged.all))
}

func check(err error) {
	if err != nil {
		panic(err)
	}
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
