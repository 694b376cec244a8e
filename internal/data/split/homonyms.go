package split

import "example.com/tranche/internal/data/record"

// JSON and CSV have no namespaces, so a name that stands in two of them needs two keys. Only the whole document shows
// which names do, since a record may have just one of the two.

// Placement is an element or attribute under a parent of some name.
type Placement struct {
	ParentSpace string `json:"parentSpace,omitempty"`
	Parent      string `json:"parent"`
	Space       string `json:"space,omitempty"`
	Local       string `json:"name"`
	Attribute   bool   `json:"attribute,omitempty"`
}

// Homonym is a placement with the key that it has in output.
type Homonym struct {
	Placement
	Key string `json:"key"`
}

// keysIn returns the KeyOf of a tree of the document, or nil if it needs none.
func (ix *Index) keysIn(t *record.Tree) func(record.ID) string {
	if len(ix.Homonyms) == 0 {
		return nil
	}
	type place struct {
		parent, name record.QName
		attribute    bool
	}
	qualified := func(space, local string) record.QName {
		return record.QName{Space: record.Intern(space), Local: record.Intern(local)}
	}
	keys := map[place]string{}
	for _, h := range ix.Homonyms {
		keys[place{qualified(h.ParentSpace, h.Parent), qualified(h.Space, h.Local), h.Attribute}] = h.Key
	}
	return func(id record.ID) string {
		n := &t.Nodes[id]
		return keys[place{t.Nodes[n.Parent].Name.QName, n.Name.QName, n.Flags&record.Attribute != 0}]
	}
}
