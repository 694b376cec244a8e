package flat

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/data/table"
	"example.com/tranche/internal/format/flat/flatfile"
)

// checkpoint is what a checkpoint of the index holds for a flat file.
type checkpoint struct {
	// After is the place after the latest record, and Latest that record's type.
	After  flatfile.Location `json:"after"`
	Latest int               `json:"latest"`
	Open   []int             `json:"open"`  // the types of the records that others may still be in
	Group  []byte            `json:"group"` // the value that the open transaction's rows share
	// Seen has for each type one more than the number of transactions before its first record, or 0.
	Seen  []int64    `json:"seen"`
	Order groupOrder `json:"order"`
	// Audit is nil in a checkpoint that was stored without one.
	Audit *flatfile.Audit `json:"audit"`
}

// feeder feeds an indexer from a flat file, a whole record at a time. See split.Records.
type feeder struct {
	checkpoint
	*flatfile.Format
	index   *split.Indexer
	layout  *flatfile.Layout
	scanner *flatfile.Scanner
	columns []split.Column
	row     table.Row
	tagLine int64
	tag     split.Tag
	raw     [1]record.Attr
	// repeats says that the latest record is a transaction that another of its type can succeed. See Indexer.Succeed.
	repeats bool
}

func (c *compiled) NewFeeder() split.Feeder { return &feeder{Format: c.file} }

func (x *feeder) Feed(ctx context.Context, index *split.Indexer, saved json.RawMessage, open func(int64) io.Reader) (int64, error) {
	x.index = index
	x.columns = index.Columns()
	x.raw[0].Name = split.RawName
	index.ValueInRecord = func(within []path.Step) ([]byte, decimal.Notation) { return x.scanner.First(within), x.layout.Notation }
	var err error
	if saved == nil {
		err = x.begin(open(0))
	} else {
		err = x.restore(saved, open)
	}
	if err != nil {
		return 0, err
	}
	if x.Audit != nil {
		x.Audit.Attach(x.scanner, flatfile.Reporter{Doubt: index.Doubt, Refuse: index.Refuse})
	}
	for paused := x.After.Offset; !index.Failed() && x.scanner.Next(); {
		x.record()
		if x.After.Offset-paused < split.PauseBytes {
			continue
		}
		paused = x.After.Offset
		x.repeats = false // as in an attempt that goes on from here, so that both write the same checkpoints
		if err := index.Pause(ctx, paused); err != nil {
			return 0, err
		}
	}
	if err := x.scanner.Err(); err != nil {
		return 0, err
	}
	size := x.scanner.After.Offset + int64(len(x.scanner.Footer()))
	x.conclude()
	return size, x.saveLayout()
}

func (x *feeder) begin(input io.Reader) (err error) {
	x.scanner, x.layout, err = x.Begin(input)
	if err != nil {
		return err
	}
	x.checkpoint = checkpoint{After: x.layout.Start, Latest: flatfile.None, Seen: make([]int64, len(x.Types)), Audit: &flatfile.Audit{}}
	x.index.SkipHeader(x.After.Offset)
	return nil
}

func (x *feeder) restore(saved json.RawMessage, open func(int64) io.Reader) (err error) {
	x.layout, err = readLayout(x.index.Layout)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(saved, &x.checkpoint); err != nil {
		return fmt.Errorf("reading the checkpoint of the index: %w", err)
	}
	x.scanner = x.Resume(open(x.After.Offset), x.layout, x.After)
	return nil
}

func (x *feeder) Save() (json.RawMessage, error) {
	if err := x.saveLayout(); err != nil {
		return nil, err
	}
	return json.Marshal(x.checkpoint)
}

// saveLayout puts the layout into the manifest. Later records may still change it.
func (x *feeder) saveLayout() error {
	text, err := json.Marshal(x.layout)
	if err != nil {
		return fmt.Errorf("saving the file's layout in the index: %w", err)
	}
	x.index.Layout = text
	return nil
}

func readLayout(saved json.RawMessage) (*flatfile.Layout, error) {
	layout := &flatfile.Layout{}
	if err := json.Unmarshal(saved, layout); err != nil {
		return nil, fmt.Errorf("reading the file's layout from the index: %w", err)
	}
	return layout, nil
}

func (x *feeder) Line() int64 { return x.tagLine }

func (x *feeder) Blank() bool { return true }

func (x *feeder) Faulty() bool { return false }

func (x *feeder) Entry() []byte { return nil }

