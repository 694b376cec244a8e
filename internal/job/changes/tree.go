package changes

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/format/flat/flatfile"
)

const (
	// none is an index that refers to nothing.
	none = -1
	// maxLevelBytes bounds what one query may return for a batch. It is above the limit for one object, so that a batch
	// of one can always be fetched.
	maxLevelBytes = 2 * flatfile.MaxRow
)

var errBatchTooLarge = errors.New("the batch is too large")

var numberType = regexp.MustCompile(`INT\d?$|^(NUMERIC|DECIMAL|NUMBER)$`)

// level is one query of the tree, with its rows for one batch of objects. Its memory is reused from batch to batch.
type level struct {
	query   *Query
	dialect *dialect
	// aroundIDs is the query's text, cut at each IN (:ids).
	aroundIDs []string
	// owner is the column that says which of the ids that were asked for a row belongs to.
	owner string
	// key begins this level's list in its parent's JSON object.
	key      []byte
	children []*level

	// cells take the columns of the row that is being read.
	cells []cell
	// ownerAt and idAt are the indexes in cells of the owner column and the id column.
	ownerAt, idAt int
	// numbered means that the id column holds numbers.
	numbered bool
	// text holds the JSON of all rows.
	text []byte
	rows []row
	// firstOf and lastOf map the index of an owner to its first and last row.
	firstOf, lastOf []int32
	// ids has the ids of the rows, which the child queries are run for.
	ids idList
}

// row is a range of a level's text: a JSON object that still lacks its lists and its closing brace.
type row struct {
	start, end int
	// next is the following row of the same owner, and id is the index of the row's id in ids. Either may be none.
	next, id int32
}

func newLevel(q *Query, d *dialect) *level {
	l := &level{query: q, dialect: d, aroundIDs: q.AroundIDs(), owner: q.Parent, key: memberKey(',', q.Name)}
	if q.Parent == "" {
		l.owner = q.ID
	}
	for i := range q.Children {
		l.children = append(l.children, newLevel(&q.Children[i], d))
	}
	return l
}

// memberKey returns the start of a JSON member: a brace or comma, the quoted name, and a colon.
func memberKey(before byte, name string) []byte {
	return append(encode.AppendJSONString([]byte{before}, name), ':')
}

// fetch runs the query for some ids, and the queries below it for the rows that it gives.
func (l *level) fetch(ctx context.Context, from *snapshot, asked *idList) error {
	l.text = l.text[:0]
	l.rows = l.rows[:0]
	l.firstOf = l.firstOf[:0]
	l.lastOf = l.lastOf[:0]
	l.ids.reset()
	for range asked.ids {
		l.firstOf = append(l.firstOf, none)
		l.lastOf = append(l.lastOf, none)
	}
	// A query that has IN (:ids) several times binds each id that often.
	listsInQuery := min(len(l.aroundIDs)-1, l.dialect.maxIDs)
	for some := range slices.Chunk(asked.ids, l.dialect.maxIDs/listsInQuery) {
		if err := l.run(ctx, from, some, asked); err != nil {
			return fmt.Errorf("the query at %s:%d: %w", l.query.At.File, l.query.At.Line, err)
		}
	}
	for _, child := range l.children {
		if err := child.fetch(ctx, from, &l.ids); err != nil {
			return err
		}
	}
	return nil
}

// run runs the query for some of the ids that were asked for, and adds its rows.
func (l *level) run(ctx context.Context, from *snapshot, ids []string, asked *idList) error {
	query := statement{text: l.aroundIDs[0]}
	for _, after := range l.aroundIDs[1:] {
		var list string
		list, query.arguments = l.dialect.in(query.arguments, ids)
		query.text += list + after
	}
	return l.dialect.query(ctx, from, query, receiver{describe: l.describe, row: func() error {
		owner, ok := asked.find(l.dialect.bindable(&l.cells[l.ownerAt]))
		if !ok {
			return fmt.Errorf("it gives a row whose %s is none of :ids; that column must be the one that IN (:ids) tests", l.owner)
		}
		l.add(owner)
		if len(l.text) > maxLevelBytes {
			return errBatchTooLarge
		}
		return nil
	}})
}

