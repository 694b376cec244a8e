// Package decimal is exact decimal arithmetic. No value passes through a float, and a value keeps its scale, so 1.50
// stays 1.50. Values of up to 18 digits are parsed, added, compared and written without allocation.
package decimal

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"

	"github.com/cockroachdb/apd/v3"
)

const (
	// MaxDigits bounds the digits of a parsed number or a product, on each side of the point.
	MaxDigits = 200
	// QuotientDigits is the number of significant digits in a quotient that does not come out even.
	QuotientDigits = 34

	// smallDigits is the most digits that always fit in an int64.
	smallDigits = 18
)

// These are the errors of arithmetic.
var (
	ErrRange      = fmt.Errorf("has more than %d digits before or after the point", MaxDigits)
	ErrDivideZero = errors.New("division by zero")
)

var powers = [smallDigits + 1]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// Decimal is an immutable number: a coefficient divided by ten to the power of a scale. The zero value is 0.
type Decimal struct {
	coefficient int64
	scale       int32       // the number of digits after the point
	big         *apd.BigInt // takes the place of coefficient if that does not fit in an int64
}

// New returns coefficient divided by ten to the power of scale, which must not be negative.
func New(coefficient int64, scale int) Decimal {
	if coefficient == math.MinInt64 {
		return Decimal{scale: int32(scale), big: apd.NewBigInt(coefficient)}
	}
	return Decimal{coefficient: coefficient, scale: int32(scale)}
}

// fromBig is New for a coefficient of any size, and for a scale that may be negative.
func fromBig(coefficient *apd.BigInt, scale int32) Decimal {
	if scale < 0 {
		coefficient = new(apd.BigInt).Mul(coefficient, bigPower(-scale))
		scale = 0
	}
	if coefficient.IsInt64() {
		return New(coefficient.Int64(), int(scale))
	}
	return Decimal{scale: scale, big: coefficient}
}

func bigPower(n int32) *apd.BigInt {
	return new(apd.BigInt).Exp(apd.NewBigInt(10), apd.NewBigInt(int64(n)), nil)
}

// bigAt returns the coefficient that d has at a scale no less than its own. The caller may change it.
func (d Decimal) bigAt(scale int32) *apd.BigInt {
	coefficient := d.big
	if coefficient == nil {
		coefficient = apd.NewBigInt(d.coefficient)
	}
	return new(apd.BigInt).Mul(coefficient, bigPower(scale-d.scale))
}

// smallAt is bigAt without allocation. It reports whether the coefficient fits in an int64.
func (d Decimal) smallAt(scale int32) (int64, bool) {
	if d.big != nil || scale-d.scale > smallDigits {
		return 0, false
	}
	if scale == d.scale {
		return d.coefficient, true
	}
	return multiply(d.coefficient, powers[scale-d.scale])
}

// multiply returns a*b, and whether that fits in an int64.
func multiply(a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(max(a, -a)), uint64(max(b, -b)))
	return a * b, high == 0 && low <= math.MaxInt64
}

// Scale is the number of digits after the point.
func (d Decimal) Scale() int { return int(d.scale) }

// Sign is -1, 0 or 1.
func (d Decimal) Sign() int {
	if d.big != nil {
		return d.big.Sign()
	}
	return cmp.Compare(d.coefficient, 0)
}

// Neg returns -d.
func (d Decimal) Neg() Decimal {
	if d.big != nil {
		return fromBig(new(apd.BigInt).Neg(d.big), d.scale)
	}
	return Decimal{coefficient: -d.coefficient, scale: d.scale}
}

// Add returns d+e, with the larger scale.
func (d Decimal) Add(e Decimal) Decimal {
	scale := max(d.scale, e.scale)
	a, fitsA := d.smallAt(scale)
	b, fitsB := e.smallAt(scale)
	small := a + b
	if fitsA && fitsB && (small > a) == (b > 0) { // The last test fails if the sum has overflowed.
		return New(small, int(scale))
	}
	sum := d.bigAt(scale)
	return fromBig(sum.Add(sum, e.bigAt(scale)), scale)
}

// Sub returns d-e, with the larger scale.
func (d Decimal) Sub(e Decimal) Decimal { return d.Add(e.Neg()) }

// Cmp compares by value, so 2.5 equals 2.50.
func (d Decimal) Cmp(e Decimal) int { return d.Sub(e).Sign() }

// Mul returns d*e, with the sum of the scales.
func (d Decimal) Mul(e Decimal) (Decimal, error) {
	scale := d.scale + e.scale
	small, fits := multiply(d.coefficient, e.coefficient)
	if fits && d.big == nil && e.big == nil {
		return New(small, int(scale)).bounded()
	}
	product := d.bigAt(d.scale)
	return fromBig(product.Mul(product, e.bigAt(e.scale)), scale).bounded()
}

// bounded returns d, or ErrRange if it has too many digits.
func (d Decimal) bounded() (Decimal, error) {
	if d.scale > MaxDigits || d.big != nil && apd.NumDigits(d.big)-int64(d.scale) > MaxDigits {
		return Decimal{}, ErrRange
	}
	return d, nil
}

