// Package fragments_test sends documents in pieces through the built commands.
package fragments_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/testkit/sample"
	"example.com/tranche/internal/testkit/servers"
	"example.com/tranche/internal/testkit/world"
)

func batch(t *testing.T, count int, seed int64) string {
	var xml strings.Builder
	require.NoError(t, sample.Statements{Count: count, Seed: seed}.Write(&xml, nil))
	return xml.String()
}

// shred cuts at arbitrary bytes, and shuffles.
func shred(doc string, count int) (pieces []string) {
	random := rand.New(rand.NewPCG(2, 2))
	for left := count; left > 1; left-- {
		size := len(doc)/left + random.IntN(1000)
		pieces = append(pieces, doc[:size])
		doc = doc[size:]
	}
	pieces = append(pieces, doc)
	random.Shuffle(count, func(i, j int) { pieces[i], pieces[j] = pieces[j], pieces[i] })
	return pieces
}

// alike cuts four pieces, of which the middle two can change places.
func alike(doc string) []string { return strings.SplitAfterN(doc, "</Statement>", 4) }

func writeFlow(w *world.World, source string) {
	w.Write("flow.yaml", `name: joined
source: `+source+`
read:
  transaction: /StatementBatch/Statement
  schema: '`+world.Example("statements/statements.xsd")+`'
  expect:
    count: /StatementBatch/Trailer/Count
    totals: [{of: StatementSummary/TotalAmount, equals: /StatementBatch/Trailer/Total}]
targets:
  partner: {dir: "${PARTNER}", per: document, envelope: source}
alert: {dir: alerts}
fanout: packed
`)
	w.Env["PARTNER"] = w.Path("out")
}

func writePieces(w *world.World, prefix string, pieces []string) (names []string) {
	for i, piece := range pieces {
		names = append(names, w.Write(prefix+string(rune('a'+i)), piece))
	}
	return names
}

func delivered(w *world.World, folder string) (contents []string) {
	for name, content := range w.Files(folder) {
		if !strings.HasPrefix(name, ".") {
			contents = append(contents, content)
		}
	}
	return contents
}

func awaitDelivered(w *world.World, want ...string) {
	w.T.Helper()
	w.Await("the documents are delivered", func() bool { return len(delivered(w, "out")) >= len(want) })
	got := delivered(w, "out")
	slices.Sort(got)
	require.True(w.T, slices.Equal(slices.Sorted(slices.Values(want)), got), "other bytes were delivered")
}

func awaitHeld(w *world.World, alerts int) world.Ack {
	w.T.Helper()
	w.Await("support is told", func() bool { return len(delivered(w, "alerts")) == alerts })
	return w.Ack(0, "list", "--status", "held")
}

func TestReferenceFlowSurvivesKills(t *testing.T) {
	t.Parallel()
	const queue = "statement-fragments"
	broker := servers.StartRabbitMQ(t)
	server := servers.StartOpenSSH(t)
	w := world.New(t)
	broker.Queue(t, queue)
	require.NoError(t, os.Mkdir(w.Path("out"), 0o755))
	w.Env["BROKER_URL"], w.Env["SFTP_URL"] = broker.URL, server.Settings(w.Path("out")).URL
	w.Env["SFTP_KEY"], w.Env["SFTP_KNOWN_HOSTS"] = server.KeyFile, server.KnownHosts
	channel := broker.Channel(t)
	flow := world.Example("fragments/flow.yaml")
	publish := func(pieces ...string) {
		for _, piece := range pieces {
			require.NoError(t, channel.Publish("", queue, true, false, amqp.Publishing{Body: []byte(piece), DeliveryMode: amqp.Persistent}))
		}
	}
	doc := batch(t, 56_000, 1)
	pieces := shred(doc, 17)
	require.Greater(t, len(doc), 50_000_000)

	publish(pieces[:12]...)
	worker := w.Worker(flow)
	worker.AwaitStderr("a piece is stored")
	worker.Kill()
	publish(append(pieces[12:], pieces[0])...)
	worker = w.Worker(flow)
	worker.AwaitStderr("a document is stored")
	worker.Kill()
	require.NotContains(t, worker.Stderr(), "pieces are held", "the time without a worker is no silence")
	w.Worker(flow)
	w.Await("the document is complete", func() bool { return w.Ack(0, "list").Status == ack.Complete })

	awaitDelivered(w, doc)
	require.Contains(t, w.Files("out"), "XMLdata-"+w.Ack(0, "list").Document+".xml")
	require.Empty(t, broker.Drain(t, queue))
}

