package changes

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"
)

// ErrBusy is the error for a lock that another session holds.
var ErrBusy = errors.New("another poll holds the lock")

// MarkedError is the error for a control row that another program has marked as its own.
type MarkedError struct{ Table, Type, Status string }

func (e *MarkedError) Error() string {
	return fmt.Sprintf("another program holds the lock: the status of type %s in %s is %q; if that program has ended, set it to READY", e.Type, e.Table, e.Status)
}

// Lock is the database's own row lock on the control row of the flow's object type. Taking it writes nothing, so a
// crash leaves nothing behind: the database frees it when the connection ends.
type Lock struct {
	// Held is cancelled as soon as the lock may have been lost.
	Held     context.Context
	end      context.CancelCauseFunc
	released chan struct{}
}

// Lock takes the lock without waiting, and keeps it until Release. It claims the lock again four times in each timeout,
// which shows the server that we are alive and shows us that we still have it.
func (db *Database) Lock(ctx context.Context) (*Lock, error) {
	l := &Lock{released: make(chan struct{})}
	l.Held, l.end = context.WithCancelCause(ctx)
	// The transaction has a context of its own. If it ended with Held, every release would close the connection.
	txContext, cancelTx := context.WithCancel(context.WithoutCancel(ctx))
	watchdog := time.AfterFunc(db.timeout, func() {
		l.end(fmt.Errorf("the database has not answered for %s, so the poll is given up", db.timeout))
		cancelTx()
	})
	stopCancelling := context.AfterFunc(ctx, cancelTx)
	finish := func(tx *sql.Tx) {
		if tx != nil {
			_ = tx.Rollback()
		}
		watchdog.Stop()
		stopCancelling()
		cancelTx()
		l.end(nil)
		close(l.released)
	}
	tx, err := db.begin(txContext, db.pool, db.dialect.plain, "")
	if err == nil {
		err = db.claim(txContext, tx)
	}
	if err != nil {
		err = l.Explain(err)
		finish(tx)
		return nil, err
	}
	go func() {
		defer finish(tx)
		for {
			watchdog.Reset(db.timeout)
			select {
			case <-l.Held.Done():
				return
			case <-time.After(db.timeout / 4):
			}
			if err := db.claim(txContext, tx); err != nil {
				l.end(fmt.Errorf("the lock was lost, so the poll is given up: %w", err))
			}
		}
	}()
	return l, nil
}

// claim locks the control row, or says why it cannot.
func (db *Database) claim(ctx context.Context, tx *sql.Tx) error {
	n := db.names
	read := fmt.Sprintf("SELECT %s FROM %s WHERE %s = %s", n.ControlStatus, n.Control, n.ControlType, n.Literal)
	var status sql.NullString
	err := tx.QueryRowContext(ctx, read+" FOR UPDATE SKIP LOCKED").Scan(&status)
	busy := errors.Is(err, sql.ErrNoRows)
	if busy {
		err = tx.QueryRowContext(ctx, read).Scan(&status)
	}
	marked := strings.TrimSpace(status.String)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return fmt.Errorf("%s has no row for type %s; starter ddl prints the SQL that adds it", n.Control, db.settings.Type)
	case err != nil:
		return fmt.Errorf("%s cannot be locked (if it is not installed, starter ddl prints the SQL): %w", n.Control, err)
	case !strings.EqualFold(marked, "READY"):
		return &MarkedError{Table: n.Control, Type: db.settings.Type, Status: marked}
	case busy:
		return ErrBusy
	}
	return nil
}

// Explain returns err, or the reason why the lock was lost if that is what caused it.
func (l *Lock) Explain(err error) error {
	if err != nil && l.Held.Err() != nil {
		return context.Cause(l.Held)
	}
	return err
}

// Release gives the lock up. It may be called again.
func (l *Lock) Release() {
	l.end(nil)
	<-l.released
}
