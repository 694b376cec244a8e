package plugin_test

import (
	"context"

	"example.com/tranche/plugin"
)

// directory stands for the client of another system. Its fields are the keys under lookups.NAME.directory.
type directory struct {
	Region string `yaml:"region,required" doc:"region is the part of the directory to search."`
}

func init() {
	plugin.RegisterLookup(plugin.Lookup[directory]{
		Key:         "directory",
		Description: "directory finds suppliers by name.",
		NewService:  func(d *directory) (plugin.LookupService, error) { return d, nil },
	})
}

func (d *directory) Lookup(_ context.Context, keys []string) ([]plugin.Answer, error) {
	answers := make([]plugin.Answer, len(keys))
	for i, key := range keys {
		if key == "Acme" {
			answers[i] = plugin.Answer{Value: d.Region + "-17", Found: true}
		}
	}
	return answers, nil
}

func (*directory) Close() error { return nil }

// After the registration in init, a flow can have lookups of the kind directory.
func ExampleRegisterLookup() {
	try(`
read: {format: jsonl}
lookups: {suppliers: {directory: {region: north}}}
map: {supplier: {expr: 'lookup("suppliers", value("name"))'}}
targets: {out: {dir: out}}`, `{"name": "Acme"}`)
	// Output:
	// {"supplier":"north-17"}
}
