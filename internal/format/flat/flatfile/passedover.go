package flatfile

import (
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"example.com/tranche/internal/flow"
)

// firstRecord is the first record of a type in a file.
type firstRecord struct {
	Line int64 `json:"line"`
	// Keys is the same for JSON lines that have the same keys, apart from those that tell types apart.
	Keys uint64 `json:"keys"`
}

func (a *Audit) noteFirst() {
	s := a.scanner
	first := firstRecord{Line: s.Line}
	for m := 1; m < len(s.json.tokens); m = int(s.json.tokens[m].next) {
		key := s.json.key(m)
		tells := slices.ContainsFunc(s.format.read.Records, func(t RecordType) bool {
			telling, _, _ := strings.Cut(t.Has, "=")
			return telling == string(key)
		})
		if !tells {
			first.Keys += xxhash.Sum64(key)
		}
	}
	a.Firsts[s.Type] = first
}

// reportPassedOver finds records that nothing reads, though they stand beside the transactions and have their columns.
func (a *Audit) reportPassedOver() {
	f := a.scanner.format
	for i := range f.read.Records {
		ignored := slices.ContainsFunc(f.read.Ignore, func(name flow.Code) bool { return f.read.RecordAt(name) == i })
		if a.Firsts[i].Line == 0 || ignored || i == f.Trailer || f.isRead(i) {
			continue
		}
		like := slices.IndexFunc(f.Kinds, func(kind int) bool { return f.Types[kind].Parent == f.Types[i].Parent && a.sameColumns(kind, i) })
		if like >= 0 {
			name := f.Types[i].Name.Raw
			a.report.Doubt("line %d: %s records have the columns of %s, and nothing reads them, so they may be transactions that would be lost; "+
				"add %s to read.transaction, or to read.ignore", a.Firsts[i].Line, name, f.Types[f.Kinds[like]].Name.Raw, name)
		}
	}
}

// isRead reports whether the flow reads the records of a type, or any that are in them.
func (f *Format) isRead(recordType int) bool {
	for i, t := range f.Types {
		if i == recordType && (t.Wanted || t.Transaction) || t.Parent == recordType && f.isRead(i) {
			return true
		}
	}
	return false
}

func (a *Audit) sameColumns(kind, other int) bool {
	s := a.scanner
	if s.kind == jsonLines {
		return a.Firsts[kind].Keys != 0 && a.Firsts[kind].Keys == a.Firsts[other].Keys
	}
	own := s.columns[kind]
	others := s.columns[other]
	return len(own) > 0 && len(own) == len(others) &&
		!slices.ContainsFunc(own, func(c column) bool { return findColumn(others, c.name.Local) == nil })
}
