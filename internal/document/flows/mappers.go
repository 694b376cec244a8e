package flows

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/beevik/etree"

	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/flow"
)

// ErrNoMapper marks a flow's error that only says that this process lacks a Go mapper, which a worker may have.
var ErrNoMapper = errors.New("a Go mapper is not registered")

type noMapperError struct{ error }

func (e noMapperError) Unwrap() []error { return []error{e.error, ErrNoMapper} }

// compilePipeline first compiles with a stand-in for each Go mapper that this process lacks, so that any other mistake
// is reported ahead of that, and so that a flow can be handed over to a worker that has the mapper.
func (c *Cache) compilePipeline(f *flow.Flow, use Use) (*pipeline.Pipeline, error) {
	mappers := map[string]mapping.GoMapper{}
	maps.Copy(mappers, c.options.Mappers)
	lacking := false
	for _, name := range f.GoMappers() {
		if mappers[name] == nil {
			lacking = true
			mappers[name] = func(*etree.Element) (*etree.Element, error) { return nil, fmt.Errorf("%w: %s", ErrNoMapper, name) }
		}
	}
	compiled, err := pipeline.Compile(f, mappers)
	if err != nil {
		return nil, err
	}
	if lacking && use != ToHandOver {
		_, err = pipeline.Compile(f, c.options.Mappers) // This error has the line that calls the mapper.
		return nil, noMapperError{err}
	}
	return compiled, nil
}

// QueueName names the workers that can run the flow's documents. Flows of one name differ in it if they call different
// Go mappers.
func (f *Flow) QueueName() string {
	mappers := f.GoMappers()
	if len(mappers) == 0 {
		return f.Name
	}
	return f.Name + "+" + document.Hash(strings.Join(mappers, " "))[:8]
}
