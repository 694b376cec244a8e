package delivery

import (
	"errors"
	"io"
	"sync/atomic"

	"example.com/tranche/internal/connector"
)

// ownError is a failure of the store in the middle of a send. It is not the receiver's, and uses up no attempt.
type ownError struct{ error }

// ended stops a long transfer that would otherwise arrive after the document is acknowledged as cancelled or superseded.
func (a *attempt) ended() error {
	if err := a.Halt(false); errors.Is(err, ErrEnded) && !a.draining {
		return err
	}
	return nil
}

// watchSource notes an error that arises in making a streamed body, as opposed to in writing it out.
func (a *attempt) watchSource(message *connector.Message) *atomic.Pointer[error] {
	fault := new(atomic.Pointer[error])
	if stream := message.Body.Stream; stream != nil {
		message.Body.Stream = func(w io.Writer) error {
			watched := &watchedWriter{Writer: w, ended: a.ended}
			err := stream(watched)
			if err != nil && !watched.failed {
				fault.Store(&err)
			}
			return err
		}
	}
	return fault
}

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
	w.failed = w.failed || err != nil
	return n, err
}
