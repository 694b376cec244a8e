package activities

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/source"
	"example.com/tranche/internal/step/delivery"
	"example.com/tranche/internal/store"
)

// notificationWait marks the wait of an acknowledgement or alert.
type notificationWait struct{ *delivery.Later }

func (w notificationWait) Unwrap() error { return w.Later }

// onRoute says which route a wait is about.
func onRoute(route Route, err error) error {
	later, ok := errors.AsType[*delivery.Later](err)
	if !ok {
		return err
	}
	titled := *later
	titled.Reason = route.Title + ": " + later.Reason
	if gist := delivery.Gist(later.Cause); gist != "" {
		titled.Reason += " (" + gist + ")"
	}
	if route.Output.IsNotification() {
		return notificationWait{&titled}
	}
	return &titled
}

// retry has Temporal try the step again after a delay. With none, the workflow's retry policy decides.
func retry(code, message string, delay time.Duration) error {
	options := temporal.ApplicationErrorOptions{NextRetryDelay: delay, Category: temporal.ApplicationErrorCategoryBenign}
	return temporal.NewApplicationErrorWithOptions(message, code, options)
}

// forHistory decides when a failed step is tried again, and replaces its error with a code and fixed words, which are safe
// in Temporal's history. Nearly every error is retried, since a message that has failed for good is in the ledger.
// The reference is empty for a step that works on no document.
func (g *Guard) forHistory(ctx context.Context, ref Ref, err error) error {
	if errors.Is(err, errGivenUp) {
		g.setbacks.clear(ctx)
		// A person has asked for this end. Unless it is benign, the SDK logs it as an error.
		options := temporal.ApplicationErrorOptions{NonRetryable: true, Category: temporal.ApplicationErrorCategoryBenign}
		return temporal.NewApplicationErrorWithOptions(err.Error(), "GivenUp", options)
	}
	if later, ok := errors.AsType[*delivery.Later](err); ok {
		_, notification := errors.AsType[notificationWait](err)
		return g.retryWaiting(ctx, ref, later, notification)
	}
	switch {
	case ctx.Err() != nil || errors.Is(err, errRunOver):
		g.setbacks.clear(ctx)
		return retry("Stopped", "the step was stopped", 0)
	case errors.Is(err, ledger.ErrOvertaken):
		g.setbacks.clear(ctx)
		return retry(codeWaiting, err.Error(), 0)
	default:
		return g.retryFailing(ctx, ref, err)
	}
}

func (g *Guard) retryWaiting(ctx context.Context, ref Ref, later *delivery.Later, notification bool) error {
	if later.Cause != "" {
		g.Engine.Logger.Warn("messages will be tried again", "what", later.Reason, "cause", later.Cause)
	}
	code := codeWaiting
	delay := later.Delay
	switch {
	case later.HeldBack:
		code = codeTargetDown
	case notification:
		code = codeTelling
	case delay == 0 && g.halted(ctx, ref):
		// The document is paused or held. Each delay is as long as all before it together.
		code = codeHalted
		delay = min(max(g.setbacks.lasted(ctx, code), time.Second), longestHalt)
	}
	var stall source.Stall
	if later.Denied {
		stall = source.Stall{Document: ref.Document, Flow: ref.Flow, Reason: "retrying " + later.Reason + ": " + later.Cause}
	} else if later.Cause != "" && !notification {
		// While a receiver is down most messages get no try, so the ledger has nothing to say about them.
		reason := document.WaitingFor + later.Reason + ": " + later.Cause
		stall = source.Stall{Document: ref.Document, Flow: ref.Flow, Reason: reason, Outage: true}
	}
	g.setbacks.note(ctx, code, delay, stall)
	return retry(code, later.Reason, delay)
}

// halted reads the state afresh, so that a step does not go to sleep just after it was to be woken.
func (g *Guard) halted(ctx context.Context, ref Ref) bool {
	d, err := g.Engine.Document(ctx, ref.Document)
	if err != nil {
		return false
	}
	state, err := d.State(ctx)
	return err == nil && !state.Ended() && (state.Paused || state.Held())
}

func (g *Guard) retryFailing(ctx context.Context, ref Ref, err error) error {
	g.Engine.ReportStall(err)
	info := activity.GetInfo(ctx)
	step := info.ActivityType.Name
	keep := func() string {
		key := cmp.Or(ref.Document, info.WorkflowExecution.ID) + "/" + step
		return g.setbacks.keepOnce(key, func() string { return g.Engine.KeepFault(ctx, err) })
	}
	failing := g.setbacks.lasted(ctx, codeFault)
	delay := min(max(failing/failingShare, 200*time.Millisecond), longestFailing)
	var code, message string
	_, ofFlow := errors.AsType[*flow.Error](err)
	switch {
	case ofFlow:
		code = codeFlow
		message = "this worker cannot run the flow; " + keep()
	case store.IsFull(err):
		code = codeDiskFull
		message = "the disk is full; the work goes on when there is room"
		delay = max(delay, 3*time.Second)
	default:
		code = codeFault
		message = "the step failed; " + keep()
	}
	reason := step + " fails, and is tried again: " + err.Error()
	g.setbacks.note(ctx, codeFault, delay, source.Stall{Document: ref.Document, Flow: ref.Flow, Reason: reason, Failing: failing})
	return retry(code, message, delay)
}
