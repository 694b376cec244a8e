package propose

import (
	"hash/maphash"
	"slices"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd"
)

// Bounds on a profile's memory. What holds more kinds than fit is marked as crowded, and the flow copies it whole.
const (
	maxKinds    = 5000
	maxChildren = 1000
	// spareKinds are kept for the outermost levels, so that a trailer is still seen after crowded transactions.
	spareKinds  = 1000
	outerLevels = 3
)

// kind is all the elements, attributes or columns of a sample that have one path.
type kind struct {
	name      *xmlscan.Name
	attribute bool
	parent    *kind
	children  []*kind // in order of appearance
	byName    map[kindName]*kind

	// count is zero for what only the schema knows of. holders is the number of parents that have any.
	count, holders int64
	// repeats says that one parent has several, and mayRepeat that the schema allows it.
	repeats, mayRepeat bool
	// repeatsElsewhere says that it repeats at another path, in a parent of the same name.
	repeatsElsewhere bool
	// longestRun is the most that one parent has, and largest the size of the largest in bytes.
	longestRun, largest int64
	// crowded says that it has further children, which the profile had no room for.
	crowded bool
	// mixed says that text stands among its elements.
	mixed bool
	// follows and precedes are siblings that stood directly before and after it, the first few of each.
	follows, precedes []*kind
	latestChild       *kind

	// declarations are the schema's, and completed says that children has all that they allow.
	declarations []*xsd.Element
	completed    bool
	// builtin is the schema's type.
	builtin string
	json    jsonTraits

	// run counts those in the latest parent, which was the parent's runIn'th.
	run, runIn int64
	// spread digests how many each parent has. It equals the stated of a value that says just that for each parent.
	spread uint64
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

// profile takes a sample's tree as it streams past.
type profile struct {
	top        kind
	open       []*kind // nil for what there was no room for
	kinds      int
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
	k.spread += weightOf(k.parent.count)
	k.longestRun = max(k.longestRun, k.run)
	k.repeats = k.repeats || k.run > 1
	k.latestChild = nil
	if before := k.parent.latestChild; before != nil && before != k {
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
	if k := parent.byName[kindName{name.QName, attribute}]; k != nil {
		return k
	}
	room := maxKinds + spareKinds*oneIf(len(p.open) <= outerLevels+1)
	if p.kinds >= room || len(parent.children) == maxChildren {
		parent.crowded = true
		return nil
	}
	p.kinds++
	return parent.addChild(name, attribute)
}

// weightOf scatters a position, so that two different series of counts hardly ever have one weighted sum.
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
