// Package catalog is a vendor's small REST API for tests: products under /products, listed in every style of paging.
// It caps its pages, and fails at random if asked to.
package catalog

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Options say how a catalog behaves.
type Options struct {
	// Cap is the most records on a page. Without it a listing that names no size is whole.
	Cap int
	// Failures is the share of requests that fail, in one way or another and without effect. The same request never
	// fails three times running, so a test's outcome does not rest on luck.
	Failures float64
}

// Catalog is a running service. GET /products takes pageNumber (from 0), offset, or after (a key), and pageSize. It
// answers with data, the cursor in meta.after, and the next page's address in links.next and the Link header.
type Catalog struct {
	URL     string
	options Options

	mutex     sync.Mutex
	records   map[string]string
	writes    []string
	pages     []string
	random    *rand.Rand
	failed    map[string]int
	intercept func(http.ResponseWriter, *http.Request) bool
}

// New starts an empty catalog.
func New(t testing.TB, options Options) *Catalog {
	c := &Catalog{options: options, records: map[string]string{}, random: rand.New(rand.NewPCG(1, 2)), failed: map[string]int{}}
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	c.URL = server.URL
	return c
}

// Set stores a record's JSON, as an edit on the vendor's side would. An empty one removes the record.
func (c *Catalog) Set(key, record string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.records[key] = record
	if record == "" {
		delete(c.records, key)
	}
}

// Records returns each record's JSON by its key.
func (c *Catalog) Records() map[string]string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return maps.Clone(c.records)
}

// Writes returns the writes that took effect since the last call, sorted, each such as "PUT A1".
func (c *Catalog) Writes() []string { return c.take(&c.writes) }

// Pages returns the queries of the pages asked for since the last call, sorted.
func (c *Catalog) Pages() []string { return c.take(&c.pages) }

func (c *Catalog) take(log *[]string) []string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	taken := slices.Sorted(slices.Values(*log))
	*log = nil
	return taken
}

// Intercept shows every request to a function first, which reports whether it has answered. Nil ends that.
func (c *Catalog) Intercept(intercept func(http.ResponseWriter, *http.Request) bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.intercept = intercept
}

func (c *Catalog) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mutex.Lock()
	intercept := c.intercept
	if r.Method == http.MethodGet {
		c.pages = append(c.pages, r.URL.RawQuery)
	}
	c.mutex.Unlock()
	if intercept == nil || !intercept(w, r) {
		c.Answer(w, r)
	}
}

// Answer serves a request without showing it to the interceptor.
func (c *Catalog) Answer(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a body that is cut off is no JSON
	c.mutex.Lock()
	defer c.mutex.Unlock()
	request := r.Method + r.URL.String() + string(body)
	if c.random.Float64() < c.options.Failures && c.failed[request] < 2 {
		c.failed[request]++
		c.fail(w, r)
		return
	}
	delete(c.failed, request)
	if r.Method == http.MethodGet {
		c.list(w, r)
	} else {
		w.WriteHeader(c.write(r, body))
	}
}

func (c *Catalog) fail(w http.ResponseWriter, r *http.Request) {
	way := c.random.IntN(4)
	switch {
	case way == 0:
		panic(http.ErrAbortHandler)
	case way == 1 && r.Method == http.MethodGet:
		_, _ = io.WriteString(w, `{"data": [{"sku": "cut`)
	case way == 2:
		w.WriteHeader(http.StatusTooManyRequests)
	default:
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

func (c *Catalog) list(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	keys := slices.Sorted(maps.Keys(c.records))
	number := func(name string) int {
		value, _ := strconv.Atoi(query.Get(name)) // absent is 0
		return value
	}
	size := len(keys)
	if query.Has("pageSize") {
		size = number("pageSize")
	}
	if c.options.Cap > 0 {
		size = min(size, c.options.Cap)
	}
	from := number("pageNumber")*size + number("offset")
	if query.Has("after") {
		from, _ = slices.BinarySearch(keys, query.Get("after")+"\x00")
	}
	var items []string
	for _, key := range keys[min(from, len(keys)):min(from+size, len(keys))] {
		items = append(items, c.records[key])
	}
	after := "null"
	next := "null"
	end := from + size
	if end < len(keys) {
		after = strconv.Quote(keys[end-1])
		next = fmt.Sprintf(`"/products?offset=%d&pageSize=%d"`, end, size)
		w.Header().Set("Link", `</products>; rel="first", <`+strings.Trim(next, `"`)+`>; rel="next"`)
	}
	_, _ = fmt.Fprintf(w, `{"meta": {"after": %s}, "data": [%s], "links": {"next": %s}}`, after, strings.Join(items, ","), next)
}

func (c *Catalog) write(r *http.Request, body []byte) (status int) {
	var record struct{ SKU json.RawMessage }
	if json.Unmarshal(body, &record) != nil {
		return http.StatusBadRequest
	}
	key := strings.Trim(string(record.SKU), `"`)
	_, there := c.records[key]
	switch {
	case r.Method == http.MethodPost && there:
		return http.StatusConflict
	case r.Method != http.MethodPost && (!there || r.URL.Path != "/products/"+key):
		return http.StatusNotFound
	case r.Method == http.MethodDelete:
		delete(c.records, key)
	default:
		c.records[key] = strings.TrimSpace(string(body))
	}
	c.writes = append(c.writes, r.Method+" "+key)
	return http.StatusOK
}
