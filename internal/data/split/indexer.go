package split

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/table"
	"example.com/tranche/internal/format/flat/flatfile"
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/store"
)

const (
	checkpointBytes = 64 << 20
	// entrySpacing is the least distance between the marks at which a slice can begin.
	entrySpacing = 64 << 10
	// maxDoubts is the number of doubts that are spelt out.
	maxDoubts = 10
)

// tag is a start or end tag, in any format.
type tag struct {
	name     *record.Name
	attrs    []record.Attr
	bindings []record.Binding
	text     []byte // since the previous tag
	from, to int64
}

// format is what the indexer asks about the tag in hand, only where it needs to.
type format interface {
	line() int64
	blank() bool
	// entry returns what the format needs to begin a slice just before this tag.
	entry() []byte
	// faulty reports whether the transaction in hand is invalid, apart from what is in its lines.
	faulty() bool
}

// Manifest is what an index says of the whole document.
type Manifest struct {
	Transactions int64 `json:"transactions"`
	// WrongPath says why a document without transactions looks as if the transaction path is wrong.
	WrongPath string `json:"doubt,omitempty"`
	// Doubts are the places that can be read in two ways. Each names its line, its cause and the setting that decides.
	Doubts []string `json:"doubts,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	// Names are the paths that an XML document has, as far as its census went.
	Names []Name `json:"names,omitempty"`
	// Homonyms are the names that stand in several namespaces under one parent, if the plan notes them.
	Homonyms []Homonym `json:"homonyms,omitempty"`
	// DTD is what an XML document's DOCTYPE declares.
	DTD *xmlscan.DTD `json:"dtd,omitempty"`
	// Spaces are the namespaces that rows refer to by number.
	Spaces []string `json:"spaces,omitempty"`
	// Layout is what a flat file shows of itself.
	Layout *flatfile.Layout `json:"layout,omitempty"`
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
	Entry       int64    `json:"entry"` // the latest mark at which a slice can begin
}

// indexer turns tags into an index.
type indexer struct {
	progress
	plan      *Plan
	format    format
	writer    *table.Writer
	row, name table.Row
	digits    []byte
	refusal   error
	// valueInRecord reads the record in hand of a flat file. It is nil for XML.
	valueInRecord func(within []path.Step) []byte
}

// begin readies an indexer whose progress is new or restored.
func (x *indexer) begin() {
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
	x.Census = &census{}
	x.anchor(&x.Frames[0], &tag{})
}

func (x *indexer) refuse(format string, args ...any) {
	if x.refusal == nil {
		x.refusal = problem.Refuse(format, args...)
	}
}

// doubt notes a place that can be read in two ways, which holds the document until a person decides.
func (x *indexer) doubt(format string, args ...any) {
	if len(x.Doubts) < maxDoubts {
		x.Doubts = append(x.Doubts, fmt.Sprintf(format, args...))
	} else if len(x.Doubts) == maxDoubts {
		x.Doubts = append(x.Doubts, "and there are more such places")
	}
}

// atTransaction and atLine report what the innermost open element is.
func (x *indexer) atTransaction() bool { return x.Inside && x.Depth == x.transactionDepth() }

func (x *indexer) atLine() bool {
	return x.plan.partSize > 0 && x.Inside && x.Depth == x.transactionDepth()+len(x.plan.line) && x.Frames[x.Depth].OnRoute
}

// wantsContent reports whether the indexer needs to see what is still to come in the innermost open element.
// If not, a format may go straight to its end tag, and leave out the text there.
func (x *indexer) wantsContent() bool {
	f := &x.Frames[x.Depth]
	for _, m := range f.Active {
		if !x.Done[m.Pattern] {
			return true
		}
	}
	leadsOn := f.OnRoute && (!x.Inside || x.Depth < x.transactionDepth()+len(x.plan.line))
	return len(f.Whole)+len(x.Captures) > 0 || leadsOn || x.Census != nil && x.Census.looksInto(x.Depth)
}

// start takes a start tag.
func (x *indexer) start(t *tag) {
	x.takeText(t)
	x.Depth++
	if x.Depth == len(x.Frames) {
		x.Frames = append(x.Frames, frame{})
	}
	parent := &x.Frames[x.Depth-1]
	f := &x.Frames[x.Depth]
	f.From = t.from
	f.Last = t.to
	f.Routed = 0
	f.OnRoute = false
	f.Tag = f.Tag[:0]
	f.Active = f.Active[:0]
	f.Kept = f.Kept[:0]
	f.Whole = f.Whole[:0]
	begins := parent.OnRoute && x.followRoutes(parent, f, t)
	if x.Census != nil && x.Census.looksInto(x.Depth-1) {
		x.Census.start(t, x.format, parent.OnRoute, f.OnRoute)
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
func (x *indexer) startOnRoute(parent, f *frame, t *tag, begins bool) {
	lead := t.from
	if x.format.blank() {
		lead = parent.Last
	}
	if x.Inside {
		if x.atLine() {
			x.startLine(parent, t, lead)
		}
		return
	}
	x.Inside = begins
	x.Holders[x.level()] = holder{Lead: lead, Gap: lead, First: x.Transactions + 1, Space: t.name.Space.Value()}
	if begins {
		x.startTransaction(t)
	} else {
		x.noteTag(f, t)
	}
	x.anchor(f, t)
}

func (x *indexer) startTransaction(t *tag) {
	c := &x.Current
	c.Line = x.format.line()
	c.Lines = 0
	c.Entry = t.from
	x.Holders[x.plan.depth].Gap = t.from
	x.Transactions++
	x.checkNamespaces()
}

func (x *indexer) startLine(parent *frame, t *tag, lead int64) {
	c := &x.Current
	x.closeGap(x.plan.depth, lead)
	if part := c.Lines/x.plan.partSize + 1; c.Lines > 0 && c.Lines%x.plan.partSize == 0 && part <= MaxParts {
		m := Mark{Offset: lead, Part: int(part), Tag: t.from, Line: x.format.line(), Position: parent.Routed}
		m.Enters = lead-c.Entry >= entrySpacing
		if m.Enters {
			m.Entry, c.Entry = x.format.entry(), lead
		}
		x.writeMark(m)
	}
	c.Lines++
}

// closeGap writes the gap in hand at a level, which ends at to.
func (x *indexer) closeGap(level int, to int64) {
	if from := x.Holders[level].Gap; to > from {
		x.row = x.row[:0].Int(to - from)
		x.writer.Append(gapTable(level), from, x.row)
	}
}

// end takes an end tag.
func (x *indexer) end(t *tag) {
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
	case !x.Inside || x.atTransaction():
		x.endHolder(f, t)
	case x.atLine():
		x.Holders[x.plan.depth].Gap = t.to
	}
	x.Depth--
	x.Frames[x.Depth].Last = t.to
}

func (x *indexer) endHolder(f *frame, t *tag) {
	h := &x.Holders[x.level()]
	count := x.Transactions + 1 - h.First
	if x.Inside {
		x.endTransaction(f, t)
	} else {
		x.writeGroup(Group{Lead: h.Lead, Offset: f.From, End: t.to, First: h.First, Count: count, tag: table.Fields(f.Tag)})
		if count == 0 && x.Depth > 1 {
			return
		}
		x.closeGap(x.Depth, t.to)
	}
	x.closeGap(x.Depth-1, h.Lead)
	x.Holders[x.Depth-1].Gap = t.to
}

func (x *indexer) endTransaction(f *frame, t *tag) {
	c := &x.Current
	parts := int64(1)
	if size := x.plan.partSize; size > 0 && c.Lines > size {
		parts = (c.Lines + size - 1) / size
		x.closeGap(x.plan.depth, t.to)
		x.writeMark(Mark{Offset: t.to, Part: int(parts) + 1, Tag: t.from, Line: x.format.line(), Enters: true, Faulty: x.format.faulty()})
	}
	x.writeTransaction(&Transaction{
		Number: x.Transactions, Depth: x.Depth, Lead: x.Holders[x.plan.depth].Lead, Offset: f.From, End: t.to,
		Line: c.Line, Declaration: c.Declaration, Parts: parts, Key: c.Key,
	}, c.Amounts)
	x.Inside = false
	c.Key = c.Key[:0]
	clear(c.Amounts)
}

// pause is called between tags about once a megabyte, at the same places in every attempt. save returns the format's state.
func (x *indexer) pause(ctx context.Context, offset int64, save func() (json.RawMessage, error)) (err error) {
	if x.refusal != nil {
		return x.refusal
	}
	if err := ctx.Err(); err != nil || offset-x.Offset < checkpointBytes && !x.writer.Full() {
		return err
	}
	x.Format, err = save()
	if err != nil {
		return err
	}
	x.Offset = offset
	saved := x.progress
	saved.Frames = x.Frames[:x.Depth+1]
	return x.writer.Checkpoint(ctx, saved)
}

// finish completes the index of a document of the given size.
func (x *indexer) finish(ctx context.Context, size int64) error {
	if x.refusal != nil {
		return x.refusal
	}
	x.closeGap(0, size)
	return x.writer.Finish(ctx, x.Manifest)
}

// TrimKey returns a key without the white space around it. One that is longer than MaxKey stays so, but is cut.
func TrimKey(key []byte) []byte {
	key = bytes.TrimSpace(key)
	if len(key) > MaxKey {
		return []byte(strings.ToValidUTF8(string(key[:MaxKey]), "") + "....")
	}
	return key
}

// Job is one attempt at an index.
type Job struct {
	Store  store.Store
	Folder string
	// Open reads the input from an offset to its end.
	Open func(offset int64) io.Reader
	// Progress is called about once a megabyte, and at the end.
	Progress func(bytes, transactions int64)
}
