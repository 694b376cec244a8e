package annotation_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/step/annotation"
)

func TestPacksAreJoinedAlikeFromWhereverTheyAreAskedFor(t *testing.T) {
	s := enginetest.New(t)
	f := s.Flow(`name: joined
read: {transaction: /a/t, parts: {line: l, size: 1}}
targets: {out: {dir: "${OUT}", name: "{number}", format: json}}`)
	// Two of the small transactions make a pack, and the large one has two slices.
	line := "<l>" + strings.Repeat("x", 100<<10) + "</l>"
	small := "<t>" + line + "</t>"
	large := "<t>" + strings.Repeat(line, 3) + "</t>"
	d := s.Submit(f, "<a>"+strings.Repeat(small, 6)+large+strings.Repeat(small, 5)+"</a>")
	s.Admit(d)
	file, err := input.Shared(t.Context(), d, f)
	require.NoError(t, err)
	join := func(from int64, limit int) []pipeline.Unit {
		query := annotation.UnitQuery{From: from, Limit: limit, Packed: true}
		units, err := annotation.JoinPacks(t.Context(), file, query, func(joined pipeline.Unit) (bool, error) { return joined.Count <= 5, nil })
		require.NoError(t, err)
		return units
	}

	all := join(1, 100)
	var shapes [][3]int64
	for _, unit := range all {
		shapes = append(shapes, [3]int64{unit.First, unit.Count, int64(unit.Slices)})
		require.Equal(t, []pipeline.Unit{unit}, join(unit.First, 1))
	}
	require.Equal(t, [][3]int64{{1, 4, 1}, {5, 2, 1}, {7, 1, 2}, {8, 5, 1}}, shapes)
}
