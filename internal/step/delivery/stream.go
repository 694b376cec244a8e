package delivery

import (
	"io"
	"sync/atomic"

	"example.com/tranche/internal/connector"
)

// watchBody wraps a streamed body, so that a failure to produce it can be told from a failure to write it to the
// receiver. The result holds the first kind, if one occurs. The sink may stream from another goroutine.
func (a *attempt) watchBody(message *connector.Message) *atomic.Pointer[error] {
	fault := new(atomic.Pointer[error])
	stream := message.Body.Stream
	if stream == nil {
		return fault
	}
	message.Body.Stream = func(w io.Writer) error {
		watched := &watchedWriter{Writer: w, ended: a.ended}
		err := stream(watched)
		if err != nil && !watched.failed {
			fault.Store(&err)
		}
		return err
	}
	return fault
}

// watchedWriter notes whether the sink's writer has failed, and stops the body when its document ends.
type watchedWriter struct {
	io.Writer
	ended  func() error
	failed bool
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	if err := w.ended(); err != nil {
		return 0, err
	}
	n, err := w.Writer.Write(p)
	if err != nil {
		w.failed = true
	}
	return n, err
}
