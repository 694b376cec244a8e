package reconcile

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/time/rate"

	web "example.com/tranche/internal/connector/http"
	"example.com/tranche/internal/flow"
)

const (
	spareRecords = 20_000_000
	sparePages   = 100_000
	// mostEmptyPages ends a listing whose empty pages all name a further one.
	mostEmptyPages = 20
	// mostPageBytes bounds the keys and digests of one page, which wait in memory for their turn.
	mostPageBytes = 8 << 20
)

// lister reads a service's listing.
type lister struct {
	spec                   *flow.Reconcile
	client                 *web.Client
	limiter                *rate.Limiter
	quietUntil             atomic.Int64
	readers                sync.Pool
	mostRecords, mostPages int64

	shape     *shape
	variables *flow.Variables
	progress  func(records int64) error

	// first and size are what sound has found.
	first, size int64
	sounded     bool
}

func newLister(spec *flow.Reconcile, rows int64) (l *lister, err error) {
	l = &lister{
		spec: spec, limiter: rate.NewLimiter(cmp.Or(rate.Limit(spec.Rate), rate.Inf), 1),
		mostRecords: cmp.Or(spec.MaxRecords, spareRecords+2*rows),
	}
	var next string
	if pages := spec.Pages; pages != nil {
		next = pages.Next
		l.size = int64(pages.Limit)
		l.mostPages = cmp.Or(pages.Max, sparePages+rows)
		if pages.First != nil {
			l.first = int64(*pages.First)
		}
	}
	l.readers.New = func() any {
		return &replyReader{
			shape: l.shape, items: strings.TrimLeft(spec.Items, "/."), next: strings.TrimLeft(next, "/."), body: bufio.NewReaderSize(nil, replyBuffer),
		}
	}
	settings := spec.HTTP
	settings.Headers = map[string]flow.Template{"Accept": {Segments: []flow.Segment{{Text: "application/json, */*;q=0.5"}}}}
	for name := range spec.HTTP.Headers {
		delete(settings.Headers, http.CanonicalHeaderKey(name))
	}
	maps.Copy(settings.Headers, spec.HTTP.Headers)
	l.client, err = web.NewClient(&settings, spec.Timeout, spec.Concurrency)
	return l, err
}

// listing is what one reading saw.
type listing struct {
	records, keyless int64
	// keys is a hash of all keys in order.
	keys uint64
	// pages are by number or offset, where those are the paging.
	pages map[int64]pageNote
}

// pageNote lets a second reading know a page by its bytes.
type pageNote struct {
	fingerprint
	body uint64
}

// read puts the key and digest of every listed record into a spill.
func (l *lister) read(ctx context.Context, into *spill) (*listing, error) {
	if l.spec.Pages == nil {
		return l.readWhole(ctx, into)
	}
	if err := l.sound(ctx); err != nil {
		return nil, err
	}
	return l.walk(ctx, l.page, func(p *notedPage) error { return into.add(&p.entries) })
}

// count reports progress, and stops a listing that has too many records.
func (l *lister) count(records int64) error {
	if records > l.mostRecords {
		return stop("the listing has not ended after %d records; if it really has more, raise reconcile.max_records", l.mostRecords)
	}
	return l.progress(records)
}

func (l *lister) readWhole(ctx context.Context, into *spill) (*listing, error) {
	var p page
	err := l.fetch(ctx, position{}, func(reply *http.Response, from *url.URL) error {
		if err := into.reset(); err != nil {
			return finalError{err}
		}
		p = page{}
		return l.parse(reply, from, reply.Body, &p, func(p *page) error {
			err := into.addIfFull(&p.entries)
			if err == nil && (p.records%4096 == 0 || p.records > l.mostRecords) {
				err = l.count(p.records)
			}
			if err != nil {
				return finalError{err}
			}
			return nil
		})
	})
	if err == nil && p.clue != "" {
		err = stop("the reply is only a first page, going by %s; add reconcile.pages", p.clue)
	}
	return &listing{records: p.records, keyless: p.keyless}, cmp.Or(err, into.add(&p.entries))
}

// notedPage is a page with the hash of its bytes.
type notedPage struct {
	page
	body uint64
}

func (l *lister) page(ctx context.Context, at position) (*notedPage, error) {
	p := &notedPage{}
	return p, l.fetch(ctx, at, func(reply *http.Response, from *url.URL) error {
		hash := xxhash.New()
		p.page = page{entries: make(batch, 0, 24*min(l.size, 2000))}
		err := l.parse(reply, from, io.TeeReader(reply.Body, hash), &p.page, func(p *page) error {
			if len(p.entries) > mostPageBytes || p.records > mostPageBytes {
				return finalError{stop("%s is past the limit of %d MiB of keys after %d records; ask for fewer with pages.size and pages.limit, "+
					"or remove pages if the service has none", l.title(at), mostPageBytes>>20, p.records)}
			}
			return nil
		})
		p.body = hash.Sum64()
		return err
	})
}

// sound finds out how a service numbers its pages, since a wrong guess would pass over records without a sign.
func (l *lister) sound(ctx context.Context) error {
	pages := l.spec.Pages
	if l.sounded || pages.Number == "" {
		return nil
	}
	l.sounded = true
	first, err := l.page(ctx, position{count: l.first})
	if _, refused := errors.AsType[refusedError](err); pages.First == nil && (err == nil || refused) {
		// A service that counts from 1 refuses page 0, has nothing there, or takes it for page 1.
		one, oneErr := l.page(ctx, position{count: 1})
		if refused || first.records == 0 || oneErr == nil && one.fingerprint == first.fingerprint {
			l.first = 1
			first = one
			err = oneErr
		} else if _, refused := errors.AsType[refusedError](oneErr); !refused {
			err = oneErr
		}
	}
	if err != nil || pages.Size == "" || first.records == 0 || first.records >= l.size {
		return err
	}
	// Some services cap a page and yet begin the next where the size asked for would put it. So ask for the cap.
	l.size = first.records
	again, err := l.page(ctx, position{count: l.first})
	if _, refused := errors.AsType[refusedError](err); refused || err == nil && again.records != first.records {
		l.size = int64(pages.Limit)
		err = nil
	}
	return err
}

