package flow

import "time"

// Formats that jobs ask for.
const (
	XML   = "xml"
	JSONL = "jsonl"
)

// Ways to fan a document out over child workflows.
const (
	FanoutAuto   = "auto"
	FanoutEach   = "each"
	FanoutPacked = "packed"
)

// Flow says how documents are read, mapped and delivered.
type Flow struct {
	Plugins
	At Position
	// Name identifies the flow. It is part of each document's identity.
	Name string `yaml:"name,required"`
	// Source is where a worker finds documents.
	Source *Source `yaml:"source"`
	// Read says how a document is cut into transactions and checked.
	Read Read `yaml:"read"`
	// Lookups are tables for the lookup function, by name.
	Lookups []Lookup `yaml:"lookups"`
	// Map turns the source record into the canonical. Without it the canonical is the source record.
	Map []Field `yaml:"map"`
	// Targets are where transactions go, by name.
	Targets []Target `yaml:"targets,required"`
	// Rejects gets each invalid transaction, in a form that can be corrected and submitted again.
	Rejects *Outlet `yaml:"rejects"`
	// Acknowledge gets each revision of the acknowledgement.
	Acknowledge *Acknowledge `yaml:"acknowledge"`
	// Notify gets an event when a part or a transaction is ready.
	Notify *Outlet `yaml:"notify"`
	// Alert gets one message for each incident.
	Alert *Outlet `yaml:"alert"`
	// Fanout gives each transaction its own child workflow, or packs them.
	Fanout string `yaml:"fanout" default:"auto" enum:"auto,each,packed"`
	// Keep is how long payloads stay once a document is complete, refused or cancelled.
	Keep time.Duration `yaml:"keep" default:"24h"`
	// DuplicatesWithin is how long after a document's arrival the same content counts as a duplicate of it. Without it,
	// that is for ever.
	DuplicatesWithin time.Duration `yaml:"duplicates_within" min:"1"`

	// Files reads the schemas and lookup tables that belong to the flow.
	Files *Bundle
	// Records is set by the check of a job whose transactions change records.
	Records Records

	variables []variable
	secrets   []secret
	scalars   map[string]string // by the name of their secret variable; kept only while a secret is looked up
}

// Code is a path or an expression, with its place in the flow file.
type Code struct {
	At   Position
	Text string `yaml:",short"`
}

// Given reports whether the flow has the key.
func (c Code) Given() bool { return c.Text != "" }
