// Package flowtest is starter test. It takes the samples beside a flow through a dry run, writes down all that would be
// sent, and compares that with an earlier recording.
//
// It promises that nothing is sent and no other system is asked, and that a recording depends only on the files of the
// flow and its tests: not on the machine, its environment, the working folder or the clock.
//
// suite.go finds the files and setup.go reads their settings. sample.go runs one sample, recording.go and body.go write
// its result as text, and diff.go compares two such texts. paths.go finds the paths that no sample has.
package flowtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/flow"
)

// Options say how flows are tested.
type Options struct {
	// Update records the results in place of comparing them.
	Update  bool
	Mappers map[string]mapping.GoMapper
	Logger  *slog.Logger
	// Report gets a line for each sample, and the details of each failure.
	Report io.Writer
}

// tester tests one flow.
type tester struct {
	Options
	suite    *suite
	setup    *setup
	coverage coverage
	failures int
	// outdated says that recording anew would mend a failure.
	outdated bool
}

// Run tests a flow. The error is for a flow that could not be tested at all, and is a *flow.Error if its file or its
// setup is wrong.
func Run(ctx context.Context, flowPath string, options Options) (passed bool, err error) {
	t := &tester{Options: options, suite: suiteOf(flowPath)}
	t.setup, err = readSetup(t.suite.firstOf(setupFile))
	if err != nil {
		return false, err
	}
	// A mistake in the flow is reported once, and ahead of anything that its tests lack.
	s, err := t.open()
	if err != nil {
		return false, err
	}
	s.close()
	samples, err := t.suite.samples()
	if err != nil {
		return false, err
	}
	t.printf("%s\n", flowPath)
	for _, path := range samples {
		err := t.test(ctx, path)
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		if err != nil {
			t.coverage.incomplete = true
			t.fail(path, err.Error())
		}
	}
	if err := t.checkLeftovers(samples); err != nil {
		return false, err
	}
	t.checkPaths()
	if t.Update {
		if err := t.suite.protectLineEnds(); err != nil {
			return false, err
		}
	}
	t.summarise(len(samples))
	return t.failures == 0, nil
}

// test runs one sample, and compares or records its result.
func (t *tester) test(ctx context.Context, sample string) error {
	now, err := t.run(ctx, sample)
	if err != nil {
		return err
	}
	path := t.suite.recordingOf(sample)
	recorded, err := readRecording(path)
	missing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !missing {
		return err
	}
	switch {
	case recorded == now.text():
		t.note("ok", sample+": "+now.outcome())
	case t.Update:
		if err := writeFile(path, now.text()); err != nil {
			return fmt.Errorf("recording its result: %w", err)
		}
		t.note("recorded", sample+": "+now.outcome())
	case missing:
		t.outdated = true
		t.fail(sample, "it has no recording, which would be "+path)
	default:
		t.outdated = true
		t.fail(sample, describeDifferences(path, recorded, now)...)
	}
	return nil
}

// checkLeftovers finds the recordings that guard nothing any more, as after a sample was lost or renamed.
func (t *tester) checkLeftovers(samples []string) error {
	leftovers, err := t.suite.leftovers(samples)
	if err != nil {
		return err
	}
	for _, path := range leftovers {
		text, err := readRecording(path)
		switch {
		case err != nil || !strings.HasPrefix(text, formatPrefix):
			t.fail(path, "this is no recording; move it out of "+t.suite.recordings())
		case t.Update:
			if err := os.Remove(path); err != nil {
				return err
			}
			_ = os.Remove(filepath.Dir(path)) // This fails unless the folder is now empty.
			t.note("removed", path)
		default:
			t.outdated = true
			t.fail(path, "the sample or the flow of this recording is gone; put it back, or remove the recording")
		}
	}
	return nil
}

// checkPaths fails for each path of the flow that matches nothing in any sample.
func (t *tester) checkPaths() {
	switch {
	case t.coverage.incomplete:
		return // The sample that could not be run may have the paths.
	case t.coverage.documents == 0:
		t.fail(t.suite.flow, "no sample has a transaction that the flow can read, so nothing guards its mapping; add one, or see in the recordings why the samples are refused")
		return
	}
	for _, miss := range t.coverage.unmatched(t.setup.Optional) {
		advice := "Correct the path, or add a sample that has it."
		if miss.Optional {
			advice = "The schema allows it, so add a sample that has it."
		}
		t.fail(fmt.Sprintf("%s:%d", miss.Code.At.File, miss.Code.At.Line),
			miss.Code.Text+" matches nothing in any sample: "+miss.Cause,
			advice+" If no sample can, list it under optional in "+t.setupPath())
	}
}

// setupPath names the setup file, or where it would be.
func (t *tester) setupPath() string {
	if t.setup.path != "" {
		return t.setup.path
	}
	return filepath.Join(t.suite.shared, setupFile)
}

// checkSetup fails if the flow needs something that only the setup can give it.
func (t *tester) checkSetup(f *flow.Flow) error {
	name, at := f.UnsetInMessages()
	if name != "" {
		return at.Errorf("${%s} has a part in the messages, and tests do not read the environment; give it a value under env in %s", name, t.setupPath())
	}
	for _, l := range f.Lookups {
		if l.AsksService && t.setup.Lookups[l.Name] == nil {
			return l.At.Errorf("lookup %s asks a service, and tests use no network; give its answers under lookups in %s", l.Name, t.setupPath())
		}
	}
	return nil
}

func (t *tester) summarise(samples int) {
	if t.failures == 0 {
		t.printf("Passed: %s.\n", counted(samples, "sample"))
		return
	}
	t.printf("Failed: %s in %s.\n", counted(t.failures, "failure"), counted(samples, "sample"))
	if t.outdated {
		t.printf("If the present results are right, record them: starter test --update %s\n", t.suite.flow)
	}
}

func (t *tester) fail(place string, details ...string) {
	t.failures++
	t.note("FAIL", place)
	for _, line := range details {
		t.printf("    %s\n", ack.Plain(line))
	}
}

func (t *tester) note(verdict, text string) { t.printf("  %-8s %s\n", verdict, ack.Plain(text)) }

func (t *tester) printf(format string, args ...any) { _, _ = fmt.Fprintf(t.Report, format, args...) }

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
