package split

import (
	"bytes"
	"context"
	"encoding/json"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/table"
	"example.com/tranche/internal/format/flat/flatfile"
)

// To the indexer, a record of a flat file is a start tag whose one attribute is the record's bytes. Its end tag is empty,
// and follows the records that are in it. So a projection keeps records whole, and a view parses them. It keeps no end
// tags, which would share their offsets: a record's type tells what it is in.

var rawName = record.NewName("raw")

// flatState is what a checkpoint holds for a flat file.
type flatState struct {
	// After is the place after the latest record, and Latest that record's type.
	After  flatfile.Place `json:"after"`
	Latest int            `json:"latest"`
	Open   []int          `json:"open"`  // the types of the records that others may still be in
	Group  []byte         `json:"group"` // the value that the open transaction's rows share
	// Seen has for each type one more than the number of transactions before its first record, or 0.
	Seen  []int64    `json:"seen"`
	Order groupOrder `json:"order"`
	// Audit is nil in a checkpoint that was stored without one.
	Audit *flatfile.Audit `json:"audit"`
}

// flatIndexer feeds an indexer from a flat file.
type flatIndexer struct {
	indexer
	flatState
	*flatfile.Format
	scanner *flatfile.Scanner
	tagLine int64
	tag     tag
	raw     [1]record.Attr
}

// IndexFlat writes the index of a flat file, or goes on from its last checkpoint. A document that cannot be read is a
// *problem.Refusal.
func (p *Plan) IndexFlat(ctx context.Context, job Job) (err error) {
	if done, err := table.Finished(ctx, job.Store, job.Folder); done || err != nil {
		return err
	}
	x := &flatIndexer{Format: p.flat}
	x.format = x
	x.plan = p
	x.valueInRecord = func(within []path.Step) []byte { return x.scanner.First(within) }
	x.writer, err = table.Resume(ctx, job.Store, job.Folder, &x.progress)
	if err != nil {
		return err
	}
	defer func() { _ = x.writer.Close() }() // an error that matters has come from Finish
	if err := x.restore(job); err != nil {
		return err
	}
	if x.Audit != nil {
		x.Audit.Attach(x.scanner, flatfile.Reporter{Doubt: x.doubt, Refuse: x.refuse})
	}
	for paused := x.After.Offset; x.refusal == nil && x.scanner.Next(); {
		x.record()
		if x.After.Offset-paused < pauseBytes {
			continue
		}
		paused = x.After.Offset
		if err := x.pause(ctx, paused, func() (json.RawMessage, error) { return json.Marshal(x.flatState) }); err != nil {
			return err
		}
		job.Progress(paused, x.Transactions)
	}
	if err := x.scanner.Err(); err != nil {
		return err
	}
	size := x.scanner.After.Offset + int64(len(x.scanner.Footer()))
	x.conclude()
	job.Progress(size, x.Transactions)
	return x.finish(ctx, size)
}

func (x *flatIndexer) restore(job Job) (err error) {
	x.begin()
	x.Census = nil
	x.raw[0].Name = rawName
	if saved := x.progress.Format; saved != nil {
		err = json.Unmarshal(saved, &x.flatState)
		x.scanner = x.Resume(job.Open(x.After.Offset), x.Layout, x.After)
		return err
	}
	x.scanner, x.Layout, err = x.Begin(job.Open(0))
	if err == nil {
		x.flatState = flatState{After: x.Layout.Start, Latest: flatfile.None, Seen: make([]int64, len(x.Types)), Audit: &flatfile.Audit{}}
		x.Frames[0].Last = x.After.Offset
	}
	return err
}

func (x *flatIndexer) line() int64 { return x.tagLine }

func (x *flatIndexer) blank() bool { return true }

func (x *flatIndexer) faulty() bool { return false }

func (x *flatIndexer) entry() []byte { return nil }

// record takes the scanner's record.
func (x *flatIndexer) record() {
	s := x.scanner
	if x.isFiller() {
		x.After = s.After
		return
	}
	if x.Audit != nil {
		x.Audit.Record()
	}
	parent := x.Types[s.Type].Parent
	if s.Type == x.Detail && x.Lines != flatfile.None {
		// A row without the value most likely belongs to the rows above, which must not be sent without it.
		value := s.First(x.GroupBy)
		if x.Inside && (len(value) == 0 || bytes.Equal(value, x.Group)) {
			x.closeTo(x.Detail)
		} else {
			x.Group = append(x.Group[:0], value...)
			x.enter(parent, x.Detail)
			x.noteGroup(x.Group)
		}
		x.open(x.Lines)
	} else {
		x.enter(parent, s.Type)
	}
	if x.Cut != nil && x.Types[s.Type].Transaction && x.Inside {
		s.EachItem(func(offset int, position int64) {
			from := s.Offset + int64(offset)
			x.Holders[x.plan.depth].Gap = from // parts are read from the whole line, so it needs no gaps
			x.startLine(&frame{Routed: position}, &tag{from: from}, from)
		})
	}
	x.After = s.After
	x.Latest = s.Type
}

