package xml_test

import (
	"flag"
	"os"
	"testing"

	"example.com/tranche/internal/testkit/pipelinetest"
)

// Short names for what these tests use throughout.
var (
	compile = pipelinetest.Compile
	lines   = pipelinetest.Lines
	copying = pipelinetest.Copying
)

type (
	result = pipelinetest.Result
)

// TestMain makes the property tests repeatable. Another -rapid.seed on the command line still wins.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}
