package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/tranche/internal/flow/suggest"
)

// ReadCSV describes a delimited file.
type ReadCSV struct {
	At Position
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
	At   Position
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
	At   Position
	Name string `yaml:",key,listed"`
	// Span is the first position, from 1, and the width, in characters. In a delimited file it is the field's number.
	Span []int `yaml:"at,short"`
	// Scale is the number of implied decimals.
	Scale int `yaml:"scale" min:"0"`
}

// LineName is what paths call the rows of a transaction that GroupBy forms.
func (r *Read) LineName() string {
	if r.Parts != nil {
		return r.Parts.Line.Text
	}
	return "lines"
}

// RecordNamed returns the place of a type in Records, or -1.
func (r *Read) RecordNamed(name string) int {
	return slices.IndexFunc(r.Records, func(t RecordType) bool { return strings.EqualFold(t.Name, name) })
}

func (r *Read) flatSplitting() string {
	if r.Format == XML {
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

// delimiter reads the spellings of a tab that need no YAML escape.
func delimiter(written string) string {
	if written == `\t` || strings.EqualFold(written, "tab") {
		return "\t"
	}
	return written
}

// checkFlat brings every way to describe a flat file into one form: Records has all types, each with its In, and
// each of Transactions is the whole path to one of them.
func (r *Read) checkFlat() error {
	if r.Format == "tsv" {
		r.Format = CSV
		r.CSV.Delimiter = cmp.Or(r.CSV.Delimiter, "\t")
	}
	r.CSV.Delimiter = delimiter(r.CSV.Delimiter)
	delimited := r.CSV.Delimiter != "" || r.CSV.Columns != nil || r.CSV.Header != nil ||
		r.CSV.Quote != "" || r.CSV.Escape != "" || r.CSV.Ragged || r.CSV.Multiline || r.CSV.OneTable
	switch {
	case r.Format == XML && (r.CSV.Footer != 0 || r.CSV.Summaries != nil):
		return r.CSV.At.Errorf("read.csv.footer and read.csv.summaries are for flat files; set read.format to csv, fixed or jsonl")
	case r.Format == XML && (r.Records != nil || r.GroupBy.Given()):
		return r.At.Errorf("read.records and read.group_by are for flat files; set read.format to csv, fixed or jsonl")
	case r.Format != CSV && delimited:
		return r.CSV.At.Errorf("read.csv describes a delimited file; set read.format to csv")
	case r.Format == XML:
		return nil
	case r.Format == Fixed && len(r.Records) == 0:
		return r.At.Errorf("a fixed-width file needs read.records, as in {detail: {columns: {id: {at: [1, 8]}}}}")
	}
	if err := r.CSV.checkQuoting(); err != nil {
		return err
	}
	kinds, err := r.findKinds()
	if err != nil {
		return err
	}
	detail := kinds[0]
	if untyped := slices.IndexFunc(kinds, func(t int) bool { return r.Records[t].Starts == "" }); untyped >= 0 {
		detail = kinds[untyped]
	}
	if t := &r.Records[detail]; t.Columns == nil {
		for _, name := range r.CSV.Columns {
			t.Columns = append(t.Columns, Column{At: r.CSV.At, Name: name})
		}
		if t.Columns == nil && r.CSV.Header != nil && !*r.CSV.Header {
			return r.CSV.At.Errorf("a file without a header needs read.csv.columns, as in [id, name, price]")
		}
	} else if r.CSV.Columns != nil {
		return r.CSV.At.Errorf("read.csv.columns and read.records.%s.columns say the same thing; keep one", t.Name)
	}
	if err := r.findLines(detail); err != nil {
		return err
	}
	if len(kinds) > 1 && r.GroupBy.Given() {
		return r.GroupBy.At.Errorf("rows are grouped only where read.transaction names one record type")
	}
	return r.nest(kinds)
}

// findKinds returns the type that each entry of read.transaction names, and checks those of read.ignore.
func (r *Read) findKinds() (kinds []int, err error) {
	if len(r.Transactions) == 0 {
		r.Transactions = []Code{{}}
	}
	for _, written := range r.Transactions {
		kind, err := r.findDetail(written)
		if err != nil {
			return nil, err
		}
		if slices.Contains(kinds, kind) {
			return nil, written.At.Errorf("read.transaction names %s twice", r.Records[kind].Name)
		}
		kinds = append(kinds, kind)
	}
	for _, written := range r.Ignore {
		switch t := r.RecordAt(written); {
		case t < 0 && r.Format == JSONL:
			// It names a key.
		case t < 0:
			return nil, written.At.Errorf("read.ignore: read.records has no type %s%s", written.Text, suggest.Hint(written.Text, r.recordNames()))
		case slices.Contains(kinds, t):
			return nil, written.At.Errorf("%s is both in read.ignore and a type of transactions; keep one", r.Records[t].Name)
		}
	}
	return kinds, nil
}

// RecordAt returns the place in Records of the type that a path ends with, or -1.
func (r *Read) RecordAt(path Code) int {
	return r.RecordNamed(path.Text[strings.LastIndexByte(path.Text, '/')+1:])
}

// findDetail returns the type of transactions, which it adds if the format needs no description of it.
func (r *Read) findDetail(written Code) (int, error) {
	steps := strings.Split(strings.Trim(written.Text, "/"), "/")
	name := steps[len(steps)-1]
	if slices.Contains([]string{"", ".", "*"}, name) {
		name = "detail"
	}
	detail := r.RecordNamed(name)
	if detail < 0 && slices.Contains([]string{"detail", "row", "record", "line"}, name) {
		detail = slices.IndexFunc(r.Records, func(t RecordType) bool { return t.Starts == "" && t.Has == "" })
		described := slices.ContainsFunc(r.Records, func(t RecordType) bool { return t.Name != "header" && !t.isTrailer() })
		if detail < 0 && !described && r.Format != Fixed {
			detail = len(r.Records)
			r.Records = append(r.Records, RecordType{At: r.At, Name: name})
		} else if detail < 0 && len(r.Records) == 1 {
			detail = 0
		}
	}
	at := cmp.Or(written.At, r.At)
	switch {
	case detail < 0 && r.Records == nil:
		return 0, at.Errorf("each row of a flat file is a transaction, so leave out read.transaction; " +
			"to make one transaction of consecutive rows, name their common column in read.group_by")
	case detail < 0:
		return 0, at.Errorf("read.records has no type %s; name the type of transactions in read.transaction%s", name, suggest.Hint(name, r.recordNames()))
	}
	steps[len(steps)-1] = r.Records[detail].Name
	return detail, r.chain(steps, at)
}

func (t *RecordType) isTrailer() bool {
	name := strings.ToLower(t.Name)
	return t.In == "" && (strings.Contains(name, "trailer") || strings.Contains(name, "footer"))
}

func (r *Read) recordNames() (names []string) {
	for _, t := range r.Records {
		names = append(names, t.Name)
	}
	return names
}

// chain puts each of the named types in the one before it.
func (r *Read) chain(names []string, at Position) error {
	for i, name := range names {
		t := r.RecordNamed(name)
		if t < 0 {
			return at.Errorf("read.records has no type %s%s", name, suggest.Hint(name, r.recordNames()))
		}
		if i > 0 {
			r.Records[t].In = cmp.Or(r.Records[t].In, names[i-1])
		}
	}
	return nil
}

// findLines works out what read.parts.line means: records of another type, a list in a JSON line, or rows with one key.
func (r *Read) findLines(detail int) error {
	if r.GroupBy.Given() && !r.Key.Given() {
		r.Key = r.GroupBy
	}
	if r.Parts == nil {
		return nil
	}
	line := &r.Parts.Line
	steps := strings.Split(strings.TrimPrefix(line.Text, "/"), "/")
	switch t := r.RecordNamed(steps[0]); {
	case t >= 0 && t != detail && !r.GroupBy.Given():
		return r.chain(append([]string{r.Records[detail].Name}, steps...), line.At)
	case r.Format == JSONL && t < 0 && !r.GroupBy.Given():
		return nil
	case len(steps) > 1 || !PlainName.MatchString(steps[0]) || t >= 0 && t != detail:
		return line.At.Errorf("read.parts.line must be a record type, or a name such as lines for the rows that read.group_by joins")
	case !r.Key.Given():
		return line.At.Errorf("read.parts needs transactions with lines; name the column that consecutive rows share in read.group_by")
	}
	line.Text = steps[0]
	r.GroupBy = cmp.Or(r.GroupBy, r.Key)
	return nil
}

// nest checks each In, and sets Transactions and the trailer's Last.
func (r *Read) nest(kinds []int) error {
	trailer := -1
	for i := range r.Records {
		t := &r.Records[i]
		if !PlainName.MatchString(t.Name) {
			return t.At.Errorf("a record type's name must be up to 64 letters, digits, dots, dashes and underscores")
		}
		whole := "/" + t.Name
		for outer, depth := t, 0; outer.In != ""; depth++ {
			in := r.RecordNamed(outer.In)
			if in < 0 || depth == len(r.Records) {
				return outer.At.Errorf("record type %s is in %s, which must be another type that is not in it%s", outer.Name, outer.In, suggest.Hint(outer.In, r.recordNames()))
			}
			if slices.Contains(kinds, i) && slices.Contains(kinds, in) && in != i {
				return t.At.Errorf("%s is in %s, so only one of them can be in read.transaction", t.Name, r.Records[in].Name)
			}
			outer = &r.Records[in]
			whole = "/" + outer.Name + whole
		}
		if k := slices.Index(kinds, i); k >= 0 {
			r.Transactions[k] = Code{At: cmp.Or(r.Transactions[k].At, t.At), Text: whole}
		} else if r.GroupBy.Given() && r.RecordNamed(t.In) == kinds[0] {
			return t.At.Errorf("read.group_by makes transactions of rows of one type, so %s cannot be in %s; keep one of the two", t.Name, t.In)
		} else if t.isTrailer() && (trailer < 0 || !strings.EqualFold(r.Records[trailer].Name, "trailer")) {
			trailer = i
		}
	}
	if trailer >= 0 && !slices.ContainsFunc(r.Records, func(t RecordType) bool { return t.Last != nil && *t.Last }) {
		r.Records[trailer].Last = cmp.Or(r.Records[trailer].Last, new(true))
	}
	return nil
}
