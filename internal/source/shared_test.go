//go:build unix

package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/store"
)

const (
	readOrders   = "read: {transaction: /orders/o, key: id}"
	readInvoices = "read: {transaction: /invoices/i, key: id}"
	anOrder      = "<orders><o><id>1</id></o></orders>"
	anInvoice    = "<invoices><i><id>1</id></i></invoices>"
)

// office is an inbox and a store, which any number of processes work on.
type office struct {
	*enginetest.Site
	// taken has the last document of each poll's files, and log says which flow took which file.
	taken map[string]*document.Document
	log   []string
}

func newOffice(t *testing.T) *office {
	return &office{Site: enginetest.New(t), taken: map[string]*document.Document{}}
}

// open opens a flow in a process of its own. Its file is named after it, unless another name is given.
func (o *office) open(name, source, more string, file ...string) Options {
	e := o.Restart().Engine
	path := filepath.Join(o.Dir, append(file, name)[0]+".yaml")
	text := fmt.Sprintf("name: %s\nsource: {dir: %q, settle: 0s%s}\n%s\n", name, filepath.Join(o.Dir, "inbox"), source, more)
	if !strings.Contains(more, "targets:") {
		text += "targets: {out: {dir: '${OUT}', format: json}}\n"
	}
	require.NoError(o.T, os.WriteFile(path, []byte(text), 0o600))
	f, err := e.Flows.Open(path, flows.ToServe)
	require.NoError(o.T, err)
	return Options{Engine: e, Flow: f, Runner: splitter{e}}
}

// serve starts a flow as a worker does.
func (o *office) serve(name, source, more string, file ...string) *Poller {
	options := o.open(name, source, more, file...)
	require.NoError(o.T, Join(o.T.Context(), options.Engine, options.Flow, "queue-"+name))
	poller, err := New(options)
	require.NoError(o.T, err)
	return poller
}

