//go:build unix

package http_test

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	web "example.com/tranche/internal/connector/http"
	"example.com/tranche/internal/connector/wire"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/testkit/servers"
)

func template(t testing.TB, text string) flow.Template {
	parsed, err := flow.ParseTemplate(text)
	require.NoError(t, err)
	return parsed
}

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func sender(t testing.TB, url string, settings web.Settings) *web.Sender {
	settings.URL = template(t, url)
	s, err := web.NewSender(&settings, time.Minute, 16)
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func send(t testing.TB, s *web.Sender, key string) error {
	_, err := s.Send(t.Context(), &connector.Message{ID: "id-1", ContentType: "text/xml", Variables: flow.Variables{Key: key}, Body: connector.Body{Bytes: []byte("<a/>")}})
	return err
}

func TestStatusClasses(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		code, _ := strconv.Atoi(r.URL.Query().Get("code"))
		w.Header().Set("Location", "/?code=200")
		w.WriteHeader(code)
	}) + "/?code={key}"
	s := sender(t, url, web.Settings{})
	for want, codes := range map[string][]int{
		"again": {408, 425, 429, 500, 503}, "refused": {301, 307, 400, 409}, "denied": {401, 403, 404, 407}, "in doubt": {207, 302, 303},
	} {
		for _, code := range codes {
			err := send(t, s, strconv.Itoa(code))
			require.ErrorContains(t, err, fmt.Sprint("answered ", code))
			require.Equal(t, want, class(err), code)
		}
	}
	require.ErrorContains(t, send(t, s, "303"), "if 303 means that it has, decide so, and list it in http.success")
	require.NoError(t, send(t, s, "204"))
	_, err := s.Send(t.Context(), &connector.Message{ID: "id", Variables: flow.Variables{Key: "409"}, Repeat: true})
	require.Equal(t, "again", class(err))

	s = sender(t, url, web.Settings{Success: []int{200, 207, 303, 409}})
	for _, code := range []string{"207", "303", "409"} {
		require.NoError(t, send(t, s, code))
	}
	require.Equal(t, "in doubt", class(send(t, s, "202")))
}

// class says what the caller of Send makes of an error.
func class(err error) string {
	failure, ok := errors.AsType[*connector.Failure](err)
	switch {
	case err == nil:
		return "sent"
	case ok && failure.InDoubt:
		return "in doubt"
	case ok && failure.Refused && failure.Denied:
		return "denied"
	case ok && failure.Refused:
		return "refused"
	}
	return "again"
}

func TestASuccessBeforeTheUploadHasEndedIsNoDelivery(t *testing.T) {
	done := make(chan struct{})
	defer close(done)
	s := sender(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		controller := http.NewResponseController(w)
		assert.NoError(t, controller.EnableFullDuplex())
		if r.URL.Path == "/ignores" {
			w.WriteHeader(http.StatusNoContent)
			assert.NoError(t, controller.Flush())
			<-done
			return
		}
		assert.NoError(t, controller.Flush())
		size, _ := io.Copy(io.Discard, r.Body)
		assert.Equal(t, r.ContentLength, size)
	})+"/{key}", web.Settings{})
	for key, want := range map[string]string{"ignores": "in doubt", "reads": "sent"} {
		_, err := s.Send(t.Context(), &connector.Message{ID: "id", Variables: flow.Variables{Key: key}, Body: connector.Body{Bytes: make([]byte, 32<<20)}})
		require.Equal(t, want, class(err), err)
	}
}

func TestRetryAfter(t *testing.T) {
	s := sender(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Date", "Mon, 02 Jan 2006 15:04:05 GMT")
		w.Header().Set("Retry-After", r.URL.Query().Get("after"))
		w.WriteHeader(http.StatusTooManyRequests)
	})+"?after={key}", web.Settings{})
	for text, want := range map[string]time.Duration{"7": 7 * time.Second, "Mon, 02 Jan 2006 15:05:05 GMT": time.Minute, "-1": 0, "soon": 0, "99999999999999999999": time.Hour} {
		var failure *connector.Failure
		require.ErrorAs(t, send(t, s, text), &failure)
		require.Equal(t, want, failure.RetryAfter, text)
	}
}

