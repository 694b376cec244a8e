//go:build unix

package http_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	web "example.com/tranche/internal/connector/http"
	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/servers"
)

// Go's server cannot renegotiate. OpenSSL's does so when R is typed, and sends the client any other text.
func TestAServerThatRenegotiatesGetsTheCertificate(t *testing.T) {
	files := servers.Certificate(t)
	address := fmt.Sprint("127.0.0.1:", servers.FreePort(t))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	server := exec.CommandContext(ctx, testkit.Program(t, "openssl"), "s_server", "-accept", address, "-naccept", "1", "-tls1_2",
		"-cert", string(files.CertFile), "-key", string(files.KeyFile), "-CAfile", string(files.CAFile))
	keyboard, err := server.StdinPipe()
	require.NoError(t, err)
	output, err := server.StdoutPipe()
	require.NoError(t, err)
	server.Stderr = server.Stdout
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	lines := bufio.NewScanner(output)
	await := func(text string) {
		for !strings.Contains(lines.Text(), text) {
			require.True(t, lines.Scan(), "the server never printed %q", text)
		}
	}

	await("ACCEPT")
	s := sender(t, "https://"+address, web.Settings{TLS: files})
	sent := make(chan error, 1)
	go func() { sent <- send(t, s, "") }()
	await("Idempotency-Key")
	_, err = io.WriteString(keyboard, "R\n")
	require.NoError(t, err)
	await("verify return:1")
	_, err = io.WriteString(keyboard, "HTTP/1.1 204 No Content\r\n\r\n")
	require.NoError(t, err)
	require.NoError(t, <-sent)
}
