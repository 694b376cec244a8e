package changes

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/format/flat/flatfile"
	"example.com/tranche/internal/testkit/servers"
)

func TestOnRealServers(t *testing.T) {
	starters := map[string]func(testing.TB) *servers.SQL{
		"postgres": func(t testing.TB) *servers.SQL { return servers.StartPostgres(t) }, "mariadb": servers.StartMariaDB, "mysql": servers.StartMySQL,
	}
	for name, start := range starters {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := start(t)
			for name, test := range map[string]func(*erp){
				"rows collapse":                        rowsCollapse,
				"a changed id":                         changedID,
				"a lower id that commits later":        lowerIDCommitsLater,
				"a gap in a long run of rows":          func(e *erp) { gapsInRuns(e, "") },
				"such a gap with keep_rows":            func(e *erp) { gapsInRuns(e, "keep_rows: true") },
				"row ids that are no integers":         rowIDsOfOtherTypes,
				"one snapshot":                         oneSnapshot,
				"waiting objects":                      waitingObjects,
				"more waiting objects than a window":   manyWaiting,
				"an uncertain insert":                  uncertainInsert,
				"failures rest and starve nothing":     failuresRest,
				"one target fails":                     oneTargetFails,
				"a replay beside a poll":               replayBesidePoll,
				"values are those of any driver":       sameAsAnyDriver,
				"values are exact":                     exactValues,
				"nested queries and awkward ids":       nestedQueries,
				"a timestamp is an instant":            timestampInUTC,
				"a table in another database":          otherDatabase,
				"large objects":                        largeObjects,
				"rows that many objects share":         sharedRows,
				"an id that ends in a space":           spacedID,
				"ids that a collation equates":         equatedIDs,
				"columns under other names":            otherColumns,
				"mistakes in queries":                  queryMistakes,
				"the webMethods tables with keep_rows": webMethodsTables,
				"the lock":                             theLock,
				"a silent holder loses the lock":       silentHolder,
				"queries do not grow per object":       queriesPerBatch,
				"a wrong password is not shown":        wrongPassword,
			} {
				t.Run(name, func(t *testing.T) {
					e := &erp{T: t, server: server}
					e.url, e.sql = server.Database(t)
					test(e)
				})
			}
		})
	}
}

func add(ids ...int) (statements string) {
	for _, id := range ids {
		statements += fmt.Sprintf("INSERT INTO po_headers VALUES (%d, 'Acme', 'APPROVED'); INSERT INTO po_lines VALUES (%[1]d, 1, 'bolt', 2.5);", id)
	}
	return statements
}

func change(id int) string {
	return fmt.Sprintf("UPDATE po_lines SET quantity = quantity + 1 WHERE po_id = %d;", id)
}
func remove(id int) string { return fmt.Sprintf("DELETE FROM po_headers WHERE po_id = %d;", id) }

func rowsCollapse(e *erp) {
	e.orders("")
	e.exec(add(1, 2, 3, 4))
	assert.Equal(e, []string{"insert 1", "insert 2", "insert 3", "insert 4"}, e.poll())
	e.exec(change(2) + change(2) + add(5) + change(5) + change(1) + remove(1) + add(6) + remove(6) + remove(3) + add(3) +
		remove(4) + add(4) + remove(4) + add(7) + remove(7) + add(7))
	assert.Equal(e, []string{
		`update {"po_id":2,"vendor":"Acme","lines":[{"po_id":2,"line_no":1,"item":"bolt","quantity":4.500}]}`,
		`insert {"po_id":5,"vendor":"Acme","lines":[{"po_id":5,"line_no":1,"item":"bolt","quantity":3.500}]}`,
		`delete {"po_id":1}`,
		`update {"po_id":3,"vendor":"Acme","lines":[{"po_id":3,"line_no":1,"item":"bolt","quantity":2.500}]}`,
		`delete {"po_id":4}`,
		`insert {"po_id":7,"vendor":"Acme","lines":[{"po_id":7,"line_no":1,"item":"bolt","quantity":2.500}]}`,
	}, e.take(false))
	e.settle(sent)
	assert.Zero(e, e.count("tranche_changes"))
	assert.Empty(e, e.poll())
}

func changedID(e *erp) {
	e.orders("")
	e.exec(add(1, 2) + "INSERT INTO po_headers VALUES (3, NULL, 'APPROVED')")
	e.poll()
	e.exec("UPDATE po_lines SET po_id = 2, line_no = 2 WHERE po_id = 1; UPDATE po_headers SET po_id = 4 WHERE po_id = 3")
	assert.ElementsMatch(e, []string{"update 1", "update 2", "delete 3", "insert 4"}, e.poll())
}

