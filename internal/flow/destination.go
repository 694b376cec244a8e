package flow

import "strings"

// hasOutlet is an Outlet, or a struct that embeds one.
type hasOutlet interface{ outlet() *Outlet }

func (o *Outlet) outlet() *Outlet { return o }

// noteDestination adds a scalar that has the destination tag to its outlet's Destination, which users get to see.
func (d *decoder) noteDestination(written string) {
	if !d.within.destination || d.within.outlet == nil || d.isSecret() || secretInURL.MatchString(written) {
		return
	}
	if d.within.secret == secretURL {
		written = maskTokens(written)
	}
	d.within.outlet.Destination = strings.TrimSpace(d.within.outlet.Destination + " " + written)
}

// Label is something that a connector sends beside a message's body, such as a header, a routing key or a subject.
type Label struct {
	// Key is its place within the connector's settings, such as headers.Accept.
	Key string
	// Value has references to the environment as the file spells them, and is *** if the file has a secret there.
	Value Template
}

// noteLabel adds a template in a connector's settings to its outlet's Labels.
func (d *decoder) noteLabel(written string) {
	if !d.within.inSettings || d.within.destination || d.within.outlet == nil {
		return
	}
	if d.storedForm(written, "SECRET") != written {
		written = "***"
	}
	value, _ := ParseTemplate(written) // The caller has reported any mistake.
	key := strings.Join(d.keys[d.within.outletDepth:], ".")
	d.within.outlet.Labels = append(d.within.outlet.Labels, Label{Key: key, Value: value})
}
