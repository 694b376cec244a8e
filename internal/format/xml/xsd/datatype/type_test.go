package datatype_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/format/xml/xsd/datatype"
)

type prefixes map[string]string

func (p prefixes) Resolve(prefix string) (string, bool) {
	uri, ok := p[prefix]
	return uri, ok
}

func newContext() *datatype.Context {
	return &datatype.Context{Namespaces: prefixes{"p": "urn:a", "q": "urn:a"}}
}

// typeOf reads a built-in name followed by facet=value words.
func typeOf(t *testing.T, spec string) *datatype.Type {
	words := strings.Fields(spec)
	var facets []datatype.Facet
	for _, word := range words[1:] {
		name, value, _ := strings.Cut(word, "=")
		facets = append(facets, datatype.Facet{Name: name, Value: value, Namespaces: newContext().Namespaces})
	}
	for _, b := range datatype.Builtins() {
		if b.Builtin == words[0] {
			restricted, err := b.Restrict(facets)
			require.NoError(t, err)
			return restricted
		}
	}
	require.FailNow(t, "no such type", spec)
	return nil
}

var examples = []struct{ spec, valid, invalid string }{
	{"decimal", "1|-1.50|+.5|5.| 7\n", "|.|-|1e3|1,5|1 2|--1"},
	{"decimal totalDigits=3 fractionDigits=2", "123|001.2300|0.01", "1234|12.34|0.001"},
	{"decimal minExclusive=-1.5 maxInclusive=10", "-1.49|10.0|-0", "-1.5|-2|10.000000000000000000001"},
	{"decimal enumeration=1.0 enumeration=0", "01|-0.0", "10|-1"},
	{"long", "9223372036854775807|-9223372036854775808", "9223372036854775808|1.0"},
	{"positiveInteger", "1|+01", "0|-1"},
	{"double maxInclusive=1e3", "1E3|-INF|.1e-2", "1001|INF|NaN|inf|0x1|1e|1_0"},
	{"float enumeration=0 enumeration=NaN", "-0|NaN", "1"},
	{"boolean", "true|0| false ", "TRUE|yes|"},
	{"date", "2028-02-29|2000-02-29|-0001-01-01|12026-01-31+14:00", "2026-02-29|1900-02-29|0000-01-01|2026-04-31|2026-1-1|02026-01-01|2026-01-01+14:01|2026-01-01T"},
	{"dateTime", "2026-01-31T24:00:00|2026-01-31T09:30:00.123Z", "2026-01-31|2026-01-31T24:00:01|2026-01-31T09:30|2026-01-31T09:30:60|2026-01-31T09:30:00."},
	{"dateTime maxInclusive=2026-01-01T12:00:00Z", "2026-01-01T13:00:00+01:00|2025-12-31T21:00:00", "2026-01-01T12:00:00.1Z|2026-01-01T11:00:00"},
	{"time enumeration=00:00:00Z", "24:00:00Z|01:00:00+01:00", "00:00:00"},
	{"gYear", "99999999999|-99999999999", "100000000000"},
	{"duration", "P1000000000000M|PT1000000000000000000S", "P1000000000001M|PT1000000000000000001S|P99999999999999999999D"},
	{"gMonthDay", "--02-29", "--02-30|-02-01"},
	{"gDay", "---31Z", "---32|--31"},
	{"gMonth", "--12-05:00", "--13|--12--"},
	{"duration", "P1Y2M3DT4H5M6.7S|-PT0S|P13M", "P|PT|P1DT|P1S|P1M1Y|P1.5D|P-1D|1D"},
	{"duration maxInclusive=P1M", "P27D|P1M|-P9Y", "P30D|P1MT0.1S"},
	{"string minLength=2 maxLength=3", "ab|ééé|  ", "é|abcd"},
	{"token enumeration=a enumeration=b", " a\n|b", "a b|A"},
	{"token length=3", " a \t b ", "ab  c"},
	{"normalizedString pattern=a.b pattern=c", "a\nb|c", "a\n\nb"},
	{"NMTOKENS maxLength=2", "a| a  b", "|a b c|a ?"},
	{"language", "en-GB", "en_GB|"},
	{"QName enumeration=p:a", "q:a", "a|z:a|p:"},
	{"hexBinary length=2", "0aFF", "0a|0aF|0aFG"},
	{"base64Binary maxLength=2", "|QQ==|QU I=", "QUJD|QR==|QQ=|Q=Q="},
	{"anyURI", "|a b|http://example.com/é?%20#a", "%zz|:a|a#b#c"},
}

func TestValues(t *testing.T) {
	for _, e := range examples {
		typ := typeOf(t, e.spec)
		for text := range strings.SplitSeq(e.valid, "|") {
			assert.NoError(t, typ.Check([]byte(text), newContext()), "%s: %q", e.spec, text)
		}
		for text := range strings.SplitSeq(e.invalid, "|") {
			assert.Error(t, typ.Check([]byte(text), newContext()), "%s: %q", e.spec, text)
		}
	}
}

func TestListOfUnion(t *testing.T) {
	union, err := datatype.Union([]*datatype.Type{typeOf(t, "int enumeration=1 enumeration=2"), typeOf(t, "date")})
	require.NoError(t, err)
	list, err := datatype.List(union)
	require.NoError(t, err)
	list, err = list.Restrict([]datatype.Facet{{Name: "enumeration", Value: "1 2026-01-31 2"}})
	require.NoError(t, err)
	assert.NoError(t, list.Check([]byte(" 01\n2026-01-31  +2"), newContext()))
	assert.ErrorContains(t, list.Check([]byte("2 2026-01-31 2"), newContext()), "allowed values")
	assert.ErrorContains(t, list.Check([]byte("3"), newContext()), "has an item that")
}

// FuzzCheck holds that space around a value changes neither verdict nor key, except in strings.
func FuzzCheck(f *testing.F) {
	for _, e := range examples {
		text, _, _ := strings.Cut(e.valid, "|")
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, b := range datatype.Builtins()[1:] {
			plain := []byte(text)
			padded := []byte("\n " + text + "\t")
			err := b.Check(plain, newContext())
			if strings.HasSuffix(b.Builtin, "tring") {
				continue
			}
			require.Equal(t, err, b.Check(padded, newContext()), b.Builtin)
			if err == nil {
				require.Equal(t, b.Key(plain, newContext()), b.Key(padded, newContext()), b.Builtin)
			}
		}
	})
}
