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
