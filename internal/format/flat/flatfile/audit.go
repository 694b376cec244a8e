package flatfile

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"example.com/tranche/internal/data/decimal"
)

// Reporter takes what an audit finds.
type Reporter struct {
	// Doubt is for a place that can be read in two ways, and Refuse for one that cannot be sent as it is read.
	Doubt, Refuse func(format string, args ...any)
	// Summary, if set, is also given each row that is held, or is invalid, as a summary.
	Summary func(Summary)
}

// Audit finds what no record shows alone: rows that are no transactions, records that have merged, and habits that
// change part way. It sees each record once, in the pass that writes the index, and may correct the layout.
//
// Its exported fields are all that it has learnt, so it can be saved as JSON and attached to a resumed scanner.
type Audit struct {
	// Records counts all records, and NextLine is the line after the latest.
	Records  int64 `json:"records"`
	NextLine int64 `json:"nextLine"`
	// Signs has the currency sign of each column that the flow names, by type.
	Signs  [][]string    `json:"signs"`
	Firsts []firstRecord `json:"firsts"` // by type
	Keys   []string      `json:"keys"`   // of JSON lines, which serve as their columns
	// Above is the start of the last line that the flow passes over, in a file that names no columns itself.
	Above   []byte       `json:"above"`
	Unnamed unnamedTally `json:"unnamed"`
	Unread  unreadTally  `json:"unread"`
	Ending  ending       `json:"ending"`
	Table   table        `json:"table"`

	scanner *Scanner
	report  Reporter
	// untyped says that transactions are whatever lines no type claims, so that anything may be among them.
	untyped bool
	ragged  bool
	names   headerNames
	signed  [][]column // the columns of Signs
	probe   *Parser    // reads pieces of the scanner's record
	cells   [][]byte
}

// Attach readies a new or restored audit for the records of a scanner.
func (a *Audit) Attach(s *Scanner, report Reporter) {
	f := s.format
	a.scanner = s
	a.report = report
	a.untyped = f.fallback == f.Detail && !f.read.RowsAreData
	a.ragged = f.read.CSV.Ragged
	a.names.set(s.columns[f.Detail])
	a.cells = make([][]byte, 0, watchedColumns)
	a.probe = f.NewParser(&Layout{})
	if a.Firsts == nil {
		a.Firsts = make([]firstRecord, len(f.Types))
		a.Above = s.above
		a.Table.Notation = cmp.Or(s.layout.Notation, decimal.Unstated)
	}
	a.signed = make([][]column, len(f.Types))
	for t, columns := range s.columns {
		for _, c := range columns {
			if f.used[c.name.Local] && f.read.CSV.Currency != "any" {
				a.signed[t] = append(a.signed[t], c)
			}
		}
		if len(a.Signs) == t {
			a.Signs = append(a.Signs, make([]string, len(a.signed[t])))
		}
	}
}

// Record takes the scanner's record.
func (a *Audit) Record() {
	s := a.scanner
	gap := s.Line != a.NextLine && a.Records > 0
	a.NextLine = s.After.Line
	a.Records++
	if a.Firsts[s.Type].Line == 0 {
		a.noteFirst()
	}
	switch s.kind {
	case delimited:
		a.Unnamed.add(s.Parser)
		if a.ragged && s.Type == s.format.Detail {
			a.checkRaggedEnding()
		}
		if s.Lines > 1 || s.Lines == 1 && !s.Ended() {
			a.checkQuotes()
		}
	case fixed:
		a.checkUnread()
	}
	untyped := a.untyped && s.Type == s.format.Detail
	var unsigned columnSet
	if untyped {
		cells := a.cellsOf(s.Parser)
		a.checkRow(cells, gap)
		if s.kind == delimited {
			unsigned = ^a.Table.decorated
		}
	}
	if s.kind == jsonLines {
		return
	}
	s.noteDecimalComma()
	if ^unsigned != 0 || s.count > watchedColumns {
		a.checkSigns(unsigned)
	}
}

