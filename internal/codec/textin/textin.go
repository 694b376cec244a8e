// Package textin turns a file as it was saved, gzipped or in any encoding, into plain UTF-8, and back.
//
// It never guesses an encoding and never replaces a character: what cannot be read is a *problem.Refusal.
// UTF-8 passes through untouched, and is checked by whoever parses it.
package textin

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"example.com/tranche/internal/data/problem"
)

const utf8Name = "UTF-8"

// Encoding is how a source was saved. The zero value is plain UTF-8.
type Encoding struct {
	Name string `json:"name,omitempty"` // such as UTF-8, UTF-16LE or windows-1252
	BOM  bool   `json:"bom,omitempty"`
}

// IsUTF8 reports whether the text needs no conversion.
func (e Encoding) IsUTF8() bool { return e.Name == "" || e.Name == utf8Name }

// signatures are the first bytes that settle an encoding: a byte order mark, or '<' in wide units.
var signatures = []struct {
	start string
	Encoding
}{
	{"\xEF\xBB\xBF", Encoding{utf8Name, true}},
	{"\xFF\xFE\x00\x00", Encoding{"UTF-32LE", true}}, {"\x00\x00\xFE\xFF", Encoding{"UTF-32BE", true}},
	{"\xFF\xFE", Encoding{"UTF-16LE", true}}, {"\xFE\xFF", Encoding{"UTF-16BE", true}},
	{"<\x00\x00\x00", Encoding{"UTF-32LE", false}}, {"\x00\x00\x00<", Encoding{"UTF-32BE", false}},
	{"<\x00", Encoding{"UTF-16LE", false}}, {"\x00<", Encoding{"UTF-16BE", false}},
}

var declaration = regexp.MustCompile(`^<\?xml\s[^>]*?\bencoding\s*=\s*["']([A-Za-z][\w.-]*)["']`)

// Decode returns r as UTF-8 without a byte order mark, unzipped if it is gzip. The encoding is override if given,
// else what the first bytes show, else what the XML declaration says, else UTF-8.
// Errors of r pass through unchanged; all others, also from Read, are a *problem.Refusal.
func Decode(r io.Reader, override string) (io.Reader, Encoding, error) {
	in := bufio.NewReader(r) // large reads bypass its buffer
	head, err := peek(in)
	if err == nil && IsGzip(head) {
		in = bufio.NewReader(gunzip(in))
		head, err = peek(in)
	}
	if err != nil {
		return nil, Encoding{}, err
	}
	e, err := Detect(head, override)
	if err != nil {
		return nil, Encoding{}, err
	}
	_, _ = in.Discard(len(e.mark())) // peeked already
	if e.IsUTF8() {
		return in, e, nil
	}
	return transform.NewReader(bufio.NewReaderSize(in, 64<<10), e.Decoder()), e, nil
}

// IsGzip reports whether a file that starts with head is gzip.
func IsGzip(head []byte) bool { return bytes.HasPrefix(head, []byte(gzipMagic)) }

func peek(in *bufio.Reader) ([]byte, error) {
	head, err := in.Peek(1024)
	if err == io.EOF {
		err = nil
	}
	return head, err
}

// Detect returns the encoding that Decode would use for an unzipped file that starts with head.
func Detect(head []byte, override string) (Encoding, error) {
	var seen Encoding
	for _, s := range signatures {
		if bytes.HasPrefix(head, []byte(s.start)) {
			seen = s.Encoding
			break
		}
	}
	if seen.Name != "" {
		head, _ = codec(seen.Name).NewDecoder().Bytes(head[len(seen.mark()):])
	}
	label := override
	if match := declaration.FindSubmatch(head); override == "" && match != nil {
		label = string(match[1])
	}
	if label == "" {
		if seen.Name == "" {
			seen.Name = utf8Name
		}
		return seen, nil
	}

	name := canonical(label)
	wide := strings.HasPrefix(name, "UTF-16") || strings.HasPrefix(name, "UTF-32")
	switch {
	case name == "":
		return Encoding{}, problem.Refuse("the encoding %q is not known: name the right one in read.encoding", label)
	case strings.TrimSuffix(strings.TrimSuffix(seen.Name, "LE"), "BE") == name || seen.Name == name:
		return seen, nil
	case override != "" && seen.BOM:
		return Encoding{}, problem.Refuse("read.encoding is %s, but the file starts with the byte order mark of %s", label, seen.Name)
	case override != "":
		if name == "UTF-16" || name == "UTF-32" {
			name += "BE" // what Unicode prescribes where nothing shows the order
		}
		return Encoding{Name: name}, nil
	case seen.Name != "":
		return Encoding{}, problem.Refuse("the file declares the encoding %s, but its first bytes show %s: "+
			"correct the declaration, or set read.encoding", label, seen.Name)
	case wide:
		return Encoding{}, problem.Refuse("the file declares the encoding %s, but is not saved in it: "+
			"correct the declaration, or set read.encoding (most likely to UTF-8)", label)
	}
	return Encoding{Name: name}, nil
}

// mark is the byte order mark that the source starts with, if any.
func (e Encoding) mark() string {
	for _, s := range signatures {
		if e.BOM && s.Encoding == e {
			return s.start
		}
	}
	return ""
}

// canonical returns the usual name of an encoding, or "". IANA's labels come first, because the web's take
// ISO-8859-1 to mean Windows-1252.
func canonical(label string) string {
	if upper := strings.ToUpper(label); upper == "UTF-32" || utf32Codecs[upper] != nil {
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

var utf32Codecs = map[string]encoding.Encoding{
	"UTF-32LE": utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM),
	"UTF-32BE": utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
}

// codec returns the encoding with a canonical name, or nil.
func codec(name string) encoding.Encoding {
	if found := utf32Codecs[name]; found != nil {
		return found
	}
	found, _ := ianaindex.MIME.Encoding(name)
	return found
}

// Encode returns a writer that takes UTF-8 and gives w the source's encoding, byte order mark included.
// A character that the encoding lacks becomes an XML character reference. Close flushes, and leaves w open.
func (e Encoding) Encode(w io.Writer) io.WriteCloser {
	out := &encoder{w: w, mark: e.mark(), text: w}
	if e.IsUTF8() {
		return out
	}
	found := codec(e.Name)
	if found == nil {
		out.err = problem.Refuse("the encoding %q is not known", e.Name)
		return out
	}
	// The validator hands on whole characters only: the library's ASCII encoder garbles one that spans two writes.
	out.converted = transform.NewWriter(w, transform.Chain(encoding.UTF8Validator, encoding.HTMLEscapeUnsupported(found.NewEncoder())))
	out.text = out.converted
	return out
}

type encoder struct {
	w, text   io.Writer
	mark      string // still to be written
	converted *transform.Writer
	err       error
}

func (e *encoder) start() error {
	if e.mark != "" && e.err == nil {
		_, e.err = io.WriteString(e.w, e.mark)
		e.mark = ""
	}
	return e.err
}

func (e *encoder) Write(p []byte) (int, error) {
	if err := e.start(); err != nil {
		return 0, err
	}
	return e.text.Write(p)
}

func (e *encoder) Close() error {
	if err := e.start(); err != nil || e.converted == nil {
		return err
	}
	return e.converted.Close()
}
