package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/sample"
	"example.com/tranche/internal/testkit/world"
)

// buildCustom builds a command of an example's own module, as its README says.
func buildCustom(t testing.TB, example, name, source string) string {
	// Beside the other commands, where an unchanged program is not linked again.
	program := filepath.Join(world.Bin(t), name)
	if os.Getenv("TRANCHE_TEST_BIN") != "" {
		program = filepath.Join(t.TempDir(), name)
	}
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, source)
	build.Dir = world.Example(example)
	out, err := build.CombinedOutput()
	require.NoError(t, err, string(out))
	return program
}

func TestACustomWorker(t *testing.T) {
	t.Parallel()
	custom := buildCustom(t, "custom-worker", "custom-worker", ".")
	w := world.New(t)
	flow := world.Example("custom-worker/flow.yaml")
	startCustom := func() *world.Process {
		p := w.Start(custom)
		p.AwaitStderr("the worker is ready")
		return p
	}
	w.Statements("batch.xml", sample.Statements{Count: 3})
	require.Contains(t, w.Starter(2, "run", flow, "batch.xml").Stderr(), "--detach")

	// The plain worker already serves a flow of this name, which has no mapper.
	plain := w.Worker()
	earlier := w.Write("earlier.yaml", "name: summaries\ntargets: {out: {dir: earlier}}")
	w.Ack(0, "resume", w.Ack(0, "run", "--detach", earlier, w.Write("earlier.xml", "<a/>")).Document)

	w.Write("batch.xml", `<StatementBatch>
<Statement><StatementHeader><StatementID>A</StatementID></StatementHeader>
  <StatementDetail><Description>Bolt</Description><Amount>0.10</Amount></StatementDetail>
  <StatementDetail><Description>Nut</Description><Amount>5</Amount></StatementDetail>
  <StatementDetail><Description>Bolt</Description><Amount>0.20</Amount></StatementDetail></Statement>
<Statement><StatementHeader><StatementID>B</StatementID></StatementHeader><StatementDetail/></Statement>
<Trailer><Count>3</Count></Trailer></StatementBatch>`)
	id := w.Ack(0, "run", "--detach", flow, "batch.xml").Document
	plain.AwaitStderr("cannot run in this worker")
	require.Contains(t, w.Starter(1, "resume", id).Stderr(), "no worker is running that has the Go mappers of flow summaries")
	require.Zero(t, w.Status(id).Actual, "nobody has split it")

	worker := startCustom()
	require.Equal(t, "held", w.Ack(3, "resume", id).Status)
	worker.Kill()
	worker = startCustom() // which has not yet heard of the flow
	a := w.Ack(3, "release", id)
	require.Contains(t, w.Only("out"), `<summary><item description="Bolt" lines="2">0.30</item><item description="Nut" lines="1">5.00</item></summary>`)
	require.Contains(t, a.Errors[0].Problems[0].Message, "line 1 has no amount")
	require.Contains(t, traces(w, "A")[0].Deliveries[0].Body, "0.30")

	worker.Kill()
	startCustom()
	require.Greater(t, w.Ack(3, "replay", id).Revision, a.Revision)
	w.Write("corrected.yaml", strings.Replace(readFile(t, flow), "summary: {go: summary}", "lines: {each: 'StatementDetail[Amount]', fields: {s: {go: summary}}}", 1))
	require.EqualValues(t, 2, w.Ack(0, "replay", id, "--flow", "corrected.yaml").Sent)
}

func TestADamagedDocumentHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	flow := w.Write("flow.yaml", plainFlow)
	damaged := w.Ack(0, "run", "--detach", flow, w.Write("a.xml", "<a/>")).Document
	// With either copy of its manifest left, the document would be mended.
	for name := range w.Files("data/store/identities") {
		w.Write("data/store/identities/"+name, "{")
	}
	w.Write("data/store/documents/"+damaged+"/manifest", "{")
	sound := w.Ack(0, "run", "--detach", flow, w.Write("b.xml", "<b/>")).Document
	require.NoError(t, os.RemoveAll(w.Path("data/temporal"))) // so that only a look at the store finds the other

	w.Worker().AwaitStderr(damaged)
	w.Await("the later document is complete", func() bool { return w.Status(sound).Status == "complete" })
	list := w.Starter(1, "list", "--json")
	require.Len(t, list.Acks(), 1)
	require.Contains(t, list.Stderr(), damaged+" cannot be read")
}

func TestAChangedFlowIsTakenOnceItsNewFileIsThere(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	worker := w.Worker(w.Write("flow.yaml", plainFlow))
	w.Write("flow.yaml", plainFlow+"\nlookups: {names: {file: names.csv, key: id, value: name}}")
	worker.AwaitStderr("the changed flow cannot be used")
	w.Write("names.csv", "id,name\n1,one\n")
	worker.AwaitStderr("the flow has changed")
	require.Equal(t, 1, strings.Count(worker.Stderr(), "cannot be used"))
}

func readFile(t testing.TB, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}
