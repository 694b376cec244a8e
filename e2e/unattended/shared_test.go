//go:build unix

package unattended

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/tranche/internal/testkit/world"
)

func TestFlowsShareAnInboxWithAFolderForEachPartner(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	const source = "source: {dir: inbox, subfolders: true, keep_archive: 1s, every: 100ms, settle: 100ms}\n"
	orders := writeFlow(w, "orders", source+`targets: {out: {dir: out, name: "{folder}-{key}.json", format: json}}
acknowledge: {dir: inbox, name: "{folder}/replies/{name}.json"}
`)
	prices := w.Write("prices.yaml", "name: prices\n"+source+`read: {format: csv, key: sku}
map: {partner: {expr: folder}}
targets: {out: {dir: out, name: "{folder}-{key}.json", format: json}}
`)
	drop(w, "inbox/acme/1", batch("1"), 1)
	drop(w, "inbox/bolt/1", batch("1"), 2)
	drop(w, "inbox/bolt/2", "sku\nnail\n", 3)
	drop(w, "inbox/bolt/3", "<other/>", 4)

	k := startWorker(w, orders, prices)
	awaitFiles(w, "out", 3)
	awaitFiles(w, "inbox/acme/replies", 1)
	awaitFiles(w, "inbox/bolt/replies", 1)
	awaitFiles(w, "inbox/refused", 2)
	w.Await("the archive is cleared", func() bool { return len(names(w, "inbox")) == 4 })
	assert.Equal(t, []string{"acme/replies/1.json", "bolt/replies/1.json", "refused/bolt/3", "refused/bolt/3.reason.txt"}, names(w, "inbox"))
	assert.Equal(t, []string{"acme-1.json", "bolt-1.json", "bolt-nail.json"}, names(w, "out"))
	assert.JSONEq(t, `{"partner":"bolt"}`, w.Read("out/bolt-nail.json"))

	assert.Contains(t, w.Starter(0, "list").Stdout(), "bolt/2\n")
	assert.Contains(t, w.Starter(0, "trace", "nail", "--json").Stdout(), `"folder":"bolt"`)

	file := w.Write("again.xml", batch("1"))
	assert.Contains(t, w.Starter(2, "run", orders, file).Stderr(), "--folder")
	assert.True(t, w.Ack(0, "run", orders, file, "--folder", "acme").Duplicate)
	assert.Contains(t, w.Starter(0, "try", orders, file, "--folder", "cork").Stdout(), "cork-1.json")

	// A document that starts over under a corrected flow is still its partner's.
	refused := w.Ack(1, "run", orders, w.Write("new.xml", "<new><one><id>2</id></one></new>"), "--folder", "cork")
	corrected := w.Write("corrected.yaml", `name: orders
read: {transaction: /new/one, key: id}
targets: {out: {dir: out, name: "{folder}-{key}.json", format: json}}
`)
	assert.Equal(t, "cork", w.Ack(0, "replay", refused.Document, "--flow", corrected).Folder)
	assert.Contains(t, names(w, "out"), "cork-2.json")
	k.stop()

	w.Starter(0, "leave", "prices")
	assert.Contains(t, w.Starter(1, "leave", "prices").Stderr(), "no flow named")
}
