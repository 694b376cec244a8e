package xmlscan

import "unique"

// Symbol is an interned string: two are compared in one instruction.
type Symbol = unique.Handle[string]

// Intern returns the symbol of s.
func Intern(s string) Symbol { return unique.Make(s) }

// QName is a namespace and a local name. No namespace is Intern("").
type QName struct{ Space, Local Symbol }

// Name is a name as a document spells it. It never changes, so it may be kept.
type Name struct {
	QName
	Prefix string
	Raw    string // prefix:local
}

// Attr is an attribute that is not a namespace declaration, with its value normalised.
type Attr struct {
	Name  *Name
	Value []byte
}

// Binding is a namespace declaration. The default namespace has an empty prefix.
type Binding struct{ Prefix, URI string }
