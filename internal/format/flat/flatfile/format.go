// Package flatfile reads delimited, fixed-width and JSON Lines files one record at a time, without allocation.
//
// A Format is what the flow says of such files, and a Layout what one file shows of itself: its delimiter, header and
// line ends. A Parser needs both, and can begin at any record. Where a file can be read in two ways, it says so and names
// the setting that decides.
//
// As a tree, a file is its records, named by their types. Each holds its columns, and then the records that are in it.
//
// The flow's keys are in keys.go and check.go. layout.go finds the header and the delimiter. parser.go reads a record,
// with delimited.go, fixed.go and json.go for each kind. Most other files belong to the Audit, which watches a whole file
// for rows that are no transactions, such as totals, and for transactions that would be passed over.
package flatfile

import (
	"fmt"
	"slices"
	"strings"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/flow/suggest"
)

// Limits on one record.
const (
	// MaxRow is its size in bytes.
	MaxRow = 16 << 20
	// MaxColumns is the number of its columns.
	MaxColumns = 16384
	// MaxValues is the number of values in a JSON line, and MaxDepth how deep they nest.
	MaxValues = 1_000_000
	MaxDepth  = 200
	// MaxKeys is the number of different keys in a JSON line.
	MaxKeys = 100_000
)

// None is no record type: that of a blank line, and the parent of the types that stand directly in the file.
const None = -1

const listedColumns = 12

// Format is a flow's description of its flat files. Once it has been told what the flow reads, it is safe for concurrent use.
type Format struct {
	Types []Type
	// Kinds are the types of transactions.
	Kinds []int
	// Detail is the one of them that takes unclaimed lines, or else the first. Trailer is the type that ends a file, or None.
	Detail, Trailer int
	// Lines is the type that each row has inside a group of rows with one value at GroupBy, or None.
	Lines   int
	GroupBy []path.Step
	// Repeats says that such a value may come again, and then begins a new transaction.
	Repeats bool
	// Cut leads to the list in a JSON line that is cut into parts.
	Cut []path.Step

	read     *Settings
	fallback int      // the type of lines that no other claims, or None
	wanted   []string // columns that the flow reads of the types that the header describes
	whole    bool     // the flow reads records whole
	used     map[record.Symbol]bool
	// summaries are the rows that the flow declares to be no transactions.
	summaries []summary
	// longest is the greatest length of a type, or 0 unless every type has one.
	longest int
}

// Type is a record type.
type Type struct {
	Name *record.Name
	// Parent is the type that it is in, and Level is 1 where that is None.
	Parent, Level int
	// Wanted says that the flow reads such records, and Single that somewhere it reads only the first.
	Wanted, Single bool
	// Transaction says that it is among Kinds.
	Transaction bool

	spec    *RecordType
	columns []column // nil if the header names them
	fields  int      // of a delimited record, or the characters of a fixed one, up to its last column
	lastAt  int      // where its last column starts
	listed  bool     // the columns are all the fields
}

type column struct {
	name *record.Name
	// at counts fields or characters from 0.
	at, width, scale int
}

// New compiles the flat-file keys of a loaded flow. A mistake is a *flow.Error.
func New(read *flow.Read) (*Format, error) { return newFormat(SettingsOf(read)) }

func newFormat(read *Settings) (*Format, error) {
	f := &Format{read: read, Trailer: None, Lines: None, Repeats: read.GroupsRepeat, fallback: None, used: map[record.Symbol]bool{}}
	for i := range read.Records {
		if err := f.addType(&read.Records[i]); err != nil {
			return nil, err
		}
	}
	for _, written := range read.Transactions {
		kind := read.RecordAt(written)
		f.Kinds = append(f.Kinds, kind)
		f.Types[kind].Transaction = true
	}
	f.Detail = f.Kinds[0]
	if slices.Contains(f.Kinds, f.fallback) {
		f.Detail = f.fallback
	}
	f.longest = longestOf(read.Records)
	err := f.compileSummaries()
	if err != nil {
		return nil, err
	}
	if read.GroupBy.Given() {
		lines := f.Types[f.Detail]
		lines.Name = f.name(read.LineName())
		lines.Parent = f.Detail
		lines.Level++
		lines.Transaction = false
		f.Lines = len(f.Types)
		f.Types = append(f.Types, lines)
		f.GroupBy, err = plainSteps(read, read.GroupBy, "read.group_by")
		if err == nil {
			if err := f.wantIn(f.Detail, f.GroupBy); err != nil {
				return nil, read.GroupBy.At.Errorf("read.group_by: %v", err)
			}
		}
	} else if read.holdsLists() && read.Parts != nil {
		f.Cut, err = plainSteps(read, read.Parts.Line, "read.parts.line")
		if err == nil && f.LineType(f.Cut) != None {
			f.Cut = nil
		}
	}
	return f, err
}

