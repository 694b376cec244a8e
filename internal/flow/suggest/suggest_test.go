package suggest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/tranche/internal/flow/suggest"
)

func TestSlips(t *testing.T) {
	for _, pair := range [][2]string{{"Amount", "amount"}, {"Amount", "Amuont"}, {"Amount", "AMONT"}, {"item", "iten"}, {"cur", "@cur"}, {"ID", "id"}, {"Größe", "Gröse"}} {
		assert.True(t, suggest.IsSlip(pair[0], pair[1]), pair)
	}
	for _, pair := range [][2]string{{"Amount", "Amount"}, {"Dbtr", "Cdtr"}, {"Line1", "Line2"}, {"Line", "Line2"}, {"Id", "Cd"}, {"a", "b"}, {"Net", "Vat"},
		{"Rate", "Date"}, {"Ustrd", "Strd"}, {"E1EDKT1", "E1EDK01"}, {"", "a"}} {
		assert.False(t, suggest.IsSlip(pair[0], pair[1]), pair)
	}
}

func TestTheOtherPartyIsNeverSuggested(t *testing.T) {
	creditor := []string{"Cdtr", "CdtrAcct", "CdtrAgt", "CdtrAgtAcct", "UltmtCdtr", "Creditor", "Export"}
	for _, name := range []string{"Dbtr", "DbtrAcct", "DbtrAgt", "DbtrAgtAcct", "UltmtDbtr", "Debtor", "Import"} {
		assert.Empty(t, suggest.Closest(name, creditor), name)
	}
	assert.Equal(t, "CdtrAcct", suggest.Closest("CdrtAcct", creditor))
}
