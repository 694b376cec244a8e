package replay

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/gate"
	"example.com/tranche/internal/step/split"
)

// ErrStartOver says that a corrected flow needs the document submitted anew, which is safe because nothing was sent.
var ErrStartOver = errors.New("the corrected flow needs a new document")

// Correct makes a flow the one that the document's replays run under.
func (s *Step) Correct(ctx context.Context, d *document.Document, f *flows.Flow) error {
	status, err := d.LoadStatus(ctx)
	if err != nil {
		return err
	}
	current, err := d.RevisionAt(ctx, status.Flow)
	if err != nil || current.Hash == f.Revision.Hash {
		return err
	}
	if err := RequireSameName(d, f); err != nil {
		return err
	}
	if status.Ending == ledger.Superseded {
		return nil // Nothing will be mapped again, and starting over would make an old file the newest.
	}
	change := forbiddenChange(current, f.Revision)
	if !status.Tried() && (change != "" || status.Held() || status.Refused) {
		return ErrStartOver
	}
	if change != "" {
		return f.At.Errorf("messages have gone out under the old flow, so a corrected one may not change %s", change)
	}
	if err := refuseNewHolds(ctx, d, status, f); err != nil {
		return fmt.Errorf("under the corrected flow: %w", err)
	}
	if err := errors.Join(input.FindRepeats(ctx, d, f), s.Flows.Save(ctx, f)); err != nil {
		return err
	}
	err = d.AddRevision(ctx, status.State, f.Revision)
	if errors.Is(err, fs.ErrExist) {
		return errors.New("another replay has just corrected the flow; try again")
	}
	return err
}

// RequireSameName fails unless a corrected flow has the name of the document's own.
func RequireSameName(d *document.Document, f *flows.Flow) error {
	if f.Name != d.Flow {
		return f.At.Errorf("this flow is named %s, but the document belongs to %s", f.Name, d.Flow)
	}
	return nil
}

// refuseNewHolds fails if a corrected flow finds something in the input that would have held the document. What the
// document was released with stands.
func refuseNewHolds(ctx context.Context, d *document.Document, status *document.Status, f *flows.Flow) error {
	summary, err := split.Examine(ctx, d, f, nil)
	if err != nil {
		return err
	}
	added := slices.DeleteFunc(summary.Doubts, func(doubt string) bool {
		return slices.ContainsFunc(status.Doubts, func(old string) bool { return withoutPosition(old) == withoutPosition(doubt) })
	})
	if len(added) > 0 {
		return errors.New(strings.Join(added, "; "))
	}
	if status.Released(document.HoldEmptyTotal.Once()) {
		return nil
	}
	reason, err := gate.EmptyTotals(ctx, d, f)
	if err != nil || reason == "" {
		return err
	}
	return errors.New(reason)
}

var positionInFlow = regexp.MustCompile(`^.*?:\d+: `)

// withoutPosition drops the file and line that a doubt about a flow's path begins with, as a correction may move it.
func withoutPosition(doubt string) string { return positionInFlow.ReplaceAllString(doubt, "") }

func forbiddenChange(old, corrected document.Revision) string {
	switch {
	case old.Splitting != corrected.Splitting:
		return "how the document is split: read.format, encoding, transaction, key, namespaces or parts, or reconcile.key or deletes"
	case !slices.EqualFunc(old.Plan.Targets, corrected.Plan.Targets, func(a, b ledger.TargetPlan) bool { return a.Name == b.Name }):
		return "the names of the targets"
	case !slices.EqualFunc(old.Plan.Targets, corrected.Plan.Targets, func(a, b ledger.TargetPlan) bool { return a.Per == b.Per && a.Max == b.Max }):
		return "a target's per or max"
	default:
		return ""
	}
}
