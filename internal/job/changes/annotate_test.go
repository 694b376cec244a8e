package changes_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/job/changes"
)

func TestOutcomesFromTheCountsAreThoseOfEachTransaction(t *testing.T) {
	sent := changes.Outcomes{Sent: 3, Reached: 3}
	for second, want := range map[string]changes.Outcomes{
		"2":    sent,
		"3":    {Sent: 1, Reached: 1, Skipped: 2},
		"many": {Invalid: true},
	} {
		s := enginetest.New(t)
		d := s.Submit(s.Flow(`name: outcomes
read: {format: csv, key: n}
map: {n: {path: n, as: integer}}
targets:
  all: {dir: "${OUT}", format: jsonl, per: document}
  some: {dir: "${OUT}", name: "{number}", format: json, when: 'key != "3"'}`), "n\n1\n"+second+"\n")
		s.Run(d)
		status := s.Status(d)
		outcomes, err := changes.OutcomesOf(t.Context(), status, 2)
		require.NoError(t, err)
		require.Equal(t, []changes.Outcomes{sent, want}, outcomes, second)

		status.Targets = nil // Without the counts, each transaction is looked at.
		outcomes, err = changes.OutcomesOf(t.Context(), status, 2)
		require.NoError(t, err)
		require.Equal(t, []changes.Outcomes{sent, want}, outcomes, second)
	}
}
