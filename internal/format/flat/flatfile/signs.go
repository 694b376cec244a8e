package flatfile

import "fmt"

// Sign is what shows that a row is no transaction. Its text is a clause for a message.
type Sign string

// The signs.
const (
	SignHeading  Sign = "it has only words where the other rows have numbers"
	SignSum      Sign = "it holds the sum of the rows above it"
	SignFirstSum Sign = "it holds the sum of the rows under it"
	SignNumbered Sign = "it follows the only blank line, and has a label and whole numbers where the other rows have an id and amounts"
	SignGroups   Sign = SignSum + ", as the last row of every group does"
	SignTotals   Sign = "it has a spreadsheet's label for totals, and otherwise only numbers"
	SignBalance  Sign = "it has a balance and no amount"
	SignLabel    Sign = "it has a label where the other rows have an id or a date"
	SignEmpty    Sign = "it lacks values that every other row has"
	SignRule     Sign = "it is one character over and over"
)

// Summary is a row that an audit takes for a total, a balance or a footer.
type Summary struct {
	Line int64
	Sign Sign
	// Label is its first word, and Column the name of the column that has it. Either may be empty.
	Label, Column string
}

func (s Summary) String() string {
	return fmt.Sprintf("line %d looks like a summary or a footer, not a transaction: %s", s.Line, s.Sign)
}
