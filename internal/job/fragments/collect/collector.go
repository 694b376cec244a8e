package collect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/job/fragments"
	"example.com/tranche/internal/process/wait"
	"example.com/tranche/internal/source"
)

// frequent is the longest time between polls at which silence is confirmed by a further poll.
const frequent = time.Minute

// Collector takes a flow's arrivals as fragments, and submits the documents that they make. It is safe for concurrent use.
type Collector struct {
	options source.Options
	pool    Pool
	// wake tells whoever makes the attempts that one may be due.
	wake func(context.Context) error

	arriving atomic.Int64

	mutex sync.Mutex
	heard time.Time
	told  bool // that the source is drained, since the last fragment

	attempting sync.Mutex
	incidents  *source.Incidents
	alertTries int
}

// NewCollector returns a collector. With a nil wake, the caller makes the attempts.
func NewCollector(o source.Options, wake func(context.Context) error) *Collector {
	return &Collector{
		options: o, wake: wake, heard: time.Now(), incidents: source.NewIncidents(o, "pieces"),
		pool: Pool{Engine: o.Engine, Flow: o.Flow, Queue: o.Queue, Again: o.Again},
	}
}

// quiet is the silence after which the fragments are tried. The flow must have source.fragments.
func (c *Collector) quiet() time.Duration { return fragments.Of(c.options.Flow.Flow).Quiet }

// poolFor returns the pool with a caller's interest in the documents that are submitted.
func (c *Collector) poolFor(report func(source.Taken)) *Pool {
	pool := c.pool
	pool.Submit = func(ctx context.Context, j Joined) (*document.Document, error) {
		t, err := c.options.Take(ctx, source.Arrival{Name: j.Name, Content: j.Content, Origin: j.Origin, Payloads: j.Payloads})
		if err == nil {
			report(t)
		}
		return t.Document, err
	}
	return &pool
}

// ListenAnew begins the silence again: after a fragment, and after a time in which another worker may have had one.
func (c *Collector) ListenAnew() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.heard = time.Now()
	c.told = false
}

// Take stores an arrival as a fragment, unless it is a whole document.
func (c *Collector) Take(ctx context.Context, a source.Arrival) (t source.Taken, err error) {
	c.arriving.Add(1)
	defer c.arriving.Add(-1)
	name := ""
	if a.Named() {
		name = a.Name
	}
	fragment, err := c.pool.Stage(ctx, name, a.Headers, a.Content)
	if err != nil {
		return t, err
	}
	whole, err := c.pool.PassWhole(ctx, fragment, func(j Joined) (err error) {
		a.Content = j.Content
		a.Payloads = j.Payloads
		t, err = c.options.Take(ctx, a)
		return err
	})
	if whole || err != nil {
		return t, err
	}
	if err := c.pool.Add(ctx, fragment); err != nil {
		return t, err
	}
	c.ListenAnew()
	c.options.Engine.Logger.Info("a piece is stored", "flow", c.options.Flow.Name, "name", a.Name, "bytes", fragment.Summary.Size)
	if c.wake != nil {
		err = c.wake(ctx)
	}
	return source.Taken{Name: a.Name}, err
}

// Drained notes that a poll, which began at a time, has taken all there was.
func (c *Collector) Drained(ctx context.Context, began time.Time) error {
	settings := c.options.Flow.Source
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.told || source.Watched(settings) && source.Every(settings) <= frequent && began.Sub(c.heard) < c.quiet() {
		return nil
	}
	err := c.pool.Drained(ctx)
	if err == nil {
		err = c.wake(ctx)
	}
	c.told = err == nil
	return err
}

// FinishPoll goes on with a poll that a person waits for until the source is quiet, and then makes an attempt.
func (c *Collector) FinishPoll(ctx context.Context, report func(source.Taken), poll func() error) error {
	for seen := (time.Time{}); seen != c.heard; {
		waiting, err := c.pool.Untried(ctx)
		if err != nil {
			return err
		}
		if !waiting {
			break
		}
		seen = c.heard
		if err := wait.For(ctx, c.quiet()); err != nil {
			return err
		}
		if err := poll(); err != nil {
			return err
		}
	}
	held, err := c.poolFor(report).Attempt(ctx)
	if err != nil {
		return err
	}
	return c.conclude(ctx, held, report)
}

// Attempted is how a worker's look at the fragments ended.
type Attempted struct {
	Documents int
	// Held is the id of the set that is held.
	Held string `json:",omitempty"`
	// Wait is how soon to look again although nothing has arrived, or 0.
	Wait time.Duration `json:",omitempty"`
}

