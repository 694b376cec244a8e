package changes

import (
	"database/sql"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/servers"
)

func example(t *testing.T, name string) string {
	data, err := os.ReadFile(filepath.Join(testkit.Root(), "examples", "orders", name))
	require.NoError(t, err)
	return string(data)
}

func parse(t *testing.T, text, url string) (*Settings, error) {
	path := filepath.Join(t.TempDir(), "flow.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	f, err := flow.Open(path, func(name string) (string, bool) { return url, name == "ERP_DATABASE_URL" })
	if err != nil {
		return nil, err
	}
	return Of(f), nil
}

// flowWith is a flow with these lines under changes.
func flowWith(lines string) string {
	return "name: test\ntargets: {out: {dir: out}}\nsource:\n  changes:\n    url: ${ERP_DATABASE_URL}\n    type: PO" +
		strings.ReplaceAll("\n"+strings.TrimSpace(lines), "\n", "\n    ") + "\n"
}

// erp is a database with a flow installed, and what its polls remember.
type erp struct {
	*testing.T
	*Database
	server   *servers.SQL
	url      string
	sql      *sql.DB
	revision document.Revision
	memory   Memory
	last     *Take
}

// orders installs the example, with more keys under changes.
func (e *erp) orders(keys string) {
	text := strings.Replace(example(e.T, "flow.yaml"), "    limit: 100000\n", "    "+keys+"\n", 1)
	e.install(example(e.T, "schema.sql"), text)
}

func (e *erp) install(schema, text string) {
	e.exec(schema)
	settings := e.open(text)
	script, err := DDL(settings, "")
	require.NoError(e, err)
	e.exec(script)
	e.exec(script) // a second time changes nothing
}

func (e *erp) open(text string) *Settings {
	settings, err := parse(e.T, text, e.url)
	require.NoError(e, err)
	db, err := Open(settings, time.Minute)
	require.NoError(e, err)
	e.Cleanup(func() { _ = db.Close() })
	e.Database = db
	e.targets("a")
	return settings
}

func (e *erp) targets(names ...string) {
	e.revision = document.Revision{Hash: strings.Join(names, ",")}
	for _, name := range names {
		e.revision.Plan.Targets = append(e.revision.Plan.Targets, ledger.TargetPlan{Name: name})
	}
}

func (e *erp) postgres() bool { return e.server.Scheme == "postgres" }

func (e *erp) exec(statements string) {
	e.Helper()
	_, err := e.sql.Exec(statements)
	require.NoError(e, err)
}

func (e *erp) count(from string) (count int) {
	e.Helper()
	require.NoError(e, e.sql.QueryRow("SELECT COUNT(*) FROM "+from).Scan(&count))
	return count
}

// begin runs statements in a transaction that stays open.
func (e *erp) begin(statements string) *sql.Tx {
	tx, err := e.sql.Begin()
	require.NoError(e, err)
	e.Cleanup(func() { _ = tx.Rollback() })
	_, err = tx.Exec(statements)
	require.NoError(e, err)
	return tx
}

// take returns each line of a poll after its change.
func (e *erp) take(eager bool) []string {
	e.Helper()
	e.idlePause = idlePause{}
	take, err := e.Take(e.Context(), e.revision, e.memory, eager)
	require.NoError(e, err)
	return e.read(take)
}

func (e *erp) read(take *Take) (lines []string) {
	e.Helper()
	defer take.Close()
	content, err := io.ReadAll(take)
	require.NoError(e, err)
	found, err := take.Found()
	require.NoError(e, err)
	for line := range strings.Lines(string(content)) {
		lines = append(lines, found.Changes[len(lines)].String()+" "+strings.TrimSpace(line))
	}
	require.Len(e, found.Changes, len(lines))
	require.NoError(e, e.Remove(e.Context(), take.Spent))
	e.last = take
	return lines
}

// The fates of a line with one target.
var (
	sent      = Outcomes{Sent: 1, Reached: 1}
	uncertain = Outcomes{Reached: 1}
	refused   = Outcomes{Refused: true}
	invalid   = Outcomes{Invalid: true}
)

// settle ends the last take by way of the stored formats. The last fate is that of all further lines.
func (e *erp) settle(outcomes ...Outcomes) { e.settleWith(Result{Outcomes: outcomes}) }

func (e *erp) settleWith(result Result) {
	e.Helper()
	found, err := e.last.Found()
	require.NoError(e, err)
	receipt, err := Decode[Receipt](found.Receipt)
	require.NoError(e, err)
	for len(result.Outcomes) < len(receipt.Lines) {
		result.Outcomes = append(result.Outcomes, result.Outcomes[len(result.Outcomes)-1])
	}
	memory, err := e.Settle(e.Context(), &receipt, result)
	require.NoError(e, err)
	data, err := Encode(&memory)
	require.NoError(e, err)
	e.memory, err = Decode[Memory](data)
	require.NoError(e, err)
}

// poll takes and delivers, and returns each change with its id.
func (e *erp) poll() []string {
	e.Helper()
	lines := brief(e.take(false))
	e.settle(sent)
	return lines
}

func brief(lines []string) []string {
	for i, line := range lines {
		change, object, _ := strings.Cut(line, ` {"po_id":`)
		lines[i] = change + " " + object[:strings.IndexAny(object, ",}")]
	}
	return lines
}
