package document

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/tranche/internal/process/metrics"
	"example.com/tranche/internal/store"
)

// Submission is a document on its way into the store.
type Submission struct {
	Flow *Flow
	// Name is what the sender called it, without a folder.
	Name    string
	Content io.Reader
	Queue   string
	// Origin names the arrival. Submitting it again gives the same document, whatever Again and the flow say.
	Origin string
	// Fanout overrides the flow's.
	Fanout string
	// Again makes a new document even of content that the flow has seen.
	Again bool
	// Replaces is a document that sent nothing, in whose place this one is to run unless another already does.
	Replaces *Document
	// Stored, if set, is called once the content is safe and before it is a document. Its error undoes the submission.
	Stored func(context.Context) error
	// HeadStart splits the document while it is being stored.
	HeadStart bool
	// Poll is given for what a poll of a database found.
	Poll *Poll
	// Trial, if it is of the same content and flow, spares the split. The submission takes it over.
	Trial *Trial
}

// Submit stores a document. If the flow has had the same content, it returns that document and fresh is false.
// Content that was refused is no duplicate: nothing of it was sent, and the flow may have been corrected since.
func (e *Engine) Submit(ctx context.Context, s Submission) (d *Document, fresh bool, err error) {
	manifest := Manifest{
		Name: strings.ToValidUTF8(s.Name, "?"), Flow: s.Flow.Name, Payloads: "payloads/" + rand.Text(), Submitted: time.Now().UTC(),
		Queue: s.Queue, Fanout: cmp.Or(s.Fanout, s.Flow.Fanout), Keep: s.Flow.Keep, Revision: s.Flow.revision, Origin: s.Origin,
	}
	if s.Trial != nil {
		manifest.Payloads = s.Trial.payloads
	}
	drop := func() error { return e.Store.Delete(context.WithoutCancel(ctx), manifest.Payloads) }
	err = e.ingest(ctx, s, &manifest)
	if err == nil {
		err = errors.Join(e.storeFlow(ctx, s.Flow), store.Put(ctx, e.Store, ownerName(manifest.Payloads), []byte(manifest.Identity)))
	}
	if err == nil && s.Stored != nil {
		err = s.Stored(ctx)
	}
	if err != nil {
		return nil, false, errors.Join(err, drop())
	}
	if s.Poll != nil {
		d, err = e.submitPoll(ctx, s.Poll, manifest, drop)
		return d, err == nil, err
	}
	// From here the document may exist, so an interruption must not leave it half registered.
	ctx = context.WithoutCancel(ctx)
	if plan := s.Flow.revision.Plan; slices.ContainsFunc(plan.Outputs(), plan.Ordered) && !s.Flow.Exclusive() {
		// A long upload must not get ahead of one that began later and is already sending.
		e.arrivals.Lock()
		defer e.arrivals.Unlock()
		manifest.Submitted = time.Now().UTC()
	}
	d, err = e.claim(ctx, manifest, s.anew(manifest.Identity))
	if err != nil {
		return nil, false, err
	}
	if d.Payloads != manifest.Payloads {
		if s.Flow.Exclusive() {
			err = d.supersede(ctx) // a crash may have come between the claim and this
		}
		return d, false, errors.Join(err, d.restoreFrom(ctx, s.Flow, manifest.Payloads), drop())
	}
	if s.Flow.Exclusive() {
		err = d.supersede(ctx)
	}
	if err != nil {
		return nil, false, err
	}
	d.countSubmitted()
	return d, true, d.markOpen(ctx)
}

func (d *Document) countSubmitted() {
	metrics.Submitted.WithLabelValues(d.Flow).Inc()
	metrics.Bytes.WithLabelValues(d.Flow).Add(float64(d.Size))
}

// anew tells, from the number of occurrences that the content has, whether the submission is to be a further one.
func (s Submission) anew(identity string) func(occurrences int) bool {
	return func(occurrences int) bool {
		if s.Replaces != nil {
			return s.Replaces.Identity == identity && s.Replaces.Occurrence == occurrences
		}
		return s.Again || s.Flow.Exclusive()
	}
}

// claim makes the manifest the next occurrence of its content, or returns the latest occurrence if that will do.
func (e *Engine) claim(ctx context.Context, manifest Manifest, anew func(occurrences int) bool) (*Document, error) {
	folder := "identities/" + manifest.Identity + "/"
	for {
		taken, err := e.Store.Children(ctx, folder)
		if err != nil {
			return nil, err
		}
		if len(taken) > 0 && !anew(len(taken)) {
			if latest, refused, err := e.occurrence(ctx, manifest.Identity, len(taken)); err != nil || !refused {
				return latest, err
			}
		}
		if known, err := e.occurrenceFrom(ctx, manifest.Origin, manifest.Identity, len(taken)); known != nil || err != nil {
			return known, err
		}
		manifest.Occurrence = len(taken) + 1
		manifest.ID = stem(manifest.Name) + idEnding(manifest.Identity, manifest.Occurrence)
		if err := store.PutJSON(ctx, e.Store, claimName(manifest.Identity, manifest.Occurrence), manifest); errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		d, _, err := e.occurrence(ctx, manifest.Identity, manifest.Occurrence)
		return d, err
	}
}

// recentOccurrences bounds the search for a repeated arrival, since a feed may bring the same content for years.
const recentOccurrences = 32

// occurrenceFrom returns the recent occurrence that an arrival has already made, or nil.
func (e *Engine) occurrenceFrom(ctx context.Context, origin, identity string, taken int) (*Document, error) {
	for number := taken; origin != "" && number > max(taken-recentOccurrences, 0); number-- {
		if manifest, err := e.claimOf(ctx, identity, number); err != nil {
			return nil, err
		} else if manifest.Origin == origin {
			d, _, err := e.occurrence(ctx, identity, number)
			return d, err
		}
	}
	return nil, nil
}

// occurrence opens a claimed document, and finishes a registration that a crash cut short.
func (e *Engine) occurrence(ctx context.Context, identity string, number int) (d *Document, refused bool, err error) {
	manifest, err := e.claimOf(ctx, identity, number)
	if err != nil {
		return nil, false, err
	}
	return e.register(ctx, manifest)
}

func (e *Engine) register(ctx context.Context, manifest Manifest) (d *Document, refused bool, err error) {
	if err := store.FirstWins(store.PutJSON(ctx, e.Store, manifestName(manifest.ID), manifest)); err != nil {
		return nil, false, err
	}
	d, err = e.Document(ctx, manifest.ID)
	if err != nil {
		return nil, false, err
	}
	if d.Identity != manifest.Identity || d.Occurrence != manifest.Occurrence {
		return nil, false, errors.New("the id " + d.ID + " belongs to another document; submit this one with --again")
	}
	control, err := d.Control(ctx)
	if err == nil && control.Ack == 0 {
		err = d.markOpen(ctx)
	}
	return d, control.Refused, err
}

var notInID = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// Slug makes text fit for an id: a file name on any system, a word in a shell, a segment of a URL.
func Slug(text string) string {
	text = notInID.ReplaceAllString(text, "-")
	return strings.Trim(text[:min(len(text), 40)], "-")
}

func stem(name string) string {
	name = strings.TrimSuffix(name, ".gz")
	return cmp.Or(Slug(strings.TrimSuffix(name, path.Ext(name))), "document")
}
