package xmlscan

import (
	"bytes"
	"encoding/binary"
	"maps"
	"strings"
	"unsafe"
)

// The cache is emptied when it reaches about this many bytes, so that endless new names cannot fill memory.
const (
	maxCacheBytes = 4 << 20
	entryBytes    = 400
)

// spelling is a name as written, with what it last resolved to and what last came near it.
type spelling struct {
	words, masks [wordsCompared]uint64 // the start of raw
	raw          string
	name         *Name
	prefix       *prefix

	inside, after guess       // start tags seen after this element's start tag and after its end tag
	attrs         []knownAttr // of its last carefully read start tag

	prefixName, local string
	declares          bool   // an xmlns attribute
	serial            uint64 // of the last tag that had this attribute
	index             int    // and its place there
}

// guess is what has been seen after some tag: the two latest different start tags, and the form.
type guess struct {
	first, second *spelling
	place         formPlace
}

func (g *guess) learn(e *spelling) {
	if g.first != e {
		g.first, g.second = e, g.first
	}
}

// knownAttr is an attribute of a tag that passed every check.
type knownAttr struct {
	spelling *spelling
	name     *Name
}

type resolution struct {
	raw string
	uri Symbol
}

// nameCache makes each name once.
type nameCache struct {
	elements, attributes map[string]*spelling
	prefixes             map[string]*prefix
	uris                 map[string]Symbol
	resolved             map[resolution]*Name
	unprefixed           *prefix // of attributes, which the default namespace does not reach
	roots                guess
	pieces               int // how many have been learnt in this generation
	generation           int // how often the cache has been emptied
	size                 int
}

func (n *nameCache) init() {
	if n.elements != nil {
		return
	}
	*n = nameCache{
		elements: map[string]*spelling{}, attributes: map[string]*spelling{},
		prefixes: map[string]*prefix{"": {"", noNamespace}, "xml": {"xml", Intern(xmlNamespace)}},
		uris:     map[string]Symbol{}, resolved: map[resolution]*Name{},
		unprefixed: &prefix{"", noNamespace},
	}
}

// trim empties a full cache. It runs between tags. An open element keeps its spelling, and if that is guessed
// again it is still right: its prefix is either still in the cache or undeclared for good.
func (n *nameCache) trim() {
	if n.size < maxCacheBytes {
		return
	}
	for _, e := range n.elements {
		e.inside = guess{}
		e.after = guess{}
		e.attrs = nil
	}
	clear(n.elements)
	clear(n.attributes)
	clear(n.uris)
	clear(n.resolved)
	maps.DeleteFunc(n.prefixes, func(_ string, p *prefix) bool { return p.uri == Symbol{} })
	n.pieces = 0
	n.generation++
	n.size = 0
}

// element returns the spelling of an element's name, or nil if its colons make it no qualified name.
func (n *nameCache) element(raw []byte) *spelling {
	e := n.elements[string(raw)]
	if e != nil {
		return e
	}
	return n.add(n.elements, raw)
}

// attribute is element for an attribute's name.
func (n *nameCache) attribute(raw []byte) *spelling {
	e := n.attributes[string(raw)]
	if e == nil {
		e = n.add(n.attributes, raw)
		if e != nil && e.prefixName == "" {
			e.prefix = n.unprefixed
		}
	}
	return e
}

func (n *nameCache) add(to map[string]*spelling, raw []byte) *spelling {
	e := &spelling{raw: string(raw)}
	e.local = e.raw
	if prefix, local, found := strings.Cut(e.raw, ":"); found {
		if prefix == "" || !startsName(local) || strings.Contains(local, ":") {
			return nil
		}
		e.prefixName = prefix
		e.local = local
	}
	e.declares = e.raw == "xmlns" || e.prefixName == "xmlns"
	e.prefix = n.prefix(bytesOf(e.prefixName))
	var word, mask [8 * wordsCompared]byte
	copy(mask[:], bytes.Repeat([]byte{0xFF}, copy(word[:], raw)))
	for i := range wordsCompared {
		e.words[i] = binary.LittleEndian.Uint64(word[8*i:])
		e.masks[i] = binary.LittleEndian.Uint64(mask[8*i:])
	}
	to[e.raw] = e
	n.size += entryBytes + len(raw)
	return e
}

// resolve sets e.name by the declarations in scope, and reports whether its prefix has one.
func (n *nameCache) resolve(e *spelling) bool {
	uri := e.prefix.uri
	if uri == (Symbol{}) {
		return false
	}
	if e.name != nil && e.name.Space == uri {
		return true
	}
	key := resolution{e.raw, uri}
	e.name = n.resolved[key]
	if e.name == nil {
		e.name = &Name{QName: QName{Space: uri, Local: Intern(e.local)}, Prefix: e.prefixName, Raw: e.raw}
		n.resolved[key] = e.name
		n.size += entryBytes
	}
	return true
}

func (n *nameCache) prefix(name []byte) *prefix {
	p := n.prefixes[string(name)]
	if p == nil {
		p = &prefix{name: string(name)}
		n.prefixes[p.name] = p
		n.size += entryBytes + len(name)
	}
	return p
}

func (n *nameCache) uri(text []byte) Symbol {
	uri, ok := n.uris[string(text)]
	if !ok {
		uri = Intern(string(text))
		n.uris[uri.Value()] = uri
		n.size += entryBytes + len(text)
	}
	return uri
}

// bytesOf views s as bytes, which must not be written to.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