// Div returns d/e. It is exact if the division comes out even, and otherwise has QuotientDigits significant digits. Its
// scale is at least d's less e's, so 5.00/2 is 2.50.
func (d Decimal) Div(e Decimal) (Decimal, error) {
	if e.Sign() == 0 {
		return Decimal{}, ErrDivideZero
	}
	// Most quotients come out even after a few more digits, which needs no big numbers.
	if e.big == nil {
		for extra := max(e.scale-d.scale, 0); ; extra++ {
			a, fits := d.smallAt(d.scale + extra)
			if !fits {
				break
			}
			if a%e.coefficient == 0 {
				return New(a/e.coefficient, int(d.scale+extra-e.scale)).bounded()
			}
		}
	}
	a := apd.NewWithBigInt(d.bigAt(d.scale), -d.scale)
	b := apd.NewWithBigInt(e.bigAt(e.scale), -e.scale)
	var q apd.Decimal
	rounded := uint32(max(a.NumDigits(), QuotientDigits))
	// A quotient that comes out even has at most three more digits than d for each digit of e.
	even := max(uint32(a.NumDigits()+3*b.NumDigits()), rounded)
	outcome, err := apd.BaseContext.WithPrecision(even).Quo(&q, a, b)
	if outcome.Inexact() && even > rounded {
		_, err = apd.BaseContext.WithPrecision(rounded).Quo(&q, a, b)
	}
	if err != nil {
		return Decimal{}, ErrRange
	}
	q.Reduce(&q)
	if q.Negative {
		q.Coeff.Neg(&q.Coeff)
	}
	quotient := fromBig(&q.Coeff, -q.Exponent)
	return quotient.Round(int(max(quotient.scale, d.scale-e.scale))).bounded()
}

// Mod returns what is left of d after taking out e a whole number of times. It has d's sign.
func (d Decimal) Mod(e Decimal) (Decimal, error) {
	if e.Sign() == 0 {
		return Decimal{}, ErrDivideZero
	}
	scale := max(d.scale, e.scale)
	rest := d.bigAt(scale)
	return fromBig(rest.Rem(rest, e.bigAt(scale)), scale), nil
}

// Truncate returns d with exactly scale decimals, dropping any others.
func (d Decimal) Truncate(scale int) Decimal {
	to := int32(scale)
	if to >= d.scale {
		coefficient, fits := d.smallAt(to)
		if fits {
			return New(coefficient, scale)
		}
		return fromBig(d.bigAt(to), to)
	}
	if d.big == nil && d.scale-to <= smallDigits {
		return New(d.coefficient/powers[d.scale-to], scale)
	}
	coefficient := d.bigAt(d.scale)
	return fromBig(coefficient.Quo(coefficient, bigPower(d.scale-to)), to)
}

// Round returns d with exactly scale decimals. A half goes away from zero.
func (d Decimal) Round(scale int) Decimal {
	if scale < d.Scale() {
		d = d.Add(New(5*int64(d.Sign()), scale+1))
	}
	return d.Truncate(scale)
}

// Rescale returns d with exactly scale decimals, and whether that is the same value.
func (d Decimal) Rescale(scale int) (Decimal, bool) {
	rescaled := d.Truncate(scale)
	return rescaled, scale >= d.Scale() || rescaled.Cmp(d) == 0
}

// Shift moves the point left, as for a column with implied decimals: 150 shifted by 2 is 1.50.
func (d Decimal) Shift(places int) Decimal {
	d.scale += int32(places)
	return d
}

// Int64 returns d if it is a whole number that fits.
func (d Decimal) Int64() (int64, bool) {
	whole, exact := d.Rescale(0)
	return whole.coefficient, exact && whole.big == nil
}

// Append writes d as a plain number that is also valid JSON: no exponent, plus sign or leading zeros.
func (d Decimal) Append(out []byte) []byte {
	if d.Sign() < 0 {
		out = append(out, '-')
		d = d.Neg()
	}
	start := len(out)
	if d.big != nil {
		out = d.big.Append(out, 10)
	} else {
		out = strconv.AppendInt(out, d.coefficient, 10)
	}
	if d.scale == 0 {
		return out
	}
	for len(out)-start <= d.Scale() {
		out = insert(out, start, '0')
	}
	return insert(out, len(out)-d.Scale(), '.')
}

func insert(out []byte, at int, c byte) []byte {
	out = append(out, 0)
	copy(out[at+1:], out[at:])
	out[at] = c
	return out
}

func (d Decimal) String() string { return string(d.Append(nil)) }

// MarshalText is Append, so that JSON holds a Decimal as a string.
func (d Decimal) MarshalText() ([]byte, error) { return d.Append(nil), nil }

// UnmarshalText is Parse.
func (d *Decimal) UnmarshalText(text []byte) (err error) {
	*d, err = Parse(text)
	return err
}
