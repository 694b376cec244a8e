package lookup_test

import (
	"context"
	"fmt"
	"os"

	"example.com/tranche/internal/data/lookup"
	"example.com/tranche/internal/flow"
)

// directorySettings are the keys under lookups.NAME.directory.
type directorySettings struct {
	Region string `yaml:"region,required" doc:"region is the part of the directory to search."`
	Token  string `yaml:"token" secret:"true" doc:"token proves who is asking."`
}

// directory stands for a client of some remote system.
type directory struct{ region string }

func init() {
	key := flow.Kind{Name: "directory", Description: "directory finds suppliers in the company's directory."}
	lookup.RegisterService(key, func(d lookup.Definition[directorySettings]) (lookup.Service, error) {
		return directory{region: d.Settings.Region}, nil
	})
}

func (d directory) Lookup(_ context.Context, keys []string) ([]lookup.Answer, error) {
	fmt.Println("asked for", keys)
	answers := make([]lookup.Answer, len(keys))
	for i, key := range keys {
		if key == "Acme" {
			answers[i] = lookup.Answer{Value: d.region + "-17", Found: true}
		}
	}
	return answers, nil
}

func (directory) Close() error { return nil }

// A kind of lookup of one's own. After the registration in init, this shows what Tranche does with it.
func Example() {
	const text = `
name: invoices
lookups: {suppliers: {directory: {region: north}}}
map: {supplier: {expr: 'lookup("suppliers", value("Name"))'}}
targets: {books: {dir: out}}`
	f, err := flow.Load(&flow.Bundle{Name: "flow.yaml", Text: text}, os.LookupEnv)
	if err != nil {
		fmt.Println(err)
		return
	}
	lookups, err := lookup.Open(f)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer func() { _ = lookup.Close(lookups) }()

	names := []string{"Acme", "Nobody", "Acme"}
	cache := lookup.NewCache(context.Background(), lookups[0])
	cache.Gather()
	for _, name := range names {
		_, _, _ = cache.Find(name)
	}
	cache.Fetch()
	for _, name := range names {
		value, found, _ := cache.Find(name)
		fmt.Printf("%s: %q %t\n", name, value, found)
	}
	fmt.Println(cache.Err(), f.Repeatable())
	// Output:
	// asked for [Acme Nobody]
	// Acme: "north-17" true
	// Nobody: "" false
	// Acme: "north-17" true
	// <nil> false
}
