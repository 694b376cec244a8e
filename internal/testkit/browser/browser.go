// Package browser opens pages in headless Chromium.
package browser

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
)

// Open returns a blank page whose every wait is bounded. The browser can resolve no name, so it reaches only loopback.
func Open(t *testing.T) *rod.Page {
	t.Helper()
	start := launcher.New().Bin(testkit.Program(t, "chromium", "chromium-browser", "google-chrome")).
		Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1").
		Set("disable-gpu").Set("disable-quic").Set("disable-component-update").
		Set("force-prefers-reduced-motion") // Without a graphics card, an animation takes a whole core.
	url, err := start.Launch()
	require.NoError(t, err)
	t.Cleanup(func() {
		start.Kill()
		start.Cleanup()
	})
	page := rod.New().ControlURL(url).MustConnect().MustPage().MustSetViewport(1500, 950, 1, false)
	t.Cleanup(func() { Screenshot(t, page, "last") })
	return page.Timeout(10 * time.Minute) // This is for all of a test, which shares the machine with others.
}

// Screenshot saves a picture in the folder that TRANCHE_SCREENSHOTS names, if it names one.
func Screenshot(t *testing.T, page *rod.Page, name string) {
	t.Helper()
	dir := os.Getenv("TRANCHE_SCREENSHOTS")
	if dir != "" {
		picture, err := page.Screenshot(false, nil)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o644))
	}
}
