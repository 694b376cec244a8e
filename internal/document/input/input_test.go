package input_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/ledger"
)

import _ "example.com/tranche/internal/builtin"

const feed = "name: feed\nread: {transaction: /a/t, key: .}\nmap: {h: /a/h, t: .}\ntargets: {out: {dir: '${OUT}', name: '{key}.json', format: json}}"

func admitted(t *testing.T, content string) (*enginetest.Site, *document.Document) {
	s := enginetest.New(t)
	d := s.Submit(s.Flow(feed), content)
	require.True(t, s.Admit(d).Cleared)
	return s, d
}

func TestAnIndexThatThisReleaseCannotReadIsMadeAgain(t *testing.T) {
	s, d := admitted(t, "<a><t>1</t><t>2</t><h>x</h></a>")
	require.NoError(t, s.Store.Delete(t.Context(), d.Payloads.Index(d.Revision)))

	s = s.Restart()
	a, err := s.DryRun.Run(t.Context(), s.Open(d), 2)
	require.NoError(t, err)
	require.Equal(t, ledger.Counts{Pending: 2}, a.Counts)
	require.JSONEq(t, `{"h":"x","t":"2"}`, a.Messages[1].Body)
}

func TestADocumentThatNowSplitsDifferentlyGoesNoFurther(t *testing.T) {
	s, d := admitted(t, "<a><t>1</t><t>2</t><h>x</h></a>")
	require.NoError(t, s.Store.Delete(t.Context(), d.FlagName(document.FlagSummary)))
	require.NoError(t, d.RecordSummary(t.Context(), pipeline.Summary{Actual: 1}))

	s = s.Restart()
	_, err := s.Units.From(t.Context(), s.Open(d), 1, 1)
	require.ErrorContains(t, err, "was split into 1 transactions, and this release reads 2")
}

func TestAKeyIsRepeatedWhateverItsCase(t *testing.T) {
	_, d := admitted(t, "<a><t>k</t><t>other</t><t>K</t><h>x</h></a>")
	for number, want := range map[int64]bool{1: false, 2: false, 3: true} {
		repeated, err := input.Repeated(t.Context(), d, number)
		require.NoError(t, err)
		require.Equal(t, want, repeated, number)
	}
}
