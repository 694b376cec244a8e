package cli

import (
	"context"
	"errors"

	"example.com/tranche/internal/command"
	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/job/changes"
	"example.com/tranche/internal/job/fragments"
	"example.com/tranche/internal/job/fragments/collect"
	"example.com/tranche/internal/source"
)

// poller opens the source of a flow that is run without files.
func (r *run) poller() (*source.Poller, error) {
	settings := r.flow.Source
	switch {
	case settings == nil:
		return nil, command.UsageError("name at least one FILE, since the flow has no source")
	case connector.TraitsOfSource(settings).Listens:
		return nil, command.UsageError("name at least one FILE; the flow's source is an HTTP intake, which a worker serves")
	case r.detach:
		return nil, command.UsageError("--detach needs a FILE; to leave the source to a worker, run: worker FLOW")
	}
	options := r.sourceOptions()
	if fragments.Of(r.flow.Flow) != nil {
		options.Collector = collect.NewCollector(options, nil)
	}
	return source.New(options)
}

func (r *run) sourceOptions() source.Options {
	return source.Options{Engine: r.Engine, Flow: r.flow, Runner: r.Service, Queue: r.queue, Fanout: r.fanout, Again: r.again, Detached: r.detach}
}

func submittedOf(t source.Taken) submitted {
	return submitted{document: t.Document, held: t.Held, name: t.Name, fresh: t.Fresh, err: t.Problem}
}

// poll submits what the source has now.
func (r *run) poll(ctx context.Context, poller *source.Poller, documents chan<- submitted) {
	found := false
	var err error
	// A database is read while the server boots. Any other source waits for the server.
	if changes.Of(r.flow.Flow) == nil {
		err = r.connect(ctx)
	}
	if err == nil {
		err = poller.Once(ctx, func(t source.Taken) {
			found = true
			documents <- submittedOf(t)
		})
	}
	switch {
	case errors.Is(err, changes.ErrBusy):
		r.say("Flow %s is not polled now: %v.", r.flow.Name, err)
	case err != nil:
		documents <- submitted{err: err}
	case !found:
		r.say("The source of flow %s has nothing new.", r.flow.Name)
	}
}
