package changes

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func timestampInUTC(e *erp) {
	if e.postgres() {
		e.Skip("exactValues has its TIMESTAMPTZ")
	}
	e.url += "?time_zone=%27-05:00%27"
	e.install("CREATE TABLE things (id INTEGER, instant TIMESTAMP(3) NULL, wall DATETIME)",
		flowWith("track: {things: id}\nquery: {sql: 'SELECT * FROM things WHERE id IN (:ids)', id: id}"))
	e.exec("SET time_zone = '+02:00'; INSERT INTO things VALUES (1, '2027-01-02 12:00:00.120', '2027-01-02 12:00:00')")
	assert.Equal(e, []string{`insert {"id":1,"instant":"2027-01-02T10:00:00.12Z","wall":"2027-01-02T12:00:00"}`}, e.take(false))
}

func otherDatabase(e *erp) {
	e.install("CREATE SCHEMA elsewhere; CREATE TABLE elsewhere.things (id INTEGER)",
		flowWith("track: {elsewhere.things: id}\nquery: {sql: 'SELECT id FROM elsewhere.things WHERE id IN (:ids)', id: id}"))
	e.exec("INSERT INTO elsewhere.things VALUES (1), (2); UPDATE elsewhere.things SET id = 3 WHERE id = 2; DELETE FROM elsewhere.things WHERE id = 1")
	assert.Equal(e, []string{`insert {"id":3}`}, e.take(false))
}

func TestTriggersAreNotWrittenWithoutKnowingWhereTheTrackingTableIs(t *testing.T) {
	settings, err := parse(t, flowWith("track: {erp.things: id}"+anyQuery), "")
	require.NoError(t, err)
	_, err = DDL(settings, "mariadb")
	require.ErrorContains(t, err, "tracking_table: DATABASE.tranche_changes")
	settings.TrackingTable = "mine.changes"
	script, err := DDL(settings, "mariadb")
	require.NoError(t, err)
	require.Contains(t, script, "INSERT INTO mine.changes ")
}

// oracleChar stands in for any table with one CHAR column. Oracle compares that with a bound text without padding
// either, so the two are equal only if their trailing spaces are.
type oracleChar []string

func (c oracleChar) Connect(context.Context) (driver.Conn, error) { return c, nil }
func (oracleChar) Driver() driver.Driver                          { return nil }
func (oracleChar) Prepare(string) (driver.Stmt, error)            { return nil, errors.ErrUnsupported }
func (c oracleChar) Begin() (driver.Tx, error)                    { return c, nil }
func (oracleChar) Commit() error                                  { return nil }
func (oracleChar) Rollback() error                                { return nil }
func (oracleChar) Close() error                                   { return nil }

func (c oracleChar) QueryContext(_ context.Context, _ string, bound []driver.NamedValue) (driver.Rows, error) {
	rows := &charRows{}
	for _, value := range c {
		if slices.ContainsFunc(bound, func(b driver.NamedValue) bool { return b.Value == value }) {
			rows.left = append(rows.left, value)
		}
	}
	return rows, nil
}

type charRows struct{ left []string }

func (*charRows) Columns() []string                     { return []string{"CODE"} }
func (*charRows) ColumnTypeDatabaseTypeName(int) string { return "CHAR" }
func (*charRows) Close() error                          { return nil }

func (r *charRows) Next(into []driver.Value) error {
	if len(r.left) == 0 {
		return io.EOF
	}
	into[0] = r.left[0]
	r.left = r.left[1:]
	return nil
}

func TestOracleIsGivenCharIDsWithTheirPadding(t *testing.T) {
	const query = "sql: 'SELECT code FROM t WHERE code IN (:ids)'"
	settings, err := parse(t, flowWith("query: {"+query+", id: code, children: {lines: {"+query+", parent: code}}}"), "")
	require.NoError(t, err)
	db := sql.OpenDB(oracleChar{"a   ", "A   "})
	defer func() { _ = db.Close() }()
	tx, err := db.Begin()
	require.NoError(t, err)
	defer func() { _ = tx.Rollback() }()
	var asked idList
	asked.reset()
	asked.add("a   ")
	asked.add("A   ")
	root := newLevel(&settings.Query, &oracleDialect)
	require.NoError(t, root.fetch(t.Context(), &snapshot{tx: tx}, &asked))
	assert.JSONEq(t, `{"code":"a","lines":[{"code":"a"}]}`, string(root.appendRow(nil, root.rows[root.firstOf[0]], 1000)))
	assert.JSONEq(t, `{"code":"A","lines":[{"code":"A"}]}`, string(root.appendRow(nil, root.rows[root.firstOf[1]], 1000)))
	assert.JSONEq(t, `{"code":"a"}`, string(root.appendKey(nil, "a   ")), "a delete has the key of the insert")
}
