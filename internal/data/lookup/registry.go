package lookup

import (
	"errors"
	"slices"

	"example.com/tranche/internal/flow"
)

// Definition is a lookup as the flow file defines it.
type Definition[S any] struct {
	// Lookup has the name, the position, and the keys key and value, which every kind may use.
	*flow.Lookup
	// Settings is what stands under the kind's own key. S is a struct with tags as package flow describes them, which
	// give it defaults, checks, a JSON Schema and secret fields.
	Settings *S
	// Files reads the files that belong to the flow, and has them stored with it.
	Files *flow.Bundle
}

// RequireKeyAndValue fails unless the definition has both key and value.
func (d Definition[S]) RequireKeyAndValue() error {
	if !d.Key.Given() {
		return d.At.Errorf(`lookups.%s needs the key "key"`, d.Name)
	}
	if !d.Value.Given() {
		return d.At.Errorf(`lookups.%s needs the key "value"`, d.Name)
	}
	return nil
}

// kind is a registered kind of lookup.
type kind struct {
	isService bool
	// matches reports whether a lookup of the flow is of this kind.
	matches func(*flow.Lookup) bool
	open    func(*flow.Flow, *flow.Lookup) (Lookup, error)
}

// kinds is written only while packages are initialised, so it needs no lock.
var kinds []kind

// RegisterService adds a kind of lookup that asks a service. Call it while the package is initialised. It panics if
// the flow key is taken.
//
// open is called by [Start], or else when the service is first asked. It also serves to check a flow, so it must not use
// the network, and the service should connect when it is first asked. It reports a mistake in the flow with the
// definition's At.Errorf.
func RegisterService[S any](key flow.Kind, open func(Definition[S]) (Service, error)) {
	register(key, true, func(d Definition[S]) (Lookup, error) {
		return Lookup{Service: &deferred{open: func() (Service, error) { return open(d) }}}, nil
	})
}

// RegisterTable is RegisterService for a table that the flow alone determines. load must read nothing but the
// definition and its Files, and the table must be safe for concurrent use.
func RegisterTable[S any](key flow.Kind, load func(Definition[S]) (Table, error)) {
	register(key, false, func(d Definition[S]) (Lookup, error) {
		table, err := load(d)
		return Lookup{Table: table}, err
	})
}

// RegisterRows is RegisterService for a table that is in the document.
func RegisterRows[S any](key flow.Kind, describe func(Definition[S]) (Rows, error)) {
	register(key, false, func(d Definition[S]) (Lookup, error) {
		rows, err := describe(d)
		return Lookup{Rows: &rows}, err
	})
}

func register[S any](key flow.Kind, isService bool, open func(Definition[S]) (Lookup, error)) {
	keys := flow.AddKind[flow.Lookup, S](key)
	kinds = append(kinds, kind{
		isService: isService,
		matches:   func(l *flow.Lookup) bool { return keys.Of(l).Settings != nil },
		open: func(f *flow.Flow, l *flow.Lookup) (Lookup, error) {
			return open(Definition[S]{Lookup: l, Settings: keys.Of(l).Settings, Files: f.Files})
		},
	})
}

// kindOf returns the kind of a lookup, or nil.
func kindOf(l *flow.Lookup) *kind {
	i := slices.IndexFunc(kinds, func(k kind) bool { return k.matches(l) })
	if i < 0 {
		return nil
	}
	return &kinds[i]
}

// serviceFlag adds no keys. Its check tells the flow which of its lookups ask a service.
type serviceFlag struct{}

func init() { flow.Extend[flow.Lookup, serviceFlag](flow.Order{}) }

func (*serviceFlag) Check(_ *flow.Flow, l *flow.Lookup) error {
	k := kindOf(l)
	l.AsksService = k != nil && k.isService
	return nil
}

// Open opens all lookups of a flow, in the flow's order. It uses no network, and makes no service yet.
func Open(f *flow.Flow) ([]Lookup, error) {
	var lookups []Lookup
	for i := range f.Lookups {
		defined := &f.Lookups[i]
		k := kindOf(defined)
		if k == nil {
			return nil, defined.At.Errorf("lookup %s is of no kind that this program knows", defined.Name)
		}
		opened, err := k.open(f, defined)
		if err != nil {
			return nil, err // No service has been made yet, so there is none to close.
		}
		opened.Name = defined.Name
		lookups = append(lookups, opened)
	}
	return lookups, nil
}

// Close closes the services among lookups.
func Close(lookups []Lookup) error {
	var errs []error
	for _, l := range lookups {
		if l.Service != nil {
			errs = append(errs, l.Service.Close())
		}
	}
	return errors.Join(errs...)
}
