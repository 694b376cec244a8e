package codec_test

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/flow"
)

func inGzip(t *testing.T, text string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	_, err := io.WriteString(w, text)
	require.NoError(t, errors.Join(err, w.Close()))
	return out.String()
}

func inHex(text string) string { return hexPrefix + hex.EncodeToString([]byte(text)) }

func flowWith(t *testing.T, read string) *flow.Flow {
	text := "{name: orders, read: {" + read + "}, targets: {out: {dir: out}}}"
	f, err := flow.Load(&flow.Bundle{Name: "flow.yaml", Text: text}, os.LookupEnv)
	require.NoError(t, err)
	return f
}

func TestWrappingsAreRemovedInAnyOrder(t *testing.T) {
	const plain = "<a>é</a>"
	for _, c := range []struct {
		saved, want string
		wrappings   []string
	}{
		{plain, plain, nil},
		{"\uFEFF" + plain, plain, nil},
		{inGzip(t, inHex(plain)), plain, []string{"gzip", "hex"}},
		{inHex(inGzip(t, plain)), plain, []string{"hex", "gzip"}},
		{inGzip(t, inGzip(t, plain)), inGzip(t, plain), []string{"gzip"}}, // Each kind is removed only once.
	} {
		text, err := codec.Decode(flowWith(t, "hex: true"), strings.NewReader(c.saved))
		require.NoError(t, err)
		content, err := io.ReadAll(text)
		require.NoError(t, errors.Join(err, text.Close()))
		require.Equal(t, c.want, string(content))
		require.Equal(t, c.wrappings, text.Wrappings)
		require.Equal(t, c.saved == c.want, text.IsAsSaved())
	}
}

func TestARefusalPassesThroughOtherWrappings(t *testing.T) {
	wrapped := inHex(inGzip(t, "<a/>"))
	_, err := codec.Decode(flowWith(t, "hex: true"), strings.NewReader(wrapped[:30]+"zz"+wrapped[32:]))
	require.ErrorAs(t, err, new(*problem.Refusal))
	require.ErrorContains(t, err, "no hexadecimal digit")

	_, err = codec.Decode(nil, strings.NewReader(wrapped))
	require.ErrorContains(t, err, "set read.hex")
}

// counted is a wrapping of one byte, which counts how many of its readers are open.
type counted struct{ open int }

var countedCodec = new(counted)

func init() { codec.Register("counted", countedCodec) }

func (*counted) Wraps(_ *flow.Flow, head []byte) bool { return bytes.HasPrefix(head, []byte{1}) }

func (c *counted) Unwrap(_ *flow.Flow, r io.Reader) (io.ReadCloser, error) {
	c.open++
	_, err := io.CopyN(io.Discard, r, 1)
	return struct {
		io.Reader
		io.Closer
	}{r, c}, err
}

func (c *counted) Close() error {
	c.open--
	return nil
}

func TestWrappersAreClosed(t *testing.T) {
	text, err := codec.Decode(nil, strings.NewReader("\x01<a/>"))
	require.NoError(t, err)
	require.Equal(t, 1, countedCodec.open)
	require.NoError(t, text.Close())
	require.Zero(t, countedCodec.open)

	_, err = codec.Decode(nil, strings.NewReader("\x01"+inHex("<a/>")))
	require.Error(t, err)
	require.Zero(t, countedCodec.open, "also when an inner wrapping fails")
}

func TestAnEncodingIsStoredAsReleased(t *testing.T) {
	stored, err := json.Marshal([]codec.Encoding{{}, {Name: "UTF-16LE", BOM: true}})
	require.NoError(t, err)
	require.Equal(t, `[{},{"name":"UTF-16LE","bom":true}]`, string(stored))
}

func TestTheEncodingIsPartOfHowAFlowSplits(t *testing.T) {
	require.Equal(t, `"xml" "latin1" "" "" map[]`, flowWith(t, "encoding: latin1").Read.Splitting())
	require.Equal(t, `"xml" "" "" "" map[]`, flowWith(t, "format: xml").Read.Splitting())
}

// brief is a wrapping of one byte, whose content ends after four. It panics when it is read if a second such byte follows.
type brief struct{}

func init() { codec.Register("brief", brief{}) }

func (brief) Wraps(_ *flow.Flow, head []byte) bool { return bytes.HasPrefix(head, []byte{2}) }

func (brief) Unwrap(_ *flow.Flow, r io.Reader) (io.ReadCloser, error) {
	_, err := io.CopyN(io.Discard, r, 1)
	return io.NopCloser(tripping{io.LimitReader(r, 4)}), err
}

type tripping struct{ io.Reader }

func (r tripping) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if n > 0 && p[0] == 2 {
		panic("tripped")
	}
	return n, err
}

func TestAWrapperCannotDropTheEndOfAnInput(t *testing.T) {
	text, err := codec.Decode(nil, strings.NewReader("\x02<a/>"))
	require.NoError(t, err)
	content, err := io.ReadAll(text)
	require.NoError(t, err)
	require.Equal(t, "<a/>", string(content))

	_, err = codec.Decode(nil, strings.NewReader("\x02<a/><b/>"))
	require.ErrorAs(t, err, new(*problem.Refusal))
	require.ErrorContains(t, err, "the file goes on after the end of its brief content")
}

func TestAPanicInAWrapperIsAnError(t *testing.T) {
	_, err := codec.Decode(nil, strings.NewReader("\x02\x02"))
	require.EqualError(t, err, "the program panicked: tripped")
}
