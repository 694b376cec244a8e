package decimal

import (
	"bytes"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
)

// These errors are for numbers that another notation would read. Each reads well after the quoted number.
var (
	ErrMark     = errors.New("is not a number with the expected decimal mark; set read.csv.decimal to the file's mark, \",\" or \".\"")
	ErrCurrency = errors.New("has a currency sign, and its transaction has one in a column where the file has several; to read the numbers without their signs, set read.csv.currency to any")
	ErrSide     = errors.New("is marked CR or DR; set read.csv.negative to the one that marks amounts below zero")
)

// Notation is how a document spells its numbers: one of the marks, with any of the options.
type Notation uint8

// These say which character is the decimal mark.
const (
	// Plain is Parse's notation, with no grouping: that of XML and JSON.
	Plain Notation = iota
	// Point is 1,234.50.
	Point
	// Comma is 1.234,50.
	Comma
	// Unstated is Plain, and also any Point or Comma number that can be read only one way.
	Unstated
	// Doubtful accepts only a number that can be read in just one way, so not 1.234. It is for files whose decimal mark
	// may well be a comma.
	Doubtful
)

// These options can be added to a mark with |.
const (
	// WithCurrency allows a currency sign before or after the digits.
	WithCurrency Notation = 8 << iota
	// NegativeCR and NegativeDR allow CR and DR before or after a number, and say which of them is below zero.
	NegativeCR
	NegativeDR
)

// Mark is the notation without its options.
func (n Notation) Mark() Notation { return n & (WithCurrency - 1) }

// WithMark is the notation with another mark.
func (n Notation) WithMark(mark Notation) Notation { return n - n.Mark() + mark }

// Parse reads a number in the notation. Thousands may also be grouped by spaces or apostrophes, or in the Indian way as
// in 12,34,567. A negative number may be written 1- or (1).
func (n Notation) Parse(text []byte) (Decimal, error) {
	d, err := parseMarked(text, n.Mark())
	if n == Plain || err == nil || !errors.Is(err, ErrSyntax) {
		return d, err
	}
	var buffer [48]byte
	text, side := cutCreditDebit(bytes.TrimSpace(text))
	sign := findCurrency(text)
	d, err = parseMarked(appendWithout(buffer[:0], text, sign), n.Mark())
	switch {
	case err != nil:
		return Decimal{}, err
	case side != 0 && d.Cmp(Decimal{}) < 0:
		return Decimal{}, ErrSyntax
	case sign != nil && n&WithCurrency == 0:
		return Decimal{}, ErrCurrency
	case side != 0 && n&(NegativeCR|NegativeDR) == 0:
		return Decimal{}, ErrSide
	case n&side != 0:
		return d.Neg(), nil
	}
	return d, nil
}

// CurrencyOf returns the currency sign of an amount, or nil if the text has none or is no amount.
func CurrencyOf(text []byte) []byte {
	const needed = digitByte | signByte
	if kindsOfBytes(text)&needed != needed {
		return nil
	}
	text, _ = cutCreditDebit(bytes.TrimSpace(text))
	sign := findCurrency(text)
	if sign == nil {
		return nil
	}
	var buffer [48]byte
	_, err := parseMarked(appendWithout(buffer[:0], text, sign), Unstated)
	if errors.Is(err, ErrSyntax) {
		return nil
	}
	return sign
}

// ShowsComma reports whether text is a number only if its decimal mark is a comma.
func ShowsComma(text []byte) bool {
	const options = WithCurrency | NegativeDR
	if bytes.IndexByte(text, ',') < 0 {
		return false
	}
	if _, err := (Comma | options).Parse(text); err != nil {
		return false
	}
	_, err := (Point | options).Parse(text)
	return err != nil
}

// cutCreditDebit removes CR or DR from either end of an amount. It returns the option under which the amount is then
// negative, or 0 if it has neither.
func cutCreditDebit(text []byte) ([]byte, Notation) {
	n := len(text) - 2
	if n > 0 {
		side := creditDebitOption(text[n:])
		if side != 0 && !isCapital(text[n-1]) {
			return bytes.TrimSpace(text[:n]), side
		}
		side = creditDebitOption(text[:2])
		if side != 0 && text[2] == ' ' {
			return bytes.TrimSpace(text[2:]), side
		}
	}
	return text, 0
}

func creditDebitOption(letters []byte) Notation {
	switch string([]byte{letters[0] &^ ' ', letters[1] &^ ' '}) {
	case "CR":
		return NegativeCR
	case "DR":
		return NegativeDR
	}
	return 0
}

func isCapital(c byte) bool { return c-'A' < 26 }

// aroundCurrency is the characters that may stand next to a currency sign without being part of it.
const aroundCurrency = "+-−().,\u00a0\u202f "

// findCurrency returns the currency sign that stands before or after the digits, or nil.
func findCurrency(text []byte) []byte {
	isDigit := func(r rune) bool { return r >= '0' && r <= '9' }
	first := bytes.IndexFunc(text, isDigit)
	if first < 0 {
		return nil
	}
	sign := bytes.Trim(text[:first], aroundCurrency)
	if len(sign) == 0 {
		sign = bytes.Trim(text[bytes.LastIndexFunc(text, isDigit)+1:], aroundCurrency)
	}
	// Without a space, letters and digits are more likely an id.
	if isSymbol(sign) || isCode(sign) && standsApart(text, sign) {
		return sign
	}
	return nil
}

