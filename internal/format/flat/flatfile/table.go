package flatfile

import (
	"fmt"
	"io"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
)

// ReadTable visits the rows of a delimited file with a header, with the values of the named columns, trimmed.
// A malformed row is an error.
func ReadTable(in io.Reader, columns []string, visit func(line int64, values []string) error) error {
	f, err := newFormat(&Settings{
		Read: &flow.Read{Format: CSV, Transactions: []flow.Code{{Text: "/row"}}},
		Keys: &Keys{CSV: ReadCSV{Totals: "keep"}, Records: []RecordType{{Name: "row"}}},
	})
	if err != nil {
		return err
	}
	steps := make([]path.Step, len(columns))
	for i, name := range columns {
		steps[i] = path.Step{Name: name, Local: record.Column(name).Local}
		if err := f.wantIn(f.Detail, steps[i:i+1]); err != nil {
			return err
		}
	}
	s, _, err := f.Begin(in)
	if err != nil {
		return err
	}
	values := make([]string, len(columns))
	for s.Next() {
		if s.Fault.Code != "" {
			return fmt.Errorf("line %d: %s", s.Line, s.Fault.Message)
		}
		for i := range steps {
			values[i] = string(s.First(steps[i : i+1]))
		}
		if err := visit(s.Line, values); err != nil {
			return err
		}
	}
	return s.Err()
}
