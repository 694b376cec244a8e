package ledger

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/tranche/internal/flow"
)

func TestAnOutlineHasItsUnitsTally(t *testing.T) {
	plan := &Plan{Rejects: true, Targets: []TargetPlan{{Name: "a", Per: flow.PerDocument}, {Name: "b", Per: flow.PerDocument}}}
	kinds := [][]Chunk{nil, {{Target: Problems}}, {{}}, {{}, {Section: 1}}, {{Target: 1}}, {{}, {Target: 1}}}
	rapid.Check(t, func(t *rapid.T) {
		unit := &Unit{Staged: &Staged{}, plan: plan}
		number := rapid.Int64Range(1, 20).Draw(t, "first")
		for _, chunks := range rapid.SliceOfN(rapid.SampledFrom(kinds), 1, 8).Draw(t, "runs") {
			length := 1
			if len(chunks) == 0 || chunks[0].Target != Problems {
				length = rapid.IntRange(1, 90).Draw(t, "length")
			}
			for range length {
				unit.Add(Transaction{Number: number}, nil)
				for _, chunk := range chunks {
					unit.AddChunk(chunk)
				}
				number++
			}
		}
		whole := &Unit{plan: plan, outputs: map[Output]*deliveries{}, series: map[int][]*Series{}}
		for target := range plan.Targets {
			output := Output{Target, target}
			sent := &deliveries{parts: map[Address]*Delivery{}}
			s := &Series{Target: target, FirstBatch: 1, Max: rapid.Int64Range(0, 40).Draw(t, "max")}
			from := rapid.Int64Range(1, number).Draw(t, "from")
			for member := range rapid.Int64Range(1, number).Draw(t, "members") {
				s.Add(Span{from + member + member/70, 1})
			}
			s.index()
			for batch := s.FirstBatch; batch < s.endBatch(); batch++ {
				sent.at(Whole, Address{Number: batch}).sent = batch%2 == 1
			}
			whole.series[target] = []*Series{s}
			whole.outputs[output] = sent
		}
		fold := Fold{Whole: whole}
		outline := unit.Outline()
		require.LessOrEqual(t, len(outline.Transactions), 8)
		want := fold.Tally(unit)
		got := fold.Tally(outline)
		require.Equal(t, want, got)

		compact := unit.Compact()
		inRuns := &Unit{Staged: compact.Runs, runs: compact.counts, plan: plan}
		require.Equal(t, want, fold.Tally(inRuns))
		require.Equal(t, want, fold.Tally(inRuns.Outline()))
	})
}

// One target's members end early, so that nothing but the other's batches ends a search in them.
func BenchmarkTallyOfAPackInSmallBatches(b *testing.B) {
	const count = 1 << 17
	plan := &Plan{Targets: []TargetPlan{{Per: flow.PerDocument}, {Per: flow.PerDocument, Max: 10}}}
	pack := &Unit{Staged: &Staged{}, runs: []int64{count}, plan: plan}
	pack.Add(Transaction{Number: 2}, nil)
	pack.AddChunk(Chunk{Target: 1})
	whole := &Unit{plan: plan, series: map[int][]*Series{}}
	for target, members := range []Span{{1, 1}, {2, count}} {
		s := &Series{Target: target, FirstBatch: 1, Max: plan.Targets[target].Max}
		s.Add(members)
		s.index()
		whole.series[target] = []*Series{s}
	}
	for b.Loop() {
		require.EqualValues(b, count, Fold{Whole: whole}.Tally(pack).Pending)
	}
}
