package mapping

import (
	"fmt"

	"github.com/expr-lang/expr/vm"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/lookup"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/format"
)

// Variables are those of expressions. Part, Parts and Batch are 1 where they are left 0.
type Variables struct {
	Document    string
	Folder      string
	Key         []byte
	Number      int64
	Part, Parts int
	Batch       int64
	Change      string
}

// Input is a transaction, or one part of it.
type Input struct {
	Tree        *record.Tree
	Transaction record.ID
	Variables
	// LineTotals are the whole transaction's sums for Program.LineTotals, leaving out values that are not numbers. They
	// are needed only if Parts is above 1.
	LineTotals []decimal.Decimal
	// FilledLists is what NoteFilledLists has found in all parts. It is needed only if Parts is above 1, and if the
	// program NeedsFilledLists.
	FilledLists FilledLists
}

// Table looks up a key, which has no white space around it. An error makes the transaction invalid.
type Table = lookup.Table

// Run maps one transaction at a time, and reuses its memory. It is not safe for concurrent use.
type Run struct {
	// Tables must hold each of Program.Tables.
	Tables map[string]Table
	// Groups must hold, for each level in Program.GroupReads, the group that encloses the transaction.
	Groups []Group

	program  *Program
	in       Input
	encoders []encode.Encoder
	writer   encode.Writer
	format   *encode.Format
	perPart  bool
	captured capture
	tally    encode.Tally
	batch    *encode.Tally

	builder builder
	bare    *record.Tree // the source of a deletion
	// objectDeleted means that the transaction is the key of an object that its database has deleted.
	objectDeleted bool
	// built says that the canonical's tree has been built, builtForPart that it was for a target with per: part, and
	// broken that it had faults. mapped says that the flow's map has been run, into that tree or into an encoder.
	built, builtForPart, broken, mapped bool
	// origin is the node that the value being written came from. If the value is absent, it is the context.
	origin node
	absent bool

	problems []problem.Problem
	reported []fault
	faults   int

	machine     vm.VM
	environment environment
	room        quickRoom

	cells        []format.Cell // nil except in EncodePicked
	matches      []record.ID   // a stack
	rows         []node
	lists        int // of lines, that the rows have met
	memos        []memo
	generation   uint64
	text         []byte // a converted value
	computedText []byte // an expression's result
	bindings     []record.Binding
	names        map[record.Name]*record.Name
	dataFields   map[string]*encode.Field
	bridge       format.Bridge // nil until a Go mapper is called
	trial        *trial        // while Solve runs
}

// node is a node of the source or of the canonical.
type node struct {
	tree *record.Tree
	id   record.ID
}

// NewRun returns a run of the program.
func (p *Program) NewRun() *Run {
	r := &Run{
		Groups:  make([]Group, len(p.transaction)),
		program: p, memos: make([]memo, p.memos+1), builder: builder{tree: record.New()},
		names: map[record.Name]*record.Name{}, dataFields: map[string]*encode.Field{},
	}
	r.environment = environment{run: r, orders: recordOrders{}}
	for _, t := range p.Targets {
		r.encoders = append(r.encoders, t.Format.NewEncoder())
	}
	return r
}

// Begin starts on a transaction, or a part. The tree must stay as it is until End.
func (r *Run) Begin(in Input) {
	r.begin(in)
	if r.program.line != nil {
		r.markLines()
	}
}

func (r *Run) begin(in Input) {
	in.Part = max(in.Part, 1)
	in.Parts = max(in.Parts, 1)
	in.Batch = max(in.Batch, 1)
	r.in = in
	r.problems = nil
	r.reported = r.reported[:0]
	r.faults = 0
	r.built = false
	r.broken = false
	r.mapped = false
	r.perPart = false
	r.batch = nil
	r.objectDeleted = in.Change == "delete" && in.Tree != r.bare
	r.generation++
	r.builder.tree.KeyOf = nil
	if in.Tree.KeyOf != nil {
		r.builder.tree.KeyOf = r.keyOfCopy
	}
	if in.Tree.Notation == decimal.Plain {
		in.Tree.Notation = r.program.traits.Notation
	}
}

