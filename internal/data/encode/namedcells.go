package encode

import (
	"cmp"
	"fmt"
	"io"
	"iter"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/record"
)

// MaxColumns bounds the columns of CSV that has no map.
const MaxColumns = 16384

// Without a map, records may differ in their columns, so the header is known only when a message is joined. A row is
// staged as its names and its cells, each list with its size.
type namedRow struct {
	name, names, cells, cell []byte
	checked                  string // the latest names that had no repeats
}

func (e *csvEncoder) CopyRecord(_ *Field, t *record.Tree, id record.ID) error {
	r := &e.named
	r.name = r.name[:0]
	r.names = r.names[:0]
	r.cells = r.cells[:0]
	if err := e.flatten(t, id, asColumn); err != nil {
		return err
	}
	if string(r.names) != r.checked {
		seen := map[string]bool{}
		for names := (pieceReader{rest: r.names}); len(names.rest) > 0; {
			name := string(names.sized())
			if seen[name] {
				return fmt.Errorf("has a list at %s, or two names that both give this column; give the target rows or a map", name)
			}
			seen[name] = true
		}
		r.checked = string(r.names)
	}
	e.out = appendSized(appendSized(e.out, r.names), r.cells)
	return nil
}

func repeated(name string) error {
	return fmt.Errorf("has a list at %s, which a row cannot hold; give the target rows or a map", name)
}

// standing is where an element stands, which decides whether its text gets a column.
type standing uint8

const (
	asColumn standing = iota
	inProse
	// repeatedInProse is for markup that one column cannot hold. Its words are in the column of the prose.
	repeatedInProse
)

// flatten makes a column of each value below a node, named like Buyer.Address.@type.
func (e *csvEncoder) flatten(t *record.Tree, id record.ID, stands standing) error {
	r := &e.named
	n := &t.Nodes[id]
	if n.Kind == record.Array || n.Kind == record.EmptyList {
		return repeated(string(r.name))
	}
	written := stands == repeatedInProse && n.Flags&record.Attribute == 0
	if !written && n.Kind != record.Object && (n.First == record.None || t.HasOwnText(id)) {
		text := e.format.leafText(t, id)
		if n.First != record.None && stands == asColumn && t.IsProse(id) {
			stands = inProse
			text = t.ReadableText(id)
		} else if n.First != record.None {
			text = t.AppendOwnText(nil, id)
		}
		name := r.name
		if len(name) == 0 {
			name = []byte(record.Spelling(n.Name))
		}
		r.cell = e.appendCell(r.cell[:0], n.Kind, text)
		r.names, r.cells = appendSized(r.names, name), appendSized(r.cells, r.cell)
	}
	prefix := len(r.name)
	var repeats map[string]bool
	if stands == inProse {
		repeats = repeatedNames(t, id)
	}
	var elements, attributes map[record.QName]string
	if e.format.FromXML && (hasSeveralNamespaces(t, id) || hasHomonym(t, id)) {
		elements, attributes = distinctNames(t, id, false), distinctNames(t, id, true)
	}
	for child := n.First; child != record.None; child = t.Nodes[child].Next {
		r.name = r.name[:prefix]
		if prefix > 0 {
			r.name = append(r.name, '.')
		}
		name := t.Nodes[child].Name
		distinct := elements
		if t.Nodes[child].Flags&record.Attribute != 0 {
			r.name = append(r.name, '@')
			distinct = attributes
		}
		spelt := record.Spelling(name)
		if distinct != nil {
			spelt = cmp.Or(distinct[name.QName], spelt)
		}
		r.name = append(r.name, spelt...)
		childStands := stands
		if repeats != nil && repeats[name.Local.Value()] {
			childStands = repeatedInProse
		}
		if err := e.flatten(t, child, childStands); err != nil {
			return err
		}
	}
	return nil
}

// rowWriter takes whole staged rows from a Splicer.
type rowWriter func(names, cells []byte) error

func (visit rowWriter) Write(rows []byte) (int, error) {
	for r := (pieceReader{rest: rows}); len(r.rest) > 0; {
		names := r.sized()
		cells := r.sized()
		if r.err != nil {
			return 0, r.err
		}
		if err := visit(names, cells); err != nil {
			return 0, err
		}
	}
	return len(rows), nil
}

// columnSet is every column of a message, in order of first appearance.
type columnSet struct {
	names  []string
	index  map[string]int
	latest string
	places []int // of the latest row's cells
}

func (c *columnSet) add(names, _ []byte) error {
	if string(names) == c.latest {
		return nil
	}
	c.latest = string(names)
	c.places = c.places[:0]
	for r := (pieceReader{rest: names}); len(r.rest) > 0; {
		name := r.sized()
		at, known := c.index[string(name)]
		if !known {
			at = len(c.names)
			if at == MaxColumns {
				return problem.Refuse("the records have more than %d different columns; give the CSV target a map", MaxColumns)
			}
			c.names = append(c.names, string(name))
			c.index[string(name)] = at
		}
		c.places = append(c.places, at)
	}
	return nil
}

func (f *Format) joinNamedCells(w io.Writer, pieces iter.Seq2[Piece, error]) error {
	set := columnSet{index: map[string]int{}}
	if err := splicePieces(rowWriter(set.add), Frame{}, pieces); err != nil {
		return err
	}
	e := newCSVEncoder(f)
	row := make([][]byte, len(set.names))
	if _, err := w.Write(e.header(set.names)); err != nil {
		return err
	}
	return splicePieces(rowWriter(func(names, cells []byte) error {
		if err := set.add(names, nil); err != nil || len(set.names) > len(row) {
			return errDamaged
		}
		clear(row)
		r := pieceReader{rest: cells}
		for _, at := range set.places {
			row[at] = r.sized()
		}
		e.Reset(false)
		e.OpenRecord(nil)
		for _, cell := range row {
			e.delimit()
			e.out = append(e.out, cell...)
		}
		e.CloseRecord(nil)
		_, err := w.Write(e.Bytes())
		return err
	}), Frame{}, pieces)
}
