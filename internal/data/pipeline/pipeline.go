// Package pipeline reads, validates, maps and encodes a document. It knows nothing of Temporal, the ledger or connectors.
//
// Compile a flow, Index a document once, and Open it. Units cuts it into work, Map turns a unit into chunks, and Join
// makes a message of chunks. Each step gives the same result every time, in memory that does not grow with the document.
// A Pipeline and a Document are safe for concurrent use.
//
// It knows no format either: what differs between them is behind the interfaces of package format.
package pipeline

import (
	"context"
	"io"
	"sync"

	"example.com/tranche/internal/data/lookup"
	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/store"
)

// Limits on what is held in memory, in bytes of a tree: 48 for each element and attribute, and their text.
const (
	// MaxOutside bounds what the flow reads of each group that encloses a transaction.
	MaxOutside = 8 << 20
	// MaxLookup bounds each lookup from the document itself.
	MaxLookup = 64 << 20
)

// MaxParts is the most parts of one transaction.
const MaxParts = split.MaxParts

// Pipeline is a compiled flow.
type Pipeline struct {
	flow    *flow.Flow
	format  format.Compiled
	traits  format.Traits
	top     *path.Path // where paths start that are stated for the whole document
	syntax  path.Syntax
	program *mapping.Program
	plan    *split.Plan
	kinds   []*path.Path // from the top to each kind of transaction
	route   []path.Step  // one path that stands for them all, as path.Merge gives it
	line    *path.Path   // from a transaction to a line of read.parts, or nil

	// named has every path of the flow, as steps from the document's top.
	named [][]path.Step

	// outside is what mapping reads around a transaction, and framing what headers, trailers and settings read.
	outside, framing *split.Projection
	shape            *format.Shape // what mapping reads inside a transaction
	// picks is the same as cells, or nil if mapping needs a tree.
	picks format.Picks
	// groups is what mapping reads once for each group.
	groups []projectedPath
	// needsRecord is unset if transactions only pass through.
	needsRecord bool
	// copies is set if mapping writes elements with all that is in them.
	copies bool

	key      *projectedPath // nil if there is none, or the index holds it
	heldKey  *heldKey       // nil unless the index holds it, and it could have a second value
	identity *projectedPath
	checks   []*check
	lookups  []*rowLookup
	services []lookup.Lookup // the lookups in use that ask a service
	targets  []*target

	sessions sync.Pool
}

// projectedPath is a path that is run on a projection of its own, from the group of a level.
type projectedPath struct {
	*path.Path
	projection *split.Projection
	level      int
}

// Compile checks and compiles everything in the flow, reading its files through f.Files. Mistakes are *flow.Error.
func Compile(f *flow.Flow, mappers map[string]mapping.GoMapper) (*Pipeline, error) {
	input, err := format.InputOf(&f.Read)
	if err != nil {
		return nil, err
	}
	p := &Pipeline{flow: f, traits: input.Traits(&f.Read), top: &path.Path{Absolute: true}}
	p.syntax = p.traits.Syntax
	if p.traits.HasRoot {
		p.top = rootElement
	}
	p.format, err = input.Compile(f)
	if err != nil {
		return nil, err
	}
	if err := p.compileSplitting(); err != nil {
		return nil, err
	}
	p.program, err = mapping.Compile(f, mappers)
	if err != nil {
		return nil, err
	}
	// The order decides how the index is laid out, and so its signature.
	steps := []func() error{
		p.compileKey, p.compileChecks, p.compileTargets, p.compileLookups,
		p.compileReads, p.compileGroupReads, p.compileIgnore, p.compileCensus, p.compilePicks, p.prepareFormat,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *Pipeline) compileSplitting() (err error) {
	read := &p.flow.Read
	p.kinds, err = p.syntax.TransactionPaths(read)
	if err != nil {
		return err
	}
	p.plan, err = split.NewPlan(p.kinds...)
	if err != nil {
		return read.Transactions[0].At.Errorf("read.transaction %v", err)
	}
	p.route = path.Merge(p.kinds)
	p.plan.KeepRecords(p.format.Records())
	for i, code := range read.Transactions {
		if err := p.checkPath(nil, p.kinds[i], code.At); err != nil {
			return err
		}
	}
	if read.Parts == nil {
		return nil
	}
	p.line, err = p.compileInTransaction(read.Parts.Line)
	if err != nil {
		return err
	}
	if p.line.Absolute {
		if !p.startsWithRoute(p.line.Steps, p.depth()) {
			return read.Parts.Line.At.Errorf("read.parts.line must go down from the transaction, as in Lines/Line")
		}
		p.line = &path.Path{Steps: p.line.Steps[p.depth():]}
	}
	if err := p.plan.CutParts(p.line, read.Parts.Size); err != nil {
		return read.Parts.Line.At.Errorf("read.parts.line %v", err)
	}
	return nil
}

// depth is the level of transactions.
func (p *Pipeline) depth() int { return len(p.route) }

func (p *Pipeline) project(level int, from *path.Path, need split.Need) *projectedPath {
	projection := p.plan.Project(level, MaxOutside)
	projection.Keep(level, from, need)
	return &projectedPath{from, projection, level}
}

// Index is the one streaming pass: well-formedness, byte ranges, keys, outside values, amounts, and the schema's verdict
// on what surrounds the transactions. It reads only forwards from open(offset), so a pipe can feed it.
//
// It writes a few objects below folder. Called again it resumes from the last checkpoint, or returns at once if it has
// finished, and two calls may run at the same time. progress may be nil. A document that cannot be read is a
// *problem.Refusal; any other error is the store's or the reader's.
func (p *Pipeline) Index(ctx context.Context, s store.Store, folder string, open func(offset int64) io.Reader, progress func(bytes, transactions int64)) error {
	if progress == nil {
		progress = func(int64, int64) {}
	}
	job := split.Job{Store: s, Folder: p.indexIn(folder), Open: open, Progress: progress}
	return p.plan.Write(ctx, job, p.format.NewFeeder())
}

// indexIn keeps apart the indexes of programs that would lay out the same flow's index differently.
func (p *Pipeline) indexIn(folder string) string { return folder + "/" + p.plan.Signature() }
