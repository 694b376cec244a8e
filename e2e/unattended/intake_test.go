//go:build unix

package unattended

import (
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector/wire"
	"example.com/tranche/internal/testkit/servers"
	"example.com/tranche/internal/testkit/world"
)

func TestIntake(t *testing.T) {
	t.Parallel()
	w := world.New(t).With("TOKEN", "s3cret")
	books := w.Target("BOOKS")
	k := startWorker(w, writeFlow(w, "local", "source: {http: {listen: ':0'}}\n"+toBooks),
		writeFlow(w, "guarded", "source: {http: {listen: '127.0.0.1:0', token: '${TOKEN}'}}\n"+toBooks))
	local := k.address("listening.*flow=local")
	guarded := k.address("listening.*flow=guarded")
	assert.Contains(t, local, "127.0.0.1")
	post := func(url, body string, headers ...string) reply {
		return call(t, http.MethodPost, url, io.MultiReader(strings.NewReader(body)), headers...) // of unknown length
	}

	accepted := post(local+"/documents?name=monday.xml", batch("1", "2"))
	require.Equal(t, http.StatusAccepted, accepted.status, accepted.body)
	status := accepted.field(t, "status_url")
	w.Await("it is complete", func() bool { return call(t, http.MethodGet, status, nil).field(t, "status") == "complete" })
	assert.Equal(t, "monday.xml", call(t, http.MethodGet, status, nil).field(t, "name"))
	again := post(local, batch("1", "2"))
	assert.Equal(t, "true", again.field(t, "duplicate"))
	assert.Equal(t, status, again.field(t, "status_url"))

	form := func(ids ...string) reply {
		var body bytes.Buffer
		writer := multipart.NewWriter(&body)
		for _, id := range ids {
			file, _ := writer.CreateFormFile("file", "form.xml")
			_, _ = io.WriteString(file, batch(id))
		}
		require.NoError(t, writer.Close())
		return post(local, body.String(), "Content-Type", writer.FormDataContentType())
	}
	assert.Contains(t, form("3").field(t, "document"), "form-")
	assert.Equal(t, http.StatusBadRequest, form("x", "y").status, "the second file would be lost")

	for rest, cause := range map[string]string{"Content-Length: 999\r\n\r\n" + batch("x"): "cut off", "Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n": "empty"} {
		conn, err := net.Dial("tcp", strings.TrimPrefix(local, "http://"))
		require.NoError(t, err)
		_, _ = io.WriteString(conn, "POST / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"+rest)
		if cause == "cut off" {
			require.NoError(t, conn.(*net.TCPConn).CloseWrite())
		}
		answer, _ := io.ReadAll(conn)
		assert.Regexp(t, "nothing is stored.*"+cause, string(answer))
		_ = conn.Close()
	}

	assert.Equal(t, http.StatusBadRequest, call(t, http.MethodPost, local, nil).status)
	assert.Equal(t, http.StatusForbidden, post(local, batch("x"), "Origin", "https://example.com").status)
	assert.Equal(t, http.StatusForbidden, post(local, batch("x"), "Host", "example.com").status)
	assert.Equal(t, http.StatusUnauthorized, post(guarded, batch("x")).status)
	assert.Equal(t, http.StatusUnauthorized, post(guarded, batch("x"), "Authorization", "Bearer wrong").status)
	assert.Equal(t, http.StatusAccepted, post(guarded, batch("4"), "Authorization", "Bearer s3cret").status)
	others := guarded + "/documents/" + accepted.field(t, "document")
	assert.Equal(t, http.StatusNotFound, call(t, http.MethodGet, others, nil, "Authorization", "Bearer s3cret").status)

	awaitSettled(w, 3)
	assert.ElementsMatch(t, []string{"1", "2", "3", "4"}, keys(books))
	assert.Contains(t, w.Start("worker", writeFlow(w, "open", "source: {http: {listen: '0.0.0.0:0'}}\n"+toBooks)).Wait(2).Stderr(), "needs a token")
}

func TestAFullIntakeAsksSendersToComeBack(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	books := w.Target("BOOKS")
	books.Always(world.Reply{Status: http.StatusServiceUnavailable})
	k := startWorker(w, writeFlow(w, "test", "source: {http: {listen: ':0'}}\n"+toBooks))
	post := func(id string) *http.Response {
		response, err := http.Post(k.address("listening"), "text/xml", strings.NewReader(batch(id)))
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		return response
	}
	// Running a thousand documents takes a minute, so all but the last are only entries in the list of open ones.
	for i := range 999 {
		w.Write(fmt.Sprintf("data/store/open/test/others/%020d-other", i), "")
	}
	assert.Equal(t, http.StatusAccepted, post("1").StatusCode)
	full := post("2")
	assert.Equal(t, http.StatusServiceUnavailable, full.StatusCode)
	assert.Equal(t, "30", full.Header.Get("Retry-After"))
	assert.Len(t, w.Documents(), 1)

	require.NoError(t, os.RemoveAll(w.Path("data/store/open/test/others")))
	books.Always(world.Reply{})
	assert.Equal(t, http.StatusAccepted, post("2").StatusCode)
	awaitSettled(w, 2)
	assert.ElementsMatch(t, []string{"1", "2"}, keys(books))
}

func TestIntakeAsksForAClientCertificate(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	files := servers.Certificate(t)
	books := w.Target("BOOKS")
	k := startWorker(w, writeFlow(w, "test", "source: {http: {listen: ':0', "+tlsOf(files)+"}}\n"+toBooks))
	url := strings.Replace(k.address("listening"), "http:", "https:", 1)
	post := func(id string, client wire.TLS) (reply, error) {
		client.CAFile = files.CAFile
		config, err := client.Config()
		require.NoError(t, err)
		response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}).Post(url, "text/xml", strings.NewReader(batch(id)))
		if err != nil {
			return reply{}, err
		}
		defer func() { _ = response.Body.Close() }()
		body, err := io.ReadAll(response.Body)
		return reply{response.StatusCode, string(body)}, err
	}
	for name, client := range map[string]wire.TLS{"nobody": {}, "stranger": *servers.Certificate(t)} {
		_, err := post(name, client)
		assert.Error(t, err, name)
	}
	accepted, err := post("known", *files)
	require.NoError(t, err)
	assert.Equal(t, url+"/documents/"+accepted.field(t, "document"), accepted.field(t, "status_url"))
	awaitSettled(w, 1)
	assert.Equal(t, []string{"known"}, keys(books))
}

func TestARepeatedUploadIsKnownByItsIdempotencyKey(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	books := w.Target("BOOKS")
	k := startWorker(w, nightly(t, w, "source: {http: {listen: ':0'}}\n"))
	post := func(key string, documents int) string {
		accepted := call(t, http.MethodPost, k.address("listening"), strings.NewReader(batch("A")), "Idempotency-Key", key)
		awaitSettled(w, documents)
		return accepted.field(t, "document")
	}
	monday := post("monday", 1)
	assert.Equal(t, monday, post("monday", 1))
	assert.NotEqual(t, monday, post("tuesday", 2))
	assert.Equal(t, []string{"A", "A"}, keys(books))
}
