package annotation_test

import (
	"context"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/annotation"
)

import _ "example.com/tranche/internal/builtin"

// A job for the flow named "annotated", whose five transactions each get another annotation.
func init() {
	annotation.Register(annotation.Annotator{
		Applies: func(f *flow.Flow) bool { return f.Name == "annotated" },
		Annotate: func(context.Context, *document.Document, *pipeline.Document, pipeline.Unit) (annotation.Annotations, error) {
			return annotation.Annotations{
				Change: func(number int64) ledger.Change {
					return map[bool]ledger.Change{true: ledger.Insert, false: ledger.Update}[number == 1]
				},
				Skip:           func(number int64) bool { return number == 3 },
				SkippedTargets: func(number int64) uint64 { return map[int64]uint64{4: 0b01}[number] },
				Problems: func(number, line int64, _ []byte) []problem.Problem {
					return map[int64][]problem.Problem{5: {{Code: "job", Line: line, Message: "no"}}}[number]
				},
			}, nil
		},
	})
}

func TestAJobDecidesAboutSingleTransactions(t *testing.T) {
	s := enginetest.New(t)
	f := s.Flow(`name: annotated
read: {transaction: /a/t}
map: {change: {expr: change}}
targets:
  first: {dir: "${OUT}/first", name: "{number}", format: json}
  second: {dir: "${OUT}/second", name: "{number}", format: json}`)
	a := s.Run(s.Submit(f, "<a><t/><t/><t/><t/><t/></a>"))
	require.Equal(t, ledger.Counts{Sent: 3, Skipped: 1, Invalid: 1}, a.Counts)
	files := s.Files("out")
	require.ElementsMatch(t, []string{"first/1", "first/2", "second/1", "second/2", "second/4"}, slices.Collect(maps.Keys(files)))
	require.JSONEq(t, `{"change":"insert"}`, files["first/1"])
	require.JSONEq(t, `{"change":"update"}`, files["first/2"])
}
