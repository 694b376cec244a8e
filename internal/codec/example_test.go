package codec_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	_ "example.com/tranche/internal/builtin"
	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/flow"
)

// hexKeys are what the codec adds to read.
type hexKeys struct {
	Hex bool `yaml:"hex" doc:"hex accepts documents that are written in hexadecimal, after HEX:."`
}

var hexSettings = flow.Extend[flow.Read, hexKeys](flow.Order{})

const hexPrefix = "HEX:"

// hexCodec reads documents that are written in hexadecimal.
type hexCodec struct{}

func init() { codec.Register("hex", hexCodec{}) }

func (hexCodec) Wraps(_ *flow.Flow, head []byte) bool {
	return bytes.HasPrefix(head, []byte(hexPrefix))
}

func (hexCodec) Unwrap(f *flow.Flow, r io.Reader) (io.ReadCloser, error) {
	if !hexSettings.Of(&f.Read).Hex {
		return nil, problem.Refuse("the file is written in hexadecimal: set read.hex")
	}
	if _, err := io.CopyN(io.Discard, r, int64(len(hexPrefix))); err != nil {
		return nil, err
	}
	return io.NopCloser(hexReader{hex.NewDecoder(r)}), nil
}

// hexReader blames the document for a character that is no digit.
type hexReader struct{ decoder io.Reader }

func (r hexReader) Read(p []byte) (int, error) {
	n, err := r.decoder.Read(p)
	if invalid, ok := errors.AsType[hex.InvalidByteError](err); ok {
		return n, problem.Refuse("the file has %q, which is no hexadecimal digit", rune(invalid))
	}
	return n, err
}

// A codec of one's own, with a flow key. The character set is converted after it.
func Example() {
	bundle := &flow.Bundle{Name: "flow.yaml", Text: "{name: orders, read: {hex: true, encoding: latin1}, targets: {out: {dir: out}}}"}
	f, err := flow.Load(bundle, os.LookupEnv)
	if err != nil {
		fmt.Println(err)
		return
	}
	text, err := codec.Decode(f, strings.NewReader("HEX:3c613e636166e93c2f613e"))
	if err != nil {
		fmt.Println(err)
		return
	}
	defer func() { _ = text.Close() }()
	content, err := io.ReadAll(text)
	fmt.Println(string(content), text.Wrappings, text.Encoding.Name, err)
	// Output: <a>café</a> [hex] ISO-8859-1 <nil>
}
