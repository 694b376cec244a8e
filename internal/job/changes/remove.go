package changes

import (
	"context"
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
	tx, err := db.begin(ctx, db.dialect.plain, "")
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	for _, s := range db.removals(rows) {
		if _, err := tx.ExecContext(ctx, s.text, s.arguments...); err != nil {
			return fmt.Errorf("the finished rows of %s cannot be cleared: %w", db.names.Tracking, err)
		}
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("committing the removal of finished rows from %s: %w", db.names.Tracking, err)
	}
	return nil
}

type statement struct {
	text      string
	arguments []any
}

// removals returns the statements that remove some tracking rows. A long run of ids is named by its ends, which spares
// the database a search for each. A run has no gap, since that could be a row which was committed after the poll.
func (db *Database) removals(rows []int64) (statements []statement) {
	slices.Sort(rows)
	keep := db.settings.KeepRows
	var listed []string
	for len(rows) > 0 {
		run := leadingRun(rows)
		rows = rows[len(run):]
		if db.dialect.removesRanges && len(run) >= minRange {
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