func TestValuesStayInTheirPlace(t *testing.T) {
	requests := make(chan *http.Request, 1)
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) { requests <- r })
	s := sender(t, url+"/å b/{key}/x?k={key}", web.Settings{Method: "put", Headers: map[string]flow.Template{"x-key": template(t, "{key}")},
		Basic: &web.Basic{Username: "me", Password: "pw"}})
	for _, c := range []struct{ key, path, header string }{
		{"a b?c#d&e=+", "a%20b%3Fc%23d%26e%3D%2B", "a b?c#d&e=+"}, {"../x", "..%2Fx", "../x"}, {"å\r\nX: y", "%C3%A5%0D%0AX%3A%20y", "%C3%A5%0D%0AX: y"},
		{"..", "%252E%252E", ".."}, {".", "%252E", "."}, {"", "_", ""}, {"1.5", "1.5", "1.5"},
	} {
		require.NoError(t, send(t, s, c.key))
		r := <-requests
		require.Equal(t, "/%C3%A5%20b/"+c.path+"/x", strings.Split(r.RequestURI, "?")[0])
		require.Equal(t, c.key, r.URL.Query().Get("k"))
		require.Equal(t, []string{"PUT", c.header, "id-1", "text/xml", "Basic bWU6cHc="},
			[]string{r.Method, r.Header.Get("X-Key"), r.Header.Get("Idempotency-Key"), r.Header.Get("Content-Type"), r.Header.Get("Authorization")})
	}
	host, port, _ := net.SplitHostPort(strings.TrimPrefix(url, "http://"))
	s = sender(t, "http://"+host+":{key}/", web.Settings{})
	require.NoError(t, send(t, s, port))
	for _, key := range []string{"", port + "/x", "x@" + host + ":" + port} {
		require.True(t, connector.IsRefused(send(t, s, key)), key)
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprint("no such account\n", r.RequestURI, r.Header["Authorization"], r.Header["X-Api-Key"], strings.Repeat("x", 9999)), http.StatusBadRequest)
	})
	err := send(t, sender(t, url+"/hook/hunter2hunter2hunter2?sig=hunter%2F3", web.Settings{Headers: map[string]flow.Template{
		"Authorization": template(t, "Bearer hunter4"), "X-API-Key": template(t, "hunter5")}}), "")
	require.ErrorContains(t, err, "400 Bad Request: no such account /hook/***?sig=***[Bearer ***] [***]")
	require.NotContains(t, err.Error(), "hunter")
	require.Less(t, len(err.Error()), 400)
}

func TestABrokenConnectionIsNotTriedAgain(t *testing.T) {
	var requests atomic.Int32
	s := sender(t, serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if requests.Add(1)%2 == 0 {
			panic(http.ErrAbortHandler)
		}
	}), web.Settings{})
	for _, body := range []string{"content", ""} {
		require.NoError(t, send(t, s, ""))
		_, err := s.Send(t.Context(), &connector.Message{ID: "id", Body: connector.Body{Bytes: []byte(body)}})
		require.Error(t, err)
		require.False(t, connector.IsRefused(err))
	}
	require.EqualValues(t, 4, requests.Load())
}

func TestOAuth2(t *testing.T) {
	var issued, oldestValid atomic.Int32
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/token" {
			token, _ := strconv.Atoi(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
			if token <= int(oldestValid.Load()) {
				w.WriteHeader(http.StatusUnauthorized)
			}
		} else if _, secret, _ := r.BasicAuth(); secret != "right" {
			http.Error(w, "invalid_client "+r.FormValue("client_secret"), http.StatusUnauthorized)
		} else {
			assert.Equal(t, "client_credentials a b api", r.FormValue("grant_type")+" "+r.FormValue("scope")+" "+r.FormValue("audience"))
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprintf(w, `{"access_token": "%d", "token_type": "bearer", "expires_in": 3600}`, issued.Add(1))
		}
	})
	grant := &web.OAuth2{TokenURL: url + "/token", ClientID: "me", ClientSecret: "right", Scopes: []string{"a", "b"}, Params: map[string]string{"audience": "api"}}
	s := sender(t, url, web.Settings{OAuth2: grant})
	var senders sync.WaitGroup
	for range 16 {
		senders.Go(func() { assert.NoError(t, send(t, s, "")) })
	}
	senders.Wait()
	require.EqualValues(t, 1, issued.Load())

	oldestValid.Store(1)
	err := send(t, s, "")
	require.True(t, err != nil && !connector.IsRefused(err), "a revoked token is worth a new one")
	require.NoError(t, send(t, s, ""))
	oldestValid.Store(100)
	require.False(t, connector.IsRefused(send(t, s, "")))
	require.True(t, connector.IsRefused(send(t, s, "")), "a new token did not help")

	grant.ClientSecret = "hunter2"
	err = send(t, sender(t, url, web.Settings{OAuth2: grant}), "")
	require.Equal(t, "denied", class(err))
	require.ErrorContains(t, err, "invalid_client ***")
}

