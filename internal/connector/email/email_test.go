package email

import (
	"errors"
	"io"
	"net"
	"net/textproto"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
)

// session is what a server heard: the commands, and the error of reading the data.
type session struct {
	commands []string
	dataErr  error
}

// serveOnce agrees to everything on one connection.
func serveOnce(listener net.Listener) (heard session) {
	conn, err := listener.Accept()
	if err != nil {
		return session{dataErr: err}
	}
	defer func() { _ = conn.Close() }()
	text := textproto.NewConn(conn)
	for reply := "220 hello"; ; reply = "250 fine" {
		_ = text.PrintfLine("%s", reply)
		command, err := text.ReadLine()
		if err != nil {
			return heard
		}
		heard.commands = append(heard.commands, command)
		if command == "DATA" {
			_ = text.PrintfLine("354 go on")
			_, heard.dataErr = text.ReadDotBytes()
		}
	}
}

func TestAMailWhoseBodyBreaksOffIsNeverEnded(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = listener.Close() }()
	heard := make(chan session, 1)
	go func() { heard <- serveOnce(listener) }()
	settings := &Settings{URL: "smtp://" + listener.Addr().String(), From: "Me <me@example.com>", To: []string{`"a b"@example.com`}}
	sender, err := NewSender(settings, time.Minute)
	require.NoError(t, err)

	broken := errors.New("the store broke")
	passes := 0
	stream := func(w io.Writer) error {
		passes++
		_, err := w.Write(make([]byte, 100_000))
		if passes > 1 { // the first pass only measures
			return broken
		}
		return err
	}
	_, err = sender.Send(t.Context(), &connector.Message{ID: "m", Body: connector.Body{Stream: stream}})
	require.ErrorIs(t, err, broken)
	got := <-heard
	require.Equal(t, []string{"MAIL FROM:<me@example.com>", `RCPT TO:<"a b"@example.com>`, "DATA"}, got.commands[1:])
	require.Error(t, got.dataErr)
}

func TestAFailedGreetingIsJudgedByTheAnswerToHELO(t *testing.T) {
	for answer, final := range map[string]bool{"421 busy": false, "": false, "554 go away": true} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		go func() {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			defer func() { _ = conn.Close() }()
			text := textproto.NewConn(conn)
			for _, reply := range []string{"220 hello", "502 what is EHLO?"} {
				_ = text.PrintfLine("%s", reply)
				_, _ = text.ReadLine()
			}
			if answer != "" {
				_ = text.PrintfLine("%s", answer)
			}
		}()
		sender, err := NewSender(&Settings{URL: "smtp://" + listener.Addr().String(), From: "me@example.com", To: []string{"you@example.com"}}, time.Minute)
		require.NoError(t, err)
		_, err = sender.Send(t.Context(), &connector.Message{ID: "m"})
		require.ErrorContains(t, err, "what is EHLO?")
		require.Equal(t, final, connector.IsRefused(err), answer)
		require.NoError(t, listener.Close())
	}
}
