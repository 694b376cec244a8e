package document

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/flow"
)

// ErrNoMapper marks a flow's error that only says that this process lacks a Go mapper, which a worker may have.
var ErrNoMapper = errors.New("a Go mapper is not registered")

type noMapperError struct{ error }

func (e noMapperError) Unwrap() []error { return []error{e.error, ErrNoMapper} }

// lacking lists the Go mappers that a flow calls and this process does not have.
func (e *Engine) lacking(f *flow.Flow) []string {
	return slices.DeleteFunc(f.GoMappers(), func(name string) bool { return e.Mappers[name] != nil })
}

// withStandIns returns mappers under which a flow compiles that will be run elsewhere.
func (e *Engine) withStandIns(f *flow.Flow) map[string]mapping.GoMapper {
	mappers := map[string]mapping.GoMapper{}
	maps.Copy(mappers, e.Mappers)
	for _, name := range e.lacking(f) {
		mappers[name] = func(*etree.Element) (*etree.Element, error) { return nil, fmt.Errorf("%w: %s", ErrNoMapper, name) }
	}
	return mappers
}

// Audience names the workers that can run the flow's documents: flows of one name differ in it if they call different
// Go mappers.
func (f *Flow) Audience() string {
	if mappers := f.GoMappers(); len(mappers) > 0 {
		return f.Name + "+" + hashOf(strings.Join(mappers, " "))[:8]
	}
	return f.Name
}
