package propose

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// idPositions is how many of a header's first values may be its id.
	idPositions = 4
	// idEvidence is the score from which a value is taken for the id. It is high, because a wrong id would hold good
	// documents.
	idEvidence = 3
	// shortestCode is the least length of an id whose name does not say that it is one.
	shortestCode = 4
)

// idSuffix ends a name with the word id, in any way of joining words.
var idSuffix = regexp.MustCompile(`((^|[-_. ])(?i:id)|Id|ID)$`)

// identities returns the values that may be the sender's id for the document, and whether the first is likely enough.
// They are in the outermost header, which is a group that stands once or a record in such a group.
func (p *plan) identities() (candidates []*kind, likely bool) {
	for _, group := range route(p.top, p.transaction) {
		if !group.parent.standsOnce() {
			break
		}
		candidates, likely = p.identitiesIn(group)
		if candidates != nil {
			break
		}
	}
	return candidates, likely
}

// identitiesIn scores the values that stand before next in its parent. It favours the first, one before a timestamp,
// and one whose name says that it is an id.
func (p *plan) identitiesIn(next *kind) (candidates []*kind, likely bool) {
	weights := map[*kind]int{}
	headers := append([]*kind{next.parent}, next.parent.children[:slices.Index(next.parent.children, next)]...)
	for i, header := range headers {
		if i > 0 && (!header.standsOnce() || p.leadsToTransactions(header)) {
			continue
		}
		values := slices.DeleteFunc(slices.Clone(header.children), func(v *kind) bool { return !v.hasValue() || v.repeats })
		first := true
		for position, v := range values[:min(len(values), idPositions)] {
			if !p.mayBeIdentity(v) {
				continue
			}
			beforeTimestamp := position+1 < len(values) && values[position+1].timed
			weights[v] = 2*oneIf(first) + oneIf(beforeTimestamp) + v.idByName()
			candidates = append(candidates, v)
			first = false
		}
	}
	slices.SortStableFunc(candidates, func(a, b *kind) int { return weights[b] - weights[a] })
	return candidates, len(candidates) > 0 && weights[candidates[0]] >= idEvidence
}

func (p *plan) mayBeIdentity(v *kind) bool {
	named := idSuffix.MatchString(v.local())
	isCount := !v.notWhole && v.first == uint64(p.transactionCount())
	isVersion := v.dotted || v.length < shortestCode
	isCode := !v.long && !v.isAmount() && v.notMoment && (named || v.digits && !v.spaced && !v.uri && !isCount && !isVersion)
	return isCode && v.name.Space != instanceSpace && !p.leadsToTransactions(v) && p.reaches(p.top, v)
}

// idByName scores a name that ends in id. It scores higher if the rest of the name is empty, or is part of an enclosing
// element's name, as BatchId is in Batch.
func (k *kind) idByName() int {
	if !idSuffix.MatchString(k.local()) {
		return 0
	}
	subject := strings.ToLower(idSuffix.ReplaceAllString(k.local(), ""))
	for above := k.parent; above.name != nil; above = above.parent {
		if strings.Contains(strings.ToLower(above.local()), subject) {
			return 2 * idEvidence
		}
	}
	return 2
}

// transactionCount is the number of the sample's transactions, of all kinds.
func (p *plan) transactionCount() (count int64) {
	for _, k := range p.kinds {
		count += k.count
	}
	return count
}
