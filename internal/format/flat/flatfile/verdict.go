package flatfile

import (
	"fmt"
	"strings"
)

// shortfall is how a row differs from the ordinary ones.
type shortfall struct {
	// empty are the columns that only it leaves empty, and worded those where only it has a word.
	empty, worded columnSet
	// Its first column is empty, has a label in place of an id or date, or has an id or date as in every row.
	anonymous, labelled, identified bool
}

func (t *table) compare(row *oddRow) (s shortfall) {
	const shortestLabel = 3
	lead := t.leadColumn()
	s.empty = t.Usual.Filled &^ row.Filled
	s.worded = t.Usual.Digits & row.words()
	s.anonymous = s.empty&lead != 0
	s.labelled = s.worded&lead != 0 && len(row.Label) >= shortestLabel
	s.identified = t.Usual.Digits&row.Digits&lead != 0
	return s
}

// judge says why a row is no transaction wherever it stands, or returns "". It always takes two signs.
func (t *table) judge(row *oddRow, loose bool) Sign {
	s := t.compare(row)
	// A row that has its text and lacks only a number is more likely a transaction that is still pending.
	pending := s.empty&^t.Usual.Numbers == 0 && row.words() != s.worded
	switch {
	case loose && !s.anonymous && !s.labelled:
		return ""
	case row.Balance:
		return SignBalance
	case s.empty|s.worded == 0:
		return ""
	case row.Heading && s.worded != 0 && (countOf(t.Usual.Digits) > 1 || row.SetOff):
		return SignHeading
	case row.Sum == sureSum, row.Sum == fewTerms && !s.identified, row.Sum == oneTerm && (s.labelled || s.anonymous && countOf(s.empty) > 1):
		return SignSum
	case s.labelled && s.empty != 0 && (row.SetOff || row.codes() == 0 && !pending):
		return SignLabel
	case s.labelled && row.SetOff && !t.Spaced && row.Fractions == 0 && row.Numbers&t.Usual.Fractions != 0:
		return SignNumbered
	}
	return ""
}

// judgeEdge is judge for the first row and the last ones, whose place is a sign of its own.
func (t *table) judgeEdge(row *oddRow, loose bool) Sign {
	sign := t.judge(row, loose)
	s := t.compare(row)
	if sign != "" || s.empty|s.worded == 0 || loose && !s.anonymous && !s.labelled {
		return sign
	}
	alone := row.SetOff && !t.Spaced
	bare := countOf(row.words()) <= 1 && row.codes() == 0
	dated := dataCell.MatchString(t.Lead) && strings.ContainsAny(t.Lead, "-/.")
	habit := dated || t.Ordinary >= manyRows || t.Rows > 2 && row.Numbers != 0
	keyed := t.Usual.Digits&t.leadColumn() != 0
	// An opening and a closing balance lack the same number or id.
	framed := len(t.Tail) > 0 && s.empty&t.Usual.Digits&^t.First.Filled&^t.Tail[len(t.Tail)-1].Filled != 0
	switch {
	case s.labelled && (alone || bare && habit && !strings.ContainsAny(row.Label, "0123456789")):
		return SignLabel
	case s.identified && framed && t.Ordinary > 1 && row.Numbers != 0:
		return SignEmpty
	case s.identified || s.empty == 0:
		return ""
	case alone, s.empty == t.Usual.Filled && t.Ordinary > 1:
		return SignEmpty
	case s.anonymous && keyed && (countOf(s.empty) > 1 || bare && t.Ordinary > 1):
		return SignEmpty
	case bare && countOf(s.empty) > 1 && (row.Numbers != 0 || s.empty&t.Usual.Fractions != 0 && t.Ordinary > 1 || t.Ordinary >= manyRows):
		return SignEmpty
	}
	return ""
}

func (t *table) judgeFirst(loose bool) Sign {
	sign := t.judgeEdge(&t.First, loose)
	s := t.compare(&t.First)
	switch {
	case sign == SignHeading:
		return SignLabel
	case sign == "" && (t.isNamed() || s.labelled || s.anonymous) && t.firstIsTotal():
		return SignFirstSum
	}
	return sign
}

func (a *Audit) reportSummaries() {
	t := &a.Table
	loose := a.scanner.kind == jsonLines
	if t.Rows < 2 {
		return
	}
	t.First.Balance = t.Balance.onlyBalance(t.First.shape, t.Second)
	a.doubtSummary(&t.First, t.judgeFirst(loose))
	for i := 0; i < len(t.Head) && t.Late; i++ {
		a.doubtSummary(&t.Head[i], t.judge(&t.Head[i], loose))
	}
	for i := range t.Suspects {
		a.doubtSummary(&t.Suspects[i], t.judge(&t.Suspects[i], loose))
	}
	for i := range t.Tail {
		t.Tail[i].Balance = t.Balance.onlyBalance(t.Tail[i].shape, t.Usual)
		sign := t.judgeEdge(&t.Tail[i], loose)
		a.doubtSummary(&t.Tail[i], sign)
		// What a transaction lacks does not count against the rows under it.
		if sign == "" && t.compare(&t.Tail[i]).identified {
			t.Usual.narrow(t.Tail[i].shape)
		}
	}
	if len(t.Tail) == 0 && t.PreviousSum {
		a.doubtSummary(&oddRow{Line: t.PreviousLine}, SignSum)
	} else if t.TotalRow > 0 && t.Rows-t.TotalRow <= maxTail {
		a.doubtSummary(&oddRow{Line: t.TotalLine}, SignSum)
	}
	for _, sums := range t.Sums {
		// Groups that each end in their sum fill the table, but for a grand total.
		if sums.Subtotals > 1 && sums.LatestRow >= t.Rows-1 {
			a.doubtSummary(&oddRow{Line: sums.FirstLine}, SignGroups)
			return
		}
	}
}

// doubtSummary reports a row, unless there is no sign or the flow has said that such rows are transactions.
func (a *Audit) doubtSummary(row *oddRow, sign Sign) {
	settings := &a.scanner.format.read.CSV
	switch {
	case (sign == SignHeading || sign == SignNumbered && row.Line < a.Table.PreviousLine) && a.scanner.kind == delimited:
		if !settings.OneTable {
			a.report.Doubt("line %d looks like the header of another table: %s; %s", row.Line, sign, tableAdvice)
		}
	case sign != "" && settings.Totals != "keep":
		summary := a.noteSummary(row, sign)
		a.report.Doubt("%s; if it is a transaction, set read.csv.totals to keep; if it is none, name it in read.csv.summaries%s "+
			"or, if every file ends so, set read.csv.footer", summary, a.example(row))
	}
}

// example spells the entry of read.csv.summaries that names a row.
func (a *Audit) example(row *oddRow) string {
	column := row.Column
	if row.Label == "" {
		column = firstOf(a.Table.Usual.Filled &^ row.Filled)
	}
	name := a.columnName(column)
	if name == "" || row.Label == "" && row.Filled == 0 {
		return ""
	}
	return fmt.Sprintf(": {%q: %q}", name, row.Label)
}

func (a *Audit) noteSummary(row *oddRow, sign Sign) Summary {
	summary := Summary{Line: row.Line, Sign: sign, Label: row.Label}
	if row.Label != "" {
		summary.Column = a.columnName(row.Column)
	}
	if a.report.Summary != nil {
		a.report.Summary(summary)
	}
	return summary
}
