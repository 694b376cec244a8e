package lines

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/record"
)

type dialect struct{ *Format }

func (d dialect) NewEncoder(target *encode.Format) encode.Encoder {
	return &encoder{format: d.Format, target: target}
}

func (dialect) Frame(*encode.Format) encode.Frame { return encode.Frame{} }

// encoder collects the values of a record, and has the format write them when the record ends.
type encoder struct {
	encode.FlatBuffer
	format *Format
	target *encode.Format
	values []Value
	prefix string // the names of the open nested records, each with a dot
}

func (e *encoder) OpenRecord(*encode.Field) {
	e.values = e.values[:0]
	e.prefix = ""
}

func (e *encoder) Open(f *encode.Field) { e.prefix += f.Name.Raw + "." }

func (e *encoder) Close(f *encode.Field) { e.prefix = strings.TrimSuffix(e.prefix, f.Name.Raw+".") }

func (e *encoder) Value(f *encode.Field, _ record.Kind, text []byte) error {
	name := f.Name.Raw
	if f.Attribute {
		name = "@" + name
	}
	e.values = append(e.values, Value{Name: e.prefix + name, Text: string(text)})
	return nil
}

func (e *encoder) CloseRecord(*encode.Field) error {
	line, err := e.format.write(e.values)
	if err != nil {
		return fmt.Errorf("cannot be written as %s: %w", e.format.Name, err)
	}
	e.Out = append(append(e.Out, line...), '\n')
	return nil
}

// write refuses a line that a reader would take for no record, or for two.
func (f *Format) write(values []Value) (line string, err error) {
	defer recoverAsError(&err)
	line, err = f.Write(values)
	switch {
	case err != nil:
		return "", err
	case strings.ContainsAny(line, "\r\n"):
		return "", errors.New("it would have a line break")
	case strings.TrimSpace(line) == "":
		return "", errors.New("it would be a blank line")
	}
	return line, nil
}

func (e *encoder) CopyRecord(_ *encode.Field, t *record.Tree, id record.ID) error {
	e.OpenRecord(nil)
	if err := e.flatten(t, id, ""); err != nil {
		return err
	}
	seen := make(map[string]bool, len(e.values))
	for _, v := range e.values {
		if seen[v.Name] {
			return fmt.Errorf("has a list at %s, or two names that both give this one; give the target rows or a map", v.Name)
		}
		seen[v.Name] = true
	}
	return e.CloseRecord(nil)
}

// flatten adds each value in and below a node, with names such as Buyer.Address.@type.
func (e *encoder) flatten(t *record.Tree, id record.ID, name string) error {
	n := &t.Nodes[id]
	ownName := cmp.Or(name, record.Spelling(n.Name))
	switch {
	case n.Kind == record.Array || n.Kind == record.EmptyList:
		return fmt.Errorf("has a list at %s, which a line cannot hold; give the target rows or a map", name)
	case n.Kind == record.Object:
	case n.First == record.None:
		e.values = append(e.values, Value{Name: ownName, Text: string(e.target.LeafText(t, id))})
	case t.IsProse(id):
		e.values = append(e.values, Value{Name: ownName, Text: string(t.ReadableText(id))})
	case t.HasOwnText(id):
		e.values = append(e.values, Value{Name: ownName, Text: string(t.AppendOwnText(nil, id))})
	}
	if name != "" {
		name += "."
	}
	for child := n.First; child != record.None; child = t.Nodes[child].Next {
		step := record.Spelling(t.Nodes[child].Name)
		if t.Nodes[child].Flags&record.Attribute != 0 {
			step = "@" + step
		}
		if err := e.flatten(t, child, name+step); err != nil {
			return err
		}
	}
	return nil
}
