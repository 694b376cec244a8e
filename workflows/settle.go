package workflows

import (
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

const (
	// Whoever changes the ledger wakes the settler. In case that process dies first, the settler also polls, with a delay
	// that doubles from firstPollDelay to maxPollDelay.
	firstPollDelay = time.Second
	maxPollDelay   = 5 * time.Minute
	// minCheckDelay gathers a burst of wakes into one check of the barrier.
	minCheckDelay = 250 * time.Millisecond
	// A check reads the records of every route. So more than manySends get gatherPerSend each to end before the next one.
	manySends     = 16
	gatherPerSend = 20 * time.Millisecond

	// maxHistory and maxWakes are well inside Temporal's limits of 51,200 events and 10,000 signals for a run.
	maxHistory = 40_000
	maxWakes   = 5000
)

// Settle is the one workflow of a document that batches and acknowledges. It waits at the barrier, sends what needs
// the whole document, and issues the next revision of the acknowledgement. Resetting it sends failed batches again.
//
// It is not a child of Document, because it is needed when no parent runs: a replay, or a reset of one Transaction,
// calls for a new revision long after the parent has ended. Whoever needs it signals its fixed id, which starts it if it
// is not running. So there is never a second one.
func Settle(ctx workflow.Context, ref activities.Ref) (DocumentResult, error) {
	s := &settleRun{Ref: ref, wakes: workflow.GetSignalChannel(ctx, activities.WakeSignal)}
	for delay := firstPollDelay; !s.shouldContinueAsNew(ctx); delay = min(2*delay, maxPollDelay) {
		barrier, err := s.checkBarrier(ctx)
		if err != nil {
			return s.result, err
		}
		if barrier.Status == running {
			// There are routes to send only once the barrier is open.
			s.startSends(ctx, barrier.Routes)
			if err := s.awaitChange(ctx, delay); err != nil {
				return s.result, err
			}
			continue
		}

		done, err := s.acknowledge(ctx)
		if err != nil {
			return s.result, err
		}
		if done {
			return s.result, s.conclude(ctx)
		}
	}
	return s.result, s.continueAsNew(ctx)
}

// settleRun is the state of one run of Settle.
type settleRun struct {
	activities.Ref
	wakes workflow.ReceiveChannel
	// wakesTaken counts the signals that this run has taken from wakes.
	wakesTaken int

	// sending has the routes with a send under way. sendEnded says that one has ended since the barrier was checked.
	sending   []activities.Route
	sendEnded bool

	// progress is what the last check of the barrier found, reported what the parent was last told, and result the latest
	// revision of the acknowledgement.
	progress DocumentResult
	reported DocumentResult
	result   DocumentResult
	// undelivered counts the settler's own messages that have failed.
	undelivered int64
}

func (s *settleRun) checkBarrier(ctx workflow.Context) (activities.SurveyResult, error) {
	// The check reads the ledger, and so answers every wake that has come before it.
	s.wakesTaken += s.wakes.Len()
	discard(s.wakes)
	s.sendEnded = false

	var barrier activities.SurveyResult
	in := activities.SurveyInput{Ref: s.Ref, OriginalRun: workflow.GetInfo(ctx).OriginalRunID}
	step := documentActivity(ctx, s.Ref, "Barrier: is every transaction mapped?", steps.Survey, in)
	if err := s.awaitStep(ctx, step, &barrier); err != nil {
		return barrier, err
	}
	s.progress = DocumentResult{Status: barrier.Status, Reason: barrier.Reason, Actual: barrier.Actual, Counts: barrier.Counts}
	workflow.SetCurrentDetails(ctx, describe(barrier.Counts))
	return barrier, nil
}

// startSends sends each route on its own, so that one that is down holds up no other.
func (s *settleRun) startSends(ctx workflow.Context, routes []activities.Route) {
	for _, route := range routes {
		if !s.isSending(route) {
			s.sending = append(s.sending, route)
			workflow.Go(ctx, func(ctx workflow.Context) { s.send(ctx, route) })
		}
	}
}

func (s *settleRun) isSending(route activities.Route) bool {
	return slices.ContainsFunc(s.sending, route.Is)
}

func (s *settleRun) send(ctx workflow.Context, route activities.Route) {
	in := activities.SendWholeInput{Ref: s.Ref, Route: route}
	for {
		revision := s.result.Revision
		// The next check of the barrier learns from the ledger how it went.
		_ = startSend(ctx, s.Ref, route, steps.SendWhole, in).Get(ctx, nil)
		// A revision that was issued meanwhile may have a notification that this send has not seen.
		if revision == s.result.Revision {
			break
		}
	}
	s.sending = slices.DeleteFunc(s.sending, route.Is)
	s.sendEnded = true
}

// awaitChange returns when the barrier is worth checking again: a send has ended, a wake has come, or the delay is over.
func (s *settleRun) awaitChange(ctx workflow.Context, delay time.Duration) error {
	if len(s.sending) > manySends && hasChange(ctx, changeGatherSends) {
		timeout := time.Duration(len(s.sending)) * gatherPerSend
		if _, err := workflow.AwaitWithTimeout(ctx, timeout, func() bool { return len(s.sending) <= manySends }); err != nil {
			return err
		}
	}
	sendEnded, err := workflow.AwaitWithTimeout(ctx, minCheckDelay, func() bool { return s.sendEnded })
	if err != nil {
		return err
	}
	if sendEnded {
		return nil
	}
	s.reportToParent(ctx, s.progress)
	_, err = workflow.AwaitWithTimeout(ctx, delay, func() bool { return s.sendEnded || s.wakes.Len() > 0 })
	return err
}

// acknowledge issues the next revision and delivers it. It reports whether that was the last of the work, which it is
// not if the document has been reopened meanwhile.
func (s *settleRun) acknowledge(ctx workflow.Context) (done bool, err error) {
	var issued activities.AcknowledgeResult
	step := documentActivity(ctx, s.Ref, "Issue the acknowledgement", steps.Acknowledge, s.Ref)
	if err := s.awaitStep(ctx, step, &issued); err != nil {
		return false, err
	}
	if issued.Status == running {
		return false, nil
	}
	s.result = DocumentResult{Status: issued.Status, Reason: issued.Reason, Revision: issued.Revision, Actual: issued.Actual, Counts: issued.Counts}

	// A wake ends this wait, so that a replay is not held up by an acknowledgement or alert that is being retried.
	s.startSends(ctx, issued.Routes)
	delivered := func() bool { return !slices.ContainsFunc(issued.Routes, s.isSending) }
	if err := workflow.Await(ctx, func() bool { return delivered() || s.wakes.Len() > 0 }); err != nil {
		return false, err
	}
	if !delivered() {
		return false, nil
	}

	s.reportToParent(ctx, s.result)
	step = localActivity(ctx, s.Ref, "Mark the document settled", steps.Finish, s.Ref)
	if err := s.awaitStep(ctx, step, &s.undelivered); err != nil {
		return false, err
	}
	return s.wakes.Len() == 0, nil
}

// reportToParent passes counts on to Document, unless they are running counts that it has already.
func (s *settleRun) reportToParent(ctx workflow.Context, result DocumentResult) {
	if result == s.reported && result.Status == running {
		return
	}
	s.reported = result
	// After a replay the parent has long finished, and the signal finds nobody.
	if s.SmallInput {
		_ = localActivity(ctx, s.Ref, "Tell the document", steps.Tell, activities.TellInput{Ref: s.Ref, Result: result}).Get(ctx, nil)
		return
	}
	_ = workflow.SignalExternalWorkflow(ctx, s.Document, "", settledSignal, result).Get(ctx, nil)
}

// conclude fails the workflow if any of its own messages has failed.
func (s *settleRun) conclude(ctx workflow.Context) error {
	if err := setOutcome(ctx, s.result.Status); err != nil {
		return err
	}
	if s.undelivered == 0 {
		return nil
	}
	message := fmt.Sprintf("%d messages were not delivered. %s A reset of this workflow sends them again. `starter status %s` has the replies.",
		s.undelivered, s.result.Reason, s.Document)
	return nonRetryable("failed", message, s.result.Counts)
}

// shouldContinueAsNew puts continue-as-new off while it would cut a send short, as far as Temporal's limits allow.
func (s *settleRun) shouldContinueAsNew(ctx workflow.Context) bool {
	if s.hasManyWakes() && hasChange(ctx, changeCountWakes) {
		return true
	}
	return historyIsLong(ctx) && (len(s.sending) == 0 || historyIsFull(ctx))
}

// awaitStep waits for a step's result. Wakes keep coming while a step is stuck, as when the store is away. If they take
// the run near Temporal's limits, it returns the error that continues as new, and the next run repeats the step.
func (s *settleRun) awaitStep(ctx workflow.Context, step workflow.Future, result any) error {
	if err := workflow.Await(ctx, func() bool { return step.IsReady() || s.hasManyWakes() || historyIsFull(ctx) }); err != nil {
		return err
	}
	if !step.IsReady() && hasChange(ctx, changeLeaveSteps) {
		return s.continueAsNew(ctx)
	}
	return step.Get(ctx, result)
}

func (s *settleRun) hasManyWakes() bool { return s.wakesTaken+s.wakes.Len() > maxWakes }

func historyIsFull(ctx workflow.Context) bool {
	return workflow.GetInfo(ctx).GetCurrentHistoryLength() > maxHistory
}

// continueAsNew drops the pending wakes, which is safe because each run begins with a check of the barrier.
func (s *settleRun) continueAsNew(ctx workflow.Context) error {
	return workflow.NewContinueAsNewError(ctx, Settle, s.Ref)
}
