package ack

import (
	"bufio"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/ledger"
)

// How much a brief acknowledgement shows.
const (
	briefEntries  = 10
	briefProblems = 10
	briefGroups   = 20
)

// Plain replaces control characters with spaces, so that a document's text cannot steer a terminal or fake a line.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
}

// Describe spells counts out, leaving out the unusual ones while they are zero.
func Describe(c ledger.Counts) string { return describeAfter(fmt.Sprintf("%d sent", c.Sent), c) }

// describe is Describe, but for a dry run it says what would become of the pending transactions.
func (a *Acknowledgement) describe(c ledger.Counts) string {
	if !a.DryRun {
		return Describe(c)
	}
	first := fmt.Sprintf("%d would be sent", c.Pending)
	if a.Status == Held {
		first = fmt.Sprintf("%d would be held", c.Pending)
	}
	c.Pending = 0
	return describeAfter(first, c)
}

func describeAfter(first string, c ledger.Counts) string {
	words := []string{first}
	for _, outcome := range []ledger.Outcome{ledger.Skipped, ledger.Invalid, ledger.Failed, ledger.Pending} {
		count := *c.Of(outcome)
		if count > 0 {
			words = append(words, fmt.Sprintf("%d %s", count, outcome))
		}
	}
	return strings.Join(words, ", ")
}

func writeRow(out *bufio.Writer, label, value string) {
	if value != "" {
		_, _ = fmt.Fprintf(out, "%-10s %s\n", label, Plain(value))
	}
}

// writeText lists at most limit transactions, or all if limit is negative.
func (a *Acknowledgement) writeText(out *bufio.Writer, limit int) error {
	row := func(label, value string) { writeRow(out, label, value) }
	status := a.Status
	stated := "none"
	if a.Revision > 1 {
		status += fmt.Sprintf(" (revision %d)", a.Revision)
	}
	if a.DryRun {
		status += " (dry run: nothing was sent)"
	}
	if a.Stated != nil {
		stated = strconv.FormatInt(*a.Stated, 10)
	}
	row("Document", a.Document)
	row("Name", a.Name)
	row("Folder", a.Folder)
	row("Flow", a.Flow)
	row("Status", status)
	row("Reason", a.Reason)
	row("Started", a.Started.Format(time.RFC3339))
	if a.Finished != nil {
		row("Finished", fmt.Sprintf("%s (%s)", a.Finished.Format(time.RFC3339), a.Finished.Sub(a.Started).Round(10*time.Millisecond)))
	}
	if a.Fragments != nil {
		a.Fragments.writeText(row, limit)
		return nil
	}
	row("Counts", fmt.Sprintf("%s stated, %d actual, %d valid, %d invalid", stated, a.Actual, a.Valid, a.Invalid))
	if a.Changes != nil {
		row("Changes", a.Changes.String())
	}
	row("Outcome", a.describe(a.Counts))
	for _, name := range slices.Sorted(maps.Keys(a.Targets)) {
		row("Target", name+": "+a.describe(a.Targets[name]))
	}
	for _, note := range a.Notes {
		row("Note", note)
	}
	if err := a.writeErrors(out, limit); err != nil {
		return err
	}
	a.writeMessages(out)
	return nil
}

func (a *Acknowledgement) writeErrors(out *bufio.Writer, limit int) error {
	total := a.Invalid + a.Failed
	if total > briefEntries {
		if err := a.writeGroups(out); err != nil {
			return err
		}
	}
	shown := 0
	err := a.eachError(func(entry Entry) (bool, error) {
		_, err := fmt.Fprintf(out, "\n%s, key %s: %s\n", entry.Name, strconv.QuoteToGraphic(entry.Key), entry.Outcome)
		for i, p := range entry.Problems {
			if limit >= 0 && i == briefProblems {
				_, _ = fmt.Fprintf(out, "  and %d more\n", len(entry.Problems)-i)
				break
			}
			_, _ = fmt.Fprintf(out, "  %s\n", describeProblem(p))
		}
		shown++
		return shown != limit, err
	})
	if shown == limit && total > int64(shown) {
		_, _ = fmt.Fprintf(out, "\nand %d more; --json lists them all\n", total-int64(shown))
	}
	return err
}

func (a *Acknowledgement) writeGroups(out *bufio.Writer) error {
	groups, err := a.Groups()
	_, _ = out.WriteString("\nProblems, by the number of transactions that have them\n")
	for i, g := range groups {
		if i == briefGroups {
			_, _ = fmt.Fprintf(out, "  and %d more kinds\n", len(groups)-i)
			break
		}
		_, _ = fmt.Fprintf(out, "%10d  first in transaction %d, %s\n", g.Transactions, g.First, describeProblem(g.Example))
	}
	return err
}

func describeProblem(p problem.Problem) string {
	text := strings.TrimSpace(p.Code+" "+p.Path) + ": " + p.Message
	if p.Line > 0 {
		text = fmt.Sprintf("line %d: %s", p.Line, text)
	}
	return Plain(text)
}

func (a *Acknowledgement) writeMessages(out *bufio.Writer) {
	for _, m := range a.Messages {
		_, _ = fmt.Fprintf(out, "\n--- %s\n", Plain(strings.TrimSpace(m.Target+" "+m.Name)))
		for line := range strings.Lines(m.Body) {
			cells := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
			for i := range cells {
				cells[i] = Plain(cells[i])
			}
			_, _ = out.WriteString(strings.Join(cells, "\t") + "\n")
		}
		if m.Cut {
			_, _ = out.WriteString("[and so on]\n")
		}
	}
}
