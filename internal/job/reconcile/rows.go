package reconcile

import (
	"bytes"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/record"
)

// maxFields bounds memory for a file that uses data as field names, and so has ever more of them.
const maxFields = 10_000

var errTooManyFields = stop("the transactions have more than %d different fields; name those to compare in reconcile.compare", maxFields)

// trust is how far a transaction can be believed.
type trust uint8

const (
	valid trust = iota
	// invalid is a transaction with a problem, whose key is nevertheless certain.
	invalid
	// doubtful is an invalid transaction whose key may have been misread.
	doubtful
)

// Row is one transaction of the file. Its Key stands in where the canonical has no field named as the listing's key.
type Row = pipeline.Row

// Rows adds transactions of the file to a comparison, in any order. Each goroutine needs its own, and must Flush it.
type Rows struct {
	comparison      *Comparison
	shape, keyField *shape
	reduction
	tree     *record.Tree
	keyFound bool
	visits   uint64
	fields   int
	keyless  int64
	batch    batch
	ownText  []byte
}

// Rows returns a new Rows for the comparison.
func (c *Comparison) Rows() *Rows {
	s := newShape(c.flow)
	return &Rows{comparison: c, shape: s, keyField: s.fieldAt(c.settings.Key)}
}

// Add takes a transaction.
func (r *Rows) Add(row Row) error {
	r.key = r.key[:0]
	r.digest = 0
	r.keyFound = false
	r.tree = row.Tree
	if row.Tree != nil {
		r.record(r.shape, 0, row.Record)
	}
	if r.fields > maxFields {
		return errTooManyFields
	}
	e := entry{number: row.Number, digest: r.digest}
	if row.Invalid {
		e.trust = invalid
	}
	if len(r.key) == 0 && (!r.keyFound || row.Invalid) {
		r.value(r.keyField, 0, r.keyField.types, row.Key)
		if row.Tree == nil || r.keyFound {
			e.trust = doubtful
		}
	}
	e.key = r.key
	if len(e.key) == 0 || len(bytes.TrimSpace(row.Key)) == 0 {
		e.key = nil
		r.keyless++
	}
	r.batch.add(partitionOf(e.key), e)
	return r.comparison.file.addIfFull(&r.batch)
}

// Flush passes the added transactions, and the fields that they had, on to the comparison.
func (r *Rows) Flush() error {
	c := r.comparison
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.fields += c.shape.merge(r.shape)
	if c.fields > maxFields {
		return errTooManyFields
	}
	c.keyless += r.keyless
	r.keyless = 0
	return c.file.add(&r.batch)
}

// record adds the fields of a node to the key and the digest. It names them as JSON output would, since that is how the
// service got them.
func (r *Rows) record(s *shape, location uint64, id record.ID) {
	r.visits++
	visit := r.visits
	nodes := r.tree.Nodes
	for child, guess := nodes[id].First, 0; child != record.None; child, guess = nodes[child].Next, guess+1 {
		n := &nodes[child]
		name := record.Spelling(n.Name)
		if n.Flags&record.Attribute != 0 {
			name = "@" + n.Name.Raw
		}
		// Fields mostly come in the same order, which saves looking them up.
		var field *shape
		if guess < len(s.children) && s.children[guess].name == name {
			field = s.children[guess]
		} else {
			field = r.find(s, name)
		}
		if field == nil {
			continue
		}
		field.seen = true
		if field.visit != visit {
			field.visit = visit
			field.occurrences = 0
		}
		if n.Kind == record.EmptyList && n.Flags&record.Item == 0 || !field.wanted {
			continue
		}
		field.occurrences++
		at := field.locationOf(location, field.occurrences-1)
		if n.First != record.None {
			r.record(field, at, child)
		} else {
			r.leaf(field, at, n.Kind, r.tree.String(child))
		}
	}
	if nodes[id].Kind == record.Text && s.compared {
		r.ownText = r.tree.AppendOwnText(r.ownText[:0], id)
		if len(bytes.TrimSpace(r.ownText)) > 0 {
			field := s.child(encode.TextField)
			r.leaf(field, field.locationOf(location, 0), record.Text, r.ownText)
		}
	}
}

// find returns the field of s with a name. It adds a new one if all of s is compared, and otherwise returns nil.
func (r *Rows) find(s *shape, name string) *shape {
	field := s.byName[name]
	if field == nil && s.compared && r.fields <= maxFields {
		r.fields++
		return s.child(name)
	}
	return field
}

func (r *Rows) leaf(s *shape, location uint64, kind record.Kind, value []byte) {
	r.keyFound = r.keyFound || s.key
	if kind < record.Null && len(value) > 0 {
		s.types |= typeOf(kind)
		r.value(s, location, typeOf(kind)|s.types&date, value)
	}
}
