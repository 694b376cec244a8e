package split

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/table"
)

const (
	// entrySpacing is the least distance between the boundaries at which a slice can begin.
	entrySpacing = 64 << 10
	// maxDoubts is the number of doubts that are spelt out.
	maxDoubts = 10
)

// Manifest is what an index says of the whole document.
type Manifest struct {
	Transactions int64 `json:"transactions"`
	// WrongPath says why a document without transactions looks as if the transaction path is wrong.
	WrongPath string `json:"doubt,omitempty"`
	// Doubts are the places that can be read in two ways. Each names its line, its cause and the setting that decides.
	Doubts []string `json:"doubts,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	// Sums has, for each amount that the plan captures, the sum over the whole document. An older index has none.
	Sums []Sum `json:"sums,omitempty"`
	// Names are the paths that the document has, as far as its census went.
	Names []Name `json:"names,omitempty"`
	// Homonyms are the names that stand in several namespaces under one parent, if the flow needs to know.
	Homonyms []Homonym `json:"homonyms,omitempty"`
	// Prolog is what the document declares before its content, such as a DOCTYPE, in the format's own JSON.
	Prolog json.RawMessage `json:"dtd,omitempty"`
	// Spaces are the namespaces that rows refer to by number.
	Spaces []string `json:"spaces,omitempty"`
	// Layout is what the document shows of its own spelling, such as its delimiter, in the format's own JSON.
	Layout json.RawMessage `json:"layout,omitempty"`
}

// progress is all that the indexer knows, and so what a checkpoint holds.
type progress struct {
	Manifest
	Offset int64           `json:"offset"` // of the checkpoint
	Format json.RawMessage `json:"format"`

	Frames  []frame  `json:"frames"` // reused, so only those up to Depth are open
	Depth   int      `json:"depth"`
	Holders []holder `json:"holders"` // by level
	Inside  bool     `json:"inside"`  // a transaction
	Current current  `json:"current"`
	// RouteSpaces has, for each route, the namespaces on the way to its first transaction.
	RouteSpaces [][]string `json:"spacesByRoute"`
	Census      *census    `json:"census"`

	Done     []bool    `json:"done"`  // by pattern: it has had its first match
	Sizes    []int64   `json:"sizes"` // by channel, in the open group
	Captures []capture `json:"captures"`
	Contests []contest `json:"contests"` // by pattern
}

// frame is an open element, or the document.
type frame struct {
	From    int64     `json:"from"`
	Last    int64     `json:"last"`    // the end of the latest tag that stands directly in it
	OnRoute bool      `json:"onRoute"` // it is a group, a transaction, a line, or holds lines
	Left    uint64    `json:"left"`    // a bit for each route that does not lead through it
	Routed  int64     `json:"routed"`  // children that pass the route's next step
	Tag     table.Row `json:"tag"`     // its start tag, if a table may need that
	Active  []match   `json:"active"`
	Kept    []int     `json:"kept"`  // channels that hold it
	Whole   []int     `json:"whole"` // channels that hold all in it
}

// holder is the open group or transaction of a level. Its members are the transactions, lines or groups with
// transactions directly in it; the gaps are all the rest.
type holder struct {
	Lead  int64  `json:"lead"` // where the white space and comments before it start
	Gap   int64  `json:"gap"`  // where the gap in hand starts
	First int64  `json:"first"`
	Space string `json:"space"`
}

// current is the open transaction.
type current struct {
	Route       int      `json:"route"`
	Line        int64    `json:"line"`
	Declaration int64    `json:"declaration"`
	Key         []byte   `json:"key"`
	Amounts     []Amount `json:"amounts"`
	Lines       int64    `json:"lines"`
	Entry       int64    `json:"entry"` // the latest boundary at which a slice can begin
}

// Indexer turns tags into an index. A Feeder may read its Depth, which is the number of open elements, Inside, which
// says that one of them is a transaction, and its Manifest, to which it may add.
type Indexer struct {
	progress
	plan      *Plan
	job       Job
	feeder    Feeder
	writer    *table.Writer
	row, name table.Row
	digits    []byte
	parsed    []decimal.Decimal // by TakeValues
	run       run
	refusal   error
	// ValueInRecord returns the first value at some steps in the record in hand, and how it spells a number. The feeder
	// of a format with Records sets it.
	ValueInRecord func(within []path.Step) ([]byte, decimal.Notation)
}

// begin readies an indexer whose progress is new or restored.
func (x *Indexer) begin() {
	if x.Contests == nil {
		x.Contests = make([]contest, len(x.plan.patterns))
	}
	if x.Frames != nil {
		return
	}
	x.Frames = []frame{{OnRoute: true}}
	x.Holders = make([]holder, x.plan.depth+1)
	x.Done = make([]bool, len(x.plan.patterns))
	x.Sizes = make([]int64, len(x.plan.channels))
	x.Current.Amounts = make([]Amount, x.plan.amounts)
	x.Sums = make([]Sum, x.plan.amounts)
	x.Census = &census{}
	x.anchor(&x.Frames[0], &Tag{})
}

// Refuse makes the document unreadable. The first reason counts.
func (x *Indexer) Refuse(format string, args ...any) {
	if x.refusal == nil {
		x.refusal = problem.Refuse(format, args...)
	}
}

// doubt notes a place that can be read in two ways, which holds the document until a person decides.
func (x *Indexer) Doubt(format string, args ...any) {
	if len(x.Doubts) < maxDoubts {
		x.Doubts = append(x.Doubts, fmt.Sprintf(format, args...))
	} else if len(x.Doubts) == maxDoubts {
		x.Doubts = append(x.Doubts, "and there are more such places")
	}
}

// AtTransaction reports whether the innermost open element is a transaction.
func (x *Indexer) AtTransaction() bool { return x.Inside && x.Depth == x.transactionDepth() }

// AtGroup reports whether the innermost open element is on the way to transactions.
func (x *Indexer) AtGroup() bool { return !x.Inside && x.Frames[x.Depth].OnRoute }

// AtLine reports whether the innermost open element is a line of read.parts.
func (x *Indexer) AtLine() bool {
	return x.plan.partSize > 0 && x.Inside && x.Depth == x.transactionDepth()+len(x.plan.line) && x.Frames[x.Depth].OnRoute
}

// wantsContent reports whether the indexer needs to see what is still to come in the innermost open element.
// If not, a format may go straight to its end tag, and leave out the text there.
func (x *Indexer) WantsContent() bool {
	f := &x.Frames[x.Depth]
	for _, m := range f.Active {
		if !x.Done[m.Pattern] {
			return true
		}
	}
	leadsOn := f.OnRoute && (!x.Inside || x.Depth < x.transactionDepth()+len(x.plan.line))
	return len(f.Whole)+len(x.Captures) > 0 || leadsOn || x.Census != nil && x.Census.looksInto(x.Depth)
}

// Start takes a start tag.
func (x *Indexer) Start(t *Tag) {
	x.takeText(t)
	x.Depth++
	if x.Depth == len(x.Frames) {
		x.Frames = append(x.Frames, frame{})
	}
	parent := &x.Frames[x.Depth-1]
	f := &x.Frames[x.Depth]
	f.From = t.From
	f.Last = t.To
	f.Routed = 0
	f.OnRoute = false
	f.Tag = f.Tag[:0]
	f.Active = f.Active[:0]
	f.Kept = f.Kept[:0]
	f.Whole = f.Whole[:0]
	begins := parent.OnRoute && x.followRoutes(parent, f, t)
	if x.Census != nil && x.Census.looksInto(x.Depth-1) {
		x.Census.start(t, x.feeder, parent.OnRoute, f.OnRoute)
	}
	for _, c := range parent.Whole {
		x.keepWhole(f, t, c)
	}
	x.matchChild(parent, f, t)
	if f.OnRoute {
		x.startOnRoute(parent, f, t, begins)
	}
}

// startOnRoute takes a group, the beginning of a transaction, or an element on the way from there to a line.
func (x *Indexer) startOnRoute(parent, f *frame, t *Tag, begins bool) {
	lead := t.From
	if x.feeder.Blank() {
		lead = parent.Last
	}
	if x.Inside {
		if x.AtLine() {
			x.startLine(parent, t, lead)
		}
		return
	}
	x.Inside = begins
	x.Holders[x.level()] = holder{Lead: lead, Gap: lead, First: x.Transactions + 1, Space: t.Name.Space.Value()}
	if begins {
		x.startTransaction(t)
	} else {
		x.noteTag(f, t)
	}
	x.anchor(f, t)
}

func (x *Indexer) startTransaction(t *Tag) {
	c := &x.Current
	c.Line = x.feeder.Line()
	c.Lines = 0
	c.Entry = t.From
	x.Holders[x.plan.depth].Gap = t.From
	x.Transactions++
	x.checkNamespaces()
}

func (x *Indexer) startLine(parent *frame, t *Tag, lead int64) {
	c := &x.Current
	x.closeGap(x.plan.depth, lead)
	part := c.Lines/x.plan.partSize + 1
	if c.Lines > 0 && c.Lines%x.plan.partSize == 0 && part <= MaxParts {
		m := Boundary{Offset: lead, Part: int(part), Tag: t.From, Line: x.feeder.Line(), Position: parent.Routed}
		m.Enters = lead-c.Entry >= entrySpacing
		if m.Enters {
			m.Entry = x.feeder.Entry()
			c.Entry = lead
		}
		x.writeBoundary(m)
	}
	c.Lines++
}

// closeGap writes the gap in hand at a level, which ends at to.
func (x *Indexer) closeGap(level int, to int64) {
	from := x.Holders[level].Gap
	if to > from {
		x.row = x.row[:0].Int(to - from)
		x.writer.Append(gapTable(level), from, x.row)
	}
}

// End takes an end tag.
func (x *Indexer) End(t *Tag) {
	f := &x.Frames[x.Depth]
	x.takeText(t)
	if len(f.Kept)+len(x.Captures) > 0 {
		x.endMatches(f, t)
	}
	if x.Census != nil && x.Census.looksInto(x.Depth) {
		x.Census.end(t)
	}
	switch {
	case !f.OnRoute:
	case !x.Inside || x.AtTransaction():
		x.endHolder(f, t)
	case x.AtLine():
		x.Holders[x.plan.depth].Gap = t.To
	}
	x.Depth--
	x.Frames[x.Depth].Last = t.To
}

func (x *Indexer) endHolder(f *frame, t *Tag) {
	h := &x.Holders[x.level()]
	count := x.Transactions + 1 - h.First
	if x.Inside {
		x.endTransaction(f, t)
	} else {
		x.writeGroup(Group{Lead: h.Lead, Offset: f.From, End: t.To, First: h.First, Count: count, tag: table.Fields(f.Tag)})
		if count == 0 && x.Depth > 1 {
			return
		}
		x.closeGap(x.Depth, t.To)
	}
	x.closeGap(x.Depth-1, h.Lead)
	x.Holders[x.Depth-1].Gap = t.To
}

func (x *Indexer) endTransaction(f *frame, t *Tag) {
	c := &x.Current
	parts := int64(1)
	size := x.plan.partSize
	if size > 0 && c.Lines > size {
		parts = (c.Lines + size - 1) / size
		x.closeGap(x.plan.depth, t.To)
		x.writeBoundary(Boundary{Offset: t.To, Part: int(parts) + 1, Tag: t.From, Line: x.feeder.Line(), Enters: true, Faulty: x.feeder.Faulty()})
	}
	x.writeCurrent(f, t.To, parts)
	x.Inside = false
}

// writeCurrent writes the open transaction, and forgets its key and amounts.
func (x *Indexer) writeCurrent(f *frame, end, parts int64) {
	c := &x.Current
	x.writeTransaction(&Transaction{
		Number: x.Transactions, Depth: x.Depth, Lead: x.Holders[x.plan.depth].Lead, Offset: f.From, End: end,
		Line: c.Line, Declaration: c.Declaration, Parts: parts, Key: c.Key,
	}, c.Amounts)
	c.Key = c.Key[:0]
	clear(c.Amounts)
}

// TrimKey returns a key without the white space around it. One that is longer than MaxKey stays so, but is cut.
func TrimKey(key []byte) []byte {
	key = bytes.TrimSpace(key)
	if len(key) > MaxKey {
		return []byte(strings.ToValidUTF8(string(key[:MaxKey]), "") + "....")
	}
	return key
}
