package source

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/process/metrics"
	"example.com/tranche/internal/process/wait"
)

// PollSession is how long one scheduled run keeps polling a source that is polled more often than that. A workflow for
// each such poll would cost far more than the poll, and would bury the documents in Temporal's database and web UI.
const PollSession = time.Hour

// TimeoutsToAlert is how many of its timeouts a source may fail for before that is an incident.
const TimeoutsToAlert = 10

// The keys of the incidents that any source can have.
const (
	failing = "failing"
	missing = "missing"
)

// Every is the time between a source's polls, or 0 where cron gives their times.
func Every(s *flow.Source) time.Duration {
	if s.Every != 0 || s.Cron != "" {
		return s.Every
	}
	return connector.TraitsOfSource(s).PollEvery
}

// Watched reports whether a scheduled run polls the source for a whole PollSession, and not just once.
func Watched(s *flow.Source) bool { return s.Cron == "" && Every(s) < PollSession }

// Poller polls one flow's source.
type Poller struct {
	Options
	source    Source
	incidents *Incidents
	backlog   backlog

	// polling lets one run poll at a time. A run that Temporal has given up on may not have noticed yet when the next
	// begins.
	polling      sync.Mutex
	failingSince time.Time
}

// New checks the flow's source, without using the network.
func New(o Options) (*Poller, error) {
	source, err := open(o)
	if err != nil {
		return nil, err
	}
	return &Poller{Options: o, source: source, incidents: &Incidents{engine: o.Engine, flow: o.Flow}}, nil
}

// Close closes the source.
func (p *Poller) Close() error {
	p.polling.Lock()
	defer p.polling.Unlock()
	return p.source.Close()
}

// Once polls once, and reports each document as it is submitted.
func (p *Poller) Once(ctx context.Context, report func(Taken)) error {
	p.polling.Lock()
	defer p.polling.Unlock()
	if err := p.incidents.Load(ctx); err != nil {
		return err
	}
	poll := func() error {
		_, err := p.poll(ctx, true, report)
		return err
	}
	err := poll()
	if err == nil && p.Collector != nil {
		err = p.Collector.FinishPoll(ctx, report, poll)
	}
	p.incidents.Deliver(ctx)
	return err
}

// Run does the work of the scheduled run that was due at a time, and returns the number of documents that it found. It
// polls a Watched source for a PollSession, and any other until one poll succeeds. It leaves out each poll before which
// wanted reports false.
func (p *Poller) Run(ctx context.Context, due time.Time, wanted func() bool) (documents int, err error) {
	p.polling.Lock()
	defer p.polling.Unlock()
	if err := p.incidents.Load(ctx); err != nil {
		return 0, err
	}
	if p.Collector != nil {
		p.Collector.ListenAnew()
	}
	settings := p.Flow.Source
	began := time.Now()
	for {
		polled := time.Now()
		pause := Every(settings)
		if wanted() {
			var found int
			found, err = p.poll(ctx, false, func(Taken) {})
			documents += found
			if ctx.Err() != nil {
				return documents, ctx.Err()
			}
			p.noteHealth(ctx, err)
		}
		if !Watched(settings) {
			if err == nil {
				return documents, p.finish(ctx, due)
			}
			pause = min(max(time.Since(began), time.Second), time.Minute)
		}
		p.incidents.Deliver(ctx)
		if err := wait.For(ctx, pause-time.Since(polled)); err != nil {
			return documents, err
		}
		if time.Since(began) > PollSession && Watched(settings) {
			return documents, nil
		}
	}
}

func (p *Poller) poll(ctx context.Context, manual bool, report func(Taken)) (documents int, err error) {
	poll := &Poll{Options: p.Options, Incidents: p.incidents, Manual: manual, report: report, backlog: &p.backlog}
	began := time.Now()
	err = problem.Guard(func() error { return p.source.Poll(ctx, poll) })
	if err == nil && p.Collector != nil && !manual {
		err = p.Collector.Drained(ctx, began)
	}
	if err == nil {
		err = poll.Resolve(ctx, full)
	}
	if poll.duplicates.count > 0 {
		// This incident has a key of its own and is over at once, so each poll that finds duplicates alerts.
		key := "duplicates-" + rand.Text()
		text := poll.duplicates.String() + "\n\nTo send one anew: starter run FLOW FILE --again"
		err = errors.Join(err, poll.Raise(ctx, key, "duplicates were not sent again", text))
		err = errors.Join(err, poll.Resolve(ctx, key))
	}
	if err == nil && poll.last != nil && p.Flow.Exclusive() {
		_, err = poll.Settle(ctx, poll.last)
	}
	return poll.documents, err
}

// noteHealth counts a poll. It raises an incident if the source keeps failing, and resolves that when a poll succeeds.
func (p *Poller) noteHealth(ctx context.Context, failure error) {
	var err error
	if failure == nil {
		metrics.Polls.WithLabelValues(p.Flow.Name, "done").Inc()
		metrics.LastPoll.WithLabelValues(p.Flow.Name).SetToCurrentTime()
		p.failingSince = time.Time{}
		err = p.incidents.Resolve(ctx, failing)
	} else {
		metrics.Polls.WithLabelValues(p.Flow.Name, "failed").Inc()
		p.Engine.Logger.Warn("a poll of flow "+p.Flow.Name+" failed, and will be tried again", "flow", p.Flow.Name, "error", failure)
		if p.failingSince.IsZero() {
			p.failingSince = time.Now()
		}
		if time.Since(p.failingSince) > TimeoutsToAlert*p.Flow.Source.Timeout {
			err = p.incidents.Raise(ctx, failing, "the source cannot be read", fmt.Sprintf(
				"Every poll since %s has failed: %v\n\nThe worker goes on trying, and nothing is lost.", p.failingSince.UTC().Format(time.RFC3339), failure))
		}
	}
	if err != nil {
		p.Engine.ReportStall(err)
	}
}

// finish ends a run that polls only once. The next run may be a day away, so it keeps trying the alerts for a while.
func (p *Poller) finish(ctx context.Context, due time.Time) error {
	settings := p.Flow.Source
	// Where each document is compared with all records, one is due at every poll.
	if p.Flow.Records.Compared() && settings.Cron != "" {
		if err := p.checkFileCame(ctx, due); err != nil {
			return err
		}
	}
	began := time.Now()
	for !p.incidents.Deliver(ctx) && time.Since(began) < PollSession/2 {
		if err := wait.For(ctx, time.Second); err != nil {
			return err
		}
	}
	return nil
}

// checkFileCame raises an incident if no document has arrived since the poll was due. It asks the store, because an
// earlier attempt at this run may have taken the file.
func (p *Poller) checkFileCame(ctx context.Context, due time.Time) error {
	latest, err := p.Engine.LatestArrival(ctx, p.Flow.Name)
	if err != nil {
		return err
	}
	if !latest.Before(due) {
		return p.incidents.Resolve(ctx, missing)
	}
	return p.incidents.Raise(ctx, missing, "no file has come", fmt.Sprintf(
		"The poll of %s found no complete file that matches %s, so nothing was reconciled.\n\nOnce it is there: starter run %s",
		due.UTC().Format(time.RFC3339), p.Flow.Source.Match, p.Flow.Files.Name))
}
