package xsd

import (
	"io"

	"example.com/tranche/internal/codec"
	_ "example.com/tranche/internal/codec/charset" // Schemas and documents may be saved in any encoding,
	_ "example.com/tranche/internal/codec/gzip"    // and may be compressed.
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/format/xml/xmlscan"
)

// Check validates a whole document as it was saved, gzipped or in any encoding. With a nil schema it only reads it.
// The error says why the document is not well-formed or cannot be read; problems found before that come with it.
func Check(schema *Schema, r io.Reader) ([]problem.Problem, error) {
	text, err := codec.Decode(nil, r)
	if err != nil {
		return nil, err
	}
	defer func() { _ = text.Close() }()
	s := xmlscan.New(text)
	v := NewValidator(schema)
	if schema == nil {
		v.Reset(Unvalidated)
	}
	for {
		switch s.Next() {
		case xmlscan.StartElement:
			v.Start(s)
		case xmlscan.EndElement:
			v.End(s)
		default:
			return v.Problems(), s.Err()
		}
	}
}
