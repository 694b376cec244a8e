package flowtest

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/lookup"
	"example.com/tranche/internal/flow"
)

// project is a working folder with flows and their tests.
type project struct{ *testing.T }

func newProject(t *testing.T, files map[string]string) project {
	t.Chdir(t.TempDir())
	p := project{t}
	for name, text := range files {
		p.write(name, text)
	}
	return p
}

func (p project) write(name, text string) { require.NoError(p, writeFile(name, text)) }

func (p project) read(name string) string {
	data, err := os.ReadFile(name)
	require.NoError(p, err)
	return string(data)
}

func (p project) edit(name, from, to string) {
	require.Contains(p, p.read(name), from)
	p.write(name, strings.ReplaceAll(p.read(name), from, to))
}

func (p project) run(flowPath string, update bool) (report string, passed bool, err error) {
	var out strings.Builder
	passed, err = Run(p.Context(), flowPath, Options{Update: update, Logger: slog.New(slog.DiscardHandler), Report: &out})
	return filepath.ToSlash(out.String()), passed, err
}

func (p project) expect(flowPath string, update, passes bool) string {
	p.Helper()
	report, passed, err := p.run(flowPath, update)
	require.NoError(p, err)
	require.Equal(p, passes, passed, report)
	return report
}

func (p project) record() string { return p.expect("flow.yaml", true, true) }
func (p project) passes() string { return p.expect("flow.yaml", false, true) }
func (p project) fails() string  { return p.expect("flow.yaml", false, false) }

func (p project) cannotRun(message string) {
	p.Helper()
	_, _, err := p.run("flow.yaml", true)
	require.ErrorContains(p, err, message)
}

const (
	ordersFlow = `name: orders
read: {format: csv, key: id}
map: {id: id, amount: {path: amount, as: decimal}}
targets:
  books: {dir: out, format: json, name: "{key}.json"}
`
	orders          = "id,amount\n4711,10.50\n4712,ten\n"
	ordersRecording = "tests/recorded/flow/orders.csv.txt"
)

func ordersProject(t *testing.T) project {
	return newProject(t, map[string]string{"flow.yaml": ordersFlow, "tests/orders.csv": orders})
}

// untouchedServer returns the address of a server that must get no request.
func untouchedServer(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("got a request for %s", r.URL) }))
	t.Cleanup(server.Close)
	return server.URL
}

func TestARecordingHasEveryOutputAndNothingOfTheMachine(t *testing.T) {
	t.Setenv("SHOP_URL", untouchedServer(t))
	t.Setenv("TOKEN", "from-the-environment")
	p := newProject(t, map[string]string{"tests/orders.csv": orders, "flow.yaml": `name: orders
read: {format: csv, key: id}
map: {id: id, amount: {path: amount, as: decimal}}
targets:
  books: {dir: out, per: document, name: "{time}.csv", archive: {dir: kept}}
  shop:
    format: json
    http:
      url: "${SHOP_URL}/orders/{key}"
      headers: {Authorization: "Bearer ${TOKEN}", X-Api-Key: in-the-flow, X-Order: "{document}/{number}"}
rejects: {dir: rejects}
notify: {amqp: {url: "amqp://user:in-the-flow@${BROKER}", exchange: events, routing_key: "ready.{key}"}}
acknowledge: {dir: acks, name: "{document}.json", format: json}
`})
	require.Contains(t, p.record(), "recorded tests/orders.csv: partial, 6 messages")
	require.Equal(t, `# Recorded by starter test, format 1

=== document orders-000000000000
status: partial
transactions: 2
outcome: 1 to send, 0 skipped, 1 invalid
target books: 1 to send, 0 skipped, 1 invalid
target shop: 1 to send, 0 skipped, 1 invalid

=== invalid: transaction 2, key "4712"
line 3: value /amount: amount: "ten" is not a number

=== target books: batch 1
to: dir out
name: 20000102T030405Z.csv
type: text/csv; charset=utf-8
| id,amount
| 4711,10.50
|

=== archive of books: batch 1
to: dir kept
name: 20000102T030405Z.csv
type: text/csv; charset=utf-8

=== target shop: transaction 1, key "4711"
to: POST ${SHOP_URL}/orders/4711
headers.Authorization: Bearer ${TOKEN}
headers.X-Api-Key: ***
headers.X-Order: orders-000000000000/1
type: application/json
| {
:   "id": "4711",
:   "amount": 10.50
: }
|

=== rejects: transaction 2, key "4712"
to: dir rejects
name: orders-000000000000-rejects-2.csv
type: text/csv; charset=utf-8
| id,amount
| 4712,ten
|

=== notify: transaction 1, key "4711"
to: amqp events
routing_key: ready.4711
type: application/json
| {
:   "event": "transaction-ready",
:   "flow": "orders",
:   "document": "orders-000000000000",
:   "name": "orders-000000000000-1",
:   "number": 1,
:   "key": "4711",
:   "parts": 1
: }
|

=== acknowledge
to: dir acks
name: orders-000000000000.json
type: application/json
`, p.read(ordersRecording))
	entries, err := os.ReadDir(".")
	require.NoError(t, err)
	require.Len(t, entries, 2, "nothing is written beside the flow and its tests")
}

