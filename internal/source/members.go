package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"reflect"
	"slices"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/engine"
	"example.com/tranche/internal/store"
)

const membersFolder = "inboxes"

// member is the stored record of a flow that takes files from an inbox. It outlasts the flow's workers, so that the
// inbox's other flows know its files while none is running.
type member struct {
	Flow, Place string
	// Revision is the hash of the stored flow, with which any process can judge a file.
	Revision string
	// Queue is the task queue on which workers take its documents. It is empty until a worker has served it.
	Queue string
	// File is the machine and the path of the flow file.
	File       string
	Match      string
	Subfolders bool
	SharedWith []string
	// OwnFolders are the subfolders that the flow has ever moved files to.
	OwnFolders []string
	// Every is the time between its polls, or 0 where Cron gives their times, in Timezone.
	Every          time.Duration
	Cron, Timezone string
}

func memberOf(f *flows.Flow) member {
	host, _ := os.Hostname() // Without it, the path alone tells the file.
	s := f.Source
	return member{
		Flow: f.Name, Place: connector.TraitsOfSource(s).Place, Revision: f.Revision.Hash, File: host + ":" + f.Files.Origin,
		Match: s.Match, Subfolders: s.Subfolders, SharedWith: s.SharedWith,
		OwnFolders: connector.OwnFolders(s), Every: Every(s), Cron: s.Cron, Timezone: s.Timezone,
	}
}

// inbox is what the store calls the member's inbox. No flow can have such a name.
func (m member) inbox() string { return "+" + digest(m.Place) }

func (m member) folder() string { return membersFolder + "/" + m.inbox() }

func (m member) name() string { return m.folder() + "/" + m.Flow }

// wants reports whether the flow takes a file of this name and folder.
func (m member) wants(f connector.File) bool {
	matches, _ := path.Match(m.Match, f.Name)
	return matches && (f.Folder == "" || m.Subfolders)
}

// Join makes a flow that is about to be served known at its inbox, and takes it off any other. It also takes off a flow
// that the same file had under another name.
func Join(ctx context.Context, e *engine.Engine, f *flows.Flow, queue string) error {
	if connector.TraitsOfSource(f.Source).Place == "" {
		_, err := Leave(ctx, e.Store, f.Name)
		return err
	}
	own := memberOf(f)
	own.Queue = queue
	if _, err := enrol(ctx, e, f, own, true); err != nil {
		return err
	}
	_, err := leaveAllBut(ctx, e.Store, f.Name, own.name())
	return err
}

// Leave takes a flow off its inbox, and reports whether it had one. A flow that is still polled joins again.
func Leave(ctx context.Context, s store.Store, flow string) (bool, error) {
	return leaveAllBut(ctx, s, flow, "")
}

func leaveAllBut(ctx context.Context, s store.Store, flow, kept string) (left bool, err error) {
	entries, err := s.List(ctx, membersFolder)
	if err != nil {
		return false, fmt.Errorf("listing the flows of inboxes: %w", err)
	}
	for _, entry := range entries {
		if path.Base(entry.Name) != flow || entry.Name == kept {
			continue
		}
		if err := s.Delete(ctx, entry.Name); err != nil {
			return false, fmt.Errorf("taking flow %s off its inbox: %w", flow, err)
		}
		left = true
	}
	return left, nil
}

// enrol brings a flow's own record up to date, and returns the members of its inbox. If the flow has just been
// opened, a member from the same file is its former self, and is removed.
func enrol(ctx context.Context, e *engine.Engine, f *flows.Flow, own member, justOpened bool) ([]member, error) {
	stored, err := readMembers(ctx, e.Store, own)
	if err != nil {
		return nil, err
	}
	var members, renamed []member
	var before member
	for _, m := range stored {
		switch {
		case m.Flow == own.Flow:
			before = m
			own.Queue = cmp.Or(own.Queue, m.Queue)
		case m.File == own.File && justOpened:
			renamed = append(renamed, m)
		default:
			members = append(members, m)
			continue
		}
		own.OwnFolders = slices.Concat(own.OwnFolders, m.OwnFolders)
	}
	own.OwnFolders = slices.Compact(slices.Sorted(slices.Values(own.OwnFolders)))
	if !reflect.DeepEqual(before, own) {
		if err := e.Flows.Save(ctx, f); err != nil {
			return nil, err
		}
		if err := store.ReplaceJSON(ctx, e.Store, own.name(), own); err != nil {
			return nil, fmt.Errorf("recording the inbox of flow %s: %w", own.Flow, err)
		}
	}
	for _, m := range renamed {
		if err := e.Store.Delete(ctx, m.name()); err != nil {
			return nil, err
		}
	}
	return append(members, own), nil
}

func readMembers(ctx context.Context, s store.Store, own member) (members []member, err error) {
	names, err := s.Children(ctx, own.folder())
	if err != nil {
		return nil, fmt.Errorf("listing the flows of the inbox: %w", err)
	}
	for _, name := range names {
		m, err := store.ReadJSON[member](ctx, s, own.folder()+"/"+name)
		switch {
		case err == nil:
			members = append(members, m)
		case errors.Is(err, fs.ErrNotExist), name == own.Flow && store.DamageIn(err) != nil:
			// That flow has just left, or this one will write its record anew.
		default:
			return nil, fmt.Errorf("reading what flow %s takes from the inbox, which it records anew when it is polled: %w", name, err)
		}
	}
	return members, nil
}
