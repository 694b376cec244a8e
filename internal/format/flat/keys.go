package flat

import (
	"strings"
	"unicode/utf8"

	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format/flat/flatfile"
)

// csvKeys are what CSV adds to a target.
type csvKeys struct {
	// CSV describes delimited output.
	CSV WriteCSV `yaml:"csv"`
}

// WriteCSV describes delimited output.
type WriteCSV struct {
	// Delimiter separates fields.
	Delimiter string `yaml:"delimiter" default:","`
	// Decimal is the decimal mark of numbers.
	Decimal string `yaml:"decimal" default:"." enum:".|,"`
	// Header writes the field names first.
	Header bool `yaml:"header" default:"true"`
	// Guard keeps text from being a spreadsheet formula.
	Guard bool `yaml:"guard" default:"true"`
}

var targetKeys = flow.Extend[flow.Target, csvKeys](flow.Order{Before: "ordered", Rank: 2})

func (k *csvKeys) Check(_ *flow.Flow, t *flow.Target) error {
	k.CSV.Delimiter = flatfile.Delimiter(k.CSV.Delimiter)
	if utf8.RuneCountInString(k.CSV.Delimiter) != 1 || strings.ContainsAny(k.CSV.Delimiter, "\"\r\n") {
		return t.At.Errorf("csv.delimiter must be one character, and not a quote or a line break")
	}
	return nil
}
