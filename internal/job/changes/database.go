// Package changes reads business objects from a database as they change. It knows nothing of Temporal.
//
// Triggers note each change as a row in a tracking table (ddl.go). A poll locks the control row (lock.go), reads the
// tracking rows (scan.go), collapses those of each object into one change (collapse.go), and builds the objects with
// the flow's queries (tree.go), all from one snapshot (take.go). Once their document has been sent, Settle removes the
// tracking rows and remembers what failed (memory.go).
//
// It promises that a tracking row goes only when every target has its change or needs none, that an object which waits
// or fails holds up no other, and that the database's password reaches no error.
package changes

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"net/url"
	"strings"
	"time"
)

// Database is the database that a flow polls. It is not safe for concurrent use.
type Database struct {
	settings *Settings
	dialect  *dialect
	names    names
	pool     *sql.DB
	// timeout is how long the server may be silent before we give up, and how long we may be silent before it frees our
	// lock.
	timeout time.Duration
	// identity tells this tracking table from others.
	identity  string
	idlePause idlePause
}

// names has the flow's table and column names, quoted for the dialect. They are safe to put into SQL, because the
// flow's check refuses anything that is not a name.
type names struct {
	// Literal is the object's type, in quotes.
	Literal, Tracking, Control string
	TrackingColumns
}

func (d *dialect) name(name string) string { return strings.ReplaceAll(name, `"`, d.quote) }

func (d *dialect) namesOf(c *Settings) names {
	n := names{Literal: "'" + c.Type + "'", Tracking: c.TrackingTable, Control: c.ControlTable, TrackingColumns: c.Columns}
	for _, name := range []*string{&n.Tracking, &n.Control, &n.Sequence, &n.Type, &n.Object, &n.Change, &n.Processed, &n.ControlType, &n.ControlStatus} {
		*name = d.name(*name)
	}
	return n
}

// parseURL returns changes.url and its dialect. Its errors quote neither the URL nor the parser's message, since either
// may hold the password.
func parseURL(c *Settings) (*url.URL, *dialect, error) {
	u, err := url.Parse(c.URL)
	switch {
	case err != nil || u.Opaque != "" || u.Fragment != "" || strings.Contains(u.Path, "@") || strings.Contains(u.RawQuery, "@"):
		return nil, nil, c.At.Errorf("changes.url is not a URL such as postgres://user:password@host:5432/database; " +
			"in a password, write @ as %%40, / as %%2F, # as %%23, ? as %%3F and %% as %%25")
	case dialects[u.Scheme] == nil:
		return nil, nil, c.At.Errorf("changes.url must begin with postgres://, mysql://, mariadb:// or oracle://")
	}
	return u, dialects[u.Scheme], nil
}

// Open checks the URL and prepares the connections, without using the network.
func Open(c *Settings, timeout time.Duration) (*Database, error) {
	u, dialect, err := parseURL(c)
	if err != nil {
		return nil, err
	}
	connector, err := dialect.connector(u)
	if err != nil {
		return nil, c.At.Errorf("the %s driver does not accept changes.url; check its port, the settings after the ?, and any file they name", u.Scheme)
	}
	db := &Database{settings: c, dialect: dialect, names: dialect.namesOf(c), pool: sql.OpenDB(connector), timeout: timeout}
	db.identity = fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q", []string{u.Host, u.Path, c.TrackingTable, c.Type})))
	db.pool.SetConnMaxIdleTime(timeout / 2)
	return db, nil
}

// Close closes the connections.
func (db *Database) Close() error { return db.pool.Close() }

// beginner is the pool, or one of its connections.
type beginner interface {
	BeginTx(context.Context, *sql.TxOptions) (*sql.Tx, error)
}

// begin begins a transaction that the server ends if this process freezes. If first is given, it is the first
// statement.
func (db *Database) begin(ctx context.Context, on beginner, options sql.TxOptions, first string) (*sql.Tx, error) {
	tx, err := on.BeginTx(ctx, &options)
	if err != nil {
		return nil, unreachable(err)
	}
	if first != "" {
		_, err = tx.ExecContext(ctx, first)
	}
	if err == nil && db.dialect.setIdleTimeout != nil {
		_, err = tx.ExecContext(ctx, db.dialect.setIdleTimeout(db.timeout))
	}
	if err != nil {
		_ = tx.Rollback()
		return nil, fmt.Errorf("beginning a transaction in the database of changes.url: %w", err)
	}
	return tx, nil
}
