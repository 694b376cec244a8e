package decimal_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/decimal"
)

// FuzzNotation checks that options only add to what a notation reads, and that no sign is dropped unnoticed.
func FuzzNotation(f *testing.F) {
	for _, seed := range []string{"($1,234.50)", "1.234,50- €", "₹1,23,456.00 Dr", "CR 5", "EUR 7", "R$ −1,5", "1e5"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, mark := range []decimal.Notation{decimal.Point, decimal.Comma, decimal.Unstated, decimal.Doubtful} {
			bare, bareErr := mark.Parse(text)
			signed, signedErr := (mark | decimal.WithCurrency).Parse(text)
			if bareErr == nil {
				require.NoError(t, signedErr)
				require.Equal(t, bare.String(), signed.String())
			} else if signedErr == nil {
				require.NotEmpty(t, decimal.CurrencyOf(text))
			}
		}
	})
}
