package sqlitefile

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"example.com/tranche/internal/store/disk"
)

// followerDelay is how long a follower lets transactions queue up, so that they share a sync.
const followerDelay = 10 * time.Millisecond

// writeAheadLog makes commits durable. SQLite appends each commit to this one file, and after a power cut reads it as
// far as it is whole. So one sync of it, which needs no lock, covers all commits before.
type writeAheadLog struct {
	path string
	// commits counts the commits that have written anything, and synced those of them that are on disk.
	commits, synced atomic.Int64

	// syncing is held for the length of a sync, and guards failed, which says that the disk has refused one.
	syncing sync.Mutex
	failed  bool
}

// Sync returns once every commit so far is on disk. Callers that come together share one sync.
func (f *File) Sync() error {
	log := &f.log
	wanted := log.commits.Load()
	if log.synced.Load() >= wanted {
		return nil
	}
	log.syncing.Lock()
	defer log.syncing.Unlock()
	if log.synced.Load() >= wanted {
		return nil
	}
	covered := log.commits.Load()
	makeDurable := log.sync
	if log.failed {
		makeDurable = f.emptyLog
	}
	if err := makeDurable(); err != nil {
		return fmt.Errorf("sync the database: %w", err)
	}
	// Once this file is closed, a log of that name may be another owner's.
	if f.closed.Load() {
		return errClosed
	}
	log.synced.Store(covered)
	return nil
}

func (l *writeAheadLog) sync() error {
	file, err := os.OpenFile(l.path, os.O_WRONLY, 0) // Windows syncs only what is open for writing.
	if err != nil {
		return err
	}
	err = disk.SyncData(file)
	l.failed = err != nil
	return errors.Join(err, file.Close())
}

// emptyLog writes all commits anew, into the database itself, and syncs that. A second sync of the log would not do,
// because the system forgets what it has failed to write, and the log would count only as far as that gap.
func (f *File) emptyLog() error {
	f.lock.Lock()
	defer f.lock.Unlock()
	if f.closed.Load() {
		return errClosed
	}
	f.commit()
	err := f.run("PRAGMA wal_checkpoint(truncate)")
	f.log.failed = err != nil
	return err
}

// Follow is for a file that is derived from another. From now on each of its commits is on disk before it returns, and
// after all that the leader has committed. So after a power cut it has nothing that the leader lacks, and lacks nothing
// that the leader takes it to have.
func (f *File) Follow(leader *File) error {
	f.lock.Lock()
	defer f.lock.Unlock()
	f.commit()
	f.leader = leader
	return f.run("PRAGMA synchronous=full")
}

// awaitLeader is what a follower does before it commits a write.
func (f *File) awaitLeader() error {
	if f.leader == nil {
		return nil
	}
	time.Sleep(followerDelay)
	return f.leader.Sync()
}
