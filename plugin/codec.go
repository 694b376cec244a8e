package plugin

import (
	"fmt"
	"io"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/flow"
)

// Codec removes a wrapping from inputs, such as compression or encryption, before they are stored. S is the struct of
// its settings. They stand under read.KEY, and are nil for a flow without that key. The functions are called from many
// goroutines.
type Codec[S any] struct {
	// Key names the codec, and its settings in read.
	Key string
	// Description is a sentence for the JSON Schema.
	Description string
	// Wraps reports whether an input has this wrapping. Head is its first 1,024 bytes, or all of a shorter one.
	Wraps func(settings *S, head []byte) bool
	// Unwrap streams the content inside the wrapping, in memory that does not grow with it. If the wrapping has a
	// checksum, reading must not end with io.EOF before that is verified. Close must leave r open. Damaged content is
	// reported with RefuseDocument, and the errors of r are returned as they are.
	//
	// It must read r to its end, also any padding: if the content ends first, the document is refused. Tranche cannot see
	// what is left in a buffer of the codec's own, so a codec that reads ahead must refuse such a rest itself.
	Unwrap func(settings *S, r io.Reader) (io.ReadCloser, error)
}

// RefuseDocument returns the error for an input that can never be read. The reason is shown to its sender.
func RefuseDocument(format string, args ...any) error { return problem.Refuse(format, args...) }

// RegisterCodec has a codec look at every input. Call it in init.
func RegisterCodec[S any](c Codec[S]) {
	if c.Wraps == nil || c.Unwrap == nil {
		panic(fmt.Sprintf("plugin: the codec %q needs Wraps and Unwrap", c.Key))
	}
	codec.Register(c.Key, wrapper[S]{codec: c, key: flow.AddKey[flow.Read, S](c.Key, c.Description)})
}

// wrapper is the codec.Wrapper of a Codec.
type wrapper[S any] struct {
	codec Codec[S]
	key   flow.Keys[flow.Read, flow.Keyed[S]]
}

func (w wrapper[S]) Wraps(f *flow.Flow, head []byte) bool {
	return w.codec.Wraps(w.key.Of(&f.Read).Settings, head)
}

func (w wrapper[S]) Unwrap(f *flow.Flow, r io.Reader) (io.ReadCloser, error) {
	return w.codec.Unwrap(w.key.Of(&f.Read).Settings, r)
}
