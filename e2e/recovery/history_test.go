package recovery_test

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/protobuf/encoding/protojson"

	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/sample"
	"example.com/tranche/internal/testkit/world"
	"example.com/tranche/workflows"
)

var record = flag.String("record", "", "add the histories of this release to testdata/histories, under this `name`")

func replay(t *testing.T, id string, events *history.History) {
	replayer := worker.NewWorkflowReplayer()
	for _, w := range []any{workflows.Document, workflows.Transaction, workflows.Pack, workflows.Settle, workflows.Poll, workflows.Collect, workflows.CleanUp, workflows.NeedsAttention} {
		replayer.RegisterWorkflow(w)
	}
	options := worker.ReplayWorkflowHistoryOptions{OriginalExecution: workflow.Execution{ID: id}}
	require.NoError(t, replayer.ReplayWorkflowHistoryWithOptions(log.NewStructuredLogger(slog.New(slog.DiscardHandler)), events, options), id)
}

// Workflows that are running when Tranche is upgraded must go on under the new code.
func TestRecordedHistoriesStillReplay(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob(testkit.Fixture("histories/*/*.json.gz"))
	require.NotEmpty(t, paths)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		text, err := gzip.NewReader(bytes.NewReader(data))
		require.NoError(t, err)
		events, err := client.HistoryFromJSON(text, client.HistoryJSONOptions{})
		require.NoError(t, err)
		replay(t, filepath.Base(path), events)
	}
}

func TestEveryKindOfHistoryReplays(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	everyKindOfWork(t, w)
	temporal := w.Temporal()
	kinds := map[string]bool{}
	types := map[string]bool{}
	for _, run := range temporal.Workflows("(WorkflowType != 'Transaction' OR Flow != 'many') AND ExecutionStatus != 'Terminated'") {
		events := temporal.History(run.Execution)
		kind := map[string]bool{run.Type.Name: true}
		for _, event := range events.Events {
			kind[event.EventType.String()+event.GetActivityTaskScheduledEventAttributes().GetActivityType().GetName()] = true
		}
		if kinds[fmt.Sprint(kind)] || len(events.Events) < 4 {
			continue
		}
		kinds[fmt.Sprint(kind)], types[run.Type.Name] = true, true
		replay(t, run.Execution.WorkflowId, events)
		if *record != "" {
			save(t, testkit.Fixture(fmt.Sprintf("histories/%s/%s-%d.json.gz", *record, run.Type.Name, len(kinds))), events)
		}
	}
	delete(types, "NeedsAttention") // It is removed again once its document has moved on.
	require.Len(t, types, 7)
}

func everyKindOfWork(t *testing.T, w *world.World) {
	w.Target("URL").Answer(func(r world.Request) world.Reply {
		return map[string]world.Reply{"/2": {Status: 400}, "/3": {Delay: 3 * time.Second}}[r.Path]
	})
	vendor := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { _, _ = out.Write([]byte("[]")) }))
	t.Cleanup(vendor.Close)
	w.Write("inbox/whole.xml", "<all><tx/></all>")
	w.Worker(w.Write("pieces.yaml", "name: pieces\nsource: {dir: inbox, every: 1s, settle: 1ms, fragments: {quiet: 1s}}\ntargets: {t: {dir: out}}"))
	temporal := w.Temporal()

	w.Statements("batch.xml", sample.Statements{Count: 4, Invalid: []int{4}})
	flow := w.StatementsFlow("held.yaml", `  expect: {max_invalid: 0}
targets: {web: {http: {url: "${URL}/{number}"}}, file: {dir: out, per: document}}
acknowledge: {dir: acks}`)
	document := w.Ack(3, "release", w.Ack(3, "run", flow, "batch.xml").Document).Document
	w.Ack(3, "replay", document)
	w.Ack(1, "run", flow, w.Write("broken.xml", "<a>"))

	w.Statements("long.xml", sample.Statements{Count: 1, Lines: 5000})
	w.Ack(0, "run", w.StatementsFlow("parts.yaml", "  parts: {line: StatementDetail, size: 500}\ntargets: {t: {dir: out, format: json}}"), "long.xml")
	w.Write("many.xml", "<all>"+strings.Repeat("<tx/>", 800)+"</all>")
	w.Write("many.yaml", "name: many\nread: {transaction: /all/tx}\ntargets: {t: {dir: out, per: document}}")
	w.Ack(0, "run", "many.yaml", "many.xml")
	w.Ack(0, "run", "many.yaml", "many.xml", "--again", "--fanout", "packed")
	w.Write("sync.yaml", "name: sync\nread: {format: csv, key: sku}\nmap: {sku: sku}\nreconcile: {http: {url: '"+vendor.URL+"'}, key: sku}\ntargets: {t: {dir: out}}")
	w.Ack(0, "run", "sync.yaml", w.Write("rows.csv", "sku,name\na,b\n"))

	schedules, err := temporal.ScheduleClient().List(t.Context(), client.ScheduleListOptions{})
	for err == nil && schedules.HasNext() {
		var entry *client.ScheduleListEntry
		entry, err = schedules.Next()
		if err == nil {
			err = temporal.ScheduleClient().GetHandle(t.Context(), entry.ID).Trigger(t.Context(), client.ScheduleTriggerOptions{})
		}
	}
	require.NoError(t, err)
	w.Await("a clean-up has run", func() bool {
		return len(temporal.Workflows("WorkflowType = 'CleanUp' AND ExecutionStatus = 'Completed'")) > 0
	})
}

var identity = regexp.MustCompile(`"(identity|name)":\s*"[^"]*[@:][^"]*"`)

// save leaves out what names the machine.
func save(t *testing.T, path string, events *history.History) {
	text, err := protojson.Marshal(events)
	require.NoError(t, err)
	var data bytes.Buffer
	zipper := gzip.NewWriter(&data)
	_, _ = zipper.Write(identity.ReplaceAll(text, []byte(`"$1":"worker"`)))
	require.NoError(t, zipper.Close())
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, data.Bytes(), 0o644))
}
