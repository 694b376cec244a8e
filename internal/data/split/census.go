package split

import (
	"bytes"
	"slices"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
)

const (
	// maxOutsideKinds bounds the different paths around the transactions, and maxInsideKinds those in them.
	maxOutsideKinds = 10_000
	maxInsideKinds  = 4_000
	// sampled is how many elements of each path inside the transactions show what such elements hold.
	sampled = 200
)

// census counts the elements and attributes of an XML document by their path. It sees all that stands around the
// transactions. It looks into them only for a sample of their shape, and for names that the flow reads and that it
// has not met yet, so that most of a large document is passed at the scanner's speed.
type census struct {
	Kinds []kind `json:"kinds"`
	// Open has the kinds of the open elements, as far down as the census looks into them.
	Open []int `json:"open"`
	// Reached is how many steps of a transaction path have matched.
	Reached int `json:"reached"`
	// Overflow is the line of the first element around the transactions that was past the limit, or 0.
	Overflow int64 `json:"overflow"`

	plan *Plan
	// found says for each of the plan's sought paths whether the document has its names.
	found           []bool
	inside, outside int // numbers of kinds
}

// kind is the elements, or the attributes, that have one path.
type kind struct {
	Name
	Depth    int   `json:"depth"`
	Children []int `json:"children"`
	Line     int64 `json:"line"` // of the first
	Count    int64 `json:"count"`
	// Looked counts those that the census has looked into, and Holders the parents in which it has met one.
	Looked  int64 `json:"looked"`
	Holders int64 `json:"holders"`
	// LatestHolder is the parent's Count when the latest one was met.
	LatestHolder int64 `json:"latestHolder"`
	Repeats      bool  `json:"repeats"` // in one parent
	Record       bool  `json:"record"`  // it has attributes or elements
	Beside       bool  `json:"beside"`  // its parent is on a transaction path
	OnRoute      bool  `json:"onRoute"` // it is itself
	Follows      bool  `json:"follows"` // it, or what it is in, has stood after a transaction of its group
	Between      bool  `json:"between"` // it has stood between two transactions of its parent
	// HasTransaction says that the open element has had a transaction, and Since has the other kinds that followed it.
	HasTransaction bool  `json:"hasTransaction"`
	Since          []int `json:"since"`
	// Barren is the line of the open group for as long as it has no transaction at any depth, and else 0. Amounts has
	// the kinds of its amounts until then.
	Barren  int64 `json:"barren"`
	Amounts []int `json:"amounts"`
	// Unclaimed is the groups that had an amount of this kind and no transaction.
	Unclaimed sighting `json:"unclaimed"`
	// NearMiss is the elements that a predicate has left out only by letter case.
	NearMiss sighting `json:"nearMiss"`

	// The rest follows from the plan, so a checkpoint leaves it out.
	name record.QName
	role role
	// read says that a path of the flow names it.
	read bool
	// sought has the sought paths that go on below it.
	sought []int
	// latest is the place among Children of the one met last. The next is usually the one after it.
	latest int
}

// Name is a path that a document has: an element or attribute in the element of another such path.
type Name struct {
	Parent    int    `json:"parent"` // an index among the names, or -1 for the root
	Local     string `json:"name"`
	Space     string `json:"space,omitempty"`
	Attribute bool   `json:"attribute,omitempty"`
	HasText   bool   `json:"hasText,omitempty"`
}

// role is what the flow makes of a kind, going by names alone. An element that only a predicate keeps out of the
// transactions counts as taken, because the flow has chosen among such elements.
type role uint8

const (
	outside role = iota
	group
	taken
	// covered is inside something taken, or is ignored.
	covered
)

// Seek has the index find out whether the document has the names of these steps from its top. See Index.Names.
func (p *Plan) Seek(steps []path.Step) {
	spelt := (&path.Path{Steps: steps}).Bare()
	if !slices.ContainsFunc(p.sought, func(known []path.Step) bool {
		return len(known) == len(steps) && slices.EqualFunc(known, spelt.Steps, func(a, b path.Step) bool {
			return a.Local == b.Local && a.Space == b.Space && a.Attribute == b.Attribute && slices.Equal(a.Among, b.Among)
		})
	}) {
		p.sought = append(p.sought, spelt.Steps)
	}
}

// Ignore says that the elements at these steps from the document's top are meant to be passed over.
func (p *Plan) Ignore(steps []path.Step) { p.ignored = append(p.ignored, steps) }

