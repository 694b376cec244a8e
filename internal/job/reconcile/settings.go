package reconcile

import (
	"fmt"
	"slices"
	"time"

	"example.com/tranche/internal/connector"
	web "example.com/tranche/internal/connector/http"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/flow/suggest"
)

type keys struct {
	// Reconcile compares each transaction with what a target already holds, and sets change.
	Reconcile *Settings `yaml:"reconcile"`
}

var flowKeys = flow.Extend[flow.Flow, keys](flow.Order{Before: "targets"})

// Of returns a flow's reconcile keys, or nil.
func Of(f *flow.Flow) *Settings { return flowKeys.Of(f).Reconcile }

// Settings compares each transaction with what a target already holds.
type Settings struct {
	At flow.Position
	// HTTP lists the current records.
	HTTP web.Settings `yaml:"http,required"`
	// Pages says how the listing is paged. Without it there is one reply.
	Pages *Pages `yaml:"pages"`
	// Items is the path of the list in a reply. Without it the reply is the list.
	Items string `yaml:"items"`
	// Key is the path of an item's key.
	Key string `yaml:"key,required"`
	// Compare lists the fields to compare. The default is the mapped fields.
	Compare []string `yaml:"compare"`
	// Deletes makes a transaction of each record that the file lacks.
	Deletes bool `yaml:"deletes"`
	// MaxDeletes holds a run that would delete more. A percentage is of the listed records.
	MaxDeletes flow.Share `yaml:"max_deletes" default:"10%"`
	// MaxRecords stops a listing that never ends. The default is 20 million more than twice the file has.
	MaxRecords int64 `yaml:"max_records" min:"1"`
	// Timeout is how long the other side may make no progress.
	Timeout time.Duration `yaml:"timeout" default:"30s" min:"1"`
	// Retry says how often and how soon a failed page is tried again.
	Retry PageRetry `yaml:"retry"`
	// Concurrency is the number of pages in flight, where one page's address does not come from the one before.
	Concurrency int `yaml:"concurrency" default:"4" min:"1"`
	// Rate is the most pages to ask for, such as 10/s.
	Rate flow.Rate `yaml:"rate"`

	// saved is the file that UseSavedListing has put in the service's place.
	saved string
}

// SchemaName is the name of the settings in the JSON Schema.
func (*Settings) SchemaName() string { return "Reconcile" }

// PageRetry is Retry for a listing. The defaults ride out about a minute.
type PageRetry struct {
	// Attempts counts the first try.
	Attempts int `yaml:"attempts" default:"12" min:"1"`
	// Delay is the first pause. Each further one is twice as long.
	Delay time.Duration `yaml:"delay" default:"100ms" min:"1"`
	// MaxDelay is the longest pause.
	MaxDelay time.Duration `yaml:"max_delay" default:"10s" min:"1"`
}

// Pages says how a listing is paged: by number, by offset, or by what next or header find in each reply.
type Pages struct {
	At flow.Position
	// Number is the query parameter for the page number.
	Number string `yaml:"number"`
	// Offset is the query parameter for the number of records to pass over.
	Offset string `yaml:"offset"`
	// First is the number of the first page, or the offset of the first record.
	First *int `yaml:"first" min:"0"`
	// Next is the path, in a reply, of the next page's cursor or address.
	Next string `yaml:"next"`
	// Header is the header of a reply that has it instead, such as Link.
	Header string `yaml:"header"`
	// Cursor is the query parameter for the cursor. Without it, next and header give an address.
	Cursor string `yaml:"cursor"`
	// Size is the query parameter for the page size.
	Size string `yaml:"size"`
	// Limit is the page size to ask for.
	Limit int `yaml:"limit" default:"500" min:"1"`
	// Max stops a listing that never ends. The default is 100,000 more pages than the file has transactions.
	Max int64 `yaml:"max" min:"1"`
	// Verify reads the listing again before a record counts as absent, in case it shifted between two pages.
	Verify bool `yaml:"verify" default:"true"`
}

// Check implements flow.Checker.
func (k *keys) Check(f, _ *flow.Flow) error {
	r := k.Reconcile
	if r == nil {
		return nil
	}
	switch {
	case f.Exclusive():
		return f.Records.At.Errorf("the flow has both source.changes and reconcile, which each decide what has changed; keep one")
	case !r.HTTP.URL.Given():
		return r.At.Errorf("reconcile needs http.url")
	case !f.Read.Key.Given():
		return r.At.Errorf("reconcile needs read.key, the key of a transaction in the file")
	case f.Read.Parts != nil:
		return r.At.Errorf("reconcile compares whole transactions, so it does not go with read.parts")
	}
	var mapped []string
	for _, field := range f.Map {
		mapped = append(mapped, field.Name)
	}
	for _, path := range r.Compare {
		name := flow.Steps(path)[0]
		if f.Map != nil && !slices.Contains(mapped, name) {
			return r.At.Errorf("reconcile.compare has %s, which is no field of the map%s", name, suggest.Hint(name, mapped))
		}
	}
	for _, t := range f.Targets {
		if r.Deletes && t.Envelope != "" {
			return t.At.Errorf("target %s has an envelope, in which a delete has no place; remove it, or reconcile.deletes", t.Key)
		}
		if r.Deletes && !t.When.Given() && connector.TraitsOf(&t.Outlet).Overwrites {
			return t.At.Errorf(`target %s would overwrite each deleted record with its bare key; add when: change != "delete"`, t.Key)
		}
	}
	f.Records = flow.Records{At: r.At, Exclusive: true, ComparedBy: r.Key, AddsDeletes: r.Deletes, Matching: fmt.Sprint("reconcile ", r.Key, r.Deletes)}
	return r.Pages.check()
}

func (p *Pages) check() error {
	switch {
	case p == nil:
		return nil
	case p.Cursor != "" && p.Next == "" && p.Header == "":
		return p.At.Errorf("pages.cursor is the query parameter; add next, the path of the next cursor in a reply")
	}
	return flow.ExactlyOne(p.At, "pages", flow.Alt("number", p.Number != ""), flow.Alt("offset", p.Offset != ""),
		flow.Alt("next", p.Next != ""), flow.Alt("header", p.Header != ""))
}
