package service

import (
	"context"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"example.com/tranche/activities"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/job/fragments/collect"
	"example.com/tranche/internal/source"
	"example.com/tranche/workflows"
)

func collectID(flow string) string { return "collect-" + flow }

// serveCollector gives a source of pieces its collector, and runs the flow's Collect workflow until stop.
func (s *Service) serveCollector(ctx context.Context, options *source.Options) (stop func(), err error) {
	flow := options.Flow.Name
	if options.Flow.Fragments() == nil {
		// The flow may have had pieces once. Those that are held stay so.
		return func() {}, unlessNotFound(s.cluster.Client.TerminateWorkflow(ctx, collectID(flow), "", "the source no longer brings pieces"))
	}
	start := client.StartWorkflowOptions{
		TaskQueue: queuePrefix + collectID(flow), StaticSummary: "Pieces of flow " + flow,
		WorkflowTaskTimeout:   activities.Ref{Embedded: s.cluster.Embedded}.TaskTimeout(),
		TypedSearchAttributes: temporal.NewSearchAttributes(activities.FlowAttribute.ValueSet(flow)),
	}
	signal := func(ctx context.Context, name string) error {
		_, err := s.cluster.Client.SignalWithStartWorkflow(ctx, collectID(flow), name, nil, start, workflows.Collect, flow)
		return err
	}
	if err := signal(ctx, workflows.LookSignal); err != nil {
		return nil, err
	}
	options.Collector = source.NewCollector(*options, func(ctx context.Context) error { return signal(ctx, workflows.PieceSignal) })
	w := s.upkeepWorker(start.TaskQueue)
	w.RegisterWorkflow(workflows.Collect)
	w.RegisterActivity(&activities.Collecting{Collector: options.Collector})
	return w.Stop, w.Start()
}

// Decide runs a person's decision on a held set, under the flow that it was last tried with. If this process lacks
// the flow's environment, the sends and any further alert are left to a worker.
func (s *Service) Decide(ctx context.Context, set *collect.Set, decide func(*source.Collector) error) error {
	options := source.Options{Engine: s.Engine, Runner: s, Queue: set.Queue}
	var err error
	options.Flow, err = s.Engine.KeptFlow(ctx, set.Revision, document.ToRun)
	if err != nil {
		options.Detached = true
		options.Flow, err = s.Engine.KeptFlow(ctx, set.Revision, document.ToHandOver)
		if err != nil {
			return err
		}
	}
	if err := decide(source.NewCollector(options, nil)); err != nil || !options.Detached {
		return err
	}
	c, err := s.Cluster(ctx)
	if err != nil {
		return err
	}
	return unlessNotFound(c.Client.SignalWorkflow(ctx, collectID(set.Flow), "", workflows.LookSignal, nil))
}
