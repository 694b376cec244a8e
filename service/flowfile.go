package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/process/wait"
)

// rereadEvery is how often a flow's files are looked at. A change counts once it has rested for two looks.
const rereadEvery = time.Second

// retryLooks is how many looks pass before a change that could not be used is tried again. What it lacked, such as
// a new schema, need not be among the files that are looked at.
const retryLooks = 5

// flowFile is a flow that a worker serves, as its files now have it.
type flowFile struct {
	*Service
	path  string
	flow  *document.Flow
	stamp string
	stop  func()
	// trouble is why the latest change cannot be used, and retry says whether that can pass by itself.
	trouble string
	retry   bool
}

func (s *Service) openFlowFiles(paths []string) (files []*flowFile, err error) {
	named := map[string]string{}
	for _, path := range paths {
		f := &flowFile{Service: s, path: path, stop: func() {}}
		f.flow, err = s.Engine.OpenFlow(path, document.ToServe)
		if err != nil {
			return nil, err
		}
		if other, taken := named[f.flow.Name]; taken {
			return nil, f.flow.At.Errorf("the name %s is also that of %s; a worker serves one flow of each name", f.flow.Name, other)
		}
		named[f.flow.Name], f.stamp, files = path, f.look(), append(files, f)
	}
	return files, nil
}

// look returns text that changes with the flow file, its schemas and its lookup tables.
func (f *flowFile) look() string {
	var stamp strings.Builder
	for _, path := range f.flow.Files.Paths() {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(&stamp, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp.String()
}

func (f *flowFile) serve(ctx context.Context, next *document.Flow) error {
	f.stop()
	f.stop = func() {}
	stop, err := f.serveFlow(ctx, next)
	if err != nil {
		return err
	}
	if next != f.flow {
		f.Engine.Retire(f.flow)
	}
	f.flow = next
	f.stop = stop
	return nil
}

// follow serves each change of the files until ctx ends. Documents that have begun keep the flow that they began under.
func (f *flowFile) follow(ctx context.Context) {
	seen := f.stamp
	rested := 0
	serving := true
	for wait.For(ctx, rereadEvery) == nil {
		if now := f.look(); now != seen {
			seen = now
			rested = 0
			f.trouble = ""
		} else if rested++; rested >= 2 && now != f.stamp || f.retry && rested%retryLooks == 0 {
			f.stamp = now
			serving = f.reread(ctx) && serving
		}
		if !serving {
			err := f.serve(ctx, f.flow)
			f.reportUnlessStopping(ctx, err)
			serving = err == nil
		}
	}
}

// reread reports whether the flow, old or new, is still being served.
func (f *flowFile) reread(ctx context.Context) bool {
	next, err := f.Engine.OpenFlow(f.path, document.ToServe)
	if err == nil && next.Name != f.flow.Name {
		err = next.At.Errorf("a flow with another name knows none of the old one's duplicates, so that takes a restart")
	}
	stopped := err == nil
	if stopped {
		err = f.serve(ctx, next)
	}
	if err == nil {
		f.trouble = ""
		f.retry = false
		f.Engine.Logger.Info("the flow has changed, and new documents run under it", "flow", next.Name, "file", f.path)
		return true
	}
	// A mistake that shows only once the old source is stopped must not stop it again and again.
	_, mistake := errors.AsType[*flow.Error](err)
	f.retry = !stopped || !mistake
	if ctx.Err() == nil && err.Error() != f.trouble {
		f.trouble = err.Error()
		f.Engine.Logger.Error("the changed flow cannot be used, so the old one stays", "flow", f.flow.Name, "error", err)
	}
	return !stopped
}