func TestADifferenceNamesSampleTargetTransactionAndLine(t *testing.T) {
	p := ordersProject(t)
	p.record()
	p.passes()
	before := p.read(ordersRecording)
	p.edit("flow.yaml", "as: decimal", "as: decimal, scale: 3")
	report := p.fails()
	require.Contains(t, report, `  FAIL     tests/orders.csv
    target books: transaction 1, key "4711" (line 2 of the sample) differs from tests/recorded/flow/orders.csv.txt:18
`)
	require.Contains(t, report, "      - :   \"amount\": 10.50\n      + :   \"amount\": 10.500\n")
	require.Equal(t, `:   "amount": 10.50`, strings.Split(before, "\n")[18-1])
	require.Equal(t, before, p.read(ordersRecording))

	p.edit("flow.yaml", "books:", "ledger:")
	report = p.fails()
	require.Contains(t, report, `target ledger: transaction 1, key "4711" (line 2 of the sample) is new`)
	require.Contains(t, report, `target books: transaction 1, key "4711" is gone`)
}

func TestMissingAndLeftOverRecordingsFail(t *testing.T) {
	p := ordersProject(t)
	require.Contains(t, p.fails(), "it has no recording")
	p.record()
	require.NoError(t, os.Rename("tests/orders.csv", "tests/renamed.csv"))
	p.write("tests/recorded/retired/orders.csv.txt", p.read(ordersRecording))
	require.Equal(t, 2, strings.Count(p.fails(), "of this recording is gone"))
	p.record()
	require.NoFileExists(t, ordersRecording)
	require.NoDirExists(t, "tests/recorded/retired")
	p.passes()

	p.write("tests/recorded/flow/notes.txt", "mine")
	require.Contains(t, p.expect("flow.yaml", true, false), "this is no recording")
	require.FileExists(t, "tests/recorded/flow/notes.txt")
}

func TestTestsThatWouldGuardNothingFail(t *testing.T) {
	p := newProject(t, map[string]string{"flow.yaml": ordersFlow})
	p.cannotRun("has no samples")
	p.write("tests/README.md", "Samples go here.")
	p.cannotRun("has no samples")
	p.write("tests/empty.csv", "id,amount\n")
	require.Contains(t, p.expect("flow.yaml", true, false), "no sample has a transaction")
	p.write("tests/march/orders.csv", orders)
	p.write("march.csv", orders)
	p.cannotRun("no flow would run the samples in")
}

func TestFlowsInOneFolderShareSamplesAndHaveTheirOwn(t *testing.T) {
	p := ordersProject(t)
	p.write("other.yml", strings.ReplaceAll(ordersFlow, "format: json", "format: xml"))
	p.write("tests/other/more.csv", "id,amount\n1,2\n")
	require.Contains(t, p.record(), "Passed: 1 sample.")
	require.Contains(t, p.expect("other.yml", true, true), "Passed: 2 samples.")
	p.passes()
	p.expect("other.yml", false, true)

	p.write("tests/flow/Orders.csv", orders)
	p.cannotRun("would share one recording")
}

