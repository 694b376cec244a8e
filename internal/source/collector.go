package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/job/fragments/collect"
	"example.com/tranche/internal/process/wait"
)

// What an arrival is called where its sender gives no name.
const (
	unnamedMessage = "message"
	unnamedUpload  = "document"
)

// frequent is the longest time between polls at which silence is confirmed by a further poll.
const frequent = time.Minute

// Collector takes a flow's arrivals as pieces, and submits the documents that they make. It is safe for concurrent use.
type Collector struct {
	options Options
	pool    collect.Pool
	// wake tells whoever makes the attempts that one may be due.
	wake func(context.Context) error

	arriving atomic.Int64

	mutex sync.Mutex
	heard time.Time
	told  bool // that the source is drained, since the last piece

	attempting sync.Mutex
	incidents  *Incidents
	alertTries int
}

// NewCollector returns a collector. With a nil wake, the caller makes the attempts.
func NewCollector(o Options, wake func(context.Context) error) *Collector {
	return &Collector{
		options: o, wake: wake, heard: time.Now(), incidents: &Incidents{engine: o.Engine, flow: o.Flow, scope: "+pieces"},
		pool: collect.Pool{Engine: o.Engine, Flow: o.Flow, Queue: o.Queue, Again: o.Again},
	}
}

// poolFor returns the pool with a caller's interest in the documents that are submitted.
func (c *Collector) poolFor(report func(Taken)) *collect.Pool {
	pool := c.pool
	pool.Submit = func(ctx context.Context, j collect.Joined) (*document.Document, error) {
		t, err := c.options.submit(ctx, Arrival{Name: j.Name, Content: j.Content, Origin: j.Origin, payloads: j.Payloads})
		if err == nil {
			report(t)
		}
		return t.Document, err
	}
	return &pool
}

// listenAnew begins the silence again: after a piece, and after a time in which another worker may have had one.
func (c *Collector) listenAnew() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.heard = time.Now()
	c.told = false
}

// take stores an arrival as a piece, unless it is a whole document.
func (c *Collector) take(ctx context.Context, a Arrival) (t Taken, err error) {
	c.arriving.Add(1)
	defer c.arriving.Add(-1)
	name := a.Name
	if name == unnamedMessage || name == unnamedUpload {
		name = ""
	}
	piece, err := c.pool.Stage(ctx, name, a.Headers, a.Content)
	if err != nil {
		return t, err
	}
	whole, err := c.pool.PassWhole(ctx, piece, func(j collect.Joined) (err error) {
		a.Content = j.Content
		a.payloads = j.Payloads
		t, err = c.options.submit(ctx, a)
		return err
	})
	if whole || err != nil {
		return t, err
	}
	if err := c.pool.Add(ctx, piece); err != nil {
		return t, err
	}
	c.listenAnew()
	c.options.Engine.Logger.Info("a piece is stored", "flow", c.options.Flow.Name, "name", a.Name, "bytes", piece.Summary.Size)
	if c.wake != nil {
		err = c.wake(ctx)
	}
	return Taken{Name: a.Name}, err
}

// drained notes that a poll, which began at a time, has taken all there was.
func (c *Collector) drained(ctx context.Context, began time.Time) error {
	settings := c.options.Flow.Source
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.told || Watched(settings) && Every(settings) <= frequent && began.Sub(c.heard) < settings.Fragments.Quiet {
		return nil
	}
	err := c.pool.Drained(ctx)
	if err == nil {
		err = c.wake(ctx)
	}
	c.told = err == nil
	return err
}

