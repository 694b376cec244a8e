package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/engine"
	"example.com/tranche/internal/ledger"
)

// These are variables so that tests need not wait.
var (
	// alertAfter is how long work may stand still before that is an incident. The alert is out within five minutes.
	alertAfter = 4 * time.Minute
	// alertDenialsAfter applies to a receiver that denies everything. It is shorter, because a wrong token or address
	// seldom mends itself.
	alertDenialsAfter = 5 * time.Second
)

const (
	// stuck is the key of the incident of steps that keep failing.
	stuck = "stuck"
	// refreshEvery is how often the store is asked what other processes have done about an incident.
	refreshEvery = 30 * time.Second
)

// Stall is a step that cannot go on, for a cause that the ledger does not show.
type Stall struct {
	Document, Flow string
	// Reason is a sentence for status.
	Reason string
	// Failing is how long the step has ended in nothing but passing errors. It is zero for a step that only waits.
	Failing time.Duration
	// Outage says that the step only waits for a receiver that is down. Any other stall of the document matters more.
	Outage bool
}

// Watch raises the incidents of the work that one process does: receivers that are down, and steps that keep failing.
// While all is well it does not touch the store. It is safe for concurrent use.
type Watch struct {
	Engine *engine.Engine

	mutex sync.Mutex
	flows map[string]*watchedFlow // by name
	noted map[string]note         // by document
}

type watchedFlow struct {
	*Incidents
	refreshed time.Time
	// raised has the keys of the incidents that this process has raised and still sees. If another process resolves
	// one, because all is well there, this process does not raise it again.
	raised map[string]bool
}

// note is a stall that this process has written to the store.
type note struct {
	Stall
	written time.Time
}

// trouble is an incident that this process sees now.
type trouble struct {
	flow          *flows.Flow
	subject, text string
}

// Look raises and resolves incidents, and tries the alerts that are due. Call it about once a second.
func (w *Watch) Look(ctx context.Context, stalls []Stall) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.flows == nil {
		w.flows = map[string]*watchedFlow{}
		w.noted = map[string]note{}
	}
	err := w.noteStalls(ctx, stalls)
	byFlow := map[string][]flows.Receiver{}
	for _, receiver := range w.Engine.Flows.Receivers() {
		byFlow[receiver.Flow.Name] = append(byFlow[receiver.Flow.Name], receiver)
	}
	for name, receivers := range byFlow {
		if w.flows[name] == nil {
			incidents := &Incidents{engine: w.Engine, scope: "+work", shared: true}
			w.flows[name] = &watchedFlow{Incidents: incidents, raised: map[string]bool{}}
		}
		err = errors.Join(err, w.flows[name].look(ctx, receivers, stalls))
	}
	return err
}

// noteStalls writes to the store why documents stand still, so that status can show it. It clears the notes that no
// longer hold.
func (w *Watch) noteStalls(ctx context.Context, stalls []Stall) (err error) {
	stalled := map[string]bool{}
	troubled := map[string]bool{}
	for _, stall := range stalls {
		stalled[stall.Document] = true
		troubled[stall.Document] = troubled[stall.Document] || !stall.Outage
	}
	for _, stall := range stalls {
		if stall.Outage && troubled[stall.Document] {
			continue
		}
		old := w.noted[stall.Document]
		if time.Since(old.written) > refreshEvery || old.Outage != stall.Outage {
			w.noted[stall.Document] = note{stall, time.Now()}
			err = errors.Join(err, w.Engine.NoteStall(ctx, stall.Flow, stall.Document, stall.Reason))
		}
	}
	for id, old := range w.noted {
		if !stalled[id] {
			delete(w.noted, id)
			err = errors.Join(err, w.Engine.ClearStall(ctx, old.Flow, id))
		}
	}
	return err
}

func downKey(receiver flows.Receiver) string {
	return fmt.Sprintf("down-%.6x", sha256.Sum256([]byte(receiver.Title)))
}

// troublesOf returns what is wrong with one flow, by the key of its incident.
func troublesOf(receivers []flows.Receiver, stalls []Stall) map[string]trouble {
	troubles := map[string]trouble{}
	for _, r := range receivers {
		tolerated := alertAfter
		if r.DeniesAll {
			tolerated = alertDenialsAfter
		}
		if r.FailingSince.IsZero() || time.Since(r.FailingSince) < tolerated || r.Output.Kind == ledger.Alert {
			continue
		}
		outlook := "Its messages wait, and go out when it answers. If its retry.attempts run out first, they fail, and `starter replay` sends them."
		if r.Away {
			outlook = "Its messages wait for as long as that takes, and then go out."
		}
		text := fmt.Sprintf("Every try since %s has failed: %s\n\n%s", r.FailingSince.UTC().Format(time.RFC3339), r.Cause, outlook)
		troubles[downKey(r)] = trouble{r.Flow, r.Title + " is down", text}
	}
	var documents listing
	listed := map[string]bool{}
	for _, stall := range stalls {
		if stall.Flow == receivers[0].Flow.Name && stall.Failing > alertAfter && !listed[stall.Document] {
			listed[stall.Document] = true
			documents.add(stall.Document + ": " + stall.Reason)
		}
	}
	if documents.count > 0 {
		troubles[stuck] = trouble{receivers[0].Flow, "a step keeps failing", documents.String() + "\n\nThe worker goes on trying, and nothing is lost."}
	}
	return troubles
}

// look brings one flow's incidents in line with what this process sees now.
func (f *watchedFlow) look(ctx context.Context, receivers []flows.Receiver, stalls []Stall) (err error) {
	if f.flow == nil {
		f.flow = receivers[0].Flow
	}
	troubles := troublesOf(receivers, stalls)
	changed := len(troubles) != len(f.raised)
	for key := range troubles {
		changed = changed || !f.raised[key]
	}
	due := len(f.known) > 0 && time.Since(f.refreshed) > refreshEvery
	firstLook := f.refreshed.IsZero()
	if !changed && !due && !firstLook && len(f.answered(receivers)) == 0 && !f.alertIsDue() {
		return nil
	}
	// No error ends this early. The store may be the very thing that fails, and the alert must go out all the same.
	f.refreshed = time.Now()
	err = f.Load(ctx)
	maps.DeleteFunc(f.raised, func(key string, _ bool) bool { return troubles[key].flow == nil })
	for key, t := range troubles {
		if !f.raised[key] {
			f.raised[key] = true
			f.flow = t.flow
			err = errors.Join(err, f.Raise(ctx, key, t.subject, t.text))
		}
	}
	for _, key := range f.answered(receivers) {
		err = errors.Join(err, f.Resolve(ctx, key))
	}
	if f.known[stuck] != nil && !f.raised[stuck] {
		err = errors.Join(err, f.resolveStuck(ctx))
	}
	f.Deliver(ctx)
	return err
}

// answered returns the keys of the unresolved incidents whose receiver has answered since.
func (f *watchedFlow) answered(receivers []flows.Receiver) (keys []string) {
	for _, receiver := range receivers {
		key := downKey(receiver)
		record := f.known[key]
		if record != nil && !record.Resolved && receiver.LastAnswered.After(record.Began) {
			keys = append(keys, key)
		}
	}
	return keys
}

// resolveStuck ends the incident once no process has a step of the flow that stands still.
func (f *watchedFlow) resolveStuck(ctx context.Context) error {
	stalled, err := f.engine.AnyStalled(ctx, f.flow.Name)
	if err != nil || stalled {
		return err
	}
	return f.Resolve(ctx, stuck)
}
