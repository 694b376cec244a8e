package flatfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"example.com/tranche/internal/data/problem"
)

// maxFooter is the most bytes that read.csv.footer passes over.
const maxFooter = 1 << 20

// footerReader reads a file without its last lines. Blank lines at the very end do not count.
type footerReader struct {
	in    *bufio.Reader
	lines int
	// body is the number of buffered bytes that are known to stand above the footer.
	body  int
	ended bool
	text  []byte
}

func newFooterReader(in io.Reader, lines int) *footerReader {
	return &footerReader{in: bufio.NewReaderSize(in, 2*maxFooter), lines: lines}
}

func (r *footerReader) Read(into []byte) (int, error) {
	if r.body == 0 && !r.ended {
		if err := r.lookAhead(); err != nil {
			return 0, err
		}
	}
	if r.body == 0 {
		return 0, io.EOF
	}
	n, err := r.in.Read(into[:min(len(into), r.body)])
	r.body -= n
	return n, err
}

func (r *footerReader) lookAhead() error {
	ahead, err := r.in.Peek(r.in.Size())
	if err == nil {
		r.body = len(ahead) - maxFooter - 1
		return nil
	}
	if !errors.Is(err, io.EOF) {
		return fmt.Errorf("looking for the footer: %w", err)
	}
	above := bytes.TrimRight(ahead, " \t\r\n\x1A,;")
	lineEnd := byte('\n')
	if bytes.IndexByte(ahead, '\n') < 0 {
		lineEnd = '\r'
	}
	start := 0
	for line := range r.lines {
		if start == 0 && line > 0 {
			return problem.Refuse("the file does not end with the %d lines that read.csv.footer passes over, within %d MiB", r.lines, maxFooter>>20)
		}
		start = bytes.LastIndexByte(above, lineEnd) + 1
		above = above[:max(start-1, 0)]
	}
	if len(ahead)-start > maxFooter {
		return problem.Refuse("the %d lines that read.csv.footer passes over are longer than the limit of %d MiB", r.lines, maxFooter>>20)
	}
	r.body = start
	r.ended = true
	r.text = bytes.Clone(ahead[start:])
	return nil
}
