//go:build unix

package http_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	web "example.com/tranche/internal/connector/http"
	"example.com/tranche/internal/flow"
)

func TestATokenInTheURLIsMaskedWhenItIsEchoed(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusNotFound)
		_, _ = fmt.Fprintln(w, "no orders at", r.RequestURI, r.URL.Path, url.QueryEscape(r.URL.Path), strings.ReplaceAll(r.URL.Path, "/", `\/`))
	})
	environment := map[string]string{"BASE": server, "WORD": "hunt", "HOOK": server + "/orders/hunter", "ODD": "hunt er:2", "STEPS": "hunt^ö r+a/b"}
	for _, written := range []string{
		"${BASE}/in/hunt3r2x/{key}",
		"${BASE}/in/hunt3r2x{key}",
		"${BASE}/bot12:hunt3r2x/{key}",
		"${BASE}/in/${WORD}/{key}",
		"${BASE}/in/x-${ODD}/{key}",
		"${BASE}/in/${UNSET:-hunt3r2x}/{key}",
		"${BASE}/in/${STEPS}/{key}",
		"${HOOK}/{key}",
		"${BASE}/{key}?t=hunter{key}",
	} {
		bundle := &flow.Bundle{Name: "f.yaml", Text: fmt.Sprintf("name: x\ntargets: {t: {http: {url: %q}}}", written)}
		f, err := flow.Load(bundle, func(name string) (string, bool) { return environment[name], environment[name] != "" })
		require.NoError(t, err)
		s, err := web.NewSender(web.Connector.Of(&f.Targets[0].Outlet), f.Targets[0].Timeout, 1)
		require.NoError(t, err)
		err = send(t, s, "4711")
		require.NoError(t, s.Close())
		require.ErrorContains(t, err, "no orders at /", written)
		require.ErrorContains(t, err, "4711", written)
		require.NotContains(t, err.Error(), "hunt", written)
	}
}
