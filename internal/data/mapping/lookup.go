package mapping

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/flow/suggest"
	"example.com/tranche/internal/format/flat/flatfile"
)

// maxTable bounds the memory of a lookup from a file, where each row takes rowOverhead bytes and its text.
const (
	maxTable    = 96 << 20
	rowOverhead = 64
)

func (p *Program) loadLookups() error {
	for _, l := range p.flow.Lookups {
		if !l.File.Given() {
			continue
		}
		data, err := p.flow.Files.Read(l.File.Text)
		if err == nil {
			p.files[l.Name], err = readTable(data, l)
		}
		if err != nil {
			return l.File.At.Errorf("lookup %s: %s: %v", l.Name, l.File.Text, err)
		}
	}
	return nil
}

func readTable(data []byte, l flow.Lookup) (map[string]string, error) {
	text, err := codec.Decode(nil, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	table := map[string]string{}
	size := 0
	return table, flatfile.ReadTable(text, []string{l.Key.Text, l.Value.Text}, func(line int64, row []string) error {
		key := row[0]
		value := row[1]
		if !utf8.ValidString(key) || !utf8.ValidString(value) {
			return fmt.Errorf("line %d cannot be read; save the table as UTF-8", line)
		}
		size += rowOverhead + len(key) + len(value)
		if size > maxTable {
			return fmt.Errorf("at line %d the table takes more than the limit of %d MiB of memory; leave out rows that are not needed", line, maxTable>>20)
		}
		if earlier, seen := table[key]; seen && earlier != value {
			return fmt.Errorf("line %d gives the key %s a second value; keep one", line, quote(key))
		}
		table[key] = value
		return nil
	})
}

// table returns what finds a key in the named lookup.
func (p *Program) table(name string) (func(r *Run, key string) (string, bool, error), error) {
	if table, ok := p.files[name]; ok {
		return func(_ *Run, key string) (string, bool, error) {
			value, found := table[key]
			return value, found, nil
		}, nil
	}
	var names []string
	for _, l := range p.flow.Lookups {
		names = append(names, l.Name)
	}
	if !slices.Contains(names, name) {
		return nil, fmt.Errorf("lookups has no table %s%s", name, suggest.Hint(name, names))
	}
	if !slices.Contains(p.Tables, name) {
		p.Tables = append(p.Tables, name)
	}
	return func(r *Run, key string) (string, bool, error) { return r.Tables[name](key) }, nil
}