func plainSteps(read *Settings, code flow.Code, key string) ([]path.Step, error) {
	p, err := read.Syntax().Compile(code)
	if err != nil {
		return nil, err
	}
	if !p.IsPlain() {
		return nil, code.At.Errorf("%s must be a plain name in the record, without a leading slash, .., * or [ ]", key)
	}
	return p.Steps, nil
}

func (f *Format) name(text string) *record.Name {
	if f.read.hasObjects() {
		return record.NewName(text)
	}
	return record.Column(text)
}

func (f *Format) addType(spec *RecordType) error {
	t := Type{Name: f.name(spec.Name), Parent: f.read.RecordNamed(spec.In), Level: 1, spec: spec, listed: true}
	for in := t.Parent; in != None; in = f.read.RecordNamed(f.read.Records[in].In) {
		t.Level++
	}
	for _, other := range f.Types {
		if other.spec.Starts == spec.Starts && other.spec.Has == spec.Has {
			return spec.At.Errorf("record types %s and %s cannot be told apart; give each its own starts", other.spec.Name, spec.Name)
		}
	}
	switch {
	case f.read.hasObjects() && spec.Columns != nil:
		return spec.At.Errorf("a JSON line names its own values, so leave out the columns of %s", spec.Name)
	case !f.read.hasObjects() && spec.Has != "":
		return spec.At.Errorf("has is for JSON Lines; tell %s by its starts", spec.Name)
	case f.read.Format != Fixed && spec.Length != 0:
		return spec.At.Errorf("length is for fixed-width records")
	case len(spec.Columns) > MaxColumns:
		return spec.At.Errorf("a record may have at most %d columns", MaxColumns)
	case spec.Starts == "" && spec.Has == "":
		f.fallback = len(f.Types)
	}
	if spec.Last != nil && *spec.Last {
		f.Trailer = len(f.Types)
	}
	if f.read.Format == Fixed || spec.Starts != "" {
		t.columns = []column{}
	}
	next := 0
	for _, c := range spec.Columns {
		made, err := f.column(c, next)
		if err != nil {
			return err
		}
		if t.column(made.name.Local) != nil {
			return c.At.Errorf("record type %s has the column %s twice", spec.Name, c.Name)
		}
		next = made.at + made.width
		t.lastAt = max(t.lastAt, made.at)
		t.columns = append(t.columns, made)
		t.fields = max(t.fields, next)
		t.listed = t.listed && c.Span == nil
	}
	if spec.Length != 0 && spec.Length < t.fields {
		return spec.At.Errorf("the columns of %s reach position %d, past its length of %d", spec.Name, t.fields, spec.Length)
	}
	t.listed = t.listed && len(t.columns) > 0
	f.Types = append(f.Types, t)
	return nil
}

func (f *Format) column(c Column, next int) (column, error) {
	made := column{name: record.Column(c.Name), at: next, width: 1, scale: c.Scale}
	outside := func(most int) bool { return slices.Min(c.Span) < 1 || slices.Max(c.Span) > most }
	switch {
	case c.Scale > decimal.MaxDigits:
		return made, c.At.Errorf("column %s has a scale above %d", c.Name, decimal.MaxDigits)
	case f.read.Format == Fixed && (len(c.Span) != 2 || outside(MaxRow)):
		return made, c.At.Errorf("column %s needs at: [first position, width], counted from 1, as in [10, 9]", c.Name)
	case f.read.Format == Fixed:
		made.at = c.Span[0] - 1
		made.width = c.Span[1]
	case c.Span != nil && (len(c.Span) != 1 || outside(MaxColumns)):
		return made, c.At.Errorf("in a delimited file, at is the number of %s's field, counted from 1; for positions set read.format to fixed", c.Name)
	case c.Span != nil:
		made.at = c.Span[0] - 1
	}
	return made, nil
}

func (t *Type) column(name record.Symbol) *column { return findColumn(t.columns, name) }

