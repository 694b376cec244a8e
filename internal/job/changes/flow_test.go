package changes

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/flow"
)

const anyQuery = "\nquery: {id: id, sql: 'SELECT id FROM t WHERE id IN (:ids)'}"

func TestOnlyNamesReachSQL(t *testing.T) {
	for _, name := range []string{`a; DROP TABLE b`, `a--`, `a#`, `a'b`, `"a""b"`, `"a'b"`, "\"a`b\"", `a$note$b`, `"a$$"`, `a.b.c`, `"a\"`, `""`} {
		quoted := "'" + strings.ReplaceAll(name, "'", "''") + "'"
		for _, index := range []string{"tracking_table: ?", "control_table: ?", "columns: {processed: ?}", "track: {?: id}", "track: {t: ?}"} {
			_, err := parse(t, flowWith(strings.Replace(index, "?", quoted, 1)+anyQuery), "")
			assert.ErrorContains(t, err, "is not the name of a", "%s in %s", name, index)
		}
	}
	_, err := parse(t, strings.Replace(flowWith(anyQuery), "type: PO", `type: "PO' OR ''='"`, 1), "")
	assert.ErrorContains(t, err, "changes.type must be")
	_, err = parse(t, flowWith(`track: {'erp."Order Lines"': größe, v$orders: id}`+anyQuery), "")
	assert.NoError(t, err)
}

func TestOnlyAPollNeedsTheVariablesInNames(t *testing.T) {
	f, err := flow.Load(&flow.Bundle{Name: "flow.yaml", Text: flowWith("tracking_table: ${SCHEMA}.changes" + anyQuery)}, func(string) (string, bool) { return "", false })
	require.NoError(t, err)
	assert.ErrorContains(t, RequireTables(f), "SCHEMA is not set")
}

func TestMistakesInTheQueryTree(t *testing.T) {
	for query, want := range map[string]string{
		"{sql: 'SELECT id FROM t WHERE id IN (:ids)'}":                            "needs id",
		"{id: id, sql: 'SELECT id FROM t -- WHERE id IN (:ids)'}":                 "needs IN (:ids)",
		"{id: id, sql: 'x IN (:ids)', children: {lines: {sql: 'x IN (:ids)'}}}":   "query lines needs parent",
		"{id: id, sql: 'x IN (:ids)', children: {lines: {parent: id, sql: 'x'}}}": "needs IN (:ids)",
	} {
		_, err := parse(t, flowWith("query: "+query), "")
		assert.ErrorContains(t, err, "flow.yaml:7")
		assert.ErrorContains(t, err, want)
	}
}

func TestTheLimitOfTargets(t *testing.T) {
	var targets []string
	for i := range MaxTargets {
		targets = append(targets, fmt.Sprintf("t%d: {dir: out%[1]d}", i))
	}
	text := strings.Replace(flowWith(anyQuery), "out: {dir: out}", strings.Join(targets, ", "), 1)
	_, err := parse(t, text, "")
	require.NoError(t, err)
	assert.Equal(t, uint64(math.MaxUint64), (&Memory{Targets: targets}).allTargets())
	_, err = parse(t, strings.Replace(text, "t0:", "more: {dir: more}, t0:", 1), "")
	assert.ErrorContains(t, err, "at most 64 targets")
}

func TestABadURLIsNotShown(t *testing.T) {
	for _, url := range []string{
		"postgres://u:hunter%zz@127.0.0.1/db", "postgres://u:12/hunter@127.0.0.1/db", "postgres://u:12?hunter@127.0.0.1/db", "postgres://u:1#hunter@127.0.0.1",
		"postgres://u:hunter@127.0.0.1/db?sslmode=hunter", "host=127.0.0.1 password=hunter", "u:hunter@tcp(127.0.0.1)/db", "hunter://u:p@127.0.0.1",
		"mysql://u:hunter@127.0.0.1/db?timeout=hunter", "mysql://127.0.0.1/db?password=hunter", "oracle://u:hunter@127.0.0.1/db?hunter=1",
	} {
		settings, err := parse(t, flowWith(anyQuery), url)
		require.NoError(t, err)
		_, err = Open(settings, time.Second)
		require.ErrorContains(t, err, "changes.url", url)
		assert.NotContains(t, err.Error(), "hunter")
	}
}

// No Oracle server is at hand, so this pins only what its documentation demands.
func TestOracleStatements(t *testing.T) {
	settings, err := parse(t, example(t, "flow.yaml"), "oracle://apps:secret@127.0.0.1:1521/erp")
	require.NoError(t, err)
	db, err := Open(settings, time.Second)
	require.NoError(t, err)
	defer func() { _ = db.Close() }()
	statement, arguments := db.dialect.remove(db.names, false, []string{"7", "9"})
	assert.Equal(t, "DELETE FROM tranche_changes WHERE web_transaction_id IN (:1,:2)", statement)
	assert.Equal(t, []any{"7", "9"}, arguments)
	script, err := DDL(settings, "")
	require.NoError(t, err)
	assert.Contains(t, script, "VALUES ('PO', 'N', :OLD.po_id, 2);")
	assert.Equal(t, 2, strings.Count(script, "END;\n/\n"))
	assert.LessOrEqual(t, len(derivedName("apps.po_line_locations_archive_all")+"_i"), 30)
}

func TestRestGrowsToALimit(t *testing.T) {
	for outcome, want := range map[Outcomes]string{
		uncertain: "0s 2s 4s 8s 16s 32s 1m0s 1m0s", refused: "0s 15s 1m0s 4m0s 16m0s 1h0m0s 1h0m0s 1h0m0s", invalid: "15s 1m0s 4m0s 16m0s 1h0m0s 1h0m0s 1h0m0s 1h0m0s",
	} {
		var rests []string
		for _, tries := range []int{1, 2, 3, 4, 5, 6, 7, 1000} {
			rests = append(rests, retryDelay(tries, outcome).String())
		}
		assert.Equal(t, want, strings.Join(rests, " "))
	}
}

func TestAnIDIsFoundByItsClosestSpelling(t *testing.T) {
	var ids idList
	ids.reset()
	for _, id := range []string{"a", "á", "ö", "1-2"} {
		ids.add(id)
	}
	for id, want := range map[string]int32{"a": 0, "A ": 0, "Á": 1, "O": 2} {
		index, ok := ids.find([]byte(id))
		assert.Equal(t, []any{want, true}, []any{index, ok}, id)
	}
	_, ok := ids.find([]byte("12"))
	assert.False(t, ok)
}

func TestANewerNoteIsRefused(t *testing.T) {
	_, err := Decode[Memory]([]byte{recordVersion + 1})
	assert.ErrorContains(t, err, "version")
}