// describe makes a cell for each column of a result, and finds the owner and id columns.
func (l *level) describe(columns []column) ([]cell, error) {
	l.cells = l.cells[:0]
	l.ownerAt = none
	l.idAt = none
	var names []string
	for i, column := range columns {
		name := column.name
		before := byte(',')
		if l.dialect.upperCasesNames && name == strings.ToUpper(name) {
			name = strings.ToLower(name)
		}
		if strings.EqualFold(name, l.owner) {
			l.ownerAt = i
		}
		if strings.EqualFold(name, l.query.ID) {
			l.idAt = i
			name = l.query.ID
			l.numbered = numberType.MatchString(column.databaseType)
		}
		if slices.Contains(names, name) || slices.ContainsFunc(l.query.Children, func(q Query) bool { return q.Name == name }) {
			return nil, fmt.Errorf("two columns or lists are named %s; rename one with AS", name)
		}
		names = append(names, name)
		if i == 0 {
			before = '{'
		}
		l.cells = append(l.cells, cell{kind: l.dialect.kinds[column.databaseType], key: memberKey(before, name)})
	}
	missing := l.owner
	if l.ownerAt != none {
		missing = l.query.ID
		if missing == "" || l.idAt != none {
			return l.cells, nil
		}
	}
	return nil, fmt.Errorf("it must select the column %s, and selects %s", missing, strings.Join(names, ", "))
}

// add keeps the row that is in the cells.
func (l *level) add(owner int32) {
	r := row{start: len(l.text), next: none, id: none}
	index := int32(len(l.rows))
	if l.children != nil && !l.cells[l.idAt].null {
		r.id = l.ids.add(string(l.dialect.bindable(&l.cells[l.idAt])))
		l.cells[l.idAt].dropPadding()
	}
	l.cells[l.ownerAt].dropPadding()
	for i := range l.cells {
		l.text = l.cells[i].appendMember(l.text)
	}
	r.end = len(l.text)
	if l.lastOf[owner] == none {
		l.firstOf[owner] = index
	} else {
		l.rows[l.lastOf[owner]].next = index
	}
	l.rows = append(l.rows, r)
	l.lastOf[owner] = index
}

// appendRow appends a row as JSON, with the lists of its children. It gives up once out is longer than maxBytes, since
// rows that share their children can expand to far more than the queries returned.
func (l *level) appendRow(out []byte, r row, maxBytes int) []byte {
	out = append(out, l.text[r.start:r.end]...)
	for _, child := range l.children {
		out = append(append(out, child.key...), '[')
		if r.id != none {
			for index := child.firstOf[r.id]; index != none && len(out) <= maxBytes; index = child.rows[index].next {
				if index != child.firstOf[r.id] {
					out = append(out, ',')
				}
				out = child.appendRow(out, child.rows[index], maxBytes)
			}
		}
		out = append(out, ']')
	}
	return append(out, '}')
}

// appendKey appends a deleted object, which has only its id. The id is a number if its column holds numbers.
func (l *level) appendKey(out []byte, id string) []byte {
	// The key must be the one that the object's insert had.
	if l.cells[l.idAt].kind == padded {
		id = strings.TrimRight(id, " ")
	}
	key := cell{kind: ordinary, key: memberKey('{', l.query.ID), text: []byte(id)}
	if l.numbered {
		key.kind = number
	}
	key.interpret()
	return append(key.appendMember(out), '}')
}

// size returns the bytes that the batch's rows take, at this level and below.
func (l *level) size() int {
	size := len(l.text)
	for _, child := range l.children {
		size += child.size()
	}
	return size
}
