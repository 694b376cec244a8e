// Package collect keeps a flow's fragments in the store until package fragments, or a person, has put them in order. It
// knows nothing of Temporal. It promises that a fragment stays until its document is stored or a person drops it, and
// that no fragment goes into two documents, however many processes work on the pool and wherever they crash.
//
// Each decision, such as to join some fragments or to hold them, is first stored as a record with the next number. Only
// one writer can create that record. The decision is carried out afterwards, by any process and any number of times,
// and always before the next one is made. The store has these names below pieces/FLOW/:
//
//	content/ID        a fragment's bytes
//	waiting/TIME-ID   its name, numbering and summary; writing this is what adds it
//	drained           the newest fragment at the time when the source was last found empty
//	turns/N           the latest decisions
//	joined/ORIGIN     a document that was made, and the keys of its fragments
//	used/KEY          the origin of the latest document that had such a fragment
//	resolved/SET      the document that a held set became
//	cancelled/SET     a set that a person dropped
package collect

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/engine"
	"example.com/tranche/internal/job/fragments"
	"example.com/tranche/internal/store"
)

const (
	root = "pieces"
	// day is the least time for which a spare copy is kept. It is also how long staged bytes may wait to be added.
	day = 24 * time.Hour
	// maxParallel is how many small records are read or written at a time.
	maxParallel = 8
)

// Pool is the fragments of one flow. It is safe for concurrent use.
type Pool struct {
	Engine *engine.Engine
	Flow   *flows.Flow
	// Queue is the task queue of the documents.
	Queue string
	// Again makes the pool ignore that a fragment has been in a document before.
	Again bool
	// Submit stores a document once for each origin, and starts it.
	Submit func(context.Context, Joined) (*document.Document, error)
}

// Joined is a document to submit.
type Joined struct {
	Name, Origin string
	Content      io.Reader
	// Payloads has the index of the content. It is empty where that has not been split yet.
	Payloads document.Payloads
}

// Arrival is a fragment with the time at which it was added. Of two arrivals with the same bytes, one is a spare copy.
type Arrival struct {
	fragments.Fragment
	Arrived time.Time `json:"arrived"`
}

// key is the same for a fragment and a redelivery of it. It leaves out a bare number in a file name, which may only
// count the arrivals.
func key(p fragments.Fragment) string {
	numbering := p.Numbering
	if numbering.FromName && numbering.Count == 0 {
		numbering = fragments.Numbering{}
	}
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%s %q %t %d", p.Summary.SHA256, numbering.Group, numbering.Numbered, numbering.Number)))
}

func keysOf(list []fragments.Fragment) (keys []string) {
	for _, p := range list {
		keys = append(keys, key(p))
	}
	return keys
}

// record returns the name of the arrival's record. These names sort by time.
func (p Arrival) record() string { return fmt.Sprintf("%016x-%s", p.Arrived.UnixNano(), p.ID) }

func parseRecord(name string) (arrived time.Time, id string) {
	stamp, id, _ := strings.Cut(name, "-")
	nanoseconds, _ := strconv.ParseInt(stamp, 16, 64)
	return time.Unix(0, nanoseconds), id
}

// folder is the part of the store that holds a flow's fragments. Reading it takes only the flow's name.
type folder struct {
	store.Store
	flow string
}

func (p *Pool) folder() folder { return folder{p.Engine.Store, p.Flow.Name} }

func (s folder) name(words ...string) string {
	return root + "/" + s.flow + "/" + strings.Join(words, "/")
}

func (s folder) open(ctx context.Context, id string) (fragments.Content, error) {
	return s.Open(ctx, s.name("content", id))
}

// Stage stores a fragment's bytes. The fragment is not in the pool until Add is called. An error of content is
// returned as it is, since it is no failure of the store.
func (p *Pool) Stage(ctx context.Context, name string, headers map[string]string, content io.Reader) (Arrival, error) {
	s := p.folder()
	arrival := Arrival{Fragment: fragments.Fragment{ID: strings.ToLower(rand.Text()[:12]), Name: name, Numbering: fragments.ReadNumbering(name, headers)}}
	sent := &watchedReader{reader: content}
	err := store.Write(ctx, s, s.name("content", arrival.ID), func(w io.Writer) (err error) {
		arrival.Summary, err = fragments.Summarise(io.TeeReader(sent, w))
		return err
	})
	if sent.err != nil {
		return arrival, sent.err
	}
	if err != nil {
		return arrival, fmt.Errorf("storing a piece: %w", err)
	}
	return arrival, nil
}

// watchedReader remembers the error of a reader, to tell it from that of the writer that it is copied to.
type watchedReader struct {
	reader io.Reader
	err    error
}

func (r *watchedReader) Read(p []byte) (int, error) {
	n, err := r.reader.Read(p)
	if err != nil && err != io.EOF {
		r.err = err
	}
	return n, err
}

// Discard removes staged fragments that have not been added.
func (p *Pool) Discard(ctx context.Context, staged ...Arrival) error {
	s := p.folder()
	return inParallel(staged, func(_ int, arrival Arrival) error {
		if arrival.ID == "" {
			return nil
		}
		return s.Delete(context.WithoutCancel(ctx), s.name("content", arrival.ID))
	})
}

// Add puts a staged fragment in the pool. From then on its sender may be told that it is stored.
func (p *Pool) Add(ctx context.Context, arrival Arrival) error {
	return p.folder().add(ctx, arrival, time.Now())
}

