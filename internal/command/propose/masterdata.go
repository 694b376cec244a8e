package propose

import "slices"

// isReferredTo reports whether another kind of transaction names k's items by their key.
func (s *classifier) isReferredTo(k *kind) bool {
	keys := k.keys()
	if len(keys) == 0 || k.dated() {
		return false
	}
	for _, other := range s.kinds {
		if other == k || k.resembles(other) || other.resembles(k) {
			continue
		}
		ownKeys := other.keys()
		for v := range other.below(never) {
			isOwnKey := len(ownKeys) > 0 && v == ownKeys[0]
			if v.hasValue() && !isOwnKey && v.refersTo(keys[0]) {
				return true
			}
		}
	}
	return false
}

// refersTo reports whether k's values are mostly values of key.
func (k *kind) refersTo(key *kind) bool {
	if !key.notWhole && k.name.Local != key.name.Local {
		return false // small numbers meet by chance
	}
	found := 0
	for _, example := range k.examples {
		_, known := key.seen[example]
		found += oneIf(known)
	}
	// Only the first keys of a long list are remembered, so there one match will do.
	return found > 0 && (2*found > len(k.examples) || int64(len(key.seen)) < key.filled)
}

// setMasterDataAside moves some kinds from the transactions to the master data: those without a date that other kinds
// refer to, and those that share a wrapper with them.
func (s *classifier) setMasterDataAside() {
	var referred []*kind
	for _, k := range s.kinds {
		if s.isReferredTo(k) {
			referred = append(referred, k)
		}
	}
	// Something must be left to send. That should be events, which have a date.
	events := slices.DeleteFunc(slices.Clone(s.kinds), func(k *kind) bool { return slices.Contains(referred, k) || !k.dated() && !k.hasDatedLines() })
	if len(events) == 0 && slices.Contains(referred, s.transaction) {
		return
	}
	if len(events) == 0 {
		events = []*kind{s.transaction}
	}
	var kept []*kind
	for _, k := range s.kinds {
		sharesWrapper := !slices.Contains(events, k) && slices.ContainsFunc(referred, func(master *kind) bool {
			wrapper := master
			for !slices.ContainsFunc(events, wrapper.parent.holds) {
				wrapper = wrapper.parent
			}
			return wrapper.holds(k)
		})
		if slices.Contains(referred, k) || sharesWrapper {
			s.masterData = append(s.masterData, k)
		} else {
			kept = append(kept, k)
		}
	}
	if kept[0] != s.transaction {
		kept = slices.Concat(events[:1], slices.DeleteFunc(kept, func(k *kind) bool { return k == events[0] }))
		s.transaction = kept[0]
		s.lines = s.transaction.mainList()
		if s.lines == nil && s.Kind == Parts {
			s.Kind = Document
		}
	}
	s.kinds = kept
}
