// Package gzip is the codec for inputs that are compressed with gzip. It needs no flow key. It promises to refuse a
// file that is damaged, cut off, or made to expand without bounds.
package gzip

import (
	"bytes"
	"io"

	"github.com/klauspost/compress/gzip"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/flow"
)

// A file may expand to allowance bytes plus maxRatio times its own size. Business documents shrink 10 to 50 times, one
// transaction that is repeated endlessly up to about 350 times, and a decompression bomb about 1,000 times.
const (
	maxRatio  = 500
	allowance = 64 << 20
)

func init() { codec.Register("gzip", wrapper{}) }

// IsGzip reports whether a file that starts with head is gzip.
func IsGzip(head []byte) bool { return bytes.HasPrefix(head, []byte("\x1F\x8B")) }

type wrapper struct{}

func (wrapper) Wraps(_ *flow.Flow, head []byte) bool { return IsGzip(head) }

func (wrapper) Unwrap(_ *flow.Flow, r io.Reader) (io.ReadCloser, error) {
	content := &reader{compressed: source{reader: r}}
	// A fault in the header is reported by the first Read, in the same words as any other.
	content.err = content.gzip.Reset(&content.compressed)
	return io.NopCloser(content), nil
}

// source counts the compressed bytes. It also remembers a failure to read them, which must not be blamed on the file.
type source struct {
	reader io.Reader
	size   int64
	err    error
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.reader.Read(p)
	s.size += int64(n)
	if err != io.EOF {
		s.err = err
	}
	return n, err
}

// reader decompresses within the bound, and turns the library's errors into refusals.
type reader struct {
	compressed source
	gzip       gzip.Reader
	size       int64
	err        error
}

func (r *reader) Read(p []byte) (n int, err error) {
	if r.err == nil {
		n, r.err = r.gzip.Read(p)
	}
	r.size += int64(n)
	switch {
	case r.size > allowance+maxRatio*r.compressed.size:
		return 0, problem.Refuse("the gzip file expands past the limit of %d times its size: if it is genuine, send it unzipped", maxRatio)
	case r.err == nil || r.err == io.EOF:
		return n, r.err
	case r.compressed.err != nil:
		return n, r.compressed.err
	case r.err == io.ErrUnexpectedEOF:
		return n, problem.Refuse("the gzip file is cut off after %d bytes: send it again", r.compressed.size)
	}
	return n, problem.Refuse("the gzip file is damaged (%v): send it again", r.err)
}
