package decimal

import "github.com/cockroachdb/apd/v3"

const estimateDecimals = 8

// Unit is what Estimate returns for the number 1. Estimates are whole hundred-millionths.
const Unit = 100_000_000

// Estimate reads an amount quickly and leniently. It serves only to notice that one amount is the sum of others, as in
// a row of totals, and no result of it is ever sent. It also reports whether the amount has decimals.
//
// It reads whatever Parse reads under any options, and with either decimal mark. A mark that could be read in two ways,
// as in 1.234, is taken to group thousands. The value is rounded to a multiple of 1/Unit. One that is too large wraps
// around, but so do its sums, which therefore still match. The text must have no space around it.
func (n Notation) Estimate(text []byte) (value int64, fraction, ok bool) {
	digits := text
	negative := len(digits) > 0 && digits[0] == '-'
	if negative {
		digits = digits[1:]
	}
	if len(digits) > 1 && digits[0] == '$' {
		digits = digits[1:]
	}
	// The usual amount is read here, in one pass. Its last mark is the decimal one, unless three digits follow it.
	mark := -1
	end := 0
	for ; end < len(digits); end++ {
		c := digits[end]
		if c-'0' <= 9 {
			value = value*10 + int64(c-'0')
			continue
		}
		if c != '.' && c != ',' || end == 0 || mark >= 0 && end-mark != 4 {
			break
		}
		mark = end
	}
	decimals := 0
	if mark >= 0 {
		decimals = end - mark - 1
	}
	rest := digits[end:]
	switch {
	case end == 0:
	case (len(rest) == 0 || string(rest) == " €") && decimals != 3 && decimals <= estimateDecimals:
		if negative {
			value = -value
		}
		return value * powers[estimateDecimals-decimals], decimals > 0, true
	case len(rest) > 1 && rest[1]-'0' <= 9:
		// Dates and times are common, so they are ruled out here, before the slow path.
		c := rest[0]
		if !betweenDigits[c] || c == '.' && digits[mark] == '.' {
			return 0, false, false
		}
	}
	return n.estimateInFull(text)
}

// betweenDigits has the single bytes that a number may have between two digits.
var betweenDigits = [256]bool{'.': true, ',': true, ' ': true, '\'': true, 'e': true, 'E': true}

// estimateInFull is the slow path of Estimate.
func (n Notation) estimateInFull(text []byte) (value int64, fraction, ok bool) {
	const options = WithCurrency | NegativeDR
	if !MayBeAmount(text) || !mayEndAmount(text) || !hasBytesOfAmount(text) {
		return 0, false, false
	}
	d, err := (max(n.Mark(), Point) | options).Parse(text)
	if err == ErrMark {
		// Of the two readings, the one that groups thousands has no decimals.
		d, err = (Point | options).Parse(text)
		comma, commaErr := (Comma | options).Parse(text)
		if commaErr == nil && (err != nil || comma.scale < d.scale) {
			d = comma
			err = nil
		}
	}
	if err != nil {
		return 0, false, false
	}
	return d.units(), d.scale > 0, true
}

// units returns d times Unit, rounded, and wrapped around to fit an int64.
func (d Decimal) units() int64 {
	if d.big == nil && d.scale <= estimateDecimals {
		return d.coefficient * powers[estimateDecimals-d.scale]
	}
	coefficient := d.big
	if coefficient == nil {
		coefficient = apd.NewBigInt(d.coefficient)
	}
	divisor := bigPower(d.scale)
	units := new(apd.BigInt).Abs(coefficient)
	units.Mul(units, apd.NewBigInt(Unit))
	units.Add(units, new(apd.BigInt).Rsh(divisor, 1))
	units.Quo(units, divisor)
	units.And(units, new(apd.BigInt).SetUint64(1<<64-1))
	return int64(units.Uint64()) * int64(coefficient.Sign())
}

// MayBeAmount is a quick test that rules out nearly all words and codes. An amount can begin with letters only if there
// are at most three, followed by a currency symbol or a space, as in USD 5 or HK$5. The text must have no space before
// it.
func MayBeAmount(text []byte) bool {
	return len(text) > 0 && (!isLetter(text[0]) || len(text) > 2 && (endsLetters[text[1]] || endsLetters[text[2]] ||
		len(text) > 3 && text[1] <= 'Z' && endsLetters[text[3]]))
}

// endsLetters has the bytes that white space and currency symbols begin with.
var endsLetters = func() (set [256]bool) {
	for c := range set {
		set[c] = c <= ' ' || c == '$' || c >= 0xC2 && c != 0xC3 // C3 begins the accented letters
	}
	return set
}()

// mayEndAmount reports whether any letters at the end may be CR, DR or a currency's code.
func mayEndAmount(text []byte) bool {
	last := text[len(text)-1]
	return !isLetter(last) || last == 'r' || isCapital(last)
}

func isLetter(c byte) bool { return isCapital(c &^ ' ') }

// These are the kinds of bytes that show whether a text can be an amount.
const (
	digitByte = 1 << iota
	// signByte is white space, or may begin a currency symbol. Every amount with a currency sign has one.
	signByte
	// sideByte is a letter of CR or DR, and wordByte any other but that of an exponent.
	sideByte
	wordByte
)

var byteKinds = func() (kinds [256]uint8) {
	for i := range kinds {
		switch c := byte(i); {
		case c-'0' <= 9:
			kinds[c] = digitByte
		case endsLetters[c]:
			kinds[c] = signByte
		case c|' ' == 'c' || c|' ' == 'd' || c|' ' == 'r':
			kinds[c] = sideByte
		case isLetter(c) && c|' ' != 'e':
			kinds[c] = wordByte
		}
	}
	return kinds
}()

func kindsOfBytes(text []byte) (kinds uint8) {
	for _, c := range text {
		kinds |= byteKinds[c]
	}
	return kinds
}

// hasBytesOfAmount rules out words without digits, and ids such as 3F9A: their letters can be no currency sign.
func hasBytesOfAmount(text []byte) bool {
	kinds := kindsOfBytes(text)
	if text[len(text)-1]|' ' == 'r' {
		kinds &^= sideByte
	}
	return kinds&digitByte != 0 && (kinds == digitByte || kinds&signByte != 0)
}
