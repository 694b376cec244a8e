package reconcile

import (
	"bufio"
	"cmp"
	"context"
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
	// By default a listing may have this many records beyond twice the file's, and this many pages beyond one for each
	// transaction. One that is longer is taken never to end.
	extraRecords = 20_000_000
	extraPages   = 100_000
	// maxEmptyPages is the number of empty pages in a row that end a listing, even if each names a further one.
	maxEmptyPages = 20
	// maxPageBytes bounds the keys and digests of one page, which stay in memory until the pages before it are read.
	maxPageBytes = 8 << 20
)

// lister reads a service's listing.
type lister struct {
	spec    *Settings
	client  *web.Client
	limiter *rate.Limiter
	// pausedUntil is the end of a pause that the service has asked for, in Unix nanoseconds.
	pausedUntil          atomic.Int64
	readers              sync.Pool
	maxRecords, maxPages int64

	shape     *shape
	variables *flow.Variables
	progress  func(records int64) error

	// first is the number of the first page, and size the page size to ask for. probePaging may correct both.
	first, size int64
	probed      bool
}

func newLister(spec *Settings, rows int64) (l *lister, err error) {
	l = &lister{
		spec: spec, limiter: rate.NewLimiter(cmp.Or(rate.Limit(spec.Rate), rate.Inf), 1),
		maxRecords: cmp.Or(spec.MaxRecords, extraRecords+2*rows),
	}
	var next string
	pages := spec.Pages
	if pages != nil {
		next = pages.Next
		l.size = int64(pages.Limit)
		l.maxPages = cmp.Or(pages.Max, extraPages+rows)
		if pages.First != nil {
			l.first = int64(*pages.First)
		}
	}
	l.readers.New = func() any {
		return &replyReader{
			shape: l.shape, items: strings.TrimLeft(spec.Items, "/."), next: strings.TrimLeft(next, "/."), body: bufio.NewReaderSize(nil, replyBuffer),
		}
	}
	if spec.saved != "" {
		return l, nil
	}
	given := spec.HTTP
	settings := given
	settings.Headers = map[string]flow.Template{"Accept": {Segments: []flow.Segment{{Text: "application/json, */*;q=0.5"}}}}
	for name := range given.Headers {
		delete(settings.Headers, http.CanonicalHeaderKey(name))
	}
	maps.Copy(settings.Headers, given.Headers)
	l.client, err = web.NewClient(&settings, spec.Timeout, spec.Concurrency)
	return l, err
}

func (l *lister) close() error {
	if l.client == nil {
		return nil
	}
	return l.client.Close()
}

// listing sums up one reading of all pages, so that a second reading can be compared with it.
type listing struct {
	records, keyless int64
	// keys is a hash of all keys in order.
	keys uint64
	// pages is keyed by page number or offset. It is empty for a listing that uses cursors or links.
	pages map[int64]pageHashes
}

// pageHashes lets a second reading recognise an unchanged page without parsing it.
type pageHashes struct {
	fingerprint
	body uint64
}

// read puts the key and digest of every listed record into a spill.
func (l *lister) read(ctx context.Context, into *spill) (*listing, error) {
	if l.spec.saved != "" {
		return l.readSaved(into)
	}
	if l.spec.Pages == nil {
		return l.readWhole(ctx, into)
	}
	if err := l.probePaging(ctx); err != nil {
		return nil, err
	}
	return l.walk(ctx, l.page, func(p *hashedPage) error { return into.add(&p.entries) })
}

// count reports progress, and stops a listing that has too many records.
func (l *lister) count(records int64) error {
	if records > l.maxRecords {
		return stop("the listing has not ended after %d records; if it really has more, raise reconcile.max_records", l.maxRecords)
	}
	return l.progress(records)
}

