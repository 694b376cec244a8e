package workflows

import (
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"example.com/tranche/activities"
)

// DocumentInput names a stored document. The other fields carry its progress over continue-as-new.
type DocumentInput struct {
	activities.Ref
	// Shows is that of activities.DocumentStart.
	Shows *DocumentResult `json:",omitempty"`
	// Next is the first transaction without a child, or 0 before the document is admitted.
	Next int64 `json:",omitempty"`
	// Actual is the number of transactions that Split found.
	Actual int64 `json:",omitempty"`
	// Finished counts the transactions of the children that have finished.
	Finished activities.Counts `json:",omitzero"`
	// Window has the children that were still at work when the run before ended.
	Window []WindowPlace `json:",omitempty"`
}

// DocumentResult is the acknowledgement in brief. A later revision is the result of a further run.
type DocumentResult = activities.DocumentResult

// isFinal reports whether a document has been acknowledged as something other than held.
func isFinal(r DocumentResult) bool {
	return r.Status != "" && r.Status != running && r.Status != held
}

// Document takes one document from the store to its acknowledgement.
func Document(ctx workflow.Context, in DocumentInput) (DocumentResult, error) {
	d := &documentRun{DocumentInput: in}
	err := d.run(ctx)
	if temporal.IsCanceledError(err) {
		err = d.cancel(ctx)
	}
	if err != nil {
		return d.result, err
	}
	return d.result, d.verdict(ctx)
}

// documentRun is the state of one run of Document.
type documentRun struct {
	DocumentInput
	// result is what the settler last reported, and shown what the web UI has.
	result DocumentResult
	shown  DocumentResult
}

func (d *documentRun) run(ctx workflow.Context) error {
	if err := d.startOverIfReset(ctx); err != nil {
		return err
	}
	if d.Shows != nil {
		return d.follow(ctx)
	}
	if d.Next == 0 {
		if err := d.admit(ctx); err != nil {
			return err
		}
	}
	if err := d.fanOut(ctx); err != nil {
		return err
	}
	return d.awaitSettler(ctx)
}

// startOverIfReset forgets the progress of earlier runs after a reset. Temporal resets only as far back as the last
// continue-as-new, but whoever resets a Document means all of it.
func (d *documentRun) startOverIfReset(ctx workflow.Context) error {
	if d.Next == 0 && d.Shows == nil {
		return nil
	}
	var wasReset bool
	originalRun := workflow.GetInfo(ctx).OriginalRunID
	if err := localActivity(ctx, d.Ref, "Go on, or begin again", steps.WasReset, originalRun).Get(ctx, &wasReset); err != nil {
		return err
	}
	if wasReset {
		d.DocumentInput = DocumentInput{Ref: d.Ref}
	}
	return nil
}

// admit splits and checks the document, and waits for as long as that finds it held.
func (d *documentRun) admit(ctx workflow.Context) error {
	releases := workflow.GetSignalChannel(ctx, ReleaseSignal)
	for {
		// The checks read the store, and so see every release that has come before them.
		discard(releases)
		verdict, err := d.splitAndCheck(ctx)
		if err != nil {
			return err
		}
		d.Actual = verdict.Actual
		if verdict.Hold == "" {
			d.Next = 1
			return d.show(ctx, d.progress(running))
		}

		// The settler acknowledges the hold, and alerts.
		if err := d.handOver(ctx); err != nil {
			return err
		}
		hold := d.progress(held)
		hold.Reason = verdict.Reason
		if err := d.show(ctx, hold); err != nil {
			return err
		}
		if err := d.awaitShowing(ctx, releases); err != nil {
			return err
		}
	}
}

// splitAndCheck runs Split and then the checks that the flow asks for, until one of them holds the document.
func (d *documentRun) splitAndCheck(ctx workflow.Context) (activities.Verdict, error) {
	check := func(summary string, step any) (verdict activities.Verdict, err error) {
		err = activity(ctx, d.Ref, summary, step, d.Ref).Get(ctx, &verdict)
		return verdict, err
	}
	var verdict activities.Verdict
	err := documentActivity(ctx, d.Ref, "Read the whole document once, and check its counts", steps.Split, d.Ref).Get(ctx, &verdict)
	if err == nil && verdict.Hold == "" && verdict.Compare {
		verdict, err = check("Compare the file with the current records", steps.Compare)
	}
	if err == nil && verdict.Hold == "" && verdict.Screen {
		verdict, err = check("Count the invalid transactions before any send", steps.Screen)
	}
	return verdict, err
}

// handOver records that this run starts no more children for now, and starts or wakes the settler.
func (d *documentRun) handOver(ctx workflow.Context) error {
	return localActivity(ctx, d.Ref, "Wake the settler", steps.HandOver, d.Ref).Get(ctx, nil)
}

// awaitSettler leaves the barrier to the settler, and shows its counts until it has acknowledged the document.
func (d *documentRun) awaitSettler(ctx workflow.Context) error {
	discard(workflow.GetSignalChannel(ctx, settledSignal))
	if err := d.handOver(ctx); err != nil {
		return err
	}
	return d.showReports(ctx)
}

// follow is all that a run does which the settler has started in order to show a replay, or the end.
func (d *documentRun) follow(ctx workflow.Context) error {
	d.result = *d.Shows
	d.DocumentInput = DocumentInput{Ref: d.Ref, Next: d.result.Actual + 1, Actual: d.result.Actual}
	if err := d.show(ctx, d.result); err != nil {
		return err
	}
	return d.showReports(ctx)
}

func (d *documentRun) showReports(ctx workflow.Context) error {
	reports := workflow.GetSignalChannel(ctx, settledSignal)
	for !isFinal(d.result) {
		if historyIsLong(ctx) {
			return workflow.NewContinueAsNewError(ctx, Document, d.DocumentInput)
		}
		// Most documents end with the first report, and so pay for no label.
		await := d.awaitShowing
		if d.result.Status == "" {
			await = awaitSignal
		}
		if err := await(ctx, reports); err != nil {
			return err
		}
		// Only the latest report counts.
		for reports.Len() > 0 {
			d.result = DocumentResult{}
			reports.Receive(ctx, &d.result)
		}
		if err := d.show(ctx, d.result); err != nil {
			return err
		}
	}
	return nil
}

// cancel makes Temporal's own cancellation, as from the web UI, do what `starter cancel` does. It records the end in the
// store instead of cancelling the children, since they must still account for what they have in flight.
func (d *documentRun) cancel(ctx workflow.Context) error {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	if err := activity(ctx, d.Ref, "Send no more", steps.Cancel, d.Ref).Get(ctx, nil); err != nil {
		return err
	}
	d.result = DocumentResult{}
	return d.awaitSettler(ctx)
}

// progress returns the counts as far as this workflow knows them from its children.
func (d *documentRun) progress(status string) DocumentResult {
	counts := d.Finished
	counts.Pending += d.Actual - counts.Total()
	return DocumentResult{Status: status, Actual: d.Actual, Counts: counts}
}
