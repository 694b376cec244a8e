//go:build unix

package contract

import (
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	web "example.com/tranche/internal/connector/http"
	"example.com/tranche/internal/testkit/servers"
)

// serveXOAUTH2 is a mail server that takes one token only.
func serveXOAUTH2(conn net.Conn, token string) {
	text := textproto.NewConn(conn)
	ask := func(reply string) string {
		_ = text.PrintfLine("%s", reply)
		line, _ := text.ReadLine()
		return line
	}
	ask("220 hello")
	encoded := strings.TrimPrefix(ask("250-hello\r\n250 AUTH LOGIN XOAUTH2"), "AUTH XOAUTH2 ")
	login, _ := base64.StdEncoding.DecodeString(encoded)
	if string(login) != "user=tranche@example.com\x01auth=Bearer "+token+"\x01\x01" {
		if ask("334 "+base64.StdEncoding.EncodeToString([]byte(`{"status":"401"}`))) == "" {
			ask("535 5.7.3 Authentication unsuccessful")
		}
		return
	}
	for line := ask("235 welcome"); line != "DATA" && line != ""; {
		line = ask("250 fine")
	}
	_ = text.PrintfLine("354 go on")
	_, _ = text.ReadDotBytes()
	ask("250 queued")
}

func TestMailWithXOAUTH2(t *testing.T) {
	var issued, valid atomic.Int32
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, secret, _ := r.BasicAuth()
		if secret != "client-secret" {
			http.Error(w, "invalid_client "+r.FormValue("client_secret"), http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"access_token": "%d", "expires_in": 3600}`, issued.Add(1))
	}))
	defer tokens.Close()
	to := mailTo("smtp", &servers.Mailpit{Address: listen(t, func(conn net.Conn) { serveXOAUTH2(conn, fmt.Sprint(valid.Load())) })})
	to.Email.OAuth2 = &web.OAuth2{TokenURL: tokens.URL, ClientID: "me", ClientSecret: "client-secret"}
	sink := sinkOf(t, to, generous)
	send := func() error {
		_, err := deliver(t.Context(), sink, message("m", nil), 1)
		return err
	}

	valid.Store(1)
	require.NoError(t, send())
	require.NoError(t, send())
	require.EqualValues(t, 1, issued.Load())

	valid.Store(2)
	requireRetryable(t, send())
	require.NoError(t, send(), "a revoked token is worth a new one")

	valid.Store(0)
	requireRetryable(t, send())
	err := send()
	require.ErrorContains(t, err, "535")
	require.True(t, connector.IsRefused(err), "a new token did not help")

	to.Email.OAuth2.ClientSecret = "wrong-secret"
	requireDenied(t, to, message("m", nil), "invalid_client ***")
}
