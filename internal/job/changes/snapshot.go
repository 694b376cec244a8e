package changes

import (
	"context"
	"database/sql"
	"fmt"
)

// snapshot is the read-only transaction from which a poll reads everything.
type snapshot struct {
	connection *sql.Conn
	tx         *sql.Tx
}

func (db *Database) openSnapshot(ctx context.Context) (*snapshot, error) {
	connection, err := db.pool.Conn(ctx)
	if err != nil {
		return nil, unreachable(err)
	}
	tx, err := db.begin(ctx, connection, db.dialect.snapshot, db.dialect.beginSnapshot)
	if err != nil {
		_ = connection.Close()
		return nil, err
	}
	return &snapshot{connection: connection, tx: tx}, nil
}

func unreachable(err error) error {
	return fmt.Errorf("the database of changes.url cannot be reached: %w", err)
}

// close may be called again.
func (s *snapshot) close() {
	_ = s.tx.Rollback()
	_ = s.connection.Close()
}

// statement is SQL with its arguments.
type statement struct {
	text      string
	arguments []any
}

// column is a column of a query's result.
type column struct{ name, databaseType string }

// receiver takes the result of a query.
type receiver struct {
	// describe is called first, and returns a cell for each column.
	describe func([]column) ([]cell, error)
	// row is called whenever the cells have a new row.
	row func() error
}

// queryAny runs a query through database/sql, and so with any driver.
func queryAny(ctx context.Context, s *snapshot, query statement, to receiver) error {
	rows, err := s.tx.QueryContext(ctx, query.text, query.arguments...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	columns := make([]column, len(types))
	for i, t := range types {
		columns[i] = column{name: t.Name(), databaseType: t.DatabaseTypeName()}
	}
	cells, err := to.describe(columns)
	if err != nil {
		return err
	}
	into := make([]any, len(cells))
	for i := range cells {
		into[i] = &cells[i]
	}
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		if err := to.row(); err != nil {
			return err
		}
	}
	return rows.Err()
}
