package main

import (
	"fmt"
	"os"

	"example.com/tranche/internal/testkit"
)

// serve starts one of the test kit's servers, which ends with the workload.
func serve[Server any](l *lab, start func(testkit.T) Server) (server Server, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("start the server: %v", cause)
		}
	}()
	return start(host{l}), nil
}

// host stands in for the test that a server expects. Where a test would end, it panics.
type host struct{ l *lab }

func (h host) Helper()                           {}
func (h host) Cleanup(cleanup func())            { h.l.cleanups = append(h.l.cleanups, cleanup) }
func (h host) Errorf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
func (h host) FailNow()                          { h.Fatalf("see the error above") }
func (h host) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
func (h host) Skipf(format string, args ...any)  { h.Fatalf(format, args...) }

func (h host) TempDir() string {
	dir, err := os.MkdirTemp(h.l.dir, "server-")
	if err != nil {
		h.Fatalf("%v", err)
	}
	return dir
}
