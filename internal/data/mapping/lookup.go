package mapping

import (
	"fmt"
	"slices"

	"example.com/tranche/internal/data/lookup"
	"example.com/tranche/internal/flow/suggest"
)

func (p *Program) loadLookups() (err error) {
	p.Lookups, err = lookup.Open(p.flow)
	return err
}

// finder finds a key in one lookup, for a run.
type finder func(r *Run, key string) (value string, found bool, err error)

// table returns the finder for the lookup with a name. Unless the flow alone determines that lookup, it adds the name to
// Program.Tables, so that the caller supplies it to each run.
func (s scope) table(name string) (finder, error) {
	var names []string
	for _, l := range s.Lookups {
		names = append(names, l.Name)
	}
	i := slices.Index(names, name)
	if i < 0 {
		return nil, fmt.Errorf("lookups has no table %s%s", name, suggest.Hint(name, names))
	}
	fixed := s.Lookups[i].Table
	if fixed != nil {
		return func(_ *Run, key string) (string, bool, error) { return fixed(key) }, nil
	}
	// These expressions are evaluated again whenever a message is written. A service might then answer differently, and
	// a message that is sent twice must have the same bytes.
	if s.Lookups[i].Service != nil && (s.batch || s.inExpect) {
		return nil, fmt.Errorf("lookup %s asks a service, so it cannot be used in read.expect, in set, or in the header or trailer of a batch; "+
			"use a lookup from a file or from the document there", name)
	}
	if !slices.Contains(s.Tables, name) {
		s.Tables = append(s.Tables, name)
	}
	return func(r *Run, key string) (string, bool, error) { return r.Tables[name](key) }, nil
}
