package resend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/process/wait"
	"example.com/tranche/internal/step/compose"
	"example.com/tranche/internal/step/delivery"
)

// idleDelay is the wait before another attempt where the receiver sets none, as when another command is at the same resend.
const idleDelay = time.Second

// job is one command's work on a resend.
type job struct {
	*Step
	document *document.Document
	flow     *flows.Flow
	resend   *document.Resend
	// chosen has the indexes of the copies that are asked for, in order.
	chosen []int
	say    func(format string, args ...any)
}

// run sends to all targets side by side, so that one that is down holds up no other.
func (j *job) run(ctx context.Context) error {
	deliveries, err := j.resend.Deliveries(ctx)
	if err != nil {
		return err
	}
	open := map[ledger.Output][]ledger.Message{}
	var failed []int64
	for _, i := range j.chosen {
		if !canBeTried(deliveries[i]) {
			continue
		}
		address := document.CopyAddress(i)
		output := j.resend.Copies[i].Output()
		open[output] = append(open[output], ledger.Message{Address: address, Index: i})
		if deliveries[i].Outcome() == ledger.Failed {
			failed = append(failed, address.Number)
		}
	}
	if err := j.beginRound(ctx, failed); err != nil {
		return err
	}
	faults := make([]error, len(j.flow.Targets))
	var sending sync.WaitGroup
	for output, messages := range open {
		sending.Go(func() { faults[output.Target] = j.sendAll(ctx, output, messages) })
	}
	sending.Wait()
	return errors.Join(faults...)
}

// beginRound gives failed copies fresh attempts. A resend has nothing to map, so each round is closed at once.
func (j *job) beginRound(ctx context.Context, failed []int64) error {
	listing, err := j.resend.Ledger.List(ctx, ledger.Whole)
	if err != nil {
		return err
	}
	if err := j.resend.Ledger.Close(ctx, listing, ""); err != nil {
		return err
	}
	if failed == nil {
		return nil
	}
	return j.resend.Ledger.ReopenAndClose(ctx, listing, ledger.Reopening{Only: failed})
}

// sendAll makes attempts at one target until no copy is open. For a document's own messages, Temporal does that.
func (j *job) sendAll(ctx context.Context, output ledger.Output, messages []ledger.Message) error {
	// The folder is looked for afresh, since the one that the document wrote to may rightly have been replaced.
	sites := j.Send.Sites()
	sites.Document = j.document.ID
	sites.Folder = j.resend.Folder + "/" + document.SitesFolder
	sites.HasEnded = func(context.Context) (bool, error) { return true, nil }
	said := ""
	for {
		_, err := document.Mending(ctx, j.document, "Resend", func(ctx context.Context) (struct{}, error) {
			return struct{}{}, j.attempt(ctx, output, messages, sites)
		})
		later, again := errors.AsType[*delivery.Later](err)
		if errors.Is(err, ledger.ErrOvertaken) {
			later = &delivery.Later{Reason: "another command is at the same resend"}
		} else if !again {
			return err
		}
		why := cmp.Or(later.Cause, later.Reason)
		if why != said {
			j.say("Retrying %s: %s", j.flow.Revision.Plan.Title(output), why)
			said = why
		}
		if err := wait.For(ctx, cmp.Or(later.Delay, idleDelay)); err != nil {
			return err
		}
	}
}

func (j *job) attempt(ctx context.Context, output ledger.Output, messages []ledger.Message, sites *delivery.Sites) error {
	d := j.document
	copier := &copier{
		composer: compose.New(ctx, j.Flows, d, j.flow, output),
		units:    unitCursor{document: d, plan: &j.flow.Revision.Plan},
	}
	defer copier.composer.Close()
	return j.flow.Limiter(output).Send(ctx, delivery.Job{
		Document: fmt.Sprintf("%s/%d", d.ID, j.resend.Number),
		Ledger:   j.resend.Ledger,
		Plan:     j.resend.Plan(),
		Output:   output,
		First:    ledger.Whole,
		Sites:    sites,
		Ordered:  j.flow.Revision.Plan.Ordered(output),
		Messages: func(*ledger.Unit) iter.Seq[ledger.Message] { return slices.Values(messages) },
		Build: func(_ *ledger.Unit, m ledger.Message) (*connector.Message, error) {
			return copier.copy(ctx, j.resend.Copies[m.Index])
		},
		Halt: func(bool) error {
			state, err := d.RecentState(ctx, document.StateLag)
			if err != nil {
				return err
			}
			return hindrance(d, state)
		},
		Stalled: j.Documents.ReportStall,
	})
}

func (j *job) results(ctx context.Context) ([]Result, error) {
	deliveries, err := j.resend.Deliveries(ctx)
	if err != nil {
		return nil, err
	}
	var results []Result
	for _, i := range j.chosen {
		c := j.resend.Copies[i]
		result := Result{
			Document: j.document.ID, Resend: j.resend.Number, Key: j.resend.Key, Target: j.flow.Revision.Plan.Title(c.Output()),
			Part: c.Part, ID: c.ID, Outcome: deliveries[i].Outcome().String(), InDoubt: deliveries[i].InDoubt, Reply: deliveries[i].Detail,
		}
		if c.Batch {
			result.Batch = c.Number
		} else {
			result.Number = c.Number
		}
		results = append(results, result)
	}
	return results, nil
}

// copier makes the copies of one target's messages.
type copier struct {
	composer *compose.Composer
	units    unitCursor
	// messages has the messages of the transaction with this number, by part.
	number   int64
	messages map[int]ledger.Message
}

// copy composes the original again, and gives it the copy's idempotency key.
func (c *copier) copy(ctx context.Context, wanted document.Copy) (*connector.Message, error) {
	unit, original, err := c.find(ctx, wanted.Original)
	if err != nil {
		return nil, err
	}
	message, err := c.composer.Compose(unit, original)
	if err != nil {
		return nil, err
	}
	message.ID = wanted.ID
	message.Resent = true
	if len(message.Names) > 0 {
		// A file has its usual name if that is free, since a consumer may look for no other.
		message.Names = []string{message.Names[0], connector.WithSuffix(message.Names[0], "-"+wanted.ID)}
		// The original may still be under that name, and must not be taken for the copy.
		message.SharedNames = 1
	}
	return message, nil
}

// find returns a message of the document, and the unit that has it.
func (c *copier) find(ctx context.Context, original document.Original) (*ledger.Unit, ledger.Message, error) {
	if original.Batch {
		whole, err := c.units.document.Ledger.Read(ctx, c.units.plan, ledger.Whole)
		return whole, ledger.Message{Address: original.Address}, err
	}
	unit, i, err := c.units.find(ctx, original.Number)
	if err != nil {
		return nil, ledger.Message{}, err
	}
	if unit != nil && c.number != original.Number {
		c.number = original.Number
		c.messages = map[int]ledger.Message{}
		messages, _ := ledger.Fold{}.MessagesOf(unit, i, original.Output())
		for _, m := range messages {
			c.messages[m.Part] = m
		}
	}
	m, found := c.messages[original.Part]
	if unit == nil || !found {
		return nil, m, fmt.Errorf("the ledger of %s no longer has transaction %d", c.units.document.ID, original.Number)
	}
	return unit, m, nil
}