func (s folder) add(ctx context.Context, arrival Arrival, arrived time.Time) error {
	arrival.Arrived = arrived.UTC()
	return store.PutJSON(ctx, s, s.name("waiting", arrival.record()), arrival)
}

// AddMissing adds the staged fragments that are not waiting already, and returns the IDs under which all of them wait.
func (p *Pool) AddMissing(ctx context.Context, staged []Arrival) (ids []string, err error) {
	s := p.folder()
	if _, err := p.finishLatest(ctx); err != nil {
		return nil, err
	}
	waiting, err := s.waiting(ctx)
	if err != nil {
		return nil, err
	}
	known := map[string]string{}
	for _, arrival := range slices.Backward(waiting) {
		known[key(arrival.Fragment)] = arrival.ID
	}
	var missing, spare []Arrival
	for _, arrival := range staged {
		k := key(arrival.Fragment)
		if known[k] == "" {
			known[k] = arrival.ID
			missing = append(missing, arrival)
		} else {
			spare = append(spare, arrival)
		}
		ids = append(ids, known[k])
	}
	now := time.Now()
	// They are written in parallel, so their times are set a nanosecond apart to keep their order.
	err = inParallel(missing, func(i int, arrival Arrival) error { return s.add(ctx, arrival, now.Add(time.Duration(i))) })
	return ids, errors.Join(err, p.Discard(ctx, spare...))
}

// PassWhole reports whether a staged fragment is a whole document. If so, it passes it to submit and then discards it.
func (p *Pool) PassWhole(ctx context.Context, arrival Arrival, submit func(Joined) error) (whole bool, err error) {
	s := p.folder()
	checker := p.newChecker()
	defer checker.close(ctx)
	whole, err = fragments.IsWhole(ctx, arrival.Fragment, nil, checker.options)
	if err != nil || !whole {
		return false, err
	}
	if !arrival.Summary.Gzip {
		// A waiting fragment may still belong to this one, such as a last line break that arrived first. If one of them
		// is removed while we read it, the next attempt decides.
		waiting, err := s.waiting(ctx)
		if err == nil {
			whole, err = fragments.IsWhole(ctx, arrival.Fragment, fragmentsOf(waiting), checker.options)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return false, nil
		}
		if err != nil || !whole {
			return false, err
		}
	}
	order := []fragments.Fragment{arrival.Fragment}
	content := fragments.Join(ctx, s.open, order)
	err = submit(Joined{Name: arrival.Name, Content: content.Reader(), Payloads: checker.take(order)})
	return true, errors.Join(err, content.Close(), p.Discard(ctx, arrival))
}

var plainName = regexp.MustCompile(`^\w[\w.-]{0,79}$`)

// waiting reads the pool's fragments in order of arrival. People type their names in a shell, so a name that is not
// unique, or would need quoting, is dropped in favour of the ID.
func (s folder) waiting(ctx context.Context) ([]Arrival, error) {
	names, err := s.Children(ctx, s.name("waiting"))
	if err != nil {
		return nil, err
	}
	list := make([]Arrival, len(names))
	err = inParallel(names, func(i int, name string) (err error) {
		list[i], err = store.ReadJSON[Arrival](ctx, s, s.name("waiting", name))
		if errors.Is(err, fs.ErrNotExist) {
			// Another process has just removed it.
			return nil
		}
		return err
	})
	list = slices.DeleteFunc(list, func(p Arrival) bool { return p.ID == "" })
	if err != nil {
		return nil, fmt.Errorf("reading the waiting pieces: %w", err)
	}
	taken := map[string]bool{}
	for i := range list {
		name := list[i].Name
		if taken[name] || !plainName.MatchString(name) {
			list[i].Name = ""
		}
		taken[list[i].Name] = true
	}
	return list, nil
}

// sweep removes the bytes that a crash left without a record. Their sender was never told that they were stored.
func (s folder) sweep(ctx context.Context, waiting []Arrival) error {
	entries, err := s.List(ctx, s.name("content"))
	if err != nil {
		return fmt.Errorf("listing the stored pieces: %w", err)
	}
	isWaiting := among(idsOf(fragmentsOf(waiting)))
	for _, entry := range entries {
		if time.Since(entry.Modified) <= day || isWaiting(fragments.Fragment{ID: path.Base(entry.Name)}) {
			continue
		}
		if err := s.Delete(ctx, entry.Name); err != nil {
			return fmt.Errorf("removing a piece that was never added: %w", err)
		}
	}
	return nil
}

func fragmentsOf(arrivals []Arrival) []fragments.Fragment {
	list := make([]fragments.Fragment, len(arrivals))
	for i, arrival := range arrivals {
		list[i] = arrival.Fragment
	}
	return list
}

func idsOf(list []fragments.Fragment) []string {
	ids := make([]string, len(list))
	for i, p := range list {
		ids[i] = p.ID
	}
	return ids
}

// among returns a test for whether a fragment has one of the ids.
func among(ids []string) func(fragments.Fragment) bool {
	set := make(map[string]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return func(p fragments.Fragment) bool { return set[p.ID] }
}

// recordAmong is among for the name of a fragment's record.
func recordAmong(ids []string) func(string) bool {
	is := among(ids)
	return func(name string) bool {
		_, id := parseRecord(name)
		return is(fragments.Fragment{ID: id})
	}
}

// inParallel calls do for each item, a few at a time, and returns the first error.
func inParallel[T any](items []T, do func(int, T) error) error {
	var group errgroup.Group
	group.SetLimit(maxParallel)
	for i, item := range items {
		group.Go(func() error { return do(i, item) })
	}
	return group.Wait()
}
