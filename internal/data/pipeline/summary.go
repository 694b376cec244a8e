package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
)

const maxMismatches = 20

// Summary is what a document says of itself, and whether that holds.
type Summary struct {
	// Stated is nil if the flow or the document states no count.
	Stated *int64 `json:"stated,omitempty"`
	Actual int64  `json:"actual"`
	// Mismatches are sentences that name path, line, stated and actual value. After 20 the rest are only counted.
	Mismatches []string `json:"mismatches,omitempty"`
	// Doubts are the places that can be read in two ways, so that records might be lost, merged or made up.
	Doubts []string `json:"doubts,omitempty"`
	// Identity is the value of read.identity.
	Identity string `json:"identity,omitempty"`
	// Notes tell of what was left unchecked.
	Notes []string `json:"notes,omitempty"`
	// Packed is no finding but Split's choice to pack a small document, because of its flow's backlog.
	Packed bool `json:"packed,omitempty"`
}

// Summary checks the stated counts and totals. The error is a *problem.Refusal if the transaction path seems wrong.
func (d *Document) Summary(ctx context.Context) (summary Summary, err error) {
	s := d.session()
	defer s.release()
	summary = Summary{Actual: d.index.Transactions, Doubts: slices.Clone(d.index.Doubts), Notes: slices.Clone(d.index.Notes)}
	doubts, err := d.format.Doubts(ctx)
	if err != nil {
		return summary, err
	}
	summary.Doubts = append(summary.Doubts, doubts...)
	mismatches := 0
	for _, c := range s.checks {
		var stated decimal.Decimal
		allStated := c.isCount()
		err := s.eachTally(ctx, c, func(t *tally) {
			stated = stated.Add(t.stated.Sum)
			allStated = allStated && t.stated.Found
			if !t.agrees() {
				mismatches++
				if mismatches <= maxMismatches {
					summary.Mismatches = append(summary.Mismatches, c.message+t.mismatch(c)+c.advice)
				}
			}
		})
		if err != nil {
			return summary, err
		}
		count, whole := stated.Int64()
		if allStated && whole {
			summary.Stated = &count
		}
	}
	if mismatches > maxMismatches {
		summary.Mismatches = append(summary.Mismatches, fmt.Sprintf("%d more counts or totals do not match", mismatches-maxMismatches))
	}
	if d.index.WrongPath != "" && (summary.Stated == nil || *summary.Stated != 0 || s.checks[0].level > 0) {
		return summary, problem.Refuse("%s", problem.Structure(d.index.WrongPath))
	}
	if summary.Mismatches != nil {
		corrected, err := d.isReject()
		if err != nil {
			return summary, err
		}
		if corrected {
			for _, mismatch := range summary.Mismatches {
				summary.Notes = append(summary.Notes, "accepted because this is a corrected reject: "+mismatch)
			}
			summary.Mismatches = nil
		}
	}
	if err := s.checkSettings(ctx, &summary); err != nil {
		return summary, err
	}
	return summary, s.identify(ctx, &summary)
}

// tally is what a check finds in one group.
type tally struct {
	groupLine int64
	stated    split.Amount // with the line of its value
	actual    decimal.Decimal
	// Transactions with an amount that is no number, and with none.
	unread, lacking badAmounts
}

// badAmounts counts transactions, and describes the first.
type badAmounts struct {
	count, number int64
	amount        split.Amount
}

func (l *badAmounts) add(t *split.Transaction, a split.Amount) {
	l.count++
	if l.count == 1 {
		l.number = t.Number
		l.amount = a
		l.amount.Line = cmp.Or(a.Line, t.Line)
	}
}

func (l *badAmounts) others() string {
	if l.count > 1 {
		return fmt.Sprintf(" and %d more", l.count-1)
	}
	return ""
}

func (t *tally) agrees() bool {
	return t.stated.Found && t.unread.count == 0 && t.stated.Sum.Cmp(t.actual) == 0
}

