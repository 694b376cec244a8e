// Package flat is the formats csv, tsv and fixed. It also reads the files of any other format that has one record on
// each line, such as JSON Lines: see LineInput.
//
// This package joins such files to the engine, and writes messages. Package flatfile has the flow's keys and the parser.
package flat

import (
	"slices"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/format/flat/flatfile"
)

func init() {
	format.Register(format.Format{
		Name:        flatfile.CSV,
		ContentType: "text/csv; charset=utf-8",
		Extension:   ".csv",
		Input:       &format.Input{Rank: 2, Traits: traits, Compile: compile},
		Output: &format.Output{
			Rank:        4,
			Traits:      encode.Traits{Flat: true, Rows: true, NameRow: true},
			Dialect:     func(t *flow.Target) encode.Dialect { return csvDialect{settings: targetKeys.Of(t).CSV} },
			WritesNames: func(t *flow.Target) bool { return targetKeys.Of(t).CSV.Header },
		},
	})
	// The check of the flow turns tsv into csv with a tab, so nothing later meets this name.
	format.Register(format.Format{Name: flatfile.TSV, Input: &format.Input{Rank: 3, Traits: traits, Compile: compile}})
	format.Register(format.Format{
		Name:        flatfile.Fixed,
		ContentType: "text/plain; charset=utf-8",
		Extension:   ".txt",
		Input:       &format.Input{Rank: 4, Traits: traits, Compile: compile},
		Output: &format.Output{
			Rank:       5,
			Traits:     encode.Traits{Flat: true, Rows: true, FixedWidths: true},
			Dialect:    func(*flow.Target) encode.Dialect { return fixedDialect{} },
			DefaultMap: sourceLayout,
		},
	})
}

// LineInput returns the Input of a format that has one JSON object on each line, or lines that convert turns into
// such. Call it once for a name, while the package is initialised.
func LineInput(name string, rank int, convert flatfile.Converter) *format.Input {
	flatfile.AddLineFormat(name, convert)
	return &format.Input{Rank: rank, Traits: traits, Compile: compile}
}

var notations = map[string]decimal.Notation{"": decimal.Unstated, ".": decimal.Point, ",": decimal.Comma}

func traits(read *flow.Read) format.Traits {
	keys := flatfile.SettingsOf(read)
	t := format.Traits{Syntax: keys.Syntax()}
	if keys.GroupBy.Given() {
		t.GroupedRows = keys.LineName()
	}
	if !keys.HasColumns() {
		t.TypedValues = true
		return t
	}
	t.ChecksNames = true
	t.Notation = notations[keys.CSV.Decimal]
	t.OneRow = read.Format == flatfile.CSV && !keys.GroupBy.Given() && len(keys.Records) <= 1
	return t
}

// compiled reads the files of one flow.
type compiled struct {
	keys  *flatfile.Settings
	file  *flatfile.Format
	usage format.Usage
}

func compile(f *flow.Flow) (format.Compiled, error) {
	file, err := flatfile.New(&f.Read)
	if err != nil {
		return nil, err
	}
	return &compiled{keys: flatfile.SettingsOf(&f.Read), file: file}, nil
}

func (c *compiled) Records() split.Records { return c }

func (c *compiled) Locate(steps []path.Step) (recordType int, within []path.Step) {
	return c.file.Descend(flatfile.None, steps)
}

func (c *compiled) CheckPath(steps []path.Step) error { return c.file.Want(steps) }

// Declares is never so, because flat files have no schema.
func (c *compiled) Declares([]path.Step) bool { return false }

// Prepare learns how the flow reads records, beyond the names that CheckPath has seen.
func (c *compiled) Prepare(u format.Usage) error {
	c.usage = u
	for _, r := range u.Reads {
		for _, kind := range u.Kinds {
			if err := c.prepareRead(kind, r); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *compiled) prepareRead(kind *path.Path, r format.Read) error {
	steps, _ := r.Path.From(kind.Steps)
	recordType, within := c.Locate(steps)
	if len(within) == 0 && r.Content {
		c.file.WantAll()
	}
	startsAtTop := r.Path.Absolute || r.Path.Up == len(kind.Steps)
	hasPredicates := slices.ContainsFunc(steps, func(s path.Step) bool { return s.Predicates != nil })
	if !startsAtTop || r.All || recordType == flatfile.None || hasPredicates {
		return nil
	}
	// The path reads only the first record of a type in the whole file.
	holdsTransactions := slices.ContainsFunc(c.usage.Kinds, func(other *path.Path) bool { return other.Steps[0].Local == steps[0].Local })
	if !holdsTransactions {
		t := &c.file.Types[recordType]
		t.Single = t.Parent == flatfile.None
		return nil
	}
	if r.Batch {
		return nil
	}
	return r.At.Errorf("%s would give every transaction the value from the file's first %s; write %s for its own, in the flow's map",
		r.Path, steps[0].Name, c.usage.FromTransaction(steps))
}
