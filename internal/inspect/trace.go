package inspect

import (
	"cmp"
	"context"
	"slices"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/chunks"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/compose"
)

// Traced says how many transactions a trace has found, also beyond its limit.
type Traced struct {
	Total int64
	// ByBeginning says that their keys only begin with what was asked for.
	ByBeginning bool
}

// Trace tells what became of the transactions with a business key. If there are none, it takes the one with a name such
// as batch-3fa9c1d2e07b-146, or else those whose key begins with the text. It visits up to limit of them, newest
// document first.
func (in *Inspector) Trace(ctx context.Context, text string, limit int, visit func(*ack.Trace) error) (Traced, error) {
	found, traced, err := in.find(ctx, text, limit)
	if err != nil {
		return traced, err
	}
	var t *tracer
	for _, m := range found {
		if t == nil || t.document.ID != m.Document.ID {
			t, err = in.newTracer(ctx, m.Document)
			if err != nil {
				return traced, err
			}
		}
		trace, err := t.trace(ctx, m.key, m.Position)
		if err != nil {
			return traced, err
		}
		t.addCorrections(trace)
		if err := visit(trace); err != nil {
			return traced, err
		}
	}
	return traced, nil
}

func (in *Inspector) find(ctx context.Context, text string, limit int) ([]Match, Traced, error) {
	found, err := in.findKey(ctx, "", text, limit)
	if err != nil || found.exact.count > 0 {
		return found.exact.first, Traced{Total: found.exact.count}, err
	}
	named, err := in.findName(ctx, text)
	if err != nil || len(named) > 0 {
		return named, Traced{Total: int64(len(named))}, err
	}
	return found.longer.first, Traced{Total: found.longer.count, ByBeginning: true}, nil
}

func (in *Inspector) newTracer(ctx context.Context, d *document.Document) (*tracer, error) {
	status, err := d.LoadWholeStatus(ctx, 0)
	if err != nil {
		return nil, err
	}
	originals, err := d.Originals(ctx, status.State)
	if err != nil {
		return nil, err
	}
	return &tracer{Inspector: in, document: d, status: status, originals: originals, unit: &ledger.Unit{}}, nil
}

// tracer follows the transactions of one document, and folds only the units that hold them.
type tracer struct {
	*Inspector
	document *document.Document
	status   *document.Status
	// originals are what the document corrects.
	originals []document.Originals
	// unit is the one that was last needed.
	unit *ledger.Unit
}

func (t *tracer) trace(ctx context.Context, key string, at ledger.Position) (*ack.Trace, error) {
	d := t.document
	reason, err := t.hindrance(ctx)
	if err != nil {
		return nil, err
	}
	trace := &ack.Trace{
		Key:      key,
		Document: d.ID,
		Name:     d.Name,
		Folder:   d.Folder,
		Flow:     d.Flow,
		Started:  d.Submitted,
		Number:   at.Number,
		Line:     at.Line,
		Outcome:  t.status.Ending.Apply(ledger.Pending).String(),
		Reason:   reason,
		URL:      t.linkTo(d, nil),
	}
	if err := t.loadUnitOf(ctx, at.Number); err != nil {
		return nil, err
	}
	if !t.unit.Holds(at.Number) {
		trace.Reason = cmp.Or(reason, "it is not mapped yet")
		return trace, nil
	}
	return trace, t.addLedger(ctx, trace, int(at.Number-t.unit.First))
}

// addLedger adds what the ledger has of the unit's transaction at index i.
func (t *tracer) addLedger(ctx context.Context, trace *ack.Trace, i int) (err error) {
	outcome := t.status.Fold.Outcome(t.unit, i)
	trace.Key = string(t.unit.Key(i))
	trace.Line = t.unit.Transactions[i].Line
	trace.Change = t.unit.Transactions[i].Change.String()
	trace.Outcome = outcome.String()
	trace.URL = t.linkTo(t.document, t.unit.Staged)
	if outcome == ledger.Sent || outcome == ledger.Invalid {
		trace.Reason = ""
	}
	if outcome == ledger.Skipped && t.unit.Invalid(i) {
		trace.Reason = "it was invalid, and its correction was delivered"
	}
	from := &chunks.Reader{Store: t.document.Store()}
	defer from.Close()
	trace.Problems, err = problemsOf(ctx, t.status, from, t.unit, i)
	if err != nil {
		return err
	}
	for _, output := range t.status.Plan.Outputs() {
		deliveries, err := t.deliveries(ctx, i, output)
		if err != nil {
			return err
		}
		deliveries, err = t.withResends(ctx, trace.Number, output, deliveries)
		if err != nil {
			return err
		}
		trace.Deliveries = append(trace.Deliveries, deliveries...)
	}
	return nil
}

