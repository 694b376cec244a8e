//go:build unix

package servers

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/mail"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
)

// Mailpit is an SMTP server that keeps all mail.
type Mailpit struct {
	Server
	// Address is the host and port of SMTP.
	Address string
	api     string
}

// StartMailpit passes further options on. Without any it asks for neither TLS nor a login.
func StartMailpit(t testing.TB, options ...string) *Mailpit {
	t.Helper()
	program := testkit.Program(t, "mailpit")
	d := newDaemon(t)
	web := loopback(FreePort(t))
	m := &Mailpit{Server: d, Address: loopback(FreePort(t)), api: "http://" + web + "/api/v1/"}
	d.command = func() *exec.Cmd {
		return exec.Command(program, append([]string{"--smtp", m.Address, "--listen", web, "--database", "mail.db", "--max", "0",
			"--disable-version-check", "--smtp-disable-rdns"}, options...)...)
	}
	d.ready = func() error { return errors.Join(listening(web), listening(m.Address)) }
	d.Start()
	return m
}

// Mail is a received mail, decoded by the server.
type Mail struct {
	Header     mail.Header
	Subject    string
	Text, HTML string
	// Attachments are by file name.
	Attachments map[string][]byte
}

// Mails returns what was received, oldest first.
func (m *Mailpit) Mails(t testing.TB) (mails []Mail) {
	t.Helper()
	var list struct{ Messages []struct{ ID string } }
	require.NoError(t, json.Unmarshal(m.get(t, "messages?limit=100000"), &list))
	for _, entry := range slices.Backward(list.Messages) {
		var summary struct {
			Subject, Text, HTML string
			Attachments         []struct{ PartID, FileName string }
		}
		require.NoError(t, json.Unmarshal(m.get(t, "message/"+entry.ID), &summary))
		raw, err := mail.ReadMessage(bytes.NewReader(m.get(t, "message/"+entry.ID+"/raw")))
		require.NoError(t, err)
		attachments := map[string][]byte{}
		for _, a := range summary.Attachments {
			attachments[a.FileName] = m.get(t, "message/"+entry.ID+"/part/"+a.PartID)
		}
		mails = append(mails, Mail{raw.Header, summary.Subject, summary.Text, summary.HTML, attachments})
	}
	return mails
}

func (m *Mailpit) get(t testing.TB, path string) []byte {
	reply, err := http.Get(m.api + path)
	require.NoError(t, err)
	defer func() { _ = reply.Body.Close() }()
	body, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, reply.StatusCode, string(body))
	return body
}
