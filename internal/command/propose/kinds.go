package propose

import (
	"slices"
	"strings"

	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/flow/suggest"
)

// Whatever stands outside the main transactions is one of three things: a further kind of transaction, master data that
// the transactions refer to, or a header, whose values go into every message.

const (
	// A list in a header has at most this many items and bytes.
	longestHeaderList = 20
	largestHeaderList = 256 << 10
)

// classifier decides which of the three each kind is.
type classifier struct {
	*plan
	// ofOneDocument says that the transactions are the lines of one business document, so all else is its header.
	ofOneDocument bool
	// visited counts the kinds that classifyDeclared has looked at.
	visited int
}

// findKinds sets all kinds of transaction, and the master data.
func (p *plan) findKinds(ofOneDocument bool) {
	s := &classifier{plan: p, ofOneDocument: ofOneDocument}
	p.kinds = []*kind{p.transaction}
	// A new kind may show that an earlier element is one too, so this repeats until none is found.
	for known := 0; known < len(p.kinds); {
		known = len(p.kinds)
		s.classifySample(p.top)
	}
	s.setMasterDataAside()
	if p.Schema != nil {
		s.classifyDeclared(p.top, 0)
	}
	for len(p.transactionPaths()) > split.MaxKinds {
		p.takeWhole()
	}
}

// takeWhole shortens a list of kinds that is too long for read.transaction. It finds the parent that has most of them,
// and takes all its children with one path. If no parent has two, it goes further up.
func (p *plan) takeWhole() {
	listed := map[*kind]int{}
	var fullest *kind
	for _, k := range p.kinds {
		if !slices.Contains(p.takenWhole, k.parent) {
			listed[k.parent]++
		}
		if fullest == nil || listed[k.parent] > listed[fullest] {
			fullest = k.parent
		}
	}
	if listed[fullest] < 2 {
		fullest = fullest.parent
		for fullest.parent != p.top && slices.ContainsFunc(p.kinds, func(k *kind) bool { return !fullest.holds(k) }) {
			fullest = fullest.parent
		}
	}
	for _, child := range fullest.complete() {
		if !child.attribute {
			p.takeAsKind(child)
		}
	}
	p.takenWhole = append(p.takenWhole, fullest)
}

// takeAsKind makes k a kind of transaction, in the place of any inside it.
func (p *plan) takeAsKind(k *kind) {
	p.kinds = append(slices.DeleteFunc(p.kinds, k.holds), k)
	p.masterData = slices.DeleteFunc(p.masterData, k.holds)
	p.takenWhole = slices.DeleteFunc(p.takenWhole, k.holds)
	if k != p.transaction && k.holds(p.transaction) {
		p.transaction = k
		p.lines = nil
		p.Kind = Document
	}
}

// transactionPaths spells read.transaction.
func (p *plan) transactionPaths() (paths []string) {
	for _, k := range p.kinds {
		if !slices.Contains(p.takenWhole, k.parent) {
			paths = append(paths, p.path(p.top, k))
		}
	}
	for _, parent := range p.takenWhole {
		paths = append(paths, p.path(p.top, parent)+"/*")
	}
	return paths
}

// leadsToTransactions reports whether k is a kind of transaction, or a group that holds one.
func (p *plan) leadsToTransactions(k *kind) bool { return slices.ContainsFunc(p.kinds, k.holds) }

// classifySample adds the further kinds of transaction that the sample has in an element.
func (s *classifier) classifySample(in *kind) {
	for _, k := range in.children {
		switch {
		case k.attribute || slices.Contains(s.kinds, k):
		case s.leadsToTransactions(k):
			s.classifySample(k)
		case s.isLikeKnownKind(k):
			s.kinds = append(s.kinds, k)
		case s.wrapsKnownKind(k):
			s.classifySample(k)
		case s.standsAlone(k):
			s.kinds = append(s.kinds, s.innermost(k))
		case k.repeats || !s.canBeGroup(k):
		default:
			s.classifySample(k)
		}
	}
}

// innermost returns k or, if k only groups other records, the innermost of those.
func (s *classifier) innermost(k *kind) *kind {
	inner := k.mainList()
	if inner == nil || inner.parent != k || !s.canBeGroup(k) || !isGroupOf(k, inner) {
		return k
	}
	return s.innermost(inner)
}

// canBeGroup reports whether paths can reach all that k holds from a transaction inside it.
func (p *plan) canBeGroup(k *kind) bool {
	return !k.overflowed && !k.mixed && k.filled == 0 && p.canSpellAll(k) && len(p.plainPath(k)) < longPath
}

// isLikeKnownKind reports whether k resembles a kind of transaction that is already known.
func (s *classifier) isLikeKnownKind(k *kind) bool {
	return slices.ContainsFunc(s.kinds, func(known *kind) bool { return k.resembles(known) })
}

// wrapsKnownKind reports whether every k holds something like a known kind of transaction, so that k can be a group
// without losing a value.
func (s *classifier) wrapsKnownKind(k *kind) bool {
	return s.canBeGroup(k) && slices.ContainsFunc(k.children, func(child *kind) bool {
		return !child.attribute && child.holders == k.count && (s.isLikeKnownKind(child) || s.wrapsKnownKind(child))
	})
}

