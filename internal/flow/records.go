package flow

import "strings"

// Records is what the core has to know of a flow whose transactions insert, update and delete records. It is no part
// of the flow file: a job sets it when it checks its own keys. It is zero in any other flow.
type Records struct {
	// At is where the job's keys are.
	At Position
	// Exclusive says that all documents describe the same records, so that a newer one supersedes an older one.
	Exclusive bool
	// ComparedBy is the path of a record's key in the canonical, if a job compares whole canonicals.
	ComparedBy string
	// AddsDeletes says that the job adds deletes after the transactions of the input.
	AddsDeletes bool
	// HasDeletes says that the input itself has deletes, of which it gives only read.key.
	HasDeletes bool
	// Matching says how transactions are matched with records. A corrected flow may not change it.
	Matching string
}

// Compared reports whether a job compares whole canonicals.
func (r Records) Compared() bool { return r.ComparedBy != "" }

// Exclusive reports whether a newer document supersedes an older one, because both describe the same records.
func (f *Flow) Exclusive() bool { return f.Records.Exclusive }

// Steps cuts the path of a field, such as prices/net, into names.
func Steps(path string) []string { return strings.Split(strings.Trim(path, "/"), "/") }
