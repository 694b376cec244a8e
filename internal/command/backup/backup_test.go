package backup

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/engine"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/job/changes"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/intake"
	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/stores"
	"example.com/tranche/internal/testkit/servers"
)

const (
	plainFlow = `name: rows
fanout: packed
read: {format: csv, key: id}
targets: {out: {dir: "${OUT}", name: "{key}.json", format: json}}`
	// The documents of this flow supersede each other. The tests never get as far as its listing.
	exclusiveFlow = plainFlow + "\nreconcile: {http: {url: 'http://127.0.0.1/rows'}, key: id}"
)

// site is a store with a target folder of its own, worked on without Temporal.
type site struct {
	*testing.T
	location, out string
	engine        *engine.Engine
}

func newSite(t *testing.T, location string) *site {
	s := &site{T: t, location: location, out: t.TempDir()}
	opened, err := stores.Open(t.Context(), location)
	require.NoError(t, err)
	s.engine = engine.New(engine.Options{
		Store: opened, Logger: slog.New(slog.DiscardHandler), Environment: func(name string) (string, bool) { return s.out, name == "OUT" },
	})
	t.Cleanup(func() { require.NoError(t, s.engine.Close()) })
	return s
}

func (s *site) steps() *enginetest.Site { return &enginetest.Site{Engine: s.engine, T: s.T} }

func (s *site) submission(flow, key string) intake.Submission {
	path := filepath.Join(s.TempDir(), "flow.yaml")
	require.NoError(s, os.WriteFile(path, []byte(flow), 0o600))
	f, err := s.engine.Flows.Open(path, flows.ToRun)
	require.NoError(s, err)
	return intake.Submission{Flow: f, Name: key + ".csv", Content: strings.NewReader("id,n\n" + key + ",1\n")}
}

func (s *site) submit(flow, key string) *document.Document {
	d, _, err := s.engine.Intake.Submit(s.Context(), s.submission(flow, key))
	require.NoError(s, err)
	return d
}

func (s *site) document(id string) *document.Document {
	d, err := s.engine.Document(s.Context(), id)
	require.NoError(s, err)
	return d
}

func (s *site) status(d *document.Document) string {
	a, err := inspect.Acknowledgement(s.Context(), d)
	require.NoError(s, err)
	return a.Status
}

func (s *site) stage(d *document.Document) (unit pipeline.Unit) {
	ctx := s.Context()
	require.NoError(s, s.engine.Split.Split(ctx, d, nil))
	require.NoError(s, s.engine.Units.Each(ctx, d, func(u pipeline.Unit) error {
		unit = u
		return nil
	}))
	require.NoError(s, s.steps().Publish(d, unit))
	return unit
}

func (s *site) finish(d *document.Document) {
	ctx := s.Context()
	require.NoError(s, s.engine.Send.Unit(ctx, d, s.stage(d), ledger.Output{Kind: ledger.Target}, nil))
	_, err := s.engine.Stage.LeaveWhole(ctx, d, "run")
	require.NoError(s, err)
	_, err = s.engine.Settle.Acknowledge(ctx, d)
	require.NoError(s, err)
	_, _, err = s.engine.Settle.Finish(ctx, d)
	require.NoError(s, err)
	require.Equal(s, ack.Complete, s.status(d))
}

// copyTo returns the copy as a site.
func (s *site) copyTo(location string) (*site, Report) {
	c, err := Prepare(s.Context(), s.location, location)
	require.NoError(s, err)
	report, err := c.Run(s.Context())
	require.NoError(s, err)
	return newSite(s.T, location), report
}

// busy is a store in which something happens after a number of listings, before their caller can act on them.
type busy struct {
	store.Store
	left      int
	last      string
	meanwhile func()
}

// count takes repeated listings of one folder as one.
func (b *busy) count(folder string) {
	if folder != b.last {
		b.last = folder
		b.left--
	}
}

func (b *busy) List(ctx context.Context, folder string) ([]store.Entry, error) {
	b.count(folder)
	return b.Store.List(ctx, folder)
}

func (b *busy) Children(ctx context.Context, folder string) ([]string, error) {
	b.count(folder)
	if b.left <= 0 {
		defer b.meanwhile()
	}
	return b.Store.Children(ctx, folder)
}

func (b *busy) Open(ctx context.Context, name string) (store.Object, error) {
	if b.left <= 0 {
		b.meanwhile()
	}
	return b.Store.Open(ctx, name)
}

// atEachStep makes a copy for each point at which the work that prepare returns can come in between.
func atEachStep(t *testing.T, prepare func(*site) (meanwhile func()), check func(copied *site, report Report)) {
	t.Parallel()
	for step := 1; ; step++ {
		original := newSite(t, t.TempDir())
		source := &busy{left: step, meanwhile: sync.OnceFunc(prepare(original))}
		location := t.TempDir()
		c, err := Prepare(t.Context(), original.location, location)
		require.NoError(t, err)
		source.Store = c.from
		c.from = source
		report, err := c.Run(t.Context())
		require.NoError(t, err)
		require.Empty(t, report.Damaged)
		check(newSite(t, location), report)
		if source.left > 0 {
			require.Greater(t, step, 5)
			return
		}
	}
}