// readWhole reads a listing that has no pages. The one reply may be of any size, so it is spilled as it arrives.
func (l *lister) readWhole(ctx context.Context, into *spill) (*listing, error) {
	var p page
	err := l.fetch(ctx, position{}, func(reply *http.Response, from *url.URL) error {
		if err := into.reset(); err != nil {
			return finalError{err}
		}
		p = page{}
		return l.parse(reply, from, reply.Body, &p, func(p *page) error {
			err := into.addIfFull(&p.entries)
			if err == nil && (p.records%4096 == 0 || p.records > l.maxRecords) {
				err = l.count(p.records)
			}
			if err != nil {
				return finalError{err}
			}
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	if p.moreHint != "" {
		return nil, stop("the reply is only a first page, going by %s; add reconcile.pages", p.moreHint)
	}
	return &listing{records: p.records, keyless: p.keyless}, into.add(&p.entries)
}

// hashedPage is a page with the hash of its bytes.
type hashedPage struct {
	page
	body uint64
}

// page fetches and parses the page at a position.
func (l *lister) page(ctx context.Context, at position) (*hashedPage, error) {
	p := &hashedPage{}
	return p, l.fetch(ctx, at, func(reply *http.Response, from *url.URL) error {
		hash := xxhash.New()
		p.page = page{entries: make(batch, 0, 24*min(l.size, 2000))}
		err := l.parse(reply, from, io.TeeReader(reply.Body, hash), &p.page, func(p *page) error {
			if len(p.entries) > maxPageBytes || p.records > maxPageBytes {
				return finalError{stop("%s is past the limit of %d MiB of keys after %d records; ask for fewer with pages.size and pages.limit, "+
					"or remove pages if the service has none", l.title(at), maxPageBytes>>20, p.records)}
			}
			return nil
		})
		p.body = hash.Sum64()
		return err
	})
}

// probePaging finds out whether a service numbers its pages from 0 or from 1, and whether it caps their size. A wrong
// guess at either would pass over records without a sign.
func (l *lister) probePaging(ctx context.Context) error {
	pages := l.spec.Pages
	if l.probed || pages.Number == "" {
		return nil
	}
	l.probed = true
	first, err := l.page(ctx, position{count: l.first})
	refused := isRefused(err)
	if pages.First == nil && (err == nil || refused) {
		// A service that counts from 1 refuses page 0, has nothing there, or takes it for page 1.
		one, oneErr := l.page(ctx, position{count: 1})
		if refused || first.records == 0 || oneErr == nil && one.fingerprint == first.fingerprint {
			l.first = 1
			first = one
			err = oneErr
		} else if !isRefused(oneErr) {
			err = oneErr
		}
	}
	if err != nil || pages.Size == "" || first.records == 0 || first.records >= l.size {
		return err
	}
	// The page is shorter than asked for. Some services cap a page and yet begin the next one where the requested size
	// would put it, which skips records. Asking for exactly the cap avoids that.
	l.size = first.records
	again, err := l.page(ctx, position{count: l.first})
	if isRefused(err) || err == nil && again.records != first.records {
		l.size = int64(pages.Limit)
		err = nil
	}
	return err
}

// walk visits the pages in order. The listing ends at an empty page, at one that names no next page, or when the
// service gives the last page again.
func (l *lister) walk(ctx context.Context, get func(context.Context, position) (*hashedPage, error), visit func(*hashedPage) error) (*listing, error) {
	pages := l.spec.Pages
	w := &prefetcher{ctx: ctx, get: get}
	defer w.drop()
	counted := pages.Number != "" || pages.Offset != ""
	seen := &listing{pages: map[int64]pageHashes{}}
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
			return nil, shiftedError(l.title(at) + " repeats an earlier page; check the names in reconcile.pages against the service's")
		}
		previous = p.fingerprint
		known[p.fingerprint] = true
		if counted {
			seen.pages[at.count] = pageHashes{p.fingerprint, p.body}
		}
		empties++
		if p.records > 0 {
			seen.records += p.records
			seen.keyless += p.keyless
			seen.keys = mix(seen.keys, p.keys)
			empties = 0
		}
		if err := cmp.Or(visit(p), l.count(seen.records)); err != nil {
			return nil, err
		}
		switch {
		case counted && p.records == 0, empties == maxEmptyPages, !counted && p.records == 0 && p.next == at.next:
			return seen, nil
		case !counted && p.next == "":
			if read == 1 && !p.nextNamed && p.moreHint != "" {
				return nil, stop("the first page has no %s, but goes on, going by %s; check reconcile.pages", pages.Next+pages.Header, p.moreHint)
			}
			return seen, nil
		case read > l.maxPages:
			return nil, stop("the listing has not ended after %d pages; if it really has more, raise reconcile.pages.max", l.maxPages)
		}
		step := int64(1)
		if pages.Offset != "" {
			step = p.records
		}
		// One more request is in flight after each page, but only one again if the last guess at the offsets was wrong.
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
func (l *lister) isPastEnd(ctx context.Context, repeat *hashedPage, pagesRead int64) (bool, error) {
	switch {
	case repeat.moreHint != "":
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
		if isRefused(err) {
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

// verify reads a listing again, and fails unless it has the same keys in the same order. One reading cannot show that a
// record has moved to a page that was already read, as happens when an earlier record is removed.
func (l *lister) verify(ctx context.Context, first *listing) error {
	// While pages have the same bytes as before, they need not be parsed. Once one differs, the others probably do
	// too, for example by a timestamp, and fetching each of them twice would be a waste.
	var bytesVary atomic.Bool
	get := func(ctx context.Context, at position) (*hashedPage, error) {
		before, known := first.pages[at.count]
		if !known || bytesVary.Load() {
			return l.page(ctx, at)
		}
		body, err := l.hashOfPage(ctx, at)
		if err != nil {
			return nil, err
		}
		if body == before.body {
			return &hashedPage{page: page{fingerprint: before.fingerprint}}, nil
		}
		bytesVary.Store(true)
		return l.page(ctx, at)
	}
	second, err := l.walk(ctx, get, func(*hashedPage) error { return nil })
	if err != nil {
		return err
	}
	if second.records != first.records || second.keys != first.keys {
		return shiftedError(fmt.Sprintf("a second reading had other keys, or another order (%d records, then %d); "+
			"run when nothing else writes there, or have the listing sorted by its key", first.records, second.records))
	}
	return nil
}

// hashOfPage fetches a page, and returns the hash of its bytes.
func (l *lister) hashOfPage(ctx context.Context, at position) (uint64, error) {
	hash := xxhash.New()
	err := l.fetch(ctx, at, func(reply *http.Response, _ *url.URL) error {
		hash.Reset()
		buffer := copyBuffers.Get().(*[32 << 10]byte)
		defer copyBuffers.Put(buffer)
		_, err := io.CopyBuffer(hash, reply.Body, buffer[:])
		return err
	})
	return hash.Sum64(), err
}

var copyBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}
