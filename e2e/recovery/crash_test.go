package recovery_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/sample"
	"example.com/tranche/internal/testkit/world"
)

func TestAKilledRunIsResumedByTheSameCommandOrByAWorker(t *testing.T) {
	for _, by := range []string{"run", "worker"} {
		t.Run(by, func(t *testing.T) {
			t.Parallel()
			w, target := web(t, 100, "    concurrency: 4\n    retry: {attempts: 1}\n")
			run, document := crawl(w, target, "each")
			run.Kill()
			target.Always(world.Reply{})
			if by == "worker" {
				w.Worker()
			} else {
				require.Equal(t, document, w.Ack(0, "run", "flow.yaml", "batch.xml").Document)
			}
			require.Equal(t, int64(100), awaitRevision(w, document, 1).Sent, "a crash uses up no attempt")
			require.LessOrEqual(t, len(target.Requests()), 104)
		})
	}
}

func TestACrashBeforeTheAcknowledgementSendsNothingAgain(t *testing.T) {
	t.Parallel()
	w, target := web(t, 10, "acknowledge: {http: {url: '${ACKS}'}, format: json}")
	acks := w.Target("ACKS")
	acks.Always(world.Reply{Delay: time.Hour})
	run := w.Start("starter", "run", "flow.yaml", "batch.xml")
	w.Await("the acknowledgement is on its way", func() bool { return len(acks.Requests()) == 1 })
	run.Kill()
	acks.Always(world.Reply{})
	require.Equal(t, 1, w.Ack(0, "run", "flow.yaml", "batch.xml").Revision)
	requireEachOnce(t, target, 10)
	require.Len(t, acks.Requests(), 2)
	require.Equal(t, []any{2, acks.Requests()[0].Body}, []any{acks.Requests()[1].Try, acks.Requests()[1].Body})
}

func TestACrashWhileWritingABatchGivesTheSameFile(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	expected := w.Statements("batch.xml", sample.Statements{Count: 150_000})
	run := w.Start("starter", "run", world.Example("statements/flow.yaml"), "batch.xml")
	for entries, _ := os.ReadDir(w.Path("out")); len(entries) == 0 && !run.Exited(); time.Sleep(time.Millisecond) {
		entries, _ = os.ReadDir(w.Path("out"))
	}
	run.Kill()
	w.Ack(0, "run", world.Example("statements/flow.yaml"), "batch.xml")
	require.True(t, expected == w.Only("out"))
}

func TestTheSameFileUnderANewNameIsADuplicate(t *testing.T) {
	t.Parallel()
	w, target := web(t, 3, "")
	first := w.Ack(0, "run", "flow.yaml", "batch.xml")
	run := w.Starter(0, "run", "flow.yaml", w.Write("copy.xml", w.Read("batch.xml")), "--json")
	require.Contains(t, run.Stderr(), "duplicate of "+first.Document)
	require.Equal(t, []any{first.Document, true}, []any{run.Ack().Document, run.Ack().Duplicate})
	require.Len(t, target.Requests(), 3)

	require.NotEqual(t, first.Document, w.Ack(0, "run", "flow.yaml", "copy.xml", "--again").Document)
	require.Len(t, target.Requests(), 6)
	require.Equal(t, 1, target.Requests()[5].Try, "the idempotency keys are new")
}

func TestTwoRunsUseTheirOwnEnvironmentsWhicheverExitsFirst(t *testing.T) {
	t.Parallel()
	w, slow := web(t, 40, "    concurrency: 1\n")
	host, _ := crawl(w, slow, "each")
	other := w.With("URL", "")
	target := other.Target("URL")
	target.Always(world.Reply{Delay: time.Second})
	other.Statements("other.xml", sample.Statements{Count: 50})
	guest := other.Start("starter", "run", "flow.yaml", "other.xml")
	w.Await("both are under way", func() bool { return len(target.Requests()) > 0 })
	slow.Always(world.Reply{})
	host.Wait(0)
	target.Always(world.Reply{})
	guest.Wait(0)
	requireEachOnce(t, slow, 40)
	requireEachOnce(t, target, 50)
}

func TestTheSameDocumentTwiceAtOnceIsSentOnce(t *testing.T) {
	t.Parallel()
	w, target := web(t, 30, "")
	first := w.Start("starter", "run", "flow.yaml", "batch.xml", "--json")
	second := w.Start("starter", "run", "flow.yaml", "batch.xml", "--json")
	require.Equal(t, first.Wait(0).Ack().Document, second.Wait(0).Ack().Document)
	requireEachOnce(t, target, 30)
}

func TestSecretsAndPayloadsStayWhereTheyBelong(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Target("URL").Answer(func(r world.Request) world.Reply {
		return world.Reply{Status: 400, Cut: strings.Contains(r.Body, "cut")}
	})
	w.Env["TOKEN"] = "s3cret-from-env"
	w.Write("a.xml", "<all><count>payload-count</count><tx><k>1</k><n>payload-bad</n></tx><tx><k>2</k><n>2</n><t>payload-cut</t></tx><tx><k>3</k><n>3</n><t>payload</t></tx></all>")
	w.Write("flow.yaml", `name: f
read: {transaction: /all/tx, key: k, expect: {count: /all/count}}
map: {n: {path: n, as: integer}, t: t}
targets:
  web:
    http: {url: "${URL}/?token=${TOKEN}", headers: {Authorization: Bearer s3cret-in-file}}
    retry: {attempts: 2, delay: 10ms}
acknowledge: {dir: acks}`)
	held := w.Starter(3, "run", "flow.yaml", "a.xml", "--json")
	released := w.Starter(3, "release", held.Ack().Document, "--json")
	refused := w.Starter(1, "run", "flow.yaml", w.Write("b.xml", "<all><payload-tag></all>"))
	require.Equal(t, int64(2), released.Ack().Failed)
	for _, p := range []*world.Process{held, released, refused} {
		require.NotContains(t, p.Stdout()+p.Stderr(), "s3cret")
	}
	for name, content := range w.Files(".") {
		require.False(t, name != "flow.yaml" && strings.Contains(content, "s3cret"), name)
		require.False(t, strings.HasPrefix(name, "data/temporal") && strings.Contains(content, "payload-"), name)
	}
	require.NoError(t, filepath.WalkDir(w.Path("data"), func(path string, entry fs.DirEntry, _ error) error {
		info, err := entry.Info()
		require.Zero(t, info.Mode().Perm()&0o077, path)
		return err
	}))
}
