package flat

import (
	"cmp"
	"fmt"
	"io"
	"iter"

	"example.com/tranche/internal/data/encode"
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

func (e *csvEncoder) CopyRecord(_ *encode.Field, t *record.Tree, id record.ID) error {
	r := &e.named
	r.name = r.name[:0]
	r.names = r.names[:0]
	r.cells = r.cells[:0]
	if err := e.flatten(t, id, asColumn); err != nil {
		return err
	}
	if string(r.names) != r.checked {
		seen := map[string]bool{}
		for names := (encode.Reader{Rest: r.names}); len(names.Rest) > 0; {
			name := string(names.Sized())
			if seen[name] {
				return fmt.Errorf("has a list at %s, or two names that both give this column; give the target rows or a map", name)
			}
			seen[name] = true
		}
		r.checked = string(r.names)
	}
	e.Out = encode.AppendSized(encode.AppendSized(e.Out, r.names), r.cells)
	return nil
}

func listInRow(name string) error {
	return fmt.Errorf("has a list at %s, which a row cannot hold; give the target rows or a map", name)
}

// textRole is where an element stands, which decides whether its text gets a column.
type textRole uint8

const (
	asColumn textRole = iota
	inProse
	// repeatedInProse is for markup that one column cannot hold. Its words are in the column of the prose.
	repeatedInProse
)

// flatten makes a column of each value below a node, named like Buyer.Address.@type.
func (e *csvEncoder) flatten(t *record.Tree, id record.ID, role textRole) error {
	r := &e.named
	n := &t.Nodes[id]
	if n.Kind == record.Array || n.Kind == record.EmptyList {
		return listInRow(string(r.name))
	}
	written := role == repeatedInProse && n.Flags&record.Attribute == 0
	if !written && n.Kind != record.Object && (n.First == record.None || t.HasOwnText(id)) {
		text := e.format.LeafText(t, id)
		if n.First != record.None && role == asColumn && t.IsProse(id) {
			role = inProse
			text = t.ReadableText(id)
		} else if n.First != record.None {
			text = t.AppendOwnText(nil, id)
		}
		name := r.name
		if len(name) == 0 {
			name = []byte(record.Spelling(n.Name))
		}
		r.cell = e.appendCell(r.cell[:0], n.Kind, text)
		r.names = encode.AppendSized(r.names, name)
		r.cells = encode.AppendSized(r.cells, r.cell)
	}
	prefix := len(r.name)
	var repeats map[string]bool
	if role == inProse {
		repeats = repeatedNames(t, id)
	}
	var elements, attributes map[record.QName]string
	if e.format.FromMarkup && (encode.HasSeveralNamespaces(t, id) || encode.HasHomonym(t, id)) {
		elements = encode.DistinctNames(t, id, false)
		attributes = encode.DistinctNames(t, id, true)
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
		childRole := role
		if repeats != nil && repeats[name.Local.Value()] {
			childRole = repeatedInProse
		}
		if err := e.flatten(t, child, childRole); err != nil {
			return err
		}
	}
	return nil
}

// rowWriter takes whole staged rows from a Splicer.
type rowWriter func(names, cells []byte) error

func (visit rowWriter) Write(rows []byte) (int, error) {
	for r := (encode.Reader{Rest: rows}); len(r.Rest) > 0; {
		names := r.Sized()
		cells := r.Sized()
		if r.Err != nil {
			return 0, r.Err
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
	for r := (encode.Reader{Rest: names}); len(r.Rest) > 0; {
		name := r.Sized()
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

func (d csvDialect) joinNamedCells(f *encode.Format, w io.Writer, chunks iter.Seq2[encode.Chunk, error]) error {
	set := columnSet{index: map[string]int{}}
	if err := encode.Splice(rowWriter(set.add), encode.Frame{}, chunks); err != nil {
		return err
	}
	e := d.newEncoder(f)
	row := make([][]byte, len(set.names))
	if _, err := w.Write(e.header(set.names)); err != nil {
		return err
	}
	return encode.Splice(rowWriter(func(names, cells []byte) error {
		if err := set.add(names, nil); err != nil {
			return encode.ErrDamaged
		}
		if len(set.names) > len(row) { // the first pass did not see this column
			return encode.ErrDamaged
		}
		clear(row)
		r := encode.Reader{Rest: cells}
		for _, at := range set.places {
			row[at] = r.Sized()
		}
		e.Reset(false)
		e.OpenRecord(nil)
		for _, cell := range row {
			e.delimit()
			e.Out = append(e.Out, cell...)
		}
		e.endRow()
		_, err := w.Write(e.Bytes())
		return err
	}), encode.Frame{}, chunks)
}

// repeatedNames returns the local names that several of an element's child elements have.
func repeatedNames(t *record.Tree, id record.ID) map[string]bool {
	repeats := map[string]bool{}
	for content := t.Content(id); ; {
		_, child := content.Next()
		if child == record.None {
			return repeats
		}
		name := t.Nodes[child].Local.Value()
		_, seen := repeats[name]
		repeats[name] = seen
	}
}
