package inspect

import (
	"context"
	"strings"

	"example.com/tranche/internal/document"
)

// waitReason says what a running document is retrying or waiting for.
func waitReason(ctx context.Context, d *document.Document, status *document.Status) (string, error) {
	stall, err := d.Stall(ctx)
	if err != nil {
		return "", err
	}
	var waits []string
	for _, output := range status.Plan.Outputs() {
		unsent := status.Outputs[output]
		title := status.Plan.Title(output)
		if unsent.Retrying != "" {
			waits = append(waits, "retrying "+title+": "+unsent.Retrying)
		}
		// The note of an outage is for a document whose messages have had no try, and may outlast them by a moment.
		if (unsent.Retrying != "" || unsent.Open == 0) && strings.HasPrefix(stall, document.WaitingFor+title+": ") {
			stall = ""
		}
	}
	if stall != "" {
		waits = append(waits, stall)
	}
	if len(waits) > 0 || !status.HasOrdered() {
		return strings.Join(waits, "; "), nil
	}
	ahead, _, err := d.Ahead(ctx)
	if err != nil || ahead == "" {
		return "", err
	}
	return document.WaitingFor + ahead + ", which arrived earlier", nil
}
