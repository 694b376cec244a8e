package source

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/connector/connectors"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/step/delivery"
	"example.com/tranche/internal/store"
)

// Incidents is a flow's trouble that belongs to no document. The flow's alert gets one message for each.
type Incidents struct {
	engine *document.Engine
	flow   *document.Flow
	// scope keeps apart incidents that are seen through by different activities.
	scope string
	// shared says that several processes see the incidents through at once, and that the store may be what fails.
	shared bool

	mutex sync.Mutex
	known map[string]*incident // by key
}

type incident struct {
	ID, Subject, Text string
	Began             time.Time
	// Token is that of a file that is prepared and may have appeared.
	Token          string `json:",omitempty"`
	Told, Resolved bool

	tries   int
	nextTry time.Time
	// unsaved says that the store lacks the latest of an incident that may be about the store.
	unsaved bool
}

// raiserFirst is how long the alert of a shared incident is left to the process that raised it.
const raiserFirst = time.Minute

func (in *Incidents) name(key string) string {
	return "incidents/" + in.flow.Name + in.scope + "/" + key
}

// mayBeAboutStore reports whether an incident's alert must go out even if the store cannot record it.
func (in *Incidents) mayBeAboutStore(key string) bool { return in.shared || key == failing }

// load reads what other processes have recorded, so that a poll with nothing to say need not touch the store. If it
// fails, what was known stays.
func (in *Incidents) load(ctx context.Context) error {
	if in.known == nil {
		in.known = map[string]*incident{}
	}
	keys, err := in.engine.Store.Children(ctx, in.name(""))
	if err != nil {
		return err
	}
	maps.DeleteFunc(in.known, func(key string, record *incident) bool { return !record.unsaved && !slices.Contains(keys, key) })
	for _, key := range keys {
		err := in.read(ctx, key)
		if errors.Is(err, fs.ErrNotExist) {
			delete(in.known, key)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (in *Incidents) read(ctx context.Context, key string) error {
	old := in.known[key]
	if old != nil && old.unsaved {
		return nil
	}
	record, err := store.ReadJSON[*incident](ctx, in.engine.Store, in.name(key))
	if err != nil {
		return err
	}
	if in.shared && old != nil && old.ID == record.ID {
		record.tries = old.tries
		record.nextTry = old.nextTry
	} else if in.shared {
		record.nextTry = record.Began.Add(raiserFirst)
	}
	in.known[key] = record
	return nil
}

// Raise records an incident, unless one with this key is unresolved. The key is letters, digits and dashes; the
// subject is a few words. The alert goes out at the end of the poll, and is tried until it arrives.
func (in *Incidents) Raise(ctx context.Context, key, subject, text string) error {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if known := in.known[key]; known != nil {
		if !known.Resolved {
			return nil
		}
		known.Resolved = false
		return in.save(ctx, key)
	}
	record := &incident{ID: uuid.NewString(), Subject: in.flow.Name + ": " + subject, Text: text, Began: time.Now().UTC()}
	in.engine.Logger.Warn(record.Subject, "flow", in.flow.Name, "detail", text)
	err := store.PutJSON(ctx, in.engine.Store, in.name(key), record)
	if errors.Is(err, fs.ErrExist) {
		return in.read(ctx, key)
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

func (in *Incidents) save(ctx context.Context, key string) error {
	record := in.known[key]
	if record.Told && record.Resolved {
		delete(in.known, key)
		return in.engine.Store.Delete(ctx, in.name(key))
	}
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	err = in.engine.Store.Replace(ctx, in.name(key), data)
	record.unsaved = in.mayBeAboutStore(key) && err != nil
	return err
}

// alertIsDue reports whether deliver has something to try now.
func (in *Incidents) alertIsDue() bool {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	for _, record := range in.known {
		if !record.Told && time.Now().After(record.nextTry) {
			return true
		}
	}
	return false
}

// deliver tries the alerts whose turn it is, and reports whether none is left.
func (in *Incidents) deliver(ctx context.Context) (done bool) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	done = true
	for _, key := range slices.Sorted(maps.Keys(in.known)) {
		record := in.known[key]
		if record.Told {
			continue
		}
		if time.Now().Before(record.nextTry) {
			done = false
			continue
		}
		err := in.send(ctx, key)
		record.Told = err == nil || isFinal(err)
		if record.Told {
			err = errors.Join(err, in.save(ctx, key))
		} else {
			record.tries++
			record.nextTry = time.Now().Add(max(in.flow.Alert.Retry.Backoff(record.tries), pauseAskedBy(err)))
			done = false
		}
		if err != nil && ctx.Err() == nil {
			in.engine.Logger.Warn("an alert of flow "+in.flow.Name+" was not delivered", "flow", in.flow.Name, "error", err)
		}
	}
	return done
}

// isFinal reports whether an alert is refused for a reason of its own, or has had an answer that no repeat would make
// clearer. A receiver that denies it may only be down.
func isFinal(err error) bool {
	failure, ok := errors.AsType[*connector.Failure](err)
	return ok && (failure.InDoubt || failure.Refused && !failure.Denied)
}

// pauseAskedBy returns the pause that a failure asks for, up to an hour. Each try has a sink of its own, which does not
// remember a password that was turned down.
func pauseAskedBy(err error) time.Duration {
	failure, ok := errors.AsType[*connector.Failure](err)
	if !ok {
		return 0
	}
	return min(failure.RetryAfter, time.Hour)
}

func (in *Incidents) send(ctx context.Context, key string) error {
	if in.flow.Alert == nil {
		return nil
	}
	sink, err := connectors.Sink(in.flow.Alert)
	if err != nil {
		return err
	}
	defer func() { _ = sink.Close() }()
	record := in.known[key]
	kind, _, _ := strings.Cut(key, "-")
	message := in.message(kind, record)
	if sender, ok := sink.(connector.Sender); ok {
		_, err := sender.Send(ctx, message)
		return err
	}
	publisher := sink.(connector.Publisher)
	if folder, ok := sink.(connector.Locator); ok {
		message.Site, err = in.findFolder(ctx, folder)
		if err != nil {
			return err
		}
	}
	if record.Token == "" {
		record.Token, err = publisher.Prepare(ctx, message, 1)
		if err != nil {
			return err
		}
	}
	if err := in.save(ctx, key); err != nil && !in.mayBeAboutStore(key) {
		return err
	}
	_, err = publisher.Commit(ctx, message, record.Token)
	return err
}

// findFolder returns the folder for alerts, or nil if the store cannot tell. The alert may be about that very store, so
// it then goes to whichever folder has the name.
func (in *Incidents) findFolder(ctx context.Context, folder connector.Locator) (*connector.Site, error) {
	site, err := in.engine.Sites().Find(ctx, in.flow.Alert.Place(), folder)
	if delivery.IsStoreFault(err) {
		return nil, nil
	}
	return &site, err
}

// message stands in for a document with the flow's name and the kind of incident.
func (in *Incidents) message(kind string, record *incident) *connector.Message {
	id := in.flow.Name + "-" + kind + "-" + record.ID[:8]
	m := &connector.Message{
		ID: record.ID, Names: []string{id + "-alert.txt"}, Subject: record.Subject, ContentType: "text/plain; charset=utf-8",
		Topic:     document.Slug(in.flow.Name) + ".alert." + kind + ".-.-",
		Variables: flow.Variables{Flow: in.flow.Name, Document: id, Name: kind, Number: 1, Time: record.Began},
		Body:      connector.Body{Bytes: []byte(record.Subject + "\n\n" + record.Text + "\n")},
	}
	if name := in.flow.Alert.Name; name.Given() {
		m.Names = append([]string{connector.FileName(name, &m.Variables)}, m.Names...)
	}
	return m
}
