package document

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
)

// Trace tells what became of the transactions with a business key, or of the one with a name such as
// batch-3fa9c1d2e07b-146. It visits up to limit of them, newest document first, and returns how many there are.
// It reads only the store.
func (e *Engine) Trace(ctx context.Context, key string, limit int, visit func(*ack.Trace) error) (total int64, err error) {
	found, total, err := e.findKey(ctx, key, limit)
	if err == nil && total == 0 {
		found, err = e.findName(ctx, key)
		key = ""
		total = int64(len(found))
	}
	var t *tracer
	for i := 0; i < len(found) && err == nil; i++ {
		if t == nil || t.ID != found[i].document.ID {
			t, err = newTracer(ctx, found[i].document)
			if err != nil {
				return 0, err
			}
		}
		var trace *ack.Trace
		trace, err = t.trace(ctx, key, found[i].Position)
		if err == nil {
			err = visit(trace)
		}
	}
	return total, err
}

func (e *Engine) findName(ctx context.Context, name string) ([]sighting, error) {
	dash := max(strings.LastIndexByte(name, '-'), 0)
	number, err := strconv.ParseInt(strings.TrimPrefix(name[dash:], "-"), 10, 64)
	if err != nil || dash == 0 {
		return nil, nil
	}
	d, err := e.Document(ctx, name[:dash])
	if errors.Is(err, ErrUnknown) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	a, err := d.Brief(ctx)
	if err != nil || number < 1 || number > a.Actual {
		return nil, err
	}
	return []sighting{{d, ledger.Position{Number: number}}}, nil
}

// tracer follows the transactions of one document, and folds only the units that hold them.
type tracer struct {
	*Document // inspected
	standing  *Standing
	unit      *ledger.Unit
}

func newTracer(ctx context.Context, d *Document) (t *tracer, err error) {
	t = &tracer{unit: &ledger.Unit{}}
	t.Document, err = d.inspected(ctx)
	if err == nil {
		t.standing, err = t.standWhole(ctx, 0)
	}
	return t, err
}

func (t *tracer) trace(ctx context.Context, key string, at ledger.Position) (trace *ack.Trace, err error) {
	s := t.standing
	trace = &ack.Trace{
		Key: key, Document: t.ID, Name: t.Name, Flow: t.Flow, Started: t.Submitted, Number: at.Number, Line: at.Line,
		Outcome: s.Ending.Apply(ledger.Pending).String(), URL: t.linkTo(nil),
	}
	trace.Reason, err = t.hindrance(ctx)
	if err != nil {
		return nil, err
	}
	if err := t.loadUnitOf(ctx, at.Number); err != nil || !t.unit.Holds(at.Number) {
		trace.Reason = cmp.Or(trace.Reason, "it is not mapped yet")
		return trace, err
	}
	i := int(at.Number - t.unit.First)
	transaction := t.unit.Transactions[i]
	outcome := s.fold.Outcome(t.unit, i)
	trace.Key, trace.Line, trace.Change = string(t.unit.Key(i)), transaction.Line, transaction.Change.String()
	trace.Outcome, trace.URL = outcome.String(), t.linkTo(t.unit.Staged)
	if outcome == ledger.Sent || outcome == ledger.Invalid {
		trace.Reason = ""
	}
	pieces := &pieceReader{store: t.engine.Store}
	defer pieces.close()
	trace.Problems, err = problemsOf(ctx, s, pieces, t.unit, i)
	if err != nil {
		return nil, err
	}
	for _, lane := range s.Plan.Outputs() {
		deliveries, err := t.deliveries(ctx, i, lane)
		if err != nil {
			return nil, err
		}
		trace.Deliveries = append(trace.Deliveries, deliveries...)
	}
	return trace, nil
}

// hindrance says what keeps the whole document from sending, if anything does.
func (t *tracer) hindrance(ctx context.Context) (string, error) {
	switch s := t.standing; {
	case s.Ending == ledger.Cancelled:
		return "the document was cancelled", nil
	case s.Ending == ledger.Superseded:
		ending, err := t.ending(ctx, s.Control)
		return "the document was superseded by " + ending.By, err
	case s.Hold != "":
		reason, err := t.reason(ctx, s)
		return "the document is held: " + reason, err
	case s.Paused:
		return "the document is paused", nil
	default:
		return "", nil
	}
}

func (t *tracer) loadUnitOf(ctx context.Context, number int64) error {
	if t.unit.Holds(number) {
		return nil
	}
	listing, begun, err := t.Ledger.UnitOf(ctx, number)
	if begun && err == nil {
		t.unit, err = t.Ledger.Load(ctx, t.standing.Plan, listing)
	}
	return err
}

// deliveries follows the messages in which a lane carries the unit's transaction at index i.
func (t *tracer) deliveries(ctx context.Context, i int, lane ledger.Output) (deliveries []ack.Delivery, err error) {
	s := t.standing
	messages, in := s.fold.MessagesOf(t.unit, i, lane)
	if len(messages) == 0 && lane.Kind == ledger.Target && !t.unit.Invalid(i) {
		outcome, _ := s.fold.At(t.unit, i, lane.Target)
		return []ack.Delivery{{Target: s.Plan.Title(lane), Outcome: outcome.String()}}, nil
	}
	places := map[ledger.Address]int{}
	for place, m := range messages {
		delivery := in.Delivery(lane, m.Address)
		traced := ack.Delivery{Target: s.Plan.Title(lane), Part: m.Part, Outcome: s.Ending.Apply(delivery.Outcome()).String(), Reply: delivery.Detail}
		t.describe(ctx, &traced, lane, in, m, place == 0)
		places[m.Address] = place
		deliveries = append(deliveries, traced)
	}
	err = t.Ledger.History(ctx, in.Listing, lane, func(r ledger.Record) {
		if place, ours := places[r.Address]; ours && r.Event != ledger.Intended {
			deliveries[place].AddAttempt(r)
		}
	})
	for _, delivery := range deliveries {
		slices.SortStableFunc(delivery.Attempts, func(a, b ack.Attempt) int { return a.Time.Compare(b.Time) })
	}
	return deliveries, err
}

// describe adds a message's id and address and, if asked, the beginning of its body. The ledger's account must not
// depend on them, so what cannot be had, such as a body after a purge, is left out.
func (t *tracer) describe(ctx context.Context, traced *ack.Delivery, lane ledger.Output, in *ledger.Unit, m ledger.Message, withBody bool) {
	staging := 0
	v := flow.Variables{Flow: t.Flow, Document: t.ID, Name: t.Name, Time: t.Submitted}
	if in.Staged == nil {
		staging, v.Batch, traced.Batch = in.SeriesOf(ledger.BatchID{Target: lane.Target, Batch: m.Number}).Flow, m.Number, m.Number
	} else if setVariables(&v, in, m); len(m.Chunks) > 0 {
		staging = in.Files[m.Chunks[0].File].Flow
	}
	traced.ID = t.messageID(lane, m.Address, staging)
	f, err := t.flowAt(ctx, t.standing.Flow)
	if err != nil {
		return
	}
	traced.To = connector.Describe(f.outlet(lane), &v)
	if !withBody || lane.Kind != ledger.Target || in.Staged == nil {
		return
	}
	c := t.composer(ctx, f, lane)
	defer c.pieces.close()
	if body, err := c.transaction(in.Staged, m, staging); err == nil {
		if _, err := c.body(body); err == nil {
			traced.Body, traced.Cut = c.beginning()
		}
	}
}
