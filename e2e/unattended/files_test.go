//go:build unix

package unattended

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/servers"
	"example.com/tranche/internal/testkit/world"
)

func TestRunPollsOnce(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	books := w.Target("BOOKS")
	flow := writeFlow(w, "test", fromInbox+toAlerts+"targets: {books: {http: {url: '${BOOKS}/{key}'}, format: json, ordered: true}}\n")
	drop(w, "inbox/z.xml", batch("1", "2"), 1)
	drop(w, "inbox/cut.xml", "<all><one>", 2)
	drop(w, "inbox/a.xml", batch("3"), 3)
	drop(w, "inbox/m.xml", batch("4", "5"), 4)
	drop(w, "inbox/empty.xml", "", 5)

	acks := w.Starter(1, "run", flow, "--json").Acks()
	require.Len(t, acks, 4)
	assert.Equal(t, "refused", acks[1].Status)
	assert.Equal(t, []string{"1", "2", "3", "4", "5"}, keys(books), "oldest first")
	assert.Equal(t, []string{"archive/a.xml", "archive/m.xml", "archive/z.xml", "empty.xml", "refused/cut.xml", "refused/cut.xml.reason.txt"}, names(w, "inbox"))
	assert.Equal(t, acks[1].Reason+"\n", w.Read("inbox/refused/cut.xml.reason.txt"))
	require.NoError(t, os.RemoveAll(w.Path("alerts")))

	drop(w, "inbox/renamed.xml", batch("3"), 6)
	assert.True(t, w.Ack(0, "run", flow).Duplicate)
	assert.Contains(t, w.Only("alerts"), "renamed.xml is the same as "+acks[2].Document)
	assert.Len(t, books.Requests(), 5)

	assert.Contains(t, w.Starter(0, "run", flow).Stderr(), "nothing new")
	assert.Empty(t, w.Files("data/store/taken"))
	assert.Empty(t, w.Files("data/store/incidents"))
	assert.Contains(t, w.Starter(2, "run", writeFlow(w, "none", toBooks)).Stderr(), "no source")
}

func TestFileThatCannotBeMoved(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	books := w.Target("BOOKS")
	flow := writeFlow(w, "test", fromInbox+toBooks+toAlerts)
	w.Write("inbox/archive", "")
	drop(w, "inbox/a.xml", batch("1"), 1)

	// With --again every submission is a new occurrence, as in a reconcile flow.
	assert.Contains(t, w.Starter(0, "run", flow, "--again").Stderr(), "cannot move a.xml")
	assert.Empty(t, w.Starter(0, "run", flow, "--again").Stdout())
	k := startWorker(w, flow)
	k.awaitPolls("test", "done", 3)
	assert.EqualValues(t, 1, k.metric(`tranche_incidents{flow="test"}`))
	k.stop()
	assert.Equal(t, []string{"1"}, keys(books))
	assert.Contains(t, w.Only("alerts"), "cannot move a.xml")

	require.NoError(t, os.Remove(w.Path("inbox/archive")))
	w.Starter(0, "run", flow, "--again")
	assert.Equal(t, []string{"archive/a.xml"}, names(w, "inbox"))
	assert.Empty(t, w.Files("data/store/incidents"))

	// Put back with its old time, it is a new arrival.
	drop(w, "inbox/a.xml", batch("1"), 1)
	w.Starter(0, "run", flow, "--again")
	assert.Equal(t, []string{"1", "1"}, keys(books))
}

func TestRivalsTakeEachFileOnce(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	books := w.Target("BOOKS")
	flow := writeFlow(w, "test", fromInbox+toBooks+toAlerts)
	var want []string
	for i := range 12 {
		want = append(want, fmt.Sprint(i))
		drop(w, fmt.Sprintf("inbox/%d.xml", i), batch(want[i]), i)
	}
	first := w.Start("starter", "run", flow, "--again")
	second := w.Start("starter", "run", flow, "--again")
	first.Wait(0)
	second.Wait(0)
	assert.ElementsMatch(t, want, keys(books))
	assert.Len(t, w.Documents(), 12)
	assert.Len(t, names(w, "inbox/archive"), 12)
	assert.Empty(t, w.Files("alerts"))
}

