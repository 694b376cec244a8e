package xsd

import (
	"crypto/sha256"
	"fmt"
	"path"
	"sync"

	"example.com/tranche/internal/flow/suggest"
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd/content"
	"example.com/tranche/internal/format/xml/xsd/datatype"
)

// modelBudget bounds the content models of a schema to about 160 MB.
const modelBudget = 4_000_000

// loader is the state of loading one schema. Its methods report a mistake with node.fail, which panics, and LoadAll
// recovers.
type loader struct {
	*Schema
	read func(name string) ([]byte, error)

	collected map[[2]string]bool // file and namespace
	spaces    map[string]bool
	// contents has the hash of each file, which shows when two files are copies of each other.
	contents map[string][sha256.Size]byte
	// unread says, for a namespace, why its file could not be read.
	unread map[string]string

	definitions   map[symbol]*definition
	order         []symbol
	redefinitions []*definition
	depth         int
	patternBytes  int

	// declarations has the node of each element, by DeclID. An element's type can hold that element again, so the types
	// of elements are compiled only after all top-level definitions.
	declarations []node
	typeNodes    map[*typeDef]node
	terms        []*content.Term
	constraints  map[xmlscan.QName]*constraint
	keyrefs      map[*constraint]node
}

// Load compiles the schema in the named file. Every file comes through read, by a slash path
// that is relative to the same place as name and may begin with "../".
func Load(name string, read func(name string) ([]byte, error)) (*Schema, error) {
	return LoadAll([]string{name}, read)
}

// LoadAll compiles several schemas into one, such as an envelope's and those of the payloads that its wildcard lets in.
func LoadAll(names []string, read func(name string) ([]byte, error)) (schema *Schema, err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case loadError:
			schema = nil
			err = failure.error
		default:
			panic(failure)
		}
	}()
	l := newLoader(read)
	for _, name := range names {
		data, err := read(name)
		if err != nil {
			return nil, fmt.Errorf("the schema %s cannot be read: %w", name, err)
		}
		// An earlier one may have imported it.
		f := l.parse(path.Clean(name), data)
		if !l.collected[[2]string{f.name, f.space}] {
			l.collect(f)
		}
	}
	if !l.spaces[xmlSpace] {
		l.collect(l.parse("the built-in xml.xsd", []byte(xmlSchema)))
	}
	l.redefine()
	l.compile()
	return l.Schema, nil
}

func newLoader(read func(name string) ([]byte, error)) *loader {
	l := &loader{
		Schema: &Schema{
			elements: map[xmlscan.QName]*Element{}, attributes: map[xmlscan.QName]*attribute{}, types: map[xmlscan.QName]*typeDef{},
		},
		read: read, collected: map[[2]string]bool{}, spaces: map[string]bool{}, contents: map[string][sha256.Size]byte{},
		unread: map[string]string{}, definitions: map[symbol]*definition{}, typeNodes: map[*typeDef]node{},
		constraints: map[xmlscan.QName]*constraint{}, keyrefs: map[*constraint]node{},
	}
	builtin := func(name string, t *typeDef) {
		l.types[qname(schemaSpace, name)] = t
		l.define(&definition{symbol: symbol{"type", qname(schemaSpace, name)}, typ: l.addType(t)})
	}
	anything := &content.Wildcard{Except: true, Process: content.Lax}
	l.anyType = &typeDef{
		complex: true, mixed: true, anyAttribute: anything,
		particle: &content.Particle{Max: content.Unbounded, Term: &content.Term{Wildcard: anything}},
	}
	builtin("anyType", l.anyType)
	for _, b := range datatype.Builtins() {
		builtin(b.Builtin, &typeDef{value: b.Type, base: l.types[qname(schemaSpace, b.Base)], method: byRestriction})
	}
	// The first few ids are the constants of DeclID. They get declarations that accept anything.
	for range typedByItself + 1 {
		l.addElement(&Element{typ: l.anyType, nillable: true}, node{})
	}
	return l
}

