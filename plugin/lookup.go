package plugin

import (
	"fmt"

	"example.com/tranche/internal/data/lookup"
	"example.com/tranche/internal/flow"
)

// Lookup is a kind of lookup that asks something outside Tranche. S is the struct of its settings, which stand under
// lookups.NAME.KEY. Expressions read it with lookup("NAME", key).
type Lookup[S any] struct {
	// Key names the kind in a flow, in the place where file would stand.
	Key string
	// Description is a sentence for the JSON Schema.
	Description string
	// NewService also checks flows, so it uses no network. An error of its own is shown with the flow's file and line.
	// It is called once the flow's environment variables are known to be set, and not in a process that only hands a
	// document over to a worker.
	NewService func(settings *S) (LookupService, error)
}

type (
	// LookupService has Lookup(ctx, keys []string) ([]Answer, error), which answers up to 1,000 keys in their order, and
	// Close() error. It is used by many goroutines. An error means that the service could not be asked: no transaction
	// becomes invalid, and Tranche asks again. The error's text is stored, so it must hold no key, value or secret.
	LookupService = lookup.Service
	// Answer is what a service says of one key: a Value if it is Found, or a Problem that makes the transaction invalid.
	Answer = lookup.Answer
)

// RegisterLookup lets flows name a kind of lookup. Call it in init.
func RegisterLookup[S any](l Lookup[S]) {
	if l.NewService == nil {
		panic(fmt.Sprintf("plugin: the lookup %q needs NewService", l.Key))
	}
	lookup.RegisterService(flow.Kind{Name: l.Key, Description: l.Description}, func(d lookup.Definition[S]) (lookup.Service, error) {
		service, err := l.NewService(d.Settings)
		if err != nil {
			return nil, d.At.Errorf("lookup %s: %v", d.Name, err)
		}
		return service, nil
	})
}