// standsApart reports whether a sign has a space next to it.
func standsApart(text, sign []byte) bool {
	before, after, _ := bytes.Cut(text, sign)
	previous, _ := utf8.DecodeLastRune(before)
	next, _ := utf8.DecodeRune(after)
	return unicode.IsSpace(previous) || unicode.IsSpace(next)
}

// appendWithout appends a text without its currency sign and the spaces around that.
func appendWithout(out, text, sign []byte) []byte {
	before, after, _ := bytes.Cut(text, sign)
	return append(append(out, bytes.TrimSpace(before)...), bytes.TrimSpace(after)...)
}

// maxCapitals is the most letters that stand before a currency symbol.
const maxCapitals = 3

// subunits are the signs of cents, mills and pfennigs. Dropping one would multiply the amount.
const subunits = "¢￠₥₰"

// isSymbol reports whether a sign is one of Unicode's currency symbols, after any capitals as in R$ or HK$.
func isSymbol(sign []byte) bool {
	for i := 0; i < maxCapitals && len(sign) > 0 && isCapital(sign[0]); i++ {
		sign = sign[1:]
	}
	symbol, size := utf8.DecodeRune(sign)
	return size == len(sign) && unicode.Is(unicode.Sc, symbol) && !strings.ContainsRune(subunits, symbol)
}

// isCode reports whether a sign is an ISO 4217 code.
func isCode(sign []byte) bool {
	if len(sign) != 3 || !isCapital(sign[0]) || !isCapital(sign[1]) || !isCapital(sign[2]) {
		return false
	}
	_, err := currency.ParseISO(string(sign))
	return err == nil
}

// parseMarked reads a number that has only digits, separators and a plus or minus. n has no options.
func parseMarked(text []byte, n Notation) (Decimal, error) {
	switch n {
	case Plain:
		return Parse(text)
	case Unstated:
		if d, err := Parse(text); err == nil {
			return d, nil
		}
	}
	if d, ok := parseUngrouped(text, n); ok {
		return d, nil
	}
	point, pointErr := parseGrouped(text, '.', ',')
	if n == Point && pointErr == nil {
		return point, nil
	}
	comma, commaErr := parseGrouped(text, ',', '.')
	switch {
	case pointErr != nil && commaErr != nil:
		return Decimal{}, pointErr
	case commaErr == nil && n != Point && (n == Comma || pointErr != nil || comma.Cmp(point) == 0):
		return comma, nil
	case commaErr != nil && n != Comma:
		return point, nil
	}
	return Decimal{}, ErrMark
}

// parseUngrouped spares the usual number both readings. It takes only digits, with a mark that n allows and that cannot
// be one that groups thousands.
func parseUngrouped(text []byte, n Notation) (d Decimal, ok bool) {
	digits, negative := bytes.CutPrefix(text, []byte("-"))
	if len(digits) == 0 || len(digits) > smallDigits {
		return d, false
	}
	for i, c := range digits {
		if c-'0' <= 9 {
			d.coefficient = d.coefficient*10 + int64(c-'0')
			continue
		}
		decimals := len(digits) - 1 - i
		isMark := c == '.' && n != Comma || c == ',' && n != Point
		if !isMark || d.scale > 0 || i == 0 || decimals == 0 || decimals == 3 {
			return d, false
		}
		d.scale = int32(decimals)
	}
	if negative {
		d.coefficient = -d.coefficient
	}
	return d, true
}

var groupSeparators = [][]byte{[]byte(" "), []byte("'"), []byte("’"), []byte("\u00a0"), []byte("\u202f")}

// parseGrouped reads a number with a given decimal mark and separator of thousands. It checks that the digits are
// grouped properly, so that 1,5 is never read as 15.
func parseGrouped(text []byte, mark, separator byte) (Decimal, error) {
	var buffer [48]byte
	plain := buffer[:0]
	// run counts the digits since the last separator.
	run := 0
	groups := 0
	// Before the last three digits, groups have three digits each, or in India two.
	western := true
	indian := true
	text, negative := cutMinus(bytes.TrimSpace(text))
	if negative {
		plain = append(plain, '-')
	}
	for len(text) > 0 && text[0] != mark {
		width := separatorWidth(text, separator)
		if width == 0 {
			if text[0]-'0' <= 9 {
				run++
			}
			plain = append(plain, text[0])
			text = text[1:]
			continue
		}
		if run == 0 || run > 3 || groups == 0 && plain[len(plain)-run] == '0' {
			return Decimal{}, ErrSyntax
		}
		western = western && (groups == 0 || run == 3)
		indian = indian && text[0] == ',' && (run == 2 || groups == 0 && run == 1)
		text = text[width:]
		run = 0
		groups++
	}
	if groups > 0 && run != 3 || !western && !indian {
		return Decimal{}, ErrSyntax
	}
	if len(text) > 0 {
		plain = append(append(plain, '.'), text[1:]...)
	}
	return Parse(plain)
}

// cutMinus takes off the ways other than a leading hyphen to write a negative number: 1-, (1) and the minus sign.
func cutMinus(text []byte) (rest []byte, found bool) {
	n := len(text) - 1
	switch {
	case n > 0 && text[n] == '-':
		return text[:n], true
	case n > 0 && text[n] == ')' && text[0] == '(':
		return text[1:n], true
	}
	return bytes.CutPrefix(text, []byte("−"))
}

// separatorWidth returns the size in bytes of the separator of thousands that text begins with, or 0.
func separatorWidth(text []byte, separator byte) int {
	if text[0] == separator {
		return 1
	}
	if text[0]-'0' > 9 {
		for _, s := range groupSeparators {
			if bytes.HasPrefix(text, s) {
				return len(s)
			}
		}
	}
	return 0
}