func (t *tally) mismatch(c *check) string {
	what := "total"
	scope := "the document"
	if c.level > 0 {
		scope = fmt.Sprintf("the group on line %d", t.groupLine)
	}
	actual := fmt.Sprintf("the sum of %s in %s is %s", c.ofText, scope, t.actual)
	if c.isCount() {
		what = "count"
		actual = fmt.Sprintf("%s holds %s", scope, t.actual)
	}
	if t.unread.count > 0 {
		l := &t.unread
		actual = fmt.Sprintf("the sum of %s in %s cannot be checked because of transaction %d%s: on line %d, %s (the other amounts add up to %s)",
			c.ofText, scope, l.number, l.others(), l.amount.Line, l.amount.Fault, t.actual)
	} else if t.lacking.count > 0 {
		l := &t.lacking
		actual += fmt.Sprintf(", with no value from transaction %d (line %d)%s", l.number, l.amount.Line, l.others())
	}
	place := c.statedText
	if t.stated.Line > 0 {
		place += fmt.Sprintf(" on line %d", t.stated.Line)
	}
	switch {
	case t.stated.Fault != "":
		return fmt.Sprintf("the stated %s %s cannot be read: %s; %s", what, place, t.stated.Fault, actual)
	case !t.stated.Found:
		return fmt.Sprintf("the stated %s %s is missing; %s", what, place, actual)
	}
	return fmt.Sprintf("%s states a %s of %s, but %s", place, what, t.stated.Sum, actual)
}

// eachTally applies a check to each of its groups.
func (s *session) eachTally(ctx context.Context, c *check, visit func(*tally)) (err error) {
	s.run.Tables, err = s.document.lookupTables(ctx)
	if err != nil {
		return err
	}
	index := s.document.index
	s.reader.Open(s.document.format, index.Document().End)
	entries := index.Entries(1)
	var t tally
	for offset := int64(0); ; {
		g, found, err := index.Group(ctx, c.level, offset)
		if !found {
			return err
		}
		t, err = s.stated(ctx, c, g)
		if err != nil {
			return err
		}
		offset = g.End
		if c.isCount() {
			t.actual = decimal.New(g.Count, 0)
			g.Count = 0
		} else if total, known := index.Total(c.slot, g); known && c.amount == nil {
			t.actual = total
			g.Count = 0
		}
		if g.Count > 0 && g.First != entries.Number+1 { // some transactions stand higher up, in no such group
			entries = index.Entries(g.First)
		}
		for ; g.Count > 0 && entries.Next(ctx); g.Count-- {
			a, err := s.amount(ctx, c, &entries.Transaction)
			if err != nil {
				return err
			}
			t.actual = t.actual.Add(a.Sum)
			if a.Fault != "" {
				t.unread.add(&entries.Transaction, a)
			} else if !a.Found {
				t.lacking.add(&entries.Transaction, a)
			}
		}
		if err := entries.Err(); err != nil {
			return err
		}
		visit(&t)
	}
}

// stated begins a group's tally with what the group states.
func (s *session) stated(ctx context.Context, c *check, g split.Group) (t tally, err error) {
	v := s.viewOf(c.stated.projection)
	group, err := v.Show(ctx, c.level, g.Offset)
	if err != nil {
		return t, err
	}
	t.groupLine = v.Tree.Line(group)
	if c.expression != nil {
		if group == record.Root {
			group = s.top.First(v.Tree, group)
		}
		t.stated = s.evaluate(c.expression, mapping.Input{Tree: v.Tree, Transaction: group})
		return t, nil
	}
	matches := c.stated.All(nil, v.Tree, group)
	if len(matches) == 0 {
		return t, nil
	}
	node := matches[0]
	rival := v.Tree.Rival(matches, true)
	if rival != record.None {
		t.stated.Fault = "it has " + differentValues(v.Tree, node, rival)
		return t, nil
	}
	t.stated.Line = v.Tree.Line(node)
	if len(bytes.TrimSpace(v.Tree.String(node))) == 0 {
		return t, nil
	}
	value, err := v.Tree.Decimal(node)
	if err != nil {
		t.stated.SetError(v.Tree.String(node), err, t.stated.Line)
		return t, nil
	}
	t.stated.Add(value)
	return t, nil
}
