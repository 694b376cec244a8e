package pipeline

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/envelope"
	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/store"
)

// A reject may end with the RejectMark of its format. Its totals are then Tranche's and not the sender's, so they must
// not hold up a corrected amount.

// markReach is how far from the end of a document the mark is looked for.
const markReach = 1024

// maxImplied bounds the groups whose one unreadable amount is remembered.
const maxImplied = 100_000

// marksRejects reports whether a reject's counts or totals can be other than its corrected transaction needs.
func (p *Pipeline) marksRejects() bool {
	return p.traits.RejectMark != "" && p.depth() > 1 && slices.ContainsFunc(p.checks, func(c *check) bool { return !c.isCount() || c.expression != nil })
}

// isReject reports whether the document is a marked reject that has been submitted again.
func (d *Document) isReject() (bool, error) {
	if d.index.Transactions != 1 || !d.pipeline.marksRejects() {
		return false, nil
	}
	size := d.source.Input.Size()
	from := max(size-markReach, 0)
	end, err := store.NewWindow(d.source.Input).Bytes(from, int(size-from))
	if err != nil {
		return false, fmt.Errorf("reading the end of the document: %w", err)
	}
	return bytes.HasSuffix(bytes.TrimSpace(end), []byte(d.pipeline.traits.RejectMark)), nil
}

func (d *Document) markReject(w io.Writer) error {
	marked, err := d.isReject()
	if err != nil {
		return err
	}
	if marked || !d.pipeline.marksRejects() {
		return nil
	}
	_, err = io.WriteString(w, d.pipeline.traits.RejectMark+"\n")
	return err
}

// restate makes the counts and totals that a group states fit one transaction. A value that its place cannot hold is
// left as it is.
func (s *session) restate(ctx context.Context, e *envelope.Writer, level int, t *split.Transaction) (err error) {
	for _, c := range s.checks {
		if c.level != level {
			continue
		}
		fitting := decimal.New(1, 0)
		if !c.isCount() {
			fitting, err = s.fittingTotal(ctx, c, t)
			if err != nil {
				return err
			}
		}
		v, node, value, err := s.placeOfStated(ctx, c, t, fitting)
		if err != nil {
			return err
		}
		text := value.Append(nil)
		if node == record.None || !s.document.format.Accepts(v, node, text) {
			continue
		}
		if err := s.document.format.Replace(e, v, node, text); err != nil {
			return err
		}
	}
	return nil
}

// placeOfStated finds out how to make a transaction's group state the figure want. It returns the node to change, or
// record.None, and the value to give it. That differs from want where the figure is an expression over the node.
func (s *session) placeOfStated(ctx context.Context, c *check, t *split.Transaction, want decimal.Decimal) (v *split.View, node record.ID, value decimal.Decimal, err error) {
	if c.expression == nil {
		v, node, err = s.first(ctx, c.stated, t.Offset)
		return v, node, want, err
	}
	s.run.Tables, err = s.document.lookupTables(ctx)
	if err != nil {
		return nil, record.None, want, err
	}
	v = s.viewOf(c.stated.projection)
	group, err := v.Show(ctx, c.level, t.Offset)
	if err != nil {
		return nil, record.None, want, err
	}
	if group == record.Root {
		group = s.top.First(v.Tree, group)
	}
	s.run.Begin(mapping.Input{Tree: v.Tree, Transaction: group, Variables: mapping.Variables{Document: s.document.source.Document, Folder: s.document.source.Subfolder}})
	node, value = s.run.Solve(c.expression, group, want)
	return v, node, value, nil
}

// fittingTotal returns the total to state for a transaction alone. If it is the only one of its group whose amount is
// unreadable or missing, that is what the group's stated total implies for it.
func (s *session) fittingTotal(ctx context.Context, c *check, t *split.Transaction) (total decimal.Decimal, err error) {
	s.run.Tables, err = s.document.lookupTables(ctx)
	if err != nil {
		return total, err
	}
	a, err := s.amount(ctx, c, t)
	if err != nil {
		return total, err
	}
	if a.Found && a.Fault == "" {
		return a.Sum, nil
	}
	s.unlockLarge()
	implied, err := s.document.implied.get(c, func() (map[int64]decimal.Decimal, error) {
		implied := map[int64]decimal.Decimal{}
		return implied, s.eachTally(ctx, c, func(t *tally) {
			if t.stated.Found && t.unread.count+t.lacking.count == 1 && len(implied) < maxImplied {
				implied[t.unread.number+t.lacking.number] = t.stated.Sum.Sub(t.actual)
			}
		})
	})
	return a.Sum.Add(implied[t.Number]), err
}
