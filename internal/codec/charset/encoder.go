package charset

import (
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/data/problem"
)

func (converter) Encode(e codec.Encoding, w io.Writer) io.WriteCloser {
	out := &encoder{w: w, mark: byteOrderMark(e), text: w}
	if e.IsUTF8() {
		return out
	}
	found := named(e.Name)
	if found == nil {
		out.err = problem.Refuse("the encoding %q is not known", e.Name)
		return out
	}
	// The validator passes on only whole characters. Without it, the library's ASCII encoder garbles a character that
	// spans two writes.
	out.converted = transform.NewWriter(w, transform.Chain(encoding.UTF8Validator, encoding.HTMLEscapeUnsupported(found.NewEncoder())))
	out.text = out.converted
	return out
}

// encoder writes a byte order mark, and then text.
type encoder struct {
	w io.Writer
	// mark is the byte order mark, until it has been written.
	mark string
	// text takes UTF-8. It is converted if there is one, and otherwise w.
	text      io.Writer
	converted *transform.Writer
	err       error
}

func (e *encoder) start() error {
	if e.mark != "" && e.err == nil {
		_, e.err = io.WriteString(e.w, e.mark)
		e.mark = ""
	}
	return e.err
}

func (e *encoder) Write(p []byte) (int, error) {
	if err := e.start(); err != nil {
		return 0, err
	}
	return e.text.Write(p)
}

func (e *encoder) Close() error {
	err := e.start()
	if err != nil || e.converted == nil {
		return err
	}
	return e.converted.Close()
}
