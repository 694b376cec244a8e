package datatype

import (
	"bytes"
	"cmp"
	"strconv"
)

// decimal is a number as digits, which point into the text that it was read from. It has no leading or trailing zeros,
// and zero is not negative.
type decimal struct {
	negative        bool
	whole, fraction []byte
}

// skipDigits returns the position of the first byte from i on that is not a digit.
func skipDigits(text []byte, i int) int {
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return i
}

func trimFraction(digits []byte) []byte {
	for len(digits) > 0 && digits[len(digits)-1] == '0' {
		digits = digits[:len(digits)-1]
	}
	return digits
}

func (d *decimal) parse(text []byte, integer bool) bool {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		d.negative = text[0] == '-'
		text = text[1:]
	}
	point := skipDigits(text, 0)
	if point < len(text) {
		if integer || text[point] != '.' || len(text) == 1 || skipDigits(text, point+1) < len(text) {
			return false
		}
		d.fraction = trimFraction(text[point+1:])
	}
	first := 0
	for first < point && text[first] == '0' {
		first++
	}
	d.whole = text[first:point]
	d.negative = d.negative && len(d.whole)+len(d.fraction) > 0
	return len(text) > 0
}

func (d *decimal) compare(e *decimal) order {
	sign := 1
	if d.negative == e.negative {
		sign = cmp.Compare(len(d.whole), len(e.whole))
		if sign == 0 {
			sign = bytes.Compare(d.whole, e.whole)
			if sign == 0 {
				sign = bytes.Compare(d.fraction, e.fraction)
			}
		}
	}
	if d.negative {
		sign = -sign
	}
	return orderOf(sign)
}

func (t *Type) checkDecimal(text []byte) error {
	var d decimal
	if !d.parse(text, t.integer) {
		return t.malformed
	}
	if t.fractionDigits.err != nil && len(d.fraction) > t.fractionDigits.n {
		return t.fractionDigits.err
	}
	if t.totalDigits.err != nil && len(d.whole)+len(d.fraction) > t.totalDigits.n {
		return t.totalDigits.err
	}
	for i := range t.bounds {
		b := &t.bounds[i]
		if d.compare(&b.number)&b.allowed == 0 {
			return b.err
		}
	}
	return nil
}

func isFloat(text []byte) bool {
	if string(text) == "INF" || string(text) == "-INF" || string(text) == "NaN" {
		return true
	}
	var mantissa, exponent decimal
	e := bytes.IndexAny(text, "eE")
	if e >= 0 {
		return mantissa.parse(text[:e], false) && exponent.parse(text[e+1:], true)
	}
	return mantissa.parse(text, false)
}

func parseFloat(k kind, text []byte) float64 {
	bits := 64
	if k == kindFloat {
		bits = 32
	}
	value, _ := strconv.ParseFloat(string(text), bits) // out of range gives the infinity that XSD wants
	return value
}
