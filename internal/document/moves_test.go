package document_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/engine/enginetest"
)

const feedFlow = "name: feed\nread: {transaction: /a/t}\ntargets: {out: {dir: '${OUT}', format: json}}"

func TestAReleasedCauseHoldsNoMore(t *testing.T) {
	s := enginetest.New(t)
	d := s.Submit(s.Flow(feedFlow), "<a><t>1</t></a>")
	require.ErrorContains(t, d.Release(t.Context()), "is not held")
	for _, want := range []bool{true, false} {
		held, err := d.Hold(t.Context(), document.HoldMismatch.Once(), "why")
		require.NoError(t, err)
		require.Equal(t, want, held)
		if held {
			require.Equal(t, ack.Held, s.Status(d).Phase())
			require.NoError(t, d.Release(t.Context()))
		}
	}
}

func TestACompleteDocumentCanBeNeitherPausedNorCancelled(t *testing.T) {
	s := enginetest.New(t)
	d := s.Submit(s.Flow(feedFlow), "<a><t>1</t></a>")
	require.Equal(t, ack.Complete, s.Run(d).Status)
	require.ErrorIs(t, d.Pause(t.Context()), document.ErrFinished)
	require.ErrorIs(t, d.Cancel(t.Context()), document.ErrFinished)
}
