// Package lookup is the contract and the registry for the lookups of a flow, which expressions read with
// lookup("name", key). Each kind of lookup is a package that registers itself in init, under the flow key that selects
// it. The built-in ones are below internal/lookup.
//
// A kind gets its answers in one of three ways, and is registered accordingly:
//
//   - [RegisterService]: it asks something outside Tranche, such as a web service or a database.
//   - [RegisterTable]: it loads a table from the flow's own files.
//   - [RegisterRows]: it reads a table from the document itself.
//
// # Who is to blame
//
// A key that is not found is a missing value, as with a path that matches nothing. A key that has no usable answer,
// such as one with two different values, makes the transactions that look it up invalid. But an error from a [Service]
// says nothing about the data. It fails the step that was mapping, which is tried again, and no transaction becomes
// invalid through it.
//
// # How a service is asked
//
// Tranche maps some transactions on trial to gather their keys, asks for those in batches, and then maps the
// transactions from a [Cache]. A cache lasts for one step, so a retry, a replay and the next document all ask anew.
// The answers may then differ. For that reason a flow with a service is not flow.Flow.Repeatable, and a service cannot
// be used where a message is put together anew for each try, as in the header of a batch, or in read.expect.
package lookup

import (
	"context"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
)

// MaxBatch is the most keys in one call of Service.Lookup.
const MaxBatch = 1000

// Service answers keys from outside Tranche. It must be safe for concurrent use.
type Service interface {
	// Lookup returns one answer for each key, in the same order. The keys are distinct, and have no white space around
	// them. It must give up when ctx ends, which is after a minute at the latest.
	//
	// An error means that the service could not be asked. Its text is shown in the document's status and kept by
	// Temporal, so it must hold no key, value or secret.
	Lookup(ctx context.Context, keys []string) ([]Answer, error)
	// Close frees any connections, once the flow is no longer used.
	Close() error
}

// Answer is what a service says about one key. The zero value says that it does not have the key.
type Answer struct {
	// Value is UTF-8 text.
	Value string
	Found bool
	// Problem, if set, says what is wrong with the key or its value, such as "two suppliers have this name". It makes
	// the transactions that look the key up invalid.
	Problem string
}

// Table finds a key, which has no white space around it, in memory. An error makes the transaction invalid.
type Table func(key string) (value string, found bool, err error)

// Rows describes a table that is in the document.
type Rows struct {
	// Each is the absolute path of one row. Key and Value are paths from there.
	Each, Key, Value flow.Code
	// Read makes the table. It is called once for each document, with a tree that holds all that the paths match.
	// The table must be safe for concurrent use, and must not keep the tree.
	Read func(tree *record.Tree, paths RowPaths) Table
}

// RowPaths are the compiled paths of Rows.
type RowPaths struct{ Each, Key, Value *path.Path }

// Lookup is one of a flow's lookups, ready for use. Exactly one of Service, Table and Rows is set.
type Lookup struct {
	Name    string
	Service Service
	Table   Table
	Rows    *Rows
}
