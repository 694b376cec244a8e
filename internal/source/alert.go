package source

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/step/delivery"
)

// alertIsDue reports whether Deliver has something to try now.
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

// Deliver tries each alert that is due, and reports whether none is left to send.
func (in *Incidents) Deliver(ctx context.Context) (done bool) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	done = true
	for _, key := range slices.Sorted(maps.Keys(in.known)) {
		record := in.known[key]
		if !record.Told && !time.Now().Before(record.nextTry) {
			err := in.tryAlert(ctx, key)
			if err != nil && ctx.Err() == nil {
				in.engine.Logger.Warn("an alert of flow "+in.flow.Name+" was not delivered", "flow", in.flow.Name, "error", err)
			}
		}
		done = done && record.Told
	}
	return done
}

// tryAlert makes one try at an incident's alert. Afterwards the incident is told, or has the time of its next try.
func (in *Incidents) tryAlert(ctx context.Context, key string) error {
	record := in.known[key]
	var err error
	if in.flow.Alert != nil {
		alert := delivery.Alert{
			Outlet:    in.flow.Alert,
			Message:   in.message(key),
			Sites:     in.engine.Send.Sites(),
			Connect:   connector.NewSink,
			Tries:     record.tries,
			Token:     record.Token,
			SaveToken: func(token string) error { return in.saveToken(ctx, key, token) },
		}
		err = alert.Send(ctx)
	}
	later, open := errors.AsType[*delivery.Later](err)
	if open {
		record.tries++
		record.nextTry = time.Now().Add(later.Delay)
		return errors.New(later.Cause)
	}
	record.Told = true
	return errors.Join(err, in.save(ctx, key))
}

// saveToken records the token of an alert's file, or withdraws it if the token is empty.
func (in *Incidents) saveToken(ctx context.Context, key, token string) error {
	record := in.known[key]
	previous := record.Token
	record.Token = token
	err := in.save(ctx, key)
	switch {
	case err == nil:
		return nil
	case token == "":
		// The store may still have the token, so its file must stay and be the one that is published.
		record.Token = previous
	case in.mayBeAboutStore(key):
		// The token is kept in memory only, since the alert must not wait for the store.
		return nil
	}
	return fmt.Errorf("recording the alert's file: %w", err)
}

// message makes an incident's alert. Where a template asks for a document, it gets the flow's name and the kind of
// incident, which is the first word of the key.
func (in *Incidents) message(key string) *connector.Message {
	record := in.known[key]
	kind, _, _ := strings.Cut(key, "-")
	id := in.flow.Name + "-" + kind + "-" + record.ID[:8]
	m := &connector.Message{
		ID:          record.ID,
		Names:       []string{id + "-alert.txt"},
		Subject:     record.Subject,
		ContentType: "text/plain; charset=utf-8",
		Topic:       document.Slug(in.flow.Name) + ".alert." + kind + ".-.-",
		Variables:   flow.Variables{Flow: in.flow.Name, Document: id, Name: kind, Number: 1, Time: record.Began},
		Body:        connector.Body{Bytes: []byte(record.Subject + "\n\n" + record.Text + "\n")},
	}
	name := in.flow.Alert.Name
	if name.Given() {
		m.Names = append([]string{connector.FileName(name, &m.Variables)}, m.Names...)
	}
	return m
}
