//go:build unix

package unattended

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector/wire"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/testkit/servers"
	"example.com/tranche/internal/testkit/world"
)

func tlsOf(files *wire.TLS) string {
	return fmt.Sprintf("tls: {ca_file: '%s', cert_file: '%s', key_file: '%s'}", files.CAFile, files.CertFile, files.KeyFile)
}

func TestTheKeysOfAnHTTPTarget(t *testing.T) {
	t.Parallel()
	w := world.New(t).With("SECRET", "s3cret")
	files := servers.Certificate(t)
	basic := w.Target("BASIC")
	bearer := w.Target("BEARER")
	slow := w.Target("SLOW")
	moved := w.Target("MOVED")
	basic.Always(world.Reply{Status: http.StatusConflict})
	moved.Always(world.Reply{Status: http.StatusTemporaryRedirect})
	slow.Answer(func(r world.Request) world.Reply {
		if r.Try == 1 {
			return world.Reply{Delay: time.Hour}
		}
		return world.Reply{}
	})
	config, err := files.Config()
	require.NoError(t, err)
	tokens := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		client, secret, _ := r.BasicAuth()
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"access_token": "`+strings.Join([]string{client, secret, r.FormValue("scope"), r.FormValue("audience")}, "-")+`"}`)
	}))
	tokens.TLS = &tls.Config{Certificates: config.Certificates, ClientCAs: config.RootCAs, ClientAuth: tls.RequireAndVerifyClientCert}
	tokens.StartTLS()
	defer tokens.Close()

	a := w.Ack(3, "run", writeFlow(w, "test", `targets:
  basic:
    http: {url: "${BASIC}/{key}", method: PUT, headers: {X-Place: "{flow} {number}"}, basic: {username: me, password: "${SECRET}"}, success: [409]}
  bearer:
    http:
      url: "${BEARER}"
      oauth2: {token_url: "`+tokens.URL+`", client_id: me, client_secret: "${SECRET}", scopes: [write], params: {audience: api}}
      `+tlsOf(files)+`
  slow: {http: {url: "${SLOW}"}, timeout: 1s, retry: {delay: 10ms}}
  moved: {http: {url: "${MOVED}"}}
`), w.Write("a.xml", batch("A")))
	assert.Equal(t, map[string]ledger.Counts{"basic": {Sent: 1}, "bearer": {Sent: 1}, "slow": {Sent: 1}, "moved": {Failed: 1}}, a.Targets)
	put := basic.Requests()[0]
	assert.Equal(t, []string{"PUT", "/A", "test 1", "Basic bWU6czNjcmV0"}, []string{put.Method, put.Path, put.Header.Get("X-Place"), put.Header.Get("Authorization")})
	assert.Equal(t, "Bearer me-s3cret-write-api", bearer.Requests()[0].Header.Get("Authorization"))
	assert.Equal(t, 2, slow.Requests()[1].Try, "the same key again, after the timeout")
	assert.Len(t, moved.Requests(), 1)
}

func TestConcurrencyAndRateHoldOverAllDocuments(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	narrow := w.Target("NARROW")
	slow := w.Target("SLOW")
	narrow.Always(world.Reply{Delay: 200 * time.Millisecond})
	arguments := []string{"run", writeFlow(w, "test", "targets: {narrow: {http: {url: '${NARROW}'}, concurrency: 2}, slow: {http: {url: '${SLOW}'}, rate: 4/s}}")}
	for i := range 4 {
		arguments = append(arguments, w.Write(fmt.Sprint(i, ".xml"), batch(fmt.Sprint(i), "x", "y")))
	}
	began := time.Now()
	w.Starter(0, arguments...)
	assert.LessOrEqual(t, narrow.MostInFlight(), 2)
	require.Len(t, slow.Requests(), 12)
	assert.GreaterOrEqual(t, slow.Requests()[11].At.Sub(began), 11*time.Second/4)
}

func TestMessagesWithOneNameAreToldApartByNumber(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	flow := writeFlow(w, "test", "targets: {out: {dir: out, name: '{key}.json', format: json}}\n")
	w.Write("out/taken.json", "somebody's")
	w.Starter(0, "run", flow, w.Write("a.xml", batch("same", "taken", "same", strings.Repeat("k", 195), strings.Repeat("k", 1000))))
	got := names(w, "out")
	require.Len(t, got, 6)
	assert.Regexp(t, `^k{161}%~[0-9a-f]{32}\.json$`, got[0])
	assert.Equal(t, []string{strings.Repeat("k", 195) + ".json", "same-3.json", "same.json", "taken-2.json", "taken.json"}, got[1:])
	assert.Equal(t, "somebody's", w.Read("out/taken.json"))
}
