package sqlitefile_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"modernc.org/sqlite"

	"example.com/tranche/internal/temporal/embedded/sqlitefile"
)

func create(t *testing.T) (path string, file *sqlitefile.File) {
	path = filepath.Join(t.TempDir(), "50% of what? #1.db")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	file = open(t, path)
	_, err := file.Pool().Exec("CREATE TABLE t (n INTEGER PRIMARY KEY, filler BLOB)")
	require.NoError(t, err)
	return path, file
}

func open(t *testing.T, path string) *sqlitefile.File {
	file, err := sqlitefile.Open(path, nil)
	require.NoError(t, err)
	t.Cleanup(func() {
		file.Close()
		file.Wait()
	})
	return file
}

func one(t *testing.T, db *sql.DB, query string) (value string) {
	require.NoError(t, db.QueryRow(query).Scan(&value))
	return value
}

// crashCopy is what a new process would find if this one died now.
func crashCopy(t *testing.T, path string) *sql.DB {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Dir(path))))
	return open(t, filepath.Join(dir, filepath.Base(path))).Pool()
}

// hideLog makes a sync of a file's write-ahead log fail, which shows whether one is tried.
func hideLog(t *testing.T, path string) (restore func()) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be renamed")
	}
	require.NoError(t, os.Rename(path+"-wal", path+"-hidden"))
	return func() { require.NoError(t, os.Rename(path+"-hidden", path+"-wal")) }
}

func TestSyncGoesToTheDiskAfterEachWriteAndOnlyThen(t *testing.T) {
	path, file := create(t)
	require.Equal(t, "wal", one(t, file.Pool(), "PRAGMA journal_mode"))
	require.Equal(t, "1", one(t, file.Pool(), "PRAGMA synchronous"), "1 is NORMAL, which syncs around a checkpoint")
	require.NoError(t, file.Sync())
	restore := hideLog(t, path)
	one(t, file.Pool(), "SELECT count(*) FROM t")
	require.NoError(t, file.Sync())

	_, err := file.Pool().Exec("INSERT INTO t (n) VALUES (1)")
	require.NoError(t, err)
	require.Error(t, file.Sync())
	require.Error(t, file.Sync(), "a sync that has failed covers nothing")
	restore()
	require.NoError(t, file.Sync())
}

func TestAFileBehindALinkIsSynced(t *testing.T) {
	dir := t.TempDir()
	link := filepath.Join(t.TempDir(), "link.db")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "real.db"), nil, 0o600))
	if err := os.Symlink(filepath.Join(dir, "real.db"), link); err != nil {
		t.Skip("links cannot be made here:", err)
	}
	file := open(t, link)
	_, err := file.Pool().Exec("CREATE TABLE t (n INTEGER)")
	require.NoError(t, err)
	require.NoError(t, file.Sync())
}

func TestAfterAFailedSyncTheLogIsNotReliedOn(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux is known to refuse a sync of the null device")
	}
	path, file := create(t)
	_, err := file.Pool().Exec("INSERT INTO t (n) VALUES (7)")
	require.NoError(t, err)
	restore := hideLog(t, path)
	require.NoError(t, os.Symlink(os.DevNull, path+"-wal"))
	require.Error(t, file.Sync())
	restore()

	require.NoError(t, file.Sync())
	log, err := os.ReadFile(path + "-wal")
	require.NoError(t, err)
	require.Empty(t, log)
	require.Equal(t, "7", one(t, crashCopy(t, path), "SELECT n FROM t"))
}

func TestAFollowerCommitsNothingAheadOfItsLeader(t *testing.T) {
	path, leader := create(t)
	_, follower := create(t)
	require.NoError(t, follower.Follow(leader))
	require.Equal(t, "2", one(t, follower.Pool(), "PRAGMA synchronous"), "2 is FULL")

	restore := hideLog(t, path)
	_, err := follower.Pool().Exec("INSERT INTO t (n) VALUES (1)")
	require.Error(t, err)
	restore()
	_, err = follower.Pool().Exec("INSERT INTO t (n) VALUES (2)")
	require.NoError(t, err)
	require.Equal(t, "2", one(t, follower.Pool(), "SELECT group_concat(n) FROM t"))
}

func TestTransactionsThatShareACommitKeepTheirOwnOutcomes(t *testing.T) {
	path, file := create(t)
	var writers sync.WaitGroup
	for n := range 300 {
		writers.Go(func() {
			tx, err := file.Pool().Begin()
			if !assert.NoError(t, err) {
				return
			}
			_, err = tx.Exec("INSERT INTO t (n) VALUES (?)", n)
			assert.NoError(t, err)
			_, err = tx.Exec("INSERT INTO t (n) VALUES (?)", n)
			assert.ErrorAs(t, err, new(*sqlite.Error), "a duplicate key keeps its type")
			if n%3 == 0 {
				assert.NoError(t, tx.Commit())
			} else {
				assert.NoError(t, tx.Rollback())
			}
		})
	}
	writers.Wait()
	require.Equal(t, "100 0", one(t, crashCopy(t, path), "SELECT count(*) || ' ' || sum(n % 3) FROM t"))
}

func TestAFullDiskLosesNothingThatWasConfirmed(t *testing.T) {
	path, file := create(t)
	db := file.Pool()
	one(t, db, "PRAGMA max_page_count = 40")
	failures := make([]error, 200)
	var writers sync.WaitGroup
	for n := range failures {
		writers.Go(func() { _, failures[n] = db.Exec("INSERT INTO t VALUES (?, zeroblob(3000))", n) })
	}
	writers.Wait()
	require.ErrorContains(t, errors.Join(failures...), "full")
	require.NotErrorAs(t, errors.Join(failures...), new(*sqlite.Error))

	recovered := crashCopy(t, path)
	for n, err := range failures {
		stored := one(t, recovered, fmt.Sprint("SELECT count(*) FROM t WHERE n = ", n)) == "1"
		require.Equal(t, err == nil, stored, "row %d", n)
	}
	one(t, db, "PRAGMA max_page_count = 4000")
	_, err := db.Exec("INSERT INTO t VALUES (1000, zeroblob(30000))")
	require.NoError(t, err, "work goes on when there is room")
}

func TestCloseHandsTheFileOver(t *testing.T) {
	path, file := create(t)
	for n := range 600 { // more texts than are kept compiled
		require.Equal(t, fmt.Sprint(n), one(t, file.Pool(), fmt.Sprint("SELECT ", n)))
	}
	_, err := file.Pool().Exec("INSERT INTO t (n) VALUES (1)")
	require.NoError(t, err)
	file.Close()
	_, err = file.Pool().Exec("INSERT INTO t (n) VALUES (2)")
	require.ErrorContains(t, err, "closed")
	require.Equal(t, "1", one(t, open(t, path).Pool(), "SELECT group_concat(n) FROM t"))
}

func TestALimitThatIsAParameterHoldsAtEachRun(t *testing.T) {
	_, file := create(t)
	_, err := file.Pool().Exec("INSERT INTO t (n) VALUES (1), (2)")
	require.NoError(t, err)
	const query = "SELECT n FROM t ORDER BY n DESC LIMIT ? "
	var n int
	require.NoError(t, file.Pool().QueryRow(query, 1).Scan(&n))
	require.Equal(t, 2, n)
	require.ErrorIs(t, file.Pool().QueryRow(query, 0).Scan(&n), sql.ErrNoRows)
}
