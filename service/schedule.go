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

// pollQueue is the task queue and the schedule of a flow's polls. It is not the flow's own queue, which is also served
// by processes that know nothing of the source.
func pollQueue(flow string) string { return queuePrefix + "poll-" + flow }

func polled(f *flow.Flow) bool { return f.Source != nil && !connector.TraitsOfSource(f.Source).Listens }

// catchUp is long enough that no downtime loses a poll. Of the runs that were missed, all but one are skipped.
const catchUp = 365 * 24 * time.Hour

func pollSchedule(f *flow.Flow) (client.ScheduleOptions, activities.PollInput) {
	every := source.Every(f.Source)
	in := activities.PollInput{Flow: f.Name, Timing: "every " + every.String(), Watch: source.Watched(f.Source)}
	options := client.ScheduleOptions{
		ID: pollQueue(f.Name), Overlap: enums.SCHEDULE_OVERLAP_POLICY_SKIP, CatchupWindow: catchUp, TriggerImmediately: every != 0,
		Spec: client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: max(every, source.PollSession)}}},
	}
	if in.Watch {
		// The next shift waits its turn, and so follows without a gap.
		options.Overlap = enums.SCHEDULE_OVERLAP_POLICY_BUFFER_ONE
	} else if every == 0 {
		in.Timing = fmt.Sprintf("at %s in %s", f.Source.Cron, f.Source.Timezone)
		options.Spec = client.ScheduleSpec{CronExpressions: []string{f.Source.Cron}, TimeZoneName: f.Source.Timezone}
	}
	options.Action = &client.ScheduleWorkflowAction{
		ID: "poll-" + f.Name, Workflow: workflows.Poll, Args: []any{in}, TaskQueue: options.ID,
		StaticSummary:         "Source of flow " + f.Name + ", " + in.Timing,
		TypedSearchAttributes: temporal.NewSearchAttributes(activities.FlowAttribute.ValueSet(f.Name)),
	}
	return options, in
}

// schedule makes a flow's schedule what the flow says. One that is already so is left alone, with its pause and its
// missed runs.
func (s *Service) schedule(ctx context.Context, f *flow.Flow) error {
	schedules := s.cluster.Client.ScheduleClient()
	handle := schedules.GetHandle(ctx, pollQueue(f.Name))
	described, err := handle.Describe(ctx)
	exists := err == nil
	if !exists && !isNotFound(err) {
		return err
	}
	if !polled(f) {
		if !exists {
			return nil
		}
		return s.unschedule(ctx, handle, described)
	}
	options, in := pollSchedule(f)
	switch {
	case !exists:
		_, err = schedules.Create(ctx, options)
	case inputOf(described) == in:
		err = nil
		if in.Watch && len(described.Info.RunningWorkflows) == 0 {
			err = handle.Trigger(ctx, client.ScheduleTriggerOptions{Overlap: enums.SCHEDULE_OVERLAP_POLICY_SKIP})
		}
	case inputOf(described).Watch == in.Watch:
		err = handle.Update(ctx, client.ScheduleUpdateOptions{DoUpdate: func(now client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
			schedule := now.Description.Schedule
			schedule.Spec = &options.Spec
			schedule.Action = options.Action
			return &client.ScheduleUpdate{Schedule: &schedule}, nil
		}})
	default:
		// A shift that waits its turn must not become a poll at a time that cron does not give.
		options.Paused = described.Schedule.State.Paused
		err = s.unschedule(ctx, handle, described)
		if err == nil {
			_, err = schedules.Create(ctx, options)
		}
	}
	if invalid, ok := errors.AsType[*serviceerror.InvalidArgument](err); ok && f.Source.Cron != "" {
		return f.Source.At.Errorf(`source.cron %q is not a time such as "0 2 * * *": %s`, f.Source.Cron, invalid.Message)
	}
	if errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		return nil // another worker was first
	}
	return err
}

func inputOf(described *client.ScheduleDescription) (in activities.PollInput) {
	if action, ok := described.Schedule.Action.(*client.ScheduleWorkflowAction); ok && len(action.Args) == 1 {
		payload, _ := action.Args[0].(*common.Payload)
		_ = converter.GetDefaultDataConverter().FromPayload(payload, &in) // what cannot be read is written anew
	}
	return in
}

func (s *Service) unschedule(ctx context.Context, handle client.ScheduleHandle, described *client.ScheduleDescription) error {
	if err := unlessNotFound(handle.Delete(ctx)); err != nil {
		return err
	}
	for _, run := range described.Info.RunningWorkflows {
		if err := unlessNotFound(s.cluster.Client.TerminateWorkflow(ctx, run.WorkflowID, "", "the flow's source has changed")); err != nil {
			return err
		}
	}
	return nil
}
