package inspect_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/inspect"
)

import _ "example.com/tranche/internal/builtin"

const numbers = "name: numbers\nread: {transaction: /a/t, key: .}\nmap: {n: {path: ., as: integer}}\ntargets: {out: {dir: '${OUT}', format: json}}"

func TestTheErrorsOfACancelledDocumentIncludeWhatWasNeverMapped(t *testing.T) {
	s := enginetest.New(t)
	d := s.Submit(s.Flow(numbers), "<a><t>1</t><t>x</t><t>3</t><t>4</t></a>")
	s.Admit(d)
	for _, unit := range s.UnitsOf(d)[1:3] {
		s.RunUnit(d, unit)
	}
	live, err := inspect.Acknowledgement(t.Context(), d)
	require.NoError(t, err)
	require.Equal(t, ack.Running, live.Status)

	require.NoError(t, d.Cancel(t.Context()))
	outcomes := map[int64]string{}
	for entry, err := range s.RunSettler(d).Errors {
		require.NoError(t, err)
		outcomes[entry.Number] = entry.Outcome
	}
	require.Equal(t, map[int64]string{1: "failed", 2: "invalid", 4: "failed"}, outcomes)
}

func TestATransactionIsTracedByItsKeyOrItsName(t *testing.T) {
	s := enginetest.New(t)
	d := s.Submit(s.Flow(numbers), "<a><t>5</t><t>7</t></a>")
	s.Run(d)
	for _, wanted := range []string{"7", d.ID + "-2"} {
		var traces []*ack.Trace
		total, err := s.Inspect.Trace(t.Context(), wanted, 10, func(trace *ack.Trace) error {
			traces = append(traces, trace)
			return nil
		})
		require.NoError(t, err)
		require.EqualValues(t, 1, total)
		require.Equal(t, "sent", traces[0].Outcome)
		require.JSONEq(t, `{"n":7}`, traces[0].Deliveries[0].Body)
	}
}