// ready prepares a census that is new, or comes from a checkpoint.
func (c *census) ready(p *Plan) {
	c.plan = p
	c.found = make([]bool, len(p.sought))
	for i := range c.Kinds {
		c.classify(i)
	}
}

// classify works out what the plan says of a kind whose parent has been classified.
func (c *census) classify(at int) {
	k := &c.Kinds[at]
	k.name = record.QName{Space: record.Intern(k.Space), Local: record.Intern(k.Local)}
	k.role = c.roleOf(k)
	if k.role >= taken {
		c.inside++
	} else {
		c.outside++
	}
	for i, steps := range c.plan.sought {
		if !c.leadsThrough(steps, k) {
			continue
		}
		k.read = k.read || steps[k.Depth-1].Local == k.name.Local
		if len(steps) == k.Depth {
			c.found[i] = true
		} else {
			k.sought = append(k.sought, i)
		}
	}
}

func (c *census) roleOf(k *kind) role {
	if k.Parent >= 0 && c.Kinds[k.Parent].role >= taken {
		return covered
	}
	found := outside
	for _, r := range c.plan.routes {
		if !c.leadsThrough(r.path.Steps, k) {
			continue
		}
		if len(r.steps) == k.Depth {
			return taken
		}
		found = group
	}
	ignores := func(steps []path.Step) bool { return len(steps) == k.Depth && c.leadsThrough(steps, k) }
	if found == outside && slices.ContainsFunc(c.plan.ignored, ignores) {
		return covered
	}
	return found
}

// leadsThrough reports whether steps from the document's top begin with the names of a kind's path.
func (c *census) leadsThrough(steps []path.Step, k *kind) bool {
	if len(steps) < k.Depth {
		return false
	}
	s := &steps[k.Depth-1]
	return s.Attribute == k.Attribute && s.Matches(k.name) && (k.Parent < 0 || c.leadsThrough(steps, &c.Kinds[k.Parent]))
}

// looksInto reports whether the census needs the content of the open element at a depth.
func (c *census) looksInto(depth int) bool { return len(c.Open) == depth }

// start takes the start tag of an element whose parent it looks into.
func (c *census) start(t *Tag, source Feeder, beside, onRoute bool) {
	parent := -1
	if len(c.Open) > 0 {
		parent = c.Open[len(c.Open)-1]
	}
	if onRoute {
		c.Reached = max(c.Reached, len(c.Open)+1)
	}
	at := c.count(parent, t.Name, false, source)
	if at < 0 {
		return
	}
	k := &c.Kinds[at]
	k.Beside = k.Beside || beside
	k.OnRoute = k.OnRoute || onRoute
	if beside && !onRoute && (k.role == group || k.role == taken) && c.missesByCase(k, t) {
		k.NearMiss.add(source.Line())
	}
	if k.role == taken {
		for _, open := range c.Open {
			c.Kinds[open].Barren = 0
		}
	}
	if parent >= 0 && c.Kinds[parent].role == group {
		c.noteOrder(&c.Kinds[parent], at)
	} else if parent >= 0 {
		k.Follows = c.Kinds[parent].Follows
	}
	if k.role >= taken && k.Looked >= sampled && !c.seeksIn(k) {
		return
	}
	k.Looked++
	k.HasTransaction = false
	k.Since = k.Since[:0]
	k.Barren = 0
	if k.role == group && onRoute && parent >= 0 {
		k.Barren = source.Line()
	}
	c.Open = append(c.Open, at)
	for _, a := range t.Attrs {
		attribute := c.count(at, a.Name, true, source)
		if attribute >= 0 {
			c.noteAmount(attribute, a.Value)
		}
	}
}

// seeksIn reports whether a name that the flow reads, and that has not been met yet, could be inside a kind.
func (c *census) seeksIn(k *kind) bool {
	if len(k.sought) > 0 {
		k.sought = slices.DeleteFunc(k.sought, func(i int) bool { return c.found[i] })
	}
	return len(k.sought) > 0
}

// noteOrder finds the children of a group that stand after or between its transactions.
func (c *census) noteOrder(parent *kind, child int) {
	if c.Kinds[child].role != taken {
		if parent.HasTransaction && !slices.Contains(parent.Since, child) {
			parent.Since = append(parent.Since, child)
			c.Kinds[child].Follows = true
		}
		return
	}
	for _, other := range parent.Since {
		c.Kinds[other].Between = true
	}
	parent.HasTransaction = true
	parent.Since = parent.Since[:0]
}

