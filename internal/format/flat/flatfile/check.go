package flatfile

import (
	"cmp"
	"slices"
	"strings"

	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/flow/suggest"
)

// Check brings every way to describe a flat file into one form: Records has all types, each with its In, and
// each of Transactions is the whole path to one of them.
func (k *Keys) Check(_ *flow.Flow, read *flow.Read) error {
	r := &Settings{Read: read, Keys: k}
	if r.Format == TSV {
		r.Format = CSV
		r.CSV.Delimiter = cmp.Or(r.CSV.Delimiter, "\t")
	}
	r.CSV.Delimiter = Delimiter(r.CSV.Delimiter)
	delimited := r.CSV.Delimiter != "" || r.CSV.Columns != nil || r.CSV.Header != nil ||
		r.CSV.Quote != "" || r.CSV.Escape != "" || r.CSV.Ragged || r.CSV.Multiline || r.CSV.OneTable
	switch {
	case !r.isFlat() && (r.CSV.Footer != 0 || r.CSV.Summaries != nil):
		return r.CSV.At.Errorf("read.csv.footer and read.csv.summaries are for flat files; set read.format to csv, fixed or jsonl")
	case !r.isFlat() && (r.Records != nil || r.GroupBy.Given()):
		return r.At.Errorf("read.records and read.group_by are for flat files; set read.format to csv, fixed or jsonl")
	case r.Format != CSV && delimited:
		return r.CSV.At.Errorf("read.csv describes a delimited file; set read.format to csv")
	case !r.isFlat():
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
	if r.RowsAreData {
		r.CSV.Totals = "keep"
	}
	detail := kinds[0]
	untyped := slices.IndexFunc(kinds, func(t int) bool { return r.Records[t].Starts == "" })
	if untyped >= 0 {
		detail = kinds[untyped]
	}
	t := &r.Records[detail]
	if t.Columns == nil {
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
func (r *Settings) findKinds() (kinds []int, err error) {
	if len(r.Transactions) == 0 {
		r.Transactions = []flow.Code{{}}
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
		t := r.RecordAt(written)
		switch {
		case t < 0 && r.hasObjects():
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
func (r *Settings) RecordAt(written flow.Code) int {
	return r.RecordNamed(written.Text[strings.LastIndexByte(written.Text, '/')+1:])
}

// findDetail returns the type of transactions, which it adds if the format needs no description of it.
func (r *Settings) findDetail(written flow.Code) (int, error) {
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

func (r *Settings) recordNames() (names []string) {
	for _, t := range r.Records {
		names = append(names, t.Name)
	}
	return names
}

// chain puts each of the named types in the one before it.
func (r *Settings) chain(names []string, at flow.Position) error {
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
func (r *Settings) findLines(detail int) error {
	if r.GroupBy.Given() && !r.Key.Given() {
		r.Key = r.GroupBy
	}
	if r.Parts == nil {
		return nil
	}
	line := &r.Parts.Line
	steps := strings.Split(strings.TrimPrefix(line.Text, "/"), "/")
	t := r.RecordNamed(steps[0])
	switch {
	case t >= 0 && t != detail && !r.GroupBy.Given():
		return r.chain(append([]string{r.Records[detail].Name}, steps...), line.At)
	case r.holdsLists() && t < 0 && !r.GroupBy.Given():
		return nil
	case len(steps) > 1 || !flow.PlainName.MatchString(steps[0]) || t >= 0 && t != detail:
		return line.At.Errorf("read.parts.line must be a record type, or a name such as lines for the rows that read.group_by joins")
	case !r.Key.Given():
		return line.At.Errorf("read.parts needs transactions with lines; name the column that consecutive rows share in read.group_by")
	}
	line.Text = steps[0]
	r.GroupBy = cmp.Or(r.GroupBy, r.Key)
	return nil
}

// nest checks each In, and sets Transactions and the trailer's Last.
func (r *Settings) nest(kinds []int) error {
	trailer := -1
	for i := range r.Records {
		t := &r.Records[i]
		if !flow.PlainName.MatchString(t.Name) {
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
		k := slices.Index(kinds, i)
		if k >= 0 {
			r.Transactions[k] = flow.Code{At: cmp.Or(r.Transactions[k].At, t.At), Text: whole}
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
