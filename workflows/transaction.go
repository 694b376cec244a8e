package workflows

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

const (
	// maxMaps bounds the Map activities of one transaction, and so its history, whatever its size.
	maxMaps = 512
	// maxPendingMaps is how many of them run at once.
	maxPendingMaps = 16
	// sendInWindow is how long a child keeps its place in the parent's window while it sends.
	sendInWindow = 2 * time.Second
)

// Transaction maps, publishes and sends one transaction. If it is invalid or failed, the workflow records that and
// then fails, so that it stands out in the web UI. Resetting it redoes only what is open.
func Transaction(ctx workflow.Context, in activities.UnitInput) (activities.Counts, error) {
	t := &transactionRun{UnitInput: in}
	err := t.run(ctx)
	if temporal.IsCanceledError(err) {
		ctx, _ = workflow.NewDisconnectedContext(ctx)
		err = t.stop(ctx)
	}
	if err != nil {
		return t.result.Counts, err
	}
	return t.result.Counts, t.conclude(ctx)
}

// Pack is Transaction for consecutive transactions.
func Pack(ctx workflow.Context, in activities.UnitInput) (activities.Counts, error) {
	return Transaction(ctx, in)
}

// transactionRun is the state of one run of Transaction or Pack.
type transactionRun struct {
	activities.UnitInput
	result activities.UnitResult
}

func (t *transactionRun) run(ctx workflow.Context) error {
	switch t.Role {
	case activities.RoleShow:
		return t.revisit(ctx, workflow.GetInfo(ctx).OriginalRunID)
	case activities.RoleStop:
		return t.stopUnlessReset(ctx)
	default:
		return t.work(ctx)
	}
}

func (t *transactionRun) work(ctx workflow.Context) error {
	if err := t.mapSlices(ctx); err != nil {
		return err
	}
	if err := localActivity(ctx, t.Ref, "Commit what was staged to the ledger", steps.Publish, t.UnitInput).Get(ctx, &t.result); err != nil {
		return err
	}
	for len(t.result.Routes) > 0 {
		if err := t.send(ctx, t.result.Routes); err != nil {
			return err
		}
		// The last step is a local activity, so that even a reset to the last workflow task runs it again. It then
		// returns the routes that have something to send again.
		t.result = activities.UnitResult{}
		if err := localActivity(ctx, t.Ref, "Tell the barrier", steps.Report, t.UnitInput).Get(ctx, &t.result); err != nil {
			return err
		}
	}
	return nil
}

// mapSlices maps the unit. Only a large transaction with parts has several slices, which are mapped side by side.
func (t *transactionRun) mapSlices(ctx workflow.Context) error {
	const summary = "Validate, map and stage"
	count := t.Unit.Slices
	if t.Small() {
		in := activities.MapInput{UnitInput: t.UnitInput, To: count}
		return localActivity(ctx, t.Ref, summary, steps.Map, in).Get(ctx, nil)
	}
	var maps []workflow.Future
	slicesPerMap := (count + maxMaps - 1) / maxMaps
	for from := 0; from < count; from += slicesPerMap {
		if len(maps) >= maxPendingMaps {
			if err := maps[len(maps)-maxPendingMaps].Get(ctx, nil); err != nil {
				return err
			}
		}
		label := summary
		if count > 1 {
			label += fmt.Sprintf(" slice %d of %d", from+1, count)
		}
		in := activities.MapInput{UnitInput: t.UnitInput, From: from, To: min(from+slicesPerMap, count)}
		maps = append(maps, activity(ctx, t.Ref, label, steps.Map, in))
	}
	return awaitAll(ctx, maps)
}

// send sends to all routes side by side.
func (t *transactionRun) send(ctx workflow.Context, routes []activities.Route) error {
	var sends []workflow.Future
	for _, route := range routes {
		in := activities.SendInput{UnitInput: t.UnitInput, Route: route}
		sends = append(sends, startSend(ctx, t.Ref, route, steps.Send, in))
	}
	sending, stop := workflow.WithCancel(ctx)
	defer stop()
	triedLocally := slices.ContainsFunc(routes, func(route activities.Route) bool { return route.Quick })
	if !triedLocally || slices.ContainsFunc(sends, func(send workflow.Future) bool { return !send.IsReady() }) {
		workflow.Go(sending, t.leaveWindowIfSlow)
	}
	return awaitAll(ctx, sends)
}

// leaveWindowIfSlow gives up the child's place in its parent's window, unless it is cancelled within sendInWindow.
func (t *transactionRun) leaveWindowIfSlow(ctx workflow.Context) {
	if err := sleep(ctx, sendInWindow, "If sending is slow, let other transactions start"); err != nil {
		return
	}
	// The signal's result is of no interest: if the parent is gone, there is no window to leave.
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	workflow.SignalExternalWorkflow(ctx, t.Document, "", waitingSignal, t.Unit.First)
}

// conclude shows the outcome in the web UI, and fails the workflow if anything is left for a replay to redo.
func (t *transactionRun) conclude(ctx workflow.Context) error {
	result := t.result
	outcome := outcomeOf(result)
	if err := setOutcome(ctx, outcome); err != nil {
		return err
	}
	if result.Undelivered+result.Invalid == 0 {
		return nil
	}
	message := fmt.Sprintf("%s A reset of this workflow redoes only what is open. `starter status %s` has the values and replies.",
		cmp.Or(result.Cause, describe(result.Counts)+"."), t.Document)
	return nonRetryable(outcome, message, result.Counts)
}

func outcomeOf(result activities.UnitResult) string {
	switch {
	case result.Undelivered > 0:
		return "failed"
	case result.Invalid > 0:
		return "invalid"
	case result.Pending+result.Failed > 0:
		// What is left is for the settler to send.
		return "staged"
	case result.Sent > 0:
		return "sent"
	default:
		return "skipped"
	}
}