func TestADocumentThatIsFinishedAndPurgedMeanwhileIsWholeInTheCopy(t *testing.T) {
	var id string
	statuses := map[string]bool{}
	atEachStep(t, func(s *site) func() {
		d := s.submit(plainFlow, "a")
		id = d.ID
		s.stage(d)
		return func() {
			s.finish(d)
			_, err := s.engine.Retention.Purge(t.Context(), d)
			require.NoError(t, err)
		}
	}, func(copied *site, report Report) {
		d := copied.document(id)
		status := copied.status(d)
		statuses[status] = true
		if status == ack.Complete {
			require.Empty(t, report.Held)
			return
		}
		require.Equal(t, []string{id}, report.Held)
		require.NoError(t, d.Release(t.Context()))
		copied.finish(d)
		require.FileExists(t, filepath.Join(copied.out, "a.json"))
	})
	require.Equal(t, map[string]bool{ack.Complete: true, ack.Held: true}, statuses)
}

func TestADocumentThatIsSupersededMeanwhileLeavesAnUnbrokenChain(t *testing.T) {
	atEachStep(t, func(s *site) func() {
		s.submit(exclusiveFlow, "monday")
		return func() { s.submit(exclusiveFlow, "tuesday") }
	}, func(copied *site, report Report) {
		require.Len(t, report.Held, 1, "the newest is held, and any other has ended")
		copied.submit(exclusiveFlow, "sunday")
		state, err := copied.document(report.Held[0]).State(t.Context())
		require.NoError(t, err)
		require.Equal(t, ledger.Superseded, state.Ending)
	})
}

func TestTheLastPollInTheCopyHasItsDocumentAndItsNotes(t *testing.T) {
	sequence := func(s *site) changes.Sequence {
		return changes.Sequence{Documents: s.engine.Catalog, Intake: s.engine.Intake, Flow: "rows"}
	}
	latest := func(s *site) changes.Entry {
		turn, err := sequence(s).Latest(t.Context(), changes.Entry{})
		require.NoError(t, err)
		return turn
	}
	poll := func(s *site, key string) {
		found := func() (changes.Found, error) { return changes.Found{Receipt: []byte(key)}, nil }
		_, err := sequence(s).Submit(t.Context(), changes.Submission{Submission: s.submission(exclusiveFlow, key), After: latest(s), Found: found})
		require.NoError(t, err)
	}
	atEachStep(t, func(s *site) func() {
		poll(s, "first")
		return func() { poll(s, "second") }
	}, func(copied *site, report Report) {
		turn := latest(copied)
		require.Equal(t, []string{turn.Document.ID}, report.Held)
		receipt, err := copied.engine.Store.Read(t.Context(), changes.NoteName(&turn.Document.Manifest, "receipt"))
		require.NoError(t, err)
		require.Equal(t, turn.Document.Name, string(receipt)+".csv")
	})
}

func TestARestoredDocumentIsHeldOnceForEachRestoreAndKeepsAnEarlierHold(t *testing.T) {
	original := newSite(t, t.TempDir())
	d := original.submit(plainFlow, "a")
	_, err := d.Hold(t.Context(), document.HoldMismatch.Once(), "the count differs")
	require.NoError(t, err)
	holdAfterRelease := func(s *site) document.Cause {
		require.NoError(t, s.document(d.ID).Release(t.Context()))
		state, err := s.document(d.ID).State(t.Context())
		require.NoError(t, err)
		return state.Hold
	}

	saved, _ := original.copyTo(t.TempDir())
	restored, _ := saved.copyTo(t.TempDir())
	require.Equal(t, document.HoldMismatch.Once(), holdAfterRelease(restored))
	again, _ := restored.copyTo(t.TempDir())
	require.Equal(t, document.HoldMismatch.Once(), holdAfterRelease(again))
}

func TestDamageIsNamedAndStaysDamage(t *testing.T) {
	original := newSite(t, t.TempDir())
	input := original.submit(plainFlow, "a").Payloads.Input()
	require.NoError(t, os.Truncate(filepath.Join(original.location, input), 20))
	copied, report := original.copyTo(t.TempDir())
	require.Len(t, report.Damaged, 1)
	require.Contains(t, report.Damaged[0], input)
	_, err := copied.engine.Store.Read(t.Context(), input)
	require.NotNil(t, store.DamageIn(err))
}

func TestACopyThatWasCutShortCannotBeOpened(t *testing.T) {
	original := newSite(t, t.TempDir())
	original.submit(plainFlow, "a")
	location := t.TempDir()
	c, err := Prepare(t.Context(), original.location, location)
	require.NoError(t, err)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	c.from = &busy{Store: c.from, left: 5, meanwhile: interrupt}
	_, err = c.Run(ctx)
	require.ErrorIs(t, err, context.Canceled)
	_, err = stores.Open(t.Context(), location)
	require.ErrorContains(t, err, unfinishedName)
}

func TestAStoreGoesIntoABucketAndComesBack(t *testing.T) {
	servers.Setenv(t, servers.StartSeaweedFS(t).Environment())
	original := newSite(t, t.TempDir())
	done := original.submit(plainFlow, "a")
	original.finish(done)
	staged := original.submit(plainFlow, "b")
	original.stage(staged)

	bucket, _ := original.copyTo("s3://" + servers.Bucket + "/restored")
	require.Equal(t, ack.Complete, bucket.status(bucket.document(done.ID)))
	back, report := bucket.copyTo(t.TempDir())
	require.Empty(t, report.Damaged)
	require.Equal(t, []string{staged.ID}, report.Held)
	require.Equal(t, ack.Complete, back.status(back.document(done.ID)))
	require.NoError(t, back.document(staged.ID).Release(t.Context()))
	back.finish(back.document(staged.ID))
}
