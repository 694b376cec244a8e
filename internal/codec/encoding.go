package codec

import "io"

// UTF8 is the Name of the encoding that all text has inside Tranche.
const UTF8 = "UTF-8"

// Encoding is how a text was saved. The zero value is plain UTF-8. It is stored in a document's manifest.
type Encoding struct {
	// Name is the character set, such as UTF-8, UTF-16LE or windows-1252.
	Name string `json:"name,omitempty"`
	// BOM means that the text began with a byte order mark.
	BOM bool `json:"bom,omitempty"`
}

// IsUTF8 reports whether the text needs no conversion.
func (e Encoding) IsUTF8() bool { return e.Name == "" || e.Name == UTF8 }

// Encode returns a writer that takes UTF-8 and writes it to w in the encoding, after any byte order mark. A character
// that the encoding lacks becomes an XML character reference. Close flushes the writer, and leaves w open.
func (e Encoding) Encode(w io.Writer) io.WriteCloser {
	if charset == nil {
		panic(errNoCharset)
	}
	return charset.Encode(e, w)
}
