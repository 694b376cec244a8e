// Package cores bounds the heavy work that a process does at once, and with it the memory that the work takes.
package cores

import (
	"context"
	"runtime"

	"example.com/tranche/internal/process/wait"
)

// maxCores keeps memory in bounds on a large machine, where more workers can be started instead.
const maxCores = 8

// Count is the number of cores that a process works on.
func Count() int { return min(runtime.GOMAXPROCS(0), runtime.NumCPU(), maxCores) }

// Pool hands out the cores of a process. It is safe for concurrent use.
type Pool chan struct{}

// NewPool returns a pool of Count cores.
func NewPool() Pool { return make(Pool, Count()) }

// Take waits for a free core. Unless it fails, the caller must call Release.
func (p Pool) Take(ctx context.Context) error { return wait.Slot(ctx, p) }

// Release gives a core back.
func (p Pool) Release() { <-p }