// walk visits the pages in order, up to an empty one, one that names no next, or the last one again.
func (l *lister) walk(ctx context.Context, get func(context.Context, position) (*notedPage, error), visit func(*notedPage) error) (*listing, error) {
	pages := l.spec.Pages
	w := &window{ctx: ctx, get: get}
	defer w.drop()
	counted := pages.Number != "" || pages.Offset != ""
	seen := &listing{pages: map[int64]pageNote{}}
	known := map[fingerprint]bool{}
	at := position{count: l.first}
	stride := int64(1)
	inFlight := 1
	empties := 0
	if !counted {
		at.count = 1
	}
	var previous fingerprint
	for read := int64(1); ; read++ {
		p, err := w.take(at, stride, inFlight)
		if err != nil {
			return nil, err
		}
		if p.records > 0 && known[p.fingerprint] && p.keyless < p.records {
			if counted && p.fingerprint == previous {
				ended, err := l.isPastEnd(ctx, p, read)
				if err != nil || ended {
					return seen, err
				}
			}
			return nil, unsteady(l.title(at) + " repeats an earlier page; check the names in reconcile.pages against the service's")
		}
		previous = p.fingerprint
		known[p.fingerprint] = true
		if counted {
			seen.pages[at.count] = pageNote{p.fingerprint, p.body}
		}
		empties++
		if p.records > 0 {
			seen.records, seen.keyless, seen.keys, empties = seen.records+p.records, seen.keyless+p.keyless, mix(seen.keys, p.keys), 0
		}
		if err := cmp.Or(visit(p), l.count(seen.records)); err != nil {
			return nil, err
		}
		switch {
		case counted && p.records == 0, empties == mostEmptyPages, !counted && p.records == 0 && p.next == at.next:
			return seen, nil
		case !counted && p.next == "":
			if read == 1 && !p.nextNamed && p.clue != "" {
				return nil, stop("the first page has no %s, but goes on, going by %s; check reconcile.pages", pages.Next+pages.Header, p.clue)
			}
			return seen, nil
		case read > l.mostPages:
			return nil, stop("the listing has not ended after %d pages; if it really has more, raise reconcile.pages.max", l.mostPages)
		}
		step := int64(1)
		if pages.Offset != "" {
			step = p.records
		}
		// The window opens a page at a time, and shuts when the guess at the next offsets was wrong.
		inFlight = min(inFlight+1, l.spec.Concurrency)
		if step != stride || !counted {
			inFlight = 1
		}
		at = position{count: at.count + step, next: p.next}
		stride = step
	}
}

// isPastEnd judges a page that repeats the one before it. Some services answer each page past the end with the last,
// but one that ignores the paging parameter repeats a page too, and taking that for the end would hide records.
func (l *lister) isPastEnd(ctx context.Context, repeat *notedPage, pagesRead int64) (bool, error) {
	switch {
	case repeat.clue != "":
		return false, nil // the service says that there is more
	case pagesRead > 2:
		return true, nil // earlier pages differed, so the parameter works
	case l.spec.Pages.Size == "":
		return false, nil
	case repeat.records == 1:
		return l.spec.Pages.Limit > 1, nil // more were asked for
	}
	// The listing seems to be one page. If the parameter works, then pages of one record differ.
	different := map[fingerprint]bool{}
	for count := max(l.first-1, 0); count <= l.first+1; count++ {
		p, err := l.page(ctx, position{count: count, size: 1})
		if _, refused := errors.AsType[refusedError](err); refused {
			continue
		}
		if err != nil {
			return false, err
		}
		if p.records > 0 {
			different[p.fingerprint] = true
		}
	}
	return len(different) > 1, nil
}

// verify reads a listing again, and fails unless it has the same keys. A record that moved to a page already read, as
// when one before it was removed, leaves no trace in one reading.
func (l *lister) verify(ctx context.Context, first *listing) error {
	var varies atomic.Bool // replies differ in more than their keys, so their bytes prove nothing
	second, err := l.walk(ctx, func(ctx context.Context, at position) (*notedPage, error) {
		if note, ok := first.pages[at.count]; ok && !varies.Load() {
			hash := xxhash.New()
			err := l.fetch(ctx, at, func(reply *http.Response, _ *url.URL) error {
				hash.Reset()
				buffer := copyBuffers.Get().(*[32 << 10]byte)
				defer copyBuffers.Put(buffer)
				_, err := io.CopyBuffer(hash, reply.Body, buffer[:])
				return err
			})
			if err != nil || hash.Sum64() == note.body {
				return &notedPage{page: page{fingerprint: note.fingerprint}}, err
			}
			varies.Store(true)
		}
		return l.page(ctx, at)
	}, func(*notedPage) error { return nil })
	if err == nil && (second.records != first.records || second.keys != first.keys) {
		return unsteady(fmt.Sprintf("a second reading had other keys, or another order (%d records, then %d); "+
			"run when nothing else writes there, or have the listing sorted by its key", first.records, second.records))
	}
	return err
}

var copyBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}
