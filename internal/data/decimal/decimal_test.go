package decimal_test

import (
	"encoding/json"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/decimal"
)

func parse(t *testing.T, text string) decimal.Decimal {
	d, err := decimal.Parse([]byte(text))
	require.NoError(t, err, text)
	return d
}

func rational(d decimal.Decimal) *big.Rat {
	r, _ := new(big.Rat).SetString(d.String())
	return r
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"1.50": "1.50", " +007.5\n": "7.5", "-.05": "-0.05", "5.": "5", "-0.0": "0.0", "1.5E3": "1500", "15e-3": "0.015",
		"-9223372036854775808": "-9223372036854775808", "0.00000000000000000000001": "0.00000000000000000000001",
	} {
		assert.Equal(t, want, parse(t, text).String())
	}
	for _, text := range []string{"", "-", ".", "1.2.3", "1,5", "1e", "e1", "NaN", "0x10", "1_0", "1e1_0", "--1", "1 2"} {
		_, err := decimal.Parse([]byte(text))
		assert.ErrorIs(t, err, decimal.ErrSyntax, text)
	}
	for _, text := range []string{"1e201", "1e-99999999999", strings.Repeat("9", 1<<20)} {
		_, err := decimal.Parse([]byte(text))
		assert.ErrorIs(t, err, decimal.ErrRange)
	}
}

func TestNotations(t *testing.T) {
	notations := []decimal.Notation{decimal.Point, decimal.Comma, decimal.Unstated, decimal.Doubtful}
	for text, want := range map[string]string{
		"1.234,50": "? 1234.50 1234.50 1234.50", "1,234.50": "1234.50 ? 1234.50 1234.50", "1.234": "1.234 1234 1.234 ?", "1,234": "1234 1.234 ? ?",
		"12,5": "? 12.5 12.5 12.5", "0,125": "? 0.125 0.125 0.125", "-1 234": "-1234 -1234 -1234 -1234", "1'234.5": "1234.5 ? 1234.5 1234.5", "1,2,3": "? ? ? ?",
	} {
		var got []string
		for _, n := range notations {
			if d, err := n.Parse([]byte(text)); err != nil {
				got = append(got, "?")
			} else {
				got = append(got, d.String())
			}
		}
		assert.Equal(t, want, strings.Join(got, " "), text)
	}
}

func TestArithmeticAgreesWithRationals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() decimal.Decimal {
		edges := []int64{0, 1<<63 - 1, -1 << 63, random.Int64() >> random.IntN(63), -random.Int64() >> random.IntN(63), 25}
		d := decimal.New(edges[random.IntN(len(edges))], random.IntN(22))
		if random.IntN(4) == 0 {
			return d.Add(d).Add(d)
		}
		return d
	}
	for range 5000 {
		a := draw()
		b := draw()
		scale := random.IntN(24)
		x := rational(a)
		y := rational(b)
		require.Zero(t, rational(a.Add(b)).Cmp(new(big.Rat).Add(x, y)), "%v + %v", a, b)
		require.Equal(t, x.Cmp(y), a.Cmp(b), "%v, %v", a, b)
		product, err := a.Mul(b)
		require.NoError(t, err)
		require.Zero(t, rational(product).Cmp(new(big.Rat).Mul(x, y)), "%v * %v", a, b)
		require.Equal(t, parse(t, x.FloatString(scale)).String(), a.Round(scale).String())
		quotient, err := a.Div(b)
		if b.Sign() == 0 {
			require.ErrorIs(t, err, decimal.ErrDivideZero)
			continue
		}
		require.NoError(t, err)
		miss := new(big.Rat).Sub(new(big.Rat).Mul(rational(quotient), y), x)
		require.LessOrEqual(t, miss.Abs(miss).Cmp(new(big.Rat).Mul(new(big.Rat).Abs(x), rational(decimal.New(1, 33)))), 0, "%v / %v", a, b)
	}
}

func TestSmallValuesDoNotAllocate(t *testing.T) {
	text := []byte("1.234,5")
	out := make([]byte, 0, 40)
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		d, _ := decimal.Comma.Parse(text)
		out = d.Add(decimal.New(5, 3)).Round(2).Append(out[:0])
	}))
	assert.Equal(t, "1234.51", string(out))
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"1.50", "-0", "1e5", "1.234,5", "123456789012345678901.5"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		_, _ = decimal.Doubtful.Parse(text)
		d, err := decimal.Parse(text)
		if decimal.IsPlain(text) {
			require.Equal(t, string(text), d.String())
		}
		if err == nil {
			require.True(t, json.Valid(d.Append(nil)))
			want, _ := new(big.Rat).SetString(strings.TrimSpace(string(text)))
			require.Zero(t, want.Cmp(rational(d)))
		}
	})
}

func TestALongQuotientThatComesOutEvenIsExact(t *testing.T) {
	for _, dividend := range []string{"1", strings.Repeat("1", 40), "0." + strings.Repeat("7", 33)} {
		for _, divisor := range []string{"8", "0.0625", "1180591620717411303424"} {
			a, b := parse(t, dividend), parse(t, divisor)
			quotient, err := a.Div(b)
			require.NoError(t, err)
			require.Equal(t, new(big.Rat).Quo(rational(a), rational(b)), rational(quotient), "%s / %s", a, b)
		}
	}
}