func lowerIDCommitsLater(e *erp) {
	e.orders("")
	e.exec(add(1))
	e.poll()
	long := e.begin(add(2) + change(1))
	e.exec(add(3) + "UPDATE po_headers SET vendor = 'Bolt' WHERE po_id = 1")
	assert.Equal(e, []string{"insert 3", "update 1"}, e.poll(), "neither reading nor removing waits for the writer")
	require.NoError(e, long.Commit())
	assert.Equal(e, []string{"insert 2", "update 1"}, e.poll())
}

func oneSnapshot(e *erp) {
	e.orders("")
	const last = 3 * firstBatch
	for id := 1; id <= last; id++ {
		e.exec(add(id))
	}
	take, err := e.Take(e.Context(), e.revision, e.memory, false)
	require.NoError(e, err)
	e.exec(remove(last) + change(last-1))
	lines := e.read(take)
	require.Len(e, lines, last)
	assert.Contains(e, lines[last-1], `"quantity":2.500`)
	assert.Contains(e, lines[last-2], `"quantity":2.500`)
	e.settle(sent)
	assert.Equal(e, []string{fmt.Sprint("delete ", last), fmt.Sprint("update ", last-1)}, e.poll())
}

func waitingObjects(e *erp) {
	e.orders("limit: 2")
	e.exec(add(1))
	e.poll()
	e.exec(add(2, 3, 4) + "UPDATE po_headers SET status = 'DRAFT';" + add(5, 6, 7))
	assert.Equal(e, []string{"insert 5", "insert 6"}, e.poll())
	assert.Equal(e, []string{"insert 7"}, e.poll())
	assert.Empty(e, e.poll())
	assert.Equal(e, 4, e.last.Waiting)

	e.idlePause.until = time.Now().Add(time.Hour)
	take, err := e.Take(e.Context(), e.revision, e.memory, false)
	require.NoError(e, err)
	assert.Nil(e, take, "an unchanged table is not read again at once")
	e.exec("UPDATE po_headers SET status = 'APPROVED' WHERE po_id = 2;" + remove(1) + remove(3))
	take, err = e.Take(e.Context(), e.revision, e.memory, false)
	require.NoError(e, err)
	assert.Equal(e, []string{"insert 2", "delete 1"}, brief(e.read(take)))
	e.settle(sent)
	assert.Empty(e, e.poll())
	assert.Equal(e, e.count("tranche_changes WHERE transaction_id = '4'"), e.count("tranche_changes"))
}

// series is a table of the numbers from 1, in the column seq.
func (e *erp) series(count int) string {
	if e.postgres() {
		return fmt.Sprintf("generate_series(1, %d) seq", count)
	}
	return fmt.Sprintf("JSON_TABLE(CONCAT('[0', REPEAT(',0', %d), ']'), '$[*]' COLUMNS (seq FOR ORDINALITY)) series", count-1)
}

func manyWaiting(e *erp) {
	e.orders("limit: 1")
	e.exec("INSERT INTO tranche_changes (transaction_type, transaction_id, transaction_status) SELECT 'PO', seq + 10, 0 FROM " + e.series(minWindow+5))
	e.exec(add(1) + change(1))
	assert.Equal(e, []string{"insert 1"}, e.poll())
	assert.Equal(e, minWindow+5, e.count("tranche_changes"))
}

func uncertainInsert(e *erp) {
	e.orders("")
	e.exec(add(1, 2, 3, 4))
	e.take(false)
	e.exec(change(3))
	e.settle(uncertain, refused, sent, uncertain)
	e.exec(remove(1) + remove(2) + "UPDATE po_headers SET status = 'DRAFT' WHERE po_id = 4")
	assert.Equal(e, []string{"delete 1", "delete 2", "update 3"}, brief(e.take(false)))
	found, err := e.last.Found()
	require.NoError(e, err)
	assert.Equal(e, []uint64{0, 1, 0}, found.SkippedTargets, "what was plainly refused needs no delete")
	e.settle(sent, Outcomes{Skipped: 1}, sent)
	e.exec(remove(4))
	assert.Equal(e, []string{"delete 4"}, e.poll(), "the doubt outlasts the wait")
	assert.Zero(e, e.count("tranche_changes"))
	assert.Empty(e, e.memory.Attempts)
}

