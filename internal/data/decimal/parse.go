package decimal

import (
	"bytes"
	"errors"
	"strconv"

	"github.com/cockroachdb/apd/v3"
)

// ErrSyntax is the error for a text that is no number. Like ErrRange, it reads well after the quoted text.
var ErrSyntax = errors.New("is not a number")

// Parse reads a number such as -12.50, +007.5, .5 or 1e5, with any white space around it.
func Parse(text []byte) (Decimal, error) {
	text = bytes.TrimSpace(text)
	negative := len(text) > 0 && text[0] == '-'
	if negative || len(text) > 0 && text[0] == '+' {
		text = text[1:]
	}
	var coefficient int64
	digits := 0
	point := -1
	end := 0
	for ; end < len(text); end++ {
		c := text[end] - '0'
		if c <= 9 {
			coefficient = coefficient*10 + int64(c)
			digits++
		} else if text[end] == '.' && point < 0 {
			point = digits
		} else {
			break
		}
	}
	if digits == 0 {
		return Decimal{}, ErrSyntax
	}
	scale := 0
	if point >= 0 {
		scale = digits - point
	}
	d := Decimal{coefficient: coefficient, scale: int32(scale)}
	if digits > smallDigits || end < len(text) {
		var err error
		d, err = parseLong(text[:end], text[end:], scale)
		if err != nil {
			return Decimal{}, err
		}
	}
	if negative {
		d = d.Neg()
	}
	return d, nil
}

// parseLong is the slow path of Parse, for a number with an exponent or too many digits for an int64.
func parseLong(mantissa, exponent []byte, scale int) (Decimal, error) {
	if len(exponent) > 0 {
		power, err := strconv.ParseInt(string(exponent[1:]), 10, 16)
		if exponent[0]|0x20 != 'e' || errors.Is(err, strconv.ErrSyntax) {
			return Decimal{}, ErrSyntax
		}
		scale -= int(power)
	}
	if len(mantissa) > 2*MaxDigits+1 || max(scale, -scale) > MaxDigits {
		return Decimal{}, ErrRange
	}
	coefficient, _ := new(apd.BigInt).SetString(string(bytes.Replace(mantissa, []byte("."), nil, 1)), 10)
	return fromBig(coefficient, int32(scale)).bounded()
}

// IsPlain reports whether text is a number spelt just as Append would spell it.
func IsPlain(text []byte) bool {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > MaxDigits || text[0] == '0' && len(text) > 1 && text[1] != '.' {
		return false
	}
	point := false
	nonzero := byte(0)
	for i, c := range text {
		c -= '0'
		if c <= 9 {
			nonzero |= c
		} else if text[i] != '.' || point || i == 0 || i == len(text)-1 {
			return false
		} else {
			point = true
		}
	}
	return !negative || nonzero != 0
}
