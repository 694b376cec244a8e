//go:build unix

package unattended

import (
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/sample"
	"example.com/tranche/internal/testkit/servers"
	"example.com/tranche/internal/testkit/world"
)

var children = flag.Int("children", 100, "the number of children whose requests to the store are counted")

// requestCounter stands before an S3 server, and counts the requests by their kind.
type requestCounter struct {
	server http.Handler
	mutex  sync.Mutex
	byKind map[string]int
}

// particular matches what differs between the keys of one kind.
var particular = regexp.MustCompile(`^.*/(documents|payloads)/[^/]+/|[0-9a-f]{12,}|[1-9]\d*`)

func (c *requestCounter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	kind := r.Method + " " + particular.ReplaceAllString(r.URL.Path, "")
	if r.URL.Query().Has("list-type") {
		kind = "LIST " + particular.ReplaceAllString(r.URL.Query().Get("prefix"), "")
	}
	c.mutex.Lock()
	c.byKind[kind]++
	c.mutex.Unlock()
	c.server.ServeHTTP(w, r)
}

// byTheClock matches the looks at whether the document has ended or is paused. Their number says how busy the machine is,
// so they are left to the benchmark, which counts every request.
var byTheClock = regexp.MustCompile(`^HEAD .*/open/|^LIST marks/$`)

// take returns the counts since it was last called.
func (c *requestCounter) take() (total int, byKind map[string]int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	byKind = c.byKind
	c.byKind = map[string]int{}
	for kind, count := range byKind {
		if !byTheClock.MatchString(kind) {
			total += count
		}
	}
	return total, byKind
}

// testRequestsForEachChild counts what further transactions add to the requests that a document of one takes.
func testRequestsForEachChild(t *testing.T, s3 *servers.SeaweedFS) {
	address, err := url.Parse(s3.Endpoint)
	require.NoError(t, err)
	counter := &requestCounter{server: httputil.NewSingleHostReverseProxy(address), byKind: map[string]int{}}
	proxy := httptest.NewServer(counter)
	defer proxy.Close()
	for name, target := range map[string]string{"http": "http: {url: '${BOOKS}'}", "files": "dir: out", "batch": "dir: out, per: document"} {
		t.Run(name, func(t *testing.T) {
			w := world.New(t)
			w.Target("BOOKS")
			setenv(w, servers.AWSEnvironment(proxy.URL))
			w.Env["TRANCHE_STORE"] = "s3://" + servers.Bucket + "/counted-" + name
			flow := w.Write("flow.yaml", "name: counted\nread: {transaction: /StatementBatch/Statement, key: StatementHeader/StatementID}\n"+
				"map: {sender: /StatementBatch/Sender, id: StatementHeader/StatementID}\ntargets: {books: {format: jsonl, "+target+"}}\n")
			run := func(count int) (int, map[string]int) {
				file := fmt.Sprint(count, ".xml")
				w.Statements(file, sample.Statements{Count: count})
				require.EqualValues(t, count, w.Ack(0, "run", flow, file, "--fanout", "each").Sent)
				return counter.take()
			}
			fixed, _ := run(1)
			total, byKind := run(1 + *children)
			for _, kind := range slices.Sorted(maps.Keys(byKind)) {
				t.Logf("%5d %s", byKind[kind], kind)
			}
			each := float64(total-fixed) / float64(*children)
			t.Logf("%d requests for the document, and %.2f for each further transaction", fixed, each)
			assert.LessOrEqual(t, each, 10.0)
		})
	}
}
