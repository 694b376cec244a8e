package main

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
)

const token = "benchmark"

// recorder is the HTTP target. It only spools requests to a file, to take little from the contestant's cores.
type recorder struct {
	url     string
	server  *http.Server
	file    *os.File
	listing atomic.Pointer[http.HandlerFunc]
	// down turns every request away, and refused counts those.
	down    atomic.Bool
	refused atomic.Int64

	mu      sync.Mutex
	spool   *bufio.Writer
	encoder *gob.Encoder
}

type request struct {
	Method, Path, Authorization string
	Body                        []byte
}

func newRecorder(path string) (*recorder, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	r := &recorder{url: "http://" + listener.Addr().String(), file: file, spool: bufio.NewWriterSize(file, 1<<20)}
	r.encoder = gob.NewEncoder(r.spool)
	r.server = &http.Server{Handler: r}
	go func() { _ = r.server.Serve(listener) }()
	return r, nil
}

// list has GET requests answered, and not recorded.
func (r *recorder) list(listing http.HandlerFunc) { r.listing.Store(&listing) }

func (r *recorder) ServeHTTP(w http.ResponseWriter, in *http.Request) {
	if r.down.Load() {
		r.refused.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	listing := r.listing.Load()
	if listing != nil && in.Method == http.MethodGet {
		listing.ServeHTTP(w, in)
		return
	}
	body, err := io.ReadAll(in.Body)
	if err == nil {
		r.mu.Lock()
		err = r.encoder.Encode(request{in.Method, in.URL.Path, in.Header.Get("Authorization"), body})
		r.mu.Unlock()
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

// each visits the requests so far.
func (r *recorder) each(visit func(request) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.spool.Flush(); err != nil {
		return err
	}
	return read(r.file.Name(), func(spool io.Reader) error { return decodeEach(gob.NewDecoder(spool).Decode, visit) })
}

func (r *recorder) close() {
	_ = r.server.Close()
	_ = r.file.Close()
}
