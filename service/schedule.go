package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"example.com/tranche/activities"
	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/source"
	"example.com/tranche/workflows"
)

// catchUpWindow is long enough that no downtime loses a poll. Of the runs that were missed, all but one are skipped.
const catchUpWindow = 365 * 24 * time.Hour

// pollQueue names the task queue and the schedule of a flow's polls. It is not the flow's own queue, which is also
// served by processes that know nothing of the source.
func pollQueue(flow string) string { return queuePrefix + "poll-" + flow }

func isPolled(f *flow.Flow) bool {
	return f.Source != nil && !connector.TraitsOfSource(f.Source).Listens
}

// pollSchedule returns the schedule that a flow asks for, and the input of its runs. A source that is polled often is
// watched: each run is a session that goes on polling until the next is due.
func pollSchedule(f *flow.Flow) (client.ScheduleOptions, activities.PollInput) {
	every := source.Every(f.Source)
	in := activities.PollInput{Flow: f.Name, Timing: "every " + every.String(), Watch: source.Watched(f.Source)}
	options := client.ScheduleOptions{
		ID:                 pollQueue(f.Name),
		Spec:               client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: max(every, source.PollSession)}}},
		Overlap:            enums.SCHEDULE_OVERLAP_POLICY_SKIP,
		CatchupWindow:      catchUpWindow,
		TriggerImmediately: every != 0,
	}
	switch {
	case in.Watch:
		// The next session is queued behind the running one, and so follows it without a gap.
		options.Overlap = enums.SCHEDULE_OVERLAP_POLICY_BUFFER_ONE
	case every == 0:
		in.Timing = fmt.Sprintf("at %s in %s", f.Source.Cron, f.Source.Timezone)
		options.Spec = client.ScheduleSpec{CronExpressions: []string{f.Source.Cron}, TimeZoneName: f.Source.Timezone}
	}
	options.Action = &client.ScheduleWorkflowAction{
		ID:                    "poll-" + f.Name,
		Workflow:              workflows.Poll,
		Args:                  []any{in},
		TaskQueue:             options.ID,
		StaticSummary:         "Source of flow " + f.Name + ", " + in.Timing,
		TypedSearchAttributes: temporal.NewSearchAttributes(activities.FlowAttribute.ValueSet(f.Name)),
	}
	return options, in
}

// syncSchedule makes Temporal's schedule for a flow's polls match the flow.
func (s *Service) syncSchedule(ctx context.Context, f *flow.Flow) error {
	err := s.writeSchedule(ctx, f)
	if err == nil {
		return nil
	}
	if errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		return nil // Another worker was first.
	}
	invalid, isInvalid := errors.AsType[*serviceerror.InvalidArgument](err)
	if isInvalid && isPolled(f) && f.Source.Cron != "" {
		return f.Source.At.Errorf(`source.cron %q is not a time such as "0 2 * * *": %s`, f.Source.Cron, invalid.Message)
	}
	return fmt.Errorf("schedule the polls of flow %s: %w", f.Name, err)
}

func (s *Service) writeSchedule(ctx context.Context, f *flow.Flow) error {
	schedules := s.cluster.Client.ScheduleClient()
	handle := schedules.GetHandle(ctx, pollQueue(f.Name))
	existing, err := handle.Describe(ctx)
	switch {
	case isNotFound(err) && isPolled(f):
		options, _ := pollSchedule(f)
		_, err := schedules.Create(ctx, options)
		return err
	case isNotFound(err):
		return nil
	case err != nil:
		return err
	case isPolled(f):
		return s.updateSchedule(ctx, f, handle, existing)
	default:
		return s.deleteSchedule(ctx, handle, existing)
	}
}

// updateSchedule leaves a schedule that is already right alone, with its pause and its missed runs.
func (s *Service) updateSchedule(ctx context.Context, f *flow.Flow, handle client.ScheduleHandle, existing *client.ScheduleDescription) error {
	options, in := pollSchedule(f)
	old := pollInputOf(existing)
	if old == in {
		if in.Watch && len(existing.Info.RunningWorkflows) == 0 {
			return handle.Trigger(ctx, client.ScheduleTriggerOptions{Overlap: enums.SCHEDULE_OVERLAP_POLICY_SKIP})
		}
		return nil
	}
	if old.Watch == in.Watch {
		return handle.Update(ctx, client.ScheduleUpdateOptions{DoUpdate: func(now client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
			schedule := now.Description.Schedule
			schedule.Spec = &options.Spec
			schedule.Action = options.Action
			return &client.ScheduleUpdate{Schedule: &schedule}, nil
		}})
	}
	// The schedule is made anew, or else a queued session would become a poll at a time that cron does not give.
	if err := s.deleteSchedule(ctx, handle, existing); err != nil {
		return err
	}
	options.Paused = existing.Schedule.State.Paused
	_, err := s.cluster.Client.ScheduleClient().Create(ctx, options)
	return err
}

// pollInputOf returns the input of a schedule's runs. If that cannot be read it is empty, and so is written anew.
func pollInputOf(described *client.ScheduleDescription) (in activities.PollInput) {
	action, ok := described.Schedule.Action.(*client.ScheduleWorkflowAction)
	if !ok || len(action.Args) != 1 {
		return in
	}
	payload, _ := action.Args[0].(*common.Payload)
	_ = converter.GetDefaultDataConverter().FromPayload(payload, &in)
	return in
}

// deleteSchedule deletes a schedule, and ends its running polls.
func (s *Service) deleteSchedule(ctx context.Context, handle client.ScheduleHandle, described *client.ScheduleDescription) error {
	err := handle.Delete(ctx)
	if err != nil && !isNotFound(err) {
		return err
	}
	for _, run := range described.Info.RunningWorkflows {
		if err := s.terminate(ctx, run.WorkflowID, "the flow's source has changed"); err != nil {
			return err
		}
	}
	return nil
}
