package send_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/send"
)

const twoBatches = `name: feed
read: {transaction: /a/t}
targets:
  first: {dir: "${OUT}/first", format: jsonl, per: document, archive: {dir: "${OUT}/archive"}}
  second: {dir: "${OUT}/second", format: jsonl, per: document}
`

// atTheBarrier returns a document whose batches are recorded, with the status kept for their sends.
func atTheBarrier(t *testing.T, s *enginetest.Site) *document.Document {
	d := s.Submit(s.Flow(twoBatches), "<a><t>1</t><t>2</t></a>")
	s.Admit(d)
	for _, unit := range s.UnitsOf(d) {
		s.RunUnit(d, unit)
	}
	_, err := s.Stage.LeaveWhole(t.Context(), d, "run")
	require.NoError(t, err)
	progress, err := s.Settle.CheckBarrier(t.Context(), d)
	require.NoError(t, err)
	require.Len(t, progress.Routes, 2)
	send.Expect(d, progress.Folded, progress.Routes)
	return d
}

func TestAKeptStatusSendsWhatAFreshOneDoes(t *testing.T) {
	kept := enginetest.New(t)
	d := atTheBarrier(t, kept)
	for i := range 2 {
		require.NoError(t, kept.Send.Whole(t.Context(), d, ledger.Output{Kind: ledger.Target, Target: i}))
	}
	require.Equal(t, ack.Complete, kept.Status(d).Phase())

	fresh := enginetest.New(t)
	fresh.Run(fresh.Submit(fresh.Flow(twoBatches), "<a><t>1</t><t>2</t></a>"))
	require.Len(t, fresh.Files("out"), 3)
	require.ElementsMatch(t, slices.Collect(maps.Values(fresh.Files("out"))), slices.Collect(maps.Values(kept.Files("out"))))
}

func TestAKeptStatusRepeatsNoBatchOfAnotherProcess(t *testing.T) {
	s := enginetest.New(t)
	d := atTheBarrier(t, s)
	other := s.Restart()
	require.NoError(t, other.Send.Whole(t.Context(), other.Open(d), target))
	sent := s.Files("out")
	require.Len(t, sent, 2)

	require.ErrorIs(t, s.Send.Whole(t.Context(), d, target), ledger.ErrOvertaken)
	require.NoError(t, s.Send.Whole(t.Context(), d, target))
	require.Equal(t, sent, s.Files("out"))
}

func TestAKeptStatusDoesNotHideAPause(t *testing.T) {
	s := enginetest.New(t)
	d := atTheBarrier(t, s)
	require.NoError(t, s.Restart().Open(d).Pause(t.Context()))
	require.ErrorContains(t, s.Send.Whole(t.Context(), d, target), "paused")
	require.Empty(t, s.Files("out"))
}
