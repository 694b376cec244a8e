package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/command"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/job/fragments/collect"
)

type list struct {
	*console
	flow         string
	statuses     []string
	since, until moment
}

func listCommand(c *console) *cobra.Command {
	l := &list{console: c}
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List documents, newest first",
		Example: "  starter list --status partial,held --since 24h\n  starter list --flow payments --since 2027-01-01 --until 2027-02-01",
		Args:    atMost(0),
		RunE:    l.with(l.run),
	}
	cmd.Flags().StringVar(&l.flow, "flow", "", "only the documents of the flow with this `name`")
	cmd.Flags().StringSliceVar(&l.statuses, "status", nil, "only these: "+strings.Join(ack.Statuses, ", "))
	cmd.Flags().Var(&l.since, "since", "only those submitted from this time on")
	cmd.Flags().Var(&l.until, "until", "only those submitted before this time")
	return l.jsonFlag(cmd)
}

func (l *list) run(ctx context.Context, _ []string) error {
	for _, status := range l.statuses {
		if !slices.Contains(ack.Statuses, status) {
			return command.UsageError(fmt.Sprintf("--status %s is not one of %s", status, strings.Join(ack.Statuses, ", ")))
		}
	}
	ids, err := l.Engine.IDs(ctx)
	if err != nil {
		return err
	}
	var found []*ack.Acknowledgement
	for _, id := range ids {
		a, err := l.brief(ctx, id)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			l.say("starter: %s cannot be read: %v", id, err)
			l.fail(command.Failure)
		case a != nil:
			found = append(found, a)
		}
	}
	sets, err := collect.Sets(ctx, l.Engine.Store)
	if err != nil {
		return err
	}
	for _, set := range sets {
		if l.wants(set.Flow, set.Began) {
			found = append(found, set.Acknowledgement())
		}
	}
	found = slices.DeleteFunc(found, func(a *ack.Acknowledgement) bool { return l.statuses != nil && !slices.Contains(l.statuses, a.Status) })
	slices.SortFunc(found, func(a, b *ack.Acknowledgement) int { return b.Started.Compare(a.Started) })
	if len(ids)+len(sets) == 0 {
		defer l.say("The store in %s has no documents yet. TRANCHE_DATA and TRANCHE_STORE choose another.", l.Location)
	}
	return l.write(found)
}

// brief returns a document's counts, or nil if it is not to be listed.
func (l *list) brief(ctx context.Context, id string) (*ack.Acknowledgement, error) {
	d, err := l.Engine.Document(ctx, id)
	if errors.Is(err, document.ErrUnknown) {
		return nil, nil // It is still being submitted.
	}
	if err != nil || !l.wants(d.Flow, d.Submitted) {
		return nil, err
	}
	a, err := inspect.Brief(ctx, d)
	if err != nil {
		return nil, err
	}
	a.Errors = nil
	return a, nil
}

func (l *list) wants(flow string, started time.Time) bool {
	return (l.flow == "" || flow == l.flow) && !started.Before(l.since.Time) && (l.until.IsZero() || started.Before(l.until.Time))
}

func (l *list) write(found []*ack.Acknowledgement) error {
	if l.json {
		encoder := json.NewEncoder(os.Stdout)
		for _, a := range found {
			if err := encoder.Encode(a); err != nil {
				return err
			}
		}
		return nil
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "DOCUMENT\tFLOW\tSTATUS\tSTARTED\tTRANSACTIONS\tOUTCOME\tNAME")
	for _, a := range found {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%s\t%s\n",
			a.Document, a.Flow, a.Status, a.Started.Local().Format(time.DateTime), a.Actual, ack.Describe(a.Counts), ack.Plain(a.Name))
	}
	return table.Flush()
}

// moment is a flag's time: a date, a date and time, or a length of time before now.
type moment struct{ time.Time }

func (m *moment) Type() string { return "time" }

func (m *moment) String() string { return "" }

func (m *moment) Set(text string) error {
	if ago, err := flow.ParseDuration(text); err == nil {
		m.Time = time.Now().Add(-ago)
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			m.Time = at
			return nil
		}
	}
	return errors.New(`give a time such as 2027-01-02, "2027-01-02 15:04", 90m or 7d`)
}
