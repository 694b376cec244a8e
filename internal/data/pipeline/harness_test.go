package pipeline_test

import "example.com/tranche/internal/testkit/pipelinetest"

// Short names for what these tests use throughout.
var (
	noEnvironment = pipelinetest.NoEnvironment
	example       = pipelinetest.Example
	load          = pipelinetest.Load
	compile       = pipelinetest.Compile
	compileLoaded = pipelinetest.CompileLoaded
	newStore      = pipelinetest.NewStore
	sequence      = pipelinetest.Sequence
	generate      = pipelinetest.Generate
	same          = pipelinetest.Same
	lines         = pipelinetest.Lines
	copying       = pipelinetest.Copying
)

type (
	job       = pipelinetest.Job
	memory    = pipelinetest.Memory
	result    = pipelinetest.Result
	generator = pipelinetest.Generator
	failing   = pipelinetest.Failing
	discard   = pipelinetest.Discard
)
