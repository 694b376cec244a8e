package reconcile

import (
	"example.com/tranche/internal/connector"
	web "example.com/tranche/internal/connector/http"
	"example.com/tranche/internal/flow"
)

// httpKey is the key of reconcile that names the listing.
type httpKey struct {
	// HTTP lists the current records.
	HTTP web.Settings `yaml:"http,required"`
}

// HTTPKeys finds the listing in a flow.
var HTTPKeys = flow.Extend[flow.Reconcile, httpKey](flow.Order{First: true})

// Check implements flow.Checker.
func (k *httpKey) Check(f *flow.Flow, r *flow.Reconcile) error {
	if !k.HTTP.URL.Given() {
		return r.At.Errorf("reconcile needs http.url")
	}
	for _, t := range f.Targets {
		if r.Deletes && !t.When.Given() && connector.TraitsOf(&t.Outlet).Overwrites {
			return t.At.Errorf(`target %s would overwrite each deleted record with its bare key; add when: change != "delete"`, t.Key)
		}
	}
	return nil
}