// resembles reports whether k has the shape of another kind, or its name and some of its shape.
func (k *kind) resembles(other *kind) bool {
	shared := 0
	usual := 0
	sharedUsual := 0
	for _, child := range other.children {
		here := slices.ContainsFunc(k.children, func(own *kind) bool { return own.name.Local == child.name.Local })
		isUsual := 2*child.holders > other.count
		shared += oneIf(here)
		usual += oneIf(isUsual)
		sharedUsual += oneIf(here && isUsual)
	}
	switch {
	case k.name.Local == other.name.Local:
		return shared > 0 || len(k.children) == 0 && len(other.children) == 0
	case suggest.Closest(k.local(), []string{other.local()}) != "" && shared > 0:
		return 2*shared >= len(k.children)
	default:
		return shared > 1 && 4*sharedUsual >= 3*usual && 2*shared > len(k.children)
	}
}

// standsAlone reports whether k's items are records in their own right, and no details of a header.
func (s *classifier) standsAlone(k *kind) bool {
	if k.longestRun > longestHeaderList || k.repeats && k.longestRun*k.largest > largestHeaderList {
		return true
	}
	if k.repeats && slices.ContainsFunc(slices.Collect(k.below(never)), s.isLikeKnownKind) {
		// It holds transactions, but cannot be their group because some ks hold none.
		return true
	}
	if s.ofOneDocument || len(k.children) == 0 {
		return false
	}
	if s.standsAmongTransactions(k) || s.replacesTransactions(k) {
		return true
	}
	if !k.repeats && !k.mayRepeat {
		return false
	}
	identified := k.repeats && slices.ContainsFunc(k.keys(), func(key *kind) bool { return key.digits })
	if s.besideTransactions(k) {
		// What has neither key, date nor amount, and comes before the transactions, is part of a header.
		return identified || !k.parent.isGroup() && !s.isBalance(k) && (k.isEvent() || slices.ContainsFunc(k.follows, s.leadsToTransactions))
	}
	if k.repeats && s.isReferredTo(k) {
		return true
	}
	return (k.isEvent() || k.hasDatedLines()) && (identified || !k.inGroup(s.plan)) && !s.inHeader(k)
}

// isBalance reports whether k is a dated price that stands before the transactions, in a group with values of its own
// under a document's header.
func (s *classifier) isBalance(k *kind) bool {
	priced := slices.ContainsFunc(k.ownValues(), (*kind).isPrice)
	before := !slices.ContainsFunc(k.follows, s.leadsToTransactions)
	return priced && k.dated() && before && groupMember(s.top.children[0]) == s.transaction
}

// standsAmongTransactions reports whether k comes both after and before transactions of its parent.
func (s *classifier) standsAmongTransactions(k *kind) bool {
	return slices.ContainsFunc(k.follows, s.leadsToTransactions) && slices.ContainsFunc(k.precedes, s.leadsToTransactions)
}

// replacesTransactions reports whether the schema lets k stand where transactions, or a group of them, do.
func (s *classifier) replacesTransactions(k *kind) bool {
	return slices.ContainsFunc(k.parent.children, func(sibling *kind) bool { return s.leadsToTransactions(sibling) && k.replaces(sibling) })
}

// besideTransactions reports whether k is a sibling of transactions or of their groups, or would be if each were not in
// a wrapper.
func (s *classifier) besideTransactions(k *kind) bool {
	if s.leadsToTransactions(k.parent) {
		return true
	}
	return k.parent.isWrapper() && slices.ContainsFunc(s.kinds, func(known *kind) bool {
		return known.parent.parent == k.parent.parent && known.parent.isWrapper()
	})
}

// isWrapper reports whether k holds no elements other than lists.
func (k *kind) isWrapper() bool {
	return k.count > 0 && !slices.ContainsFunc(k.children, func(child *kind) bool { return !child.attribute && !child.repeats && !child.mayRepeat })
}

// isGroup reports whether k means something in itself, as a bank statement does, so that its lists may well describe
// it.
func (k *kind) isGroup() bool {
	own := 0
	for _, child := range k.children {
		own += oneIf(child.hasValue() && !child.attribute && !child.repeats)
	}
	return k.repeats || k.mayRepeat || own > 1
}

// inGroup reports whether the nearest holder of transactions above k is a group.
func (k *kind) inGroup(p *plan) bool {
	above := k.parent
	for !p.leadsToTransactions(above) {
		above = above.parent
	}
	return above.isGroup()
}

// inHeader reports whether k is inside a record with a date of its own that holds no transactions.
func (s *classifier) inHeader(k *kind) bool {
	for above := k.parent; !s.leadsToTransactions(above); above = above.parent {
		if slices.ContainsFunc(above.children, (*kind).isTime) {
			return true
		}
	}
	return false
}

// isTime reports whether the sample or the schema shows k to be a date.
func (k *kind) isTime() bool { return k.isMoment() || strings.HasPrefix(k.builtin, "date") }

// isEvent reports whether k has a date or an amount, as transactions do and addresses do not.
func (k *kind) isEvent() bool {
	children := k.children
	if k.count == 0 {
		children = k.complete()
	}
	return k.dated() || slices.ContainsFunc(k.ownValues(), (*kind).isAmount) ||
		slices.ContainsFunc(children, func(child *kind) bool { return child.isTime() || child.builtin == "decimal" })
}

func (k *kind) hasDatedLines() bool {
	inner := k.mainList()
	return inner != nil && inner.dated()
}
