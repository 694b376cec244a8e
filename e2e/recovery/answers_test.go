package recovery_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/testkit/world"
)

func TestAFlowThatIsCorrectedAfterA303BooksNothingUnderASecondKey(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	target := w.Target("URL")
	target.Always(world.Reply{Status: 303})
	const flow = "name: f\nread: {transaction: /all/tx}\ntargets: {web: {http: {url: '${URL}/'%s}, format: json}}"
	w.Write("flow.yaml", fmt.Sprintf(flow, ""))
	w.Write("corrected.yaml", fmt.Sprintf(flow, ", success: [303]"))
	unclear := w.Ack(3, "run", "flow.yaml", w.Write("a.xml", "<all><tx><n>1</n></tx></all>"))
	require.Equal(t, "held", unclear.Status)
	require.Contains(t, w.Starter(0, "decide", unclear.Document).Stdout(), "list it in http.success")

	require.Equal(t, "held", w.Ack(3, "replay", unclear.Document, "--flow", "corrected.yaml").Status)
	require.Len(t, target.Requests(), 1, "only a person ends a doubt")
	require.Equal(t, ledger.Counts{Sent: 1}, w.Ack(0, "decide", unclear.Document, "--not-sent").Counts)
	requests := target.Requests()
	require.Len(t, requests, 2)
	require.Equal(t, requests[0].Key, requests[1].Key)
	require.Equal(t, requests[0].Body, requests[1].Body)
}

func TestATokenInAPathThatIsEchoedIsNowhere(t *testing.T) {
	t.Parallel()
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "cannot book at "+r.URL.Path, http.StatusUnprocessableEntity)
	}))
	defer receiver.Close()
	w := world.New(t)
	w.Env["URL"] = receiver.URL
	w.Env["TOKEN"] = "hunter"
	w.Write("flow.yaml", `name: f
read: {transaction: /all/tx, key: k}
targets:
  inline: {http: {url: "${URL}/in/hunt3r2x/{key}"}, format: json}
  variable: {http: {url: "${URL}/in/${TOKEN}/{key}"}, format: json}
acknowledge: {dir: acks}
alert: {dir: alerts}`)
	run := w.Starter(3, "run", "flow.yaml", w.Write("a.xml", "<all><tx><k>4711</k></tx></all>"), "--json")
	require.NotContains(t, run.Stderr(), "hunt")
	for _, shown := range []string{run.Stdout(), w.Starter(0, "trace", "4711").Stdout(), w.Only("acks"), w.Only("alerts")} {
		require.Contains(t, shown, "cannot book at")
		require.NotContains(t, shown, "hunt")
	}
	for name, content := range w.Files("data") {
		require.NotRegexp(t, "hunter|hunt3r2x", content, name)
	}
}