// AttemptIfDue tries the fragments if the source is quiet, and sees to the alert.
func (c *Collector) AttemptIfDue(ctx context.Context) (result Attempted, err error) {
	c.attempting.Lock()
	defer c.attempting.Unlock()
	settings := c.options.Flow.Source
	silence := Silence{Quiet: c.quiet(), Polled: !connector.TraitsOfSource(settings).Listens, Broken: c.arriving.Load() > 0}
	result.Wait, err = c.poolFor(func(source.Taken) { result.Documents++ }).AttemptIfDue(ctx, silence)
	if err != nil {
		return result, err
	}
	held, err := c.pool.Held(ctx)
	if err != nil {
		return result, err
	}
	if held != nil {
		result.Held = held.ID
	}
	told, err := c.alert(ctx, held)
	switch {
	case err != nil:
		return result, err
	case told:
		c.alertTries = 0
	case result.Wait == 0:
		c.alertTries++
		// A fragment that comes meanwhile waits this long.
		result.Wait = min(c.options.Flow.Alert.Retry.Backoff(c.alertTries), c.quiet())
	}
	return result, nil
}

// alert makes the held set the one open incident, and reports whether support has heard of all.
func (c *Collector) alert(ctx context.Context, held *Set) (told bool, err error) {
	in := c.incidents
	key := ""
	err = in.Load(ctx)
	if err == nil && held != nil {
		a := held.Acknowledgement()
		var text strings.Builder
		_ = a.WriteBrief(&text) // which cannot fail
		key = fmt.Sprintf("pieces-%x", held.Incident.UnixNano())
		err = in.Raise(ctx, key, "pieces are held", text.String()+"\n"+a.Advice())
	}
	err = errors.Join(err, in.ResolveOthers(ctx, key))
	return in.Deliver(ctx), err
}

// conclude ends an attempt that a person waits for.
func (c *Collector) conclude(ctx context.Context, held *Set, report func(source.Taken)) (err error) {
	if held != nil {
		report(source.Taken{Held: held.Acknowledgement()})
	}
	if !c.options.Detached {
		_, err = c.alert(ctx, held)
	}
	return err
}

// Stage stores a fragment that a person has at hand, for Join.
func (c *Collector) Stage(ctx context.Context, name string, content io.Reader) (Arrival, error) {
	return c.pool.Stage(ctx, name, nil, content)
}

// Discard removes staged fragments that will not be joined.
func (c *Collector) Discard(ctx context.Context, staged []Arrival) error {
	return c.pool.Discard(ctx, staged...)
}

// Join tries staged fragments together with those that are held. It reports the documents, and the held set if any of
// these fragments is in it. Pieces that earlier documents had are reported as duplicates of those.
func (c *Collector) Join(ctx context.Context, staged []Arrival, report func(source.Taken)) error {
	reported := false
	pool := c.poolFor(func(t source.Taken) {
		reported = true
		report(t)
	})
	ids, err := pool.AddMissing(ctx, staged)
	if err != nil {
		return err
	}
	held, err := pool.AttemptWith(ctx, ids)
	if err != nil {
		return err
	}
	if held.Has(ids) {
		return c.conclude(ctx, held, report)
	}
	if !reported {
		if err := c.reportEarlier(ctx, staged, report); err != nil {
			return err
		}
	}
	return c.conclude(ctx, held, func(source.Taken) {})
}

func (c *Collector) reportEarlier(ctx context.Context, staged []Arrival, report func(source.Taken)) error {
	ids, err := c.pool.DocumentsOf(ctx, staged)
	if err == nil && len(ids) == 0 {
		return errors.New("the pieces are empty")
	}
	for _, id := range ids {
		d, err := c.options.Engine.Document(ctx, id)
		if err == nil {
			err = c.options.LaunchUnlessLeft(ctx, d, false)
		}
		if err != nil {
			return err
		}
		report(source.Taken{Document: d, Name: d.Name, Duplicate: true})
	}
	return err
}

// Release submits a held set's fragments in the order that a person gives, and tries those that are left.
func (c *Collector) Release(ctx context.Context, id string, order []string, force bool, report func(source.Taken)) error {
	pool := c.poolFor(report)
	if err := pool.Release(ctx, id, order, force); err != nil {
		return err
	}
	held, err := pool.AttemptWith(ctx, nil)
	if err != nil {
		return err
	}
	return c.conclude(ctx, held, report)
}

// Cancel drops a held set's fragments.
func (c *Collector) Cancel(ctx context.Context, id string) (*Set, error) {
	set, err := c.poolFor(func(source.Taken) {}).Cancel(ctx, id)
	if err != nil {
		return nil, err
	}
	return set, c.conclude(ctx, nil, nil)
}
