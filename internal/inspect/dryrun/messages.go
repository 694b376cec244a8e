package dryrun

import (
	"context"
	"errors"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/compose"
	"example.com/tranche/internal/store"
)

// Message is a message as its connector would get it. Its body can be read only while it is being visited.
type Message struct {
	*connector.Message
	Output ledger.Output
	// Title is the output's name for people, and Outlet its keys in the flow.
	Title  string
	Outlet *flow.Outlet
	// Line is where its transaction begins in the input, or 0.
	Line int64

	composer *compose.Composer
}

// EachMessage visits all that a run would send if every receiver took it, output by output and in source order. Call it
// after Run. The acknowledgement comes last and has no body, since that tells how the sending went.
func (r *Runner) EachMessage(ctx context.Context, d *document.Document, visit func(Message) error) error {
	status, err := d.LoadStatus(ctx)
	if err != nil {
		return err
	}
	if !status.Refused {
		for _, output := range status.Plan.Outputs() {
			if err := r.eachOfOutput(ctx, d, status, output, visit); err != nil {
				return err
			}
		}
	}
	if !status.Plan.Acknowledge {
		return nil
	}
	return r.visitAcknowledgement(ctx, d, status, visit)
}

func (r *Runner) eachOfOutput(ctx context.Context, d *document.Document, status *document.Status, output ledger.Output, visit func(Message) error) error {
	f, err := r.Flows.First(ctx, d)
	if err != nil {
		return err
	}
	composer := compose.New(ctx, r.Flows, d, f, output)
	defer composer.Close()
	// The ledger lists an archive's message only once the target has taken it, which never happens here.
	listed := output
	if output.Kind == ledger.Archive {
		listed.Kind = ledger.Target
	}
	visitUnit := func(unit *ledger.Unit) error {
		for m := range unit.Messages(listed) {
			composed, err := composer.Compose(unit, m)
			if err != nil {
				return err
			}
			message := Message{Message: composed, Output: output, Title: status.Plan.Title(output), Outlet: f.Outlet(output), composer: composer}
			if unit.Staged != nil {
				message.Line = unit.Transactions[m.Index].Line
			}
			if err := visit(message); err != nil {
				return err
			}
		}
		return nil
	}
	if status.Plan.Batched(output) {
		return visitUnit(status.Fold.Whole)
	}
	return status.EachUnit(ctx, func(t ledger.Tally) bool { return t.Outputs[listed].Open > 0 }, visitUnit)
}

func (r *Runner) visitAcknowledgement(ctx context.Context, d *document.Document, status *document.Status, visit func(Message) error) error {
	f, err := r.Flows.First(ctx, d)
	if err != nil {
		return err
	}
	empty := d.RecordName(document.NotificationsFolder + "/dry-run")
	if err := store.FirstWins(store.Put(ctx, d.Store(), empty, nil)); err != nil {
		return err
	}
	const revision = 1
	output := ledger.Output{Kind: ledger.Acknowledge}
	composer := compose.New(ctx, r.Flows, d, f, output)
	defer composer.Close()
	composer.Notifications = map[int64]document.Notification{revision: {Object: empty, Format: f.Acknowledge.Format}}
	composed, err := composer.Compose(status.Fold.Whole, ledger.Message{Address: ledger.Address{Number: revision}})
	if err != nil {
		return err
	}
	return visit(Message{Message: composed, Output: output, Title: status.Plan.Title(output), Outlet: f.Outlet(output)})
}

var errEnough = errors.New("enough messages are shown")

// preview returns the beginnings of an output's first messages.
func (r *Runner) preview(ctx context.Context, d *document.Document, status *document.Status, output ledger.Output, count int) ([]ack.Message, error) {
	if count <= 0 {
		return nil, nil
	}
	var messages []ack.Message
	err := r.eachOfOutput(ctx, d, status, output, func(m Message) error {
		shown := ack.Message{Target: m.Title}
		shown.Body, shown.Cut = m.composer.Beginning()
		if connector.TraitsOf(m.Outlet).KeepsFiles {
			shown.Name = m.Names[0]
		}
		messages = append(messages, shown)
		if len(messages) == count {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return messages, nil
	}
	return messages, err
}
