package pipeline

import (
	"errors"
	"io"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/format"
)

// Fit judges by its beginning whether a file, as it was sent, is a document of the flow. Any error is the reader's.
func (p *Pipeline) Fit(file io.Reader) (format.Fit, error) {
	fit, err := p.fit(file)
	if refusal, refused := errors.AsType[*problem.Refusal](err); refused {
		return format.Misfit("%s", refusal.Reason), nil
	}
	return fit, err
}

func (p *Pipeline) fit(file io.Reader) (format.Fit, error) {
	text, err := codec.Decode(p.flow, file)
	if err != nil {
		return format.Fit{}, err
	}
	defer func() { _ = text.Close() }()
	return p.format.Fit(&untilRefusal{text: text})
}

// untilRefusal ends a text where its wrapping or encoding breaks, so that a damaged file is judged by what comes before.
type untilRefusal struct {
	text  io.Reader
	began bool
}

func (r *untilRefusal) Read(p []byte) (int, error) {
	n, err := r.text.Read(p)
	r.began = r.began || n > 0
	if _, refused := errors.AsType[*problem.Refusal](err); refused && r.began {
		return n, io.EOF
	}
	return n, err
}