func TestFilesAtHand(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	doc := batch(t, 200, 1)
	writeFlow(w, "{dir: inbox}")
	names := writePieces(w, "x", shred(doc, 6))
	run := func(status int, args ...string) world.Ack {
		return w.Ack(status, append([]string{"run", "flow.yaml", "--fragments"}, args...)...)
	}

	held := run(3, names[1:]...)
	require.Equal(t, []any{ack.Held, "incomplete", 5}, []any{held.Status, held.Fragments.Cause, len(held.Fragments.Fragments)})
	require.Equal(t, held.Document, run(3, names[2:]...).Document)
	require.Equal(t, held.Document, awaitHeld(w, 1).Document)
	require.Contains(t, w.Only("alerts"), "missing")
	require.Contains(t, w.Starter(3, "status", held.Document).Stdout(), held.Reason)
	require.Contains(t, w.Starter(1, "replay", held.Document).Stderr(), "is a set of pieces")
	w.Starter(0, "purge")
	w.Starter(1, "run", "flow.yaml", "--fragments", names[0], "no-such-file")
	require.Len(t, w.Files("data/store/pieces/joined/content"), 5)

	done := run(0, names[0])
	awaitDelivered(w, doc)
	require.Equal(t, done.Document, w.Status(held.Document).Document)
	require.Equal(t, done.Document, w.Ack(0, "list").Document)
	require.Empty(t, w.Files("data/store/pieces/joined/content"))
	for _, again := range [][]string{names, names[:1]} {
		a := run(0, again...)
		require.Equal(t, []any{done.Document, true}, []any{a.Document, a.Duplicate})
	}
	require.NotEqual(t, done.Document, run(0, append(names, "--again")...).Document)
	awaitDelivered(w, doc, doc)
	require.Len(t, w.Files("alerts"), 1)
}

func TestAPersonDecides(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	doc := batch(t, 5, 1)
	writeFlow(w, "{dir: inbox}")
	names := writePieces(w, "x", append(alike(doc), "stray</Nothing>"))
	held := w.Ack(3, append([]string{"run", "flow.yaml", "--fragments"}, names[:4]...)...)
	require.ElementsMatch(t, [][]string{{"xa", "xb", "xc", "xd"}, {"xa", "xc", "xb", "xd"}}, held.Fragments.Candidates)
	require.Contains(t, w.Only("alerts"), "xa,xc,xb,xd")
	w.Ack(3, "run", "flow.yaml", "--fragments", names[4])

	require.Contains(t, w.Starter(2, "release", held.Document).Stderr(), "--order")
	require.Contains(t, w.Starter(1, "release", held.Document, "--order", "xd", "xa").Stderr(), "stay held")
	acks := w.Starter(3, "release", held.Document, "--order", "xa,xb,xc,xd", "--json").Acks()
	awaitDelivered(w, doc)
	require.Equal(t, []string{ack.Complete, ack.Held}, []string{acks[0].Status, acks[1].Status})
	require.Equal(t, acks[1].Document, awaitHeld(w, 2).Document)

	require.Equal(t, ack.Cancelled, w.Ack(0, "cancel", acks[1].Document).Status)
	require.Equal(t, acks[1].Document, w.Ack(0, "list", "--status", "cancelled").Document)
	require.Empty(t, w.Files("data/store/pieces/joined/content"))
}

func TestFolderWithTwoWorkers(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	first := batch(t, 200, 1)
	second := batch(t, 5, 2)
	writeFlow(w, "{dir: inbox, every: 100ms, settle: 200ms, fragments: {quiet: 1s}}")
	drop := func(prefix string, pieces []string) {
		for _, name := range writePieces(w, prefix, pieces) {
			require.NoError(t, os.Rename(w.Path(name), w.Path("inbox/"+name)))
		}
	}
	pieces := shred(first, 6)
	writePieces(w, "inbox/x", pieces[1:])
	w.Worker("flow.yaml")
	w.Worker("flow.yaml")
	held := awaitHeld(w, 1)
	require.Len(t, held.Fragments.Fragments, 5)
	drop("late", pieces[:1])
	awaitDelivered(w, first)

	drop("y", append(alike(second), pieces[3]))
	w.Await("the pieces are found ambiguous", func() bool {
		acks := w.Starter(0, "list", "--status", "held", "--json").Acks()
		if len(acks) == 1 {
			held = acks[0]
		}
		return held.Fragments.Cause == "ambiguous"
	})
	operator := w.With("UNRELATED", "1")
	delete(operator.Env, "PARTNER")
	require.Equal(t, ack.Complete, operator.Ack(0, "release", held.Document, "--order", "ya,yb,yc,yd").Status)
	awaitDelivered(w, first, second)
	require.Empty(t, w.Starter(0, "list", "--status", "held", "--json").Acks(), "the redelivered piece is no leftover")
}