// finishPoll goes on with a poll that a person waits for until the source is quiet, and then makes an attempt.
func (c *Collector) finishPoll(ctx context.Context, report func(Taken), poll func() error) error {
	for seen := (time.Time{}); seen != c.heard; {
		if waiting, err := c.pool.Untried(ctx); err != nil {
			return err
		} else if !waiting {
			break
		}
		seen = c.heard
		if err := wait.For(ctx, c.options.Flow.Fragments().Quiet); err != nil {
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

// Attempted is how a worker's look at the pieces ended.
type Attempted struct {
	Documents int
	// Held is the id of the set that is held.
	Held string `json:",omitempty"`
	// Wait is how soon to look again although nothing has arrived, or 0.
	Wait time.Duration `json:",omitempty"`
}

// AttemptIfDue tries the pieces if the source is quiet, and sees to the alert.
func (c *Collector) AttemptIfDue(ctx context.Context) (result Attempted, err error) {
	c.attempting.Lock()
	defer c.attempting.Unlock()
	settings := c.options.Flow.Source
	silence := collect.Silence{Quiet: settings.Fragments.Quiet, Polled: !connector.TraitsOfSource(settings).Listens, Broken: c.arriving.Load() > 0}
	result.Wait, err = c.poolFor(func(Taken) { result.Documents++ }).AttemptIfDue(ctx, silence)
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
	if told, err := c.alert(ctx, held); err != nil {
		return result, err
	} else if !told && result.Wait == 0 {
		c.alertTries++
		result.Wait = min(c.options.Flow.Alert.Retry.Backoff(c.alertTries), settings.Fragments.Quiet) // a piece that comes meanwhile waits that long
	} else if told {
		c.alertTries = 0
	}
	return result, nil
}

// alert makes the held set the one open incident, and reports whether support has heard of all.
func (c *Collector) alert(ctx context.Context, held *collect.Set) (told bool, err error) {
	in := c.incidents
	key := ""
	err = in.load(ctx)
	if err == nil && held != nil {
		a := held.Acknowledgement()
		var text strings.Builder
		_ = a.WriteBrief(&text) // which cannot fail
		key = fmt.Sprintf("pieces-%x", held.Incident.UnixNano())
		err = in.Raise(ctx, key, "pieces are held", text.String()+"\n"+a.Advice())
	}
	for _, other := range slices.Collect(maps.Keys(in.known)) {
		if other != key {
			err = errors.Join(err, in.Resolve(ctx, other))
		}
	}
	return in.deliver(ctx), err
}

// conclude ends an attempt that a person waits for.
func (c *Collector) conclude(ctx context.Context, held *collect.Set, report func(Taken)) (err error) {
	if held != nil {
		report(Taken{Held: held})
	}
	if !c.options.Detached {
		_, err = c.alert(ctx, held)
	}
	return err
}

// Stage stores a piece that a person has at hand, for Join.
func (c *Collector) Stage(ctx context.Context, name string, content io.Reader) (collect.Arrival, error) {
	return c.pool.Stage(ctx, name, nil, content)
}

// Discard removes staged pieces that will not be joined.
func (c *Collector) Discard(ctx context.Context, staged []collect.Arrival) error {
	return c.pool.Discard(ctx, staged...)
}

// Join tries staged pieces together with those that are held. It reports the documents, and the held set if any of
// these pieces is in it. Pieces that earlier documents had are reported as duplicates of those.
func (c *Collector) Join(ctx context.Context, staged []collect.Arrival, report func(Taken)) error {
	reported := false
	pool := c.poolFor(func(t Taken) { reported = true; report(t) })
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
	return c.conclude(ctx, held, func(Taken) {})
}

func (c *Collector) reportEarlier(ctx context.Context, pieces []collect.Arrival, report func(Taken)) error {
	ids, err := c.pool.DocumentsOf(ctx, pieces)
	if err == nil && len(ids) == 0 {
		return errors.New("the pieces are empty")
	}
	for _, id := range ids {
		d, err := c.options.Engine.Document(ctx, id)
		if err == nil {
			err = c.options.launchUnlessLeft(ctx, d, false)
		}
		if err != nil {
			return err
		}
		report(Taken{Document: d, Name: d.Name, Duplicate: true})
	}
	return err
}

// Release submits a held set's pieces in the order that a person gives, and tries those that are left.
func (c *Collector) Release(ctx context.Context, id string, order []string, force bool, report func(Taken)) error {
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

// Cancel drops a held set's pieces.
func (c *Collector) Cancel(ctx context.Context, id string) (*collect.Set, error) {
	set, err := c.poolFor(func(Taken) {}).Cancel(ctx, id)
	if err != nil {
		return nil, err
	}
	return set, c.conclude(ctx, nil, nil)
}
