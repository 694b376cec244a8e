// Package wire is the network below the connectors. It promises that a call ends when the other side makes no
// progress, however long a transfer that does progress takes.
package wire

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"
)

// Stalled is the error of a call that was given up.
func Stalled(timeout time.Duration) error {
	return fmt.Errorf("the server made no progress for %v: %w", timeout, os.ErrDeadlineExceeded)
}

// Dial returns a connection on which reads and writes fail once neither has progressed for the timeout.
func Dial(ctx context.Context, address string, timeout time.Duration) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return &deadlineConn{conn, timeout}, nil
}

// deadlineConn moves its deadline on with each read and write.
type deadlineConn struct {
	net.Conn
	timeout time.Duration
}

func (c *deadlineConn) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(c.timeout)) // fails only when closed, which the read reports
	n, err := c.Conn.Read(p)
	return n, c.explain(err)
}

// Write also extends a read that is already waiting for the reply.
func (c *deadlineConn) Write(p []byte) (done int, err error) {
	for done < len(p) && err == nil {
		_ = c.SetDeadline(time.Now().Add(c.timeout))
		var n int
		n, err = c.Conn.Write(p[done:min(len(p), done+256<<10)])
		done += n
	}
	return done, c.explain(err)
}

func (c *deadlineConn) explain(err error) error {
	if err != nil && errors.Is(err, os.ErrDeadlineExceeded) {
		return Stalled(c.timeout)
	}
	return err
}

// Tune makes t speak HTTP/1.1 over connections from Dial, and keep as many of them as the concurrency needs.
func Tune(t *http.Transport, timeout time.Duration, concurrency int) {
	t.Proxy = http.ProxyFromEnvironment
	t.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) { return Dial(ctx, address, timeout) }
	t.Protocols = new(http.Protocols)
	t.Protocols.SetHTTP1(true)
	t.MaxIdleConns = concurrency
	t.MaxIdleConnsPerHost = concurrency
	// Common servers close an idle connection after 5 s, and a request that meets that close would fail.
	t.IdleConnTimeout = min(timeout/2, 4*time.Second)
	t.WriteBufferSize = 64 << 10
}
