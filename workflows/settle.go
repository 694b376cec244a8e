package workflows

import (
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

// The settler is woken by every late outcome. It also looks by itself, in case the waker died.
const (
	firstLook = time.Second
	lastLook  = 5 * time.Minute
	// betweenLooks gathers a burst of wakes into one fold.
	betweenLooks = 250 * time.Millisecond
	// longestHistory is well inside Temporal's limit of 51,200 events.
	longestHistory = 40_000
	// mostWakes is well inside Temporal's limit of 10,000 signals to a run.
	mostWakes = 5000
)

// Settle is the one workflow of a document that batches and acknowledges. It waits at the barrier, sends what needs
// the whole document, and issues the next revision of the acknowledgement. Resetting it sends failed batches again.
func Settle(ctx workflow.Context, ref activities.Ref) (DocumentResult, error) {
	s := &settleRun{Ref: ref, wakes: workflow.GetSignalChannel(ctx, activities.WakeSignal)}
	for look := firstLook; !s.mustContinue(ctx); look = min(2*look, lastLook) {
		survey, err := s.survey(ctx)
		if err == nil && survey.Status == running {
			s.startSends(ctx, survey.Routes)
			err = s.wait(ctx, look)
		} else if err == nil {
			var done bool
			done, err = s.acknowledge(ctx)
			if done && err == nil {
				return s.result, s.conclude(ctx)
			}
		}
		if err != nil {
			return s.result, err
		}
	}
	return s.result, workflow.NewContinueAsNewError(ctx, Settle, ref)
}

type settleRun struct {
	activities.Ref
	wakes                  workflow.ReceiveChannel
	sending                []activities.Route
	sent                   bool // a send has ended since the last survey
	surveyed, told, result DocumentResult
	undelivered            int64
	woken                  int // by signals, in this run
}

// mustContinue puts continue-as-new off while it would cut a send short, as far as history and signals allow.
func (s *settleRun) mustContinue(ctx workflow.Context) bool {
	// A run that was recorded before signals were counted goes on as it did.
	if s.woken+s.wakes.Len() > mostWakes && workflow.GetVersion(ctx, "count-wakes", workflow.DefaultVersion, 1) == 1 {
		return true
	}
	info := workflow.GetInfo(ctx)
	return info.GetContinueAsNewSuggested() && (len(s.sending) == 0 || info.GetCurrentHistoryLength() > longestHistory)
}

func (s *settleRun) survey(ctx workflow.Context) (survey activities.SurveyResult, err error) {
	s.woken += s.wakes.Len()
	drain(s.wakes)
	s.sent = false
	in := activities.SurveyInput{Ref: s.Ref, OriginalRun: workflow.GetInfo(ctx).OriginalRunID}
	if err := start(ctx, s.Ref, "Barrier: is every transaction accounted for?", steps.Survey, in).Get(ctx, &survey); err != nil {
		return survey, err
	}
	s.surveyed = DocumentResult{Status: survey.Status, Actual: survey.Actual, Counts: survey.Counts}
	workflow.SetCurrentDetails(ctx, describe(survey.Counts))
	return survey, nil
}

// startSends serves each route on its own, so that one that is down holds up no other.
func (s *settleRun) startSends(ctx workflow.Context, routes []activities.Route) {
	for _, route := range routes {
		if slices.Contains(s.sending, route) {
			continue
		}
		s.sending = append(s.sending, route)
		workflow.Go(ctx, func(ctx workflow.Context) {
			// A revision that is issued meanwhile may have a letter that this send has not seen.
			for revision := -1; revision != s.result.Revision; {
				revision = s.result.Revision
				in := activities.SendWholeInput{Ref: s.Ref, Route: route}
				_ = start(ctx, s.Ref, "To "+route.Title, steps.SendWhole, in).Get(ctx, nil) // the ledger tells how it went
			}
			s.sending = slices.DeleteFunc(s.sending, func(r activities.Route) bool { return r == route })
			s.sent = true
		})
	}
}

func (s *settleRun) wait(ctx workflow.Context, look time.Duration) error {
	if sent, err := workflow.AwaitWithTimeout(ctx, betweenLooks, func() bool { return s.sent }); sent || err != nil {
		return err
	}
	s.tellParent(ctx, s.surveyed)
	_, err := workflow.AwaitWithTimeout(ctx, look, func() bool { return s.sent || s.wakes.Len() > 0 })
	return err
}

// acknowledge reports whether that was the last of the work. A wake does not wait for letters that are being retried.
func (s *settleRun) acknowledge(ctx workflow.Context) (done bool, err error) {
	var issued activities.AcknowledgeResult
	if err := start(ctx, s.Ref, "Issue the acknowledgement", steps.Acknowledge, s.Ref).Get(ctx, &issued); err != nil || issued.Status == running {
		return false, err
	}
	s.result = DocumentResult{Status: issued.Status, Revision: issued.Revision, Actual: issued.Actual, Counts: issued.Counts}
	s.startSends(ctx, issued.Routes)
	delivered := func() bool {
		return !slices.ContainsFunc(issued.Routes, func(r activities.Route) bool { return slices.Contains(s.sending, r) })
	}
	if err := workflow.Await(ctx, func() bool { return delivered() || s.wakes.Len() > 0 }); err != nil || !delivered() {
		return false, err
	}
	s.tellParent(ctx, s.result)
	err = quickly(ctx, s.Ref, "Mark the document settled", steps.Finish, s.Ref).Get(ctx, &s.undelivered)
	return s.wakes.Len() == 0, err
}

// tellParent passes counts on. After a replay the parent has long finished, and the signal finds nobody.
func (s *settleRun) tellParent(ctx workflow.Context, result DocumentResult) {
	if result != s.told || result.Status != running {
		s.told = result
		_ = workflow.SignalExternalWorkflow(ctx, s.Document, "", settledSignal, result).Get(ctx, nil)
	}
}

func (s *settleRun) conclude(ctx workflow.Context) error {
	if err := setOutcome(ctx, s.result.Status); err != nil || s.undelivered == 0 {
		return err
	}
	message := fmt.Sprintf("%d messages were not delivered. `starter status %s` says why; a reset of this workflow sends them again.", s.undelivered, s.Document)
	return red("failed", message, s.result.Counts)
}
