// Package csvfile is the lookup whose table is a CSV file beside the flow: lookups.NAME.file. The file is stored with
// the flow and held in memory. It promises that a key with two different values is a mistake in the flow, and is never
// guessed.
package csvfile

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"example.com/tranche/internal/codec"
	_ "example.com/tranche/internal/codec/charset" // The file may have a byte order mark,
	_ "example.com/tranche/internal/codec/gzip"    // and may be compressed.
	"example.com/tranche/internal/data/lookup"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format/flat/flatfile"
)

// maxTableBytes bounds the memory of a table, in which each row takes rowOverhead bytes and its text.
const (
	maxTableBytes = 96 << 20
	rowOverhead   = 64
)

func init() {
	lookup.RegisterTable(flow.Kind{
		Name:        "file",
		Description: "file is a CSV file with a header, relative to the flow.",
		Order:       flow.Order{Before: "key", Rank: 1},
	}, load)
}

func load(d lookup.Definition[flow.Code]) (lookup.Table, error) {
	if err := d.RequireKeyAndValue(); err != nil {
		return nil, err
	}
	values, err := read(d)
	if err != nil {
		return nil, d.Settings.At.Errorf("lookup %s: %s: %v", d.Name, d.Settings.Text, err)
	}
	return func(key string) (string, bool, error) {
		value, found := values[key]
		return value, found, nil
	}, nil
}

// read returns the file's values by key.
func read(d lookup.Definition[flow.Code]) (map[string]string, error) {
	data, err := d.Files.Read(d.Settings.Text)
	if err != nil {
		return nil, err
	}
	text, err := codec.Decode(nil, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	defer func() { _ = text.Close() }()
	values := map[string]string{}
	size := 0
	err = flatfile.ReadTable(text, []string{d.Key.Text, d.Value.Text}, func(line int64, row []string) error {
		key := row[0]
		value := row[1]
		if !utf8.ValidString(key) || !utf8.ValidString(value) {
			return fmt.Errorf("line %d cannot be read; save the table as UTF-8", line)
		}
		size += rowOverhead + len(key) + len(value)
		if size > maxTableBytes {
			return fmt.Errorf("at line %d the table takes more than the limit of %d MiB of memory; leave out rows that are not needed", line, maxTableBytes>>20)
		}
		earlier, seen := values[key]
		if seen && earlier != value {
			return fmt.Errorf("line %d gives the key %.60q a second value; keep one", line, key)
		}
		values[key] = value
		return nil
	})
	return values, err
}
