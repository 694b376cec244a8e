package sample_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/sample"
)

func TestExpectedRecordsAreTheValidStatements(t *testing.T) {
	var document, records bytes.Buffer
	require.NoError(t, sample.Statements{Count: 40, Invalid: []int{1}, Seed: 3}.Write(&document, &records))

	type statement struct {
		ID    string `xml:"StatementHeader>StatementID"`
		Date  string `xml:"StatementHeader>IssueDate"`
		Buyer string `xml:"StatementHeader>Buyer"`
		Lines []struct {
			Number      int `xml:"DeliveryIdentification>BuyerLineItemNumber"`
			Description string
			Amount      json.Number
		} `xml:"StatementDetail"`
		Total json.Number `xml:"StatementSummary>TotalAmount"`
	}
	var batch struct{ Statement []statement }
	require.NoError(t, xml.Unmarshal(document.Bytes(), &batch))
	var expected []statement
	for line := range bytes.Lines(records.Bytes()) {
		var s statement
		require.NoError(t, json.Unmarshal(line, &s))
		expected = append(expected, s)
	}
	require.Len(t, expected, 39)
	require.Equal(t, batch.Statement[1:], expected)
}

func xmllint(t *testing.T, schema string, document *bytes.Buffer) (string, error) {
	command := exec.Command(testkit.Program(t, "xmllint"), "--noout", "--nonet", "--schema", schema, "-")
	command.Stdin = document
	out, err := command.CombinedOutput()
	return string(out), err
}

func TestStatementsFitTheirSchemaUnlessSpoilt(t *testing.T) {
	schema := filepath.Join(testkit.Root(), "examples", "statements", "statements.xsd")
	var valid, spoilt bytes.Buffer
	require.NoError(t, sample.Statements{Count: 40}.Write(&valid, nil))
	out, err := xmllint(t, schema, &valid)
	require.NoError(t, err, out)

	require.NoError(t, sample.Statements{Count: 3, Invalid: []int{2}}.Write(&spoilt, nil))
	out, err = xmllint(t, schema, &spoilt)
	require.Error(t, err)
	require.Contains(t, out, "StatementtYpe")
}

func TestPaymentsFitThePublishedSchema(t *testing.T) {
	var document, rows bytes.Buffer
	require.NoError(t, sample.Payments{Count: 1001}.Write(&document, &rows))
	require.Equal(t, 1+1001, bytes.Count(rows.Bytes(), []byte("\n")))
	out, err := xmllint(t, testkit.Shared(t, "flows/payments/pain.001.001.03.xsd"), &document)
	require.NoError(t, err, out)
}
