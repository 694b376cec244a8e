package decimal

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// eachText visits every text of up to some pieces.
func eachText(pieces []string, most int, start string, visit func(text []byte)) {
	for _, piece := range pieces {
		visit([]byte(start + piece))
		if most > 1 {
			eachText(pieces, most-1, start+piece, visit)
		}
	}
}

func TestUngroupedNumbersReadAsInFull(t *testing.T) {
	taken := 0
	eachText(strings.Fields("0 7 12 . , -"), 5, "", func(text []byte) {
		for _, mark := range []Notation{Point, Comma, Unstated, Doubtful} {
			quick, ok := parseUngrouped(text, mark)
			if !ok {
				continue
			}
			taken++
			full, err := parseMarked(append([]byte(" "), text...), mark) // the space keeps it from the short way
			require.NoError(t, err, "%s", text)
			require.Equal(t, full.String(), quick.String(), "%s", text)
		}
	})
	require.Greater(t, taken, 1000)
}

func TestNoAmountIsRuledOutByItsBytes(t *testing.T) {
	amounts := 0
	eachText([]string{"1", ".", "-", " ", "e", "CR", "dr", "R", "$", "€", "USD", "F"}, 4, "", func(text []byte) {
		if _, err := (Unstated | WithCurrency | NegativeDR).Parse(text); err != nil {
			return
		}
		amounts++
		require.True(t, hasBytesOfAmount(text), "%s", text)
		if _, err := (Unstated | NegativeDR).Parse(text); err != nil {
			require.NotEmpty(t, CurrencyOf(text), "%s", text)
		}
	})
	require.Greater(t, amounts, 100)
}
