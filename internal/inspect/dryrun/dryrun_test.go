package dryrun_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/ledger"
)

import _ "example.com/tranche/internal/builtin"

func TestAHeldDocumentIsMappedAllTheSameAndNothingIsSent(t *testing.T) {
	s := enginetest.New(t)
	f := s.FlowFor(flows.ToTry, "name: feed\nread: {transaction: /a/t, expect: {count: /a/count}}\nmap: {n: .}\ntargets: {out: {dir: '${OUT}', format: json}}")
	a, err := s.DryRun.Run(t.Context(), s.Submit(f, "<a><count>3</count><t>1</t><t>2</t></a>"), 1)
	require.NoError(t, err)
	require.Equal(t, ack.Held, a.Status)
	require.Equal(t, ledger.Counts{Pending: 2}, a.Counts)
	require.Len(t, a.Messages, 1)
	require.JSONEq(t, `{"n":"1"}`, a.Messages[0].Body)
	require.Empty(t, s.Files("out"))
}
