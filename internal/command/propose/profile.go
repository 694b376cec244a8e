package propose

import (
	"hash/maphash"
	"slices"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd"
)

// These bound a profile's memory. A kind whose children do not all fit is flagged as overflowed, and the flow copies it
// whole.
const (
	maxKinds    = 5000
	maxChildren = 1000
	// spareKinds are reserved for the outermost levels, so that a trailer is still seen after transactions have used up
	// maxKinds.
	spareKinds  = 1000
	outerLevels = 3
)

// kind sums up all the elements, attributes or columns of a sample that have the same path. The kinds form a tree,
// which most of this package examines. In comments, "a k" is one of the elements that the kind k stands for.
type kind struct {
	name      *xmlscan.Name
	attribute bool
	parent    *kind
	children  []*kind // in order of appearance
	byName    map[kindName]*kind

	// count is how many the sample has, which is zero if only the schema knows the kind. holders is the number of
	// parents that have at least one.
	count, holders int64
	// repeats says that one parent has several, and mayRepeat that the schema allows it.
	repeats, mayRepeat bool
	// repeatsElsewhere says that it repeats at another path, in a parent of the same name.
	repeatsElsewhere bool
	// longestRun is the most that one parent has. largest is the size of the largest one, in bytes.
	longestRun, largest int64
	// overflowed says that it has further children, which the profile had no room for.
	overflowed bool
	// mixed says that text stands among its elements.
	mixed bool
	// follows and precedes are siblings that stood directly before and after it, the first few of each.
	follows, precedes []*kind
	latestChild       *kind

	// declarations are the schema's for this kind. completed means that children includes all that they allow.
	declarations []*xsd.Element
	completed    bool
	// builtin is the built-in type that the schema gives its value, such as "decimal".
	builtin string
	json    jsonTraits

	// run counts those in the latest parent. runIn is that parent's number, which shows when a new parent has begun.
	run, runIn int64
	// countsHash is a hash of the series of how many each parent has. If a value states that count in each parent, then
	// its valuesHash is the same.
	countsHash uint64
	values
}

type kindName struct {
	xmlscan.QName
	attribute bool
}

func (k *kind) key() kindName { return kindName{k.name.QName, k.attribute} }

func (k *kind) local() string { return record.Spelling(k.name) }

func (k *kind) addChild(name *xmlscan.Name, attribute bool) *kind {
	child := &kind{name: name, attribute: attribute, parent: k}
	if k.byName == nil {
		k.byName = map[kindName]*kind{}
	}
	k.byName[child.key()] = child
	k.children = append(k.children, child)
	return child
}

// profile builds the tree of kinds while a sample streams past.
type profile struct {
	top kind
	// open has the kind of each open node, or nil where there was no room for its kind.
	open  []*kind
	kinds int
	// remembered counts the hashes in the seen sets of all kinds.
	remembered int
	seed       maphash.Seed
	// point is how the format spells numbers with a decimal point.
	point decimal.Notation
}

func newProfile() *profile {
	p := &profile{top: kind{count: 1}, seed: maphash.MakeSeed()}
	p.open = []*kind{&p.top}
	return p
}

// current returns the kind of the innermost open node, or nil.
func (p *profile) current() *kind { return p.open[len(p.open)-1] }

// start opens a node, and returns its kind, or nil if there is no room for that.
func (p *profile) start(name *xmlscan.Name, attribute bool) *kind {
	k := p.child(name, attribute)
	p.open = append(p.open, k)
	if k == nil {
		return nil
	}
	if k.runIn != k.parent.count {
		k.run = 0
		k.runIn = k.parent.count
		k.holders++
	}
	k.count++
	k.run++
	k.countsHash += weightOf(k.parent.count)
	k.longestRun = max(k.longestRun, k.run)
	k.repeats = k.repeats || k.run > 1
	k.latestChild = nil
	before := k.parent.latestChild
	if before != nil && before != k {
		k.follows = withNeighbour(k.follows, before)
		before.precedes = withNeighbour(before.precedes, k)
	}
	k.parent.latestChild = k
	return k
}

func withNeighbour(neighbours []*kind, k *kind) []*kind {
	const most = 16
	if len(neighbours) == most || slices.Contains(neighbours, k) {
		return neighbours
	}
	return append(neighbours, k)
}

// child returns the kind of a child of the open node, or nil if there is no room for it.
func (p *profile) child(name *xmlscan.Name, attribute bool) *kind {
	parent := p.current()
	if parent == nil {
		return nil
	}
	k := parent.byName[kindName{name.QName, attribute}]
	if k != nil {
		return k
	}
	room := maxKinds + spareKinds*oneIf(len(p.open) <= outerLevels+1)
	if p.kinds >= room || len(parent.children) == maxChildren {
		parent.overflowed = true
		return nil
	}
	p.kinds++
	return parent.addChild(name, attribute)
}

// weightOf returns a pseudo-random weight for a position. Two different series of numbers hardly ever have the same
// weighted sum, so that sum serves as a hash which can be built in any order.
func weightOf(position int64) uint64 {
	x := uint64(position) * 0x9e3779b97f4a7c15
	return (x^x>>31)*0xbf58476d1ce4e5b9 | 1
}

// end closes the open node, which has a value unless it has elements.
func (p *profile) end(value []byte, size int64) {
	k := p.current()
	p.open = p.open[:len(p.open)-1]
	if k != nil {
		k.largest = max(k.largest, size)
		p.noteValue(k, value)
	}
}
