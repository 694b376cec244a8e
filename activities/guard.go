package activities

import (
	"context"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/engine"
	"example.com/tranche/internal/step/mend"
)

// Guard wraps every activity. It heartbeats, decides when a step is tried again, and keeps the text of errors and panics
// out of Temporal's history, where a payload value or a secret would stay for good.
type Guard struct {
	interceptor.WorkerInterceptorBase
	Engine   *engine.Engine
	running  atomic.Int64
	setbacks setbacks
	watchers watchers
}

// Idle reports whether no activity is running.
func (g *Guard) Idle() bool { return g.running.Load() == 0 }

// InterceptActivity implements interceptor.WorkerInterceptor.
func (g *Guard) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &guarded{ActivityInboundInterceptorBase: interceptor.ActivityInboundInterceptorBase{Next: next}, guard: g}
}

type guarded struct {
	interceptor.ActivityInboundInterceptorBase
	guard *Guard
}

func (g *guarded) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (result any, err error) {
	g.guard.running.Add(1)
	defer g.guard.running.Add(-1)
	if timeout := activity.GetInfo(ctx).HeartbeatTimeout; timeout > 0 {
		shown := &progress{}
		var stop context.CancelFunc
		ctx, stop = context.WithCancel(context.WithValue(ctx, progressKey{}, shown))
		defer stop()
		go heartbeat(ctx, timeout, shown, stop)
	}
	began := time.Now()
	g.guard.setbacks.begin(ctx)
	err = withoutPanic(func() (err error) {
		result, err = g.Next.ExecuteActivity(ctx, in)
		return err
	})
	if err == nil {
		g.guard.setbacks.clear(ctx)
		return result, nil
	}
	ref, ok := documentOf(in)
	if ok && mend.IsPermanent(err) {
		fault := err
		err = withoutPanic(func() error { return g.guard.recover(ctx, ref, began, fault) })
	}
	return nil, g.guard.forHistory(ctx, ref, err)
}

func withoutPanic(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = problem.Panicked(cause)
		}
	}()
	return do()
}
