package charset_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/codec/charset"
	_ "example.com/tranche/internal/codec/gzip"
	"example.com/tranche/internal/data/problem"
)

func declare(name string) string { return `<?xml version="1.0" encoding="` + name + `"?>` }

func utf16LE(text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

func zip(t *testing.T, text string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	_, err := io.WriteString(w, text)
	require.NoError(t, errors.Join(err, w.Close()))
	return out.String()
}

func decode(r io.Reader, override string) (string, codec.Encoding, error) {
	text, err := codec.Decode(charset.FlowWith(override), r)
	if err != nil {
		return "", codec.Encoding{}, err
	}
	defer func() { _ = text.Close() }()
	content, err := io.ReadAll(text)
	return string(content), text.Encoding, err
}

func encode(t *testing.T, e codec.Encoding, text string) string {
	var out strings.Builder
	w := e.Encode(&out)
	_, err := io.Copy(w, iotest.OneByteReader(strings.NewReader(text)))
	require.NoError(t, errors.Join(err, w.Close()))
	return out.String()
}

func TestRoundTrip(t *testing.T) {
	for _, c := range []struct{ saved, override, text, name string }{
		{"", "", "", "UTF-8"},
		{"<a>é</a>", "", "<a>é</a>", "UTF-8"},
		{"\uFEFF" + declare("utf8") + "é", "", declare("utf8") + "é", "UTF-8"},
		{utf16LE("\uFEFF" + declare("UTF-16") + "😀\uFFFD"), "", declare("UTF-16") + "😀\uFFFD", "UTF-16LE"},
		{utf16LE(declare("UTF-16") + "é"), "", declare("UTF-16") + "é", "UTF-16LE"},
		{utf16LE("\uFEFFa;b"), "utf-16", "a;b", "UTF-16LE"},
		{"\xFE\xFF\x00<\x20\xAC", "", "<€", "UTF-16BE"},
		{"\xFF\xFE\x00\x00<\x00\x00\x00", "", "<", "UTF-32LE"},
		{declare("iso-8859-1") + strings.Repeat("M\xFCller \x80\x81", 9000), "",
			declare("iso-8859-1") + strings.Repeat("Müller \u0080\u0081", 9000), "ISO-8859-1"},
		{declare("Cp1252") + "\x80", "", declare("Cp1252") + "€", "windows-1252"},
		{declare("US-ASCII") + "a", "", declare("US-ASCII") + "a", "US-ASCII"},
		{declare("Shift_JIS") + "\x93\xFA\x96\x7B", "", declare("Shift_JIS") + "日本", "Shift_JIS"},
		{declare("UTF-8") + "\xE9", "latin1", declare("UTF-8") + "é", "ISO-8859-1"},
		{declare("UTF-16") + "é", "UTF-8", declare("UTF-16") + "é", "UTF-8"},
		{"\xC1\xF1", "IBM037", "A1", "IBM037"},
	} {
		for _, saved := range []string{c.saved, zip(t, c.saved)} {
			for _, r := range []io.Reader{strings.NewReader(saved), iotest.OneByteReader(strings.NewReader(saved))} {
				text, e, err := decode(r, c.override)
				require.NoError(t, err, c.name)
				assert.Equal(t, c.name, e.Name)
				assert.Equal(t, c.text, text)
				assert.Equal(t, c.saved, encode(t, e, text))
			}
		}
	}
}

func TestMissingCharacterBecomesReference(t *testing.T) {
	assert.Equal(t, "\xE9&#8364;", encode(t, codec.Encoding{Name: "ISO-8859-1"}, "é€"))
	assert.Equal(t, "&#233;", encode(t, codec.Encoding{Name: "US-ASCII"}, "é"))
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ saved, override, reason string }{
		{declare("KLINGON"), "", `"KLINGON" is not known`},
		{"a", "UTF-7", `"UTF-7" is not known`},
		{"\uFEFF" + declare("ISO-8859-1"), "", "its first bytes show UTF-8"},
		{utf16LE("\uFEFF" + declare("UTF-8")), "", "its first bytes show UTF-16LE"},
		{"\uFEFFa", "latin1", "byte order mark of UTF-8"},
		{declare("UTF-16"), "", "is not saved in it"},
		{declare("windows-1252") + strings.Repeat("\n", 9000) + "\x81", "", "line 9001 has bytes that are not valid windows-1252"},
		{declare("US-ASCII") + "\xE9", "", "not valid US-ASCII"},
		{declare("Shift_JIS") + "\x93", "", "not valid Shift_JIS"},
		{utf16LE("\uFEFFa") + "\x00\xD8a\x00", "", "not valid UTF-16LE"},
		{utf16LE("\uFEFFa") + "a", "", "not valid UTF-16LE"},
	} {
		_, _, err := decode(strings.NewReader(c.saved), c.override)
		var refusal *problem.Refusal
		require.ErrorAs(t, err, &refusal, c.reason)
		assert.ErrorContains(t, err, c.reason)
	}
}

func TestReaderErrorIsNoRefusal(t *testing.T) {
	for _, start := range []string{"<a>", declare("Shift_JIS") + strings.Repeat("a", 5000) + "\x93"} {
		_, _, err := decode(io.MultiReader(strings.NewReader(start), iotest.ErrReader(io.ErrUnexpectedEOF)), "")
		assert.Equal(t, io.ErrUnexpectedEOF, err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(declare("Shift_JIS") + "\x93\xFA")
	f.Add(utf16LE("\uFEFF<a>😀"))
	f.Fuzz(func(t *testing.T, saved string) {
		if _, _, err := decode(strings.NewReader(saved), ""); err != nil {
			var refusal *problem.Refusal
			require.ErrorAs(t, err, &refusal)
		}
	})
}

func BenchmarkLatin1(b *testing.B) {
	data := bytes.Repeat([]byte("<StatementDetail><Description>Cr\xE8me base 25 kg</Description><Amount>759.55</Amount></StatementDetail>\n"), 100000)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		r, err := codec.Decode(charset.FlowWith("ISO-8859-1"), bytes.NewReader(data))
		require.NoError(b, err)
		_, err = io.Copy(io.Discard, r)
		require.NoError(b, err)
	}
}
