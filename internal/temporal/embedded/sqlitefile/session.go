package sqlitefile

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

type connector struct{ file *File }

func (c connector) Connect(context.Context) (driver.Conn, error) { return &session{file: c.file}, nil }
func (c connector) Driver() driver.Driver                        { return &sqlite.Driver{} }

// session is what database/sql takes for a connection. It holds the file's lock for the length of a transaction.
type session struct {
	file          *File
	inTransaction bool
}

func (s *session) Begin() (driver.Tx, error) {
	if err := s.file.enter(); err != nil {
		return nil, err
	}
	s.inTransaction = true
	return s, nil
}

func (s *session) Commit() error   { return s.end(true) }
func (s *session) Rollback() error { return s.end(false) }

func (s *session) end(keep bool) error {
	s.inTransaction = false
	return s.file.leave(keep)
}

func (s *session) ExecContext(_ context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	return runLocked(s, func() (driver.Result, error) {
		s.file.group.wrote = true
		return s.file.exec(query, args)
	})
}

func (s *session) QueryContext(_ context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	return runLocked(s, func() (driver.Rows, error) { return s.file.query(query, args) })
}

// runLocked runs a statement in the session's transaction, or else in one of its own.
func runLocked[T any](s *session, statement func() (T, error)) (result T, err error) {
	if !s.inTransaction {
		if err := s.file.enter(); err != nil {
			return result, err
		}
		defer func() {
			commitErr := s.file.leave(err == nil)
			if commitErr != nil {
				err = commitErr
			}
		}()
	}
	group := s.file.group
	if group.err != nil {
		return result, opaque(group.err)
	}
	result, err = statement()
	if mayRollBack(s.file.noteDamage(err)) {
		group.err = err
		return result, opaque(err)
	}
	return result, err
}

// opaque hides a failure's type, because Temporal takes most SQLite codes, a full disk's too, for a duplicate key.
func opaque(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(err.Error())
}

// mayRollBack reports whether SQLite may have undone more than the failed statement, as on a full disk.
func mayRollBack(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return false
	}
	class := failure.Code() & 0xff
	return class != sqlite3.SQLITE_CONSTRAINT && class != sqlite3.SQLITE_ERROR
}

func (s *session) Prepare(query string) (driver.Stmt, error) { return prepared{s, query}, nil }
func (s *session) Close() error                              { return nil }

// prepared only remembers its text, since the file keeps the compiled form.
type prepared struct {
	session *session
	query   string
}

func (p prepared) Close() error  { return nil }
func (p prepared) NumInput() int { return -1 }

func (p prepared) Exec(args []driver.Value) (driver.Result, error) {
	return p.session.ExecContext(context.Background(), p.query, numbered(args))
}

func (p prepared) Query(args []driver.Value) (driver.Rows, error) {
	return p.session.QueryContext(context.Background(), p.query, numbered(args))
}

func numbered(args []driver.Value) []driver.NamedValue {
	named := make([]driver.NamedValue, len(args))
	for i, value := range args {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: value}
	}
	return named
}

// rows is a result read to its end, so that it can be used after the lock is freed.
type rows struct {
	columns []string
	values  [][]driver.Value
}

func readRows(source driver.Rows) (driver.Rows, error) {
	result := &rows{columns: source.Columns()}
	for {
		row := make([]driver.Value, len(result.columns))
		err := source.Next(row)
		if errors.Is(err, io.EOF) {
			return result, source.Close()
		}
		if err != nil {
			_ = source.Close()
			return nil, err
		}
		result.values = append(result.values, row)
	}
}

func (r *rows) Columns() []string { return r.columns }
func (r *rows) Close() error      { return nil }

func (r *rows) Next(row []driver.Value) error {
	if len(r.values) == 0 {
		return io.EOF
	}
	copy(row, r.values[0])
	r.values = r.values[1:]
	return nil
}
