package split

import (
	"bytes"
	"fmt"
	"slices"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/record"
)

// Two kinds of element on a transaction path may be left out by mistake: a group that has an amount of its own and no
// transaction, as a statement's entry without details does, and one that misses a predicate only by letter case.

// sighting counts elements, and keeps the line of the first.
type sighting struct {
	Count int64 `json:"count"`
	Line  int64 `json:"line"`
}

func (s *sighting) add(line int64) {
	if s.Count == 0 {
		s.Line = line
	}
	s.Count++
}

func (s sighting) String() string {
	if s.Count > 1 {
		return fmt.Sprintf("%d times, first on line %d", s.Count, s.Line)
	}
	return fmt.Sprintf("on line %d", s.Line)
}

// isAmount tells an amount from an id or a count: it is not zero, and has a fraction or an attribute for its unit.
func isAmount(text []byte, hasAttributes bool) bool {
	text = bytes.TrimSpace(text)
	if !hasAttributes && !bytes.ContainsAny(text, ".,") || !bytes.ContainsAny(text, "123456789") {
		return false
	}
	return decimal.IsPlain(bytes.Replace(text, []byte(","), []byte("."), 1))
}

// noteAmount takes the text of an element or attribute, which matters if it stands directly in a group.
func (c *census) noteAmount(at int, text []byte) {
	k := &c.Kinds[at]
	if k.role != outside || k.Parent < 0 {
		return
	}
	holder := &c.Kinds[k.Parent]
	if holder.Barren > 0 && isAmount(text, k.Record) && !slices.Contains(holder.Amounts, at) {
		holder.Amounts = append(holder.Amounts, at)
	}
}

// endGroup counts the amounts of a group that turns out to have no transaction.
func (c *census) endGroup(k *kind) {
	for _, at := range k.Amounts {
		if k.Barren > 0 {
			c.Kinds[at].Unclaimed.add(k.Barren)
		}
	}
	k.Amounts = k.Amounts[:0]
}

// unclaimedAmounts returns a sentence for each amount that is lost with its group, and that would have been sent with
// a transaction: the flow reads it, or transactions have its name.
func (c *census) unclaimedAmounts() (sentences []string) {
	inTransactions := map[string]bool{}
	for i := range c.Kinds {
		k := &c.Kinds[i]
		if c.isInTransaction(k) {
			inTransactions[k.Local] = true
		}
	}
	for _, r := range c.plan.routes {
		for _, name := range c.plan.readInside(r) {
			inTransactions[name] = true
		}
	}
	for i := range c.Kinds {
		k := &c.Kinds[i]
		if k.Unclaimed.Count == 0 || !k.read && !inTransactions[k.Local] {
			continue
		}
		sentences = append(sentences, fmt.Sprintf("%s (%s) has an amount in %s and no transaction, so it would be passed over: "+
			"make it the transaction and give a target rows for what is in it, or list %s in read.ignore",
			c.path(&c.Kinds[k.Parent]), k.Unclaimed, k.Local, c.path(k)))
	}
	return sentences
}

func (c *census) isInTransaction(k *kind) bool {
	return k.Parent >= 0 && (c.Kinds[k.Parent].role == taken || c.isInTransaction(&c.Kinds[k.Parent]))
}

// missesByCase reports whether a tag that is on no route would be on one, if predicates did not heed letter case.
func (c *census) missesByCase(k *kind, t *Tag) bool {
	return slices.ContainsFunc(c.plan.routes, func(r route) bool {
		if !c.leadsThrough(r.path.Steps, k) {
			return false
		}
		s := &r.steps[k.Depth-1]
		for _, f := range s.filters {
			nearly := func(a record.Attr) bool {
				return f.Path.Steps[0].Matches(a.Name.QName) && (!f.Compares || bytes.EqualFold(bytes.TrimSpace(a.Value), []byte(f.Text)))
			}
			if !slices.ContainsFunc(t.Attrs, nearly) {
				return false
			}
		}
		return !s.passes(t)
	})
}

// nearMisses returns a sentence for each kind of which a predicate leaves some out only by letter case.
func (c *census) nearMisses() (sentences []string) {
	for i := range c.Kinds {
		k := &c.Kinds[i]
		if k.NearMiss.Count > 0 {
			sentences = append(sentences, fmt.Sprintf("%s (%s) would be passed over only because of letter case or spaces in an attribute: "+
				"list that spelling in read.transaction too, or leave the predicate out and choose with a target's when", c.path(k), k.NearMiss))
		}
	}
	return sentences
}