func TestBackPressureAndAKilledWorker(t *testing.T) {
	t.Parallel()
	const files = 50
	w := world.New(t)
	books := w.Target("BOOKS")
	// The target is slow and not down, since documents that wait for one that is down leave room for more.
	slow, catchUp := context.WithCancel(t.Context())
	defer catchUp()
	books.Answer(func(world.Request) world.Reply {
		<-slow.Done()
		return world.Reply{}
	})
	flow := writeFlow(w, "test", fromInbox+"targets: {books: {http: {url: '${BOOKS}/{key}'}, format: json, timeout: 1h}}\n")
	for i := range files {
		drop(w, fmt.Sprintf("inbox/%d.xml", i), batch(fmt.Sprint(i)), i)
	}
	k := startWorker(w, flow)
	w.Await("the window is full", func() bool { return len(names(w, "inbox/archive")) >= 32 })
	startWorker(w, flow)
	assert.LessOrEqual(t, len(w.Documents()), 36)
	assert.GreaterOrEqual(t, k.metric(`tranche_open_documents{flow="test"}`), 32.0)

	k.Kill()
	catchUp()
	awaitFiles(w, "inbox/archive", files)
	awaitSettled(w, files)
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(keys(books)))), files)
}

func TestStopLeavesAFullInboxAlone(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Target("BOOKS")
	for i := range 2000 {
		w.Write(fmt.Sprintf("inbox/%d.xml", i), batch(fmt.Sprint(i)))
	}
	k := startWorker(w, writeFlow(w, "test", fromInbox+toBooks))
	k.AwaitStderr("a document is stored")
	k.stop()
	assert.LessOrEqual(t, len(w.Files("data/store/taken")), 4, "only the files that were being taken have receipts")
}

func TestSFTPSourceThatGoesAway(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	server := servers.StartOpenSSH(t)
	books := w.Target("BOOKS")
	settings := server.Settings(w.Path("remote"))
	source := fmt.Sprintf("source: {sftp: {url: '%s', key_file: '%s', known_hosts: '%s'}, every: 100ms, settle: 100ms", settings.URL, settings.KeyFile, settings.KnownHosts)
	drop(w, "remote/a.xml", batch("1"), 1)
	drop(w, "remote/cut.xml", "<all>", 2)
	server.Stop()
	flow := writeFlow(w, "test", source+", timeout: 20ms}\n"+toBooks+toAlerts)
	k := startWorker(w, flow)
	awaitFiles(w, "alerts", 1)
	k.awaitPolls("test", "failed", 5)
	assert.Contains(t, w.Only("alerts"), "the source cannot be read")

	writeFlow(w, "test", source+"}\n"+toBooks+toAlerts)
	k.AwaitStderr("the flow has changed")
	server.Start()
	awaitSettled(w, 2)
	k.awaitPolls("test", "done", 1)
	assert.Equal(t, []string{"archive/a.xml", "refused/cut.xml", "refused/cut.xml.reason.txt"}, names(w, "remote"))
	assert.Equal(t, []string{"1"}, keys(books))
	assert.Zero(t, k.metric(`tranche_incidents{flow="test"}`))
}

func testS3Source(t *testing.T, server *servers.SeaweedFS) {
	w := world.New(t)
	setenv(w, server.Environment())
	books := w.Target("BOOKS")
	for key, content := range map[string]string{"in/a.xml": batch("1", "2"), "in/cut.xml": "<all>", "in/notes.txt": "x"} {
		_, err := server.Client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: new(servers.Bucket), Key: &key, Body: strings.NewReader(content)})
		require.NoError(t, err)
	}
	w.Starter(1, "run", writeFlow(w, "test", "source: {s3: 's3://tranche/in', match: '*.xml'}\n"+toBooks))

	listed, err := server.Client.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: new(servers.Bucket), Prefix: new("in/")})
	require.NoError(t, err)
	var left []string
	for _, object := range listed.Contents {
		left = append(left, *object.Key)
	}
	assert.Equal(t, []string{"in/archive/a.xml", "in/notes.txt", "in/refused/cut.xml", "in/refused/cut.xml.reason.txt"}, left)
	assert.ElementsMatch(t, []string{"1", "2"}, keys(books))
}
