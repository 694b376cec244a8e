//go:build unix

package contract

import (
	"bytes"
	"fmt"
	"net"
	"net/textproto"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector/wire"
	"example.com/tranche/internal/testkit/servers"
)

func mailTo(scheme string, server *servers.Mailpit) endpoint {
	return endpoint{Email: &emailSettings{URL: scheme + "://" + server.Address, From: "Trånche <tranche@example.com>", To: []string{"a@example.com", "b@example.com"}}}
}

func testEmail(t *testing.T) {
	mailbox := func(t *testing.T, server *servers.Mailpit) receiver {
		return receiver{endpoint: mailTo("smtp", server), take: func() (taken []arrival) {
			for _, mail := range server.Mails(t) {
				id := strings.TrimSuffix(strings.TrimPrefix(mail.Header.Get("Message-ID"), "<"), "@example.com>")
				taken = append(taken, arrived(id, mail.Attachments[id+".bin"]))
			}
			return taken
		}}
	}
	checkSink(t, func(t *testing.T) receiver { return mailbox(t, servers.StartMailpit(t)) })

	server := servers.StartMailpit(t, "--smtp-allowed-recipients", "@example.com$")
	t.Run("text is the body, and values stay text", func(t *testing.T) {
		server := servers.StartMailpit(t)
		to := mailTo("smtp", server)
		m := message("m", []byte("Blåbær = 3\n.\nend\n"))
		m.ContentType = "text/plain; charset=utf-8"
		m.Variables.Key = "x\r\nBcc: c@example.com" + strings.Repeat(" æø", 40)
		to.Email.Subject = template(t, "Failed: {key}")
		mustDeliver(t, sinkOf(t, to, generous), m)
		mail := server.Mails(t)[0]
		require.Equal(t, "Failed: x Bcc: c@example.com"+strings.Repeat(" æø", 40), mail.Subject)
		require.Empty(t, mail.Header.Get("Bcc"))
		require.Equal(t, "Blåbær = 3\r\n.\r\nend\r\n", mail.Text)
	})
	t.Run("long text is an attachment", func(t *testing.T) {
		server := servers.StartMailpit(t)
		for _, size := range []int{256 << 10, 256<<10 + 1} {
			m := message(fmt.Sprint("m", size), bytes.Repeat([]byte("x"), size))
			m.ContentType = "text/plain"
			mustDeliver(t, sinkOf(t, mailTo("smtp", server), generous), m)
		}
		sizes := map[int]int{}
		for _, mail := range server.Mails(t) {
			sizes[strings.Count(mail.Text, "x")] = len(mail.Attachments["m262145.bin"])
		}
		require.Equal(t, map[int]int{256 << 10: 0, 0: 256<<10 + 1}, sizes)
	})
	t.Run("a server that has only AUTH LOGIN", func(t *testing.T) {
		heard := make(chan []string, 1)
		to := mailTo("smtp", &servers.Mailpit{Address: listen(t, func(conn net.Conn) {
			text := textproto.NewConn(conn)
			lines := []string{}
			for _, reply := range []string{"220 hello", "250-hello\r\n250 AUTH LOGIN", "334 VXNlcm5hbWU6", "334 UGFzc3dvcmQ6", "235 welcome"} {
				_ = text.PrintfLine("%s", reply)
				line, _ := text.ReadLine()
				lines = append(lines, line)
			}
			heard <- lines[1:4]
			_ = text.PrintfLine("550 no further")
		})})
		to.Email.Username = "me"
		to.Email.Password = "pw"
		requireDenied(t, to, message("m", nil), "sender tranche@example.com: 550")
		require.Equal(t, []string{"AUTH LOGIN", "bWU=", "cHc="}, <-heard)
	})
	t.Run("all recipients or none", func(t *testing.T) {
		to := mailTo("smtp", server)
		to.Email.To[1] = "b@example.org"
		requireDenied(t, to, message("m", nil), "recipient b@example.org")
	})
	certificate := servers.Certificate(t)
	t.Run("no TLS on offer", func(t *testing.T) {
		to := mailTo("smtp", server)
		to.Email.TLS = certificate
		requireDenied(t, to, message("m", nil), "offers no TLS")
	})
	accounts := filepath.Join(t.TempDir(), "accounts")
	require.NoError(t, os.WriteFile(accounts, []byte("me:mail-secret\n"), 0o600))
	for scheme, option := range map[string]string{"smtp": "--smtp-require-starttls", "smtps": "--smtp-require-tls"} {
		t.Run(scheme+" with TLS and a login", func(t *testing.T) {
			server := servers.StartMailpit(t, option, "--smtp-auth-file", accounts, "--smtp-tls-cert", string(certificate.CertFile), "--smtp-tls-key", string(certificate.KeyFile))
			to := mailTo(scheme, server)
			to.Email.TLS = servers.Certificate(t)
			to.Email.Username = "me"
			to.Email.Password = "wrong-secret"
			_, err := deliver(t.Context(), sinkOf(t, to, generous), message("m", nil), 1)
			require.ErrorContains(t, err, "certificate")
			to.Email.TLS = &wire.TLS{CAFile: certificate.CAFile}
			requireDenied(t, to, message("m", nil), "login as me")
			to.Email.Password = "mail-secret"
			mustDeliver(t, sinkOf(t, to, generous), message("m", nil))
			require.Len(t, server.Mails(t), 1)
		})
	}
	checkOutage(t, server, mailbox(t, server), func() {}, func() {})
}
