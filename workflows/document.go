package workflows

import (
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

// Statuses that the workflows act on.
const (
	running = "running"
	held    = "held"
	refused = "refused"
)

// DocumentInput names a stored document. The other fields carry its progress over continue-as-new.
type DocumentInput struct {
	activities.Ref
	// Next is the first transaction without a child, or 0 before the document is split.
	Next   int64 `json:",omitempty"`
	Actual int64 `json:",omitempty"`
	// Finished counts the transactions of the children that have finished.
	Finished activities.Counts `json:",omitzero"`
}

// DocumentResult is the acknowledgement in brief. A later replay does not change it.
type DocumentResult struct {
	Status   string `json:"status"`
	Revision int    `json:"revision"`
	Actual   int64  `json:"actual"`
	activities.Counts
}

// Document takes one document from the store to its acknowledgement.
func Document(ctx workflow.Context, in DocumentInput) (DocumentResult, error) {
	d := &documentRun{DocumentInput: in}
	err := d.admit(ctx)
	if err == nil {
		err = d.fanOut(ctx)
	}
	if err == nil {
		err = d.settle(ctx)
	}
	if temporal.IsCanceledError(err) {
		err = d.cancel(ctx)
	}
	if err == nil && d.result.Status == refused {
		err = red("Refused", "nothing was sent; starter status "+d.Document+" says why", d.result.Counts)
	}
	return d.result, err
}

type documentRun struct {
	DocumentInput
	result DocumentResult
	shown  DocumentResult
}

// admit splits the document, and waits for as long as it is held.
func (d *documentRun) admit(ctx workflow.Context) error {
	releases := workflow.GetSignalChannel(ctx, ReleaseSignal)
	if d.Next != 0 {
		// A reset reaches back only to the last continue-as-new, but is meant for the whole document.
		var reset bool
		if err := quickly(ctx, d.Ref, "Go on, or begin again", steps.WasReset, workflow.GetInfo(ctx).OriginalRunID).Get(ctx, &reset); err != nil || !reset {
			return err
		}
		d.DocumentInput = DocumentInput{Ref: d.Ref}
	}
	for d.Next == 0 {
		drain(releases)
		var verdict activities.Verdict
		err := start(ctx, d.Ref, "Read the whole document once, and check its counts", steps.Split, d.Ref).Get(ctx, &verdict)
		if err == nil && verdict.Compare && verdict.Hold == "" {
			verdict = activities.Verdict{}
			err = start(ctx, d.Ref, "Compare the file with the current records", steps.Compare, d.Ref).Get(ctx, &verdict)
		}
		if err == nil && verdict.Screen && verdict.Hold == "" {
			err = start(ctx, d.Ref, "Count the invalid transactions before any send", steps.Screen, d.Ref).Get(ctx, &verdict)
		}
		d.Actual = verdict.Actual
		if err != nil {
			return err
		}
		if verdict.Hold == "" {
			d.Next = 1
			return d.show(ctx, d.progress(running))
		}
		if err := d.handOver(ctx); err != nil {
			return err
		}
		if err := d.show(ctx, d.progress(held)); err != nil {
			return err
		}
		if err := workflow.Await(ctx, func() bool { return releases.Len() > 0 }); err != nil {
			return err
		}
	}
	return nil
}

func (d *documentRun) handOver(ctx workflow.Context) error {
	return quickly(ctx, d.Ref, "Wake the settler", steps.HandOver, d.Ref).Get(ctx, nil)
}

// settle leaves the barrier to the settler, and shows its counts until it has acknowledged.
func (d *documentRun) settle(ctx workflow.Context) error {
	reports := workflow.GetSignalChannel(ctx, settledSignal)
	drain(reports)
	if err := d.handOver(ctx); err != nil {
		return err
	}
	for d.result.Status == "" || d.result.Status == running || d.result.Status == held {
		if workflow.GetInfo(ctx).GetContinueAsNewSuggested() {
			return workflow.NewContinueAsNewError(ctx, Document, d.DocumentInput)
		}
		if err := workflow.Await(ctx, func() bool { return reports.Len() > 0 }); err != nil {
			return err
		}
		for reports.ReceiveAsync(&d.result) {
		}
		if err := d.show(ctx, d.result); err != nil {
			return err
		}
	}
	return nil
}

// cancel makes Cancel in the web UI do what the command does.
func (d *documentRun) cancel(ctx workflow.Context) error {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	if err := start(ctx, d.Ref, "Send no more", steps.Cancel, d.Ref).Get(ctx, nil); err != nil {
		return err
	}
	return d.settle(ctx)
}

func (d *documentRun) progress(status string) DocumentResult {
	counts := d.Finished
	counts.Pending += d.Actual - counts.Total()
	return DocumentResult{Status: status, Actual: d.Actual, Counts: counts}
}

// show puts the counts where the web UI has them, with or without a worker.
func (d *documentRun) show(ctx workflow.Context, now DocumentResult) error {
	if now == d.shown {
		return nil
	}
	details := "**" + now.Status + "**: " + describe(now.Counts)
	if now.Status == held {
		details += "\n\n`starter status " + d.Document + "` says why, and how to let it go on."
	}
	workflow.SetCurrentDetails(ctx, details)
	if now.Status != d.shown.Status {
		if err := setOutcome(ctx, now.Status); err != nil {
			return err
		}
	}
	d.shown = now
	return workflow.UpsertMemo(ctx, map[string]any{"Transactions": now.Actual, "Counts": describe(now.Counts)})
}
