package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/command"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/inspect"
)

// filter chooses among all documents, for list and for replay --all.
type filter struct {
	flow         string
	statuses     []string
	since, until moment
}

// addFlags adds the filter's flags. The one for the flow's name is not called the same in every command.
func (f *filter) addFlags(cmd *cobra.Command, flowFlag string) {
	cmd.Flags().StringVar(&f.flow, flowFlag, "", "only the documents of the flow with this `name`")
	cmd.Flags().StringSliceVar(&f.statuses, "status", nil, "only these: "+strings.Join(ack.Statuses, ", "))
	cmd.Flags().Var(&f.since, "since", "only those submitted from this time on")
	cmd.Flags().Var(&f.until, "until", "only those submitted before this time")
}

func (f *filter) check() error {
	for _, status := range f.statuses {
		if !slices.Contains(ack.Statuses, status) {
			return command.UsageError(fmt.Sprintf("--status %s is not one of %s", status, strings.Join(ack.Statuses, ", ")))
		}
	}
	return nil
}

func (f *filter) wants(flow string, started time.Time) bool {
	return (f.flow == "" || flow == f.flow) && !started.Before(f.since.Time) && (f.until.IsZero() || started.Before(f.until.Time))
}

// eachBrief visits those of some documents that have the filter's flow and time, whatever their status, with their
// counts. A document that cannot be read or visited is named and fails the command, but does not stop the others.
func (c *console) eachBrief(ctx context.Context, ids []string, f *filter, visit func(*document.Document, *ack.Acknowledgement) error) error {
	for _, id := range ids {
		err := c.visitBrief(ctx, id, f, visit)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			c.say("starter: %s cannot be read: %v", id, err)
			c.fail(command.Failure)
		}
	}
	return nil
}

func (c *console) visitBrief(ctx context.Context, id string, f *filter, visit func(*document.Document, *ack.Acknowledgement) error) error {
	d, err := c.Engine.Document(ctx, id)
	if errors.Is(err, document.ErrUnknown) {
		return nil // It is still being submitted.
	}
	if err != nil || !f.wants(d.Flow, d.Submitted) {
		return err
	}
	a, err := inspect.Brief(ctx, d)
	if err != nil {
		return err
	}
	a.Errors = nil
	return visit(d, a)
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
