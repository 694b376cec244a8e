// Package mapping compiles a flow's maps, rules and expressions, and turns a record into each target's bytes. Mistakes
// in the flow are *flow.Error from Compile, and faults of the data are problems of one transaction.
//
// A Program is safe for concurrent use. Each goroutine makes a Run, and for each transaction, or each part, calls:
//
//	run.Begin(input)
//	run.CheckRules()
//	for _, target := range program.Targets {
//		if run.Wants(target) {
//			err = run.Encode(target, emit)
//		}
//	}
//	problems := run.End() // if there are any, drop the chunks
//
// Later, Join makes a message of the chunks. The tree must hold whatever Program.Reads names outside the transaction.
// Flag repeatable elements as record.Item, where a schema tells, and they stay lists in unmapped JSON.
//
// With read.parts the tree holds the transaction with one part's lines, and the caller supplies Program.LineTotals.
// For an envelope, write each mapped transaction with an encode.Splicer, add up its chunks in an encode.Tally (or stage
// Run.Tally where there is no map), and get each of Target.Settings from Run.Set.
//
// # Where things are
//
// Compiling starts in mapping.go. A scope (scope.go) is the place from which paths start, and it compiles each path to
// a reader, each entry of a map to a field (field.go), and each expression (expression.go). A Target (target.go) is its
// fields and its format. Running starts in run.go: write.go walks the fields, select.go runs their readers, and
// convert.go gives the values their types. There are three short ways: rowplan.go for maps that only pick columns,
// picks.go for maps of XML that go by plain names, and quick.go for expressions whose types are known.
// The package knows a format only by its traits.
package mapping

import (
	"github.com/beevik/etree"

	"example.com/tranche/internal/data/lookup"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format"
)

// GoMapper maps in Go. It gets its own copy of the element that the field's relative paths would start from. What it
// returns is written under the field's name, and nil is a missing value. An error makes the transaction invalid.
type GoMapper func(source *etree.Element) (*etree.Element, error)

// Program is a flow's compiled mapping.
type Program struct {
	// Targets are in the flow's order.
	Targets []*Target
	// Reads lists all that maps, rules, conditions, headers, trailers and settings can read of the source.
	Reads []Read
	// GroupReads are by the level of a group, with 0 for the document. They give the same for all transactions of that
	// group, and are run on Run.Groups instead of the transaction's tree.
	GroupReads map[int][]Read
	// LineTotals are the sums that reach a transaction's lines. Each path goes down from the transaction.
	LineTotals []Read
	// Lookups are all of the flow's, in its order.
	Lookups []lookup.Lookup
	// Tables names the lookups that expressions use and that each Run must be given: all but the flow's own tables.
	Tables []string
	// Columns is nil unless the program needs only these columns of a transaction. See Run.AppendRow.
	Columns []record.Symbol
	// CanonicalColumns is the same for the canonical of a flow that compares it. See Run.CanonicalOfRow.
	CanonicalColumns []record.Symbol

	flow    *flow.Flow
	mappers map[string]GoMapper
	traits  format.Traits // of the source
	syntax  path.Syntax
	rules   []rule
	probes  []*probe

	canonical      []*field
	keyField       *field // the canonical's field that is named as reconcile.key, or nil
	canonicalLines [][]path.Step
	namespaces     []record.Binding // those that field names use
	usesPart       bool

	// kinds has the path of each kind of transaction, and transaction stands for them all.
	kinds         []*path.Path
	transaction   []path.Step
	line, holders *path.Path // nil without read.parts
	memos         int
}

// Use is how much of a node is read.
type Use uint8

const (
	// Presence is only that the node is there.
	Presence Use = iota
	// Value is its string value.
	Value
	// Whole is the node with all that is in it.
	Whole
)

// Read is a path into the source: absolute, or from the transaction. The paths in its predicates are Reads too.
type Read struct {
	Path *path.Path
	At   flow.Position
	Use  Use
	// All is set unless only the first match is read.
	All bool
	// Rivals narrows All to the first match and one that has another value.
	Rivals bool
	// Batch is set if it is read by Join or Set, and not while transactions are mapped.
	Batch bool
}

type rule struct {
	assert  *expression
	message string
}

// Compile compiles a flow's lookups, map, rules and targets.
func Compile(f *flow.Flow, mappers map[string]GoMapper) (*Program, error) {
	traits := format.TraitsOf(&f.Read)
	p := &Program{flow: f, mappers: mappers, traits: traits, syntax: traits.Syntax, GroupReads: map[int][]Read{}}
	for _, step := range []func() error{p.compileSplitting, p.loadLookups, p.compileCanonical, p.compileComparison, p.compileRules, p.compileTargets, p.planRows} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *Program) compileSplitting() error {
	read := &p.flow.Read
	var err error
	p.kinds, err = p.syntax.TransactionPaths(read)
	if err != nil {
		return err
	}
	p.transaction = path.Merge(p.kinds)
	if read.Parts == nil {
		return nil
	}
	line, err := p.syntax.Compile(read.Parts.Line)
	if err != nil {
		return err
	}
	if line.Absolute && len(line.Steps) > len(p.transaction) {
		line = &path.Path{Steps: line.Steps[len(p.transaction):]}
	}
	if line.Absolute || line.Up > 0 || len(line.Steps) == 0 {
		return read.Parts.Line.At.Errorf("read.parts.line must go down from the transaction, as in Lines/Line")
	}
	p.line = line
	p.holders = &path.Path{Steps: line.Steps[:len(line.Steps)-1]}
	return nil
}

func (p *Program) compileRules() error {
	for _, r := range p.flow.Read.Rules {
		assert, err := p.top().condition(r.Assert)
		if err != nil {
			return err
		}
		if r.Message == "" {
			r.Message = "the rule " + r.Assert.Text + " is not met"
		}
		p.rules = append(p.rules, rule{assert, r.Message})
	}
	return nil
}
