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
	// A reference that comes before its key is held with its report, and counts as one key for each keyBytes.
	keyBytes = 40

	idsName = "ID and IDREF"
)

// identity is the state of identity constraints and IDs.
type identity struct {
	Scopes  []scope  `json:"scopes,omitempty"`
	Targets []target `json:"targets,omitempty"`
	IDs     table    `json:"ids"`
	Held    int      `json:"held,omitempty"`
}

// scope is a constraint in force below an open element.
type scope struct {
	Constraint int `json:"constraint"`
	Depth      int `json:"depth"`
	table          // a keyref's keys are those handed up by elements that have ended
}

type table struct {
	Keys    map[digest]bool `json:"keys,omitempty"` // false where two descendants both have the key, which then counts for neither
	Pending []reference     `json:"pending,omitempty"`
	Held    int             `json:"held,omitempty"`
}

type reference struct {
	Key     digest          `json:"key"`
	Problem problem.Problem `json:"problem"`
}

// target is an open element that a selector has picked.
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

// hold accounts for memory, and gives up on the element past the limit.
func (v *Validator) hold(s *xmlscan.Scanner, t *table, keys int) {
	t.Held += keys
	v.identity.Held += keys
	if v.identity.Held > MaxKeys && v.ignored == 0 {
		v.report(s, Limit, v.path(), "checking keys and references here needs more than the limit of %d values in memory", MaxKeys)
		v.ignored = stopped
	}
}

// insert adds a key and says whether it is new.
func (v *Validator) insert(s *xmlscan.Scanner, t *table, key digest) bool {
	if _, known := t.Keys[key]; known {
		return false
	}
	if t.Keys == nil {
		t.Keys = map[digest]bool{}
	}
	t.Keys[key] = true
	v.hold(s, t, 1)
	return true
}

func (v *Validator) await(s *xmlscan.Scanner, t *table, key digest, path, message string) {
	t.Pending = append(t.Pending, reference{key, problem.Problem{Code: Reference, Path: path, Line: s.Line(), Message: message}})
	v.hold(s, t, 3+(len(path)+len(message))/keyBytes)
}

func (v *Validator) noteIDs(s *xmlscan.Scanner, t *datatype.Type, text []byte, attr *xmlscan.Name) {
	ids := &v.identity.IDs
	t.EachID(text, &v.values, func(id []byte, builtin string) {
		switch key := digestOf(id); {
		case builtin == "ENTITY":
			if dtd := s.State().DTD; dtd == nil || !dtd.Entities[string(id)].External {
				v.report(s, Reference, v.attributePath(attr), "the DOCTYPE declares no entity %s", excerpt(id))
			}
		case builtin == "ID" && !v.insert(s, ids, key):
			v.report(s, Duplicate, v.attributePath(attr), "the ID %s is used twice", excerpt(id))
		case builtin == "IDREF" && !ids.Keys[key] && v.begin == Document && !slices.Contains(v.unchecked, idsName):
			// Only a validator that sees the whole document can know that an ID is nowhere.
			v.await(s, ids, key, v.attributePath(attr), fmt.Sprintf("no element has the ID %s", excerpt(id)))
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

func (v *Validator) startIdentity(s *xmlscan.Scanner, f *frame) {
	id := &v.identity
	for _, c := range f.decl.constraints {
		id.Scopes = append(id.Scopes, scope{Constraint: c.id, Depth: v.depth})
	}
	for i := range id.Scopes {
		if c := v.constraintOf(&id.Scopes[i]); c.selector.selectsElement(v.frames[id.Scopes[i].Depth:v.depth]) {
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
			v.offer(s, &attr.Name.QName, a.typ, attr.Value, s)
		}
	}
	for _, a := range f.typ.attributes {
		if a.value != nil && !hasAttribute(s, a.name) {
			v.offer(s, &a.name, a.typ, a.value.text, a.value.namespaces)
		}
	}
}

// addTarget reuses the buffers of an earlier target.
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

// offer gives a value to the fields that select it. It is of the named attribute, or else of the open element.
func (v *Validator) offer(s *xmlscan.Scanner, attr *xmlscan.QName, t *datatype.Type, text []byte, namespaces datatype.Resolver) {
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
			switch field.Matches++; {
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

func (v *Validator) endIdentity(s *xmlscan.Scanner, f *frame) {
	id := &v.identity
	if value := f.decl.value; value != nil && len(s.Text) == 0 {
		v.offer(s, nil, f.typ.value, value.text, value.namespaces)
	} else {
		v.offer(s, nil, f.typ.value, s.Text, s)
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
	switch key := digestOf(v.key); {
	case c.refer == nil:
		if !v.insert(s, &sc.table, key) {
			v.report(s, Duplicate, v.path(), "%s occurs twice, which the %s forbids", t.describe(), c)
		}
	case !v.ownKeys(sc).Keys[key]:
		v.await(s, &sc.table, key, v.path(), fmt.Sprintf("%s matches no %s, as the %s requires", t.describe(), c.refer, c))
	}
}

func (t *target) describe() string {
	var values []string
	for _, f := range t.Fields {
		values = append(values, excerpt(bytes.TrimSpace(f.Start)))
	}
	return strings.Join(values, ", ")
}

// ownKeys returns the keys that a keyref's own element has for it.
func (v *Validator) ownKeys(keyref *scope) *table {
	for i := range v.identity.Scopes {
		if sc := &v.identity.Scopes[i]; sc.Depth == keyref.Depth && v.constraintOf(sc) == v.constraintOf(keyref).refer {
			return &sc.table
		}
	}
	return &noKeys
}

var noKeys table

func (v *Validator) reportDangling(references, keys *table) {
	for _, r := range references.Pending {
		if !keys.Keys[r.Key] && !references.Keys[r.Key] {
			v.add(r.Problem)
		}
	}
}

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
			if outer := &id.Scopes[j]; v.constraintOf(outer).refer == v.constraintOf(sc) {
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
