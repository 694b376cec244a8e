package xmlscan

import "example.com/tranche/internal/data/record"

// The scanner yields the types of package record, so that a tree takes them without a conversion.
type (
	// Symbol is an interned string.
	Symbol = record.Symbol
	// QName is a namespace and a local name.
	QName = record.QName
	// Name is a name as a document spells it.
	Name = record.Name
	// Attr is an attribute that is not a namespace declaration.
	Attr = record.Attr
	// Binding is a namespace declaration.
	Binding = record.Binding
	// Element is an open element.
	Element = record.Ancestor
)

// Intern returns the symbol of a string.
func Intern(s string) Symbol { return record.Intern(s) }

// ReadTree adds all that is left to read to a tree. Each node's Where is its line.
func (s *Scanner) ReadTree(t *record.Tree) error {
	for kind := s.Next(); kind != EOF; kind = s.Next() {
		if t.Current() != record.Root {
			t.Text(s.Text)
		}
		if kind == EndElement {
			t.Close()
			continue
		}
		t.Start(s.Name, s.Attrs, s.Line())
		t.Declare(s.Bindings)
	}
	return s.Err()
}