func failuresRest(e *erp) {
	e.orders("limit: 2")
	e.exec(add(1, 2, 3, 4, 5))
	assert.Equal(e, []string{"insert 1", "insert 2"}, brief(e.take(false)))
	assert.Equal(e, document.Known{}, e.memory.Known())
	e.settle(refused, invalid)
	assert.Equal(e, document.Known{Invalid: true, Failed: true}, e.memory.Known())
	assert.Equal(e, []string{"insert 1", "insert 3"}, brief(e.take(false)), "a failure comes again at once")
	e.settle(refused)
	assert.Equal(e, []string{"insert 1", "insert 2"}, brief(e.take(true)), "on request nothing rests")
	e.settle(refused, invalid)
	assert.Equal(e, []string{"insert 1", "insert 3"}, brief(e.take(true)), "what keeps failing gets half of the limit")
	e.settle(refused, sent)
	assert.Equal(e, []string{"insert 4", "insert 5"}, e.poll())
	assert.Empty(e, e.poll())

	e.exec(change(2))
	assert.Equal(e, []string{"insert 2"}, e.poll(), "a change ends the rest")
	e.revision.Hash = "corrected"
	assert.Equal(e, []string{"insert 1"}, e.poll(), "and so does a corrected flow")
	assert.Equal(e, document.Known{}, e.memory.Known())
}

func oneTargetFails(e *erp) {
	e.orders("")
	e.targets("a", "b")
	spared := func() []uint64 {
		found, err := e.last.Found()
		require.NoError(e, err)
		return found.SkippedTargets
	}
	e.exec(add(1, 2, 3))
	e.take(false)
	e.settle(Outcomes{Sent: 1, Reached: 1, Refused: true})
	e.exec(change(2) + remove(3))
	assert.Equal(e, []string{"insert 1", "insert 2", "update 2", "delete 3"}, brief(e.take(false)))
	assert.Equal(e, []uint64{1, 1, 2, 2}, spared())

	e.targets("0", "a", "b")
	assert.Equal(e, []string{"insert 1", "insert 2", "update 2", "delete 3"}, brief(e.take(false)))
	assert.Equal(e, []uint64{2, 2, 5, 4}, spared(), "targets are known by name")
}

func replayBesidePoll(e *erp) {
	e.orders("")
	e.exec(add(1))
	e.take(false)
	e.settle(refused)
	e.exec(remove(1))
	e.take(false)
	e.settleWith(Result{Outcomes: []Outcomes{{Skipped: 1}}, RoundsBefore: 1})
	assert.Equal(e, []string{"delete 1"}, brief(e.take(false)))
	assert.Equal(e, uint64(1), e.last.receipt.Lines[0].Targets)
}

func exactValues(e *erp) {
	types := "DATETIME(6), f FLOAT, raw BLOB, flag BIT(1), own BIGINT UNSIGNED"
	values := "x'00ff', 1, 18446744073709551615"
	want := `"flag":1,"own":18446744073709551615}`
	if e.postgres() {
		types = "TIMESTAMP, f REAL, raw BYTEA, flag BOOLEAN, own TIMESTAMPTZ"
		values = `'\x00ff', true, '2027-01-02 12:00:00+02'`
		want = `"flag":true,"own":"2027-01-02T10:00:00Z"}`
	}
	e.install("CREATE TABLE things (id BIGINT, amount DECIMAL(38, 10), code VARCHAR(20), day DATE, moment "+types+")",
		flowWith("track: {things: id}\nquery: {sql: 'SELECT * FROM things WHERE id IN (:ids);', id: id}"))
	e.exec(`INSERT INTO things VALUES (9007199254740993, 1234567890123456789012345678.0000000010, '00123 "é😀"` + "\n" +
		`', '0999-12-31', '2027-03-28 02:30:00.120', 0.1, ` + values + `);
		INSERT INTO things (id, code) VALUES (9007199254740992, ''), (NULL, 'no object')`)
	assert.Equal(e, []string{
		`insert {"id":9007199254740993,"amount":1234567890123456789012345678.0000000010,"code":"00123 \"é😀\"\n","day":"0999-12-31",` +
			`"moment":"2027-03-28T02:30:00.12","f":0.1,"raw":"AP8=",` + want,
		`insert {"id":9007199254740992,"amount":null,"code":"","day":null,"moment":null,"f":null,"raw":null,"flag":null,"own":null}`,
	}, e.take(false))
	e.settle(sent)
	assert.Zero(e, e.count("tranche_changes"))
	e.exec("UPDATE things SET code = 'x' WHERE id = 9007199254740992")
	assert.Len(e, e.take(false), 1, "ids are not compared as floats")
}