func findColumn(columns []column, name record.Symbol) *column {
	for i := range columns {
		if columns[i].name.Local == name {
			return &columns[i]
		}
	}
	return nil
}

func (f *Format) child(parent int, s *path.Step) int {
	return slices.IndexFunc(f.Types, func(t Type) bool { return t.Parent == parent && t.Name.Local == s.Local })
}

// Descend follows steps from a type as long as they name records, and returns the last of those types and the other steps.
func (f *Format) Descend(from int, steps []path.Step) (int, []path.Step) {
	for len(steps) > 0 && f.child(from, &steps[0]) != None {
		from = f.child(from, &steps[0])
		steps = steps[1:]
	}
	return from, steps
}

// LineType returns the type that steps lead to inside some kind of transaction, or None.
func (f *Format) LineType(steps []path.Step) int {
	for _, kind := range f.Kinds {
		found, _ := f.Descend(kind, steps)
		if found != kind {
			return found
		}
	}
	return None
}

// Want notes that the flow reads what the steps from the file's top lead to. It fails if they can never match.
func (f *Format) Want(steps []path.Step) error {
	in, rest := f.Descend(None, steps)
	if in != None {
		f.Types[in].Wanted = true
	}
	return f.wantIn(in, rest)
}

// WantAll notes that the flow reads records with all their columns.
func (f *Format) WantAll() { f.whole = true }

func (f *Format) wantIn(in int, rest []path.Step) error {
	if len(rest) == 0 {
		return nil
	}
	s := rest[0]
	if s.Name == "*" {
		f.WantAll()
		return nil
	}
	other := f.read.RecordNamed(s.Name)
	f.used[s.Local] = true
	switch {
	case in != None && f.read.hasObjects():
		return nil
	case other >= 0 && (in == None || len(rest) > 1):
		return fmt.Errorf("%s records are at %s, and a transaction reaches the record that it is in with ../COLUMN", s.Name, f.pathOf(other))
	case in == None:
		return fmt.Errorf("a path that starts with / names a record type, and read.records has no %s; write a column without the slash%s",
			s.Name, suggest.Hint(s.Name, f.typeNames()))
	case len(rest) > 1:
		return fmt.Errorf("there are no records called %s here%s", s.Name, f.groupHint(s.Name))
	case f.Types[in].columns == nil:
		elsewhere := f.Types[in].Transaction && slices.ContainsFunc(f.Kinds, func(kind int) bool { return f.Types[kind].column(s.Local) != nil })
		if !elsewhere && !slices.Contains(f.wanted, s.Name) {
			f.wanted = append(f.wanted, s.Name)
		}
	case f.Types[in].column(s.Local) == nil:
		var names []string
		for _, c := range f.Types[in].columns {
			names = append(names, c.name.Raw)
		}
		return fmt.Errorf("record type %s has no column %s%s", f.Types[in].spec.Name, s.Name, f.columnHint(s.Name, names))
	}
	return nil
}

func (f *Format) pathOf(t int) string {
	if t == None {
		return ""
	}
	return f.pathOf(f.Types[t].Parent) + "/" + f.Types[t].Name.Raw
}

func (f *Format) typeNames() (names []string) {
	for _, t := range f.read.Records {
		names = append(names, t.Name)
	}
	return names
}

// groupHint helps one who expects lines where the flow makes none, or under another name.
func (f *Format) groupHint(name string) string {
	t := f.read.RecordNamed(name)
	switch {
	case t != None && !f.Types[t].Transaction:
		return fmt.Sprintf("; to have %s records inside the transaction, give that type in: %s", name, f.Types[f.Detail].spec.Name)
	case t == None && !slices.Contains([]string{"lines", "line", "rows"}, strings.ToLower(name)):
		return ""
	case f.Lines != None:
		return "; the rows of a transaction are called " + f.read.LineName()
	}
	return "; to make consecutive rows the lines of one transaction, name their common column in read.group_by and write each: lines"
}

func (f *Format) columnHint(name string, names []string) string {
	hint := f.groupHint(name)
	if hint != "" {
		return hint
	}
	hint = suggest.Hint(name, names)
	if hint != "" || names == nil {
		return hint
	}
	var listed []string
	for _, name := range names[:min(len(names), listedColumns)] {
		listed = append(listed, fmt.Sprintf("%.40q", name))
	}
	if len(names) > listedColumns {
		listed = append(listed, "and more")
	}
	return "; it has " + strings.Join(listed, ", ")
}
