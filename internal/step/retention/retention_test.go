package retention_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/retention"
)

import _ "example.com/tranche/internal/builtin"

const numbers = "name: numbers\nread: {transaction: /a/t}\nmap: {n: {path: ., as: integer}}\ntargets: {out: {dir: '${OUT}', format: json}}\nkeep: "

func TestOnlyADocumentThatIsOverAndDueLosesItsPayloads(t *testing.T) {
	s := enginetest.New(t)
	kept := s.Submit(s.Flow(numbers+"1h"), "<a><t>0</t></a>")
	f := s.Flow(numbers + "0s")
	complete := s.Submit(f, "<a><t>1</t></a>")
	partial := s.Submit(f, "<a><t>x</t></a>")
	running := s.Submit(f, "<a><t>2</t></a>")
	for _, d := range []*document.Document{kept, complete, partial} {
		s.Run(d)
	}

	cleaned, err := s.Retention.CleanUp(t.Context(), retention.Options{})
	require.NoError(t, err)
	require.Equal(t, 1, cleaned.Documents)
	require.Empty(t, s.Files("store/"+string(complete.Payloads)))
	require.Equal(t, ledger.Counts{Sent: 1}, s.Status(complete).Counts)
	for _, d := range []*document.Document{partial, running} {
		_, err := s.Retention.Purge(t.Context(), d)
		require.ErrorIs(t, err, retention.ErrNeeded)
	}
	_, err = s.Retention.Purge(t.Context(), kept)
	require.NoError(t, err)
}