// Finish reports what only the whole file shows.
func (a *Audit) Finish() {
	s := a.scanner
	if a.Unnamed.Filled > 0 && a.Unnamed.Short == 0 {
		s.layout.nameUpTo(a.Unnamed.Reach)
	}
	a.reportUnread()
	a.reportPassedOver()
	a.reportSummaries()
	a.checkFooter()
	a.checkAbove()
}

// checkRow takes a record that is a transaction only because nothing says otherwise.
func (a *Audit) checkRow(cells [][]byte, gap bool) {
	s := a.scanner
	found := a.Table.measure(cells)
	if s.kind == delimited && countOf(found.Numbers) <= a.names.numbers && a.checkHeader(cells) {
		return
	}
	if s.Fault.totals {
		row := a.Table.describe(found, cells, s.Line, gap, false)
		a.noteSummary(&row, SignTotals)
	}
	if s.Fault.Code != "" {
		return
	}
	if s.kind == fixed && len(cells) > 1 && s.format.read.CSV.Totals != "keep" && s.IsFiller() {
		a.doubtSummary(&oddRow{Line: s.Line, Label: clip(cells[0])}, SignRule)
		return
	}
	if s.kind == delimited {
		a.checkEnding(cells[len(cells)-1])
	}
	a.Table.add(found, cells, s.Line, gap, s.kind == jsonLines)
}

// cellsOf returns the texts of a record's first columns, as the file spells them. They are valid until the next call.
func (a *Audit) cellsOf(p *Parser) [][]byte {
	a.cells = a.cells[:0]
	switch p.kind {
	case delimited:
		raw := p.Raw
		fields := p.fields[:min(len(p.fields), watchedColumns)]
		cells := a.cells[:len(fields)]
		for i := range fields {
			cells[i] = raw[fields[i].from:fields[i].to]
		}
		return cells
	case fixed:
		columns := p.columns[p.Type]
		for i := range min(len(columns), watchedColumns) {
			a.cells = append(a.cells, p.cell(&columns[i]))
		}
	default:
		a.addMembers(&p.json)
	}
	return a.cells
}

// addMembers lays out an object's values by the place of their keys in Keys.
func (a *Audit) addMembers(j *jsonParser) {
	for m, seen := 1, 0; m < len(j.tokens) && seen < watchedColumns; m, seen = int(j.tokens[m].next), seen+1 {
		place := a.placeOf(j.key(m), seen)
		for len(a.cells) <= place {
			a.cells = append(a.cells, nil)
		}
		text := j.tokens[m].text
		if place >= 0 {
			a.cells[place] = j.data[text.from:text.to]
		}
	}
}

// placeOf returns the place of a key in Keys, which is mostly the guessed one, or -1.
func (a *Audit) placeOf(key []byte, guess int) int {
	if guess < len(a.Keys) && a.Keys[guess] == string(key) {
		return guess
	}
	place := slices.IndexFunc(a.Keys, func(known string) bool { return known == string(key) })
	if place < 0 && len(a.Keys) < watchedColumns && len(key) <= clipBytes {
		place = len(a.Keys)
		a.Keys = append(a.Keys, string(key))
	}
	return place
}

// columnName returns the name of a place in what cellsOf gives, or "".
func (a *Audit) columnName(place int) string {
	s := a.scanner
	if s.kind == jsonLines && place < len(a.Keys) {
		return a.Keys[place]
	}
	for i, c := range s.columns[s.format.Detail] {
		if s.kind == fixed && i == place || s.kind == delimited && c.at == place {
			return c.name.Raw
		}
	}
	return ""
}

// clipBytes is the most of a value that an audit keeps for a message.
const clipBytes = 60

func clip(text []byte) string {
	text = bytes.TrimSpace(text)
	if len(text) <= clipBytes {
		return string(text)
	}
	return strings.ToValidUTF8(string(text[:clipBytes]), "") + "*"
}

func isDigit(c byte) bool { return c-'0' <= 9 }
