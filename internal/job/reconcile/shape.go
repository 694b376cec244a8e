package reconcile

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/flow/suggest"
)

// A record's digest is the sum, over its values, of a hash of the value's place and its normal form. So the order of
// fields does not count, and that of a list's items does. The seed differs in each process: the one pair in 2^64 that
// is wrongly taken for equal is told apart by the next run.
var seed = maphash.MakeSeed()

// types is the set of types that a field has had in the file.
type types uint8

const (
	text types = 1 << iota
	number
	boolean
	date
)

func typeOf(kind record.Kind) types {
	switch kind {
	case record.Number, record.Numeral:
		return number
	case record.Boolean:
		return boolean
	default:
		return text
	}
}

// shape is a field of the canonical, or its root. The map gives the outline, and the file fills in the rest. Only
// fields in the shape are read from the listing, and they are read as the file's type.
type shape struct {
	name     string
	hash     uint64
	types    types
	children []*shape
	byName   map[string]*shape
	// compared says that all in the field is compared, and wanted that it is, has or leads to something of use.
	compared, wanted bool
	key              bool
	// seen is set once the file has had the field, and listed once the listing has.
	seen   bool
	listed atomic.Bool

	// The file's reader numbers a field's occurrences within one visit of its parent.
	visit       uint64
	occurrences int
}

func newShape(f *flow.Flow) *shape {
	root := &shape{compared: len(f.Reconcile.Compare) == 0, wanted: true}
	for _, path := range f.Reconcile.Compare {
		root.reach(path).compared = true
	}
	root.reach(f.Reconcile.Key).key = true
	root.outline(f.Map)
	return root
}

func (s *shape) reach(path string) *shape {
	for _, name := range flow.Steps(path) {
		s = s.child(name)
		s.wanted = true
	}
	return s
}

func (s *shape) outline(fields []flow.Field) {
	for _, child := range s.children {
		child.compared = child.compared || s.compared
	}
	for _, f := range fields {
		child := s.child(f.Name)
		child.outline(f.Fields)
		switch {
		case f.As == "date" || f.Layout != "":
			child.types = date
		case f.As == "integer" || f.As == "decimal" || f.Scale != nil:
			child.types = number
		case f.As == "boolean":
			child.types = boolean
		}
	}
}

func (s *shape) child(name string) *shape {
	child := s.byName[name]
	if child == nil {
		name = strings.Clone(name)
		child = &shape{name: name, hash: maphash.String(seed, name), compared: s.compared, wanted: s.compared}
		if s.byName == nil {
			s.byName = map[string]*shape{}
		}
		s.children = append(s.children, child)
		s.byName[name] = child
	}
	return child
}

// merge adds what another reader of the file has learnt, and returns the number of new fields.
func (s *shape) merge(other *shape) (added int) {
	s.types = s.types | other.types
	s.seen = s.seen || other.seen
	for _, child := range other.children {
		if s.byName[child.name] == nil {
			added++
		}
		added += s.child(child.name).merge(child)
	}
	return added
}

// settle checks, once the file is read, that it has the fields to compare.
func (s *shape) settle(compare []string, hasRows bool) error {
	for _, path := range compare {
		if hasRows && !s.reach(path).seen {
			var names []string
			for _, child := range s.children {
				if child.seen {
					names = append(names, child.name)
				}
			}
			return stop("reconcile.compare has %s, which no transaction has%s", path, suggest.Hint(path, names))
		}
	}
	return nil
}

// neverListed returns the compared fields that the file has and the listing has not.
func (s *shape) neverListed(prefix string) (paths []string) {
	const most = 5
	for _, child := range s.children {
		if child.compared && child.seen && !child.listed.Load() {
			paths = append(paths, prefix+child.name)
		} else {
			paths = append(paths, child.neverListed(prefix+child.name+"/")...)
		}
	}
	return slices.Clip(paths[:min(len(paths), most)])
}

// placeOf is the hash of where a value stands: in which field, and as which item, below its parent's place.
func (s *shape) placeOf(parent uint64, item int) uint64 { return mix(parent+uint64(item)+1, s.hash) }

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xc2b2ae3d27d4eb4f)
	return high ^ low
}

// reduction is one record on its way to a key and a digest.
type reduction struct {
	key, room []byte
	digest    uint64
}

// value adds a value. Null, empty and missing are the same, because services store one and give back another.
func (r *reduction) value(s *shape, place uint64, as types, value []byte) {
	if len(value) == 0 || value[0] <= ' ' && len(bytes.TrimSpace(value)) == 0 {
		return
	}
	if s.key {
		r.key = append(r.key[:0], r.normal(as, bytes.TrimSpace(value))...) // as read.key is
	} else if s.compared {
		r.digest += mix(place, maphash.Bytes(seed, r.normal(as, value)))
	}
}

// normal returns the one spelling of a value of a type. What is not of the type stays as it is, and so differs.
func (r *reduction) normal(as types, value []byte) []byte {
	switch {
	case as&date != 0:
		if moment, ok := mapping.ParseDate(value); ok {
			r.room = moment.UTC().AppendFormat(r.room[:0], time.RFC3339Nano)
			return bytes.TrimSuffix(r.room, []byte("T00:00:00Z"))
		}
	case as == boolean:
		if spelt, ok := mapping.ParseBoolean(value); ok {
			return spelt
		}
	case as == number:
		if !decimal.IsPlain(value) {
			d, err := decimal.Parse(value)
			if err != nil {
				return value
			}
			r.room = d.Append(r.room[:0])
			value = r.room
		}
		if value[len(value)-1] == '0' && bytes.IndexByte(value, '.') >= 0 {
			return bytes.TrimSuffix(bytes.TrimRight(value, "0"), []byte("."))
		}
	}
	return value
}
