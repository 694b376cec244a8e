package split_test

import "example.com/tranche/internal/testkit/pipelinetest"

// Short names for what these tests use throughout.
var (
	load    = pipelinetest.Load
	compile = pipelinetest.Compile
	lines   = pipelinetest.Lines
	copying = pipelinetest.Copying
)
