package connector

import (
	"errors"
	"time"

	"example.com/tranche/internal/flow"
)

// Definition is all that the rest of Tranche knows of a connector. S is the struct of its keys, with the tags that
// package flow explains. Only Key and one of NewSink, NewSource and Listens are needed.
type Definition[S any] struct {
	// Key names the connector in a source or an outlet.
	Key string
	// Description is a sentence for the JSON Schema.
	Description string
	// Rank orders the connectors where error texts list them, from 1, and SourceRank those that a source can be.
	Rank, SourceRank int

	// Check finds the mistakes of an outlet that keep the flow from being read at all. Whatever depends on the machine
	// or the environment is left to NewSink.
	Check func(settings *S, outlet *flow.Outlet) error
	// NewSink returns a Sender or a Publisher. It checks the settings, uses no network and creates nothing.
	NewSink func(settings *S, outlet *flow.Outlet) (Sink, error)
	// NewSource returns an Inbox or a Queue, on the same terms.
	NewSource func(settings *S, source *flow.Source) (Source, error)

	// Listens says that senders bring their documents, so that a worker serves the source and never polls it.
	Listens bool
	// Folders says that NewSource returns a FolderInbox, which is at Place and heeds Source.Subfolders.
	Folders bool
	// PollEvery is the usual time between polls, if that is not ten seconds.
	PollEvery time.Duration

	// Place is set if messages become files. It identifies where they go, and must change when that does. It is
	// stored, so it must hold no password.
	Place func(settings *S) string
	// LocalFolder is set if the files go to a folder on this machine, and returns its path.
	LocalFolder func(settings *S) string
	// Nameless says that the sink reads none of a message's Names, Subject and Topic, which saves working them out.
	Nameless bool
	// Overwrites reports whether a message replaces the receiver's record of its key.
	Overwrites func(settings *S) bool
	// Describe says where one message goes, given the outlet's Destination. The default is the key and that text.
	Describe func(settings *S, destination string, v *flow.Variables) string
}

// Registered is a connector that flows can name.
type Registered[S any] struct {
	definition Definition[S]
	inOutlet   flow.Keys[flow.Outlet, flow.Keyed[S]]
	inSource   flow.Keys[flow.Source, flow.Keyed[S]]
}

// backEnd is a Registered, whatever the type of its settings. Apart from isOutlet and isSource, its methods are only
// for outlets and sources of its own kind.
type backEnd interface {
	isOutlet(*flow.Outlet) bool
	checkOutlet(*flow.Outlet) error
	newSink(*flow.Outlet) (Sink, error)
	outletTraits(*flow.Outlet) OutletTraits
	describe(*flow.Outlet, *flow.Variables) string

	isSource(*flow.Source) bool
	checkSource(*flow.Source) error
	newSource(*flow.Source) (Source, error)
	sourceTraits(*flow.Source) SourceTraits
}

// registry is written only while packages are initialised, so it needs no lock.
var registry []backEnd

// Register lets flows name a connector. Call it while the package is initialised. It panics if the key is taken.
func Register[S any](d Definition[S]) *Registered[S] {
	r := &Registered[S]{definition: d}
	r.inOutlet = flow.AddKind[flow.Outlet, S](flow.Kind{
		Name:          d.Key,
		Description:   d.Description,
		Order:         flow.Order{First: true, Rank: d.Rank},
		NoAlternative: d.NewSink == nil,
	})
	r.inSource = flow.AddKind[flow.Source, S](flow.Kind{
		Name:          d.Key,
		Description:   d.Description,
		Order:         flow.Order{First: true, Rank: d.Rank},
		NoAlternative: d.NewSource == nil && !d.Listens,
		ListRank:      d.SourceRank,
	})
	registry = append(registry, r)
	return r
}

// Of returns the connector's settings in an outlet, or nil if the outlet is of another kind.
func (r *Registered[S]) Of(o *flow.Outlet) *S { return r.inOutlet.Of(o).Settings }

// OfSource is Of for a source.
func (r *Registered[S]) OfSource(s *flow.Source) *S { return r.inSource.Of(s).Settings }

// Set gives the settings to an outlet that is not read from a file.
func (r *Registered[S]) Set(o *flow.Outlet, settings *S) {
	r.inOutlet.Set(o, &flow.Keyed[S]{Settings: settings})
}

// SetSource is Set for a source.
func (r *Registered[S]) SetSource(s *flow.Source, settings *S) {
	r.inSource.Set(s, &flow.Keyed[S]{Settings: settings})
}

// locate makes a *flow.Error of an error that does not name its place in the file yet.
func locate(err error, at flow.Position) error {
	if _, located := errors.AsType[*flow.Error](err); located {
		return err
	}
	return at.Errorf("%v", err)
}
