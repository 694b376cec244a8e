package inspect_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/inspect"
)

const plainFlow = "name: feed\nread: {transaction: /a/t}\ntargets: {out: {dir: '${OUT}'}}"

func TestTheHoldsOfACorrectionAreExplainedWithoutValues(t *testing.T) {
	for kind, want := range map[document.HoldKind]string{document.HoldDouble: "deliver that twice", document.HoldUnmatched: "no clear original"} {
		s := enginetest.New(t)
		d := s.Submit(s.Flow(plainFlow), "<a><t>1</t></a>")
		_, err := d.Hold(t.Context(), kind.Once(), "the amount is 1002.50")
		require.NoError(t, err)
		gist, err := inspect.HoldGist(t.Context(), d, kind.Once())
		require.NoError(t, err)
		require.Contains(t, gist, want)
		require.NotContains(t, gist, "1002.50")
	}
}

func TestAPauseIsToldFromTheNextByItsTime(t *testing.T) {
	s := enginetest.New(t)
	d := s.Submit(s.Flow(plainFlow), "<a><t>1</t></a>")
	require.NoError(t, d.Pause(t.Context()))
	since, err := d.PausedAt(t.Context())
	require.NoError(t, err)
	require.WithinDuration(t, time.Now(), since, time.Hour)
	trouble, err := inspect.TroubleOf(t.Context(), d, s.Status(d))
	require.NoError(t, err)
	require.Contains(t, trouble.Reason, since.UTC().Format(time.RFC3339))
}
