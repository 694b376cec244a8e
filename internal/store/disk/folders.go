// Package disk has the steps that make a local file durable: syncing folders, renaming without replacing, and starting
// to write to disk early. It also keeps large files from filling the system's cache. The folder store and the folder
// connector share it.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
)

// maxKnown bounds how many folders are remembered. Forgetting one only costs a sync.
const maxKnown = 4096

// Folders creates and syncs folders, and lets callers that come together share one sync. It is safe for concurrent use.
type Folders struct {
	// Root is the topmost folder in use. Those above it are only created where they are missing.
	Root string
	// KeepRoot makes a missing root an error, where it would otherwise be created.
	KeepRoot bool
	// Mode is the permission of new folders.
	Mode fs.FileMode

	mutex sync.Mutex
	// known has the folders whose own entry in their parent is durable.
	known map[string]bool
	// running has the latest sync of each folder that is being synced.
	running map[string]*folderSync
}

// folderSync is one sync of a folder. Until it has started, further callers can share it.
type folderSync struct {
	started bool
	done    chan struct{}
	err     error
}

// Within runs do once the folder exists durably, and again if the folder was removed meanwhile.
func (f *Folders) Within(dir string, do func() error) (err error) {
	for range 10 {
		err = f.ensure(dir)
		if err == nil {
			err = do()
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
		f.Forget()
	}
	return err
}

// Forget drops what is known about which folders exist. Call it after removing folders.
func (f *Folders) Forget() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	clear(f.known)
}

// ensure creates a folder and its parents where they are missing, and makes their entries durable.
func (f *Folders) ensure(dir string) error {
	f.mutex.Lock()
	known := f.known[dir]
	f.mutex.Unlock()
	if known {
		return nil
	}
	// Below the root, even a folder that exists is synced. Another writer may have made it, and not synced it yet.
	_, err := os.Stat(dir)
	if err != nil || len(dir) > len(f.Root) {
		parent := filepath.Dir(dir)
		if parent == dir || f.KeepRoot && dir == f.Root {
			return err
		}
		if err := f.ensure(parent); err != nil {
			return err
		}
		if err := os.Mkdir(dir, f.Mode); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		if err := f.Sync(parent); err != nil {
			return err
		}
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.known == nil || len(f.known) >= maxKnown {
		f.known = map[string]bool{}
	}
	f.known[dir] = true
	return nil
}

// Sync makes durable every entry that the folder had when it was called. A sync that is under way may have missed an
// entry, so the caller waits for that and then shares the next one.
func (f *Folders) Sync(dir string) error {
	f.mutex.Lock()
	before := f.running[dir]
	if before != nil && !before.started {
		f.mutex.Unlock()
		<-before.done
		return before.err
	}
	if f.running == nil {
		f.running = map[string]*folderSync{}
	}
	mine := &folderSync{done: make(chan struct{})}
	f.running[dir] = mine
	if before != nil {
		f.mutex.Unlock()
		<-before.done
		f.mutex.Lock()
	}
	mine.started = true
	f.mutex.Unlock()

	mine.err = SyncFolder(dir)
	f.mutex.Lock()
	if f.running[dir] == mine {
		delete(f.running, dir)
	}
	f.mutex.Unlock()
	close(mine.done)
	return mine.err
}

// SyncFolder makes the names in a folder durable.
// It does nothing where the system has no way to: on Windows, some network file systems, and in drop folders
// that may be written but not read.
func SyncFolder(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(dir)
	if err == nil {
		defer func() { _ = folder.Close() }()
		err = folder.Sync()
	}
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}
