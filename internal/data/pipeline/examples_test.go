package pipeline_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/format/xml/xsd"
	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/sample"
)

const declaration = `<?xml version="1.0" encoding="UTF-8"?>` + "\n"

func TestStatementsGiveTheExpectedRecords(t *testing.T) {
	input, expected := generate(t, sample.Statements{Count: 3000, Invalid: []int{146}})
	j := compile(t, example(t, "flow.yaml"))
	r := j.Run(input)
	require.Equal(t, pipeline.Summary{Stated: new(int64(3000)), Actual: 3000}, r.Summary)
	require.Greater(t, len(r.Units), 5)
	same(t, expected, r.Output())
	same(t, expected, j.MapAll(r.Document, false).Output())

	require.Len(t, r.Problems, 1)
	require.Equal(t, sample.StatementKey(146), r.Keys[145])
	line := int64(strings.Count(input[:strings.Index(input, "<StatementtYpe")], "\n") + 1)
	var found []string
	for _, p := range r.Problems[146] {
		require.Equal(t, line, p.Line)
		found = append(found, p.Code+" "+p.Path)
	}
	require.ElementsMatch(t, []string{
		"missing /StatementHeader/StatementType", "undefined /StatementHeader/StatementtYpe",
		"missing /StatementHeader/PurposeCoded", "undefined /StatementHeader/PurposecOded",
	}, found)
}

func TestCorrectedRejectGoesThroughAlone(t *testing.T) {
	input, _ := generate(t, sample.Statements{Count: 218, Invalid: []int{146}})
	_, clean := generate(t, sample.Statements{Count: 218})
	j := compile(t, example(t, "flow.yaml"))
	reject := j.Run(input).Reject(146)
	require.Len(t, j.Run(reject).Problems, 1)

	r := j.Run(strings.NewReplacer("StatementtYpe", "StatementType", "PurposecOded", "PurposeCoded").Replace(reject))
	require.Equal(t, pipeline.Summary{Stated: new(int64(1)), Actual: 1}, r.Summary)
	require.Equal(t, strings.SplitAfter(clean, "\n")[145], r.Output())
}

func TestExchangeWrapsEachStatement(t *testing.T) {
	input, _ := generate(t, sample.Statements{Count: 3})
	messages := compile(t, example(t, "exchange.yaml")).Run(input).Messages(0)
	require.Len(t, messages, 3)
	require.Contains(t, messages[1], `<Envelope><Header><Sender>ST_999</Sender><Reference>doc-2</Reference></Header><Body><Statement xmlns="urn:example:statements" currency="EUR">`)
	require.Contains(t, messages[1], "<StatementID>"+sample.StatementKey(2)+"</StatementID>")
}

func shared(t testing.TB, name string) string {
	data, err := os.ReadFile(testkit.Shared(t, "flows/payments/"+name))
	require.NoError(t, err)
	return string(data)
}

func paymentsJob(t testing.TB) *job {
	return compile(t, shared(t, "flow.yaml"), "pain.001.001.03.xsd", shared(t, "pain.001.001.03.xsd"))
}

func TestRealPaymentFile(t *testing.T) {
	j := paymentsJob(t)
	r := j.Run(shared(t, "payments.xml"))
	require.Equal(t, []string{"/Document/CstmrCdtTrfInitn/GrpHdr/NbOfTxs on line 9 states a count of 2, but the document holds 4"}, r.Mismatches)
	require.Empty(t, r.Problems)
	require.Contains(t, r.Output(), "1,Acme Corp,PaymentID4321,Green Energy,EUR,300")

	schema, err := xsd.Load("pain.001.001.03.xsd", j.Flow.Files.Read)
	require.NoError(t, err)
	files := r.Messages(1)
	require.Len(t, files, 2)
	for i, count := range []int64{3, 1} {
		problems, err := xsd.Check(schema, strings.NewReader(files[i]))
		require.NoError(t, err)
		require.Empty(t, problems)
		require.Contains(t, files[i], fmt.Sprintf("<MsgId>1-%d</MsgId>", i+1))
		require.Equal(t, pipeline.Summary{Stated: &count, Actual: count}, j.Run(files[i]).Summary)
	}
}

func TestPrefixedPayments(t *testing.T) {
	input, expected := generate(t, sample.Payments{Count: 2500})
	r := paymentsJob(t).Run(input)
	require.Empty(t, r.Mismatches)
	same(t, expected, strings.ReplaceAll(r.Output(), "\r\n", "\n"))
}
