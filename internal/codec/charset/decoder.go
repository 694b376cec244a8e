package charset

import (
	"bytes"
	"encoding/binary"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/data/problem"
)

var replacement = []byte(string(utf8.RuneError))

// decoder wraps one of the library's decoders. Where that would write U+FFFD for invalid bytes, it refuses the text.
type decoder struct {
	transform.Transformer
	name string

	lines int
}

// NewDecoder returns a transformer to UTF-8 from an encoding that Detect has returned. It keeps a byte order mark.
func NewDecoder(e codec.Encoding) transform.Transformer {
	if e.IsUTF8() {
		return transform.Nop
	}
	found := named(e.Name)
	d := &decoder{Transformer: found.NewDecoder(), name: e.Name}
	table, ok := found.(*charmap.Charmap)
	if ok && extendsASCII(table) {
		d.Transformer = singleByte{table: table}
	}
	return d
}

func (d *decoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = d.Transformer.Transform(dst, src, atEOF)
	first := bytes.Index(dst[:written], replacement)
	if first >= 0 && !d.isGenuine(dst[:written], src[:read]) {
		written = first
		err = problem.Refuse("line %d has bytes that are not valid %s: the file is damaged, or read.encoding must name another encoding",
			d.lines+bytes.Count(dst[:first], []byte{'\n'})+1, d.name)
	}
	d.lines += bytes.Count(dst[:written], []byte{'\n'})
	return written, read, err
}

// isGenuine reports whether each U+FFFD in text is really in the source, and does not stand for invalid bytes.
func (d *decoder) isGenuine(text, source []byte) bool {
	again, err := named(d.name).NewEncoder().Bytes(text)
	return err == nil && bytes.Equal(again, source)
}

func extendsASCII(table *charmap.Charmap) bool {
	for c := range byte(utf8.RuneSelf) {
		if table.DecodeByte(c) != rune(c) {
			return false
		}
	}
	return true
}

// singleByte decodes a code page several times faster than the library, by copying ASCII eight bytes at a time.
type singleByte struct {
	transform.NopResetter
	table *charmap.Charmap
}

func (s singleByte) Transform(dst, src []byte, _ bool) (written, read int, err error) {
	for read < len(src) {
		run := src[read:]
		limit := min(len(src)-read, len(dst)-written)
		n := 0
		for n+8 <= limit && binary.LittleEndian.Uint64(run[n:])&0x8080808080808080 == 0 {
			n += 8
		}
		for n < limit && run[n] < utf8.RuneSelf {
			n++
		}
		copy(dst[written:], run[:n])
		written += n
		read += n
		if read == len(src) {
			break
		}
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		written += utf8.EncodeRune(dst[written:], s.table.DecodeByte(src[read]))
		read++
	}
	return written, read, nil
}
