// Package charset is the codec that converts an input's character set to UTF-8, and back. It owns read.encoding.
//
// It never guesses an encoding and never replaces a character: what cannot be read is a *problem.Refusal. UTF-8 passes
// through untouched, and is checked by whoever parses it.
package charset

import (
	"bufio"
	"io"

	"golang.org/x/text/transform"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/flow"
)

// Keys are what this package adds to read.
type Keys struct {
	// Encoding overrides what the file says of its character set.
	Encoding string `yaml:"encoding"`
}

var keys = flow.Extend[flow.Read, Keys](flow.Order{Before: "transaction", Rank: 1})

func init() { codec.RegisterCharset(converter{}) }

// Override returns the flow's read.encoding, or "".
func Override(f *flow.Flow) string { return keys.Of(&f.Read).Encoding }

// FlowWith returns a flow that has nothing but a read.encoding, for decoding a file that has no flow yet.
func FlowWith(override string) *flow.Flow {
	f := new(flow.Flow)
	keys.Set(&f.Read, &Keys{Encoding: override})
	return f
}

// converter implements codec.Charset.
type converter struct{}

func (converter) Decode(f *flow.Flow, head []byte, r io.Reader) (io.Reader, codec.Encoding, error) {
	e, err := Detect(head, Override(f))
	if err != nil {
		return nil, codec.Encoding{}, err
	}
	if _, err := io.CopyN(io.Discard, r, int64(len(byteOrderMark(e)))); err != nil {
		return nil, codec.Encoding{}, err
	}
	if e.IsUTF8() {
		return r, e, nil
	}
	return transform.NewReader(bufio.NewReaderSize(r, 64<<10), NewDecoder(e)), e, nil
}
