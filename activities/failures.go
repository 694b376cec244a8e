package activities

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"go.temporal.io/api/enums/v1"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/ledger"
)

const (
	// MaxShownFailures is how many of a document's failures get a red workflow of their own, whatever unit they are in.
	MaxShownFailures = 100
	// showEarlyAfter is how long a document runs before its failures are shown without waiting for its end.
	showEarlyAfter = 30 * time.Second
)

// shownEarly is how many failures this process has shown of a running document.
type shownEarly struct{ atomic.Int64 }

// showFailuresEarly is showFailures for a running document, whose barrier is checked many times.
func (v Display) showFailuresEarly(ctx context.Context, d *document.Document, status *document.Status) error {
	if status.Ack > 0 || time.Since(d.Submitted) < showEarlyAfter {
		return nil
	}
	count := min(status.Invalid+status.Failed, MaxShownFailures)
	if document.Cached[shownEarly](d).Swap(count) == count {
		return nil
	}
	return v.showFailures(ctx, d, status)
}

// showFailures gives each of a document's first failures a red workflow, and a further run to each red workflow that is
// out of date.
func (v Display) showFailures(ctx context.Context, d *document.Document, status *document.Status) error {
	units, err := v.unitsToShow(ctx, d, status)
	if err != nil {
		return err
	}
	var started []string
	holder := &ledger.Unit{}
	for _, unit := range units {
		if !holder.Holds(unit.First) {
			holder, err = d.Ledger.UnitHolding(ctx, status.Plan, unit.First)
			if err != nil || holder == nil {
				return err
			}
		}
		if unit.Count == 1 {
			unit.Key = pipeline.UnitKey(holder.Key(int(unit.First - holder.First)))
		}
		now, err := inspect.SpanStatus(ctx, d, status, holder, spanOf(unit))
		if err != nil {
			return err
		}
		id := v.childID(d, unit)
		shown, err := v.shows(ctx, id, now.Cause)
		if err != nil {
			return err
		}
		if shown {
			continue
		}
		if err := v.StartChild(ctx, d, unit, RoleShow); err != nil {
			return err
		}
		started = append(started, id)
	}
	// A command stops serving the queue as soon as its document is settled.
	v.AwaitClosed(ctx, started...)
	return nil
}

// unitsToShow lists, in order, the first failures and all that have been red before.
func (v Display) unitsToShow(ctx context.Context, d *document.Document, status *document.Status) (units []Unit, err error) {
	// Nothing is left to redo in a document that has ended, and nothing has been tried in one that a gate holds.
	if !status.Ended() && !status.Held() {
		failures, err := inspect.Failures(ctx, d, status, MaxShownFailures)
		if err != nil {
			return nil, err
		}
		for _, failure := range failures {
			units = append(units, Unit{First: failure.Number, Count: 1})
		}
	}
	if status.Ack > 1 || status.Rounds > 0 {
		red, err := v.find(ctx, fmt.Sprintf("%s = %q AND ExecutionStatus = 'Failed'", DocumentAttribute.GetName(), d.ID))
		if err != nil {
			return nil, err
		}
		for _, run := range red {
			if unit, ok := unitOfChild(d.ID, run.GetExecution().GetWorkflowId()); ok {
				units = append(units, unit)
			}
		}
	}
	slices.SortFunc(units, func(a, b Unit) int { return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.Count, b.Count)) })
	return slices.Compact(units), nil
}

// shows reports whether a workflow's latest run has failed with a cause or, if there is none, has not failed. One that
// is open will show the right thing when it ends.
func (v Display) shows(ctx context.Context, id, cause string) (bool, error) {
	described, err := v.describe(ctx, id)
	if err != nil {
		return false, err
	}
	run := described.GetWorkflowExecutionInfo()
	red := run.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_FAILED
	if !red || cause == "" {
		return isOpen(run) || !red && cause == "", nil
	}
	end, err := v.lastEvent(ctx, run)
	return strings.HasPrefix(end.GetWorkflowExecutionFailedEventAttributes().GetFailure().GetMessage(), cause), err
}

func spanOf(unit Unit) ledger.Span { return ledger.Span{First: unit.First, Count: unit.Count} }
