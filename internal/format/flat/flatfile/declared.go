package flatfile

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"example.com/tranche/internal/data/path"
)

// summary is one entry of read.csv.summaries.
type summary struct {
	column []path.Step
	texts  []string
}

func (f *Format) compileSummaries() error {
	settings := &f.read.CSV
	for _, name := range slices.Sorted(maps.Keys(settings.Summaries)) {
		column := []path.Step{{Name: name, Local: f.name(name).Local}}
		if err := f.wantIn(f.Detail, column); err != nil {
			return settings.At.Errorf("read.csv.summaries: %v", err)
		}
		if slices.Contains(settings.Summaries[name], "*") {
			return settings.At.Errorf("read.csv.summaries: * alone would pass over every row; write the text that summaries begin with before it")
		}
		f.summaries = append(f.summaries, summary{column, settings.Summaries[name]})
	}
	return nil
}

// isDeclaredSummary reports whether read.csv.summaries names the record.
func (p *Parser) isDeclaredSummary() bool {
	return p.format.summaries != nil && p.matchesSummary()
}

func (p *Parser) matchesSummary() bool {
	// A malformed line may hold more than the summary. A fixed-width one need not keep to the columns of transactions.
	if p.Type != p.format.Detail || p.Fault.Code != "" && (p.kind != fixed || p.Fault.Shifts) {
		return false
	}
	for _, s := range p.format.summaries {
		value := p.First(s.column)
		if slices.ContainsFunc(s.texts, func(text string) bool { return matchesText(value, text) }) {
			return true
		}
	}
	return false
}

func matchesText(value []byte, text string) bool {
	text, open := strings.CutSuffix(text, "*")
	if open {
		value = value[:min(len(value), len(text))]
	}
	return bytes.EqualFold(value, []byte(text))
}