func nestedQueries(e *erp) {
	order := map[bool]string{true: `"order"`, false: "`order`"}[e.postgres()]
	e.install("CREATE TABLE "+order+` (code CHAR(30)); CREATE TABLE items (code VARCHAR(30), n INTEGER, part INTEGER);
		CREATE TABLE parts (part INTEGER, name VARCHAR(9)); INSERT INTO parts VALUES (7, 'nut'), (7, 'bolt')`, flowWith(`
track: {'"order"': code, items: code}
query:
  sql: |
    SELECT code, 'IN (:ids)' AS note FROM `+order+` -- IN (:ids)
    WHERE code in(:ids) OR code IN ( :ids )
  id: code
  children:
    items:
      sql: SELECT code, part FROM items WHERE code IN (:ids) ORDER BY n
      parent: code
      id: part
      children:
        parts: {sql: 'SELECT name, part FROM parts WHERE part IN (:ids) ORDER BY name', parent: part}`))
	insert := "INSERT INTO " + order + map[bool]string{true: " VALUES ($1)", false: " VALUES (?)"}[e.postgres()]
	for _, id := range []string{"007", `'); DROP TABLE items; --`, `a","b\}`, "NULL"} {
		_, err := e.sql.Exec(insert, id)
		require.NoError(e, err)
	}
	e.exec("INSERT INTO items VALUES ('007', 1, 7), ('007', 2, NULL), ('007', 3, 7)")
	part := `{"code":"007","part":7,"parts":[{"name":"bolt","part":7},{"name":"nut","part":7}]}`
	assert.Equal(e, []string{
		`insert {"code":"007","note":"IN (:ids)","items":[` + part + `,{"code":"007","part":null,"parts":[]},` + part + `]}`,
		`insert {"code":"'); DROP TABLE items; --","note":"IN (:ids)","items":[]}`,
		`insert {"code":"a\",\"b\\}","note":"IN (:ids)","items":[]}`,
		`insert {"code":"NULL","note":"IN (:ids)","items":[]}`,
	}, e.take(false))
	e.settle(sent)
	e.exec("DELETE FROM " + order + " WHERE code = '007'")
	assert.Equal(e, []string{`delete {"code":"007"}`}, e.take(false))
}

func largeObjects(e *erp) {
	e.orders("")
	e.exec(add(1, 2, 3, 4))
	e.exec("INSERT INTO po_lines SELECT 2, seq + 1, 'x', 1 FROM " + e.series(20) + "; INSERT INTO po_lines SELECT 3, seq + 1, 'x', 1 FROM " + e.series(40))
	e.open(flowWith(`query:
  {id: po_id, sql: 'SELECT po_id FROM po_headers WHERE po_id IN (:ids)', children:
    {lines: {parent: po_id, sql: "SELECT po_id, REPEAT('x', 1000000) AS note FROM po_lines WHERE po_id IN (:ids)"}}}`))
	assert.Equal(e, []string{"insert 1", "insert 4"}, e.poll())
	assert.Equal(e, []string{`"2": ` + tooLarge, `"3": ` + tooLarge}, e.last.Unfit)
	assert.ErrorIs(e, new(cell).Scan(make([]byte, flatfile.MaxRow+1)), errBatchTooLarge, "a value past the limit is not even copied")
}

func sharedRows(e *erp) {
	e.orders("")
	e.exec("INSERT INTO po_headers SELECT seq, 'Acme', 'APPROVED' FROM " + e.series(90) + "; INSERT INTO po_lines SELECT seq, 1, 'x', 1 FROM " + e.series(90) +
		"; INSERT INTO po_lines SELECT 2, seq + 1, 'x', 1 FROM " + e.series(100) +
		"; CREATE TABLE items (item VARCHAR(9), size INTEGER); INSERT INTO items VALUES ('x', 1000000)")
	e.open(flowWith(`query:
  {id: po_id, sql: 'SELECT po_id FROM po_headers WHERE po_id IN (:ids)', children:
    {lines: {parent: po_id, id: item, sql: 'SELECT po_id, item FROM po_lines WHERE po_id IN (:ids)', children:
      {items: {parent: item, sql: "SELECT item, REPEAT('x', size) AS picture FROM items WHERE item IN (:ids)"}}}}}`))
	assert.Len(e, e.poll(), 89)
	assert.Equal(e, []string{`"2": ` + tooLarge}, e.last.Unfit)
	assert.Less(e, cap(e.last.built), 2*flatfile.MaxRow, "neither the batch nor the large object is built whole")
}