func TestRemoteSourcesOnAnS3Store(t *testing.T) {
	t.Parallel()
	bucket := servers.StartSeaweedFS(t)
	doc := batch(t, 2000, 1)
	// inBucket is a world whose store is a folder of the bucket.
	inBucket := func(t *testing.T, folder string) *world.World {
		t.Parallel()
		w := world.New(t)
		for _, variable := range append(bucket.Environment(), "TRANCHE_STORE=s3://"+servers.Bucket+"/"+folder) {
			name, value, _ := strings.Cut(variable, "=")
			w.Env[name] = value
		}
		return w
	}
	t.Run("sftp", func(t *testing.T) {
		w := inBucket(t, "sftp-store")
		from := servers.StartOpenSSH(t).Settings(w.Path("inbox"))
		writeFlow(w, fmt.Sprintf("{sftp: {url: '%s', key_file: '%s', known_hosts: '%s'}, every: 100ms, settle: 100ms, fragments: {quiet: 500ms}}",
			from.URL, from.KeyFile, from.KnownHosts))
		writePieces(w, "inbox/x", alike(doc))
		w.Worker("flow.yaml")
		held := awaitHeld(w, 1)
		require.Equal(t, "ambiguous", held.Fragments.Cause)
		require.Equal(t, ack.Complete, w.Ack(0, "release", held.Document, "--order", "xa,xb,xc,xd").Status)
		awaitDelivered(w, doc)
	})
	t.Run("s3", func(t *testing.T) {
		w := inBucket(t, "s3-store")
		writeFlow(w, "{s3: 's3://"+servers.Bucket+"/inbox', fragments: {quiet: 100ms, ascending: StatementHeader/StatementID}}")
		put := func(first int, pieces []string) {
			for i, piece := range pieces {
				_, err := bucket.Client.PutObject(t.Context(), &s3.PutObjectInput{
					Bucket: new(servers.Bucket), Key: new("inbox/x" + string(rune('a'+first+i))), Body: strings.NewReader(piece),
				})
				require.NoError(t, err)
			}
		}
		pieces := shred(doc, 6)
		put(1, pieces[1:])
		require.Len(t, w.Ack(3, "run", "flow.yaml").Fragments.Fragments, 5)
		put(0, pieces[:1])
		require.Equal(t, ack.Complete, w.Ack(0, "run", "flow.yaml").Status)
		awaitDelivered(w, doc)
	})
}

func TestOnePollWaitsForSilence(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	doc := batch(t, 5, 1)
	writeFlow(w, "{dir: inbox, settle: 100ms, fragments: {quiet: 100ms}}")
	for i, piece := range alike(doc) {
		w.Write(fmt.Sprintf("inbox/batch-%dof4.xml", i+1), piece)
	}
	require.Equal(t, "batch.xml", w.Ack(0, "run", "flow.yaml").Name)
	awaitDelivered(w, doc)
}

func TestIntakeAndBoundedHistory(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	address := fmt.Sprintf("127.0.0.1:%d", servers.FreePort(t))
	writeFlow(w, "{http: {listen: '"+address+"'}, fragments: {quiet: 1h}}")
	worker := w.Worker("flow.yaml")
	post := func(body string, headers map[string]string) string {
		request, err := http.NewRequest(http.MethodPost, "http://"+address+"/", strings.NewReader(body))
		require.NoError(t, err)
		for name, value := range headers {
			request.Header.Set(name, value)
		}
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer func() { _ = response.Body.Close() }()
		answer, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.Equal(t, http.StatusAccepted, response.StatusCode)
		return string(answer)
	}
	whole := batch(t, 5, 1)
	cut := batch(t, 5, 2)
	for i, piece := range slices.Backward(alike(cut)) {
		require.JSONEq(t, `{"piece": true}`, post(piece, map[string]string{"X-Group": "g", "X-Sequence": fmt.Sprint(i), "X-Last": fmt.Sprint(i == 3)}))
	}
	require.Contains(t, post(whole, nil), `"document"`)
	awaitDelivered(w, whole)

	// A changed flow cuts the hour short.
	writeFlow(w, "{http: {listen: '"+address+"'}, fragments: {quiet: 100ms}}")
	worker.AwaitStderr("the flow has changed")
	awaitDelivered(w, whole, cut)
	temporal := w.Temporal()
	w.Await("the history begins anew", func() bool {
		for range 200 {
			require.NoError(t, temporal.SignalWorkflow(t.Context(), "collect-joined", "", "piece", nil))
		}
		return len(temporal.Workflows("WorkflowType = 'Collect' AND ExecutionStatus = 'ContinuedAsNew'")) > 0
	})
}
