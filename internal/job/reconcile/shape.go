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

// A record's digest is the sum, over its values, of a hash of the value's location and its normal form. The order of
// fields therefore does not count, but the order of a list's items does. The seed differs in each process, so the one
// pair in 2^64 that is wrongly taken for equal is told apart by the next run.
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

// shape describes a field of the canonical with the fields inside it, or the whole canonical. It begins with the fields
// that the flow names, and gains the others as the file is read. Only fields in the shape are read from the listing,
// and they are read as the type that they have in the file.
type shape struct {
	name     string
	hash     uint64
	types    types
	children []*shape
	byName   map[string]*shape
	// compared means that everything in the field is compared.
	compared bool
	// wanted means that the field must be read: it is, or contains, the key or a compared field.
	wanted bool
	// key means that this is the field that reconcile.key names.
	key bool
	// seen is set once the file has had the field, and listed once the listing has.
	seen   bool
	listed atomic.Bool

	// occurrences counts how often the field has occurred in one record of the file, and visit identifies that record.
	visit       uint64
	occurrences int
}

func newShape(f *flow.Flow) *shape {
	root := &shape{compared: len(Of(f).Compare) == 0, wanted: true}
	for _, path := range Of(f).Compare {
		root.fieldAt(path).compared = true
	}
	root.fieldAt(Of(f).Key).key = true
	root.addMapped(f.Map)
	return root
}

// fieldAt returns the field at a path. It adds the fields on the way that are new, and flags them all as wanted.
func (s *shape) fieldAt(path string) *shape {
	for _, name := range flow.Steps(path) {
		s = s.child(name)
		s.wanted = true
	}
	return s
}

// addMapped adds the fields of the flow's map, with the types that it gives them.
func (s *shape) addMapped(fields []flow.Field) {
	for _, child := range s.children {
		child.compared = child.compared || s.compared
	}
	for _, f := range fields {
		child := s.child(f.Name)
		child.addMapped(f.Fields)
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

// child returns the field with a name, and adds it if it is new.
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

// requireFields fails if reconcile.compare names a field that no transaction of the file has.
func (s *shape) requireFields(compare []string, hasRows bool) error {
	for _, path := range compare {
		if hasRows && !s.fieldAt(path).seen {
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

// neverListed returns the first few compared fields that the file has and the listing lacks.
func (s *shape) neverListed(prefix string) (paths []string) {
	const limit = 5
	for _, child := range s.children {
		if child.compared && child.seen && !child.listed.Load() {
			paths = append(paths, prefix+child.name)
		} else {
			paths = append(paths, child.neverListed(prefix+child.name+"/")...)
		}
	}
	return slices.Clip(paths[:min(len(paths), limit)])
}

// locationOf returns a hash of where a value stands in its record: below which parent, in which field, and as which
// item of a list.
func (s *shape) locationOf(parent uint64, item int) uint64 { return mix(parent+uint64(item)+1, s.hash) }

// mix combines two hashes, so that their order counts.
func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xc2b2ae3d27d4eb4f)
	return high ^ low
}

// reduction gathers the key and the digest of one record.
type reduction struct {
	key, scratch []byte
	digest       uint64
}

// value adds a value. Null, empty and missing are the same, because services store one and give back another.
func (r *reduction) value(s *shape, location uint64, as types, value []byte) {
	if len(value) == 0 || value[0] <= ' ' && len(bytes.TrimSpace(value)) == 0 {
		return
	}
	if s.key {
		// The key is trimmed, just as the value of read.key is.
		r.key = append(r.key[:0], r.normalize(as, bytes.TrimSpace(value))...)
	} else if s.compared {
		r.digest += mix(location, maphash.Bytes(seed, r.normalize(as, value)))
	}
}

// normalize spells equal values of a type alike, such as 2.50 and 2.5. A value that is not of the type stays as it is,
// and so differs from all that are. The result is valid until the next call.
func (r *reduction) normalize(as types, value []byte) []byte {
	switch {
	case as&date != 0:
		if moment, ok := mapping.ParseDate(value); ok {
			r.scratch = moment.UTC().AppendFormat(r.scratch[:0], time.RFC3339Nano)
			return bytes.TrimSuffix(r.scratch, []byte("T00:00:00Z"))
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
			r.scratch = d.Append(r.scratch[:0])
			value = r.scratch
		}
		if value[len(value)-1] == '0' && bytes.IndexByte(value, '.') >= 0 {
			return bytes.TrimSuffix(bytes.TrimRight(value, "0"), []byte("."))
		}
	}
	return value
}
