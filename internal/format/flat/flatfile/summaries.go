package flatfile

import (
	"bytes"
	"slices"
	"strings"

	"example.com/tranche/internal/data/decimal"
)

const (
	// maxSuspects is the number of rows that are kept to be reported, and maxTail the most that can end a table as its summary.
	maxSuspects = 10
	maxTail     = 12
	// maxHead is the most rows that can stand before the first transaction.
	maxHead = 4
	// manyRows is the number of rows that make a habit of what they share.
	manyRows = 8
)

// table tells summaries from transactions by their structure, whatever their language.
//
// It keeps the shape that all ordinary rows share. A row that falls short of it is odd. An odd row with the marks of a
// summary is a suspect, and any other becomes ordinary as soon as an ordinary row follows it. At the end the suspects,
// the first row and the odd last rows are judged against the shape that is left, so a column that is empty in any
// ordinary row, anywhere in the file, counts against no row.
type table struct {
	// Notation is that of the file's first rows.
	Notation decimal.Notation `json:"notation"`
	// Rows counts all rows, and Ordinary those that have Usual in common.
	Rows     int64 `json:"rows"`
	Ordinary int64 `json:"ordinary"`
	Usual    shape `json:"usual"`
	// EverDigits are the columns where any row has digits, and Marks the punctuation that the first rows share.
	EverDigits columnSet              `json:"everDigits"`
	Marks      [watchedColumns]uint16 `json:"marks"`
	// Lead is an ordinary value of the first column that is always filled, and Longest the greatest length there.
	Lead    string `json:"lead"`
	Longest int    `json:"longest"`
	// Spaced says that blank lines stand between ordinary rows.
	Spaced bool `json:"spaced"`

	First  oddRow `json:"first"`
	Second shape  `json:"second"`
	// Head has the rows after the first, while none has had an id. Late says that they then turned out to be odd.
	Head     []oddRow `json:"head"`
	Late     bool     `json:"late"`
	Suspects []oddRow `json:"suspects"`
	Tail     []oddRow `json:"tail"`

	Previous     shape `json:"previous"`
	PreviousLine int64 `json:"previousLine"`
	// TotalRow and TotalLine are those of the latest row that is surely the sum of all above it, and has no other sign.
	TotalRow  int64 `json:"totalRow"`
	TotalLine int64 `json:"totalLine"`
	// PreviousSum says that the previous row would be a total if it were the last.
	PreviousSum bool                       `json:"previousSum"`
	Sums        [watchedColumns]columnSums `json:"sums"`
	Balance     balance                    `json:"balance"`

	values [watchedColumns]int64 // of the row in hand
	// decorated are the columns where the row in hand may have an amount with a currency sign.
	decorated columnSet
}

// oddRow is what is kept of a row that may be no transaction.
type oddRow struct {
	shape
	Line int64 `json:"line"`
	// Label is its first word, in the column Column.
	Label  string `json:"label"`
	Column int    `json:"column"`
	// SetOff says that a blank line parts it from the ordinary rows.
	SetOff bool `json:"setOff"`
	// Heading says that it has only words, and none twice.
	Heading bool  `json:"heading"`
	Sum     proof `json:"sum"`
	// Balance says that it only repeats the running balance.
	Balance bool `json:"balance"`
}

func (t *table) leadColumn() columnSet { return t.Usual.Filled & -t.Usual.Filled }

// add takes a row that measure has just read. A loose row is a JSON line, whose values may come and go more freely.
func (t *table) add(row shape, cells [][]byte, line int64, gap, loose bool) {
	t.Rows++
	firstGap := gap && !t.Spaced
	if gap {
		t.beginSection()
	}
	if t.Rows <= 2 {
		t.seed(row, cells, line)
	}
	if t.Rows <= maxHead+1 && t.Rows == int64(len(t.Head))+2 {
		t.seedAgain(row, cells, line)
	}
	if t.Rows <= balanceRows {
		t.learnBalance(row)
		t.noteMarks(cells)
	}
	row = t.markPhrase(row, cells)
	repeats := t.Balance.Running != 0 && t.repeatsBalance(row)
	switch {
	case t.Rows == 1:
	case row.covers(t.Usual) && !repeats:
		if len(t.Tail) > 0 {
			t.admitTail()
		}
		t.Ordinary++
		t.Usual.Numbers &= row.Numbers
		t.Spaced = t.Spaced || gap
	case t.suspect(t.describe(row, cells, line, gap, repeats), loose):
		t.beginSection()
		return
	}
	t.PreviousSum = false
	t.EverDigits |= row.Digits
	for numbers := row.Numbers; numbers != 0; numbers &= numbers - 1 {
		column := firstOf(numbers)
		sums := &t.Sums[column]
		value := t.values[column]
		if value == sums.All.Sum && t.isTotal(column, firstGap) {
			t.PreviousSum = true
			if sums.All.provesAlone(value) {
				t.TotalRow = t.Rows
				t.TotalLine = line
			}
		}
		sums.add(value, t.Rows, line)
		if t.Rows == 1 {
			sums.First = sums.All
		}
	}
	t.Previous = row
	t.PreviousLine = line
}

// isNamed reports whether rows have a name and no id or date, so that a label looks like any other value.
func (t *table) isNamed() bool { return t.Usual.Digits&t.leadColumn() == 0 && t.Usual.codes() == 0 }

