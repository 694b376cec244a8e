package flatfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/flow"
)

// Names of formats in a flow.
const (
	CSV   = "csv"
	TSV   = "tsv"
	Fixed = "fixed"
)

// Keys are what flat files add to read.
type Keys struct {
	// CSV describes a delimited file.
	CSV ReadCSV `yaml:"csv"`
	// Records are the record types of a flat file, by name.
	Records []RecordType `yaml:"records"`
	// GroupBy is a column of a flat file. Consecutive rows with one value in it form a transaction, and are its lines.
	GroupBy flow.Code `yaml:"group_by"`
	// GroupsRepeat says that a value of GroupBy that comes again after other rows begins a new transaction.
	GroupsRepeat bool `yaml:"groups_repeat"`
}

// readKeys is set in init, because the checks of the keys refer to it.
var readKeys flow.Keys[flow.Read, Keys]

func init() { readKeys = flow.Extend[flow.Read, Keys](flow.Order{Rank: 2}) }

// Settings is all that a flow says of its flat files. Both halves are the flow's own, and not copies.
type Settings struct {
	*flow.Read
	*Keys
}

// SettingsOf returns the settings in a flow's read.
func SettingsOf(read *flow.Read) *Settings { return &Settings{Read: read, Keys: readKeys.Of(read)} }

// HasColumns reports whether records are delimited or of fixed width.
func (r *Settings) HasColumns() bool { return r.Format == CSV || r.Format == TSV || r.Format == Fixed }

func (r *Settings) isFlat() bool { return r.HasColumns() || r.hasObjects() }

// Syntax returns how paths into the files are written.
func (r *Settings) Syntax() path.Syntax {
	if r.hasObjects() {
		return path.Syntax{Names: path.Keys}
	}
	s := path.Syntax{Names: path.Columns, Nested: []string{"lines"}}
	s.Nested = append(s.Nested, r.recordNames()...)
	if r.Parts != nil {
		s.Nested = append(s.Nested, r.Parts.Line.Text)
	}
	return s
}

// ReadCSV describes a delimited file.
type ReadCSV struct {
	At flow.Position
	// Delimiter separates fields. Without it the header tells.
	Delimiter string `yaml:"delimiter"`
	// Decimal is the decimal mark of numbers.
	Decimal string `yaml:"decimal" enum:".|,"`
	// Columns names the fields of a file that has no header.
	Columns []string `yaml:"columns"`
	// Header says whether the file has a row of column names. By default it has, unless the flow names the columns.
	Header *bool `yaml:"header"`
	// Skip is the number of lines above the header, or above the first record. Without it the header is sought.
	Skip *int `yaml:"skip" min:"0"`
	// Footer is the number of lines under the table that are no rows.
	Footer int `yaml:"footer" min:"0"`
	// Totals is skip to pass over rows that are labelled Total or Sum, or keep if every row that looks like a summary is a transaction.
	Totals string `yaml:"totals" enum:"skip,keep"`
	// Summaries names the rows that are no transactions: for a column, the texts that it has in such rows. A * at the end of a text stands for any rest.
	Summaries map[string][]string `yaml:"summaries"`
	// OneTable says that a row is a transaction even if it looks like another header.
	OneTable bool `yaml:"one_table"`
	// Quote is the character around a value that holds a delimiter or a line break, or none. By default it is the double quote.
	Quote string `yaml:"quote"`
	// Escape is backslash if that makes the next character part of the value.
	Escape string `yaml:"escape"`
	// Multiline says that a quoted value is one value even if its lines look like rows.
	Multiline bool `yaml:"multiline"`
	// Ragged lets a row leave out its last fields, which are then empty.
	Ragged bool `yaml:"ragged"`
	// Negative is the mark, CR or DR, of amounts below zero. The other one marks amounts above zero.
	Negative string `yaml:"negative" enum:"CR,DR"`
	// Currency is any if amounts are numbers even where one column has several currency signs.
	Currency string `yaml:"currency" enum:"one,any"`
}

// NoQuote is the Quote of a file in which no character quotes.
const NoQuote = "none"

