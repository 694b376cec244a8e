package browser_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/sample"
	"example.com/tranche/internal/testkit/world"
)

func TestTheOwnersToolsGetInAndWhatOthersSeeHasNoToken(t *testing.T) {
	t.Parallel()
	temporal := testkit.Program(t, "temporal")
	w := world.New(t)
	w.Env["TRANCHE_DATA"] = w.Path("Zoë's $data")
	w.Env["TEMPORAL_CLI"] = temporal
	require.Contains(t, w.Starter(1, "env").Stderr(), "start worker")
	worker := w.Worker()
	w.Statements("batch.xml", sample.Statements{Count: 2})
	run := w.Starter(0, "run", world.Example("statements/flow.yaml"), "batch.xml", "--json")
	document := run.Ack().Document

	exports := w.Starter(0, "env").Stdout()
	described := w.Start("/bin/sh", "-c", exports+`"$TEMPORAL_CLI" workflow describe --workflow-id `+document).Wait(0)
	require.Contains(t, described.Stdout(), document)
	address, _, _ := strings.Cut(exports, "\n")
	w.Start("/bin/sh", "-c", address+`; "$TEMPORAL_CLI" workflow describe --command-timeout 5s --workflow-id `+document).Wait(1)

	home, err := url.Parse(strings.TrimSpace(w.Starter(0, "ui").Stdout()))
	require.NoError(t, err)
	token := home.Query().Get("token")
	require.Len(t, token, 32)
	require.Contains(t, run.Stderr(), token)
	for _, shared := range []string{
		worker.Stderr(),
		w.Starter(0, "status", document, "--html").Stdout(),
		w.Starter(0, "trace", sample.StatementKey(1), "--json").Stdout(),
	} {
		require.Contains(t, shared, home.Host)
		require.NotContains(t, shared, token)
	}
}
