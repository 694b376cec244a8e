package flatfile

import "example.com/tranche/internal/data/decimal"

// proof is how surely a value is a sum of those above it.
type proof uint8

const (
	noSum proof = iota
	// oneTerm is the one value since the latest blank line, and fewTerms a sum that small round amounts meet by chance.
	oneTerm
	fewTerms
	sureSum
)

// tally is the sum of some values, and the number of those that are not zero.
type tally struct {
	Sum   int64 `json:"sum"`
	Terms int64 `json:"terms"`
}

func (t tally) since(earlier tally) tally { return tally{t.Sum - earlier.Sum, t.Terms - earlier.Terms} }

func (t tally) proves(value int64) proof {
	const several, many = 3, 5
	switch {
	case value != t.Sum || value == 0:
		return noSum
	case t.Terms == 1:
		return oneTerm
	case significantDigits(value) == 1 && max(value, -value) < 100*decimal.Unit:
		return fewTerms // counts and flags meet their sums in any number of rows
	case t.Terms >= many || int(t.Terms)+significantDigits(value) >= 2*several:
		return sureSum
	}
	return fewTerms
}

// provesAlone reports whether a value is a sum so surely that its row needs no other sign, nor the last place.
func (t tally) provesAlone(value int64) bool {
	const several = 3
	return t.proves(value) == sureSum && t.Terms >= several && significantDigits(value) >= several
}

func significantDigits(value int64) (digits int) {
	for ; value != 0; value /= 10 {
		if digits > 0 || value%10 != 0 {
			digits++
		}
	}
	return digits
}

// columnSums is what the numbers of one column add up to.
type columnSums struct {
	All tally `json:"all"`
	// First is All after the first row, which may be an opening balance. Section is All at the latest blank line or summary.
	First   tally `json:"first"`
	Section tally `json:"section"`
	Latest  int64 `json:"latest"`

	// Group is All after the latest value that was the sum of the rows since the one before it. Subtotals counts
	// those values, FirstLine is the line of the first, and LatestRow the number of the latest one's row.
	Group     tally `json:"group"`
	Subtotals int   `json:"subtotals"`
	FirstLine int64 `json:"firstLine"`
	LatestRow int64 `json:"latestRow"`
}

// proves says how surely a value that has not been added is the sum of the table or of its section.
func (c *columnSums) proves(value int64) proof {
	return max(c.All.proves(value), c.All.since(c.First).proves(value), c.All.since(c.Section).proves(value))
}

func (c *columnSums) add(value, row, line int64) {
	c.Latest = value
	if value == 0 {
		return
	}
	group := c.All.since(c.Group)
	c.All.Sum += value
	c.All.Terms++
	// Small counts meet such sums by chance.
	if value != group.Sum || group.Terms == 1 && c.FirstLine == 0 || max(value, -value) < 10*decimal.Unit {
		return
	}
	c.Group = c.All
	c.LatestRow = row
	if c.FirstLine == 0 {
		c.FirstLine = line
	}
	// So do round amounts.
	if group.Terms > 1 && significantDigits(value) > 1 {
		c.Subtotals++
	}
}

// balance is what the first rows show of a running balance: a column that changes by another one's amount.
type balance struct {
	// Once are the columns that have done so, Running those that have done so twice, and Amounts those that they changed by.
	Once    columnSet `json:"once"`
	Running columnSet `json:"running"`
	Amounts columnSet `json:"amounts"`
}

// balanceRows is the number of rows among which a running balance is sought.
const balanceRows = 20

// learnBalance compares the row in hand with the one before it. The newest row may come first or last.
func (t *table) learnBalance(row shape) {
	b := &t.Balance
	for balances := row.Fractions & t.Previous.Fractions; balances != 0; balances &= balances - 1 {
		column := firstOf(balances)
		change := t.values[column] - t.Sums[column].Latest
		var amounts columnSet
		for others := (row.Numbers | t.Previous.Numbers) &^ (1 << column); others != 0 && change != 0; others &= others - 1 {
			other := firstOf(others)
			own := t.values[other]
			earlier := t.Sums[other].Latest
			if row.Numbers>>other&1 != 0 && max(own, -own) == max(change, -change) ||
				t.Previous.Numbers>>other&1 != 0 && max(earlier, -earlier) == max(change, -change) {
				amounts |= 1 << other
			}
		}
		if amounts != 0 {
			b.Running |= b.Once & (1 << column)
			b.Once |= 1 << column
			b.Amounts |= amounts
		}
	}
}

// onlyBalance reports whether a row has a running balance, and no amount where its neighbour has one.
func (b *balance) onlyBalance(row, neighbour shape) bool {
	return row.Numbers&b.Running != 0 && row.Filled&b.Amounts&^b.Running == 0 &&
		row.Numbers&^neighbour.Numbers == 0 && row.Numbers != neighbour.Numbers
}
