package datatype

import (
	"bytes"
	"strings"

	"example.com/tranche/internal/format/xml/xsd/pattern"
)

type whitespace uint8

const (
	preserve whitespace = iota
	replace
	collapse
)

const ncNameSource = `[\i-[:]][\c-[:]]*`

var (
	ncName    = mustCompile(ncNameSource)
	uriScheme = mustCompile(`[A-Za-z][A-Za-z0-9+.\-]*`)
)

func mustCompile(source string) *pattern.Pattern {
	p, err := pattern.Compile(source)
	if err != nil {
		panic(err)
	}
	return p
}

// trim removes white space. In XML, all characters up to the space are white space.
func trim(text []byte) []byte {
	for len(text) > 0 && text[0] <= ' ' {
		text = text[1:]
	}
	for len(text) > 0 && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	return text
}

// normalize applies the whiteSpace facet. The result may be c's buffer, and is then valid until c is used again.
func (t *Type) normalize(text []byte, c *Context) []byte {
	if t.space == collapse {
		text = trim(text)
	}
	if t.space == preserve || t.kind >= kindDecimal { // space inside a number or date is wrong in any amount
		return text
	}
	for i, b := range text {
		if b <= ' ' && (b != ' ' || t.space == collapse && text[i+1] == ' ') {
			return c.respace(text, t.space)
		}
	}
	return text
}

// respace replaces or collapses white space, into c's buffer. It never writes ahead of where it reads, so text may be
// that buffer.
func (c *Context) respace(text []byte, space whitespace) []byte {
	c.text = c.text[:0]
	previous := byte(0)
	for _, b := range text {
		b = max(b, ' ')
		if b != ' ' || previous != ' ' || space == replace {
			c.text = append(c.text, b)
		}
		previous = b
	}
	return c.text
}

// ParseBoolean reads an xs:boolean.
func ParseBoolean(text []byte) (value, ok bool) {
	switch string(trim(text)) {
	case "true", "1":
		return true, true
	case "false", "0":
		return false, true
	}
	return false, false
}

// IsNCName says whether text is an XML name without a colon.
func IsNCName(text []byte) bool { return ncName.Match(text) }

// ParseQName reads an xs:QName. It fails if the prefix is not declared.
func ParseQName(text []byte, namespaces Resolver) (space string, local []byte, ok bool) {
	prefix, local, prefixed := bytes.Cut(trim(text), []byte(":"))
	if !prefixed {
		space, _ = namespaces.Resolve("")
		return space, prefix, IsNCName(prefix)
	}
	space, ok = namespaces.Resolve(string(prefix))
	return space, local, ok && IsNCName(prefix) && IsNCName(local)
}

func isHex(b byte) bool { return b-'0' <= 9 || (b|0x20)-'a' < 6 }

// isURI refuses only what no escaping could turn into a URI reference.
func isURI(text []byte) bool {
	i := bytes.IndexAny(text, ":/?#")
	if i >= 0 && text[i] == ':' && !uriScheme.Match(text[:i]) {
		return false
	}
	for i, b := range text {
		if b == '%' && (i+2 >= len(text) || !isHex(text[i+1]) || !isHex(text[i+2])) {
			return false
		}
	}
	return bytes.Count(text, []byte("#")) <= 1
}

// binaryLength returns the number of bytes that hex or base64 text stands for.
func binaryLength(k kind, text []byte) (n int, ok bool) {
	if k == kindHex {
		for _, b := range text {
			if !isHex(b) {
				return 0, false
			}
		}
		return len(text) / 2, len(text)%2 == 0
	}
	padding := 0
	last := byte(0)
	for _, b := range text {
		switch {
		case padding == 0 && ((b|0x20)-'a' < 26 || b-'0' <= 9 || b == '+' || b == '/'):
			n++
			last = b
		case b == '=':
			padding++
		case b != ' ':
			return 0, false
		}
	}
	// The bits that padding leaves over must be zero.
	spareBitsClear := padding == 0 || padding == 1 && strings.IndexByte("AEIMQUYcgkosw048", last) >= 0 ||
		padding == 2 && strings.IndexByte("AQgw", last) >= 0
	return n * 3 / 4, (n+padding)%4 == 0 && spareBitsClear
}
