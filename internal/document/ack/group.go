package ack

import (
	"cmp"
	"slices"
	"strings"

	"example.com/tranche/internal/data/problem"
)

const maxGroups = 1000

// Group counts the transactions that have one kind of problem.
type Group struct {
	// Example is the first such problem, with the positions taken out of its path.
	Example problem.Problem
	// First is the first transaction that has it.
	First        int64
	Transactions int64
	// last is the last transaction counted, so that one with several such problems counts once.
	last int64
}

// Groups sorts all problems by cause, commonest first. Past maxGroups kinds, the rest share one group.
func (a *Acknowledgement) Groups() ([]*Group, error) {
	type cause struct{ code, path, message string }
	var groups []*Group
	byCause := map[cause]*Group{}
	err := a.eachError(func(entry Entry) (bool, error) {
		for _, p := range entry.Problems {
			p.Path = withoutPositions(p.Path)
			c := cause{code: p.Code, path: p.Path}
			if len(p.Path) <= 1 {
				c.message = gist(p.Message)
			}
			if byCause[c] == nil && len(groups) >= maxGroups {
				c = cause{}
				p = problem.Problem{Code: "other", Message: "problems of further kinds"}
			}
			g := byCause[c]
			if g == nil {
				g = &Group{Example: p, First: entry.Number}
				byCause[c] = g
				groups = append(groups, g)
			}
			if g.last != entry.Number {
				g.Transactions++
				g.last = entry.Number
			}
		}
		return true, nil
	})
	slices.SortStableFunc(groups, func(a, b *Group) int { return cmp.Compare(b.Transactions, a.Transactions) })
	return groups, err
}

// gist returns the beginning of a message, which names its cause. What follows tends to differ between transactions.
func gist(message string) string {
	const reply = " answered "
	end := 40
	at := strings.Index(message, reply)
	if at >= 0 {
		end = at + len(reply) + len("404")
	}
	return message[:min(len(message), end)]
}

func withoutPositions(path string) string {
	before, rest, found := strings.Cut(path, "[")
	if !found {
		return path
	}
	_, after, _ := strings.Cut(rest, "]")
	return before + withoutPositions(after)
}
