package flatfile

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

const (
	// probedRecords is the number of records at a line's start that show whether it is a block of them.
	probedRecords = 10
	// ampleLines is the number of long lines after which a type is known not to come in blocks.
	ampleLines = 1000
)

// unreadTally is what fixed-width lines hold past their last column. A flow may leave columns out, so such text is a
// fault only where it seems to be more records.
type unreadTally struct {
	Types []longLines `json:"types"`
	// Transactions says that the file has some.
	Transactions bool `json:"transactions"`
	// Lone is the first line whose unread text could be a transaction, and LoneType its type.
	Lone     int64 `json:"lone"`
	LoneType int   `json:"loneType"`
}

// longLines counts the lines of a type that have room for another record, and those that split into records.
type longLines struct {
	All       int64 `json:"all"`
	Blocks    int64 `json:"blocks"`
	FirstLine int64 `json:"firstLine"` // of Blocks
}

func (a *Audit) checkUnread() {
	s := a.scanner
	u := &a.Unread
	t := &s.format.Types[s.Type]
	detail := &s.format.Types[s.format.Detail]
	u.Transactions = u.Transactions || t.Transaction
	if t.spec.Length != 0 || s.count <= t.fields+detail.lastAt {
		return
	}
	unread := trimEnd(s.text[s.offset(t.fields):])
	if len(unread) == 0 {
		return
	}
	if u.Lone == 0 && bytes.Contains(unread, []byte(detail.spec.Starts)) {
		u.Lone = s.Line
		u.LoneType = s.Type
	}
	if u.Types == nil {
		u.Types = make([]longLines, len(s.format.Types))
	}
	long := &u.Types[s.Type]
	long.All++
	if long.All-2*long.Blocks > ampleLines || long.Blocks > ampleLines || !a.isBlock(s.text, s.count, t) {
		return
	}
	long.Blocks++
	if long.FirstLine == 0 {
		long.FirstLine = s.Line
	}
}

// isBlock reports whether a line is several records that end with their last columns, or that all have one length.
func (a *Audit) isBlock(line []byte, characters int, first *Type) bool {
	if a.splitsAt(line, 0) {
		return true
	}
	for length := max(first.fields, 2); length <= characters/2; length++ {
		if characters%length == 0 && a.splitsAt(line, length) {
			return true
		}
	}
	return false
}

// splitsAt cuts a line into records of a length, or with 0 after each one's last column, and reports whether they are
// well-formed and hold further transactions.
func (a *Audit) splitsAt(line []byte, length int) bool {
	p := a.probe
	known := 0
	unknown := 0
	further := false
	var usual columnSet
	for ; len(line) > 0 && known+unknown < probedRecords; line = line[len(p.Raw):] {
		size := length
		t := p.typeAt(line)
		if t != Unknown && length == 0 {
			size = p.format.Types[t].fields
		}
		record, _ := cutCharacters(line, size)
		if !p.Parse(record, true) || len(p.Raw) < len(record) {
			return false
		}
		if p.Type < 0 || p.Fault.Code != "" && (!p.Fault.Short || utf8.RuneCount(record) <= p.format.Types[p.Type].lastAt) {
			unknown++
			continue
		}
		// Any text passes for a record without starts, unless its numbers stand in the same columns each time.
		if p.Type == p.format.fallback {
			numbers := a.Table.measure(a.cellsOf(p)).Numbers
			if numbers == 0 || usual != 0 && numbers != usual {
				return false
			}
			usual = numbers
		}
		further = further || known > 0 && p.format.Types[p.Type].Transaction
		known++
	}
	return further && known > 2*unknown
}

func (a *Audit) reportUnread() {
	u := &a.Unread
	f := a.scanner.format
	if f.read.Format != Fixed {
		return
	}
	line := u.Lone
	recordType := u.LoneType
	blocked := slices.IndexFunc(u.Types, func(long longLines) bool { return long.Blocks > ampleLines || 2*long.Blocks > long.All })
	if blocked >= 0 {
		line = u.Types[blocked].FirstLine
		recordType = blocked
	} else if line == 0 || a.Records > 1 && u.Transactions {
		return
	}
	report := a.report.Doubt
	if f.Trailer != None && a.Records == 1 { // which would otherwise be refused for its missing trailer
		report = a.report.Refuse
	}
	t := &f.Types[recordType]
	report("line %d goes on after position %d, where the columns of %s end, with what may be more records that lack their line ends; "+
		"give every record type its length, which is the whole line's if it is one record", line, t.fields, t.spec.Name)
}
