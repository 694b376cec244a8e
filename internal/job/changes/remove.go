package changes

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
)

// minRange is the fewest consecutive tracking rows that are worth a statement of their own.
const minRange = 1000

// Remove removes tracking rows by their exact ids, all or none. With keep_rows it marks them processed.
func (db *Database) Remove(ctx context.Context, rows []int64) error {
	if len(rows) == 0 {
		return nil
	}
	tx, err := db.begin(ctx, db.pool, db.dialect.plain, "")
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	byRange := false
	if db.dialect.removesRanges && len(rows) >= minRange {
		byRange, err = db.hasWholeIDs(ctx, tx)
		if err != nil {
			return fmt.Errorf("reading the type of %s in %s: %w", db.names.Sequence, db.names.Tracking, err)
		}
	}
	for _, s := range db.removals(rows, byRange) {
		if _, err := tx.ExecContext(ctx, s.text, s.arguments...); err != nil {
			return fmt.Errorf("the finished rows of %s cannot be cleared: %w", db.names.Tracking, err)
		}
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("committing the removal of finished rows from %s: %w", db.names.Tracking, err)
	}
	return nil
}

// hasWholeIDs reports whether the tracking rows' ids have an integer type. With any other, such as text, a row that was
// never read could lie between two consecutive ones.
func (db *Database) hasWholeIDs(ctx context.Context, tx *sql.Tx) (bool, error) {
	rows, err := tx.QueryContext(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE 1 = 0", db.names.Sequence, db.names.Tracking))
	if err != nil {
		return false, err
	}
	defer func() { _ = rows.Close() }()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return false, err
	}
	return slices.Contains([]string{"INT2", "INT4", "INT8"}, columns[0].DatabaseTypeName()), rows.Err()
}

// removals returns the statements that remove some tracking rows. With byRange a long run of ids is named by its ends,
// which spares the database a search for each. A run has no gap, since that could be a row which was committed after
// the poll.
func (db *Database) removals(rows []int64, byRange bool) (statements []statement) {
	slices.Sort(rows)
	keep := db.settings.KeepRows
	var listed []string
	for len(rows) > 0 {
		run := leadingRun(rows)
		rows = rows[len(run):]
		if byRange && len(run) >= minRange {
			between := fmt.Sprintf("BETWEEN %d AND %d", run[0], run[len(run)-1])
			statements = append(statements, statement{text: db.names.removal(keep, between)})
			continue
		}
		for _, row := range run {
			listed = append(listed, strconv.FormatInt(row, 10))
		}
	}
	for some := range slices.Chunk(listed, db.dialect.maxIDs) {
		text, arguments := db.dialect.remove(db.names, keep, some)
		statements = append(statements, statement{text, arguments})
	}
	return statements
}

// leadingRun returns the consecutive numbers with which a list begins.
func leadingRun(sorted []int64) []int64 {
	end := 1
	for end < len(sorted) && sorted[end] == sorted[end-1]+1 {
		end++
	}
	return sorted[:end]
}

// removal returns the statement that deletes, or marks, the tracking rows whose ids meet a condition.
func (n names) removal(keep bool, condition string) string {
	if keep {
		return fmt.Sprintf("UPDATE %s SET %s = 'Y' WHERE %s %s", n.Tracking, n.Processed, n.Sequence, condition)
	}
	return fmt.Sprintf("DELETE FROM %s WHERE %s %s", n.Tracking, n.Sequence, condition)
}
