package encode

import (
	"encoding/binary"
	"regexp"

	"example.com/tranche/internal/data/record"
)

// A map may name its fields in any way, and a field is prepared once for all formats. These are the two spellings that
// it keeps: as a name in markup, and as a quoted key.

// nameChars matches what may follow in a name without a colon, and nameStart what may begin one, in XML 1.0.
const (
	nameStart = `A-Z_a-z\x{C0}-\x{D6}\x{D8}-\x{F6}\x{F8}-\x{2FF}\x{370}-\x{37D}\x{37F}-\x{1FFF}\x{200C}\x{200D}` +
		`\x{2070}-\x{218F}\x{2C00}-\x{2FEF}\x{3001}-\x{D7FF}\x{F900}-\x{FDCF}\x{FDF0}-\x{FFFD}\x{10000}-\x{EFFFF}`
	nameChars = nameStart + `0-9.\x{B7}\x{300}-\x{36F}\x{203F}\x{2040}-`
)

var (
	startsName = regexp.MustCompile(`^[` + nameStart + `]`)
	notInName  = regexp.MustCompile(`[^` + nameChars + `]`)
)

// IsXMLName reports whether text is an XML name without a prefix.
func IsXMLName(text string) bool { return ToXMLName(text) == text }

// ToXMLName returns a text in which the characters that an XML name cannot hold have become _.
func ToXMLName(text string) string {
	name := notInName.ReplaceAllLiteralString(text, "_")
	if !startsName.MatchString(name) {
		return "_" + name
	}
	return name
}

var jsonEscapes = func() (escapes [256]byte) {
	for c := range ' ' {
		escapes[c] = 'u'
	}
	for i, c := range "\"\\\b\f\n\r\t" {
		escapes[c] = `"\bfnrt`[i]
	}
	return escapes
}()

// AppendJSONValue appends a value of a kind as JSON.
func AppendJSONValue(out []byte, kind record.Kind, text []byte) []byte {
	switch kind {
	case record.Text, record.Numeral:
		return AppendJSONString(out, text)
	case record.Null:
		return append(out, "null"...)
	default:
		return append(out, text...)
	}
}

// AppendJSONString appends UTF-8 text as a JSON string.
func AppendJSONString[T string | []byte](out []byte, text T) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	start := 0
	for i := plainPrefix([]byte(text)); i < len(text); i++ {
		escape := jsonEscapes[text[i]]
		if escape == 0 {
			continue
		}
		out = append(append(out, text[start:i]...), '\\', escape)
		start = i + 1
		if escape == 'u' {
			out = append(out, '0', '0', hex[text[i]>>4], hex[text[i]&15])
		}
	}
	return append(append(out, text[start:]...), '"')
}

// plainPrefix returns how many bytes at the start of a text surely need no escape in JSON. It looks at eight at a time.
func plainPrefix(text []byte) int {
	const wordSize, low, high = 8, 0x0101010101010101, 0x8080808080808080
	if len(text) < wordSize {
		return 0
	}
	for i := 0; i < len(text); i += wordSize {
		word := binary.LittleEndian.Uint64(text[min(i, len(text)-wordSize):])
		// A control character borrows when a space is taken from it, and so does a quote or a backslash once it is zero.
		if ((word-low*' ')|((word^low*'"')-low)|((word^low*'\\')-low))&^word&high != 0 {
			return i
		}
	}
	return len(text)
}
