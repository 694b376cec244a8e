package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/job/fragments/collect"
)

type list struct {
	*console
	filter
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
	l.addFlags(cmd, "flow")
	return l.jsonFlag(cmd)
}

func (l *list) run(ctx context.Context, _ []string) error {
	if err := l.check(); err != nil {
		return err
	}
	ids, err := l.Engine.IDs(ctx)
	if err != nil {
		return err
	}
	var found []*ack.Acknowledgement
	err = l.eachBrief(ctx, ids, &l.filter, func(_ *document.Document, a *ack.Acknowledgement) error {
		found = append(found, a)
		return nil
	})
	if err != nil {
		return err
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
		name := a.Name
		if a.Folder != "" {
			name = a.Folder + "/" + name
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%s\t%s\n",
			a.Document, a.Flow, a.Status, a.Started.Local().Format(time.DateTime), a.Actual, ack.Describe(a.Counts), ack.Plain(name))
	}
	return table.Flush()
}
