package flatfile

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
)

// plainWidth returns the number of fields in a row, if every row is a transaction that the header describes, or else 0.
func (f *Format) plainWidth(l *Layout) int {
	if len(f.read.Records) > 1 || f.Types[f.Detail].columns != nil || f.summaries != nil || l.Fields == 0 || l.Fields != len(l.Columns) {
		return 0
	}
	name := l.Columns[0]
	if isDigit(name[len(name)-1]) {
		return 0
	}
	return l.Fields
}

// isPlainRow is a quick test that spares most rows the call of classifyDelimited. A row that begins with an id or a
// date cannot be a header, a total or a blank line.
func (p *Parser) isPlainRow() bool {
	first := &p.fields[0]
	return p.count == p.plainWidth && first.to > first.from && isDigit(p.Raw[first.to-1])
}

func (p *Parser) classifyDelimited() {
	reach := p.reach()
	emptyValue := p.count == 1 && p.fields[0].quoted && len(p.columns[p.format.Detail]) == 1
	if reach == 0 && p.Fault.Code == "" && !emptyValue {
		p.Type = None
		return
	}
	p.Type = p.typeOf((*Parser).claimsDelimited)
	if p.Type == Unknown {
		return
	}
	t := &p.format.Types[p.Type]
	widened := p.layout.Refined && t.columns == nil && reach > len(p.layout.Columns)
	if !widened && p.isHeader(p.columns[p.Type]) || p.isDeclaredSummary() {
		p.Type = None
		return
	}
	choice := p.format.read.CSV.Totals
	if p.Type == p.format.fallback && choice != "keep" && p.isTotals(reach) {
		if choice == "skip" {
			p.Type = None
			return
		}
		p.fail(Fault{Code: codeValue, totals: true}, "the row looks like a spreadsheet's totals; set read.csv.totals to keep if such rows are transactions, or else to skip")
	}
	want := t.fields
	named := t.fields
	source := "the flow names"
	switch {
	case t.columns == nil:
		want = p.layout.Fields
		named = len(p.layout.Columns)
		source = "the header has"
	case !t.listed && p.count >= want:
		want = p.count
		named = p.count
	case p.Type == p.format.Detail:
		want = max(want, p.layout.Fields)
	case p.count >= want: // a spreadsheet pads short records to the widest
		want = p.count
	}
	switch {
	case p.count < want && reach != named && !p.format.read.CSV.Ragged:
		p.fail(Fault{Code: codeFields, Short: true}, "the row has %d of the %d fields that %s; "+
			"set read.csv.ragged if rows leave out their last fields, or read.csv.footer to the number of lines under the table", p.count, want, source)
	case p.count > want || reach > named:
		advice := "put a value that holds the delimiter in quotes"
		if t.spec.Starts != "" && reach == named+1 {
			advice += ", and count the record's type among its columns"
		}
		p.fail(Fault{Code: codeFields}, "the row has %d fields, and %s %d; %s", p.count, source, named, advice)
	}
	if t.columns != nil {
		p.checkScales()
	}
}

// totalsLabel is the labels that read.csv.totals: skip passes over. Other summaries are found by their structure, in Audit.
var totalsLabel = regexp.MustCompile(`(?i)^ *((grand |sub-? ?)?total(s|e|t)?|sum|summe|gesamt(summe)?):? *$`)

// isTotals reports whether the record is a label such as Total, and otherwise only numbers and empty fields.
func (p *Parser) isTotals(reach int) bool {
	first := 0
	for first < len(p.fields)-1 && p.fields[first].from == p.fields[first].to {
		first++
	}
	label := p.Raw[p.fields[first].from:p.fields[first].to]
	// A look at the two ends of the label rules out nearly every row, which is cheaper than the pattern.
	if len(label) == 0 || label[len(label)-1]-'0' <= 9 || strings.IndexByte("gst ", label[0]|' ') < 0 || first+1 >= reach {
		return false
	}
	for i := first + 1; i < min(reach, MaxColumns); i++ {
		cell := bytes.TrimSpace(p.field(i))
		if bytes.ContainsFunc(cell, unicode.IsLetter) && !p.isLetteredAmount(cell) {
			return false
		}
	}
	return totalsLabel.Match(label)
}

func (p *Parser) isLetteredAmount(cell []byte) bool {
	_, _, isAmount := p.layout.Notation.Estimate(cell)
	return isAmount && p.layout.Refined
}

// claimsDelimited reports whether the record is of a type. Where rows without a type code could begin with the same
// letters, the code must be the whole first field.
func (p *Parser) claimsDelimited(t *RecordType) bool {
	if strings.Contains(t.Starts, p.layout.Delimiter) || t.Starts[0] == p.quote {
		return hasPrefix(p.Raw, t.Starts)
	}
	first := bytes.TrimSpace(p.field(0))
	return hasPrefix(first, t.Starts) && (p.format.fallback == None || len(first) == len(t.Starts))
}

// isHeader reports whether the record spells the names of several columns, as it does where files were joined.
func (p *Parser) isHeader(columns []column) bool {
	if len(columns) < 2 || p.Fault.Code != "" {
		return false
	}
	// The first may follow a byte order mark, and then is not even in quotes.
	for i := len(columns) - 1; i >= 0; i-- {
		text := p.field(columns[i].at)
		name := columns[i].name.Raw
		if len(text) > 0 && len(name) > 0 && text[0]-'0' <= 9 && text[0] != name[0] { // this spares most rows the rest
			return false
		}
		text = bytes.TrimSpace(text)
		if p.layout.Refined && len(text) == 0 && name == placeName(columns[i].at) {
			continue
		}
		if i == 0 {
			text = bytes.Trim(text, "\uFEFF\"")
		}
		if len(text) != len(name) || !strings.EqualFold(string(text), name) {
			return false
		}
	}
	return true
}
