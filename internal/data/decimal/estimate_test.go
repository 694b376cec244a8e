package decimal_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/decimal"
)

// requireEstimated checks that Estimate reads the text as Parse does, and returns how many notations read it.
func requireEstimated(t *testing.T, text []byte) (read int) {
	text = bytes.TrimSpace(text)
	for _, mark := range []decimal.Notation{decimal.Plain, decimal.Point, decimal.Comma, decimal.Unstated, decimal.Doubtful} {
		value, _, ok := mark.Estimate(text)
		d, err := (mark | decimal.WithCurrency | decimal.NegativeDR).Parse(text)
		if err != nil {
			continue
		}
		read++
		require.True(t, ok && decimal.MayBeAmount(text), "%q in notation %d", text, mark)
		if d.Cmp(decimal.New(9e10, 0)) < 0 && d.Cmp(decimal.New(-9e10, 0)) > 0 {
			off := decimal.New(value, 8).Sub(d)
			require.True(t, off.Cmp(decimal.New(5, 9)) <= 0 && off.Cmp(decimal.New(-5, 9)) >= 0, "%q in notation %d is %d", text, mark, value)
		}
	}
	return read
}

func TestEstimateReadsWhateverParseReads(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := [][]string{
		{"", "", "", "-", "+", "(", "−", "CR ", "dr "},
		{"", "", "", "$", "R$ ", "HK$", "CHF ", "CHF\u00a0", "CHF", "€", "؋", "A"},
		{"", "", "", "-", " "},
		{"", "0", "7", "12", "500", "1,234", "1.234", "1 234", "1'234", "1’234", "1,23,456", "1.234.567", "12345678901234567890"},
		{"", "", ".", ".5", ",5", ".25", ",25", ".125", ",125", ".12345", ".3749999999999", "e3", ".5E-2"},
		{"", "", "", "", "-", ")", " EUR", " €", "$", " CR", "Dr", " cR", "¢"},
	}
	read := 0
	for range 30_000 {
		var text []byte
		for _, choices := range parts {
			text = append(text, choices[random.IntN(len(choices))]...)
		}
		read += requireEstimated(t, text)
	}
	assert.Greater(t, read, 10_000)
}

func TestEstimateTakesNoDatesOrIds(t *testing.T) {
	for _, text := range []string{"", "-", "2027-01-02", "02.01.2027", "1/2/27", "12:30", "A1", "INV-7", "12 PCS", "Ann Lee", "50¢"} {
		_, _, ok := decimal.Unstated.Estimate([]byte(text))
		assert.False(t, ok, text)
	}
}

func FuzzEstimate(f *testing.F) {
	for _, seed := range []string{"($1,234.50)", "1.234,50- €", "CR 5", "EUR 7", "R$ −1,5", "1e5", "500.125"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) { requireEstimated(t, text) })
}
