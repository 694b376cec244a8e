package service

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"

	"example.com/tranche/activities"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/process/wait"
)

const (
	lookEvery = 250 * time.Millisecond
	// lookRemoteEvery spares a bucket and a cluster, which many workers share. A flow that a worker names needs no look.
	lookRemoteEvery = 3 * time.Second
	// Visibility is asked less often: it finds only workflows that somebody has reset.
	visibilityEvery = 4
	idleFor         = time.Minute
)

// adopter finds work that no process attends to.
type adopter struct {
	*Service
	// seen says when each open document was last known to have its workflows.
	seen map[string]time.Time
	// used says when each queue taken over from a command last had an open document.
	used map[string]time.Time
	// unable says when each document was found not to run here. Finding that out compiles its flow.
	unable map[string]time.Time
}

// adopt serves every flow's queue that has work, and the queue of any command that is gone, until ctx ends.
func (s *Service) adopt(ctx context.Context) error {
	if _, err := s.Cluster(ctx); err != nil {
		return err
	}
	a := &adopter{Service: s, seen: map[string]time.Time{}, used: map[string]time.Time{}, unable: map[string]time.Time{}}
	pause := lookEvery
	if s.Engine.Remote {
		pause = lookRemoteEvery
	}
	for look := 0; ; look++ {
		maps.DeleteFunc(a.unable, func(_ string, found time.Time) bool { return time.Since(found) >= lookRemoteEvery })
		s.reportUnlessStopping(ctx, a.adoptOpen(ctx, look == 0))
		if look%visibilityEvery == 0 {
			s.reportUnlessStopping(ctx, a.adoptReset(ctx))
			a.dropIdle(ctx)
		}
		if wait.For(ctx, pause) != nil {
			return nil
		}
	}
}

// adoptOpen looks at every open document, whatever is wrong with one of them, and returns the first error.
func (a *adopter) adoptOpen(ctx context.Context, first bool) (failure error) {
	ids, err := a.Engine.OpenIDs(ctx)
	if err != nil {
		return err
	}
	seen := map[string]time.Time{}
	for _, id := range ids {
		last, known := a.seen[id]
		if known && time.Since(last) < resumeEvery {
			seen[id] = last
		} else if adopted, err := a.adoptDocument(ctx, id, !first && !known, known); err != nil {
			failure = cmp.Or(failure, fmt.Errorf("%s: %w", id, err))
		} else if adopted {
			seen[id] = time.Now()
		}
	}
	a.seen = seen
	return failure
}

// adoptDocument gives a document its workflows and a worker. One that is new on a served queue needs only its parent.
func (a *adopter) adoptDocument(ctx context.Context, id string, isNew, known bool) (adopted bool, err error) {
	d, err := a.Engine.Document(ctx, id)
	if err != nil {
		return false, err
	}
	served := a.serves(d.Queue)
	switch {
	case served && isNew:
		return true, a.Start(ctx, d)
	case served && known:
		return true, a.lookOver(ctx, d)
	case !served && !a.wanted(ctx, d):
		return false, nil
	}
	if err := a.Resume(ctx, d); err != nil {
		return false, err
	}
	return true, a.take(ctx, d)
}

// wanted reports whether this worker should, and can, serve a document's queue.
func (a *adopter) wanted(ctx context.Context, d *document.Document) bool {
	if _, unable := a.unable[d.ID]; unable {
		return false
	}
	if !strings.HasPrefix(d.Queue, flowQueuePrefix) {
		if attended, err := a.attended(ctx, d.Queue); attended || err != nil {
			return false
		}
	}
	err := canRun(ctx, d)
	if err != nil && ctx.Err() == nil {
		a.unable[d.ID] = time.Now()
		a.Engine.Logger.Warn("an unfinished document of flow "+d.Flow+" cannot run in this worker", "document", d.ID, "error", err)
	}
	return err == nil
}

// canRun says why this process cannot work on a document. A damaged flow is no reason: no other process could read it,
// and some step must run to hold the document and say so.
func canRun(ctx context.Context, d *document.Document) error {
	if _, err := d.CurrentFlow(ctx); !document.IsPermanent(err) {
		return err
	}
	return nil
}

func (a *adopter) take(ctx context.Context, d *document.Document) error {
	if !strings.HasPrefix(d.Queue, flowQueuePrefix) && !a.serves(d.Queue) {
		a.used[d.Queue] = time.Now()
		a.Engine.Logger.Info("taking over from a command that is gone", "document", d.ID)
	}
	return a.Serve(ctx, d.Queue)
}

const withWork = "ExecutionStatus = 'Running' AND (Outcome IS NULL OR Outcome != 'held') AND Document IS NOT NULL"

// adoptReset finds running workflows on queues that nobody serves.
func (a *adopter) adoptReset(ctx context.Context) error {
	a.mutex.Lock()
	skipped := append(slices.Collect(maps.Keys(a.served)), queuePrefix)
	a.mutex.Unlock()
	for {
		query := fmt.Sprintf("%s AND TaskQueue NOT IN ('%s')", withWork, strings.Join(skipped, "', '"))
		found, err := a.cluster.Client.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{Query: query, PageSize: 1})
		if err != nil || len(found.GetExecutions()) == 0 {
			return err
		}
		execution := found.GetExecutions()[0]
		if strings.ContainsAny(execution.GetTaskQueue(), `'\`) {
			return nil // not one of ours
		}
		skipped = append(skipped, execution.GetTaskQueue())
		var id string
		payload := execution.GetSearchAttributes().GetIndexedFields()[activities.DocumentAttribute.GetName()]
		if converter.GetDefaultDataConverter().FromPayload(payload, &id) != nil {
			continue
		}
		// The namespace may also hold documents of another store.
		if d, err := a.Engine.Document(ctx, id); err == nil && a.wanted(ctx, d) {
			if err := a.take(ctx, d); err != nil {
				return err
			}
		}
	}
}

// dropIdle stops polling the queues of commands whose work is done.
func (a *adopter) dropIdle(ctx context.Context) {
	for queue, used := range a.used {
		if time.Since(used) < idleFor {
			continue
		}
		a.used[queue] = time.Now()
		count, err := a.cluster.Client.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{Query: withWork + " AND TaskQueue = '" + queue + "'"})
		if err == nil && count.GetCount() == 0 {
			a.stopServing(queue)
			delete(a.used, queue)
		}
	}
}
