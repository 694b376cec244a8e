package delivery

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/store"
)

// Sites keeps files from going to the wrong disk when a network share goes away. It remembers which folder, its site,
// one document began to write to at each address. For all documents together it remembers the file system that each
// folder was on. So a folder that is missing is waited for, and is not made anew under the empty mount point. Sites is
// safe for concurrent use.
type Sites struct {
	Store    store.Store
	Document string
	// Folder is where the document's own records are in the store.
	Folder string
	// IsOpen reports whether another document is unfinished.
	IsOpen func(ctx context.Context, document string) (bool, error)
	// HasEnded reports whether the document has been acknowledged as partial or complete. It is needed if Document is set.
	HasEnded func(ctx context.Context) (bool, error)

	// bindings maps the hash of an address to its *binding.
	bindings sync.Map
}

// documentSite is the folder that a document writes to.
type documentSite struct {
	connector.Site
	// Round is the round in which the folder was found. A replay of a document that has ended may use a new folder of
	// that name, unless Missed is set.
	Round int `json:",omitempty"`
	// Missed means that the folder has been away while the document was writing to it.
	Missed bool `json:",omitempty"`
}

// sharedSite is the folder that any document last wrote to.
type sharedSite struct {
	connector.Site
	// MissedBy is a document that has waited for the folder. While it is unfinished, no other document makes the folder
	// anew.
	MissedBy string `json:",omitempty"`
}

// binding ties a document to the folder at one address.
type binding struct {
	*Sites
	// These are the names in the store of the documentSite and the sharedSite.
	ownName, sharedName string

	mutex  sync.Mutex
	cached *documentSite
}

func (s *Sites) binding(place string) *binding {
	hash := fmt.Sprintf("%.12x", sha256.Sum256([]byte(place)))
	b, _ := s.bindings.LoadOrStore(hash, &binding{Sites: s, ownName: s.Folder + "/" + hash, sharedName: "sites/" + hash})
	return b.(*binding)
}

// Find returns the folder at an address for work that belongs to no document, and makes the folder if it is missing. It
// fails with connector.ErrAway while the folder's file system is not mounted, or while a document waits for the folder.
func (s *Sites) Find(ctx context.Context, place string, folder connector.Locator) (connector.Site, error) {
	return s.binding(place).site(ctx, siteQuery{sink: folder, unbound: true, inFlight: func() bool { return false }}, true)
}

// siteQuery is what an attempt knows when it asks for its folder.
type siteQuery struct {
	sink  connector.Locator
	round int
	// unbound is set for acknowledgements and alerts. Each of them goes to the folder that is there when it is sent.
	unbound bool
	// inFlight reports whether some file was about to appear, in which case a missing folder is not made.
	inFlight func() bool
}

// site returns the folder to write to. It may answer from memory without looking at the folder, unless fresh is set.
func (b *binding) site(ctx context.Context, q siteQuery, fresh bool) (connector.Site, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if q.unbound {
		return b.find(ctx, q)
	}
	if !fresh && b.cached != nil && b.cached.Round >= q.round {
		return b.cached.Site, nil
	}
	own, found, err := b.readOwn(ctx, q)
	if err != nil {
		return connector.Site{}, err
	}
	next := documentSite{Round: max(own.Round, q.round), Missed: own.Missed}
	bound := found && (own.Round >= q.round || own.Missed)
	if found && !bound {
		// A reset of a running child also begins a round, while the other children still write to the folder.
		ended, err := b.HasEnded(ctx)
		if err != nil {
			return connector.Site{}, ownError{err}
		}
		bound = !ended
	}
	if bound {
		next.Site, err = b.revisit(ctx, q, own)
	} else {
		next.Site, err = b.find(ctx, q)
	}
	if err != nil {
		return connector.Site{}, err
	}
	if !found || next != own {
		if err := writeSite(ctx, b.Store, b.ownName, next); err != nil {
			return connector.Site{}, err
		}
	}
	b.cached = &next
	return next.Site, nil
}

