package split

import (
	"slices"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
)

// Some formats, such as CSV, are a row of records whose values are cheap to parse again. Such a format feeds each record
// as a start tag whose one attribute is the record's bytes. Its end tag is empty, and follows the records that are in
// it. So a projection keeps records whole, and a view has the format parse them. It keeps no end tags, which would share
// their offsets: a record's type tells what it is in.

// Records describes the record types of such a format.
type Records interface {
	// Locate follows steps from the document's top as long as they name records. It returns the type of the last of
	// those, and the other steps.
	Locate(steps []path.Step) (recordType int, within []path.Step)
}

// Replayer parses the records that a view keeps. It is not safe for concurrent use.
type Replayer interface {
	// Replay adds a record to the view's tree and leaves it open, after a call of View.CloseTo. size is that of its tag.
	Replay(v *View, raw []byte, offset, size int64)
	// Notation is how the records that were replayed so far spell numbers.
	Notation() decimal.Notation
}

// RawName names the attribute that holds a record's bytes.
var RawName = record.NewName("raw")

// Column is a key or an amount that the feeder must take from the records of one type.
type Column struct {
	RecordType int
	Within     []path.Step
	// IsAmount says that each value goes to Indexer.AddAmount with Slot. Otherwise the first goes to Indexer.SetKey.
	IsAmount bool
	Slot     int

	pattern pattern
}

// KeepRecords makes it a plan for a format of records, unless they are nil. Call it before anything is captured or projected.
func (p *Plan) KeepRecords(r Records) { p.records = r }

// Columns returns what the feeder must take from records.
func (x *Indexer) Columns() []Column { return x.plan.columns }

// HasKey reports whether the open transaction has its key.
func (x *Indexer) HasKey() bool { return len(x.Current.Key) > 0 }

// SetKey gives the open transaction its key.
func (x *Indexer) SetKey(key []byte) { x.Current.Key = append(x.Current.Key[:0], TrimKey(key)...) }

// SkipHeader says that the first record stands at an offset, and that what is before it belongs to no record.
func (x *Indexer) SkipHeader(offset int64) { x.Frames[0].Last = offset }

// ParentOffset returns where the element starts that holds the innermost open one.
func (x *Indexer) ParentOffset() int64 { return x.Frames[x.Depth-1].From }

// CanSucceed reports whether Succeed may take the records that follow the open transaction and have its name, which
// is the tag's. That is so unless a projection has any interest in them, and stays so until the next End.
func (x *Indexer) CanSucceed(t *Tag) bool {
	f := &x.Frames[x.Depth]
	if !x.AtTransaction() || x.CutsParts() || len(x.plan.anchored[x.plan.depth])+len(f.Kept) > 0 {
		return false
	}
	return !slices.ContainsFunc(x.Frames[x.Depth-1].Active, func(m match) bool {
		p := &x.plan.patterns[m.Pattern]
		return !x.Done[m.Pattern] && p.steps[x.Depth-1-p.level].passes(t)
	})
}

// Succeed is a short way to End the open transaction and Start another, whose record has a range and begins on a line.
func (x *Indexer) Succeed(record Range, line int64) {
	f := &x.Frames[x.Depth]
	h := &x.Holders[x.plan.depth]
	end := f.Last
	x.writeCurrent(f, end, 1)
	above := &x.Holders[x.Depth-1]
	if h.Lead > above.Gap {
		x.closeGap(x.Depth-1, h.Lead)
	}
	above.Gap = end
	f.From = record.From
	f.Last = record.To
	x.Transactions++
	x.Current.Line = line
	h.Lead = end
	h.First = x.Transactions
}

// InlineLine takes a line of read.parts that stands inside the transaction's own record, at a position in its list.
func (x *Indexer) InlineLine(offset, position int64) {
	x.Holders[x.plan.depth].Gap = offset // parts are read from the whole record, so it needs no gaps
	x.startLine(&frame{Routed: position}, &Tag{From: offset}, offset)
}

func (p *Plan) captureColumn(from *path.Path, with pattern) bool {
	var columns []Column
	for _, r := range p.routes {
		recordType, within := p.records.Locate(slices.Concat(r.path.Steps, from.Steps))
		if !from.IsPlain() || len(within) == 0 {
			return false
		}
		columns = append(columns, Column{RecordType: recordType, Within: within, IsAmount: with.action == addAmount, Slot: with.into, pattern: with})
	}
	p.columns = append(p.columns, columns...)
	return true
}

// wholeRecords ends a pattern at the last record on its way.
func (p *Plan) wholeRecords(at location, with pattern) (location, pattern) {
	within := p.withinRecord(at)
	if len(within) == 0 {
		return at, with
	}
	at.steps = at.steps[:len(at.steps)-len(within)]
	with.action = keepElement
	if within[0].Name == "*" {
		with.action = keepContent
	}
	with.first = with.first && (&path.Path{Steps: within}).IsPlain()
	with.rivals = with.rivals && with.first
	with.within = within
	return at, with
}

// withinRecord returns the steps to a place that follow the last record on its way, by the route that has the fewest.
func (p *Plan) withinRecord(at location) (fewest []path.Step) {
	found := false
	for _, r := range p.routes {
		above := r.steps
		if at.level < p.depth {
			above = above[:min(at.level, len(above))]
		}
		var steps []path.Step
		for _, s := range slices.Concat(above, at.steps) {
			steps = append(steps, s.Step)
		}
		_, within := p.records.Locate(steps)
		if !found || len(within) < len(fewest) {
			fewest = within
			found = true
		}
	}
	return fewest
}

func (v *View) replayRecords(events []event, level int) {
	for _, e := range events {
		t := v.decoder.start(e.row)
		v.Replayer.Replay(v, t.attrs[0].Value, e.key, t.size)
	}
	v.CloseTo(level)
}

// CloseTo closes the open records below a level.
func (v *View) CloseTo(level int) {
	for id := v.Tree.Current(); id != record.Root; id = v.Tree.Nodes[id].Parent {
		level--
	}
	for ; level < 0; level++ {
		v.Tree.Close()
	}
}

// Record returns the bytes of the record in the view that starts at an offset.
func (v *View) Record(offset int64) []byte {
	return v.decoder.start(v.events[v.find(0, offset)].row).attrs[0].Value
}
