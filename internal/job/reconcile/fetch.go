package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/process/wait"
)

// position says which page to ask for.
type position struct {
	// count is the page's number or offset.
	count int64
	// next is the cursor or address that the page before gave.
	next string
	// size, if set, is asked for in place of the listing's page size.
	size int64
}

// address returns the URL of the page at a position.
func (l *lister) address(at position) (*url.URL, error) {
	u, err := l.client.URL(l.variables)
	pages := l.spec.Pages
	if err != nil || pages == nil {
		return u, err
	}
	if at.next != "" && pages.Cursor == "" {
		// parse has already made the address absolute.
		return url.Parse(at.next)
	}
	if at.next != "" {
		setParameter(u, pages.Cursor, at.next)
	}
	setParameter(u, pages.Number+pages.Offset, strconv.FormatInt(at.count, 10))
	setParameter(u, pages.Size, strconv.FormatInt(cmp.Or(at.size, l.size), 10))
	return u, nil
}

// setParameter sets one query parameter, and leaves the rest of the query as it was written. An empty name sets none.
func setParameter(u *url.URL, name, value string) {
	if name == "" {
		return
	}
	pairs := slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(pair string) bool {
		given, _, _ := strings.Cut(pair, "=")
		plain, _ := url.QueryUnescape(given)
		return pair == "" || plain == name
	})
	u.RawQuery = strings.Join(append(pairs, url.QueryEscape(name)+"="+url.QueryEscape(value)), "&")
}

// fetch requests one page and passes the reply to use. It tries again if either fails, until the attempts run out.
func (l *lister) fetch(ctx context.Context, at position, use func(*http.Response, *url.URL) error) error {
	u, err := l.address(at)
	for tries := 1; u != nil; tries++ {
		err = l.try(ctx, u, use)
		if err == nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		if final, ok := errors.AsType[finalError](err); ok {
			return final.error
		}
		if connector.IsRefused(err) {
			break
		}
		if tries == l.spec.Retry.Attempts {
			return stop("%s failed %d times: %v", l.title(at), tries, err)
		}
		pause := flow.Retry(l.spec.Retry).Backoff(tries)
		failure, ok := errors.AsType[*connector.Failure](err)
		if ok && failure.RetryAfter > 0 {
			pause = max(pause, failure.RetryAfter)
			l.pausedUntil.Store(time.Now().Add(failure.RetryAfter).UnixNano())
		}
		if err := wait.For(ctx, pause); err != nil {
			return err
		}
	}
	return refusedError{stop("%s: %v", l.title(at), err)}
}

// finalError is a fault on our side, or one that another try of the page cannot mend.
type finalError struct{ error }

// refusedError is the error of a page that the service will not give.
type refusedError struct{ error }

func (e refusedError) Unwrap() error { return e.error }

func isRefused(err error) bool {
	_, refused := errors.AsType[refusedError](err)
	return refused
}

func (l *lister) try(ctx context.Context, u *url.URL, use func(*http.Response, *url.URL) error) error {
	// A pause that the service asked for holds for all pages.
	if err := wait.For(ctx, time.Until(time.Unix(0, l.pausedUntil.Load()))); err != nil {
		return err
	}
	if err := l.limiter.Wait(ctx); err != nil {
		return err
	}
	reply, err := l.client.Fetch(ctx, u, l.variables)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Body.Close() }()
	return use(reply, u)
}

// title names a page in a message.
func (l *lister) title(at position) string {
	pages := l.spec.Pages
	switch {
	case pages == nil:
		return "the listing"
	case pages.Offset != "":
		return fmt.Sprintf("the listing's page at offset %d", at.count)
	default:
		return fmt.Sprintf("page %d of the listing", at.count)
	}
}

var (
	jsonLines = regexp.MustCompile(`(?i)ndjson|jsonl`)
	oneLink   = regexp.MustCompile(`<([^>]*)>((?:[^<"]|"[^"]*")*)`)
	relNext   = regexp.MustCompile(`(?i);\s*rel\s*=\s*(next\s*(;|,|$)|"([^"]*\s)?next(\s[^"]*)?")`)
)

// nextLink returns the address that a Link header gives for the next page, or "".
func nextLink(header http.Header) string {
	for _, link := range oneLink.FindAllStringSubmatch(strings.Join(header.Values("Link"), ","), -1) {
		if relNext.MatchString(link[2]) {
			return link[1]
		}
	}
	return ""
}

// parse reads a reply's body into a page, and finds the way to the next.
func (l *lister) parse(reply *http.Response, from *url.URL, body io.Reader, p *page, added func(*page) error) error {
	// A 404 gets here only if http.success lists it, for a service that answers so beyond its last page.
	if reply.StatusCode == http.StatusNoContent || reply.StatusCode == http.StatusNotFound {
		return nil
	}
	r := l.readers.Get().(*replyReader)
	defer l.readers.Put(r)
	r.added = added
	isLines := jsonLines.MatchString(reply.Header.Get("Content-Type"))
	err := r.read(body, isLines, p)
	if err == io.EOF {
		return errors.New("the reply is empty")
	}
	if err != nil {
		return err
	}
	link := nextLink(reply.Header)
	pages := l.spec.Pages
	if link != "" {
		p.moreHint = "the Link header"
	}
	if pages != nil && pages.Header != "" {
		p.next = reply.Header.Get(pages.Header)
		if strings.EqualFold(pages.Header, "Link") {
			p.next = link
		}
		p.nextNamed = len(reply.Header.Values(pages.Header)) > 0
	}
	if p.next == "" || pages.Cursor != "" {
		return nil
	}
	next, err := from.Parse(p.next)
	if err != nil || !strings.ContainsAny(p.next, "/?") {
		return connector.Refuse("what leads to the next page is not an address; if it is a cursor, name its query parameter in pages.cursor")
	}
	p.next = next.String()
	return nil
}