// readOwn returns the folder that the document began in. If that record is damaged, it returns the folder that any
// document last wrote to, so that a missing folder is still waited for.
func (b *binding) readOwn(ctx context.Context, q siteQuery) (own documentSite, found bool, err error) {
	own, found, err = readSite[documentSite](ctx, b.Store, b.ownName)
	if found || err != nil {
		return own, found, err
	}
	damaged, err := b.Store.Exists(ctx, b.ownName)
	if err != nil {
		return own, false, ownError{err}
	}
	if !damaged {
		return own, false, nil
	}
	shared, found, err := readSite[sharedSite](ctx, b.Store, b.sharedName)
	return documentSite{Site: shared.Site, Round: q.round}, found, err
}

// find returns the folder for a document that has none yet, and makes it where that is safe.
func (b *binding) find(ctx context.Context, q siteQuery) (connector.Site, error) {
	shared, _, err := readSite[sharedSite](ctx, b.Store, b.sharedName)
	if err != nil {
		return connector.Site{}, err
	}
	missed := false
	if shared.MissedBy != "" {
		missed, err = b.IsOpen(ctx, shared.MissedBy)
		if err != nil {
			return connector.Site{}, ownError{err}
		}
	}
	known := connector.Site{Mount: shared.Mount}
	if missed {
		known = shared.Site
	}
	site, err := q.sink.Locate(ctx, known, !missed && !q.inFlight())
	if errors.Is(err, connector.ErrAway) && !missed {
		shared.Absences++
		return connector.Site{}, cmp.Or(writeSite(ctx, b.Store, b.sharedName, shared), err)
	}
	if err != nil {
		return connector.Site{}, err
	}
	return b.share(ctx, shared, site)
}

// revisit returns the folder that the document began in, or the one that a person has put in its place.
func (b *binding) revisit(ctx context.Context, q siteQuery, own documentSite) (connector.Site, error) {
	shared, _, err := readSite[sharedSite](ctx, b.Store, b.sharedName)
	if err != nil {
		return connector.Site{}, err
	}
	site, err := q.sink.Locate(ctx, own.Site, false)
	if errors.Is(err, connector.ErrAway) {
		return connector.Site{}, cmp.Or(b.noteAbsence(ctx, shared, own), err)
	}
	if err != nil {
		return connector.Site{}, err
	}
	return b.share(ctx, shared, site)
}

// noteAbsence records that the document is waiting for its folder, so that no other document makes the folder anew.
func (b *binding) noteAbsence(ctx context.Context, shared sharedSite, own documentSite) error {
	b.cached = nil
	if own.Missed && shared.MissedBy == b.Document {
		return nil
	}
	next := sharedSite{Site: own.Site, MissedBy: b.Document}
	next.Absences = shared.Absences + 1
	if err := writeSite(ctx, b.Store, b.sharedName, next); err != nil {
		return err
	}
	own.Missed = true
	return writeSite(ctx, b.Store, b.ownName, own)
}

// share records the folder that was found for other documents, and returns it with the count of its absences.
func (b *binding) share(ctx context.Context, shared sharedSite, site connector.Site) (connector.Site, error) {
	site.Absences = shared.Absences
	if site.Made {
		site.Absences++
		site.Made = false
	}
	next := sharedSite{Site: site}
	if next == shared {
		return site, nil
	}
	return site, writeSite(ctx, b.Store, b.sharedName, next)
}

// readSite treats a damaged record as a missing one, because it can be made again by looking at the folder.
func readSite[T any](ctx context.Context, s store.Store, name string) (record T, found bool, err error) {
	record, err = store.ReadJSON[T](ctx, s, name)
	_, damaged := errors.AsType[*store.Damage](err)
	if damaged || errors.Is(err, fs.ErrNotExist) {
		var none T
		return none, false, nil
	}
	if err != nil {
		return record, false, ownError{fmt.Errorf("reading where the target's folder was: %w", err)}
	}
	return record, true, nil
}

func writeSite[T any](ctx context.Context, s store.Store, name string, record T) error {
	if err := store.ReplaceJSON(ctx, s, name, record); err != nil {
		return ownError{fmt.Errorf("recording where the target's folder is: %w", err)}
	}
	return nil
}
