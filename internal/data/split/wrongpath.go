package split

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow/suggest"
)

const (
	listedKinds = 5
	// fewLeaves is how often a plain value, such as an address line, can repeat in a header.
	fewLeaves = 8
)

// wrongPath returns why read.transaction seems wrong for a document without transactions, or "" for a batch that is
// simply empty.
func (c *census) wrongPath() string {
	var hint string
	var repeating []*kind
	for i := range c.Kinds {
		k := &c.Kinds[i]
		if k.OnRoute || k.Attribute || k.role == covered {
			continue
		}
		if k.role == taken || k.role == group {
			return "" // only a predicate keeps it out
		}
		for _, r := range c.plan.routes {
			hint = cmp.Or(hint, c.meant(k, r))
		}
		if k.Repeats && (k.Record || k.Beside || k.Count > fewLeaves) {
			repeating = append(repeating, k)
		}
	}
	if c.Reached == 0 && hint == "" {
		hint = "; the root element is " + c.Kinds[0].Local
	}
	if hint == "" && repeating == nil {
		hint = c.otherContent()
	}
	if hint == "" && repeating == nil {
		return ""
	}
	slices.SortStableFunc(repeating, func(a, b *kind) int { return cmp.Or(cmp.Compare(a.Depth, b.Depth), cmp.Compare(b.Count, a.Count)) })
	var listed []string
	for _, k := range repeating[:min(len(repeating), listedKinds)] {
		listed = append(listed, fmt.Sprintf("%s (%d times)", c.path(k), k.Count))
	}
	reason := "nothing matches read.transaction " + c.plan.spellRoutes()
	if listed != nil {
		reason += "; the elements that repeat are " + strings.Join(listed, ", ")
	}
	return reason + cmp.Or(hint, "; if those are no transactions, name them in read.ignore")
}

// otherContent returns the end of a message if the innermost group holds something else in place of its transactions,
// as an envelope may hold a fault, or a document as text. In the root, a lone element may be the header of an empty
// batch, unless it has the groups that the path goes on with.
func (c *census) otherContent() string {
	for i := range c.Kinds {
		k := &c.Kinds[i]
		if !k.OnRoute || k.Depth != c.Reached {
			continue
		}
		elements := slices.DeleteFunc(slices.Clone(k.Children), func(at int) bool { return c.Kinds[at].Attribute })
		if len(elements) == 0 && k.HasText {
			return "; " + c.path(k) + " holds text and no elements"
		}
		if len(elements) != 1 {
			continue
		}
		only := &c.Kinds[elements[0]]
		if only.Record && only.role == outside && !only.read && (k.Parent >= 0 || c.hasLaterStep(only)) {
			return fmt.Sprintf("; %s holds only %s; if this is an empty batch, name that in read.ignore", c.path(k), only.Local)
		}
	}
	return ""
}

// hasLaterStep reports whether a kind has a child with the name that a transaction path has at that depth.
func (c *census) hasLaterStep(k *kind) bool {
	return slices.ContainsFunc(c.plan.routes, func(r route) bool {
		return k.Depth < len(r.steps) && slices.ContainsFunc(k.Children, func(at int) bool { return c.Kinds[at].name.Local == r.steps[k.Depth].Local })
	})
}

// meant returns the end of a message that suggests a kind in place of a route's step, or "".
func (c *census) meant(k *kind, r route) string {
	if k.Beside && k.Depth == c.Reached+1 && k.Depth <= len(r.steps) {
		failed := &r.steps[c.Reached]
		switch {
		case failed.Local == k.name.Local && failed.Space != record.Symbol{}:
			return fmt.Sprintf("; %s is in the namespace %q, not %q", c.path(k), k.Space, failed.Space.Value())
		case failed.Local != record.Symbol{} && suggest.Closest(failed.Local.Value(), []string{k.Local}) != "":
			return "; did you mean " + c.path(k) + "?"
		}
	}
	if r.steps[len(r.steps)-1].Local == k.name.Local {
		return "; did you mean " + c.path(k) + "?"
	}
	return ""
}
