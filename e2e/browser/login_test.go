package browser_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/browser"
	"example.com/tranche/internal/testkit/world"
)

func TestAnotherLocalServerDoesNotGetTheLogin(t *testing.T) {
	w := world.New(t)
	w.Worker()
	link, err := url.Parse(strings.TrimSpace(w.Starter(0, "ui").Stdout()))
	require.NoError(t, err)
	neighbour := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, "headers: ", r.Header)
	}))
	defer neighbour.Close()

	page := browser.Open(t)
	page.MustNavigate(link.String())
	page.MustElementR("h1", "Workflow")
	page.MustNavigate(neighbour.URL)
	seen := page.MustElementR("body", "headers: ").MustText() + page.MustEval(`() => document.cookie + JSON.stringify(localStorage)`).Str()
	require.NotContains(t, seen, link.Query().Get("token"))

	page.MustNavigate("http://" + link.Host)
	page.MustElementR("h1", "Workflow")
}
