//go:build unix

package contract

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/servers"
)

// webService is a servers.Server that records whole requests.
type webService struct {
	t       *testing.T
	address string
	server  *http.Server
	frozen  atomic.Bool

	mutex    sync.Mutex
	received []arrival
}

func (s *webService) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if s.frozen.Load() {
		<-r.Context().Done()
	} else if err == nil {
		assert.EqualValues(s.t, len(body), r.ContentLength)
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.received = append(s.received, arrived(r.Header.Get("Idempotency-Key"), body))
	}
}

func (s *webService) Start() {
	listener, err := net.Listen("tcp", s.address)
	require.NoError(s.t, err)
	server := &http.Server{Handler: s}
	s.server = server
	go func() { _ = server.Serve(listener) }()
}

func (s *webService) Stop() { _ = s.server.Close() }

func (s *webService) Freeze() { s.frozen.Store(true) }

func testHTTP(t *testing.T) {
	service := &webService{t: t, address: fmt.Sprint("127.0.0.1:", servers.FreePort(t))}
	service.Start()
	defer service.Stop()
	r := receiver{endpoint: endpoint{HTTP: &httpSettings{URL: template(t, "http://"+service.address+"/in?token=url-secret")}}, take: func() (taken []arrival) {
		service.mutex.Lock()
		defer service.mutex.Unlock()
		taken = service.received
		service.received = nil
		return taken
	}}
	checkSink(t, func(*testing.T) receiver { return r })
	checkOutage(t, service, r, func() {}, func() {})
}
