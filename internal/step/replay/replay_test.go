package replay_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/replay"
)

import _ "example.com/tranche/internal/builtin"

func flowText(as, key string) string {
	return "name: numbers\nread: {transaction: /a/t, key: '" + key + "'}\nmap: {n: {path: ., as: " + as + "}}\ntargets: {out: {dir: '${OUT}', name: '{number}', format: json}}"
}

func partial(t *testing.T) (*enginetest.Site, *document.Document) {
	s := enginetest.New(t)
	d := s.Submit(s.Flow(flowText("integer", ".")), "<a><t>1</t><t>1.5</t><t>2.5</t></a>")
	require.Equal(t, ledger.Counts{Sent: 1, Invalid: 2}, s.Run(d).Counts)
	return s, d
}

func TestACorrectedFlowSendsWhatWasInvalidAndNothingElse(t *testing.T) {
	s, d := partial(t)
	require.NoError(t, s.Replay.Correct(t.Context(), d, s.Flow(flowText("decimal", "."))))
	key := "2.5"
	for _, step := range []struct {
		key   *string
		first int64
		want  ledger.Counts
	}{{&key, 3, ledger.Counts{Sent: 2, Invalid: 1}}, {nil, 2, ledger.Counts{Sent: 3}}} {
		units, work, err := s.Replay.Reopen(t.Context(), d, step.key)
		require.NoError(t, err)
		require.True(t, work)
		require.Len(t, units, 1)
		require.Equal(t, step.first, units[0].First)
		s.RunUnit(d, units[0])
		require.Equal(t, step.want, s.RunSettler(d).Counts)
	}
	require.Len(t, s.Files("out"), 3)
	_, work, err := s.Replay.Reopen(t.Context(), d, nil)
	require.NoError(t, err)
	require.False(t, work)
}

func TestAFlowThatSplitsDifferentlyNeedsADocumentThatHasSentNothing(t *testing.T) {
	s, d := partial(t)
	unsent := s.Submit(s.Flow(flowText("integer", ".")), "<a><t>x</t></a>")
	s.Run(unsent)
	other := s.Flow(flowText("integer", "@id"))
	require.ErrorContains(t, s.Replay.Correct(t.Context(), d, other), "may not change how the document is split")
	require.ErrorIs(t, s.Replay.Correct(t.Context(), unsent, other), replay.ErrStartOver)
}
