package reconcile

import (
	"bytes"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/record"
)

// mostFields bounds the shape of a file whose field names are data.
const mostFields = 10_000

var errManyFields = stop("the transactions have more than %d different fields; name those to compare in reconcile.compare", mostFields)

// trust is how far a transaction can be believed.
type trust uint8

const (
	valid trust = iota
	// invalid has a key that can be believed, and doubtful has one that may be misread.
	invalid
	doubtful
)

// Row is one transaction of the file.
type Row struct {
	Number int64
	// Key is what read.key gives. It stands in where the canonical has no field named as the listing's key.
	Key []byte
	// Tree and Record are the canonical. Tree is nil for a transaction that could not be read as far as that.
	Tree    *record.Tree
	Record  record.ID
	Invalid bool
}

// Rows takes some of the file's transactions, in any order. Each goroutine needs its own.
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

// Rows returns a new taker of transactions.
func (c *Comparison) Rows() *Rows {
	s := newShape(c.flow)
	return &Rows{comparison: c, shape: s, keyField: s.reach(c.flow.Reconcile.Key)}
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
	if r.fields > mostFields {
		return errManyFields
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

// Flush hands over what was added.
func (r *Rows) Flush() error {
	c := r.comparison
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.fields += c.shape.merge(r.shape)
	if c.fields > mostFields {
		return errManyFields
	}
	c.keyless, r.keyless = c.keyless+r.keyless, 0
	return c.file.add(&r.batch)
}

// record reads the inside of a node under the names that JSON output gives it.
func (r *Rows) record(s *shape, place uint64, id record.ID) {
	r.visits++
	visit := r.visits
	nodes := r.tree.Nodes
	for child, guess := nodes[id].First, 0; child != record.None; child, guess = nodes[child].Next, guess+1 {
		n := &nodes[child]
		name := record.Spelling(n.Name)
		if n.Flags&record.Attribute != 0 {
			name = "@" + n.Name.Raw
		}
		var field *shape
		if guess < len(s.children) && s.children[guess].name == name {
			field = s.children[guess]
		} else if field = r.find(s, name); field == nil {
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
		if at := field.placeOf(place, field.occurrences-1); n.First != record.None {
			r.record(field, at, child)
		} else {
			r.leaf(field, at, n.Kind, r.tree.String(child))
		}
	}
	if nodes[id].Kind == record.Text && s.compared {
		r.ownText = r.tree.AppendOwnText(r.ownText[:0], id)
		if len(bytes.TrimSpace(r.ownText)) > 0 {
			field := s.child(encode.TextField)
			r.leaf(field, field.placeOf(place, 0), record.Text, r.ownText)
		}
	}
}

func (r *Rows) find(s *shape, name string) *shape {
	field := s.byName[name]
	if field == nil && s.compared && r.fields <= mostFields {
		r.fields++
		return s.child(name)
	}
	return field
}

func (r *Rows) leaf(s *shape, place uint64, kind record.Kind, value []byte) {
	r.keyFound = r.keyFound || s.key
	if kind < record.Null && len(value) > 0 {
		s.types |= typeOf(kind)
		r.value(s, place, typeOf(kind)|s.types&date, value)
	}
}
