package plugin

import "example.com/tranche/internal/format/lines"

// Value is one value of a record, with the fields Name and Text.
type Value = lines.Value

// LineFormat is a format with one record on each line. Each line is a transaction, and a path is the name of one of
// its values. Keys, grouping, stated counts, rejects and resuming after a crash work as they do for JSON Lines.
//
// A reject states its own count, totals and id, so that it can be submitted again. For that, Write must also write the
// header or trailer lines that state them, so that Parse reads the same values back. Otherwise, and in a format without
// Write, those lines stay as they were in the whole file.
//
// Parse and Write are called from many goroutines, and more than once for the same record, so they must always give the
// same result. An error or a panic in either makes that one transaction invalid.
type LineFormat struct {
	// Name is what read.format or a target's format says.
	Name string
	// ContentType is that of a message. The default is plain text.
	ContentType string
	// Extension ends a message's default file name. The default is a dot and the Name.
	Extension string
	// Parse turns a line that is not blank, without its line end, into values with different names. It returns none for
	// a line that is no record, such as a comment. It is nil for a format that is only written.
	Parse func(line string) ([]Value, error)
	// Write turns a record into a line, without its line end. A missing value is empty, and the values of a nested
	// record have names such as buyer.name. It must not keep the slice. It is nil for a format that is only read.
	Write func(values []Value) (string, error)
}

// RegisterLineFormat lets flows name a format. Call it in init.
func RegisterLineFormat(f LineFormat) { lines.Register(lines.Format(f)) }