func (o *office) drop(name, content string) {
	path := filepath.Join(o.Dir, "inbox", name)
	require.NoError(o.T, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(o.T, os.WriteFile(path, []byte(content), 0o600))
}

// poll polls once with each flow, and returns the problems that they report.
func (o *office) poll(pollers ...*Poller) (problems string) {
	for _, poller := range pollers {
		require.NoError(o.T, poller.Once(o.T.Context(), func(t Taken) {
			if t.Problem != nil {
				problems += t.Problem.Error()
				return
			}
			o.taken[filepath.Join(t.Document.Folder, t.Name)] = t.Document
			if t.Fresh {
				o.log = append(o.log, t.Document.Sender()+" "+t.Name)
			}
		}))
	}
	return problems
}

func (o *office) requireInbox(names ...string) {
	o.T.Helper()
	require.ElementsMatch(o.T, names, slices.Collect(maps.Keys(o.Files("inbox"))))
}

// serveLater returns the flow's next process, which starts when the files that it left have waited some time longer.
func (o *office) serveLater(poller *Poller, later time.Duration) *Poller {
	name := poller.source.(*inbox).shared.waitingName()
	waiting, err := store.ReadJSON[waitingSince](o.T.Context(), o.Store, name)
	require.NoError(o.T, err)
	for file, since := range waiting {
		waiting[file] = since.Add(-later)
	}
	require.NoError(o.T, store.ReplaceJSON(o.T.Context(), o.Store, name, waiting))
	next, err := New(poller.Options)
	require.NoError(o.T, err)
	return next
}

func TestAFileOfAFlowOnCronDoesNotWaitInSilence(t *testing.T) {
	o := newOffice(t)
	orders := o.serve("orders", "", readOrders)
	o.serve("invoices", ", cron: '0 2 * * *', timezone: Europe/Oslo", readInvoices)
	o.drop("i.xml", anInvoice)
	require.Empty(t, o.poll(orders))
	require.Contains(t, o.poll(o.serveLater(orders, 50*time.Hour)), "i.xml is for flow invoices")

	noon := time.Date(2027, time.January, 4, 12, 0, 0, 0, time.UTC)
	require.Equal(t, noon.Add(13*time.Hour), orders.source.(*inbox).shared.member("invoices").pollAfter(noon).UTC())
}

func TestAFileWaitsForItsFlowUntilThatLeaves(t *testing.T) {
	o := newOffice(t)
	orders := o.serve("orders", "", readOrders)
	invoices := o.serve("invoices", "", readInvoices)
	o.drop("o.xml", anOrder)
	o.drop("i.xml", anInvoice)
	o.drop("x.xml", "<other/>")
	require.Contains(t, o.poll(orders), "x.xml is refused: it fits none of the flows")
	o.requireInbox("archive/o.xml", "i.xml", "refused/x.xml", "refused/x.xml.reason.txt")
	require.Contains(t, o.Files("inbox")["refused/x.xml.reason.txt"], "\ninvoices: its root element other is not")

	orders = o.serveLater(orders, time.Hour)
	require.Contains(t, o.poll(orders), "i.xml is for flow invoices")
	require.Empty(t, o.poll(invoices, orders))
	require.Equal(t, []string{"orders o.xml", "invoices i.xml"}, o.log)
	require.Empty(t, o.Files("store/incidents"))
	require.Empty(t, o.Files("store/left"))
	require.Empty(t, o.Files("store/taken"))

	o.drop("late.xml", anInvoice)
	o.poll(orders)
	left, err := Leave(t.Context(), o.Store, "invoices")
	require.NoError(t, err)
	require.True(t, left)
	o.poll(orders)
	require.Contains(t, o.Files("inbox"), "refused/late.xml")
}

func TestAFileThatFitsTwoFlowsStaysUntilTheyDiffer(t *testing.T) {
	o := newOffice(t)
	first := o.serve("first", "", readOrders)
	second := o.serve("second", "", readOrders)
	o.drop("o.xml", anOrder)
	require.Contains(t, o.poll(first, second), "o.xml: it fits the flows first and second equally well")
	o.requireInbox("o.xml")

	second = o.serve("second", ", match: 'second-*'", readOrders)
	require.Empty(t, o.poll(second, first))
	require.Equal(t, []string{"first o.xml"}, o.log)
}

func TestARenamedFlowIsNotItsOwnRival(t *testing.T) {
	o := newOffice(t)
	o.serve("old", "", readOrders, "flow")
	o.drop("o.xml", anOrder)
	require.Empty(t, o.poll(o.serve("new", "", readOrders, "flow")))
	require.Equal(t, []string{"new o.xml"}, o.log)
}

func TestNothingIsTakenUntilANamedFlowHasRun(t *testing.T) {
	o := newOffice(t)
	orders := o.serve("orders", ", shared_with: [invoices]", readOrders)
	o.drop("i.xml", anInvoice)
	require.Contains(t, o.poll(orders), "flow invoices has yet to run")
	o.requireInbox("i.xml")
	require.Empty(t, o.poll(o.serve("invoices", "", readInvoices), orders))
	require.Equal(t, []string{"invoices i.xml"}, o.log)
}

func TestAStoredFileStaysWithItsFlowWhenTheFlowsChange(t *testing.T) {
	o := newOffice(t)
	o.drop("archive", "") // This stops the move, as a crash would.
	o.drop("o.xml", anOrder)
	o.poll(o.serve("first", "", readOrders))
	require.NoError(t, os.Remove(filepath.Join(o.Dir, "inbox/archive")))

	first := o.serve("first", "", readInvoices)
	o.poll(o.serve("second", "", readOrders))
	o.requireInbox("o.xml")
	o.poll(first)
	o.requireInbox("archive/o.xml")
	require.Equal(t, []string{"first o.xml"}, o.log)
}

func TestAReceiptUnderTheFlowsNameStillCounts(t *testing.T) {
	o := newOffice(t)
	poller := o.serve("orders", "", readOrders)
	o.drop("o.xml", anOrder)
	files, err := poller.source.(*inbox).List(t.Context())
	require.NoError(t, err)
	require.NoError(t, store.PutJSON(t.Context(), o.Store, "taken/orders/"+digest(files[0].Identity()), receipt{Origin: "before"}))
	o.poll(poller)
	require.Equal(t, "before", o.taken["o.xml"].Origin)
	require.Empty(t, o.Files("store/taken"))
}

// mailbox removes each file as it is opened.
type mailbox struct {
	connector.Inbox
	dir string
}

func (m mailbox) Open(ctx context.Context, f connector.File) (io.ReadCloser, error) {
	content, err := m.Inbox.Open(ctx, f)
	return content, errors.Join(err, os.Remove(filepath.Join(m.dir, f.Name)))
}

func TestAFileThatIsRemovedOnceOpenedReachesItsFlow(t *testing.T) {
	o := newOffice(t)
	orders := o.serve("orders", "", readOrders)
	o.serve("invoices", "", readInvoices)
	in := orders.source.(*inbox)
	in.Inbox = mailbox{in.Inbox, filepath.Join(o.Dir, "inbox")}
	o.drop("o.xml", anOrder)
	o.drop("i.xml", anInvoice)
	o.poll(orders)
	require.Equal(t, []string{"orders o.xml"}, o.log)
	ids, err := o.OpenIDsOf(t.Context(), "invoices")
	require.NoError(t, err)
	require.Len(t, ids, 1)
	d, err := o.Document(t.Context(), ids[0])
	require.NoError(t, err)
	require.Equal(t, "queue-invoices", d.Queue)
	require.EqualValues(t, 1, o.Run(d).Sent)
}

func TestAFileThatIsRemovedOnceOpenedIsHeldIfNoFlowCanBeChosen(t *testing.T) {
	o := newOffice(t)
	o.serve("former", "", readOrders)
	orders := o.serve("orders", "", readOrders)
	in := orders.source.(*inbox)
	in.Inbox = mailbox{in.Inbox, filepath.Join(o.Dir, "inbox")}
	o.drop("o.xml", anOrder)
	o.poll(orders)
	d := o.Open(o.taken["o.xml"])
	held := o.Run(d)
	require.Equal(t, "held", held.Status)
	require.Contains(t, held.Reason, "it fits the flows former and orders equally well")
	require.Empty(t, o.Files("out"))
	require.NoError(t, d.Release(t.Context()))
	require.EqualValues(t, 1, o.Run(d).Sent)
}

func TestEachFolderIsASenderOfItsOwn(t *testing.T) {
	o := newOffice(t)
	poller := o.serve("orders", ", subfolders: true", `read: {transaction: /orders/o, key: id, identity: /orders/@id}
map: {from: {expr: folder}}
targets: {out: {dir: '${OUT}', name: "{folder}/{key}.json", format: json}}`)
	o.serve("other", ", archive: done", readInvoices)
	const order = `<orders id="7"><o><id>1</id></o></orders>`
	for _, name := range []string{"acme/o.xml", "b:c/o.xml", "done/o.xml"} {
		o.drop(name, order)
	}
	o.poll(poller)
	require.ElementsMatch(t, []string{"orders/acme o.xml", "orders/b:c o.xml"}, o.log)
	for _, d := range o.taken {
		require.Equal(t, "complete", o.Run(o.Open(d)).Status)
	}
	require.JSONEq(t, `{"from":"acme"}`, o.Files("out")["acme/1.json"])
	require.JSONEq(t, `{"from":"b:c"}`, o.Files("out")["b%3Ac/1.json"])

	o.drop("acme/again.xml", order)
	o.drop("acme/other.xml", order+"\n")
	o.poll(poller)
	require.Equal(t, o.taken["acme/o.xml"].ID, o.taken["acme/again.xml"].ID)
	require.Equal(t, "held", o.Run(o.Open(o.taken["acme/other.xml"])).Status)
	o.requireInbox("archive/acme/o.xml", "archive/acme/again.xml", "archive/acme/other.xml", "archive/b:c/o.xml", "done/o.xml")
}

func TestAFlowMayNotWriteWhereItWouldReadItsOutput(t *testing.T) {
	o := newOffice(t)
	for name, loops := range map[string]bool{
		"{folder}/{document}.xml": true, "{folder}/{name}": true, "acks/{document}.xml": true,
		"{folder}/{document}.json": false, "{folder}/replies/{document}.xml": false,
	} {
		_, err := New(o.open("orders", ", subfolders: true, match: '*.xml'",
			fmt.Sprintf("%s\nacknowledge: {dir: %q, name: %q}", readOrders, filepath.Join(o.Dir, "inbox"), name)))
		if loops {
			require.ErrorContains(t, err, "acknowledge writes to a subfolder of the inbox", name)
		} else {
			require.NoError(t, err, name)
		}
	}
}

func TestOnlyOwnFilesOfFinishedDocumentsAreCleared(t *testing.T) {
	o := newOffice(t)
	poller := o.serve("orders", ", keep_archive: 1h, keep_refused: 1h", readOrders)
	for i, name := range []string{"done.xml", "open.xml", "replaced.xml"} {
		o.drop(name, anOrder+strings.Repeat("\n", i))
	}
	o.drop("cut.xml", "<orders>")
	o.drop("archive/foreign.xml", anOrder)
	old := time.Now().AddDate(-1, 0, 0)
	require.NoError(t, fs.WalkDir(os.DirFS(o.Dir), "inbox", func(name string, _ fs.DirEntry, _ error) error {
		return os.Chtimes(filepath.Join(o.Dir, name), old, old)
	}))
	o.poll(poller)
	o.Run(o.Open(o.taken["done.xml"]))
	o.Run(o.Open(o.taken["replaced.xml"]))
	o.drop("archive/replaced.xml", "someone else's")
	poller.source.(*inbox).cleared = time.Time{}
	o.poll(poller)
	require.Len(t, o.Files("inbox"), 6, "the time counts from the move")

	poller = o.serve("orders", ", keep_archive: 1ns", readOrders)
	o.poll(poller)
	o.requireInbox("archive/open.xml", "archive/replaced.xml", "archive/foreign.xml", "refused/cut.xml", "refused/cut.xml.reason.txt")

	o.Run(o.Open(o.taken["open.xml"]))
	o.poll(o.serve("orders", ", keep_archive: 1ns, keep_refused: 1ns", readOrders))
	o.requireInbox("archive/replaced.xml", "archive/foreign.xml")
	require.Empty(t, o.Files("store/aside"))
}
