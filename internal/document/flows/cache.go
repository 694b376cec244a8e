package flows

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/delivery"
	"example.com/tranche/internal/store"
)

// Options is what flows are compiled with.
type Options struct {
	Store       store.Store
	Environment flow.Environment
	Mappers     map[string]mapping.GoMapper
}

// Cache has the flows that a process is using. It is safe for concurrent use.
type Cache struct {
	options Options
	// use is what stored flows are compiled for.
	use      Use
	readOnly *Cache

	mutex sync.Mutex
	flows map[string]*Flow // by hash
}

// idleFlow is how long an unused flow is kept. It is longer than any pause that a receiver can ask for, which only the
// flow's limiter remembers.
const idleFlow = 2 * time.Hour

// NewCache returns an empty cache.
func NewCache(options Options) *Cache {
	readOnly := &Cache{options: options, use: ToHandOver, flows: map[string]*Flow{}}
	readOnly.readOnly = readOnly
	return &Cache{options: options, use: ToRun, readOnly: readOnly, flows: map[string]*Flow{}}
}

// ReadOnly returns a cache whose flows need neither their environment nor their Go mappers. They can read an index and
// join what is staged, and must never map or send.
func (c *Cache) ReadOnly() *Cache { return c.readOnly }

// First returns the flow that a document was submitted with.
func (c *Cache) First(ctx context.Context, d *document.Document) (*Flow, error) {
	return c.At(ctx, d, 1)
}

// Readable is First, but gives the flow of ReadOnly in a process that must leave the document's work to others.
func (c *Cache) Readable(ctx context.Context, d *document.Document) (*Flow, error) {
	f, err := c.First(ctx, d)
	if _, unfit := errors.AsType[*flow.Error](err); unfit {
		return c.readOnly.First(ctx, d)
	}
	return f, err
}

// Current returns a document's latest flow, or why this process cannot run it.
func (c *Cache) Current(ctx context.Context, d *document.Document) (*Flow, error) {
	state, err := d.State(ctx)
	if err != nil {
		return nil, err
	}
	return c.At(ctx, d, state.Flow)
}

// At returns one revision of a document's flow, which is compiled once for as long as it is in use.
func (c *Cache) At(ctx context.Context, d *document.Document, number int) (*Flow, error) {
	revision, err := d.RevisionAt(ctx, number)
	if err != nil {
		return nil, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	f := c.flows[revision.Hash]
	if f != nil {
		if !f.used.IsZero() {
			f.used = time.Now()
		}
		return f, nil
	}
	c.forgetIdle()
	f, err = c.Load(ctx, revision, c.use)
	if err != nil {
		return nil, err
	}
	f.used = time.Now()
	c.flows[revision.Hash] = f
	return f, nil
}

// Load compiles a stored flow, ToRun or ToHandOver, and does not cache it.
func (c *Cache) Load(ctx context.Context, revision document.Revision, use Use) (*Flow, error) {
	bundle, err := store.ReadJSON[*flow.Bundle](ctx, c.options.Store, revision.Name())
	if err != nil {
		return nil, store.MustExist(revision.Name(), err)
	}
	parsed, err := flow.LoadStored(bundle, c.options.Environment)
	if err != nil {
		return nil, err
	}
	f, err := c.compile(parsed, use)
	if err != nil {
		return nil, err
	}
	f.Revision = revision
	return f, nil
}

// Save stores a flow, unless it is stored already, so that Load finds it by its revision.
func (c *Cache) Save(ctx context.Context, f *Flow) error {
	name := f.Revision.Name()
	stored, err := c.options.Store.Exists(ctx, name)
	if err == nil && !stored {
		err = store.FirstWins(store.Write(ctx, c.options.Store, name, f.bundle.WriteJSON))
	}
	if err != nil {
		return fmt.Errorf("storing the flow %s: %w", f.Name, err)
	}
	return nil
}

// Replace stores a flow that was opened from its file over a damaged copy.
func (c *Cache) Replace(ctx context.Context, f *Flow) error {
	var bundle bytes.Buffer
	if err := f.bundle.WriteJSON(&bundle); err != nil {
		return err
	}
	return c.options.Store.Replace(ctx, f.Revision.Name(), bundle.Bytes())
}

// FromFile returns a revision if this process has opened it from its file, and otherwise nil.
func (c *Cache) FromFile(revision document.Revision) *Flow {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	f := c.flows[revision.Hash]
	if f == nil || f.bundle == nil {
		return nil
	}
	return f
}

// remember makes a flow from a file the one that its revision's documents run under. Secrets are no part of a revision,
// so the connections of the flow before it go on only if the file is the very same.
func (c *Cache) remember(f *Flow) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	known := c.flows[f.Revision.Hash]
	switch {
	case known == nil:
	case known.Files.Text == f.Files.Text:
		f.limiters = known.limiters
		if known.Pipeline.HasServices() {
			// A step may still be asking its lookups, so they are closed later, as below, but without the limiters.
			c.flows[rand.Text()] = &Flow{Flow: known.Flow, Pipeline: known.Pipeline, used: time.Now()}
		}
	default:
		// Under a name that no document has, it is closed once what it has in flight is long done.
		known.used = time.Now()
		c.flows[rand.Text()] = known
	}
	c.flows[f.Revision.Hash] = f
	c.forgetIdle()
}

// Retire lets a flow whose file has changed be forgotten once it is idle. One with a secret written in it stays, since
// its unfinished documents could not get that from the store.
func (c *Cache) Retire(f *Flow) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if f.bundle.Text == f.Files.Text {
		f.used = time.Now()
	}
}

// forgetIdle frees the memory and connections of old flows, since each edit of a lookup file makes a new one.
func (c *Cache) forgetIdle() {
	for hash, f := range c.flows {
		if !f.used.IsZero() && time.Since(f.used) > idleFlow && !f.inUse() {
			_ = f.close() // Nothing is in flight.
			delete(c.flows, hash)
		}
	}
}

// Receiver is a target, or another output of a flow, as this process has found it.
type Receiver struct {
	Flow   *Flow
	Output ledger.Output
	Title  string
	delivery.Health
}

// Receivers lists those of all flows that this process has open.
func (c *Cache) Receivers() []Receiver {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var receivers []Receiver
	for _, f := range c.flows {
		for output, limiter := range f.limiters {
			receivers = append(receivers, Receiver{Flow: f, Output: output, Title: f.Revision.Plan.Title(output), Health: limiter.Health()})
		}
	}
	return receivers
}

// Close closes the connections of all flows.
func (c *Cache) Close() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var faults []error
	for _, f := range c.flows {
		faults = append(faults, f.close())
	}
	return errors.Join(faults...)
}
