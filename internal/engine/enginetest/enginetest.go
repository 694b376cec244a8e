// Package enginetest runs the real steps on a store in a temporary folder, in the order of the workflows and without
// Temporal. A test that uses it imports package builtin, for the formats and connectors of its flows.
package enginetest

import (
	"context"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/engine"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/intake"
	"example.com/tranche/internal/step/stage"
	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/stores"
)

// Site is a store and a folder for targets, with one process that works on them. Flows know the folder as ${OUT}.
type Site struct {
	*engine.Engine
	T   *testing.T
	Dir string
}

// New returns an empty site.
func New(t *testing.T) *Site { return at(t, t.TempDir(), nil) }

// Restart returns another process at the same site.
func (s *Site) Restart() *Site { return at(s.T, s.Dir, nil) }

// RestartOn returns another process, which reaches the store through a wrapper.
func (s *Site) RestartOn(wrapper store.Store) *Site { return at(s.T, s.Dir, wrapper) }

func at(t *testing.T, dir string, s store.Store) *Site {
	if s == nil {
		var err error
		s, err = stores.Open(t.Context(), filepath.Join(dir, "store"))
		require.NoError(t, err)
	}
	out := func(name string) (string, bool) { return filepath.Join(dir, "out"), name == "OUT" }
	e := engine.New(engine.Options{Store: s, Environment: out, Logger: slog.New(slog.DiscardHandler)})
	t.Cleanup(func() { require.NoError(t, e.Close()) })
	return &Site{Engine: e, T: t, Dir: dir}
}

// Flow writes the site's flow file, and opens it to run.
func (s *Site) Flow(text string) *flows.Flow { return s.FlowFor(flows.ToRun, text) }

// FlowFor is Flow for any use.
func (s *Site) FlowFor(use flows.Use, text string) *flows.Flow {
	path := filepath.Join(s.Dir, "flow.yaml")
	require.NoError(s.T, os.WriteFile(path, []byte(text), 0o600))
	f, err := s.Flows.Open(path, use)
	require.NoError(s.T, err)
	return f
}

// Submit submits content under the name in.xml.
func (s *Site) Submit(f *flows.Flow, content string) *document.Document {
	d, _, err := s.Intake.Submit(s.T.Context(), intake.Submission{Flow: f, Name: "in.xml", Content: strings.NewReader(content)})
	require.NoError(s.T, err)
	return d
}

// Open opens a document that another process has submitted.
func (s *Site) Open(d *document.Document) *document.Document {
	d, err := s.Document(s.T.Context(), d.ID)
	require.NoError(s.T, err)
	return d
}

// Admit splits a document, takes it through the gates as far as it gets, and returns its state.
func (s *Site) Admit(d *document.Document) document.State {
	ctx := s.T.Context()
	require.NoError(s.T, s.Split.Split(ctx, d, nil))
	require.NoError(s.T, s.Gates.CheckJob(ctx, d, func(string, int64) {}))
	if s.Status(d).Cleared {
		require.NoError(s.T, s.Gates.CheckMaxInvalid(ctx, d))
	}
	return s.Status(d).State
}

// UnitsOf lists a document's units.
func (s *Site) UnitsOf(d *document.Document) (units []pipeline.Unit) {
	require.NoError(s.T, s.Units.Each(s.T.Context(), d, func(unit pipeline.Unit) error {
		units = append(units, unit)
		return nil
	}))
	return units
}

// Enter returns a unit's round for the one run that a site has.
func (s *Site) Enter(d *document.Document, unit pipeline.Unit) (ledger.Listing, error) {
	return s.Stage.Enter(s.T.Context(), d, unit.First, stage.Run{ID: "run", Check: func(context.Context) error { return nil }})
}

// Publish does what the activity Publish does.
func (s *Site) Publish(d *document.Document, unit pipeline.Unit) error {
	round, err := s.Enter(d, unit)
	if err != nil {
		return err
	}
	if err := s.Stage.Publish(s.T.Context(), d, unit, round, "run"); err != nil {
		return err
	}
	_, err = s.Stage.Leave(s.T.Context(), d, round, "run")
	return err
}

// RunUnit does the work of a child workflow.
func (s *Site) RunUnit(d *document.Document, unit pipeline.Unit) {
	ctx := s.T.Context()
	require.NoError(s.T, s.Publish(d, unit))
	status, err := d.LoadUnitStatus(ctx, unit.First)
	require.NoError(s.T, err)
	for _, route := range status.Routes {
		require.NoError(s.T, s.Send.Unit(ctx, d, unit, route.Output, nil))
	}
}

// RunSettler ends the parent's round, and does the work of the settler.
func (s *Site) RunSettler(d *document.Document) *ack.Acknowledgement {
	ctx := s.T.Context()
	_, err := s.Stage.LeaveWhole(ctx, d, "run")
	require.NoError(s.T, err)
	progress, err := s.Settle.CheckBarrier(ctx, d)
	require.NoError(s.T, err)
	for _, route := range progress.Routes {
		require.NoError(s.T, s.Send.Whole(ctx, d, route.Output))
	}
	acknowledged, err := s.Settle.Acknowledge(ctx, d)
	require.NoError(s.T, err)
	for _, route := range acknowledged.Routes {
		require.NoError(s.T, s.Send.Whole(ctx, d, route.Output))
	}
	_, _, err = s.Settle.Finish(ctx, d)
	require.NoError(s.T, err)
	a, err := inspect.Acknowledgement(ctx, d)
	require.NoError(s.T, err)
	return a
}

// Run takes a document as far as it gets.
func (s *Site) Run(d *document.Document) *ack.Acknowledgement {
	state := s.Admit(d)
	if state.Cleared && !state.Held() {
		for _, unit := range s.UnitsOf(d) {
			s.RunUnit(d, unit)
		}
	}
	return s.RunSettler(d)
}

// Status loads a document's status.
func (s *Site) Status(d *document.Document) *document.Status {
	status, err := d.LoadStatus(s.T.Context())
	require.NoError(s.T, err)
	return status
}

// Files returns the files under a folder of the site, such as out or store, by their path from there.
func (s *Site) Files(folder string) map[string]string {
	files := map[string]string{}
	root := os.DirFS(filepath.Join(s.Dir, folder))
	// A folder that does not exist has no files.
	_ = fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			data, err := fs.ReadFile(root, name)
			require.NoError(s.T, err)
			files[name] = string(data)
		}
		return nil
	})
	return files
}