func TestLineEndsThatGitHasConverted(t *testing.T) {
	p := newProject(t, map[string]string{"flow.yaml": ordersFlow + "rejects: {dir: rejects}\n", "tests/orders.csv": orders})
	p.record()
	require.Contains(t, p.read("tests/.gitattributes"), "* -text")
	p.edit(ordersRecording, "\n", "\r\n")
	p.edit("flow.yaml", "\n", "\r\n")
	p.passes()
	p.edit("tests/orders.csv", "\n", "\r\n")
	require.Contains(t, p.fails(), "Only line ends differ")
}

const linesFlow = `name: lines
read: {transaction: /Batch/Tx, expect: {count: /Batch/Count}}
map:
  note: {path: Note, default: none}
  lines:
    each: Line
    fields:
      amount: Amount
targets: {out: {dir: out, format: json}}
`

func linesProject(t *testing.T) project {
	return newProject(t, map[string]string{
		"flow.yaml":   linesFlow,
		"tests/a.xml": "<Batch><Tx><Note>late</Note></Tx><Count>1</Count></Batch>",
		"tests/b.xml": "<Batch><Tx><Line><Amount>1</Amount></Line></Tx><Count>1</Count></Batch>",
	})
}

func TestAPathMustMatchInSomeSample(t *testing.T) {
	p := linesProject(t)
	p.record()

	// One sample lacks the each, and the other only what is inside it.
	p.edit("flow.yaml", "Amount", "Amuont")
	require.Contains(t, p.expect("flow.yaml", true, false),
		"  FAIL     flow.yaml:8\n    Amuont matches nothing in any sample: Line has no Amuont; did you mean \"Amount\"?\n")

	p.write("flow.yaml", strings.ReplaceAll(linesFlow, "Note", "Remark"))
	require.Contains(t, p.expect("flow.yaml", true, false), "Remark matches nothing in any sample", "a default hides no mistake")
}

func TestAnOptionalPathNeedsNoSample(t *testing.T) {
	p := linesProject(t)
	require.NoError(t, os.Remove("tests/b.xml"))
	report := p.expect("flow.yaml", true, false)
	require.Contains(t, report, "Line matches nothing in any sample")
	require.NotContains(t, report, "Amount matches")
	p.write("tests/setup.yaml", "optional: [Line]\n")
	p.passes()
}

func TestRefusedAndHeldSamplesPassAsRecordedFromAnyFolder(t *testing.T) {
	p := linesProject(t)
	p.write("tests/cut.xml", "<Batch><Tx>")
	p.write("tests/short.xml", "<Batch><Tx><Note>x</Note></Tx><Count>2</Count></Batch>")
	report := p.record()
	require.Contains(t, report, "tests/cut.xml: refused, 0 messages")
	require.Contains(t, report, "tests/short.xml: held, 1 message")

	p.write("flow.yaml", "# A comment moves every line.\n"+linesFlow)
	absolute, err := filepath.Abs("flow.yaml")
	require.NoError(t, err)
	p.expect(absolute, false, true)

	p.edit("flow.yaml", ", expect: {count: /Batch/Count}", "")
	require.Contains(t, p.fails(), "- status: held")
}

type directorySettings struct {
	URL string `yaml:"url"`
}

func init() {
	lookup.RegisterService(flow.Kind{Name: "directory"}, func(lookup.Definition[directorySettings]) (lookup.Service, error) {
		panic("the real service must not be made")
	})
}