func TestMutualTLS(t *testing.T) {
	files := servers.Certificate(t)
	config, err := files.Config()
	require.NoError(t, err)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.TLS = &tls.Config{Certificates: config.Certificates, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: config.RootCAs}
	server.StartTLS()
	defer server.Close()
	require.NoError(t, send(t, sender(t, server.URL, web.Settings{TLS: files}), ""))
	require.Error(t, send(t, sender(t, server.URL, web.Settings{TLS: &wire.TLS{CAFile: files.CAFile}}), ""))
	require.ErrorContains(t, send(t, sender(t, server.URL, web.Settings{}), ""), "unknown authority")
}

func TestOnlyAStallTimesOut(t *testing.T) {
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.ContentLength == 0 {
			<-r.Context().Done()
		}
	})
	const timeout = 2 * time.Second
	s, err := web.NewSender(&web.Settings{URL: template(t, url)}, timeout, 2)
	require.NoError(t, err)
	stalled := make(chan error)
	go func() {
		_, err := s.Send(t.Context(), &connector.Message{})
		stalled <- err
	}()
	passes := 0
	_, err = s.Send(t.Context(), &connector.Message{Body: connector.Body{Stream: func(w io.Writer) (err error) {
		for i := 0; i < 30 && err == nil; i++ {
			time.Sleep(time.Duration(passes) * timeout / 20)
			_, err = w.Write(make([]byte, 256<<10))
		}
		passes++
		return err
	}}})
	require.NoError(t, err)
	require.ErrorIs(t, <-stalled, os.ErrDeadlineExceeded)
}

func TestFetchKeepsCredentialsOnTheirServer(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, r.Method, " ", r.RequestURI, " ", r.Header.Get("Authorization"))
	})
	client, err := web.NewClient(&web.Settings{URL: template(t, strings.Replace(url, "://", "://me:pw@", 1)+"/items")}, time.Minute, 1)
	require.NoError(t, err)
	page, err := client.URL(&flow.Variables{})
	require.NoError(t, err)
	page.RawQuery = "page=2"
	reply, err := client.Fetch(t.Context(), page, &flow.Variables{})
	require.NoError(t, err)
	body, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	require.NoError(t, reply.Body.Close())
	require.Equal(t, "GET /items?page=2 Basic bWU6cHc=", string(body))

	page.Host = strings.TrimPrefix(serve(t, func(http.ResponseWriter, *http.Request) { t.Error("another server was asked") }), "http://")
	_, err = client.Fetch(t.Context(), page, &flow.Variables{})
	require.True(t, connector.IsRefused(err))
}

// BenchmarkSend includes the server, which runs in the same process.
func BenchmarkSend(b *testing.B) {
	s := sender(b, serve(b, func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })+"/{key}", web.Settings{})
	m := &connector.Message{ID: "id-1", ContentType: "text/xml", Variables: flow.Variables{Key: "123"}, Body: connector.Body{Bytes: make([]byte, 1000)}}
	b.ReportAllocs()
	var senders sync.WaitGroup
	for range 16 {
		senders.Go(func() {
			for range b.N / 16 {
				if _, err := s.Send(b.Context(), m); err != nil {
					b.Error(err)
				}
			}
		})
	}
	senders.Wait()
}
