// Package intake stores what arrives and makes it a document. It is where duplicates are found: see duplicates.go.
//
// It promises that a submission either leaves a whole document or none, that one which a crash cut short is finished by
// the next with the same content, and that one arrival makes one document however often it is submitted.
package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/process/metrics"
	"example.com/tranche/internal/step/mend"
	"example.com/tranche/internal/store"
)

// Step takes submissions. It is safe for concurrent use.
type Step struct {
	Documents *document.Catalog
	Flows     *flows.Cache
	// Mend restores a damaged document from a duplicate of it.
	Mend *mend.Step

	// arrivals lets the documents of ordered flows join their queue one at a time.
	arrivals sync.Mutex
}

// Submission is a document on its way into the store.
type Submission struct {
	Flow *flows.Flow
	// Name is what the sender called it, without a folder.
	Name    string
	Content io.Reader
	Queue   string
	// Folder is the subfolder of the inbox that it came in, or empty.
	Folder string
	// Origin names the arrival. Submitting it again gives the same document, whatever Again and the flow say.
	Origin string
	// Fanout overrides the flow's.
	Fanout string
	// Again makes a new document even of content that the flow has seen.
	Again bool
	// Corrects names the document or the transaction that this one corrects, if a person has said so.
	Corrects string
	// Replaces is a document that sent nothing, in whose place this one is to run unless another already does.
	Replaces *document.Document
	// Stored, if set, is called once the content is safe and before it is a document. Its error undoes the submission.
	Stored func(context.Context) error
	// HeadStart splits the document while it is being stored.
	HeadStart bool
	// Payloads, if set, is a folder that has the index of the same content and flow. The submission takes it over.
	Payloads document.Payloads
}

// Submit stores a document. If the flow has had the same content, it returns that document and fresh is false.
// Content that was refused is no duplicate: nothing of it was sent, and the flow may have been corrected since.
func (s *Step) Submit(ctx context.Context, submission Submission) (d *document.Document, fresh bool, err error) {
	manifest, err := s.storeContent(ctx, submission, false)
	if err != nil {
		return nil, false, err
	}
	// From here the document may exist, so an interruption must not leave it half registered.
	ctx = context.WithoutCancel(ctx)
	f := submission.Flow
	plan := &f.Revision.Plan
	if slices.ContainsFunc(plan.Outputs(), plan.Ordered) && !f.Exclusive() {
		// A long upload must not get ahead of one that began later and is already sending.
		s.arrivals.Lock()
		defer s.arrivals.Unlock()
		manifest.Submitted = time.Now().UTC()
	}
	d, err = s.claim(ctx, submission, manifest)
	if err != nil {
		return nil, false, err
	}
	if f.Exclusive() {
		// A duplicate does this too, since a crash may have come between its claim and this.
		err = d.Supersede(ctx)
	}
	if d.Payloads != manifest.Payloads {
		return d, false, errors.Join(err, s.Mend.RestoreFrom(ctx, d, f, manifest.Payloads), s.Drop(ctx, manifest.Payloads))
	}
	if err != nil {
		return nil, false, err
	}
	Count(d)
	return d, true, d.MarkOpen(ctx)
}

// StoreUnique is the first half of Submit, for a source that numbers its documents itself and has no duplicates. The
// manifest has an identity of its own, so that its idempotency keys do not repeat even if the store is lost. The caller
// passes it to Register, or its payloads to Drop.
func (s *Step) StoreUnique(ctx context.Context, submission Submission) (document.Manifest, error) {
	manifest, err := s.storeContent(ctx, submission, true)
	if err != nil {
		return document.Manifest{}, err
	}
	manifest.ID = stem(manifest.Name) + "-" + manifest.Identity[:12]
	manifest.Occurrence = 1
	return manifest, nil
}

// storeContent stores the input and the flow, and returns a manifest that has no id yet.
func (s *Step) storeContent(ctx context.Context, submission Submission, unique bool) (document.Manifest, error) {
	f := submission.Flow
	manifest := document.Manifest{
		Name:      strings.ToValidUTF8(submission.Name, "?"),
		Flow:      f.Name,
		Folder:    submission.Folder,
		Payloads:  cmp.Or(submission.Payloads, document.NewPayloads()),
		Submitted: time.Now().UTC(),
		Queue:     submission.Queue,
		Fanout:    cmp.Or(submission.Fanout, f.Fanout),
		Keep:      f.Keep,
		Revision:  f.Revision,
		PackLimit: input.PackLimit(&f.Revision.Plan),
		Origin:    submission.Origin,
		Corrects:  submission.Corrects,
	}
	if err := s.fill(ctx, submission, &manifest, unique); err != nil {
		return document.Manifest{}, errors.Join(err, s.Drop(ctx, manifest.Payloads))
	}
	return manifest, nil
}

func (s *Step) fill(ctx context.Context, submission Submission, manifest *document.Manifest, unique bool) error {
	if err := s.ingest(ctx, submission, manifest); err != nil {
		return err
	}
	if unique {
		manifest.Identity = document.Hash(manifest.Identity, string(manifest.Payloads))
	}
	if err := s.Flows.Save(ctx, submission.Flow); err != nil {
		return err
	}
	if err := store.Put(ctx, s.Documents.Store, manifest.Payloads.Owner(), []byte(manifest.Identity)); err != nil {
		return fmt.Errorf("storing the identity of %s: %w", manifest.Name, err)
	}
	if submission.Stored == nil {
		return nil
	}
	return submission.Stored(ctx)
}

// Drop removes payloads that will not become a document.
func (s *Step) Drop(ctx context.Context, payloads document.Payloads) error {
	return s.Documents.Store.Delete(context.WithoutCancel(ctx), string(payloads))
}

// Register makes a submitted manifest a document that workers find. It can be repeated, to finish a registration that a
// crash cut short.
func (s *Step) Register(ctx context.Context, manifest document.Manifest) (*document.Document, document.State, error) {
	d, err := s.Documents.Add(ctx, manifest)
	if err != nil {
		return nil, document.State{}, err
	}
	if d.Identity != manifest.Identity || d.Occurrence != manifest.Occurrence {
		return nil, document.State{}, errors.New("the id " + d.ID + " belongs to another document; submit this one with --again")
	}
	state, err := d.State(ctx)
	if err != nil {
		return nil, document.State{}, err
	}
	if state.Ack > 0 {
		return d, state, nil
	}
	return d, state, d.MarkOpen(ctx)
}

// Count adds a new document to the metrics.
func Count(d *document.Document) {
	metrics.Submitted.WithLabelValues(d.Flow).Inc()
	metrics.Bytes.WithLabelValues(d.Flow).Add(float64(d.Size))
}

// stem is what a document's id begins with.
func stem(name string) string {
	name = strings.TrimSuffix(name, ".gz")
	return cmp.Or(document.Slug(strings.TrimSuffix(name, path.Ext(name))), "document")
}
