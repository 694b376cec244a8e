package xmlscan

import "unicode/utf8"

// Classes of ASCII bytes.
const (
	space = 1 << iota
	nameStart
	namePart
	endsName // may follow the name in a start tag
	publicID
)

var class = func() (table [256]uint8) {
	const letters, digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", "0123456789"
	for bit, members := range map[uint8]string{
		space:     " \t\r\n",
		nameStart: letters + "_:",
		namePart:  letters + digits + "_:.-",
		endsName:  " \t\r\n/>",
		publicID:  letters + digits + " \r\n-'()+,./:=?;!*#@$_%",
	} {
		for _, c := range members {
			table[c] |= bit
		}
	}
	return table
}()

// isChar is production 2 of XML 1.0.
func isChar(r rune) bool {
	return r >= ' ' && r < 0xD800 || r == '\t' || r == '\n' || r == '\r' ||
		r >= 0xE000 && r < 0xFFFE || r >= 0x10000 && r <= utf8.MaxRune
}

// isNameStart is production 4 of XML 1.0, fifth edition.
func isNameStart(r rune) bool {
	if r < utf8.RuneSelf {
		return class[r]&nameStart != 0
	}
	return r >= 0xC0 && r <= 0x2FF && r != 0xD7 && r != 0xF7 || r >= 0x370 && r <= 0x1FFF && r != 0x37E ||
		r == 0x200C || r == 0x200D || r >= 0x2070 && r <= 0x218F || r >= 0x2C00 && r <= 0x2FEF ||
		r >= 0x3001 && r <= 0xD7FF || r >= 0xF900 && r <= 0xFDCF || r >= 0xFDF0 && r <= 0xFFFD ||
		r >= 0x10000 && r <= 0xEFFFF
}

// isNamePart is production 4a, for characters beyond ASCII.
func isNamePart(r rune) bool {
	return isNameStart(r) || r == 0xB7 || r >= 0x300 && r <= 0x36F || r == 0x203F || r == 0x2040
}

func startsName(s string) bool {
	r, size := utf8.DecodeRuneInString(s)
	return size > 0 && isNameStart(r)
}
