package world

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"
)

// Request is one whole request that a target has read.
type Request struct {
	Method, Path, Key, Body string
	Header                  http.Header
	At                      time.Time
	// Try counts the requests with this idempotency key, from 1.
	Try int
	// Taken means that the target acted on it, whether or not its answer arrived.
	Taken bool
}

// Reply is a target's answer. The zero Reply is 200.
type Reply struct {
	Status     int
	RetryAfter string
	Body       string
	// Delay holds the answer back.
	Delay time.Duration
	// Cut takes the request and breaks the connection instead of answering.
	Cut bool
}

// Target is an HTTP server on loopback that records what it is sent.
type Target struct {
	URL string

	mutex                 sync.Mutex
	answer                func(Request) Reply
	requests              []Request
	tries                 map[string]int
	inFlight, maxInFlight int
}

// Target starts a target that takes everything, and puts its address in an environment variable.
func (w *World) Target(variable string) *Target {
	target := &Target{answer: func(Request) Reply { return Reply{} }, tries: map[string]int{}}
	server := httptest.NewServer(target)
	w.T.Cleanup(server.Close)
	w.Env[variable] = server.URL
	target.URL = server.URL
	return target
}

// Answer sets how the target replies. The function is called for one request at a time.
func (t *Target) Answer(answer func(Request) Reply) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.answer = answer
}

// Always makes every reply the same.
func (t *Target) Always(reply Reply) { t.Answer(func(Request) Reply { return reply }) }

func (t *Target) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	request := Request{Method: r.Method, Path: r.RequestURI, Key: r.Header.Get("Idempotency-Key"), Body: string(body), Header: r.Header, At: time.Now()}
	t.mutex.Lock()
	t.tries[request.Key]++
	request.Try = t.tries[request.Key]
	reply := t.answer(request)
	request.Taken = reply.Status < 300
	t.requests = append(t.requests, request)
	t.inFlight++
	t.maxInFlight = max(t.maxInFlight, t.inFlight)
	t.mutex.Unlock()

	select {
	case <-time.After(reply.Delay):
	case <-r.Context().Done():
	}
	t.mutex.Lock()
	t.inFlight--
	t.mutex.Unlock()
	if reply.Cut {
		panic(http.ErrAbortHandler)
	}
	if reply.RetryAfter != "" {
		w.Header().Set("Retry-After", reply.RetryAfter)
	}
	w.WriteHeader(max(reply.Status, http.StatusOK))
	_, _ = io.WriteString(w, reply.Body)
}

// Requests returns all requests so far, in order of arrival.
func (t *Target) Requests() []Request {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return slices.Clone(t.requests)
}

// Taken returns the requests that the target acted on.
func (t *Target) Taken() []Request {
	return slices.DeleteFunc(t.Requests(), func(r Request) bool { return !r.Taken })
}

// MostInFlight is the highest number of requests that were open at once.
func (t *Target) MostInFlight() int {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.maxInFlight
}