func (l *loader) parse(name string, data []byte) *file {
	l.contents[name] = sha256.Sum256(data)
	return parseFile(name, data)
}

func (l *loader) addType(t *typeDef) *typeDef {
	t.id = len(l.typesByID)
	l.typesByID = append(l.typesByID, t)
	return t
}

func (l *loader) addElement(e *Element, n node) *Element {
	e.id = DeclID(len(l.elementsByID))
	e.schema = l.Schema
	e.contents = sync.OnceValue(e.findContents)
	l.elementsByID = append(l.elementsByID, e)
	l.declarations = append(l.declarations, n)
	return e
}

// compile builds all collected definitions, then the types of the elements, and last the content models.
func (l *loader) compile() {
	for _, s := range l.order {
		d := l.build(l.definitions[s])
		switch s.kind {
		case "element":
			l.elements[s.name] = d.element
			if !d.element.abstract {
				l.globals = append(l.globals, d.element)
			}
		case "attribute":
			l.attributes[s.name] = d.attribute
		case "type":
			l.types[s.name] = d.typ
		}
	}
	for id := int(typedByItself) + 1; id < len(l.elementsByID); id++ { // the list grows on the way
		l.completeElement(l.elementsByID[id])
	}
	l.linkSubstitutes()
	l.linkKeyrefs()
	budget := content.Budget(modelBudget)
	for _, t := range l.typesByID {
		if t.base != nil && l.typeNodes[t].named() {
			t.base.derived = append(t.base.derived, t)
		}
		if t.particle != nil {
			var err error
			t.model, err = content.Compile(t.particle, &budget)
			l.typeNodes[t].must(err)
		}
	}
}

// named says whether xsi:type can name the type defined here. A built-in one has no node.
func (n node) named() bool { return n.markup == nil || n.has("name") }

// build compiles a definition, once.
func (l *loader) build(d *definition) *definition {
	if d.element != nil || d.typ != nil || d.attribute != nil || d.attributes != nil || d.group != nil {
		return d
	}
	if d.compiling {
		d.node.fail("it is defined in terms of itself")
	}
	l.depth++
	if l.depth > maxSchemaDepth {
		d.node.fail("definitions depend on each other more than %d deep", maxSchemaDepth)
	}
	d.compiling = true
	n := d.node
	switch d.kind {
	case "element":
		d.element = l.element(n, true)
	case "type":
		d.typ = l.typeDefinition(n)
	case "attribute":
		d.attribute = l.attribute(n, true)
	case "attributeGroup":
		d.attributes = l.attributeSet(n)
	case "group":
		d.group = l.modelGroup(n.needChild("sequence", "choice", "all"))
	}
	l.depth--
	return d
}

// lookup compiles and returns the definition that n refers to. Inside xs:redefine, a definition's own name means the
// one that it replaces.
func (l *loader) lookup(n node, kind, reference string) *definition {
	s := symbol{kind, n.reference(reference)}
	if n.owner.redefines != nil && n.owner.symbol == s && n.tag != "element" {
		return l.build(n.owner.redefines)
	}
	d := l.definitions[s]
	if d != nil {
		return l.build(d)
	}
	space := s.name.Space.Value()
	local := s.name.Local.Value()
	if space == schemaSpace && listed(xsd11Types, local) {
		n.refuseXSD11("the type xs:" + local)
	}
	note := l.unreadNote(s.name)
	if note == "" {
		var candidates []string
		for _, other := range l.order {
			if other.kind == kind && other.name.Space == s.name.Space {
				candidates = append(candidates, other.name.Local.Value())
			}
		}
		note = suggest.Hint(local, candidates)
	}
	n.fail("the %s %q is not defined in %s%s", kind, local, describeSpace(s.name.Space), note)
	return nil
}

func describeSpace(space xmlscan.Symbol) string {
	if space.Value() == "" {
		return "the empty namespace"
	}
	return fmt.Sprintf("the namespace %.200q", space.Value())
}
