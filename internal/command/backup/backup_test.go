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
	"example.com/tranche/internal/ledger"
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
	engine        *document.Engine
}

func newSite(t *testing.T, location string) *site {
	s := &site{T: t, location: location, out: t.TempDir()}
	opened, err := stores.Open(t.Context(), location)
	require.NoError(t, err)
	s.engine = document.NewEngine(document.Options{
		Store: opened, Logger: slog.New(slog.DiscardHandler), Environment: func(name string) (string, bool) { return s.out, name == "OUT" },
	})
	t.Cleanup(func() { require.NoError(t, s.engine.Close()) })
	return s
}

func (s *site) submit(flow, key string, poll *document.Poll) *document.Document {
	path := filepath.Join(s.TempDir(), "flow.yaml")
	require.NoError(s, os.WriteFile(path, []byte(flow), 0o600))
	f, err := s.engine.OpenFlow(path, document.ToRun)
	require.NoError(s, err)
	d, _, err := s.engine.Submit(s.Context(), document.Submission{Flow: f, Name: key + ".csv", Content: strings.NewReader("id,n\n" + key + ",1\n"), Poll: poll})
	require.NoError(s, err)
	return d
}

func (s *site) document(id string) *document.Document {
	d, err := s.engine.Document(s.Context(), id)
	require.NoError(s, err)
	return d
}

func (s *site) status(d *document.Document) string {
	a, err := d.Acknowledgement(s.Context())
	require.NoError(s, err)
	return a.Status
}

func (s *site) stage(d *document.Document) (unit pipeline.Unit) {
	ctx := s.Context()
	require.NoError(s, d.Split(ctx, nil))
	require.NoError(s, d.EachUnit(ctx, func(u pipeline.Unit) error {
		unit = u
		return nil
	}))
	require.NoError(s, d.Map(ctx, unit, 0))
	require.NoError(s, d.Publish(ctx, unit, "run"))
	return unit
}

func (s *site) finish(d *document.Document) {
	ctx := s.Context()
	require.NoError(s, d.Send(ctx, s.stage(d), ledger.Output{Kind: ledger.Target}))
	whole, err := d.Ledger.List(ctx, ledger.Whole)
	require.NoError(s, err)
	require.NoError(s, d.Ledger.Close(ctx, whole, "run"))
	_, err = d.Acknowledge(ctx)
	require.NoError(s, err)
	_, err = d.Finish(ctx)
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
		d := s.submit(plainFlow, "a", nil)
		id = d.ID
		s.stage(d)
		return func() {
			s.finish(d)
			_, err := d.Purge(t.Context())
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
		s.submit(exclusiveFlow, "monday", nil)
		return func() { s.submit(exclusiveFlow, "tuesday", nil) }
	}, func(copied *site, report Report) {
		require.Len(t, report.Held, 1, "the newest is held, and any other has ended")
		copied.submit(exclusiveFlow, "sunday", nil)
		control, err := copied.document(report.Held[0]).Control(t.Context())
		require.NoError(t, err)
		require.Equal(t, ledger.Superseded, control.Ending)
	})
}

func TestTheLastPollInTheCopyHasItsDocumentAndItsNotes(t *testing.T) {
	latest := func(s *site) document.Turn {
		turn, err := s.engine.LatestTurn(t.Context(), document.Turn{Flow: "rows"})
		require.NoError(t, err)
		return turn
	}
	poll := func(s *site, key string) {
		found := func() (document.Found, error) { return document.Found{Receipt: []byte(key)}, nil }
		s.submit(exclusiveFlow, key, &document.Poll{After: latest(s), Found: found})
	}
	atEachStep(t, func(s *site) func() {
		poll(s, "first")
		return func() { poll(s, "second") }
	}, func(copied *site, report Report) {
		turn := latest(copied)
		require.Equal(t, []string{turn.Document.ID}, report.Held)
		receipt, err := copied.engine.Store.Read(t.Context(), turn.Document.NoteName("receipt"))
		require.NoError(t, err)
		require.Equal(t, turn.Document.Name, string(receipt)+".csv")
	})
}

func TestARestoredDocumentIsHeldOnceForEachRestoreAndKeepsAnEarlierHold(t *testing.T) {
	original := newSite(t, t.TempDir())
	d := original.submit(plainFlow, "a", nil)
	_, err := d.Hold(t.Context(), document.HoldMismatch, "the count differs")
	require.NoError(t, err)
	holdAfterRelease := func(s *site) string {
		require.NoError(t, s.document(d.ID).Release(t.Context()))
		control, err := s.document(d.ID).Control(t.Context())
		require.NoError(t, err)
		return control.Hold
	}

	saved, _ := original.copyTo(t.TempDir())
	restored, _ := saved.copyTo(t.TempDir())
	require.Equal(t, document.HoldMismatch, holdAfterRelease(restored))
	again, _ := restored.copyTo(t.TempDir())
	require.Equal(t, document.HoldMismatch, holdAfterRelease(again))
}

func TestDamageIsNamedAndStaysDamage(t *testing.T) {
	original := newSite(t, t.TempDir())
	input := original.submit(plainFlow, "a", nil).Payloads + "/input"
	require.NoError(t, os.Truncate(filepath.Join(original.location, input), 20))
	copied, report := original.copyTo(t.TempDir())
	require.Len(t, report.Damaged, 1)
	require.Contains(t, report.Damaged[0], input)
	_, err := copied.engine.Store.Read(t.Context(), input)
	require.NotNil(t, store.DamageIn(err))
}

func TestACopyThatWasCutShortCannotBeOpened(t *testing.T) {
	original := newSite(t, t.TempDir())
	original.submit(plainFlow, "a", nil)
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
	done := original.submit(plainFlow, "a", nil)
	original.finish(done)
	staged := original.submit(plainFlow, "b", nil)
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
