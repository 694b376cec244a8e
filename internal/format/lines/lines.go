// Package lines adds a format that has one record on each line, from two functions. It is the quick way to add a
// format; package format describes the full one.
//
// Each line is a transaction, and a path is the name of one of its values. Everything that a flow can say of JSON
// Lines works too, such as read.key, read.group_by, and record types that are told apart by has. A reject is the
// source's own lines. A line that states a count, a total or an id is made to fit the reject through Parse and Write. It
// stays as it was if there is no Write, or if Write cannot give a line with the new values.
package lines

import (
	"cmp"
	"fmt"
	"unicode/utf8"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/format/flat"
	"example.com/tranche/internal/format/flat/flatfile"
)

// Value is one named value of a record.
type Value struct{ Name, Text string }

// Format describes a format with one record on each line. Its functions are called from many goroutines, and more than
// once for the same record, so they must always give the same result.
type Format struct {
	// Name is what read.format or a target's format says.
	Name string
	// ContentType is that of a message. The default is plain text.
	ContentType string
	// Extension ends a message's default file name. The default is a dot and the Name.
	Extension string
	// Parse turns a line that is not blank, without its line end, into values with different names. It returns none for
	// a line that is no record, such as a comment. An error makes that one transaction invalid, and is reported with
	// the line's number. Parse is nil for a format that is only written.
	Parse func(line string) ([]Value, error)
	// Write turns a record into a line, without its line end. A missing value is empty, and the values of a nested
	// record have names such as buyer.name. An error makes that one transaction invalid. Write must not keep the slice.
	// It is nil for a format that is only read.
	Write func(values []Value) (string, error)
}

// Register makes a format known to flows. Call it while the package is initialised. It panics if the name is taken.
func Register(f Format) {
	if !flow.PlainName.MatchString(f.Name) || f.Parse == nil && f.Write == nil {
		panic(fmt.Sprintf("lines: the format %q needs a plain name, and Parse or Write", f.Name))
	}
	full := format.Format{
		Name:        f.Name,
		ContentType: cmp.Or(f.ContentType, "text/plain; charset=utf-8"),
		Extension:   cmp.Or(f.Extension, "."+f.Name),
	}
	if f.Parse != nil {
		full.Input = flat.LineInput(f.Name, 0, f.appendObject)
	}
	if f.Write != nil {
		full.Output = &format.Output{
			Traits:  encode.Traits{Flat: true, Rows: true, UniqueNames: true},
			Dialect: func(*flow.Target) encode.Dialect { return dialect{&f} },
		}
	}
	if f.Parse != nil && f.Write != nil {
		flatfile.AddLineWriter(f.Name, f.lineOf)
	}
	format.Register(full)
}

// appendObject appends the values of a line as a JSON object.
func (f *Format) appendObject(object, line []byte) (_ []byte, err error) {
	defer recoverAsError(&err)
	values, err := f.Parse(string(line))
	if err != nil {
		return nil, err
	}
	if len(values) == 0 {
		return object, nil
	}
	separator := byte('{')
	for _, v := range values {
		if !utf8.ValidString(v.Name) || !utf8.ValidString(v.Text) {
			return nil, fmt.Errorf("its value %.40q is not valid UTF-8", v.Name)
		}
		object = encode.AppendJSONString(append(object, separator), v.Name)
		object = encode.AppendJSONString(append(object, ':'), v.Text)
		separator = ','
	}
	return append(object, '}'), nil
}

// recoverAsError keeps a function that trips over one record from stopping all others.
func recoverAsError(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v", cause)
	}
}
