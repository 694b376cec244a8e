package embedded

import (
	"context"
	"errors"
	"io"
	"net"
	"time"
)

// forward relays every connection of the listener to the target, until stop cuts them all.
func forward(listener net.Listener, target string) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		for {
			conn, err := listener.Accept()
			switch {
			case err == nil:
				go relay(ctx, conn, target)
			case errors.Is(err, net.ErrClosed):
				return
			default: // It may be a passing shortage of file descriptors.
				time.Sleep(50 * time.Millisecond)
			}
		}
	}()
	return func() {
		_ = listener.Close()
		cancel()
	}
}

func relay(ctx context.Context, client net.Conn, target string) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	ctx, hangUp := context.WithCancel(ctx)
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		hangUp()
	}
	go pipe(server, client)
	go pipe(client, server)
	<-ctx.Done()
}
