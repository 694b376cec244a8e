package connector

import (
	"slices"
	"strings"

	"example.com/tranche/internal/flow"
)

// OutletTraits is what the core needs to know of an outlet's connector, in place of its name.
type OutletTraits struct {
	// KeepsFiles says that messages become files or objects with names.
	KeepsFiles bool
	// Place identifies where the files are kept. It holds no password, so that one can be changed at any time.
	Place string
	// LocalFolder is the path of the files' folder, if that is on this machine.
	LocalFolder string
	// Nameless says that a message needs no Names, Subject and Topic.
	Nameless bool
	// Overwrites says that a message replaces the receiver's record of its key.
	Overwrites bool
}

func backEndOf(o *flow.Outlet) backEnd {
	for _, b := range registry {
		if b.isOutlet(o) {
			return b
		}
	}
	return nil
}

// TraitsOf describes an outlet, which may be nil. Call it once for many messages.
func TraitsOf(o *flow.Outlet) OutletTraits {
	b := backEndOf(o)
	if b == nil {
		return OutletTraits{}
	}
	return b.outletTraits(o)
}

// NewSink returns the outlet's Sender or Publisher. It uses no network and creates nothing, and every error is a
// *flow.Error, so it also serves to check a flow.
func NewSink(o *flow.Outlet) (Sink, error) {
	name := o.Name.Expand(&flow.Variables{}, func(_, _ string) string { return "x" })
	leavesFolder := strings.HasPrefix(name, "/") || strings.Contains(name, `\`) || slices.Contains(strings.Split(name, "/"), "..")
	if leavesFolder || strings.HasSuffix(name, "/") {
		return nil, o.At.Errorf("name must be a file within the connector's folder, such as {key}.xml or {document}/{key}.xml")
	}
	b := backEndOf(o)
	if b == nil {
		return nil, o.At.Errorf("a connector is needed")
	}
	sink, err := b.newSink(o)
	if err != nil {
		return nil, locate(err, o.At)
	}
	return sink, nil
}

// Describe says where a message goes, or nothing if there is no outlet. It leaves the environment's values out: they
// may be secret, and may have been others in the process that sent the message.
func Describe(o *flow.Outlet, v *flow.Variables) string {
	b := backEndOf(o)
	if b == nil {
		return ""
	}
	return b.describe(o, v)
}

// DescribeFolder tells the person who runs the flow where an outlet keeps its files. A local path is given whole.
// Another address is given as the flow spells it, because its variables may hold a password.
func DescribeFolder(o *flow.Outlet) string {
	local := TraitsOf(o).LocalFolder
	if local != "" {
		return local
	}
	return strings.TrimSpace(Describe(o, &flow.Variables{}))
}

// outletCheck has no keys. It has each outlet of a flow checked by its connector.
type outletCheck struct{}

var _ = flow.Extend[flow.Outlet, outletCheck](flow.Order{})

func (outletCheck) Check(_ *flow.Flow, o *flow.Outlet) error {
	for _, b := range registry {
		if !b.isOutlet(o) {
			continue
		}
		if err := b.checkOutlet(o); err != nil {
			return locate(err, o.At)
		}
	}
	return nil
}

func (r *Registered[S]) isOutlet(o *flow.Outlet) bool { return r.Of(o) != nil }

func (r *Registered[S]) checkOutlet(o *flow.Outlet) error {
	switch {
	case r.definition.NewSink == nil:
		return o.At.Errorf("%s has %s, which can only be a source", o.Title, r.definition.Key)
	case r.definition.Check != nil:
		return r.definition.Check(r.Of(o), o)
	}
	return nil
}

func (r *Registered[S]) newSink(o *flow.Outlet) (Sink, error) {
	return r.definition.NewSink(r.Of(o), o)
}

func (r *Registered[S]) outletTraits(o *flow.Outlet) OutletTraits {
	d := &r.definition
	settings := r.Of(o)
	traits := OutletTraits{Nameless: d.Nameless, Overwrites: d.Overwrites != nil && d.Overwrites(settings)}
	if d.Place != nil {
		traits.KeepsFiles = true
		traits.Place = d.Place(settings)
	}
	if d.LocalFolder != nil {
		traits.LocalFolder = d.LocalFolder(settings)
	}
	return traits
}

func (r *Registered[S]) describe(o *flow.Outlet, v *flow.Variables) string {
	if r.definition.Describe != nil {
		return r.definition.Describe(r.Of(o), o.Destination, v)
	}
	return r.definition.Key + " " + o.Destination
}