// isFiller reports whether the scanner's record only fills up the last block, after the record that ends the file.
func (x *flatIndexer) isFiller() bool {
	if x.Inside || x.Latest == flatfile.None {
		return false
	}
	return (x.Latest == x.Trailer || x.Latest == x.scanner.Type && x.Types[x.Latest].Level == 1) && x.scanner.IsFiller()
}

// enter opens the scanner's record in the latest one of its parent's type.
func (x *flatIndexer) enter(parent, recordType int) {
	s := x.scanner
	t := &x.Types[recordType]
	x.closeTo(parent)
	if parent != flatfile.None && len(x.Open) == 0 {
		x.refuse("line %d: this %s record is in no %s; one must stand before it", s.Line, t.Name.Raw, x.Types[parent].Name.Raw)
		return
	}
	switch seen := &x.Seen[recordType]; {
	case x.Latest == x.Trailer && x.Trailer != flatfile.None:
		x.refuse("line %d: a %s record follows the %s, which must be last; send joined files apart, or give that type last: false",
			s.Line, t.Name.Raw, x.Types[x.Trailer].Name.Raw)
	case *seen == 0:
		*seen = x.Transactions + 1
	case t.Single && *seen <= x.Transactions:
		x.refuse("line %d: another %s record stands between the transactions, and the flow would read only the first; "+
			"for each transaction's own, give %s in: %s and write ../COLUMN", s.Line, t.Name.Raw, x.Types[x.Detail].Name.Raw, t.Name.Raw)
	}
	x.open(recordType)
	if s.Fault.Code != "" && !x.Inside {
		x.refuse("line %d, %s: %s", s.Line, t.Name.Raw, s.Fault.Message)
	}
}

func (x *flatIndexer) open(recordType int) {
	s := x.scanner
	t := &x.tag
	x.raw[0].Value = s.Raw
	x.tagLine = s.Line
	x.Open = append(x.Open, recordType)
	t.name = x.Types[recordType].Name
	t.attrs = x.raw[:]
	t.from = s.Offset
	t.to = s.After.Offset
	if recordType == x.Detail && x.Lines != flatfile.None {
		t.to = t.from // the row is its first line
	}
	x.start(t)
	for i := range x.plan.columns {
		switch c := &x.plan.columns[i]; {
		case c.recordType != recordType:
		case c.action == addAmount:
			s.Each(c.within, func(text []byte, kind record.Kind) bool {
				notation := s.NotationAt(c.within)
				if kind == record.Number {
					notation = decimal.Plain
				}
				x.addAmount(c.into, text, notation)
				return true
			})
		case len(x.Current.Key) == 0:
			x.Current.Key = append(x.Current.Key, TrimKey(s.First(c.within))...)
		}
	}
}

// closeTo ends the open records down to the one of a type, or all.
func (x *flatIndexer) closeTo(recordType int) {
	for n := len(x.Open) - 1; n >= 0 && x.Open[n] != recordType; n-- {
		x.tag.from = x.After.Offset
		x.tag.to = x.After.Offset
		x.tagLine = x.After.Line
		x.Open = x.Open[:n]
		x.end(&x.tag)
	}
}

func (x *flatIndexer) conclude() {
	x.closeTo(flatfile.None)
	if x.Audit != nil {
		x.Audit.Finish()
	}
	if x.Trailer != flatfile.None && x.Latest != x.Trailer {
		x.refuse("the file ends without its %s record, so it may be cut off: send it again, or if such files are whole, give that type last: false",
			x.Types[x.Trailer].Name.Raw)
	}
	if x.scanner.After.Offset == 0 && x.scanner.Footer() == nil {
		x.Notes = append(x.Notes, "the file is empty")
	}
	for i, t := range x.Types {
		if t.Wanted && x.Seen[i] == 0 && t.Level == 1 && !t.Transaction && t.Name.Local.Value() == "header" {
			x.refuse("the file has no %s record, and the flow reads it", t.Name.Raw)
		}
	}
}
