package fragments

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/text/transform"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/codec/charset"
)

// outline returns the stretches of a fragment that lie around its gaps. It reads them on first use. After an error it
// returns one empty stretch.
func (o *ordering) outline(p Fragment, bigEndian bool) [][]byte {
	key := outlineKey{p.Summary.SHA256, bigEndian}
	if stretches, ok := o.outlines[key]; ok {
		return stretches
	}
	if o.err != nil {
		return [][]byte{nil}
	}
	content, err := o.Open(o.ctx, p.ID)
	if o.fail(err) {
		return [][]byte{nil}
	}
	defer func() { _ = content.Close() }()
	gaps := p.Summary.Gaps
	if bigEndian {
		gaps = p.Summary.BigEndianGaps
	}
	var stretches [][]byte
	from := int64(0)
	for _, g := range append(slices.Clip(gaps), Gap{From: p.Summary.Size}) {
		if !o.reserve(int(g.From - from)) {
			return [][]byte{nil}
		}
		stretch := make([]byte, g.From-from)
		o.fail(readAt(content, p, stretch, from))
		stretches = append(stretches, stretch)
		from = g.To
	}
	o.outlines[key] = stretches
	return stretches
}

type outlineKey struct {
	sha256    string
	bigEndian bool
}

// decoding is the state of turning a document's bytes into text, as it stands at a cut.
type decoding struct {
	// encoding has no Name until the whole XML declaration has been seen.
	encoding codec.Encoding
	// carry is the bytes before the cut that do not make a whole character yet.
	carry string
}

// shifted is what "</" in UTF-16 becomes when it is read one byte off.
var shifted = []byte("\u3C00\u2F00")

// decode appends the outline of p to o.text as UTF-8, and sets o.gaps to the offsets in o.text where its gaps are. It
// reports false if the bytes cannot follow d.
func (o *ordering) decode(d decoding, p Fragment) (_ decoding, ok bool) {
	o.gaps = o.gaps[:0]
	if d.encoding.Name == "" {
		start := o.outline(p, false)[0]
		head := append([]byte(d.carry), start[:min(len(start), 1024)]...)
		if len(start) < 1024 && !bytes.Contains(head, []byte(">")) {
			text := bytes.TrimLeft([]byte(strings.ToValidUTF8(string(head), "")), "\x00\uFEFF \t\r\n")
			return decoding{carry: string(head)}, len(text) == 0 || text[0] == '<'
		}
		var err error
		// An encoding with shift states cannot be read from the middle.
		d.encoding, err = charset.Detect(head, o.Encoding)
		if err != nil || strings.HasPrefix(d.encoding.Name, "ISO-2022") {
			return d, false
		}
	}
	decoder := o.decoders[d.encoding]
	if decoder == nil {
		decoder = charset.NewDecoder(d.encoding)
		o.decoders[d.encoding] = decoder
	}
	from := len(o.text)
	for i, stretch := range o.outline(p, d.encoding.Name == "UTF-16BE") {
		if i > 0 {
			o.gaps = append(o.gaps, len(o.text))
		}
		if d.carry != "" {
			stretch = append([]byte(d.carry), stretch...)
		}
		o.text = slices.Grow(o.text, 3*len(stretch)+8)
		written, read, err := decoder.Transform(o.text[len(o.text):cap(o.text)], stretch, false)
		if err != nil && err != transform.ErrShortSrc {
			return d, false
		}
		o.text = o.text[:len(o.text)+written]
		d.carry = string(stretch[read:])
	}
	if d.encoding.IsUTF8() {
		return d, o.spend((len(o.text) - from) / 8)
	}
	return d, o.spend(4*(len(o.text)-from)) && !bytes.Contains(o.text[from:], shifted)
}
