package flat_test

import (
	"flag"
	"os"
	"testing"

	"example.com/tranche/internal/testkit/pipelinetest"
)

// Short names for what these tests use throughout.
var (
	copying       = pipelinetest.Copying
	noEnvironment = pipelinetest.NoEnvironment
	compile       = pipelinetest.Compile
	newStore      = pipelinetest.NewStore
	same          = pipelinetest.Same
)

type (
	job     = pipelinetest.Job
	memory  = pipelinetest.Memory
	failing = pipelinetest.Failing
	discard = pipelinetest.Discard
)

// TestMain makes the property tests repeatable. Another -rapid.seed on the command line still wins.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}
