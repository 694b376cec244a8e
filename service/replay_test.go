package service

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/step/intake"
)

func TestAReplayThatIsInterruptedAfterItHasCancelledKeepsTheSuccessor(t *testing.T) {
	r := submitThree(t)
	replaying, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var armed atomic.Bool
	sender := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if armed.Swap(false) {
			interrupt()
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer sender.Close()
	open := func(read string) *flows.Flow {
		path := filepath.Join(t.TempDir(), "flow.yaml")
		text := "name: g\nread: " + read + "\ntargets: {files: {dir: '${OUT}/out'}}\nacknowledge: {http: {url: '" + sender.URL + "'}}"
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		f, err := r.service.Engine.Flows.Open(path, flows.ToRun)
		require.NoError(t, err)
		return f
	}
	submit := func(f *flows.Flow) (fresh bool) {
		var err error
		content := strings.NewReader("<b><n>2</n><t>1</t></b>")
		r.d, fresh, err = r.service.Engine.Intake.Submit(t.Context(), intake.Submission{Flow: f, Name: "b.xml", Content: content, Queue: FlowQueue(f)})
		require.NoError(t, err)
		require.NoError(t, r.service.Start(t.Context(), r.d))
		return fresh
	}
	submit(open("{transaction: /b/t, expect: {count: /b/n}}"))
	require.Equal(t, ack.Held, r.wait().Status)

	corrected := open("{transaction: /b/t}")
	armed.Store(true)
	_, err := r.service.Replay(replaying, r.d, ReplayOptions{Flow: corrected})
	require.Error(t, err)
	require.False(t, submit(corrected))
	require.Equal(t, ack.Complete, r.wait().Status)
	require.Len(t, r.files("out"), 1)
}
