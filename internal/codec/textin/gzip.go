package textin

import (
	"io"

	"github.com/klauspost/compress/gzip"

	"example.com/tranche/internal/data/problem"
)

// Gzip may expand to GzipAllowance bytes plus MaxGzipRatio times its own size. Business documents shrink 10 to 50
// times, one transaction repeated endlessly up to about 350 times, and a bomb about 1,000 times.
const (
	MaxGzipRatio  = 500
	GzipAllowance = 64 << 20
)

const gzipMagic = "\x1F\x8B"

// source counts what is read, and keeps its reader's error apart from gzip's.
type source struct {
	r   io.Reader
	n   int64
	err error
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	s.n += int64(n)
	if err != io.EOF {
		s.err = err
	}
	return n, err
}

type unzipper struct {
	in  source
	out gzip.Reader
	n   int64
	err error
}

func gunzip(r io.Reader) io.Reader {
	u := &unzipper{in: source{r: r}}
	u.err = u.out.Reset(&u.in)
	return u
}

func (u *unzipper) Read(p []byte) (n int, err error) {
	if u.err == nil {
		n, u.err = u.out.Read(p)
	}
	switch u.n += int64(n); {
	case u.n > GzipAllowance+MaxGzipRatio*u.in.n:
		return 0, problem.Refuse("the gzip file expands past the limit of %d times its size: if it is genuine, send it unzipped", MaxGzipRatio)
	case u.err == nil || u.err == io.EOF:
		return n, u.err
	case u.in.err != nil:
		return n, u.in.err
	case u.err == io.ErrUnexpectedEOF:
		return n, problem.Refuse("the gzip file is cut off after %d bytes: send it again", u.in.n)
	}
	return n, problem.Refuse("the gzip file is damaged (%v): send it again", u.err)
}
