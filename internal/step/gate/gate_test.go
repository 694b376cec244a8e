package gate_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/gate"
)

import _ "example.com/tranche/internal/builtin"

const checked = `
read:
  transaction: /a/t
  identity: /a/id
  expect: {count: /a/count, max_invalid: 0}
map: {n: {path: ., as: integer}}
targets: {out: {dir: "${OUT}", format: json}}`

const holdByJob document.HoldKind = "job"

// A job for the flow named "gated", which holds every document once.
func init() {
	gate.Register(func(f *flow.Flow) bool { return f.Name == "gated" }, func(ctx context.Context, c gate.Candidate) (bool, error) {
		return c.Document.Hold(ctx, holdByJob.Once(), "the job says so")
	})
}

func TestEachGateHoldsTheDocumentInTurn(t *testing.T) {
	s := enginetest.New(t)
	f := s.Flow("name: gated" + checked)
	s.Admit(s.Submit(f, "<a><id>7</id><count>1</count><t>1</t></a>"))
	d := s.Submit(f, "<a><id>7</id><count>3</count><t>1</t><t>x</t></a>")
	for _, kind := range []document.HoldKind{document.HoldMismatch, document.HoldIdentity, holdByJob, document.HoldInvalid} {
		state := s.Admit(d)
		require.Equal(t, kind.Once(), state.Hold)
		require.Equal(t, kind == document.HoldInvalid, state.Cleared, kind)
		require.NoError(t, d.Release(t.Context()))
	}
	require.Empty(t, s.Files("out"))
	require.Equal(t, ledger.Counts{Sent: 1, Invalid: 1}, s.Run(d).Counts)
}

func TestADocumentThatWasCancelledUnsentGivesItsIDUp(t *testing.T) {
	s := enginetest.New(t)
	f := s.Flow("name: plain" + checked)
	first := s.Submit(f, "<a><id>7</id><count>1</count><t>1</t></a>")
	s.Admit(first)
	require.NoError(t, first.Cancel(t.Context()))
	require.Equal(t, ack.Complete, s.Run(s.Submit(f, "<a><id>7</id><count>1</count><t>2</t></a>")).Status)
}
