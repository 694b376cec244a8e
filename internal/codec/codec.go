// Package codec turns an input, as its sender saved it, into the plain UTF-8 text that Tranche stores and reads. It is
// the contract and the registry. The codecs themselves are packages below it, which register themselves in init.
//
// An input is text in some character set, inside any number of wrappings such as gzip:
//
//	saved bytes -> Wrapper -> Wrapper -> Charset -> UTF-8 text
//
// [Decode] removes the wrappings from the outside in, and then converts the character set. It does so once, while the
// input streams into the store, so no later step knows of codecs. Input that is plain UTF-8 passes through untouched.
//
// # Adding a codec
//
// Implement [Wrapper], and call [Register] in init. A wrapper recognises its content by the first bytes, so wrappings
// can be nested in any order without the flow naming them. If it has settings, it adds its keys to read with
// flow.Extend, which gives them checks, a JSON Schema and secret fields, and finds them in the flow that it is passed.
//
// An error says who is to blame. For content that is damaged, too large or not allowed, return a *problem.Refusal: the
// document is then refused with that reason. Return the underlying reader's errors as they are: the submission then
// fails, and can be made again.
package codec

import (
	"io"
	"maps"
	"slices"

	"example.com/tranche/internal/flow"
)

// HeadSize is how many of an input's first bytes a codec is shown to recognise it. A shorter input is shown whole.
const HeadSize = 1024

// Wrapper removes one kind of wrapping, such as compression or encryption. It must be safe for concurrent use.
//
// The flow that its methods get is never nil. For a file that is not a flow's input, such as a schema or a lookup
// table, it is an empty flow, in which every key has its default.
type Wrapper interface {
	// Wraps reports whether content that begins with head has this wrapping.
	Wraps(f *flow.Flow, head []byte) bool
	// Unwrap returns the content inside the wrapping. r starts at the first byte of head. The content must be streamed,
	// in memory that does not grow with it, and a wrapping that can expand must bound how far. If the wrapping has a
	// checksum or a signature, Read must not return io.EOF until that has been verified. Close must leave r open.
	// If the content ends before r does, the document is refused. A wrapper that reads ahead into a buffer of its own
	// must itself refuse what is left there.
	Unwrap(f *flow.Flow, r io.Reader) (io.ReadCloser, error)
}

// Charset converts between UTF-8 and the character sets that inputs are saved in. A program has only one.
type Charset interface {
	// Decode finds the encoding of r, which begins with head, and returns r as UTF-8 without a byte order mark.
	Decode(f *flow.Flow, head []byte, r io.Reader) (io.Reader, Encoding, error)
	// Encode does the work of Encoding.Encode.
	Encode(e Encoding, w io.Writer) io.WriteCloser
}

// These are written only while packages are initialised, so they need no lock.
var (
	wrappers = map[string]Wrapper{}
	charset  Charset
)

// Register adds a wrapper. Call it while the package is initialised. It panics if the name is taken.
func Register(name string, w Wrapper) {
	if wrappers[name] != nil {
		panic("codec: the name " + name + " is registered twice")
	}
	wrappers[name] = w
}

// RegisterCharset sets the program's Charset. Call it while the package is initialised. It panics if there is one.
func RegisterCharset(c Charset) {
	if charset != nil {
		panic("codec: a charset is registered twice")
	}
	charset = c
}

// wrapperFor returns the name of the wrapper that recognises head, or "". It asks them in the order of their names, and
// passes over those in removed.
func wrapperFor(f *flow.Flow, head []byte, removed []string) string {
	for _, name := range slices.Sorted(maps.Keys(wrappers)) {
		if !slices.Contains(removed, name) && wrappers[name].Wraps(f, head) {
			return name
		}
	}
	return ""
}
