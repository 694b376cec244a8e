// Package split cuts a document into transactions and parts in one streaming pass, and keeps the result as an index
// in the store: byte ranges, keys, amounts, enclosing groups, and what paths can reach outside a transaction.
//
// Memory does not grow with the document, on writing or on reading. A format only has to turn its input into start and
// end tags, which it does as a Feeder.
//
// Three words recur. A group is an element on the way from the document to its transactions. A gap is what a group
// holds apart from those, such as its header. A projection is the little of a document that some paths can reach,
// which the index keeps so that a transaction can be mapped without reading all that stands around it.
//
// Levels count down the transaction path: 0 is the document, 1 the root element, and Plan.Depth the transaction. Where
// some kinds of transaction stand higher up than others, they too have that level, and only lack the deepest groups.
package split

import "example.com/tranche/internal/data/path"

// Limits of splitting.
const (
	// MaxParts is the most parts of one transaction.
	MaxParts = 1_000_000
	// MaxKey is the longest key, in bytes.
	MaxKey = 1024
)

// Plan says what the index of a document holds. It does not change once an index is written or opened with it.
type Plan struct {
	// routes lead to each kind of transaction, and line from there to its lines.
	routes   []route
	line     []step
	partSize int64
	// depth is the length of the longest route, and shortfalls has each number of steps by which a route is shorter.
	depth      int
	shortfalls []int

	// sought has the flow's paths from the document's top, and ignored those in read.ignore.
	sought, ignored [][]path.Step

	patterns []pattern
	anchored [][]int // patterns by their level
	channels []channel
	amounts  int

	records Records // nil for a format of elements
	columns []Column
}

// Depth is the level of transactions.
func (p *Plan) Depth() int { return p.depth }

// CaptureKey has the index hold the first match of a path as each transaction's key. It reports false for a path that
// needs a tree.
func (p *Plan) CaptureKey(key *path.Path) bool {
	return p.capture(key, pattern{action: takeKey, first: true})
}

// CaptureSum has the index hold the sum of a path's matches in each transaction, and returns its slot in
// Transaction.Amount. It reports false for a path that needs a tree.
func (p *Plan) CaptureSum(of *path.Path) (slot int, ok bool) {
	slot = p.amounts
	if p.capture(of, pattern{action: addAmount, into: slot}) {
		p.amounts++
		return slot, true
	}
	return 0, false
}

func (p *Plan) capture(from *path.Path, with pattern) bool {
	if p.records != nil {
		return p.captureColumn(from, with)
	}
	at, ok := location{level: p.depth}.follow(from)
	if !ok || from.Guards != nil || at.level < p.depth && p.depth > 1 || !at.exact() {
		return false
	}
	p.add(at, with)
	return true
}

// Tables of the index.
const (
	transactionTable = iota // by number
	boundaryTable           // by offset
	fixedTables
)

// groupTable is keyed by each group's end.
func groupTable(level int) int { return fixedTables + 2*level }

// gapTable is keyed by each gap's start.
func gapTable(level int) int { return fixedTables + 2*level + 1 }

// channelTable is keyed by an offset inside each tag or text.
func (p *Plan) channelTable(channel int) int { return groupTable(p.depth+1) + channel }

// ownTable is for whatever else a format has to keep.
func (p *Plan) ownTable() int { return p.channelTable(len(p.channels)) }
