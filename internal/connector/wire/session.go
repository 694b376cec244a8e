package wire

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"example.com/tranche/internal/connector"
)

const (
	// heartbeatSize is the most that a heartbeat takes under TLS. A heartbeat is no progress.
	heartbeatSize = 40
	// cancelGrace is how long a cancelled call has to end by itself, before its connection is closed on all its users.
	cancelGrace = time.Second
	// refusalMemory keeps a wrong password from being tried once for each message, which would lock the account.
	refusalMemory = 10 * time.Second
)

// Line is a lasting connection that many calls share. It may be silent only while none is under way.
type Line struct {
	net.Conn
	timeout  time.Duration
	opened   time.Time
	progress atomic.Int64 // when data last moved, as the time since opened
	stalled  atomic.Bool
	closed   atomic.Bool
}

// DialLine connects.
func DialLine(ctx context.Context, address string, timeout time.Duration) (*Line, error) {
	conn, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return &Line{Conn: conn, timeout: timeout, opened: time.Now()}, nil
}

func (l *Line) Read(p []byte) (int, error) { return l.note(l.Conn.Read(p)) }

func (l *Line) Write(p []byte) (int, error) { return l.note(l.Conn.Write(p)) }

func (l *Line) note(n int, err error) (int, error) {
	if n > heartbeatSize {
		l.progress.Store(int64(time.Since(l.opened)))
	}
	return n, err
}

// Close ends the connection at once.
func (l *Line) Close() error {
	l.closed.Store(true)
	return l.Conn.Close()
}

// Closed reports whether this side has closed the connection.
func (l *Line) Closed() bool { return l.closed.Load() }

// During runs a call that only the end of the connection can interrupt, and ends it on a stall or a cancellation.
func (l *Line) During(ctx context.Context, call func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	done := make(chan struct{})
	go l.watch(ctx, done)
	err := call()
	close(done)
	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case err != nil && l.stalled.Load():
		return Stalled(l.timeout)
	}
	return err
}

// watch closes the line if it makes no progress for the timeout, or if ctx ends, before done is closed.
func (l *Line) watch(ctx context.Context, done <-chan struct{}) {
	for left := l.timeout; left > 0; left = l.timeout - l.sinceProgress() {
		select {
		case <-done:
			return
		case <-time.After(left):
		case <-ctx.Done():
			select {
			case <-done:
			case <-time.After(cancelGrace):
				_ = l.Close()
			}
			return
		}
	}
	l.stalled.Store(true)
	_ = l.Close()
}

func (l *Line) sinceProgress() time.Duration {
	return time.Since(l.opened) - time.Duration(l.progress.Load())
}

// Session is a protocol's state on a Line.
type Session interface {
	Closed() bool
	Close() error
}

// Shared holds one session for all callers, and connects anew when it has closed.
type Shared[S Session] struct {
	Connect func() (S, error)

	mutex  sync.Mutex
	latest *attempt[S]
	closed bool
}

// attempt is one try at connecting, whose result all callers share.
type attempt[S Session] struct {
	done    chan struct{}
	session S
	err     error
	ended   time.Time
}

// spent reports whether it is time for a new attempt.
func (a *attempt[S]) spent() bool {
	select {
	case <-a.done:
	default:
		return false
	}
	if a.err == nil {
		return a.session.Closed()
	}
	return !connector.IsRefused(a.err) || time.Since(a.ended) > refusalMemory
}

// Get returns the open session.
func (s *Shared[S]) Get(ctx context.Context) (session S, err error) {
	s.mutex.Lock()
	if s.closed {
		s.mutex.Unlock()
		return session, net.ErrClosed
	}
	a := s.latest
	if a == nil || a.spent() {
		a = &attempt[S]{done: make(chan struct{})}
		s.latest = a
		go func() {
			a.session, a.err = s.Connect()
			a.ended = time.Now()
			close(a.done)
		}()
	}
	s.mutex.Unlock()
	select {
	case <-ctx.Done():
		return session, ctx.Err()
	case <-a.done:
		return a.session, a.err
	}
}

// Close ends the session. One that is still being set up ends when it is.
func (s *Shared[S]) Close() error {
	s.mutex.Lock()
	a := s.latest
	s.latest = nil
	s.closed = true
	s.mutex.Unlock()
	if a == nil {
		return nil
	}
	end := func() {
		<-a.done
		if a.err == nil {
			_ = a.session.Close() // all that it carried was confirmed
		}
	}
	select {
	case <-a.done:
		end()
	default:
		go end()
	}
	return nil
}