// record takes the scanner's record.
func (x *feeder) record() {
	s := x.scanner
	repeats := x.repeats && s.Type == x.Latest
	if !repeats && x.isFiller() {
		x.After = s.After
		return
	}
	if x.Audit != nil {
		x.Audit.Record()
	}
	if repeats {
		x.tagLine = s.Line
		x.index.Succeed(split.Range{From: s.Offset, To: s.After.Offset}, s.Line)
		x.takeColumns(s.Type)
		x.After = s.After
		return
	}
	x.repeats = false
	parent := x.Types[s.Type].Parent
	if s.Type == x.Detail && x.Lines != flatfile.None {
		// A row without the value most likely belongs to the rows above, which must not be sent without it.
		value := s.First(x.GroupBy)
		if x.index.Inside && (len(value) == 0 || bytes.Equal(value, x.Group)) {
			x.closeTo(x.Detail)
		} else {
			x.Group = append(x.Group[:0], value...)
			x.enter(parent, x.Detail)
			x.noteGroup(x.Group)
		}
		x.open(x.Lines)
	} else {
		x.enter(parent, s.Type)
		x.repeats = x.index.CanSucceed(&x.tag) && s.Type != x.Trailer
	}
	if x.Cut != nil && x.Types[s.Type].Transaction && x.index.Inside {
		s.EachItem(func(offset int, position int64) {
			x.index.InlineLine(s.Offset+int64(offset), position)
		})
	}
	x.After = s.After
	x.Latest = s.Type
}

// isFiller reports whether the scanner's record only fills up the last block, after the record that ends the file.
func (x *feeder) isFiller() bool {
	if x.index.Inside || x.Latest == flatfile.None {
		return false
	}
	return (x.Latest == x.Trailer || x.Latest == x.scanner.Type && x.Types[x.Latest].Level == 1) && x.scanner.IsFiller()
}

// enter opens the scanner's record in the latest one of its parent's type.
func (x *feeder) enter(parent, recordType int) {
	s := x.scanner
	t := &x.Types[recordType]
	x.closeTo(parent)
	if parent != flatfile.None && len(x.Open) == 0 {
		x.index.Refuse("line %d: this %s record is in no %s; one must stand before it", s.Line, t.Name.Raw, x.Types[parent].Name.Raw)
		return
	}
	seen := &x.Seen[recordType]
	switch {
	case x.Latest == x.Trailer && x.Trailer != flatfile.None:
		x.index.Refuse("line %d: a %s record follows the %s, which must be last; send joined files apart, or give that type last: false",
			s.Line, t.Name.Raw, x.Types[x.Trailer].Name.Raw)
	case *seen == 0:
		*seen = x.index.Transactions + 1
	case t.Single && *seen <= x.index.Transactions:
		x.index.Refuse("line %d: another %s record stands between the transactions, and the flow would read only the first; "+
			"for each transaction's own, give %s in: %s and write ../COLUMN", s.Line, t.Name.Raw, x.Types[x.Detail].Name.Raw, t.Name.Raw)
	}
	x.open(recordType)
	if s.Fault.Code != "" && !x.index.Inside {
		x.index.Refuse("line %d, %s: %s", s.Line, t.Name.Raw, s.Fault.Message)
	}
}

func (x *feeder) open(recordType int) {
	x.Open = append(x.Open, recordType)
	s := x.scanner
	t := &x.tag
	x.raw[0].Value = s.Raw
	x.tagLine = s.Line
	t.Name = x.Types[recordType].Name
	t.Attrs = x.raw[:]
	t.From = s.Offset
	t.To = s.After.Offset
	if recordType == x.Detail && x.Lines != flatfile.None {
		t.To = t.From // the row is its first line
	}
	x.index.Start(t)
	x.takeColumns(recordType)
}

// takeColumns gives the open transaction its key and its amounts from the scanner's record.
func (x *feeder) takeColumns(recordType int) {
	s := x.scanner
	for i := range x.columns {
		c := &x.columns[i]
		switch {
		case c.RecordType != recordType:
		case c.IsAmount:
			s.Each(c.Within, func(text []byte, kind record.Kind) bool {
				notation := s.NotationAt(c.Within)
				if kind == record.Number {
					notation = decimal.Plain
				}
				x.index.AddAmount(c.Slot, text, notation)
				return true
			})
		case !x.index.HasKey():
			x.index.SetKey(s.First(c.Within))
		}
	}
}

// closeTo ends the open records down to the one of a type, or all.
func (x *feeder) closeTo(recordType int) {
	for n := len(x.Open) - 1; n >= 0 && x.Open[n] != recordType; n-- {
		x.tag.From = x.After.Offset
		x.tag.To = x.After.Offset
		x.tagLine = x.After.Line
		x.Open = x.Open[:n]
		x.index.End(&x.tag)
	}
}

func (x *feeder) conclude() {
	x.closeTo(flatfile.None)
	if x.Audit != nil {
		x.Audit.Finish()
	}
	if x.Trailer != flatfile.None && x.Latest != x.Trailer {
		x.index.Refuse("the file ends without its %s record, so it may be cut off: send it again, or if such files are whole, give that type last: false",
			x.Types[x.Trailer].Name.Raw)
	}
	if x.scanner.After.Offset == 0 && x.scanner.Footer() == nil {
		x.index.Notes = append(x.index.Notes, "the file is empty")
	}
	for i, t := range x.Types {
		if t.Wanted && x.Seen[i] == 0 && t.Level == 1 && !t.Transaction && t.Name.Local.Value() == "header" {
			x.index.Refuse("the file has no %s record, and the flow reads it", t.Name.Raw)
		}
	}
}
