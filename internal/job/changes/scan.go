package changes

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"time"
)

// minWindow is the fewest objects that one pass over the tracking table gathers. Without it, a poll with a small limit
// would need many passes to get past objects that wait. Each further pass gathers twice as many.
const minWindow = 100_000

// openRows returns the FROM and WHERE clauses that select the unprocessed tracking rows.
func (n names) openRows() string {
	return fmt.Sprintf("FROM %s WHERE %s = %s AND %s = 'N'", n.Tracking, n.Type, n.Literal, n.Processed)
}

// scanner reads the open tracking rows of one snapshot, a window of objects at a time, oldest first.
type scanner struct {
	window int
	// seen has the objects of earlier windows.
	seen map[string]*history
	// more means that the last pass left objects out.
	more bool
	// whole identifies all unprocessed rows.
	whole fingerprint
	// orphans are the rows that name no object, such as that of an order line without an order.
	orphans []int64
}

// pass returns the next window, each object with all its rows. The first pass also forgets the attempts at objects
// whose rows somebody has removed.
func (s *scanner) pass(ctx context.Context, from *snapshot, db *Database, attempts map[string]attempt) ([]*history, error) {
	var (
		window     []*history
		gathered   = map[string]*history{}
		remembered = map[string]bool{}
		h          *history
		first      = s.seen == nil
	)
	s.more = false
	err := db.eachOpenRow(ctx, from, func(row int64, object *cell, change int8) {
		id := object.id()
		if first {
			s.whole.add(row)
			_, tried := attempts[string(id)]
			if object.null {
				s.orphans = append(s.orphans, row)
			} else if tried {
				remembered[string(id)] = true
			}
		}
		if h == nil || h.id != string(id) {
			h = gathered[string(id)]
		}
		if object.null || h == nil && s.seen[string(id)] != nil {
			return
		}
		if h == nil {
			if len(window) == s.window {
				s.more = true
				return
			}
			h = &history{id: string(id)}
			window = append(window, h)
			gathered[h.id] = h
		}
		h.add(row, change)
	})
	if err != nil {
		return nil, err
	}
	s.window *= 2
	if first {
		s.seen = gathered
		maps.DeleteFunc(attempts, func(id string, _ attempt) bool { return !remembered[id] })
	} else {
		maps.Copy(s.seen, gathered)
	}
	return window, nil
}

// eachOpenRow visits the unprocessed tracking rows, oldest first.
func (db *Database) eachOpenRow(ctx context.Context, from *snapshot, visit func(row int64, object *cell, change int8)) error {
	n := db.names
	query := statement{text: fmt.Sprintf("SELECT %s, %s, %s %s ORDER BY %[1]s", n.Sequence, n.Object, n.Change, n.openRows())}
	cells := make([]cell, 3)
	describe := func(columns []column) ([]cell, error) {
		cells[1].kind = db.dialect.kinds[columns[1].databaseType]
		return cells, nil
	}
	return db.dialect.query(ctx, from, query, receiver{describe: describe, row: func() error {
		row, err := cells[0].integer()
		if err != nil {
			return fmt.Errorf("its column %s: %w", n.Sequence, err)
		}
		change, err := cells[2].integer()
		if err != nil {
			return fmt.Errorf("its column %s: %w", n.Change, err)
		}
		if change != rowInsert && change != rowDelete {
			change = rowUpdate
		}
		visit(row, &cells[1], int8(change))
		return nil
	}})
}

// idlePause spares the database while many objects wait and nothing happens. A poll that found nothing to send is not
// repeated for idleFactor times as long as it took, unless the tracking table changes.
type idlePause struct {
	until time.Time
	whole fingerprint
}

const idleFactor = 20

// unchanged reports whether the idle pause still holds, so that a poll would find nothing.
func (db *Database) unchanged(ctx context.Context) (bool, error) {
	if time.Now().After(db.idlePause.until) {
		return false, nil
	}
	var count, sum sql.NullInt64
	query := fmt.Sprintf("SELECT COUNT(*), SUM(%s) %s", db.names.Sequence, db.names.openRows())
	if err := db.pool.QueryRowContext(ctx, query).Scan(&count, &sum); err != nil {
		return false, fmt.Errorf("counting the rows of %s: %w", db.names.Tracking, err)
	}
	return db.idlePause.whole == fingerprint{count.Int64, sum.Int64}, nil
}
