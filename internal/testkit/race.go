package testkit

import (
	"runtime/debug"
	"slices"
)

// HasRaceDetector reports whether this program was built with -race.
func HasRaceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// CountsAllocations skips the test under the race detector, which empties pools at random and turns off the compiler's
// ways to spare allocations.
func CountsAllocations(t T) {
	t.Helper()
	if HasRaceDetector() {
		t.Skipf("allocations are counted only without the race detector")
	}
}