// checkQuoting leaves Escape as a backslash or empty.
func (c *ReadCSV) checkQuoting() error {
	switch c.Escape {
	case `\`, "backslash", "true":
		c.Escape = `\`
	case "", "none", "false":
		c.Escape = ""
	default:
		return c.At.Errorf("read.csv.escape must be backslash or none")
	}
	quote := cmp.Or(c.Quote, `"`)
	switch {
	case quote != NoQuote && (len(quote) != 1 || !strings.Contains("!\"#$%&'*/:<>?@^_`|~", quote)):
		return c.At.Errorf(`read.csv.quote must be one punctuation mark, such as "'", or none`)
	case strings.ContainsAny(c.Delimiter, "\r\n"+c.Escape) || quote != NoQuote && strings.Contains(c.Delimiter, quote):
		return c.At.Errorf("read.csv.delimiter cannot be a quote, an escape or a line break")
	}
	return nil
}

// splitting spells the settings that move the bounds of rows. It is empty for a flow without them, as stored documents expect.
func (c *ReadCSV) splitting() string {
	if c.Footer == 0 && len(c.Summaries) == 0 && c.Quote == "" && c.Escape == "" {
		return ""
	}
	return fmt.Sprintf(" %d %q %q %q", c.Footer, c.Summaries, c.Quote, c.Escape)
}

// RecordType is one kind of line in a flat file.
type RecordType struct {
	At   flow.Position
	Name string `yaml:",key"`
	// Starts is the text that a line of this type begins with. One type may do without, and takes all other lines.
	Starts string `yaml:"starts"`
	// Has is a key that only JSON lines of this type have, or key=value.
	Has string `yaml:"has"`
	// In is another type. A record belongs to the latest one of that type before it.
	In string `yaml:"in"`
	// Last refuses a file that does not end with this record. It is the default for a trailer.
	Last *bool `yaml:"last"`
	// Length is the number of characters in each fixed-width record.
	Length int `yaml:"length" min:"1"`
	// Columns are the type's fields, by name. In a delimited file a list of names will do.
	Columns []Column `yaml:"columns"`
}

// Column is a field of a record type.
type Column struct {
	At   flow.Position
	Name string `yaml:",key,listed"`
	// Span is the first position, from 1, and the width, in characters. In a delimited file it is the field's number.
	Span []int `yaml:"at,short"`
	// Scale is the number of implied decimals.
	Scale int `yaml:"scale" min:"0"`
}

// LineName is what paths call the rows of a transaction that GroupBy forms.
func (r *Settings) LineName() string {
	if r.Parts != nil {
		return r.Parts.Line.Text
	}
	return "lines"
}

// RecordNamed returns the place of a type in Records, or -1.
func (r *Settings) RecordNamed(name string) int {
	return slices.IndexFunc(r.Records, func(t RecordType) bool { return strings.EqualFold(t.Name, name) })
}

// Splitting is the share of these keys in flow.Read.Splitting.
func (k *Keys) Splitting(read *flow.Read) string {
	r := &Settings{Read: read, Keys: k}
	if !r.isFlat() {
		return ""
	}
	text := fmt.Sprintf(" %q %q %t %t", r.GroupBy.Text, r.CSV.Delimiter, r.CSV.Header != nil && *r.CSV.Header, r.CSV.Totals == "skip")
	if r.CSV.Skip != nil {
		text += fmt.Sprintf(" %d", *r.CSV.Skip)
	}
	text += r.CSV.splitting()
	splits := strings.ToLower("/" + r.Key.Text + "/" + r.GroupBy.Text + "/")
	for _, t := range r.Records {
		text += fmt.Sprintf(" %q %q %q %q %t", t.Name, t.Starts, t.Has, t.In, t.Columns == nil)
		for i, c := range t.Columns { // the others may be corrected
			if !strings.Contains(splits, "/"+strings.ToLower(c.Name)+"/") {
				continue
			}
			if c.Span == nil {
				c.Span = []int{i + 1}
			}
			text += fmt.Sprintf(" %v %d", c.Span, c.Scale)
		}
	}
	return text
}

// Delimiter reads the spellings of a tab that need no YAML escape.
func Delimiter(written string) string {
	if written == `\t` || strings.EqualFold(written, "tab") {
		return "\t"
	}
	return written
}
