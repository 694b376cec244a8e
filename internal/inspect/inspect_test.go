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
		traced, err := s.Inspect.Trace(t.Context(), wanted, 10, func(trace *ack.Trace) error {
			traces = append(traces, trace)
			return nil
		})
		require.NoError(t, err)
		require.EqualValues(t, 1, traced.Total)
		require.Equal(t, "sent", traces[0].Outcome)
		require.JSONEq(t, `{"n":7}`, traces[0].Deliveries[0].Body)
	}
}

func TestTheBeginningOfAKeyIsTracedUnlessAKeyIsExactlyThat(t *testing.T) {
	s := enginetest.New(t)
	s.Admit(s.Submit(s.Flow(numbers), "<a><t>471</t><t>4711</t><t>4712</t><t>147</t></a>"))
	trace := func(text string) (keys []string, traced inspect.Traced) {
		traced, err := s.Inspect.Trace(t.Context(), text, 2, func(trace *ack.Trace) error {
			keys = append(keys, trace.Key)
			return nil
		})
		require.NoError(t, err)
		return keys, traced
	}
	keys, traced := trace("471")
	require.Equal(t, []any{[]string{"471"}, inspect.Traced{Total: 1}}, []any{keys, traced})
	keys, traced = trace("47")
	require.Equal(t, []any{[]string{"471", "4711"}, inspect.Traced{Total: 3, ByBeginning: true}}, []any{keys, traced})
	keys, _ = trace("")
	require.Empty(t, keys)
}
