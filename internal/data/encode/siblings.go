package encode

import (
	"fmt"

	"example.com/tranche/internal/data/record"
)

// Output has fewer names than input: JSON and CSV have no namespaces, and XML has no spaces in a name. This file keeps
// two names of siblings from becoming one.

// DistinctNames returns a name for each of an element's children whose local name stands in several namespaces,
// there or in any such element of the document.
// That is the name with its prefix, or {namespace}name where the prefixes do not tell them apart. With attributes it
// is for those, and else for elements.
func DistinctNames(t *record.Tree, parent record.ID, attributes bool) map[record.QName]string {
	spelt := map[record.QName]string{}
	namespaces := map[record.Symbol]int{}
	spellings := map[string]int{}
	for id := t.Nodes[parent].First; id != record.None; id = t.Nodes[id].Next {
		n := &t.Nodes[id]
		_, seen := spelt[n.Name.QName]
		if seen || (n.Flags&record.Attribute != 0) != attributes || isListOfField(t, n) {
			continue
		}
		spelt[n.Name.QName] = n.Name.Raw
		namespaces[n.Name.Local]++
		spellings[n.Name.Raw]++
	}
	for name, raw := range spelt {
		if namespaces[name.Local] == 1 {
			delete(spelt, name)
		} else if spellings[raw] > 1 {
			spelt[name] = record.Expanded(name.Space.Value(), name.Local.Value())
		}
	}
	for id := t.Nodes[parent].First; id != record.None && t.KeyOf != nil; id = t.Nodes[id].Next {
		key := t.KeyOf(id)
		if key != "" && (t.Nodes[id].Flags&record.Attribute != 0) == attributes {
			spelt[t.Nodes[id].Name.QName] = key
		}
	}
	return spelt
}

// HasHomonym reports whether the document has the name of one of an element's children in another namespace too.
func HasHomonym(t *record.Tree, parent record.ID) bool {
	if t.KeyOf == nil {
		return false
	}
	for id := t.Nodes[parent].First; id != record.None; id = t.Nodes[id].Next {
		if t.KeyOf(id) != "" {
			return true
		}
	}
	return false
}

// isListOfField reports whether a node belongs to a list that a map has made, whose copies keep their own namespaces.
func isListOfField(t *record.Tree, n *record.Node) bool {
	return t.Nodes[n.Parent].Kind != record.Text && (n.Flags&record.Item != 0 || n.Kind == record.EmptyList)
}

// HasSeveralNamespaces reports whether an element's children are not all in one namespace.
func HasSeveralNamespaces(t *record.Tree, parent record.ID) bool {
	first := t.Nodes[parent].First
	for id := first; id != record.None; id = t.Nodes[id].Next {
		if t.Nodes[id].Name.Space != t.Nodes[first].Name.Space {
			return true
		}
	}
	return false
}

// CheckXMLNames fails if two different names would be spelt alike in XML.
func CheckXMLNames(names []string) error { return CheckSpellings(names, ToXMLName) }

// CheckSpellings is CheckXMLNames for a caller that knows the spellings.
func CheckSpellings(names []string, spell func(string) string) error {
	meanings := make(map[string]string, len(names))
	for _, name := range names {
		spelt := spell(name)
		other, seen := meanings[spelt]
		if seen && other != name {
			return fmt.Errorf("has the names %q and %q, which would both be <%s> in XML; give them different names in a map", other, name, spelt)
		}
		meanings[spelt] = name
	}
	return nil
}
