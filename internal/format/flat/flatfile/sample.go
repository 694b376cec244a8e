package flatfile

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
)

// sampledRecords is how many records show whether a file is the flow's.
const sampledRecords = 1000

// Signs is what the beginning of a file has of what the flow describes.
type Signs struct {
	// Header says that it has a header with all the columns that the flow reads, and that those are some.
	Header bool
	// Types says that each record is of a known type, and that one is told by its starts, has or length.
	Types bool
	// KeysFound and KeysMissing count the keys that the flow reads of JSON lines.
	KeysFound, KeysMissing int
	// Fault is set if there are records and none is sound.
	Fault string
	// First is the file's first byte that is no white space, if any.
	First []byte
}

// Sample reads a file's first records, up to an offset. A file that the flow cannot begin to read is a *problem.Refusal.
// A later fault only ends the sample, since a broken file still belongs to its flow.
func (f *Format) Sample(in io.Reader, upTo int64) (Signs, error) {
	var beginning bytes.Buffer
	if _, err := io.Copy(&beginning, io.LimitReader(in, 1024)); err != nil {
		return Signs{}, err
	}
	text := bytes.TrimSpace(beginning.Bytes())
	signs := Signs{First: bytes.Clone(text[:min(len(text), 1)])}
	s, layout, err := f.Begin(io.MultiReader(&beginning, in))
	if err != nil {
		return Signs{}, err
	}
	signs.Header = layout.Columns != nil && len(f.wanted) > 0
	if signs.Header {
		return signs, nil
	}
	missing := map[record.Symbol]bool{}
	if f.read.hasObjects() {
		missing = maps.Clone(f.used)
	}
	wanted := len(missing)
	sound := 0
	for read := 0; read < sampledRecords && s.After.Offset < upTo && s.Next(); read++ {
		if s.Fault.Code != "" {
			signs.Fault = cmp.Or(signs.Fault, fmt.Sprintf("line %d: %s", s.Line, s.Fault.Message))
			continue
		}
		sound++
		spec := f.Types[s.Type].spec
		signs.Types = signs.Types || spec.Starts != "" || spec.Has != "" || spec.Length != 0
		maps.DeleteFunc(missing, func(key record.Symbol, _ bool) bool { return s.hasKey(key) })
	}
	if sound == 0 {
		return signs, s.Err()
	}
	signs.Fault = ""
	// Layouts often share the mark of their first record, and differ in later ones.
	signs.Types = signs.Types && s.Type != Unknown
	signs.KeysMissing = len(missing)
	signs.KeysFound = wanted - len(missing)
	return signs, nil
}

// hasKey reports whether the JSON line in hand has a value under a key.
func (p *Parser) hasKey(key record.Symbol) bool {
	return !p.json.walk(0, []path.Step{{Name: key.Value(), Local: key}}, func(int, int64) bool { return false })
}
