package split_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/engine/enginetest"
)

import _ "example.com/tranche/internal/builtin"

const feed = "name: feed\nread: {transaction: /a/t}\ntargets: {out: {dir: '${OUT}', format: json}}"

func TestASoundDocumentIsCountedAndCleared(t *testing.T) {
	s := enginetest.New(t)
	d := s.Submit(s.Flow(feed), "<a><t>1</t><t>2</t></a>")
	for range 2 {
		require.NoError(t, s.Split.Split(t.Context(), d, nil))
		require.True(t, s.Status(d).Cleared)
		require.EqualValues(t, 2, s.Status(d).Actual)
	}
}

func TestNothingIsSentOfADocumentThatIsCutShort(t *testing.T) {
	s := enginetest.New(t)
	a := s.Run(s.Submit(s.Flow(feed), "<a><t>1</t><t>2"))
	require.Equal(t, ack.Refused, a.Status)
	require.NotEmpty(t, a.Reason)
	require.Empty(t, s.Files("out"))
}