// keyOfCopy is the canonical's KeyOf: what stands inside a copy has the key that it has in the source.
func (r *Run) keyOfCopy(id record.ID) string {
	nodes := r.builder.tree.Nodes
	source := record.ID(nodes[id].Where)
	if nodes[nodes[id].Parent].Kind != record.Text || source <= record.Root || r.in.Tree.Nodes[source].Name.QName != nodes[id].Name.QName {
		return ""
	}
	return r.in.Tree.KeyOf(source)
}

func (r *Run) transaction() node { return node{r.in.Tree, r.in.Transaction} }

// CheckRules checks read.rules. Of a transaction in parts it checks each rule once, in the first part.
func (r *Run) CheckRules() {
	if r.deleting() {
		return
	}
	for _, rule := range r.program.rules {
		met, known := r.holds(rule.assert)
		if known && !met && r.in.Part == 1 {
			r.report(fault{code: codeRule, at: r.transaction(), message: rule.message + r.environment.missedKey()})
		}
	}
}

// Wants reports whether the target's when is met. It is the same for every part of a transaction.
func (r *Run) Wants(t *Target) bool {
	// A condition on data that is gone cannot say whether the target has the object.
	if t.when == nil || r.objectDeleted && t.when.readsData && !t.when.readsChange {
		return true
	}
	met, _ := r.holds(t.when)
	return met
}

func (r *Run) holds(e *expression) (met, known bool) {
	r.perPart = false
	met, known = r.holdsQuickly(e)
	if known {
		r.environment.absences = r.environment.absences[:0] // They are those of an earlier expression.
		return met, true
	}
	result, err := r.evaluate(e, r.transaction())
	met, known = result.(bool)
	if err == nil && !known {
		err = fmt.Errorf("gives %s, and not true or false%s", describe(result), r.environment.missedKey())
	}
	r.reportError(err, r.transaction(), e.text)
	return met, known
}

// Encode maps the transaction for a target, and gives emit at least one chunk, by rising section, unless there are
// problems. The data is valid during the call only. The error is emit's.
func (r *Run) Encode(t *Target, emit func(section int, data []byte) error) error {
	r.perPart = t.Format.PerPart
	context := r.transaction()
	e := r.encoders[t.index]
	if t.readsCanonical {
		context = r.canonicalRecord()
		if r.broken {
			return nil
		}
	}
	var tally *encode.Tally
	if t.framesBatch() || t.Settings != nil {
		tally = r.Tally(t)
	}
	e.Reset(r.in.Parts > 1 && !r.perPart)
	r.writer = e
	r.format = &t.Format
	r.rows = append(r.rows[:0], context)
	r.tally.Rows = 0
	r.lists = 0
	if t.Format.Batch {
		r.writeRows(t, e, false)
	} else {
		r.line(e, t.header)
		r.line(e, t.columns)
		r.writeRows(t, e, false)
		r.line(e, t.trailer)
	}
	r.mapped = r.mapped || t.spec.Map == nil
	if r.faults > 0 {
		return nil
	}
	return e.Chunks(r.in.Part, tally, emit)
}

// End returns the transaction's problems, at most problem.Max. They are the same whichever targets wanted it, as far as
// the flow's own map goes. Each part reports those outside the lines again. The caller may keep them.
func (r *Run) End() []problem.Problem {
	if !r.mapped && r.program.canonical != nil {
		r.canonicalRecord()
	}
	return r.problems
}

// maxCached bounds the caches of names that come from data.
const maxCached = 4096

func (r *Run) intern(name record.Name) *record.Name {
	known := r.names[name]
	if known == nil {
		if len(r.names) == maxCached {
			clear(r.names)
		}
		known = new(name)
		r.names[name] = known
	}
	return known
}

func (r *Run) dataField(name string) *encode.Field {
	known := r.dataFields[name]
	if known == nil {
		if len(r.dataFields) == maxCached {
			clear(r.dataFields)
		}
		known = encode.DataField(name)
		r.dataFields[name] = known
	}
	return known
}
