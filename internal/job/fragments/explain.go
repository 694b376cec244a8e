package fragments

import (
	"fmt"
	"slices"
	"strings"
)

// explain says why the search gave no single order.
func (s *search) explain() Hold {
	var h Hold
	for _, cover := range s.covers {
		for _, order := range cover {
			h.Candidates = append(h.Candidates, Names(order))
		}
	}
	if len(s.covers) == 0 {
		h.Closest = Names(s.refused)
	}
	switch {
	case len(s.covers) > 1:
		a := slices.Concat(s.covers[0]...)
		b := slices.Concat(s.covers[1]...)
		h.Cause = Ambiguous
		h.Reason = fmt.Sprintf("more than one order of the %d pieces fits", len(s.fragments))
		for i := 1; i < len(a); i++ {
			if a[i].ID != b[i].ID && a[i-1].ID == b[i-1].ID {
				h.Reason += fmt.Sprintf(": after %s comes either %s or %s", a[i-1], a[i], b[i])
				break
			}
		}
	case s.err != nil:
		h.Cause = Bounded
		h.Reason = s.err.Error() + " before it found an order"
		if len(s.covers) == 1 {
			h.Reason = s.err.Error() + " with one order found, which may not be the only one"
		} else if s.refusal != "" {
			h.Reason += "; a piece may be missing, because in the first order tried " + s.refusal
		}
	case s.refusal != "":
		h.Cause = Incomplete
		h.Reason = "the pieces fit together, but " + s.refusal + ": a piece seems to be missing, or the document is wrong"
	default:
		h.Cause = Incomplete
		h.Reason = s.whereMissing()
	}
	return h
}

// whereMissing says, where no order fits, after which fragment one is most likely missing.
func (s *search) whereMissing() string {
	if len(s.start.edges) == 0 {
		return fmt.Sprintf("none of %s begins a document: the first piece is missing, or these are left over, or not plain XML", listed(s.fragments))
	}
	ends := map[int]*state{}
	for _, from := range s.found {
		for _, e := range from.edges {
			ends[e.fragment] = e.to
		}
	}
	// loose has the fragments that find no successor of their own.
	var loose []int
	// rivals could have the same successor as the first loose fragment, so the gap may as well be after one of them.
	var rivals []Fragment
	if s.closed {
		l := s.links(shorterFirst | asText)
		loose = s.unmatched(l.next, func(i int) bool { return ends[i] != nil && !l.last[i] }, func(int) bool { return true })
		// A fragment that nothing can follow is the surest sign.
		slices.SortStableFunc(loose, func(a, b int) int { return len(l.next[a]) - len(l.next[b]) })
		for i, p := range s.fragments {
			if len(loose) > 0 && i != loose[0] && slices.ContainsFunc(l.next[i], func(j int) bool { return slices.Contains(l.next[loose[0]], j) }) {
				rivals = append(rivals, p)
			}
		}
	}
	if len(loose) == 0 && len(s.longest) > 0 {
		e := s.longest[len(s.longest)-1]
		if !s.closed && !e.to.complete {
			loose = []int{e.fragment}
			ends[e.fragment] = e.to
		}
	}
	var reason string
	if len(loose) > 0 {
		var inside strings.Builder
		for _, name := range ends[loose[0]].inside {
			inside.WriteString("/" + name.Raw)
		}
		reason = fmt.Sprintf("a piece seems to be missing after %s", s.fragments[loose[0]])
		if inside.Len() > 0 {
			reason += ", which ends inside " + inside.String()
		}
		if len(rivals) > 0 {
			reason += ", or after one that ends alike: " + listed(rivals)
		}
	} else {
		var strays []Fragment
		for i, p := range s.fragments {
			if ends[i] == nil {
				strays = append(strays, p)
			}
		}
		reason = fmt.Sprintf("no order uses all %d pieces: one is missing, or some belong to another document", len(s.fragments))
		if len(strays) > 0 {
			reason += "; there is no place for " + listed(strays)
		}
	}
	if s.rules.schema != nil {
		reason += "; or the document breaks the schema at a cut"
	}
	if s.rules.key != nil {
		reason += "; or its keys do not ascend"
	}
	return reason
}
