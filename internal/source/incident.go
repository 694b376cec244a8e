package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/engine"
	"example.com/tranche/internal/store"
)

// Incidents keeps track of a flow's trouble that belongs to no document, such as a source that cannot be read. An
// incident lasts from Raise to Resolve, and the flow's alert gets one message for it, however many polls, processes and
// restarts it spans. Incidents is safe for concurrent use.
type Incidents struct {
	engine *engine.Engine
	flow   *flows.Flow
	// scope is added to the name of the folder in the store. It keeps apart the incidents that different activities
	// look after.
	scope string
	// shared says that several processes look after these incidents at once, and that the store may be what fails.
	shared bool

	mutex sync.Mutex
	known map[string]*incident // by key
}

// incident is the stored record of one incident. It is deleted once it is both told and resolved.
type incident struct {
	ID, Subject, Text string
	Began             time.Time
	// Token is that of the alert's file, if one is prepared and may have appeared.
	Token string `json:",omitempty"`
	// Told means that the alert needs no further try.
	Told bool
	// Resolved means that the cause is gone.
	Resolved bool

	// tries counts this process's tries at the alert, and nextTry is when the next one is due.
	tries   int
	nextTry time.Time
	// unsaved says that the record in memory is newer than the one in the store, which could not be written.
	unsaved bool
}

// raiserFirst is how long other processes leave the alert of a shared incident to the process that raised it.
const raiserFirst = time.Minute

// NewIncidents returns the incidents that a job looks after for a flow, apart from those of its source. Load them first.
func NewIncidents(o Options, job string) *Incidents {
	return &Incidents{engine: o.Engine, flow: o.Flow, scope: "+" + job}
}

func (in *Incidents) name(key string) string {
	return "incidents/" + in.flow.Name + in.scope + "/" + key
}

// mayBeAboutStore reports whether an incident's alert must go out even if the store cannot record it.
func (in *Incidents) mayBeAboutStore(key string) bool { return in.shared || key == failing }

// Load reads what other processes have recorded. After that, a poll with nothing to report need not touch the store. If
// it fails, what was known before stays.
func (in *Incidents) Load(ctx context.Context) error {
	if in.known == nil {
		in.known = map[string]*incident{}
	}
	keys, err := in.engine.Store.Children(ctx, in.name(""))
	if err != nil {
		return fmt.Errorf("listing the incidents of flow %s: %w", in.flow.Name, err)
	}
	maps.DeleteFunc(in.known, func(key string, record *incident) bool { return !record.unsaved && !slices.Contains(keys, key) })
	for _, key := range keys {
		err := in.read(ctx, key)
		if errors.Is(err, fs.ErrNotExist) {
			delete(in.known, key)
			continue
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// read takes one incident from the store, unless memory has a newer state of it.
func (in *Incidents) read(ctx context.Context, key string) error {
	old := in.known[key]
	if old != nil && old.unsaved {
		return nil
	}
	record, err := store.ReadJSON[*incident](ctx, in.engine.Store, in.name(key))
	if err != nil {
		return err
	}
	switch {
	case in.shared && old != nil && old.ID == record.ID:
		record.tries = old.tries
		record.nextTry = old.nextTry
	case in.shared:
		record.nextTry = record.Began.Add(raiserFirst)
	}
	in.known[key] = record
	return nil
}

// Raise records an incident, unless one with this key is unresolved. The key is made of letters, digits and dashes, and
// the subject is a few words. The alert goes out at the end of the poll, and is tried until it arrives.
func (in *Incidents) Raise(ctx context.Context, key, subject, text string) error {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	known := in.known[key]
	if known != nil && !known.Resolved {
		return nil
	}
	if known != nil {
		// The trouble is back before its alert has gone out, so that one alert serves for both times.
		known.Resolved = false
		return in.save(ctx, key)
	}
	record := &incident{ID: uuid.NewString(), Subject: in.flow.Name + ": " + subject, Text: text, Began: time.Now().UTC()}
	in.engine.Logger.Warn(record.Subject, "flow", in.flow.Name, "detail", text)
	err := store.PutJSON(ctx, in.engine.Store, in.name(key), record)
	if errors.Is(err, fs.ErrExist) {
		return in.read(ctx, key) // Another process has raised it first.
	}
	if err == nil || in.mayBeAboutStore(key) {
		record.unsaved = err != nil
		in.known[key] = record
	}
	return err
}

// Resolve ends an incident, so that the next with its key is a new one. It costs nothing where there is none.
func (in *Incidents) Resolve(ctx context.Context, key string) error {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	known := in.known[key]
	if known == nil || known.Resolved {
		return nil
	}
	known.Resolved = true
	return in.save(ctx, key)
}

// ResolveOthers resolves every incident but the one with a key.
func (in *Incidents) ResolveOthers(ctx context.Context, key string) error {
	in.mutex.Lock()
	keys := slices.Collect(maps.Keys(in.known))
	in.mutex.Unlock()
	var faults []error
	for _, other := range keys {
		if other != key {
			faults = append(faults, in.Resolve(ctx, other))
		}
	}
	return errors.Join(faults...)
}

// save writes an incident to the store, or deletes it there if nothing is left to do. The caller holds the mutex.
func (in *Incidents) save(ctx context.Context, key string) error {
	record := in.known[key]
	if record.Told && record.Resolved {
		delete(in.known, key)
		return in.engine.Store.Delete(ctx, in.name(key))
	}
	err := store.ReplaceJSON(ctx, in.engine.Store, in.name(key), record)
	record.unsaved = in.mayBeAboutStore(key) && err != nil
	return err
}
