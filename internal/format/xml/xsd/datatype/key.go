package datatype

import (
	"encoding/binary"
	"math"
	"slices"
	"unicode"
)

// enumeration holds the keys of the allowed values, or for strings the values themselves.
type enumeration struct {
	few  []string
	many map[string]bool
	err  error
}

func newEnumeration(keys []string, err error) *enumeration {
	if len(keys) <= 8 {
		return &enumeration{few: keys, err: err}
	}
	e := &enumeration{many: map[string]bool{}, err: err}
	for _, key := range keys {
		e.many[key] = true
	}
	return e
}

// enumerates reports whether a valid text is one of the allowed values.
func (t *Type) enumerates(text []byte, c *Context) bool {
	if t.kind != kindString {
		text = t.Key(text, c)
	}
	if t.enumeration.many != nil {
		return t.enumeration.many[string(text)]
	}
	return slices.ContainsFunc(t.enumeration.few, func(key string) bool { return key == string(text) })
}

// Key returns bytes that are the same for two valid texts exactly when their values are equal, as those of 1.0 and 01
// are. The result is valid until c is used again.
func (t *Type) Key(text []byte, c *Context) []byte {
	start := len(c.keys)
	t.pushKey(text, c)
	key := c.keys[start:]
	c.keys = c.keys[:start]
	return key
}

func (t *Type) pushKey(text []byte, c *Context) {
	text = t.normalize(text, c)
	switch t.kind {
	case kindUnion:
		member := t.member(text, c)
		if member != nil {
			member.pushKey(text, c)
		}
	case kindList:
		for item := range items(text) {
			t.item.pushKey(item, c)
		}
	default:
		c.keys = append(t.appendValue(append(c.keys, byte(t.kind)), text, c), 0)
	}
}

func (t *Type) appendValue(key, text []byte, c *Context) []byte {
	switch t.kind {
	case kindString, kindURI:
		return append(key, text...)
	case kindBoolean:
		value, _ := ParseBoolean(text)
		if value {
			return append(key, '1')
		}
		return key
	case kindHex, kindBase64:
		for _, b := range text {
			if t.kind == kindHex {
				b = byte(unicode.ToUpper(rune(b)))
			}
			if b != ' ' {
				key = append(key, b)
			}
		}
		return key
	case kindQName, kindNotation:
		space, local, _ := ParseQName(text, c.Namespaces)
		return append(append(append(key, local...), ' '), space...)
	case kindDecimal:
		var d decimal
		d.parse(text, false)
		if d.negative {
			key = append(key, '-')
		}
		return append(append(append(key, d.whole...), '.'), d.fraction...)
	case kindFloat, kindDouble:
		return binary.BigEndian.AppendUint64(key, math.Float64bits(parseFloat(t.kind, text)+0)) // adding 0 turns -0 into 0
	case kindDuration:
		d, _ := parseDuration(text)
		return d.appendKey(key)
	default:
		var m moment
		m.parse(t.kind, text)
		return m.appendKey(key)
	}
}
