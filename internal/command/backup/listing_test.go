package backup

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/intake"
	"example.com/tranche/internal/store"
)

// restless is a store in which something happens after every listing.
type restless struct {
	store.Store
	step func(folder string)
}

func (r restless) List(ctx context.Context, folder string) ([]store.Entry, error) {
	defer r.step(folder)
	return r.Store.List(ctx, folder)
}

func TestADocumentThatNeverHoldsStillIsCopiedWhileItRuns(t *testing.T) {
	const count = 40
	ctx := t.Context()
	target := ledger.Output{Kind: ledger.Target}
	original := newSite(t, t.TempDir())
	path := filepath.Join(t.TempDir(), "flow.yaml")
	require.NoError(t, os.WriteFile(path, []byte(strings.Replace(plainFlow, "packed", "each", 1)), 0o600))
	f, err := original.engine.Flows.Open(path, flows.ToRun)
	require.NoError(t, err)
	rows := "id,n\n"
	for number := range count {
		rows += "k" + strconv.Itoa(number+1) + ",1\n"
	}
	d, _, err := original.engine.Intake.Submit(ctx, intake.Submission{Flow: f, Name: "a.csv", Content: strings.NewReader(rows)})
	require.NoError(t, err)
	require.NoError(t, original.engine.Split.Split(ctx, d, nil))
	var units []pipeline.Unit
	require.NoError(t, original.engine.Units.Each(ctx, d, func(unit pipeline.Unit) error {
		units = append(units, unit)
		return nil
	}))
	require.Len(t, units, count)
	run := func(s *site, d *document.Document, unit pipeline.Unit) {
		require.NoError(t, s.steps().Publish(d, unit))
		require.NoError(t, s.engine.Send.Unit(ctx, d, unit, target, nil))
	}

	location := t.TempDir()
	c, err := Prepare(ctx, original.location, location)
	require.NoError(t, err)
	done := 0
	c.from = restless{c.from, func(string) {
		require.Less(t, done, count, "the backup has waited for the document's end")
		run(original, d, units[done])
		done++
	}}
	report, err := c.Run(ctx)
	require.NoError(t, err)
	require.Empty(t, report.Damaged)
	require.Equal(t, []string{d.ID}, report.Held)

	copied := newSite(t, location)
	restored := copied.document(d.ID)
	before, err := restored.LoadStatus(ctx)
	require.NoError(t, err)
	require.Positive(t, before.Sent)
	require.NoError(t, restored.Release(ctx))
	state, err := restored.State(ctx)
	require.NoError(t, err)
	require.Empty(t, state.Hold)
	for _, unit := range units {
		run(copied, restored, unit)
	}
	after, err := restored.LoadStatus(ctx)
	require.NoError(t, err)
	require.Equal(t, ledger.Counts{Sent: count}, after.Counts)
	for number := range int64(count) {
		name := "k" + strconv.FormatInt(number+1, 10) + ".json"
		if number < before.Sent {
			require.FileExists(t, filepath.Join(original.out, name))
			require.NoFileExists(t, filepath.Join(copied.out, name))
		} else {
			require.FileExists(t, filepath.Join(copied.out, name))
		}
	}
}

// scripted is a store whose listings are given by their number, from 1.
type scripted struct {
	store.Store
	listings int
	names    func(listing int) []string
}

func (s *scripted) List(_ context.Context, folder string) (entries []store.Entry, _ error) {
	time.Sleep(time.Second)
	s.listings++
	for _, name := range slices.Sorted(slices.Values(s.names(s.listings))) {
		if strings.HasPrefix(name, folder+"/") {
			entries = append(entries, store.Entry{Name: name})
		}
	}
	return entries, nil
}

func TestAUnitThatChangesIsListedWithAllThatItRefersTo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const unit = "documents/d/ledger/000000000001/"
		// The second listing misses a reopening, and then a corrected flow comes with a further round.
		all := []string{unit + "staged.0", unit + "staged.1", unit + "reopen.1", "documents/d/marks/flow.2", unit + "reopen.2", unit + "staged.2"}
		m := &mirror{from: &scripted{names: func(listing int) []string {
			if listing <= 3 {
				return all[:listing]
			}
			return all
		}}}
		entries, err := m.listAtOnce(t.Context(), "documents/d")
		require.NoError(t, err)
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name)
		}
		require.ElementsMatch(t, all, names)
	})
}

func TestAFolderThatKeepsChangingIsNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &mirror{from: &scripted{names: func(listing int) []string { return []string{"pieces/f/" + strconv.Itoa(listing)} }}}
		_, err := m.listAtOnce(t.Context(), "pieces/f")
		require.ErrorContains(t, err, "pieces/f in the store has not stopped changing")
	})
}
