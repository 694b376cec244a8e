package codec

import (
	"bufio"
	"errors"
	"io"
	"slices"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/flow"
)

// Text is an input that is being decoded. Reading it gives UTF-8 without a byte order mark. Text that was saved as
// UTF-8 is not checked here, so whoever parses it must do that.
type Text struct {
	io.Reader
	// Encoding is how the text was saved, inside its wrappings.
	Encoding Encoding
	// Wrappings names the wrappers that were removed, from the outside in.
	Wrappings []string

	closers []io.Closer
}

// Decode returns the text in r. The flow may be nil for a file that is not a flow's input.
//
// It removes each kind of wrapping at most once, so that a file cannot multiply a wrapper's bound on expansion by
// nesting. Errors of r are returned unchanged, by Decode and by Read. A fault of the content is a *problem.Refusal.
func Decode(f *flow.Flow, r io.Reader) (*Text, error) {
	if charset == nil {
		return nil, errNoCharset
	}
	if f == nil {
		f = new(flow.Flow)
	}
	text := new(Text)
	if err := problem.Guard(func() error { return text.open(f, r) }); err != nil {
		_ = text.Close() // Nothing was read, so only the first error matters.
		return nil, err
	}
	return text, nil
}

func (t *Text) open(f *flow.Flow, r io.Reader) error {
	for {
		in := bufio.NewReader(r) // Large reads bypass its buffer.
		head, err := in.Peek(HeadSize)
		if err != nil && err != io.EOF {
			return err
		}
		name := wrapperFor(f, head, t.Wrappings)
		if name == "" {
			t.Reader, t.Encoding, err = charset.Decode(f, head, in)
			return err
		}
		content, err := wrappers[name].Unwrap(f, in)
		if err != nil {
			return err
		}
		t.Wrappings = append(t.Wrappings, name)
		t.closers = append(t.closers, content)
		r = unwrapped{name: name, content: content, wrapped: in}
	}
}

// unwrapped is a wrapper's content. It ends only where the wrapped input does, so that no part of that is dropped. It
// also returns the wrapper's panic as an error, since any goroutine may be the one that reads.
type unwrapped struct {
	name    string
	content io.Reader
	wrapped *bufio.Reader
}

func (u unwrapped) Read(p []byte) (n int, err error) {
	err = problem.Guard(func() (err error) {
		n, err = u.content.Read(p)
		return err
	})
	if err != io.EOF {
		return n, err
	}
	if _, err := u.wrapped.Peek(1); err != nil {
		return n, err
	}
	return n, problem.Refuse("the file goes on after the end of its %s content, and the rest would be lost: send each part as a file of its own", u.name)
}

// IsAsSaved reports whether the text has exactly the input's bytes, so that an offset in one is an offset in the other.
func (t *Text) IsAsSaved() bool {
	return len(t.Wrappings) == 0 && t.Encoding.IsUTF8() && !t.Encoding.BOM
}

// Close frees what the wrappers hold, from the inside out. It leaves the input open.
func (t *Text) Close() error {
	var errs []error
	for _, closer := range slices.Backward(t.closers) {
		errs = append(errs, closer.Close())
	}
	t.closers = nil
	return errors.Join(errs...)
}

var errNoCharset = errors.New("no character sets are registered; import the package builtin")