func spacedID(e *erp) {
	e.install("CREATE TABLE things (code VARCHAR(9))", flowWith("track: {things: code}\nquery: {sql: 'SELECT code FROM things WHERE code IN (:ids)', id: code}"))
	e.exec("INSERT INTO things VALUES ('a'), ('a ')")
	assert.Equal(e, []string{`insert {"code":"a"}`, `insert {"code":"a "}`}, e.take(false))
}

func equatedIDs(e *erp) {
	if e.postgres() {
		e.Skip("its usual collations equate nothing")
	}
	e.install("CREATE TABLE firms (code VARCHAR(9)); CREATE TABLE sites (code VARCHAR(9))", flowWith(`
track: {firms: code}
query: {sql: 'SELECT code FROM firms WHERE code IN (:ids)', id: code, children: {sites: {sql: 'SELECT code FROM sites WHERE code IN (:ids)', parent: code}}}`))
	e.exec("INSERT INTO firms VALUES ('Müller'); INSERT INTO sites VALUES ('MULLER')")
	assert.Equal(e, []string{`insert {"code":"Müller","sites":[{"code":"MULLER"}]}`}, e.take(false))
}

func otherColumns(e *erp) {
	e.orders("tracking_table: notes\n    control_table: locks\n" +
		"    columns: {sequence: s, type: t, object: o, change: c, processed: p, control_type: ct, control_status: cs}")
	e.exec(add(1))
	assert.Equal(e, 1, e.count("notes WHERE s = 1 AND t = 'PO' AND o = '1' AND c = 1 AND p = 'N'"))
	assert.Equal(e, 1, e.count("locks WHERE ct = 'PO' AND cs = 'READY'"))
	lock, err := e.Lock(e.Context())
	require.NoError(e, err)
	defer lock.Release()
	assert.Equal(e, []string{"insert 1"}, e.poll())
	assert.Zero(e, e.count("notes"))
}

func queryMistakes(e *erp) {
	e.orders("")
	e.exec(add(1, 2) + "INSERT INTO po_lines VALUES (1, 2, 'nut', 1)")
	for statement, want := range map[string]string{
		"SELECT vendor FROM po_headers WHERE po_id IN (:ids)":             "must select the column po_id, and selects vendor",
		"SELECT po_id, po_id FROM po_headers WHERE po_id IN (:ids)":       "two columns or lists are named po_id",
		"SELECT po_id + 5 AS po_id FROM po_headers WHERE po_id IN (:ids)": "none of :ids",
		"SELECT po_id, colour FROM po_headers WHERE po_id IN (:ids)":      "colour",
	} {
		e.open(flowWith("query: {id: po_id, sql: '" + statement + "'}"))
		_, err := e.Take(e.Context(), e.revision, e.memory, false)
		assert.ErrorContains(e, err, "flow.yaml:7")
		assert.ErrorContains(e, err, want)
	}
	e.open(flowWith("query: {id: po_id, sql: 'DELETE FROM po_headers WHERE po_id IN (:ids)'}"))
	_, err := e.Take(e.Context(), e.revision, e.memory, false)
	assert.ErrorContains(e, err, "transaction", "which is read-only")
	e.open(flowWith("query: {id: po_id, sql: 'SELECT po_id FROM po_lines WHERE po_id IN (:ids)'}"))
	assert.Equal(e, []string{"insert 2"}, e.poll())
	assert.Contains(e, strings.Join(e.last.Unfit, ""), `"1": the query gives several rows`)
}

