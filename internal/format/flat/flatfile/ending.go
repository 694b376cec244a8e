package flatfile

// ending is how the rows so far end.
type ending struct {
	// Rows is the number that end in an amount with Decimals digits after its mark, or -1 once a row does not.
	Rows     int64 `json:"rows"`
	Decimals int   `json:"decimals"`
	// Fewest is the least number of fields in a ragged row.
	Fewest int `json:"fewest"`
}

// checkEnding finds a file that is cut off inside its last amount.
func (a *Audit) checkEnding(last []byte) {
	const several = 3
	e := &a.Ending
	s := a.scanner
	if e.Rows < 0 {
		return
	}
	usual := len(last) - 1 - e.Decimals // where the decimal mark has stood so far
	if e.Rows > 0 && usual >= 0 && (last[usual] == '.' || last[usual] == ',') && isDigit(last[len(last)-1]) {
		e.Rows++
		return
	}
	decimals := 0
	for decimals < len(last) && isDigit(last[len(last)-1-decimals]) {
		decimals++
	}
	mark := len(last) - 1 - decimals
	if mark < 0 || last[mark] != '.' && last[mark] != ',' {
		decimals = 0
	}
	if decimals > 0 && e.Rows == 0 {
		e.Rows++
		e.Decimals = decimals
		return
	}
	if e.Rows >= several && decimals < e.Decimals && !s.Ended() && !s.fields[len(s.fields)-1].quoted && s.count >= s.layout.Fields {
		a.report.Doubt("line %d has no line end, and ends in %q where every other row has %d decimals, so the file may be cut off; "+
			"send it again, or if it is whole, end it with a line break", s.Line, clip(last), e.Decimals)
	}
	e.Rows = -1
}

// checkRaggedEnding finds a file that is cut off inside its last row, where a short row is no fault of itself.
func (a *Audit) checkRaggedEnding() {
	e := &a.Ending
	s := a.scanner
	if s.count < e.Fewest && !s.Ended() {
		a.report.Doubt("line %d has no line end, and fewer fields than every other row, so the file may be cut off; "+
			"send it again, or if it is whole, end it with a line break", s.Line)
	}
	if e.Fewest == 0 || s.count < e.Fewest {
		e.Fewest = s.count
	}
}
