package propose

import "slices"

const (
	// wrapperLevels is how many levels below the sample's own elements the schema is searched for further kinds.
	wrapperLevels = 3
	// maxDeclaredKinds bounds that search, since each level can multiply the kinds.
	maxDeclaredKinds = 20_000
)

// classifyDeclared adds the kinds of transaction and master data that the schema allows in an element, but the sample
// lacks. unseen is how many of the enclosing levels the sample lacks too.
func (s *classifier) classifyDeclared(in *kind, unseen int) {
	for _, k := range in.complete() {
		s.visited++
		switch {
		case k.attribute || slices.Contains(s.kinds, k) || slices.Contains(s.masterData, k):
		case s.leadsToTransactions(k):
			s.classifyDeclared(k, 0)
		case s.ofOneDocument || s.visited > maxDeclaredKinds || len(k.complete()) == 0 || !s.canSpellAll(in):
		case k.mayRepeat && k.count == 0 && s.inMasterFiles(in):
			s.masterData = append(s.masterData, k)
		case s.isDeclaredKind(k):
			s.kinds = append(s.kinds, k)
		case !k.mayRepeat && !k.isOpenEnded() && k.mayWrapLists() && unseen < wrapperLevels:
			s.classifyDeclared(k, unseen+oneIf(k.count == 0))
		}
	}
}

// mayWrapLists reports whether k has no more values of its own than a count and a few totals. An element with more is a
// record, and its lists are its details.
func (k *kind) mayWrapLists() bool {
	const controlValues = 4
	values := 0
	for _, child := range k.complete() {
		values += oneIf(!child.attribute && child.builtin != "")
	}
	return values <= controlValues
}

// inMasterFiles reports whether k is, or is inside, a wrapper that holds master data and no transactions.
func (s *classifier) inMasterFiles(k *kind) bool {
	return !s.leadsToTransactions(k) && (slices.ContainsFunc(s.masterData, k.holds) || s.inMasterFiles(k.parent))
}

// isDeclaredKind reports whether the schema shows k to be a further kind of transaction.
func (s *classifier) isDeclaredKind(k *kind) bool {
	sameDeclaration := slices.ContainsFunc(s.kinds, func(known *kind) bool { return known.name.QName == k.name.QName && k.resembles(known) })
	switch {
	case sameDeclaration:
		return true
	case k.count > 0:
		return false // it has been judged by the sample
	case s.replacesTransactions(k):
		// A wrapper in the place of another has the transactions inside it.
		return k.mayRepeat || !slices.ContainsFunc(k.children, func(child *kind) bool { return child.mayRepeat && child.isEvent() })
	case !k.mayRepeat:
		return false
	case s.isLikeKnownKind(k):
		return true
	case k.inGroup(s.plan) || s.inHeader(k):
		return false
	default:
		return k.isEvent() || slices.ContainsFunc(s.kinds, func(known *kind) bool { return known.parent == k.parent })
	}
}
