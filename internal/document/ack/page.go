package ack

import (
	"bufio"
	_ "embed"
	"html/template"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/tranche/internal/ledger"
)

// HTML is the format that a Page writes.
const HTML = "html"

// How much a page shows, so that its size does not depend on the document.
const (
	pageGroups   = 50
	pageEntries  = 100
	pageProblems = 5
	pageNotes    = 20
	pageRunes    = 400
)

//go:embed page.html
var pageSource string

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"text": excerpt, "count": thousands, "shares": shares,
		"time": func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04:05 UTC") },
	}).Parse(pageSource))
})

// Page is an acknowledgement as one web page, which has no script and loads nothing.
type Page struct {
	*Acknowledgement
	Progress *Progress
	// URL is the document's place in the web UI, or "".
	URL string
	// URLOf returns that of a transaction's workflow, or "".
	URLOf func(number int64) (string, error)
}

// pageView is what the template reads.
type pageView struct {
	Page
	Took                                 time.Duration
	Chart                                *chart
	TargetRows                           []targetRow
	ShownNotes                           []string
	Causes                               []linkedGroup
	Entries                              []linkedEntry
	FurtherCauses, FurtherEntries, Wrong int64
}

type targetRow struct {
	Name string
	ledger.Counts
}

type linkedGroup struct {
	*Group
	URL     string
	Percent float64 // of the commonest cause
}

type linkedEntry struct {
	Entry
	URL     string
	Further int64
}

// Write writes the page.
func (p Page) Write(w io.Writer) error {
	view := pageView{Page: p, Chart: p.Progress.chart(), Wrong: p.Invalid + p.Failed, ShownNotes: p.Notes[:min(len(p.Notes), pageNotes)]}
	if p.Finished != nil {
		view.Took = p.Finished.Sub(p.Started).Round(10 * time.Millisecond)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Targets)) {
		view.TargetRows = append(view.TargetRows, targetRow{name, p.Targets[name]})
	}
	if err := view.addCauses(); err != nil {
		return err
	}
	if err := view.addEntries(); err != nil {
		return err
	}
	return buffered(w, func(out *bufio.Writer) error { return pageTemplate().Execute(out, view) })
}

func (v *pageView) addCauses() error {
	groups, err := v.Groups()
	if err != nil {
		return err
	}
	for _, group := range groups[:min(len(groups), pageGroups)] {
		url, err := v.URLOf(group.First)
		if err != nil {
			return err
		}
		v.Causes = append(v.Causes, linkedGroup{Group: group, URL: url, Percent: percent(group.Transactions, groups[0].Transactions)})
	}
	v.FurtherCauses = int64(len(groups) - len(v.Causes))
	return nil
}

func (v *pageView) addEntries() error {
	err := v.eachError(func(entry Entry) (bool, error) {
		url, err := v.URLOf(entry.Number)
		if err != nil {
			return false, err
		}
		further := max(len(entry.Problems)-pageProblems, 0)
		entry.Problems = entry.Problems[:len(entry.Problems)-further]
		v.Entries = append(v.Entries, linkedEntry{entry, url, int64(further)})
		return len(v.Entries) < pageEntries, nil
	})
	v.FurtherEntries = v.Wrong - int64(len(v.Entries))
	return err
}

// share is one outcome's stretch of a bar.
type share struct {
	Outcome ledger.Outcome
	Count   int64
	Percent float64
}

func shares(c ledger.Counts) (all []share) {
	for _, outcome := range []ledger.Outcome{ledger.Sent, ledger.Skipped, ledger.Invalid, ledger.Failed, ledger.Pending} {
		all = append(all, share{outcome, *c.Of(outcome), percent(*c.Of(outcome), c.Total())})
	}
	return all
}

// percent has one decimal, and is never 0 or 100 unless it is exactly so.
func percent(part, whole int64) float64 {
	if part == 0 || part == whole {
		return float64(100 * min(part, 1))
	}
	return float64(min(max((2000*part/whole+1)/2, 1), 999)) / 10
}

// excerpt is Plain text of a bounded length.
func excerpt(text string) string {
	runes := []rune(text[:min(len(text), 4*pageRunes+4)])
	if len(runes) > pageRunes {
		runes = append(runes[:pageRunes], '…')
	}
	return Plain(string(runes))
}

func thousands(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for at := len(digits) - 3; at > strings.Count(digits, "-"); at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}
