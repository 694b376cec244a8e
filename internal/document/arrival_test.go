package document

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/ledger"
)

func flowWith(t *testing.T, e *Engine, path, target string) *Flow {
	text := "name: feed\nread: {transaction: /a/t}\ntargets:\n  out:\n    format: json\n" + target
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	f, err := e.OpenFlow(path, ToRun)
	require.NoError(t, err)
	return f
}

func TestALongUploadTakesItsTurnAfterOneThatOvertookIt(t *testing.T) {
	e := engineOn(t, newStore(t))
	f := flowWith(t, e, filepath.Join(t.TempDir(), "flow.yaml"), fmt.Sprintf("    ordered: true\n    dir: %q\n", t.TempDir()))
	upload, sender := io.Pipe()
	stored := make(chan *Document)
	go func() {
		d, _, _ := e.Submit(t.Context(), Submission{Flow: f, Name: "long.xml", Content: upload})
		stored <- d
	}()
	_, err := io.WriteString(sender, "<a><t>1</t>")
	require.NoError(t, err)
	short, _, err := e.Submit(t.Context(), Submission{Flow: f, Name: "short.xml", Content: strings.NewReader("<a><t>2</t></a>")})
	require.NoError(t, err)
	_, err = io.WriteString(sender, "</a>")
	require.NoError(t, errors.Join(err, sender.Close()))
	long := <-stored

	require.NoError(t, short.awaitTurn(t.Context()))
	require.ErrorContains(t, long.awaitTurn(t.Context()), "waiting for "+short.ID)
}

func TestASubmissionThatIsUndoneLeavesNothing(t *testing.T) {
	e := engineOn(t, newStore(t))
	refuse := func(context.Context) error { return errors.New("no") }
	_, _, err := e.Submit(t.Context(), Submission{Flow: flowNamed(t, e, "feed"), Content: strings.NewReader("<a/>"), Stored: refuse})
	require.Error(t, err)
	for _, folder := range []string{"documents", "payloads"} {
		left, err := e.Store.List(t.Context(), folder)
		require.NoError(t, err)
		require.Empty(t, left)
	}
}

func TestAPasswordThatChangesInTheFlowFileIsUsed(t *testing.T) {
	passwords := make(chan string, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		passwords <- password
	}))
	defer receiver.Close()
	e := engineOn(t, newStore(t))
	path := filepath.Join(t.TempDir(), "flow.yaml")
	const target = "    http: {url: %q, basic: {username: me, password: %s}}\n"
	old := flowWith(t, e, path, fmt.Sprintf(target, receiver.URL, "old-secret"))
	d, _, err := e.Submit(t.Context(), Submission{Flow: old, Content: strings.NewReader("<a><t>1</t></a>")})
	require.NoError(t, err)
	require.NoError(t, d.Split(t.Context(), nil))

	flowWith(t, e, path, fmt.Sprintf(target, receiver.URL, "new-secret"))
	require.NoError(t, d.EachUnit(t.Context(), func(unit pipeline.Unit) error {
		return errors.Join(d.Publish(t.Context(), unit, "run"), d.Send(t.Context(), unit, ledger.Output{Kind: ledger.Target}))
	}))
	require.Equal(t, "new-secret", <-passwords)

	old.used = old.used.Add(-2 * idleFlow)
	e.forgetIdleFlows()
	require.Len(t, e.flows, 1)
}

func TestAFlowWhoseFileHasChangedIsForgotten(t *testing.T) {
	e := engineOn(t, newStore(t))
	path := filepath.Join(t.TempDir(), "flow.yaml")
	old := flowWith(t, e, path, "    dir: here\n")
	e.Retire(old)
	require.False(t, old.used.IsZero())
	old.used = old.used.Add(-2 * idleFlow)
	flowWith(t, e, path, "    dir: there\n")
	require.Len(t, e.flows, 1)
}
