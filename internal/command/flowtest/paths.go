package flowtest

import (
	"slices"

	"example.com/tranche/internal/data/mapping"
)

// coverage keeps the paths of a flow that have matched nothing in any document so far.
type coverage struct {
	// documents counts those with a transaction. No other can say anything about the paths.
	documents int
	misses    []mapping.Miss
	// incomplete says that a sample could not be run.
	incomplete bool
}

// add takes the paths that one document lacks.
func (c *coverage) add(misses []mapping.Miss) {
	c.documents++
	if c.documents == 1 {
		c.misses = misses
		return
	}
	var still []mapping.Miss
	for _, earlier := range c.misses {
		i := slices.IndexFunc(misses, func(m mapping.Miss) bool { return m.Code == earlier.Code && m.Place == earlier.Place })
		switch {
		case i < 0:
		case explainsBetter(misses[i], earlier):
			still = append(still, misses[i])
		default:
			still = append(still, earlier)
		}
	}
	c.misses = still
}

// explainsBetter prefers the document that shows what was meant, and then the one in which the path gets furthest.
func explainsBetter(a, b mapping.Miss) bool {
	if a.Misspelt != b.Misspelt {
		return a.Misspelt
	}
	return a.Lacking < b.Lacking
}

// unmatched returns what is left, apart from the optional paths and all that is inside them.
func (c *coverage) unmatched(optional []string) []mapping.Miss {
	misses := slices.DeleteFunc(mapping.Outermost(c.misses), func(m mapping.Miss) bool { return slices.Contains(optional, m.Code.Text) })
	return slices.CompactFunc(misses, func(a, b mapping.Miss) bool { return a.Code == b.Code && a.Cause == b.Cause })
}