// hindrance says what keeps the whole document from sending, if anything does.
func (t *tracer) hindrance(ctx context.Context) (string, error) {
	switch {
	case t.status.Ending == ledger.Cancelled:
		return "the document was cancelled", nil
	case t.status.Ending == ledger.Superseded:
		end, err := t.document.End(ctx, ledger.Superseded)
		return "the document was superseded by " + end.By, err
	case t.status.Held():
		reason, err := Reason(ctx, t.document, t.status)
		return "the document is held: " + reason, err
	case t.status.Paused:
		return "the document is paused", nil
	default:
		return "", nil
	}
}

func (t *tracer) loadUnitOf(ctx context.Context, number int64) error {
	if t.unit.Holds(number) {
		return nil
	}
	listing, begun, err := t.document.Ledger.UnitOf(ctx, number)
	if err != nil || !begun {
		return err
	}
	t.unit, err = t.document.Ledger.Load(ctx, t.status.Plan, listing)
	return err
}

// deliveries follows the messages in which an output carries the unit's transaction at index i.
func (t *tracer) deliveries(ctx context.Context, i int, output ledger.Output) ([]ack.Delivery, error) {
	status := t.status
	title := status.Plan.Title(output)
	// A batch belongs to the whole, and any other message to the transaction's own unit.
	messages, owner := status.Fold.MessagesOf(t.unit, i, output)
	if len(messages) == 0 && output.Kind == ledger.Target && !t.unit.Invalid(i) {
		outcome, _ := status.Fold.At(t.unit, i, output.Target)
		return []ack.Delivery{{Target: title, Outcome: outcome.String()}}, nil
	}
	var deliveries []ack.Delivery
	positions := map[ledger.Address]int{}
	for position, m := range messages {
		delivery := owner.Delivery(output, m.Address)
		traced := ack.Delivery{Target: title, Part: m.Part, Outcome: status.Ending.Apply(delivery.Outcome()).String(), Reply: delivery.Detail}
		t.describe(ctx, &traced, output, owner, m, position == 0)
		positions[m.Address] = position
		deliveries = append(deliveries, traced)
	}
	err := t.document.Ledger.History(ctx, owner.Listing, output, func(r ledger.Record) {
		position, ours := positions[r.Address]
		if ours && r.Event != ledger.Intended {
			deliveries[position].AddAttempt(r)
		}
	})
	if err != nil {
		return nil, err
	}
	for _, delivery := range deliveries {
		slices.SortStableFunc(delivery.Attempts, func(a, b ack.Attempt) int { return a.Time.Compare(b.Time) })
	}
	return deliveries, nil
}

// describe adds a message's id and address and, if asked, the beginning of its body. The ledger's account must not
// depend on them, so what cannot be had, such as a body after a purge, is left out.
func (t *tracer) describe(ctx context.Context, traced *ack.Delivery, output ledger.Output, unit *ledger.Unit, m ledger.Message, withBody bool) {
	variables := compose.Variables(t.document, output, unit, m)
	traced.Batch = variables.Batch
	traced.ID = compose.MessageID(t.document, output, m.Address, compose.StagingFlow(output, unit, m))
	f, err := t.Flows.At(ctx, t.document, t.status.Flow)
	if err != nil {
		return
	}
	traced.To = connector.Describe(f.Outlet(output), &variables)
	if !withBody || output.Kind != ledger.Target || unit.Staged == nil {
		return
	}
	composer := compose.New(ctx, t.Flows, t.document, f, output)
	defer composer.Close()
	traced.Body, traced.Cut, _ = composer.Preview(unit, m)
}
