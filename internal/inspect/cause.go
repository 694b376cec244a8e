package inspect

import (
	"context"
	"fmt"
	"strings"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/chunks"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/delivery"
)

// The texts of this file and of trouble.go go into Temporal. So they have numbers, keys, codes, paths, lines, targets
// and statuses, and never a problem's message or a receiver's reply.

// How much a cause names, so that its size does not depend on the document.
const (
	maxCauseTransactions = 5
	maxCauseProblems     = 3
	maxPathBytes         = 200
)

// Failure is a transaction that is invalid, or has failed with a message of its own.
type Failure struct {
	Number int64
	Key    string
	// Unit is the unit that it belongs to.
	Unit ledger.Span
	// Why is its outcome and what led to that, such as "is invalid: missing at /Buyer, line 7".
	Why string
}

func (f Failure) String() string {
	if f.Key == "" {
		return fmt.Sprintf("Transaction %d %s", f.Number, f.Why)
	}
	return fmt.Sprintf("Transaction %d, key %s, %s", f.Number, ack.Plain(f.Key), f.Why)
}

// Failures returns the first failures of a document. A failed batch is not among them, since it is one message.
func Failures(ctx context.Context, d *document.Document, status *document.Status, limit int) (found []Failure, err error) {
	wanted := func(t ledger.Tally) bool { return len(found) < limit && (t.Invalid > 0 || t.Unsent().Failed > 0) }
	err = status.EachUnit(ctx, wanted, func(unit *ledger.Unit) error {
		more, _, err := failuresIn(ctx, d, status, unit, unit.Span(), limit-len(found))
		found = append(found, more...)
		return err
	})
	return found, err
}

// SpanStatus says where some transactions of a unit stand. Its routes are left out.
func SpanStatus(ctx context.Context, d *document.Document, status *document.Status, unit *ledger.Unit, span ledger.Span) (document.UnitStatus, error) {
	first, total, err := failuresIn(ctx, d, status, unit, span, maxCauseTransactions)
	result := document.UnitStatus{Unmapped: unit.Unmapped(), Cause: sentences(first, total)}
	for number := span.First; span.Has(number); number++ {
		*result.Of(status.Fold.Outcome(unit, int(number-unit.First)))++
	}
	result.Undelivered = max(total-result.Invalid, 0)
	return result, err
}

// sentences lists the first failures, and counts the rest.
func sentences(first []Failure, total int64) string {
	var all []string
	for _, failure := range first {
		all = append(all, failure.String()+".")
	}
	further := total - int64(len(first))
	if len(first) > 0 && further > 0 {
		all = append(all, fmt.Sprintf("There are %d more.", further))
	}
	return strings.Join(all, " ")
}

// failuresIn explains up to limit failures of a span, and counts them all.
func failuresIn(ctx context.Context, d *document.Document, status *document.Status, unit *ledger.Unit, span ledger.Span, limit int) (first []Failure, total int64, err error) {
	from := &chunks.Reader{Store: d.Store()}
	defer from.Close()
	outputs := status.Plan.Outputs()
	for number := span.First; span.Has(number); number++ {
		i := int(number - unit.First)
		invalid := status.Fold.Outcome(unit, i) == ledger.Invalid
		if invalid && len(first) == limit {
			total++
			continue
		}
		causes := failedMessages(status, unit, i, outputs)
		if !invalid && causes == nil {
			continue
		}
		total++
		if len(first) == limit {
			continue
		}
		outcome := "has failed"
		if invalid {
			outcome = "is invalid"
			problems, err := problemPlaces(ctx, status, from, unit, i)
			if err != nil {
				return nil, 0, err
			}
			causes = append(problems, causes...)
		}
		why := outcome + ": " + strings.Join(causes, "; ")
		first = append(first, Failure{Number: number, Key: pipeline.UnitKey(unit.Key(i)), Unit: unit.Span(), Why: why})
	}
	return first, total, nil
}

// problemPlaces gives the code, the path and the line of an invalid transaction's first problems.
func problemPlaces(ctx context.Context, status *document.Status, from *chunks.Reader, unit *ledger.Unit, i int) (places []string, err error) {
	problems, err := problemsOf(ctx, status, from, unit, i)
	for _, p := range problems[:min(len(problems), maxCauseProblems)] {
		place := p.Code
		if p.Path != "" {
			place += " at " + ack.Plain(strings.ToValidUTF8(p.Path[:min(len(p.Path), maxPathBytes)], ""))
		}
		places = append(places, place+onLine(p.Line))
	}
	if len(problems) > maxCauseProblems {
		places = append(places, fmt.Sprintf("and %d more", len(problems)-maxCauseProblems))
	}
	return places, err
}

// failedMessages describes one failed message of the transaction at index i for each output that has any.
func failedMessages(status *document.Status, unit *ledger.Unit, i int, outputs []ledger.Output) (causes []string) {
	for _, output := range outputs {
		if status.Plan.Batched(output) {
			continue
		}
		messages, _ := status.Fold.MessagesOf(unit, i, output)
		for _, m := range messages {
			state := unit.Delivery(output, m.Address)
			if status.Ending.Apply(state.Outcome()) != ledger.Failed {
				continue
			}
			code, _ := explainFailure("", state)
			causes = append(causes, code+" at "+describeOutput(status.Plan, output, state.Detail)+onLine(unit.Transactions[i].Line))
			break
		}
	}
	return causes
}

// describeOutput names an output, and adds the gist of one of its errors.
func describeOutput(plan *ledger.Plan, output ledger.Output, detail string) string {
	text := plan.Title(output)
	if output.Kind == ledger.Target {
		text = "target " + text
	}
	gist := delivery.Gist(detail)
	if gist == "" {
		return text
	}
	return text + " (" + gist + ")"
}

func onLine(line int64) string {
	if line <= 0 {
		return ""
	}
	return fmt.Sprintf(", line %d", line)
}
