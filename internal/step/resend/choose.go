package resend

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/ledger"
)

// maxTransactions bounds one resend. A key that more transactions share does not tell them apart.
const maxTransactions = 1000

// choice collects the sent messages that a request means.
type choice struct {
	Request
	status  *document.Status
	targets []int

	originals []document.Original
	// unsent describes the places where a chosen transaction has not been sent.
	unsent []string
}

// choose returns the sent messages that a request means, in source order, or says why they cannot be resent.
func (s *Step) choose(ctx context.Context, d *document.Document, status *document.Status, request Request) ([]document.Original, error) {
	c := &choice{Request: request, status: status}
	if err := c.findTargets(); err != nil {
		return nil, err
	}
	numbers, err := s.numbersOf(ctx, d, request)
	if err != nil {
		return nil, err
	}
	units := unitCursor{document: d, plan: status.Plan}
	for _, number := range numbers {
		unit, i, err := units.find(ctx, number)
		if err != nil {
			return nil, err
		}
		if unit == nil {
			c.unsent = append(c.unsent, fmt.Sprintf("transaction %d is not mapped", number))
			continue
		}
		if err := c.add(unit, i); err != nil {
			return nil, err
		}
	}
	unsent := strings.Join(c.unsent[:min(len(c.unsent), 5)], "; ")
	if len(c.originals) == 0 {
		const why = "nothing was sent that could be sent again: %s. starter replay %s sends what is invalid or failed"
		return nil, fmt.Errorf(why, unsent, d.ID)
	}
	if err := s.requireNewest(ctx, d, request.Key); err != nil {
		return nil, err
	}
	if unsent != "" {
		request.Say("Only what was sent goes again: %s.", unsent)
	}
	return c.originals, nil
}

func (c *choice) findTargets() error {
	var names []string
	for i, target := range c.status.Plan.Targets {
		names = append(names, target.Name)
		if c.Target == "" || c.Target == target.Name {
			c.targets = append(c.targets, i)
		}
	}
	if c.targets == nil {
		return fmt.Errorf("the flow has no target %q; it has %s", c.Target, strings.Join(names, ", "))
	}
	return nil
}

// numbersOf returns the numbers of the transactions that a request means.
func (s *Step) numbersOf(ctx context.Context, d *document.Document, request Request) ([]int64, error) {
	if request.Numbers != nil {
		return slices.Compact(slices.Sorted(slices.Values(request.Numbers))), nil
	}
	numbers, count, err := s.withKey(ctx, d, request.Key)
	switch {
	case err != nil:
		return nil, err
	case count == 0:
		return nil, fmt.Errorf("no transaction of %s has the key %q; starter trace finds a key in all documents", d.ID, request.Key)
	case count > maxTransactions:
		return nil, fmt.Errorf("%d transactions of %s have the key %q; choose among them with --number", count, d.ID, request.Key)
	default:
		return numbers, nil
	}
}

func (s *Step) withKey(ctx context.Context, d *document.Document, key string) (numbers []int64, count int64, err error) {
	positions, count, err := s.Inspect.Positions(ctx, d, key, maxTransactions)
	for _, position := range positions {
		numbers = append(numbers, position.Number)
	}
	slices.Sort(numbers)
	return numbers, count, err
}

// unitCursor finds the units of transactions, and keeps the last in memory.
type unitCursor struct {
	document *document.Document
	plan     *ledger.Plan
	last     *ledger.Unit
}

// find returns a transaction's unit and its index in it, or nil if it is not mapped.
func (c *unitCursor) find(ctx context.Context, number int64) (*ledger.Unit, int, error) {
	if c.last == nil || !c.last.Holds(number) {
		listing, begun, err := c.document.Ledger.UnitOf(ctx, number)
		if err != nil || !begun {
			return nil, 0, err
		}
		c.last, err = c.document.Ledger.Load(ctx, c.plan, listing)
		if err != nil {
			return nil, 0, err
		}
	}
	if !c.last.Holds(number) {
		return nil, 0, nil
	}
	return c.last, int(number - c.last.First), nil
}

// add adds the sent messages of the transaction at index i of a unit.
func (c *choice) add(unit *ledger.Unit, i int) error {
	number := unit.Transactions[i].Number
	if string(unit.Key(i)) != c.Key {
		return fmt.Errorf("transaction %d has the key %q, and not %q", number, unit.Key(i), c.Key)
	}
	for _, target := range c.targets {
		plan := c.status.Plan.Targets[target]
		output := ledger.Output{Kind: ledger.Target, Target: target}
		messages, owner := c.status.Fold.MessagesOf(unit, i, output)
		messages = slices.DeleteFunc(messages, func(m ledger.Message) bool {
			return c.Part != 0 && m.Part != c.Part || owner.Delivery(output, m.Address).Outcome() != ledger.Sent
		})
		outcome, _ := c.status.Fold.At(unit, i, target)
		switch {
		case c.Part != 0 && len(messages) == 0:
			c.unsent = append(c.unsent, fmt.Sprintf("%s has taken no part %d of transaction %d", plan.Name, c.Part, number))
		case c.Part == 0 && outcome != ledger.Sent:
			c.unsent = append(c.unsent, fmt.Sprintf("transaction %d is %s at %s", number, outcome, plan.Name))
		}
		for _, m := range messages {
			original := document.Original{Target: target, Batch: plan.Batched(), Address: m.Address}
			if err := c.requireConsent(original, number); err != nil {
				return err
			}
			if !original.Batch || !slices.Contains(c.originals, original) {
				c.originals = append(c.originals, original)
			}
		}
	}
	return nil
}

// requireConsent refuses a message whose copy would do more than a person may expect, unless the request allows that.
func (c *choice) requireConsent(original document.Original, number int64) error {
	target := c.status.Plan.Targets[original.Target]
	if original.Batch && !c.Batch {
		size := c.status.Fold.Whole.SeriesOf(ledger.BatchID{Target: original.Target, Batch: original.Number}).Size(original.Number)
		if size > 1 {
			const why = "transaction %d went to %s in batch %d, which has %d transactions, and a resend has the same bytes. " +
				"--batch sends that whole batch again, and --target chooses another target"
			return fmt.Errorf(why, number, target.Name, original.Number, size)
		}
	}
	if target.Ordered && c.Target == "" {
		return fmt.Errorf("%s is ordered, and a resend would arrive after later messages; to send it all the same, add --target %[1]s", target.Name)
	}
	return nil
}

// requireNewest fails if a newer document that supersedes this one also has the record with a key. Even if
// it found the record unchanged and sent nothing, its state of the record may not be that of the copy.
func (s *Step) requireNewest(ctx context.Context, d *document.Document, key string) error {
	for newer := d; ; {
		end, err := newer.End(ctx, ledger.Superseded)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			return err
		}
		newer, err = s.Documents.Document(ctx, end.By)
		if err != nil {
			return err
		}
		_, count, err := s.withKey(ctx, newer, key)
		if err != nil {
			return err
		}
		if count > 0 {
			const why = "%s is newer and also has the key %q, so a resend from %s could put an old state back. starter trace shows what it has sent"
			return fmt.Errorf(why, newer.ID, key, d.ID)
		}
	}
}
