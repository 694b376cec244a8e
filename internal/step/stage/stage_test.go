package stage_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/stage"
)

import _ "example.com/tranche/internal/builtin"

const numbers = `name: numbers
fanout: packed
read: {transaction: /a/t}
map: {n: {path: ., as: integer}}
targets: {out: {dir: "${OUT}", format: json}}`

func admitted(t *testing.T) (*enginetest.Site, *document.Document, pipeline.Unit) {
	s := enginetest.New(t)
	d := s.Submit(s.Flow(numbers), "<a><t>1</t><t>x</t></a>")
	s.Admit(d)
	return s, d, s.UnitsOf(d)[0]
}

func TestNothingCountsUntilItIsPublishedAndThenOnlyOnce(t *testing.T) {
	s, d, unit := admitted(t)
	round, err := s.Enter(d, unit)
	require.NoError(t, err)
	require.NoError(t, s.Stage.Map(t.Context(), d, unit, round, 0))
	require.Zero(t, s.Status(d).Mapped)

	// The second call is that of an older attempt, whose listing is out of date.
	for range 2 {
		require.NoError(t, s.Stage.Publish(t.Context(), d, unit, round, "run"))
		require.Equal(t, ledger.Counts{Pending: 1, Invalid: 1}, s.Status(d).Counts)
	}
}

func TestOnlyANewRunThatIsAliveBeginsAFurtherRound(t *testing.T) {
	s, d, unit := admitted(t)
	require.NoError(t, s.Publish(d, unit))
	enter := func(id string, over error) (ledger.Listing, error) {
		return s.Stage.Enter(t.Context(), d, unit.First, stage.Run{ID: id, Check: func(context.Context) error { return over }})
	}
	round, err := enter("run", nil)
	require.NoError(t, err)
	require.Zero(t, round.Round())

	_, err = enter("ended", errors.New("it is over"))
	require.ErrorContains(t, err, "it is over")

	round, err = enter("reset", nil)
	require.NoError(t, err)
	require.Equal(t, 1, round.Round())
}
