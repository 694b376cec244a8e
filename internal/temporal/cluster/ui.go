package cluster

import (
	"net/url"
	"os"
	"strings"

	"example.com/tranche/internal/temporal/embedded"
)

// UI is Temporal's web UI.
type UI struct {
	// URL is its address, or "" if that is not known. TRANCHE_UI_URL gives an external cluster's.
	URL string
	// Down means that no process hosts the embedded server, so that no work is being done. URL is then the usual one.
	Down bool

	namespace string
	// login is the query that logs a browser in. It is empty while no server runs, since another user's program may
	// then have the port.
	login string
}

// UI returns the web UI as it is at the moment.
func (c *Cluster) UI() UI {
	if c.Embedded {
		return embeddedUI(c.local.dataDir, *c.local.address.Load())
	}
	return externalUI(c.Namespace)
}

// FindUI returns the web UI without connecting or hosting.
func FindUI(dataDir string) UI {
	settings, err := loadSettings(dataDir)
	if err != nil {
		return UI{}
	}
	if settings.HostPort != "" {
		return externalUI(settings.Namespace)
	}
	address, running := embedded.Find(dataDir)
	if !running {
		return UI{URL: "http://" + embedded.UsualUI, Down: true, namespace: embedded.Namespace}
	}
	return embeddedUI(dataDir, address)
}

func embeddedUI(dataDir string, address embedded.Address) UI {
	ui := UI{URL: "http://" + address.UI, namespace: embedded.Namespace}
	if key, err := embedded.ReadKey(dataDir); err == nil {
		ui.login = "?" + embedded.TokenParameter + "=" + key.Token
	}
	return ui
}

func externalUI(namespace string) UI {
	return UI{URL: strings.TrimRight(os.Getenv("TRANCHE_UI_URL"), "/"), namespace: namespace}
}

// Home is the first page. It logs in whoever opens it, so it is for the owner's own terminal.
func (ui UI) Home() string { return ui.URL + "/" + ui.login }

// Link is SharedLink for the owner's own terminal: it logs in whoever opens it.
func (ui UI) Link(workflowID string) string { return ui.SharedLink(workflowID) + ui.login }

// SharedLink is a workflow's page, or "" if the address is not known. It holds no secret, so others may see it.
func (ui UI) SharedLink(workflowID string) string {
	if ui.URL == "" {
		return ""
	}
	return ui.URL + "/namespaces/" + url.PathEscape(ui.namespace) + "/workflows/" + url.PathEscape(workflowID)
}
