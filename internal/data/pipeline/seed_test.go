package pipeline_test

import (
	"flag"
	"os"
	"testing"
)

// TestMain makes the property tests repeatable. Another -rapid.seed on the command line still wins.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}
