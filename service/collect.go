package service

import (
	"context"
	"fmt"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"example.com/tranche/activities"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/job/fragments"
	"example.com/tranche/internal/job/fragments/collect"
	"example.com/tranche/internal/source"
	"example.com/tranche/workflows"
)

func collectID(flow string) string    { return "collect-" + flow }
func collectQueue(flow string) string { return queuePrefix + collectID(flow) }

// serveCollector sets options.Collector if the flow's source brings fragments, and runs the flow's Collect workflow.
func (s *Service) serveCollector(ctx context.Context, options *source.Options) (stop func(), err error) {
	flow := options.Flow.Name
	if fragments.Of(options.Flow.Flow) == nil {
		// An earlier version of the flow may have had fragments. Those that are held stay so.
		return nothingToStop, s.terminate(ctx, collectID(flow), "the source no longer brings pieces")
	}
	if err := s.signalCollect(ctx, flow, workflows.LookSignal); err != nil {
		return nil, err
	}
	collector := collect.NewCollector(*options, func(ctx context.Context) error {
		return s.signalCollect(ctx, flow, workflows.PieceSignal)
	})
	options.Collector = collector
	w := s.backgroundWorker(collectQueue(flow))
	w.RegisterWorkflow(workflows.Collect)
	w.RegisterActivity(&activities.Collecting{Collector: collector, Display: s.display()})
	return w.Stop, startWorker(w, collectQueue(flow))
}

// signalCollect signals a flow's Collect workflow, and starts it if it is not running.
func (s *Service) signalCollect(ctx context.Context, flow, signal string) error {
	options := client.StartWorkflowOptions{
		TaskQueue:             collectQueue(flow),
		StaticSummary:         "Pieces of flow " + flow,
		WorkflowTaskTimeout:   activities.Ref{Embedded: s.cluster.Embedded}.TaskTimeout(),
		TypedSearchAttributes: temporal.NewSearchAttributes(activities.FlowAttribute.ValueSet(flow)),
	}
	if _, err := s.cluster.Client.SignalWithStartWorkflow(ctx, collectID(flow), signal, nil, options, workflows.Collect, flow); err != nil {
		return fmt.Errorf("signal workflow %s: %w", collectID(flow), err)
	}
	return nil
}

// Decide runs a person's decision on a held set of fragments, under the flow that the set was last tried with. If this
// process lacks the flow's environment, the sends and any further alert are left to a worker.
func (s *Service) Decide(ctx context.Context, set *collect.Set, decide func(*collect.Collector) error) error {
	f, err := s.Engine.Flows.Load(ctx, set.Revision, flows.ToRun)
	detached := err != nil
	if detached {
		f, err = s.Engine.Flows.Load(ctx, set.Revision, flows.ToHandOver)
		if err != nil {
			return err
		}
	}
	options := source.Options{Engine: s.Engine, Flow: f, Runner: s, Queue: set.Queue, Detached: detached}
	if err := decide(collect.NewCollector(options, nil)); err != nil {
		return err
	}
	if _, err := s.Cluster(ctx); err != nil {
		return err
	}
	// If the set is still held, the next attempt lists it again.
	if err := s.display().ShowHeldPieces(ctx, set.Flow, ""); err != nil {
		return err
	}
	_, err = s.signal(ctx, collectID(set.Flow), workflows.LookSignal)
	return err
}