func webMethodsTables(e *erp) {
	e.exec(example(e.T, "schema.sql") + add(1, 2) + `
		CREATE TABLE WM_TRACKCHANGES (TRANSACTION_TYPE VARCHAR(30), TRANSACTION_ID DECIMAL(15), DATE_CREATED DATE,
			TRANSACTION_STATUS DECIMAL(1), PROCESSED_FLAG VARCHAR(1), WEB_TRANSACTION_ID DECIMAL(15));
		CREATE TABLE WM_CONTROL (TRANSACTION_TYPE VARCHAR(30), STATE CHAR(20));
		INSERT INTO WM_CONTROL VALUES ('VENDOR', 'IN PROCESS'), ('PO', 'READY');
		INSERT INTO WM_TRACKCHANGES VALUES ('PO', 1, NULL, 1, 'N', 11), ('PO', 1, NULL, 2, 'N', 10), ('PO', 2, NULL, 1, 'Y', 3),
			('PO', 2, NULL, 0, 'N', 4), ('VENDOR', 1, NULL, 2, 'N', 12), ('PO', 3, NULL, 2, 'N', 13), ('PO', 3, NULL, 0, 'N', 14)`)
	e.open(flowWith(`
tracking_table: WM_TRACKCHANGES
control_table: WM_CONTROL
columns: {control_status: STATE}
keep_rows: true
query: {id: po_id, sql: 'SELECT PO_ID FROM po_headers WHERE po_id IN (:ids)'}`))
	lock, err := e.Lock(e.Context())
	require.NoError(e, err)
	defer lock.Release()
	assert.Equal(e, []string{"update 2", "update 1", "delete 3"}, e.poll())
	assert.Empty(e, e.poll())
	assert.Equal(e, 6, e.count("WM_TRACKCHANGES WHERE PROCESSED_FLAG = 'Y'"))
	assert.Equal(e, 1, e.count("WM_TRACKCHANGES WHERE PROCESSED_FLAG = 'N' AND TRANSACTION_TYPE = 'VENDOR'"))
}

func theLock(e *erp) {
	e.open(example(e.T, "flow.yaml"))
	_, err := e.Lock(e.Context())
	assert.ErrorContains(e, err, "starter ddl")
	e.orders("")
	lock, err := e.Lock(e.Context())
	require.NoError(e, err)
	_, err = e.Lock(e.Context())
	assert.ErrorIs(e, err, ErrBusy)
	lock.Release()

	e.exec("UPDATE tranche_control SET status = 'IN PROCESS'")
	_, err = e.Lock(e.Context())
	assert.ErrorContains(e, err, `another program holds the lock: the status of type PO in tranche_control is "IN PROCESS"`)
	assert.Equal(e, 1, e.count("tranche_control WHERE status = 'IN PROCESS'"))
	e.exec("DELETE FROM tranche_control")
	_, err = e.Lock(e.Context())
	assert.ErrorContains(e, err, "has no row for type PO")
}

func silentHolder(e *erp) {
	e.orders("")
	e.timeout = time.Second
	frozen, err := e.Database.begin(e.Context(), e.pool, e.dialect.plain, "")
	require.NoError(e, err)
	defer func() { _ = frozen.Rollback() }()
	require.NoError(e, e.claim(e.Context(), frozen))
	e.timeout = time.Minute
	require.Eventually(e, func() bool {
		lock, err := e.Lock(e.Context())
		if err == nil {
			lock.Release()
		}
		return err == nil
	}, time.Minute, 100*time.Millisecond)
	assert.Error(e, e.claim(e.Context(), frozen))
}

func queriesPerBatch(e *erp) {
	const count = 12_000
	e.orders("")
	e.exec("INSERT INTO po_headers SELECT seq, 'Acme', 'APPROVED' FROM " + e.series(count))
	counting := *e.dialect
	queries := 0
	in := counting.in
	counting.in = func(arguments []any, ids []string) (string, []any) {
		queries++
		return in(arguments, ids)
	}
	e.dialect = &counting
	assert.Len(e, e.poll(), count)
	assert.Equal(e, 8, queries)
	assert.Zero(e, e.count("tranche_changes"))
}

func wrongPassword(e *erp) {
	e.url = strings.Replace(e.url, servers.DatabasePassword, "hunter%402", 1)
	e.open(example(e.T, "flow.yaml"))
	_, err := e.Lock(e.Context())
	require.ErrorContains(e, err, "cannot be reached")
	assert.NotContains(e, err.Error(), "hunter")
}

func TestATemporaryTableDoesNotTakeTheChanges(t *testing.T) {
	t.Parallel()
	e := &erp{T: t, server: servers.StartPostgres(t)}
	e.url, e.sql = e.server.Database(t)
	e.orders("")
	require.NoError(t, e.begin("CREATE TEMP TABLE tranche_changes (other TEXT) ON COMMIT DROP;"+add(1)).Commit())
	assert.Equal(t, []string{"insert 1"}, e.poll())
}
