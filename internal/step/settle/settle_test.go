package settle_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/ledger"
)

import _ "example.com/tranche/internal/builtin"

const batched = `name: batched
read: {transaction: /a/t}
map: {n: {path: ., as: integer}}
targets: {out: {dir: "${OUT}/batches", format: jsonl, per: document}}
acknowledge: {dir: "${OUT}/acknowledgements"}
alert: {dir: "${OUT}/alerts"}`

func TestTheBarrierOpensOnceEveryUnitAndTheParentAreDone(t *testing.T) {
	s := enginetest.New(t)
	d := s.Submit(s.Flow(batched), "<a><t>1</t><t>2</t></a>")
	s.Admit(d)
	routes := func() []document.Route {
		progress, err := s.Settle.CheckBarrier(t.Context(), d)
		require.NoError(t, err)
		return progress.Routes
	}
	for _, unit := range s.UnitsOf(d) {
		require.NoError(t, s.Publish(d, unit))
		require.Empty(t, routes())
	}
	_, err := s.Stage.LeaveWhole(t.Context(), d, "run")
	require.NoError(t, err)
	require.Equal(t, []document.Route{{Output: ledger.Output{Kind: ledger.Target}, Title: "out"}}, routes())
}

func TestAnAcknowledgementIsIssuedOnceAndTroubleAlerts(t *testing.T) {
	for content, alerts := range map[string]int{"<a><t>1</t></a>": 0, "<a><t>1</t><t>x</t></a>": 1} {
		s := enginetest.New(t)
		d := s.Submit(s.Flow(batched), content)
		require.Equal(t, 1, s.Run(d).Revision)
		require.Equal(t, 1, s.RunSettler(d).Revision)
		require.Len(t, s.Files("out/batches"), 1)
		require.Len(t, s.Files("out/acknowledgements"), 1)
		require.Len(t, s.Files("out/alerts"), alerts)
		open, err := d.IsOpen(t.Context())
		require.NoError(t, err)
		require.False(t, open)
	}
}
