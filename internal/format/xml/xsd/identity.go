package xsd

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd/datatype"
)

const (
	// MaxKeys is the number of keys and IDs that a validator holds at once, at about 40 bytes each.
	MaxKeys = 2_000_000
	// keyBytes is the memory that one key stands for. A reference that comes before its key is kept with the problem
	// that it may cause, and counts as several keys.
	keyBytes = 40

	idsName = "ID and IDREF"
)

// identity is the state of checking identity constraints (unique, key, keyref) and IDs. It is part of a stored
// snapshot, so its JSON names must stay. Held counts the keys in memory.
type identity struct {
	Scopes  []scope  `json:"scopes,omitempty"`
	Targets []target `json:"targets,omitempty"`
	IDs     table    `json:"ids"`
	Held    int      `json:"held,omitempty"`
}

// scope is a constraint that applies inside an open element.
type scope struct {
	Constraint int `json:"constraint"`
	Depth      int `json:"depth"`
	// For a keyref, the table's keys are those that inner elements passed up when they ended.
	table
}

// table has the keys that have been seen, and the references that are still waiting for theirs.
type table struct {
	// A key is false if two inner elements have both passed it up. XSD then counts it for neither.
	Keys    map[digest]bool `json:"keys,omitempty"`
	Pending []reference     `json:"pending,omitempty"`
	Held    int             `json:"held,omitempty"`
}

// reference is a keyref or IDREF whose key has not been seen yet. Problem is reported if it never is.
type reference struct {
	Key     digest          `json:"key"`
	Problem problem.Problem `json:"problem"`
}

// target is an open element that a constraint's selector has matched. Its fields make up its key.
type target struct {
	Scope  int     `json:"scope"`
	Depth  int     `json:"depth"`
	Fields []field `json:"fields"`
}

type field struct {
	Matches int    `json:"matches,omitempty"`
	Key     []byte `json:"key,omitempty"`
	Start   []byte `json:"start,omitempty"` // enough of the text for an excerpt
}

// digest stands for a key of any length.
type digest [16]byte

func digestOf(key []byte) digest {
	sum := sha256.Sum256(key)
	return digest(sum[:len(digest{})])
}

