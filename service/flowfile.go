package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/process/wait"
	"example.com/tranche/internal/source"
)

const (
	// filePollEvery is how often a flow's files are checked for changes.
	filePollEvery = time.Second
	// pollsToReload is for how many polls changed files must stay the same, so that a half-saved one is not read.
	pollsToReload = 2
	// pollsToRetry is how many polls pass before a change that could not be used is tried again. What it lacked, such as
	// a new schema, need not be among the files that are checked.
	pollsToRetry = 5
)

// flowFile is a flow that a worker serves, and reloads when its files change.
type flowFile struct {
	*Service
	path string
	flow *flows.Flow
	// loaded is the fingerprint of the files when they were last read.
	loaded string
	// stopSource is nil while the flow's source is not being served.
	stopSource func()
	// reloadError is why the latest change cannot be used, and retry says whether it is worth trying again.
	reloadError string
	retry       bool
}

func (s *Service) openFlowFiles(paths []string) ([]*flowFile, error) {
	var files []*flowFile
	pathOfName := map[string]string{}
	for _, path := range paths {
		opened, err := s.Engine.Flows.Open(path, flows.ToServe)
		if err != nil {
			return nil, err
		}
		if other, taken := pathOfName[opened.Name]; taken {
			return nil, opened.At.Errorf("the name %s is also that of %s; a worker serves one flow of each name", opened.Name, other)
		}
		pathOfName[opened.Name] = path
		f := &flowFile{Service: s, path: path, flow: opened}
		f.loaded = f.fingerprint()
		files = append(files, f)
	}
	return files, nil
}

// joinInboxes makes all flows known at their inboxes before any is polled, so that none refuses another's files.
func (s *Service) joinInboxes(ctx context.Context, files []*flowFile) error {
	for _, f := range files {
		if err := source.Join(ctx, s.Engine, f.flow, FlowQueue(f.flow)); err != nil {
			return err
		}
	}
	return nil
}

// fingerprint returns text that changes with the flow file, its schemas and its lookup tables.
func (f *flowFile) fingerprint() string {
	var text strings.Builder
	for _, path := range f.flow.Files.Paths() {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(&text, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return text.String()
}

// serve stops the present source and serves a version of the flow. After an error, no source is being served.
func (f *flowFile) serve(ctx context.Context, next *flows.Flow) error {
	f.stop()
	if err := source.Join(ctx, f.Engine, next, FlowQueue(next)); err != nil {
		return err
	}
	stop, err := f.serveFlow(ctx, next)
	if err != nil {
		return err
	}
	if next != f.flow {
		f.Engine.Flows.Retire(f.flow)
	}
	f.flow = next
	f.stopSource = stop
	return nil
}

func (f *flowFile) stop() {
	if f.stopSource != nil {
		f.stopSource()
		f.stopSource = nil
	}
}

// follow serves each change of the files until ctx ends. Documents that have begun keep the flow that they began under.
func (f *flowFile) follow(ctx context.Context) {
	defer f.stop()
	seen := f.loaded
	unchangedPolls := 0
	for wait.For(ctx, filePollEvery) == nil {
		now := f.fingerprint()
		if now == seen {
			unchangedPolls++
		} else {
			seen = now
			unchangedPolls = 0
			f.reloadError = ""
		}
		changed := now != f.loaded && unchangedPolls >= pollsToReload
		retryIsDue := f.retry && unchangedPolls > 0 && unchangedPolls%pollsToRetry == 0
		if changed || retryIsDue {
			f.loaded = now
			f.reload(ctx)
		}
		// A reload that fails late has already stopped the old source.
		if f.stopSource == nil {
			f.reportUnlessStopping(ctx, f.serve(ctx, f.flow))
		}
	}
}

// reload serves the flow as its files now have it, or logs why it cannot.
func (f *flowFile) reload(ctx context.Context) {
	next, err := f.Engine.Flows.Open(f.path, flows.ToServe)
	if err == nil && next.Name != f.flow.Name {
		err = next.At.Errorf("a flow with another name knows none of the old one's duplicates, so that takes a restart")
	}
	if err != nil {
		f.retry = true
		f.logReloadError(ctx, err)
		return
	}
	if err := f.serve(ctx, next); err != nil {
		// Each such try interrupts the old source, so a mistake in the flow is not tried again.
		_, isMistake := errors.AsType[*flow.Error](err)
		f.retry = !isMistake
		f.logReloadError(ctx, err)
		return
	}
	f.retry = false
	f.reloadError = ""
	f.Engine.Logger.Info("the flow has changed, and new documents run under it", "flow", next.Name, "file", f.path)
}

// logReloadError logs an error once, however often the change is tried.
func (f *flowFile) logReloadError(ctx context.Context, err error) {
	if ctx.Err() != nil || err.Error() == f.reloadError {
		return
	}
	f.reloadError = err.Error()
	f.Engine.Logger.Error("the changed flow cannot be used, so the old one stays", "flow", f.flow.Name, "error", err)
}
