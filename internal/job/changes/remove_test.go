package changes

import (
	"fmt"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// addRun inserts enough orders for their tracking rows to be removed as a range.
func (e *erp) addRun(after int) {
	e.exec(fmt.Sprintf("INSERT INTO po_headers SELECT seq + %d, 'Acme', 'APPROVED' FROM %s", after, e.series(minRange)))
}

// gapsInRuns puts a row that must stay on each side of each of several long runs.
func gapsInRuns(e *erp, keys string) {
	e.orders(keys)
	header := func(id int, status string) string {
		return fmt.Sprintf("INSERT INTO po_headers VALUES (%d, 'Acme', '%s')", id, status)
	}
	first := e.begin(header(1, "APPROVED"))
	e.addRun(1 * minRange)
	// This is a further change of an order whose other row is removed.
	beforeRemoval := e.begin(fmt.Sprintf("UPDATE po_headers SET vendor = 'Bolt' WHERE po_id = %d", minRange+1))
	e.addRun(2 * minRange)
	afterRemoval := e.begin(header(2, "APPROVED"))
	e.addRun(3 * minRange)
	e.exec(header(3, "DRAFT"))
	e.addRun(4 * minRange)
	e.exec("INSERT INTO tranche_changes (transaction_type, transaction_id, transaction_status) VALUES ('INVOICE', '1', 0)")
	e.addRun(5 * minRange)

	require.Len(e, e.take(false), 5*minRange)
	require.NoError(e, first.Commit())
	require.NoError(e, beforeRemoval.Commit())
	e.exec(header(4, "APPROVED"))
	e.settle(sent)
	require.NoError(e, afterRemoval.Commit())
	// After a crash the same rows are removed again.
	e.settle(sent)

	const open = "tranche_changes WHERE processed_flag = 'N'"
	assert.Equal(e, 6, e.count(open))
	assert.Equal(e, []string{"insert 1", fmt.Sprint("update ", minRange+1), "insert 2", "insert 4"}, e.poll())
	assert.Equal(e, 2, e.count(open), "the draft and the invoice stay")
}

func rowIDsOfOtherTypes(e *erp) {
	if !e.postgres() {
		e.Skip("only PostgreSQL removes ranges")
	}
	e.orders("")
	e.exec("ALTER TABLE tranche_changes ALTER web_transaction_id DROP IDENTITY; CREATE SEQUENCE ids START 10000;" +
		"ALTER TABLE tranche_changes ALTER web_transaction_id SET DEFAULT nextval('ids')")
	for i, kind := range []string{"NUMERIC", "TEXT"} {
		e.exec("TRUNCATE tranche_changes; ALTER TABLE tranche_changes ALTER web_transaction_id TYPE " + kind)
		e.open(example(e.T, "flow.yaml")) // Prepared statements do not outlive the change of a type.
		e.addRun(i * minRange)
		require.Len(e, e.take(false), minRange)
		e.exec("INSERT INTO tranche_changes SELECT MIN(web_transaction_id)::numeric + 0.5, 'PO', '1', 0 FROM tranche_changes")
		e.settle(sent)
		assert.Equal(e, 1, e.count("tranche_changes"), kind)
	}
}