func (d digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

func (d *digest) UnmarshalText(text []byte) error {
	raw, err := hex.DecodeString(string(text))
	copy(d[:], raw)
	return err
}

func (id *identity) reset() { *id = identity{Scopes: id.Scopes[:0], Targets: id.Targets[:0]} }

func (v *Validator) constraintOf(sc *scope) *constraint {
	return v.schema.constraintsByID[sc.Constraint]
}

// countKeys adds to the number of keys in memory. Past the limit it reports a problem and stops validation.
func (v *Validator) countKeys(s *xmlscan.Scanner, t *table, keys int) {
	t.Held += keys
	v.identity.Held += keys
	if v.identity.Held > MaxKeys && v.ignored == 0 {
		v.report(s, Limit, v.path(), "checking keys and references here needs more than the limit of %d values in memory", MaxKeys)
		v.ignored = stopped
	}
}

// insert adds a key and says whether it is new.
func (v *Validator) insert(s *xmlscan.Scanner, t *table, key digest) bool {
	_, known := t.Keys[key]
	if known {
		return false
	}
	if t.Keys == nil {
		t.Keys = map[digest]bool{}
	}
	t.Keys[key] = true
	v.countKeys(s, t, 1)
	return true
}

// deferReference remembers a reference whose key may still come, with the problem to report if it does not.
func (v *Validator) deferReference(s *xmlscan.Scanner, t *table, key digest, path, message string) {
	t.Pending = append(t.Pending, reference{key, problem.Problem{Code: Reference, Path: path, Line: s.Line(), Message: message}})
	v.countKeys(s, t, 3+(len(path)+len(message))/keyBytes)
}

// noteIDs records the IDs in a value, and checks its references to IDs and entities.
func (v *Validator) noteIDs(s *xmlscan.Scanner, t *datatype.Type, text []byte, attr *xmlscan.Name) {
	ids := &v.identity.IDs
	t.EachID(text, &v.values, func(id []byte, builtin string) {
		key := digestOf(id)
		switch {
		case builtin == "ENTITY":
			dtd := s.State().DTD
			if dtd == nil || !dtd.Entities[string(id)].External {
				v.report(s, Reference, v.attributePath(attr), "the DOCTYPE declares no entity %s", excerpt(id))
			}
		case builtin == "ID" && !v.insert(s, ids, key):
			v.report(s, Duplicate, v.attributePath(attr), "the ID %s is used twice", excerpt(id))
		case builtin == "IDREF" && !ids.Keys[key] && v.begin == Document && !slices.Contains(v.unchecked, idsName):
			// Only a validator that sees the whole document can know that an ID is nowhere.
			v.deferReference(s, ids, key, v.attributePath(attr), fmt.Sprintf("no element has the ID %s", excerpt(id)))
		}
	})
}

// skipIdentity gives up the constraints that would need to see a skipped element.
func (v *Validator) skipIdentity(decl *Element) {
	giveUp := func(name string) {
		if !slices.Contains(v.unchecked, name) {
			v.unchecked = append(v.unchecked, name)
		}
	}
	id := &v.identity
	for i := range id.Scopes {
		giveUp(v.constraintOf(&id.Scopes[i]).String())
		id.Held -= id.Scopes[i].Held
	}
	clear(id.Scopes)
	id.Scopes = id.Scopes[:0]
	id.Targets = id.Targets[:0]
	if decl.contents().ids {
		giveUp(idsName)
		id.Held -= id.IDs.Held
		id.IDs = table{}
	}
}

// startIdentity opens the element's own constraints, makes it a target of those that select it, and offers its
// attributes to the open targets.
func (v *Validator) startIdentity(s *xmlscan.Scanner, f *frame) {
	id := &v.identity
	for _, c := range f.decl.constraints {
		id.Scopes = append(id.Scopes, scope{Constraint: c.id, Depth: v.depth})
	}
	for i := range id.Scopes {
		c := v.constraintOf(&id.Scopes[i])
		if c.selector.selectsElement(v.frames[id.Scopes[i].Depth:v.depth]) {
			id.addTarget(i, v.depth, len(c.fields))
		}
	}
	if len(id.Targets) == 0 {
		return
	}
	for i := range s.Attrs {
		attr := &s.Attrs[i]
		a := f.typ.attribute(attr.Name.QName)
		if a == nil {
			a = v.schema.wildcardAttribute(f.typ, attr.Name.QName)
		}
		if a != nil { // without a declaration it has no value to compare
			v.offerValue(s, &attr.Name.QName, a.typ, attr.Value, s)
		}
	}
	for _, a := range f.typ.attributes {
		if a.value != nil && !hasAttribute(s, a.name) {
			v.offerValue(s, &a.name, a.typ, a.value.text, a.value.namespaces)
		}
	}
}

// addTarget adds a target. It reuses the buffers of one that has ended, to save allocations.
func (id *identity) addTarget(scope, depth, fields int) {
	id.Targets = slices.Grow(id.Targets, 1)[:len(id.Targets)+1]
	t := &id.Targets[len(id.Targets)-1]
	t.Scope = scope
	t.Depth = depth
	t.Fields = slices.Grow(t.Fields[:0], fields)[:fields]
	for i := range t.Fields {
		t.Fields[i].Matches = 0
		t.Fields[i].Key = t.Fields[i].Key[:0]
	}
}

// offerValue gives a value to each field of an open target that selects it. The value is that of the attribute attr, or
// of the open element if attr is nil.
func (v *Validator) offerValue(s *xmlscan.Scanner, attr *xmlscan.QName, t *datatype.Type, text []byte, namespaces datatype.Resolver) {
	for _, target := range v.identity.Targets {
		c := v.constraintOf(&v.identity.Scopes[target.Scope])
		below := v.frames[target.Depth:v.depth]
		for i := range c.fields {
			path := &c.fields[i]
			field := &target.Fields[i]
			if attr == nil && !path.selectsElement(below) || attr != nil && !path.selectsAttribute(below, *attr) {
				continue
			}
			v.values.Namespaces = namespaces
			field.Matches++
			switch {
			case field.Matches == 2:
				v.report(s, Duplicate, v.path(), "the field %s of the %s occurs more than once", path.source, c)
			case t == nil:
				v.report(s, Value, v.path(), "%s is a field of the %s, but has no simple value", v.top.name.Raw, c)
			case attr == nil && v.top.nilled:
				if c.kind == "key" {
					v.report(s, Nil, v.path(), "%s is a field of the %s, so it cannot be nil", v.top.name.Raw, c)
				}
			case t.Check(text, &v.values) == nil: // a wrong value has its problem already
				key := digestOf(t.Key(text, &v.values))
				field.Key = append(field.Key[:0], key[:]...)
				field.Start = append(field.Start[:0], text[:min(len(text), 4*excerptLength+1)]...)
			}
		}
	}
}

// endIdentity offers the value of the element that ends, and closes the targets and scopes that end with it.
func (v *Validator) endIdentity(s *xmlscan.Scanner, f *frame) {
	id := &v.identity
	value := f.decl.value
	if value != nil && len(s.Text) == 0 {
		v.offerValue(s, nil, f.typ.value, value.text, value.namespaces)
	} else {
		v.offerValue(s, nil, f.typ.value, s.Text, s)
	}
	for n := len(id.Targets); n > 0 && id.Targets[n-1].Depth == v.depth; n-- {
		v.endTarget(s, &id.Targets[n-1])
		id.Targets = id.Targets[:n-1]
	}
	if f.decl.constraints != nil {
		v.endScopes(s)
	}
	if v.depth == 1 {
		v.reportDangling(&id.IDs, &id.IDs)
	}
}

// endTarget checks the key of a target, now that all its fields are known.
func (v *Validator) endTarget(s *xmlscan.Scanner, t *target) {
	sc := &v.identity.Scopes[t.Scope]
	c := v.constraintOf(sc)
	v.key = v.key[:0]
	for i, f := range t.Fields {
		if f.Matches == 0 && c.kind == "key" {
			v.report(s, Missing, v.path(), "%s has no %s, which the %s needs", v.top.name.Raw, c.fields[i].source, c)
		}
		if len(f.Key) == 0 {
			return
		}
		v.key = append(v.key, f.Key...)
	}
	key := digestOf(v.key)
	switch {
	case c.refer == nil:
		if !v.insert(s, &sc.table, key) {
			v.report(s, Duplicate, v.path(), "%s occurs twice, which the %s forbids", t.describe(), c)
		}
	case !v.ownKeys(sc).Keys[key]:
		v.deferReference(s, &sc.table, key, v.path(), fmt.Sprintf("%s matches no %s, as the %s requires", t.describe(), c.refer, c))
	}
}

func (t *target) describe() string {
	var values []string
	for _, f := range t.Fields {
		values = append(values, excerpt(bytes.TrimSpace(f.Start)))
	}
	return strings.Join(values, ", ")
}

// ownKeys returns the keys that a keyref refers to, if the same element declares both. Otherwise the table is empty.
func (v *Validator) ownKeys(keyref *scope) *table {
	for i := range v.identity.Scopes {
		sc := &v.identity.Scopes[i]
		if sc.Depth == keyref.Depth && v.constraintOf(sc) == v.constraintOf(keyref).refer {
			return &sc.table
		}
	}
	return &noKeys
}

var noKeys table

// reportDangling reports the references whose key is in neither table.
func (v *Validator) reportDangling(references, keys *table) {
	for _, r := range references.Pending {
		if !keys.Keys[r.Key] && !references.Keys[r.Key] {
			v.add(r.Problem)
		}
	}
}

// endScopes closes the constraints of the element that ends. It passes their keys up to any outer keyref that refers to
// them.
func (v *Validator) endScopes(s *xmlscan.Scanner) {
	id := &v.identity
	first := slices.IndexFunc(id.Scopes, func(sc scope) bool { return sc.Depth == v.depth })
	if first < 0 {
		return
	}
	for i := first; i < len(id.Scopes); i++ {
		sc := &id.Scopes[i]
		v.reportDangling(&sc.table, v.ownKeys(sc))
		id.Held -= sc.Held
		for j := range id.Scopes[:first] {
			outer := &id.Scopes[j]
			if v.constraintOf(outer).refer == v.constraintOf(sc) {
				for key := range sc.Keys {
					if !v.insert(s, &outer.table, key) {
						outer.Keys[key] = false
					}
				}
			}
		}
	}
	clear(id.Scopes[first:])
	id.Scopes = id.Scopes[:first]
}
