package connector

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"example.com/tranche/internal/flow"
)

const usualPollEvery = 10 * time.Second

// SourceTraits is what the core needs to know of a source's connector, in place of its name.
type SourceTraits struct {
	// Listens says that senders bring their documents, so that a worker serves the source and never polls it.
	Listens bool
	// PollEvery is the time between polls, unless the flow says otherwise.
	PollEvery time.Duration
	// Place identifies a FolderInbox, and is empty for any other source. Flows with the same place share their inbox.
	Place string
	// Local says that Place is a folder of this machine.
	Local bool
}

func backEndOfSource(s *flow.Source) backEnd {
	for _, b := range registry {
		if b.isSource(s) {
			return b
		}
	}
	return nil
}

// TraitsOfSource describes a source. One that is nil, or is no connector, has the usual traits.
func TraitsOfSource(s *flow.Source) SourceTraits {
	b := backEndOfSource(s)
	if b == nil {
		return SourceTraits{PollEvery: usualPollEvery}
	}
	return b.sourceTraits(s)
}

// NewSource returns the source's Inbox or Queue, on the terms of NewSink.
func NewSource(s *flow.Source) (Source, error) {
	b := backEndOfSource(s)
	if b == nil {
		return nil, s.At.Errorf("a connector is needed")
	}
	source, err := b.newSource(s)
	if err != nil {
		return nil, locate(err, s.At)
	}
	return source, nil
}

// sourceCheck has no keys. It refuses a connector that can only send, and keys that the connector would not heed.
type sourceCheck struct{}

var _ = flow.Extend[flow.Source, sourceCheck](flow.Order{})

func (sourceCheck) Check(_ *flow.Flow, s *flow.Source) error {
	faults := []error{checkFolderKeys(s)}
	for _, b := range registry {
		if b.isSource(s) {
			faults = append(faults, b.checkSource(s))
		}
	}
	return errors.Join(faults...)
}

func (r *Registered[S]) isSource(s *flow.Source) bool { return r.OfSource(s) != nil }

func (r *Registered[S]) checkSource(s *flow.Source) error {
	if r.definition.NewSource == nil && !r.definition.Listens {
		return s.At.Errorf("%s cannot be a source", r.definition.Key)
	}
	return nil
}

func (r *Registered[S]) newSource(s *flow.Source) (Source, error) {
	if r.definition.NewSource == nil {
		return nil, fmt.Errorf("%s cannot be polled", r.definition.Key)
	}
	return r.definition.NewSource(r.OfSource(s), s)
}

func (r *Registered[S]) sourceTraits(s *flow.Source) SourceTraits {
	d := &r.definition
	traits := SourceTraits{Listens: d.Listens, PollEvery: cmp.Or(d.PollEvery, usualPollEvery)}
	if d.Folders {
		traits.Local = d.LocalFolder != nil
		traits.Place = plainPlace(d.Place(r.OfSource(s)), traits.Local)
	}
	return traits
}
