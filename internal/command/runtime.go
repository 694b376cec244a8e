package command

import (
	"os"
	"runtime"
	"runtime/debug"
)

// tuneRuntime sets Go's garbage collector and thread count, except where the user's environment does.
func tuneRuntime() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		// Collect seldom while there is room, and hard before the process, with its own code, reaches 400 MB.
		debug.SetGCPercent(150)
		debug.SetMemoryLimit(220 << 20)
	}
	if os.Getenv("GOMAXPROCS") == "" {
		// One thread is nearly always blocked in a sync to disk, and Go takes a while to hand its processor to another.
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	}
}
