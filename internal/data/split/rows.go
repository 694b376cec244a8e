package split

import (
	"fmt"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/table"
)

// Range is the bytes of the input from From up to To.
type Range struct{ From, To int64 }

// Transaction is a transaction's entry in the index.
type Transaction struct {
	Number int64
	// Depth is the number of steps in its path. The groups that enclose it have the levels below that.
	Depth int
	// Lead is where the white space and comments before it start.
	Lead, Offset, End int64
	Line              int64
	// Declaration is what the schema validates it against.
	Declaration int64
	// Parts may be more than MaxParts, but then it has no boundaries past that.
	Parts int64
	// Key is set if the plan captures it. It is read-only, and valid until the walk that gave it moves on.
	Key []byte

	amounts table.Fields
}

// Amount is what one transaction adds to a total.
type Amount struct {
	// Sum is of the values that are numbers.
	Sum   decimal.Decimal `json:"sum"`
	Found bool            `json:"found"`
	// Fault describes the first value that is no number.
	Fault string `json:"fault"`
	Line  int64  `json:"line"`
}

// Sum adds up the amounts of Count transactions. It leaves out any that is missing, faulty or very long.
type Sum struct {
	Total decimal.Decimal `json:"total"`
	Count int64           `json:"count"`
}

// Add adds a value.
func (a *Amount) Add(value decimal.Decimal) {
	if a.Found {
		value = a.Sum.Add(value)
	}
	a.Sum = value
	a.Found = true
}

// SetError notes a value that package decimal could not read.
func (a *Amount) SetError(text []byte, err error, line int64) {
	if a.Fault == "" {
		a.Fault = fmt.Sprintf("%.40q %v", text, err)
		a.Line = line
	}
}

// Amount returns a sum that the plan captures.
func (t *Transaction) Amount(slot int) (a Amount) {
	var sum, fault []byte
	for f := t.amounts; slot >= 0; slot-- {
		sum = f.Bytes()
		fault = f.Bytes()
		if len(fault) > 0 {
			a.Line = f.Int()
		}
	}
	a.Fault = string(fault)
	if len(sum) > 0 {
		var err error
		a.Sum, err = decimal.Parse(sum)
		if err != nil {
			a.SetError(sum, err, t.Line)
		}
		a.Found = true
	}
	return a
}

// Group is an element on the transaction path above the transactions, or the document.
type Group struct {
	// Lead is where the white space and comments before it start.
	Lead, Offset, End int64
	// First is the number of the first of its Count transactions.
	First, Count int64

	tag table.Fields
}

func (x *Indexer) writeGroup(g Group) {
	x.row = append(x.row[:0].Int(g.End-g.Offset).Int(g.Offset-g.Lead).Int(g.First).Int(g.Count), g.tag...)
	x.writer.Append(groupTable(x.Depth), g.End, x.row)
}

func readGroup(end int64, f table.Fields) Group {
	g := Group{End: end, Offset: end - f.Int()}
	g.Lead = g.Offset - f.Int()
	g.First = f.Int()
	g.Count = f.Int()
	g.tag = f
	return g
}

// Boundary is where a part's own lines begin. The first part has none, and one more stands at the transaction's end.
type Boundary struct {
	Offset int64
	Part   int
	// Tag is the offset of a tag close by, which is on Line.
	Tag, Line int64
	// Position is that of the part's first line among its siblings.
	Position int64
	// Enters says that a slice can begin here, from the state in Entry.
	Enters bool
	Entry  []byte
	// Faulty, at the transaction's end, says that the schema objects to something outside the lines.
	Faulty bool
}

func (x *Indexer) writeBoundary(m Boundary) {
	x.row = x.row[:0].Int(int64(m.Part)).Int(m.Tag).Int(m.Line).Int(m.Position).Bool(m.Faulty)
	if m.Enters {
		x.row = x.row.Bytes(m.Entry)
	}
	x.writer.Append(boundaryTable, m.Offset, x.row)
}

func readBoundary(offset int64, f table.Fields) Boundary {
	m := Boundary{Offset: offset, Part: int(f.Int()), Tag: f.Int(), Line: f.Int(), Position: f.Int(), Faulty: f.Int() != 0}
	m.Enters = len(f) > 0
	m.Entry = f.Bytes()
	return m
}
