package charset

import (
	"bytes"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode/utf32"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/data/problem"
)

// signatures are the first bytes that settle an encoding: a byte order mark, or '<' as a 16-bit or 32-bit character.
// Longer ones come before those that they begin with.
var signatures = []struct {
	start string
	codec.Encoding
}{
	{"\xEF\xBB\xBF", codec.Encoding{Name: codec.UTF8, BOM: true}},
	{"\xFF\xFE\x00\x00", codec.Encoding{Name: "UTF-32LE", BOM: true}},
	{"\x00\x00\xFE\xFF", codec.Encoding{Name: "UTF-32BE", BOM: true}},
	{"\xFF\xFE", codec.Encoding{Name: "UTF-16LE", BOM: true}},
	{"\xFE\xFF", codec.Encoding{Name: "UTF-16BE", BOM: true}},
	{"<\x00\x00\x00", codec.Encoding{Name: "UTF-32LE"}},
	{"\x00\x00\x00<", codec.Encoding{Name: "UTF-32BE"}},
	{"<\x00", codec.Encoding{Name: "UTF-16LE"}},
	{"\x00<", codec.Encoding{Name: "UTF-16BE"}},
}

var declaration = regexp.MustCompile(`^<\?xml\s[^>]*?\bencoding\s*=\s*["']([A-Za-z][\w.-]*)["']`)

// Detect returns the encoding of a text that starts with head. That is override if it is given, else what the first
// bytes show, else what the XML declaration says, else UTF-8. If these contradict each other, it refuses the text.
func Detect(head []byte, override string) (codec.Encoding, error) {
	var seen codec.Encoding
	for _, s := range signatures {
		if bytes.HasPrefix(head, []byte(s.start)) {
			seen = s.Encoding
			break
		}
	}
	// The declaration can only be read once the head is decoded.
	if seen.Name != "" {
		head, _ = named(seen.Name).NewDecoder().Bytes(head[len(byteOrderMark(seen)):])
	}
	label := override
	match := declaration.FindSubmatch(head)
	if override == "" && match != nil {
		label = string(match[1])
	}
	if label == "" {
		if seen.Name == "" {
			seen.Name = codec.UTF8
		}
		return seen, nil
	}

	name := canonical(label)
	wide := strings.HasPrefix(name, "UTF-16") || strings.HasPrefix(name, "UTF-32")
	switch {
	case name == "":
		return codec.Encoding{}, problem.Refuse("the encoding %q is not known: name the right one in read.encoding", label)
	case strings.TrimSuffix(strings.TrimSuffix(seen.Name, "LE"), "BE") == name || seen.Name == name:
		return seen, nil
	case override != "" && seen.BOM:
		return codec.Encoding{}, problem.Refuse("read.encoding is %s, but the file starts with the byte order mark of %s", label, seen.Name)
	case override != "":
		if name == "UTF-16" || name == "UTF-32" {
			// Unicode prescribes big-endian where nothing shows the byte order.
			name += "BE"
		}
		return codec.Encoding{Name: name}, nil
	case seen.Name != "":
		return codec.Encoding{}, problem.Refuse("the file declares the encoding %s, but its first bytes show %s: "+
			"correct the declaration, or set read.encoding", label, seen.Name)
	case wide:
		return codec.Encoding{}, problem.Refuse("the file declares the encoding %s, but is not saved in it: "+
			"correct the declaration, or set read.encoding (most likely to UTF-8)", label)
	}
	return codec.Encoding{Name: name}, nil
}

// byteOrderMark returns the bytes that a text in this encoding starts with, or "".
func byteOrderMark(e codec.Encoding) string {
	for _, s := range signatures {
		if e.BOM && s.Encoding == e {
			return s.start
		}
	}
	return ""
}

// canonical returns the usual name of the encoding with a label, or "" if it is unknown. IANA's labels come before the
// HTML standard's, because that takes ISO-8859-1 to mean Windows-1252.
func canonical(label string) string {
	upper := strings.ToUpper(label)
	if upper == "UTF-32" || utf32Encodings[upper] != nil {
		return upper
	}
	found, _ := ianaindex.IANA.Encoding(label)
	if found == nil {
		found, _ = htmlindex.Get(label)
	}
	if found == nil || found == encoding.Replacement {
		return ""
	}
	name, _ := ianaindex.MIME.Name(found)
	return name
}

// utf32Encodings fills a gap: the library's indexes have no UTF-32.
var utf32Encodings = map[string]encoding.Encoding{
	"UTF-32LE": utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM),
	"UTF-32BE": utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
}

// named returns the encoding with a canonical name, or nil.
func named(name string) encoding.Encoding {
	if found, ok := utf32Encodings[name]; ok {
		return found
	}
	found, _ := ianaindex.MIME.Encoding(name)
	return found
}