// isTotal reports whether a value of an otherwise ordinary row is the sum of its column by more than chance. A row with
// an id or a date of its own is a transaction, such as the payment that settles a card, unless a blank line sets it off.
func (t *table) isTotal(column int, setOff bool) bool {
	value := t.values[column]
	sums := &t.Sums[column]
	found := sums.All.proves(value)
	switch {
	case column == firstOf(t.leadColumn()) || found < fewTerms:
		return false
	case setOff:
		return true
	}
	// A value that repeats the one above is the sum wherever the rest cancel out.
	return t.isNamed() && value != sums.Latest && (found == sureSum || significantDigits(value) > 1)
}

// firstIsTotal reports whether the first row has the sum of all the others.
func (t *table) firstIsTotal() bool {
	for numbers := t.First.Numbers &^ t.leadColumn(); numbers != 0; numbers &= numbers - 1 {
		sums := &t.Sums[firstOf(numbers)]
		if sums.All.since(sums.First).provesAlone(sums.First.Sum) {
			return true
		}
	}
	return false
}

// seed takes the fuller of the first two rows for an ordinary one, since either may be a summary.
func (t *table) seed(row shape, cells [][]byte, line int64) {
	if t.Rows == 1 {
		t.First = t.describe(row, cells, line, false, false)
	} else {
		t.Second = row
	}
	if t.Rows == 2 && row.weight() < t.Usual.weight() {
		t.Ordinary++
		return
	}
	t.beginWith(row, cells)
	// A phrase such as "Balance on 1 May 2027" ends in a digit, and still is no id or date.
	if t.Rows == 2 && t.First.Column == firstOf(row.Filled) && t.isPhrase([]byte(t.First.Label)) {
		t.First.Digits &^= t.leadColumn()
	}
}

// seedAgain starts afresh if the first row with an id or a date is fuller than the several that stand above it.
func (t *table) seedAgain(row shape, cells [][]byte, line int64) {
	lead := t.leadColumn()
	switch {
	case t.Usual.Digits&lead != 0:
	case row.Digits&lead == 0:
		t.Head = append(t.Head, t.describe(row, cells, line, false, false))
	case row.covers(t.Usual) && row.Filled != t.Usual.Filled:
		t.beginWith(row, cells)
		t.Late = true
	}
}

func (t *table) beginWith(row shape, cells [][]byte) {
	t.Usual = row
	t.Ordinary = 0
	t.Tail = nil
	t.Suspects = nil
	lead := firstOf(row.Filled)
	if lead < len(cells) {
		t.Lead = clip(cells[lead])
		t.Longest = len(cells[lead])
	}
}

func (t *table) isPhrase(cell []byte) bool {
	return len(cell) > t.Longest && bytes.IndexByte(bytes.TrimSpace(cell), ' ') > 0 && !isDigit(cell[0]) && !strings.Contains(t.Lead, " ")
}

// markPhrase takes a phrase in the first column for a word, if ordinary rows have a shorter code there.
func (t *table) markPhrase(row shape, cells [][]byte) shape {
	lead := firstOf(t.Usual.Filled)
	if lead >= len(cells) || len(cells[lead]) <= t.Longest {
		return row
	}
	if t.isPhrase(cells[lead]) && row.Numbers>>lead&1 == 0 {
		row.Digits &^= 1 << lead
	} else if row.covers(t.Usual) {
		t.Longest = len(cells[lead])
	}
	return row
}

func (t *table) beginSection() {
	for i := range t.Sums {
		t.Sums[i].Section = t.Sums[i].All
	}
}

func (t *table) repeatsBalance(row shape) bool {
	column := firstOf(t.Balance.Running)
	return t.Balance.onlyBalance(row, t.Previous) && t.values[column] == t.Sums[column].Latest
}

func (t *table) describe(row shape, cells [][]byte, line int64, gap, repeats bool) oddRow {
	odd := oddRow{shape: row, Line: line, Balance: repeats, Column: firstOf(row.words())}
	odd.SetOff = gap || len(t.Tail) > 0 && t.Tail[len(t.Tail)-1].SetOff
	lead := firstOf(row.Filled)
	if lead < len(cells) && row.Numbers>>lead&1 == 0 && !isDigit(cells[lead][0]) && bytes.IndexByte(cells[lead], ' ') > 0 {
		odd.Column = lead
	}
	if odd.Column < len(cells) {
		odd.Label = clip(cells[odd.Column])
	}
	odd.Heading = row.Digits == 0 && countOf(row.Filled) > 1
	for i := 1; i < len(cells) && odd.Heading; i++ {
		odd.Heading = isBlank(cells[i]) || !slices.ContainsFunc(cells[:i], func(other []byte) bool { return bytes.Equal(other, cells[i]) })
	}
	odd.Sum = t.proves(row)
	return odd
}

func (t *table) proves(row shape) (best proof) {
	for numbers := row.Numbers; numbers != 0; numbers &= numbers - 1 {
		column := firstOf(numbers)
		best = max(best, t.Sums[column].proves(t.values[column]))
	}
	return best
}

// suspect files an odd row, and reports whether it has the marks of a summary.
func (t *table) suspect(row oddRow, loose bool) bool {
	if t.judge(&row, loose) == "" {
		t.Tail = append(t.Tail, row)
		if len(t.Tail) > maxTail {
			t.admitTail()
		}
		return false
	}
	if len(t.Suspects) == maxSuspects {
		t.Suspects = slices.DeleteFunc(t.Suspects, func(other oddRow) bool { return t.judge(&other, loose) == "" })
	}
	if len(t.Suspects) < maxSuspects {
		t.Suspects = append(t.Suspects, row)
	}
	return true
}

// admitTail makes the latest odd rows ordinary.
func (t *table) admitTail() {
	for _, row := range t.Tail {
		t.Usual.narrow(row.shape)
		t.Spaced = t.Spaced || row.SetOff
		t.Ordinary++
	}
	t.Tail = t.Tail[:0]
}
