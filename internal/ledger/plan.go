package ledger

import (
	"slices"
	"time"

	"example.com/tranche/internal/flow"
)

// Plan is the part of a flow that the fold needs. It is stored with the document, so that a ledger can be read without
// the flow's environment variables.
type Plan struct {
	Targets []TargetPlan
	// Parts says that transactions have parts.
	Parts bool
	// These say which outputs the flow has besides its targets.
	Rejects, Notify, Acknowledge, Alert bool
	// Timeout is the longest that any target may keep a message in flight without progress.
	Timeout time.Duration
}

// TargetPlan is the part of a target that the fold needs.
type TargetPlan struct {
	Name, Per        string
	Max              int64
	Ordered, Archive bool
}

// Batched reports whether the target takes many transactions in one message, and so waits behind the document's
// barrier.
func (t TargetPlan) Batched() bool { return t.Per == flow.PerDocument }

// PlanOf extracts a flow's plan.
func PlanOf(f *flow.Flow) Plan {
	plan := Plan{
		Parts: f.Read.Parts != nil, Rejects: f.Rejects != nil, Notify: f.Notify != nil,
		Acknowledge: f.Acknowledge != nil, Alert: f.Alert != nil,
	}
	for _, t := range f.Targets {
		plan.Timeout = max(plan.Timeout, t.Timeout)
		plan.Targets = append(plan.Targets, TargetPlan{Name: t.Key, Per: t.Per, Max: t.Max, Ordered: t.Ordered, Archive: t.Archive != nil})
	}
	return plan
}

// Outputs lists the outputs that carry transactions.
func (p *Plan) Outputs() []Output {
	var outputs []Output
	for i, t := range p.Targets {
		outputs = append(outputs, Output{Target, i})
		if t.Archive {
			outputs = append(outputs, Output{Archive, i})
		}
	}
	if p.Rejects {
		outputs = append(outputs, Output{Kind: Rejects})
	}
	if p.Notify {
		outputs = append(outputs, Output{Kind: Notify})
	}
	return outputs
}

// Notifications lists the outputs whose messages are about the document as a whole.
func (p *Plan) Notifications() []Output {
	var outputs []Output
	if p.Acknowledge {
		outputs = append(outputs, Output{Kind: Acknowledge})
	}
	if p.Alert {
		outputs = append(outputs, Output{Kind: Alert})
	}
	return outputs
}

// has reports whether an output is among the Outputs or the Notifications.
func (p *Plan) has(output Output) bool {
	switch output.Kind {
	case Target, Archive:
		known := output.Target >= 0 && output.Target < len(p.Targets)
		return known && (output.Kind == Target || p.Targets[output.Target].Archive)
	case Rejects:
		return p.Rejects
	case Notify:
		return p.Notify
	default:
		return slices.Contains(p.Notifications(), output)
	}
}

// Ordered reports whether an output sends one message at a time, in source order.
func (p *Plan) Ordered(output Output) bool {
	return output.Kind == Target && p.targetOf(output).Ordered
}

func (p *Plan) targetOf(output Output) TargetPlan {
	if output.Kind == Target || output.Kind == Archive {
		return p.Targets[output.Target]
	}
	return TargetPlan{}
}

// Batched reports whether an output's messages are batches.
func (p *Plan) Batched(output Output) bool { return p.targetOf(output).Batched() }

// NeedsWholeDocument reports whether an output is batched or ordered. The Settle workflow sends to such an output,
// after the barrier. Each unit sends to the others by itself.
func (p *Plan) NeedsWholeDocument(output Output) bool {
	t := p.targetOf(output)
	return t.Batched() || t.Ordered
}

// Title is an output's name for people.
func (p *Plan) Title(output Output) string {
	switch output.Kind {
	case Target:
		return p.Targets[output.Target].Name
	case Archive:
		return "archive of " + p.Targets[output.Target].Name
	default:
		return output.Kind
	}
}
