package settle

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/process/metrics"
	"example.com/tranche/internal/store"
)

// Acknowledged is what the settler learns of an acknowledgement. Its routes are the outputs that take it.
type Acknowledged struct {
	Progress
	Revision int
}

// Acknowledge issues the next revision, unless the document is running or nothing has happened since the last.
func (s *Step) Acknowledge(ctx context.Context, d *document.Document) (Acknowledged, error) {
	status, err := d.LoadStatus(ctx)
	if err != nil {
		return Acknowledged{}, err
	}
	result := Acknowledged{Progress: progressOf(status), Revision: status.Ack}
	if result.Status == ack.Running {
		return result, nil
	}
	for _, output := range status.Plan.Notifications() {
		result.Routes = append(result.Routes, document.Route{Output: output, Title: status.Plan.Title(output)})
	}
	last, err := d.Issued(ctx, status.Ack)
	if err != nil {
		return result, err
	}
	next, err := inspect.Draft(ctx, d, status)
	if err != nil || next.Digest == last.Digest {
		return result, err
	}
	now := time.Now().UTC().Truncate(time.Millisecond)
	result.Revision++
	next.Revision = result.Revision
	next.Finished = &now
	if next.Status == ack.Held && !status.Held() {
		next.InDoubt = status.Unsent().InDoubt
	}
	// A person who has settled some of the doubts knows of the rest.
	fewerDoubts := next.InDoubt > 0 && next.InDoubt < last.InDoubt
	alert := needsAlert(d, status) && !fewerDoubts && !onlyCorrected(last, next)
	if err := status.Tolerate(s.writeNotifications(ctx, d, status, &next, alert)); err != nil {
		return result, err
	}
	if err := d.Issue(ctx, next); err != nil {
		return result, err
	}
	measure(last, next)
	d.Logger().Info("a document is "+next.Status, "flow", d.Flow, "document", d.ID, "revision", next.Revision,
		"sent", next.Sent, "skipped", next.Skipped, "invalid", next.Invalid, "failed", next.Failed)
	return result, nil
}

// writeNotifications stores the acknowledgement and the alert that go out for a revision, and adds them to it.
func (s *Step) writeNotifications(ctx context.Context, d *document.Document, status *document.Status, next *document.Issued, alert bool) error {
	if len(status.Plan.Notifications()) == 0 {
		return nil
	}
	f, err := s.Flows.At(ctx, d, status.Flow)
	if err != nil {
		return err
	}
	next.Notifications = map[string]document.Notification{}
	if f.Acknowledge != nil {
		format := f.Acknowledge.Format
		write := func(w io.Writer) error { return s.Inspect.Write(ctx, d, w, &next.Acknowledgement, format) }
		if err := addNotification(ctx, d, next, ledger.Acknowledge, format, write); err != nil {
			return err
		}
	}
	if f.Alert == nil || !alert {
		return nil
	}
	return addNotification(ctx, d, next, ledger.Alert, "text", func(w io.Writer) error {
		advice := cmp.Or(next.Advice(), "To send what failed: starter replay "+d.ID)
		if _, err := fmt.Fprintf(w, "%s\n\n", advice); err != nil {
			return err
		}
		return next.WriteBrief(w)
	})
}

func addNotification(ctx context.Context, d *document.Document, next *document.Issued, kind, format string, write func(io.Writer) error) error {
	name := d.RecordName(fmt.Sprintf("%s/%s.%d.%s", document.NotificationsFolder, kind, next.Revision, next.Digest))
	next.Notifications[kind] = document.Notification{
		Object:  name,
		Format:  format,
		Status:  next.Status,
		Subject: ack.Plain(fmt.Sprintf("%s: %s is %s (%s)", d.Flow, d.Name, next.Status, ack.Describe(next.Counts))),
	}
	return store.FirstWins(store.Write(ctx, d.Store(), name, write))
}

// needsAlert reports whether a document has trouble that the flow's alert has not just heard of.
func needsAlert(d *document.Document, status *document.Status) bool {
	switch {
	case status.Ending != ledger.NotEnded:
		return false
	case status.Phase() == ack.Complete:
		return status.Unsent().Failed > 0
	case status.Phase() == ack.Partial && d.Polled != nil:
		known := d.Polled.Known
		return status.Invalid > 0 && !known.Invalid || status.Failed > 0 && !known.Failed
	default:
		return true
	}
}

// onlyCorrected reports whether a partial document has changed only by invalid transactions that now count as skipped.
// Whoever corrects them one by one knows of the rest.
func onlyCorrected(last, next document.Issued) bool {
	closed := last.Invalid - next.Invalid
	return last.Status == ack.Partial && next.Status == ack.Partial && closed > 0 && next.Skipped-last.Skipped == closed
}

// measure counts what a revision of the acknowledgement adds to the last.
func measure(last, next document.Issued) {
	metrics.Acknowledged.WithLabelValues(next.Flow, next.Status).Inc()
	for outcome, more := range map[string]int64{
		"sent":    next.Sent - last.Sent,
		"skipped": next.Skipped - last.Skipped,
		"invalid": next.Invalid - last.Invalid,
		"failed":  next.Failed - last.Failed,
	} {
		metrics.Transactions.WithLabelValues(next.Flow, outcome).Add(float64(max(more, 0)))
	}
}
