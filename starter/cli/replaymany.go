package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"example.com/tranche/internal/command"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/service"
)

// notReplayed stands beside the statuses in the summary, for the documents that ended in an error.
const notReplayed = "with an error"

// arrival is a document that is chosen for a replay.
type arrival struct {
	id string
	at time.Time
}

// replayMany replays the named documents or all, oldest first, and prints a line for each as it ends.
func (r *replayer) replayMany(ctx context.Context, names []string) error {
	if err := r.openFlow(); err != nil {
		return err
	}
	report := &replayReport{console: r.console, counts: map[string]int{}}
	chosen := r.findNamed(ctx, names, report)
	if r.all {
		var err error
		chosen, err = r.findAll(ctx)
		if err != nil {
			return err
		}
	}
	slices.SortFunc(chosen, func(a, b arrival) int { return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.id, b.id)) })
	var ids []string
	for _, one := range chosen {
		ids = append(ids, one.id)
	}
	ids = slices.Compact(ids)
	if len(ids) > 0 {
		r.say("Documents to replay: %d.", len(ids))
	}
	err := r.ReplayMany(ctx, ids, r.options, report.add)
	report.summarise()
	if ctx.Err() != nil {
		return errors.New("interrupted, and nothing is lost. To go on, run the same command again")
	}
	return err
}

func (r *replayer) findNamed(ctx context.Context, names []string, report *replayReport) (found []arrival) {
	for _, name := range names {
		d, set, err := r.find(ctx, name)
		if set != nil {
			err = notYetADocument(set)
		}
		if err != nil {
			report.add(service.Replayed{Document: name, Err: err})
			continue
		}
		found = append(found, arrival{d.ID, d.Submitted})
	}
	return found
}

func (r *replayer) findAll(ctx context.Context) (found []arrival, err error) {
	ids, err := r.Engine.IDs(ctx)
	if err != nil {
		return nil, err
	}
	passedOver := map[string]int{}
	err = r.eachBrief(ctx, ids, &r.filter, func(d *document.Document, a *ack.Acknowledgement) error {
		wanted, err := r.wants(ctx, d, a)
		if wanted {
			found = append(found, arrival{d.ID, d.Submitted})
		} else if a.Status == ack.Held || a.Status == ack.Refused {
			passedOver[a.Status]++
		}
		return err
	})
	if len(passedOver) > 0 && r.filter.statuses == nil {
		r.say("Left alone: %s. --status takes those too.", describeStatuses(passedOver))
	}
	return found, err
}

// wants reports whether --all takes a document. A held or refused one is taken only if --status asks for it, because its
// sender may have sent a corrected file since. What an interrupted replay has left behind is taken, so that the same
// command finishes it.
func (r *replayer) wants(ctx context.Context, d *document.Document, a *ack.Acknowledgement) (bool, error) {
	statuses := r.filter.statuses
	if statuses == nil {
		statuses = []string{ack.Partial}
	}
	if slices.Contains(statuses, a.Status) {
		return true, nil
	}
	if a.Status != ack.Running && a.Status != ack.Cancelled {
		return false, nil
	}
	state, err := d.State(ctx)
	if err != nil {
		return false, err
	}
	if state.Ended() {
		if r.options.Flow == nil {
			return false, nil
		}
		return r.IsStartingOver(ctx, d, state)
	}
	last, err := d.Issued(ctx, state.Ack)
	return err == nil && slices.Contains(statuses, last.Status), err
}

// replayReport prints what has become of each document, and counts the documents by status.
type replayReport struct {
	*console
	counts map[string]int
}

func (r *replayReport) add(result service.Replayed) {
	if result.Err == nil {
		result.Err = r.printResult(result)
	}
	if result.Err == nil {
		r.counts[result.Acknowledgement.Status]++
		r.fail(command.ForStatus(result.Acknowledgement.Status))
		return
	}
	r.counts[notReplayed]++
	r.fail(command.Failure)
	if r.json {
		_ = json.NewEncoder(os.Stdout).Encode(map[string]string{"document": result.Document, "error": result.Err.Error()})
		return
	}
	fmt.Println(ack.Plain(fmt.Sprintf("%s  error     %v", result.Document, result.Err)))
}

func (r *replayReport) printResult(result service.Replayed) error {
	a := result.Acknowledgement
	if r.json {
		return a.Write(os.Stdout, "json")
	}
	remarks := []string{ack.Describe(a.Counts), a.Reason}
	if a.Document != result.Document {
		remarks = append(remarks, "started over as "+a.Document)
	}
	if result.Nothing {
		remarks = append(remarks, "nothing to replay")
	}
	remarks = slices.DeleteFunc(remarks, func(remark string) bool { return remark == "" })
	_, err := fmt.Println(ack.Plain(fmt.Sprintf("%s  %-8s  %s", result.Document, a.Status, strings.Join(remarks, "; "))))
	return err
}

func (r *replayReport) summarise() {
	summary := "Documents: " + describeStatuses(r.counts) + "."
	if len(r.counts) == 0 {
		summary = "No document was replayed."
	}
	if r.json {
		r.say("%s", summary)
		return
	}
	fmt.Println(summary)
}

func describeStatuses(counts map[string]int) string {
	var parts []string
	for _, status := range append(slices.Clone(ack.Statuses), notReplayed) {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	return strings.Join(parts, ", ")
}