// count counts an element or attribute, and returns its kind, or -1 past the limits.
func (c *census) count(parent int, name *record.Name, attribute bool, source Feeder) int {
	at := c.find(parent, name.QName, attribute)
	if at < 0 {
		at = c.add(Name{Parent: parent, Local: name.Local.Value(), Space: name.Space.Value(), Attribute: attribute}, source.Line())
	}
	if at < 0 {
		return -1
	}
	k := &c.Kinds[at]
	k.Count++
	if parent < 0 {
		return at
	}
	holder := &c.Kinds[parent]
	holder.Record = true
	if k.LatestHolder == holder.Count {
		k.Repeats = true
	} else {
		k.LatestHolder = holder.Count
		k.Holders++
	}
	return at
}

func (c *census) find(parent int, name record.QName, attribute bool) int {
	if parent < 0 {
		return -1
	}
	holder := &c.Kinds[parent]
	for range holder.Children {
		at := holder.Children[holder.latest]
		k := &c.Kinds[at]
		if k.name == name && k.Attribute == attribute {
			return at
		}
		holder.latest++
		if holder.latest == len(holder.Children) {
			holder.latest = 0
		}
	}
	return -1
}

// add makes a kind and returns it, or -1 past the limits. Names on the way of a sought path have room of their own.
func (c *census) add(name Name, line int64) int {
	k := kind{Name: name, Depth: len(c.Open) + 1, Line: line}
	k.name = record.QName{Space: record.Intern(name.Space), Local: record.Intern(name.Local)}
	if c.roleOf(&k) < taken {
		if c.outside >= maxOutsideKinds {
			if c.Overflow == 0 {
				c.Overflow = line
			}
			return -1
		}
	} else if c.inside >= maxInsideKinds {
		isSought := func(i int) bool { return !c.found[i] && c.leadsThrough(c.plan.sought[i], &k) }
		if c.inside >= 2*maxInsideKinds || !slices.ContainsFunc(c.Kinds[name.Parent].sought, isSought) {
			return -1
		}
	}
	at := len(c.Kinds)
	c.Kinds = append(c.Kinds, k)
	if name.Parent >= 0 {
		c.Kinds[name.Parent].Children = append(c.Kinds[name.Parent].Children, at)
	}
	c.classify(at)
	return at
}

// end takes the end tag of an element that it looks into.
func (c *census) end(t *Tag) {
	at := c.Open[len(c.Open)-1]
	k := &c.Kinds[at]
	k.HasText = k.HasText || len(bytes.TrimSpace(t.Text)) > 0
	c.noteAmount(at, t.Text)
	c.endGroup(k)
	c.Open = c.Open[:len(c.Open)-1]
}

func (c *census) path(k *kind) string {
	if k.Parent < 0 {
		return "/" + k.Local
	}
	if k.Attribute {
		return c.path(&c.Kinds[k.Parent]) + "/@" + k.Local
	}
	return c.path(&c.Kinds[k.Parent]) + "/" + k.Local
}

func (c *census) names() []Name {
	names := make([]Name, len(c.Kinds))
	for i := range c.Kinds {
		names[i] = c.Kinds[i].Name
	}
	return names
}

// NameTree returns an XML document with each of its paths once, or nil if the index has no census. It has every name
// on the way of what the plan seeks, and where one is lacking, the names that stand there instead.
func (ix *Index) NameTree() *record.Tree {
	if len(ix.Names) == 0 {
		return nil
	}
	children := make([][]int, len(ix.Names))
	for i := 1; i < len(ix.Names); i++ {
		children[ix.Names[i].Parent] = append(children[ix.Names[i].Parent], i)
	}
	tree := record.New()
	var add func(at int)
	add = func(at int) {
		n := &ix.Names[at]
		name := record.NewName(n.Local)
		name.Space = record.Intern(n.Space)
		if n.Attribute {
			tree.Attribute(name, record.Text, nil)
			return
		}
		tree.Open(name, record.Text, 0)
		for _, child := range children[at] {
			add(child)
		}
		if n.HasText {
			tree.Text([]byte("text"))
		}
		tree.Close()
	}
	add(0)
	return tree
}
