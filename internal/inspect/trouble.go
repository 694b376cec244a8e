package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"time"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/delivery"
)

// Trouble is why a document needs a person. It is zero if it needs none.
type Trouble struct {
	// State is held, paused, partial, refused or undelivered.
	State  string
	Reason string
	Advice string
}

// TroubleOf finds out whether a document needs a person. One that is cancelled or has been replaced does not.
func TroubleOf(ctx context.Context, d *document.Document, status *document.Status) (Trouble, error) {
	phase := status.Phase()
	if status.Ending != ledger.NotEnded || phase == ack.Running && !status.Paused {
		return Trouble{}, nil
	}
	if phase == ack.Running {
		return pauseTrouble(ctx, d)
	}
	if phase == ack.Refused {
		resubmitted, err := d.IsResubmitted(ctx)
		if err != nil || resubmitted {
			return Trouble{}, err
		}
	}
	reason, err := Gist(ctx, d, status)
	if err != nil {
		return Trouble{}, err
	}
	if phase != ack.Complete {
		draft, err := Draft(ctx, d, status)
		return Trouble{State: phase, Reason: reason, Advice: draft.Advice()}, err
	}
	if reason == "" {
		return Trouble{}, nil
	}
	return Trouble{State: "undelivered", Reason: reason, Advice: "To send what failed: starter replay " + d.ID}, nil
}

// pauseTrouble names the time, so that a person who takes one pause off the list does not hide the next.
func pauseTrouble(ctx context.Context, d *document.Document) (Trouble, error) {
	since, err := d.PausedAt(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return Trouble{}, nil // It has just been resumed.
	}
	reason := "nothing is sent until it is resumed (since " + since.UTC().Format(time.RFC3339) + ")"
	return Trouble{State: "paused", Reason: reason, Advice: "To go on: starter resume " + d.ID}, err
}

// Gist is Reason without values and replies. It also covers the transactions and messages that have failed.
func Gist(ctx context.Context, d *document.Document, status *document.Status) (string, error) {
	phase := status.Phase()
	switch {
	case phase == ack.Refused:
		return refusalGist(ctx, d, status.State)
	case phase == ack.Held && status.Held():
		return HoldGist(ctx, d, status.Hold)
	case status.Ending != ledger.NotEnded || status.Paused && phase == ack.Running:
		return Reason(ctx, d, status)
	case phase == ack.Running:
		return retryGist(status), nil
	}
	var all []string
	if phase == ack.Held {
		all = append(all, fmt.Sprintf("%d messages are in doubt.", status.Unsent().InDoubt))
	}
	failures, err := Failures(ctx, d, status, maxCauseTransactions)
	if err != nil {
		return "", err
	}
	if failures != nil {
		all = append(all, sentences(failures, status.Invalid+status.Failed))
	}
	return strings.Join(append(all, failedOfWhole(status)...), " "), nil
}

// failedOfWhole describes the batches and the notifications that have failed.
func failedOfWhole(status *document.Status) (all []string) {
	for _, output := range status.Plan.Outputs() {
		unsent := status.Outputs[output]
		if status.Plan.Batched(output) && unsent.Failed > 0 {
			all = append(all, fmt.Sprintf("Batches failed at %s: %d.", describeOutput(status.Plan, output, unsent.Detail), unsent.Failed))
		}
	}
	for _, output := range status.Plan.Notifications() {
		state := status.Fold.Whole.Delivery(output, ledger.Address{Number: int64(status.Ack)})
		if state.Outcome() == ledger.Failed {
			all = append(all, "The message failed at "+describeOutput(status.Plan, output, state.Detail)+".")
		}
	}
	return all
}

func retryGist(status *document.Status) string {
	var waits []string
	for _, output := range status.Plan.Outputs() {
		unsent := status.Outputs[output]
		if unsent.Retrying != "" {
			waits = append(waits, "retrying "+describeOutput(status.Plan, output, unsent.Retrying))
		}
	}
	return strings.Join(waits, "; ")
}

func refusalGist(ctx context.Context, d *document.Document, state document.State) (string, error) {
	reason, err := d.RefusalReason(ctx)
	if err != nil {
		return "", err
	}
	gist, err := d.RefusalGist(ctx, state)
	if firstLine.MatchString(gist) {
		return ack.Plain(gist), err
	}
	return ack.Plain(cmp.Or(gist, "the input cannot be read") + placeIn(reason)), err
}

// HoldGist gives the code of a hold, what that means, and the place that its reason names.
func HoldGist(ctx context.Context, d *document.Document, cause document.Cause) (string, error) {
	reason, err := d.HoldReason(ctx, cause)
	if err != nil {
		return "", err
	}
	var meaning string
	switch cause.Kind {
	case document.HoldDoubt:
		meaning = "the input can be read in two ways" + placeIn(reason)
	case document.HoldMismatch:
		meaning = "a stated count or total is not met" + placeIn(reason)
	case document.HoldEmptyTotal:
		meaning = "a total adds up a path that the input lacks" + placeIn(reason)
	case document.HoldIdentity:
		meaning = "the sender's id is already that of a document with other content"
	case document.HoldUnmatched:
		meaning = "it is said or seen to be a correction, but a transaction has no clear original"
	case document.HoldDouble:
		meaning = "it corrects a transaction that has gone out or still may, so a release could deliver that twice"
	case document.HoldRestored:
		meaning = ack.Restored
	case document.HoldFault:
		step, _, _ := strings.Cut(reason, ":")
		meaning = step
	default:
		meaning = cmp.Or(onlyCounts.FindString(reason), delivery.Gist(reason), "starter status says more")
	}
	return ack.Plain(string(cause.Kind) + ", " + meaning), nil
}

var (
	firstLine = regexp.MustCompile(`\bline \d+`)
	firstPath = regexp.MustCompile(`(?:^|\s)((?:/|[\pL@][\pL\pN_.-]*/)[\pL@*][\pL\pN_./@*-]*)(?:[\s,;\[]|$)`)
	// onlyCounts matches the reason of a limit such as max_invalid or max_deletes.
	onlyCounts = regexp.MustCompile(`^[a-z ]*\d+ of [a-z\d ]+, and max_[a-z]+ is [\d.%]+$`)
)

// placeIn returns the first path and the first line that a reason names outside its quotes.
func placeIn(reason string) (place string) {
	reason = problem.WithoutQuotes(reason)
	path := firstPath.FindStringSubmatch(reason)
	if path != nil {
		place = " at " + path[1]
	}
	line := firstLine.FindString(reason)
	if line != "" {
		place += ", " + line
	}
	return place
}
