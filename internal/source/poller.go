package source

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/process/metrics"
	"example.com/tranche/internal/process/wait"
)

// Shift is how long one scheduled run watches a source that is polled more often than that. A workflow for each of
// such polls would cost far more than the poll, and bury the documents in Temporal's database and web UI.
const Shift = time.Hour

// timeoutsToAlert is how many of a source's timeouts it may fail for before that is an incident.
const timeoutsToAlert = 10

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

// Watched reports whether a scheduled run polls the source for a whole shift, and not just once.
func Watched(s *flow.Source) bool { return s.Cron == "" && Every(s) < Shift }

// Poller polls one flow's source.
type Poller struct {
	Options
	source    Source
	incidents *Incidents
	backlog   backlog

	// turn keeps a run that has been given up, but has yet to notice, apart from the next.
	turn         sync.Mutex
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
	p.turn.Lock()
	defer p.turn.Unlock()
	return p.source.Close()
}

// Once polls once, and reports each document as it is submitted.
func (p *Poller) Once(ctx context.Context, report func(Taken)) error {
	p.turn.Lock()
	defer p.turn.Unlock()
	if err := p.incidents.load(ctx); err != nil {
		return err
	}
	_, err := p.poll(ctx, true, report)
	if err == nil && p.Collector != nil {
		err = p.Collector.finishPoll(ctx, report, func() error { _, err := p.poll(ctx, true, report); return err })
	}
	p.incidents.deliver(ctx)
	return err
}

// Run is the scheduled run that was due at a time. It watches for a shift, or else polls until one poll succeeds.
// It ends early once wanted says so, and returns the number of documents.
func (p *Poller) Run(ctx context.Context, due time.Time, wanted func() bool) (documents int, err error) {
	p.turn.Lock()
	defer p.turn.Unlock()
	if err := p.incidents.load(ctx); err != nil {
		return 0, err
	}
	if p.Collector != nil {
		p.Collector.listenAnew()
	}
	settings := p.Flow.Source
	for began := time.Now(); ; {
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
		p.incidents.deliver(ctx)
		if err := wait.For(ctx, pause-time.Since(polled)); err != nil {
			return documents, err
		}
		if time.Since(began) > Shift && Watched(settings) {
			return documents, nil
		}
	}
}

func (p *Poller) poll(ctx context.Context, manual bool, report func(Taken)) (documents int, err error) {
	poll := &Poll{Options: p.Options, Incidents: p.incidents, Manual: manual, report: report, backlog: &p.backlog}
	began := time.Now()
	err = p.source.Poll(ctx, poll)
	if err == nil && p.Collector != nil && !manual {
		err = p.Collector.drained(ctx, began)
	}
	if err == nil {
		err = poll.Resolve(ctx, full)
	}
	if poll.duplicates.count > 0 {
		key := "duplicates-" + rand.Text()
		err = errors.Join(err, poll.Raise(ctx, key, "duplicates were not sent again",
			poll.duplicates.String()+"\n\nTo send one anew: starter run FLOW FILE --again"), poll.Resolve(ctx, key))
	}
	if err == nil && poll.last != nil && p.Flow.Exclusive() {
		_, err = poll.Settle(ctx, poll.last)
	}
	return poll.documents, err
}

// noteHealth makes an incident of a source that keeps failing.
func (p *Poller) noteHealth(ctx context.Context, failure error) {
	var err error
	if failure == nil {
		metrics.Polls.WithLabelValues(p.Flow.Name, "done").Inc()
		metrics.LastPoll.WithLabelValues(p.Flow.Name).SetToCurrentTime()
		p.failingSince, err = time.Time{}, p.incidents.Resolve(ctx, failing)
	} else {
		metrics.Polls.WithLabelValues(p.Flow.Name, "failed").Inc()
		p.Engine.Logger.Warn("a poll of flow "+p.Flow.Name+" failed, and will be tried again", "flow", p.Flow.Name, "error", failure)
		if p.failingSince.IsZero() {
			p.failingSince = time.Now()
		}
		if time.Since(p.failingSince) > timeoutsToAlert*p.Flow.Source.Timeout {
			err = p.incidents.Raise(ctx, failing, "the source cannot be read", fmt.Sprintf(
				"Every poll since %s has failed: %v\n\nThe worker goes on trying, and nothing is lost.", p.failingSince.UTC().Format(time.RFC3339), failure))
		}
	}
	if err != nil {
		p.Engine.ReportStall(err)
	}
}

// finish ends a single poll. The next may be a day away, so alerts are seen through now.
func (p *Poller) finish(ctx context.Context, due time.Time) error {
	if settings := p.Flow.Source; p.Flow.Reconcile != nil && settings.Cron != "" && settings.Changes == nil {
		// An earlier attempt at this poll may have taken the file.
		latest, err := p.Engine.LatestArrival(ctx, p.Flow.Name)
		if err == nil && latest.Before(due) {
			err = p.incidents.Raise(ctx, missing, "no file has come", fmt.Sprintf(
				"The poll of %s found no complete file that matches %s, so nothing was reconciled.\n\nOnce it is there: starter run %s",
				due.UTC().Format(time.RFC3339), settings.Match, p.Flow.Files.Name))
		} else if err == nil {
			err = p.incidents.Resolve(ctx, missing)
		}
		if err != nil {
			return err
		}
	}
	for began := time.Now(); !p.incidents.deliver(ctx) && time.Since(began) < Shift/2; {
		if err := wait.For(ctx, time.Second); err != nil {
			return err
		}
	}
	return nil
}