func TestTheSetupStandsInForEnvironmentClockAndServices(t *testing.T) {
	t.Setenv("COMPANY", "from-the-environment")
	p := newProject(t, map[string]string{"tests/orders.csv": "id\n007\n008\n", "flow.yaml": `name: orders
read: {format: csv, key: id}
lookups: {names: {directory: {url: "${DIRECTORY_URL}"}}}
map:
  company: {const: "${COMPANY}"}
  name: {expr: 'lookup("names", key) ?? "unknown"'}
targets: {books: {dir: out, per: document, name: "{time}.csv"}}
`})
	p.cannotRun("flow.yaml:5: ${COMPANY} has a part in the messages")
	p.write("tests/setup.yaml", "env: {COMPANY: 0042}\n")
	p.cannotRun("flow.yaml:3: lookup names asks a service")
	p.write("tests/setup.yaml", "env: {COMPANY: 0042}\narrived: 2027-03-01T08:00:00+01:00\nlookups:\n  names: {007: Northgate}\n")
	p.record()
	require.Contains(t, p.read(ordersRecording), "name: 20270301T070000Z.csv\n")
	require.Contains(t, p.read(ordersRecording), "| 0042,Northgate\n| 0042,unknown\n")
}

func TestAMistakeInTheSetupHasItsLine(t *testing.T) {
	p := ordersProject(t)
	for text, message := range map[string]string{
		"env: {}\noptinal: [a]":   `setup.yaml:2: unknown field "optinal"`,
		"env:\n  A: [1]":          "setup.yaml:2: a single value is needed",
		"\nenv: 1":                "setup.yaml:2: a mapping is needed",
		"changes:\n  1: removed":  "setup.yaml:2: a change is insert, update or delete",
		"\narrived: '2027-03-01'": "setup.yaml:2: arrived is a time such as",
	} {
		p.write("tests/setup.yaml", text)
		var inFile *flow.Error
		_, _, err := p.run("flow.yaml", true)
		require.ErrorContains(t, err, message)
		require.ErrorAs(t, err, &inFile)
	}
	p.write("tests/setup.yaml", "# Nothing is needed yet.\n")
	p.record()
}

func TestAReconcileFlowComparesWithASavedListing(t *testing.T) {
	p := newProject(t, map[string]string{"tests/orders.csv": "id,amount\n1,10\n2,20\n", "flow.yaml": ordersFlow +
		"reconcile: {http: {url: '" + untouchedServer(t) + "'}, key: id, items: data, pages: {next: next}, deletes: true, max_deletes: 100%}\n"})
	require.Contains(t, p.expect("flow.yaml", true, false), "save a reply of the service as tests/listing.json")
	p.write("tests/listing.json", `{"data": [{"id": "1", `)
	require.Contains(t, p.expect("flow.yaml", true, false), "could not be compared: tests/listing.json: ")
	require.NoFileExists(t, ordersRecording)

	p.write("tests/listing.json", `{"data": [{"id": "1", "amount": 10}, {"id": "3", "amount": 30}], "next": "/page/2"}`)
	p.record()
	require.Contains(t, p.read(ordersRecording), "changes: 1 to insert, 0 to update, 1 to delete, 1 unchanged")
	p.write("tests/orders.csv.listing.jsonl", `{"id": "1", "amount": 11}`+"\n")
	require.Contains(t, p.fails(), "+ changes: 1 to insert, 1 to update, 0 to delete, 0 unchanged")
}

func TestPiecesThatAreHeldRaiseNoAlert(t *testing.T) {
	p := linesProject(t)
	p.write("flow.yaml", linesFlow+"alert: {http: {url: '"+untouchedServer(t)+"'}}\n")
	p.write("tests/cut.pieces/opening", "<Batch><Tx><No")
	require.Contains(t, p.record(), "tests/cut.pieces: held, 0 messages")
	p.passes()
	p.write("tests/cut.pieces/end", "te>late</Note></Tx><Count>1</Count></Batch>")
	require.Contains(t, p.record(), "tests/cut.pieces: complete, 1 message")
}

func TestSamplesComeInTheFolderOfTheSetup(t *testing.T) {
	p := newProject(t, map[string]string{"tests/orders.csv": orders, "tests/setup.yaml": "folder: acme\n", "flow.yaml": `name: orders
read: {format: csv, key: id}
targets: {books: {dir: out, name: "{folder}/{key}.csv"}}
`})
	p.record()
	require.Contains(t, p.read(ordersRecording), "acme/4711.csv")
}
