// Package sqlitefile shares one connection to a SQLite file among many goroutines, at a low cost for each transaction.
//
// Transactions run one at a time, and those that queue up share one commit. No caller learns the result of a write, its
// own or another's, before that write is committed, and so outlives the process. It outlives a power cut once
// [File.Sync] has returned. Statements are compiled once.
package sqlitefile

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	// maxGroup bounds how long the first transaction of a group waits for its commit.
	maxGroup = 32
	// maxStatements bounds the compiled statements, since a query's text can be a user's.
	maxStatements = 256
)

// The busy timeout covers a previous owner that is still closing the file. With synchronous=normal, SQLite still syncs
// a new log and its folder, the log before a checkpoint and the database after it, so a power cut cannot damage the file.
// It leaves out only the sync of the log after each commit, which Sync makes up for.
var pragmas = []string{"busy_timeout=30000", "locking_mode=exclusive", "synchronous=normal", "temp_store=memory", "journal_size_limit=16777216"}

var errClosed = errors.New("the database is closed")

// File is an open SQLite file in WAL mode.
type File struct {
	pool     *sql.DB
	closed   atomic.Bool
	freed    chan struct{}
	onDamage func(error)
	log      writeAheadLog

	// queued counts the callers that are waiting for lock.
	queued atomic.Int32
	// lock is held for the length of a caller's transaction, and guards the fields below it.
	lock       sync.Mutex
	conn       driver.Conn
	statements map[string]statement
	group      *group // the open SQLite transaction, if any
	leader     *File  // see Follow
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// group is one SQLite transaction, in which each caller's transaction but the first is a savepoint.
type group struct {
	// size counts the callers' transactions. done is closed once the group is committed, or has failed with err.
	size int
	done chan struct{}
	err  error
	// wrote says that one of them has run something other than a query.
	wrote bool
}

// Open opens a file that exists, and keeps every other connection out of it until Close. onDamage, unless it is nil,
// is called with each error that says that the file is damaged.
func Open(path string, onDamage func(error)) (*File, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	path, err = filepath.EvalSymlinks(path) // SQLite keeps the log beside the real file.
	if err != nil {
		return nil, err
	}
	query := url.Values{"mode": {"rw"}, "_time_format": {"sqlite"}, "_pragma": pragmas}
	// Without the slash, a Windows drive would be read as a host.
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query.Encode()}
	f := &File{statements: map[string]statement{}, freed: make(chan struct{}), onDamage: onDamage}
	f.log.path = path + "-wal"
	f.log.commits.Store(1) // An earlier owner may have been killed between a commit and its sync.
	f.conn, err = (&sqlite.Driver{}).Open(name.String())
	if err != nil {
		return nil, f.noteDamage(err)
	}
	f.pool = sql.OpenDB(connector{f})
	f.pool.SetMaxIdleConns(4 * maxGroup)
	// This comes after locking_mode, so that the index of the write-ahead log stays in memory.
	if err := f.run("PRAGMA journal_mode=wal"); err != nil {
		f.Close()
		f.Wait()
		return nil, err
	}
	return f, nil
}

// Pool is the way to use the file.
func (f *File) Pool() *sql.DB { return f.pool }

// Close fails every transaction that has not begun, and frees the file in the background.
func (f *File) Close() {
	if f.closed.Swap(true) {
		return
	}
	go func() {
		defer close(f.freed)
		f.lock.Lock()
		f.commit()
		f.forgetStatements()
		_ = f.conn.Close()
		f.lock.Unlock()
		_ = f.pool.Close()
	}()
}

// Wait returns once a closed file is free.
func (f *File) Wait() { <-f.freed }

// enter takes the lock and opens the caller's savepoint. Unless it fails, leave must follow.
func (f *File) enter() error {
	f.queued.Add(1)
	f.lock.Lock()
	f.queued.Add(-1)
	err := f.begin()
	if err != nil {
		f.commit()
		f.lock.Unlock()
	}
	return opaque(err)
}

func (f *File) begin() error {
	if f.closed.Load() {
		return errClosed
	}
	if f.group == nil {
		if err := f.run("BEGIN"); err != nil {
			return err
		}
		f.group = &group{done: make(chan struct{})}
	}
	f.group.size++
	if f.group.size == 1 {
		return nil // There is nothing to go back to, and under a savepoint SQLite copies each page that it changes.
	}
	return f.run("SAVEPOINT caller")
}

// leave keeps or undoes the caller's changes, frees the lock, and waits until all that it wrote or read is committed.
// While others are queued, it leaves the commit to the last of them.
func (f *File) leave(keep bool) error {
	g := f.group
	if g.err == nil {
		g.err = f.endCaller(keep)
	}
	if g.err != nil || g.size >= maxGroup || f.queued.Load() == 0 {
		f.commit()
	}
	f.lock.Unlock()
	<-g.done
	return opaque(g.err)
}

func (f *File) endCaller(keep bool) error {
	first := f.group.size == 1
	switch {
	case first && keep:
		return nil
	case first:
		return f.run("ROLLBACK; BEGIN")
	case keep:
		return f.run("RELEASE caller")
	default:
		return f.run("ROLLBACK TO caller; RELEASE caller")
	}
}

func (f *File) commit() {
	g := f.group
	if g == nil {
		return
	}
	if g.err == nil && g.wrote {
		g.err = f.awaitLeader()
	}
	if g.err == nil {
		g.err = f.run("COMMIT")
	}
	if g.wrote {
		f.log.commits.Add(1)
	}
	if g.err != nil {
		_ = f.run("ROLLBACK") // SQLite may have done so already.
	}
	f.group = nil
	close(g.done)
}

func (f *File) run(query string) error {
	_, err := f.exec(query, nil)
	return f.noteDamage(err)
}

// noteDamage calls onDamage if an error says that the file is damaged. It returns its argument.
func (f *File) noteDamage(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok || f.onDamage == nil {
		return err
	}
	switch failure.Code() & 0xff { // The higher bits only add detail.
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		f.onDamage(err)
	}
	return err
}

// exec ignores cancellation, as query does: interrupting a statement would roll back the whole group.
func (f *File) exec(query string, args []driver.NamedValue) (driver.Result, error) {
	compiled, err := f.compile(query)
	if err != nil {
		return nil, err
	}
	return compiled.ExecContext(context.Background(), args)
}

func (f *File) query(query string, args []driver.NamedValue) (driver.Rows, error) {
	compiled, err := f.compile(query)
	if err != nil {
		return nil, err
	}
	source, err := compiled.QueryContext(context.Background(), args)
	if err != nil {
		return nil, err
	}
	return readRows(source)
}

func (f *File) compile(query string) (statement, error) {
	if compiled, ok := f.statements[query]; ok {
		return compiled, nil
	}
	if len(f.statements) >= maxStatements {
		f.forgetStatements()
	}
	compiled, err := f.conn.Prepare(withOpaqueLimit(query))
	if err != nil {
		return nil, err
	}
	f.statements[query] = compiled.(statement)
	return f.statements[query], nil
}

// withOpaqueLimit turns a limit that is a bare parameter into an expression. SQLite would otherwise plan for its value,
// and so compile the statement anew at each run.
func withOpaqueLimit(query string) string {
	trimmed := strings.TrimSpace(query)
	if strings.HasSuffix(trimmed, " LIMIT ?") {
		return trimmed + " + 0"
	}
	return query
}

func (f *File) forgetStatements() {
	for _, compiled := range f.statements {
		_ = compiled.Close()
	}
	clear(f.statements)
}
