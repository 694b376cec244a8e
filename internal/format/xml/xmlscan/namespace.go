package xmlscan

import "slices"

const (
	xmlNamespace   = "http://www.w3.org/XML/1998/namespace"
	xmlnsNamespace = "http://www.w3.org/2000/xmlns/"
)

var noNamespace = Intern("")

// prefix holds what a prefix means right now, so that one comparison shows whether a cached Name still applies.
type prefix struct {
	name string
	uri  Symbol // zero while it is not declared
}

// binding is a declaration in scope.
type binding struct {
	Binding
	prefix *prefix
	hides  Symbol
}

func (s *Scanner) bind(p *prefix, uri Symbol) {
	s.scope = append(s.scope, binding{Binding{Prefix: p.name, URI: uri.Value()}, p, p.uri})
	p.uri = uri
}

// unbind drops all but the first n bindings.
func (s *Scanner) unbind(n int) {
	for _, b := range slices.Backward(s.scope[n:]) {
		b.prefix.uri = b.hides
	}
	s.scope = s.scope[:n]
}

// Resolve returns the namespace of a prefix at the current tag, for a QName in an attribute or in text.
// At an end tag the element's own declarations still count. The empty prefix always resolves, to "" without a default.
func (s *Scanner) Resolve(prefix string) (uri string, ok bool) {
	p := s.names.prefixes[prefix]
	if p != nil && p.uri != (Symbol{}) {
		return p.uri.Value(), true
	}
	return "", false
}

// declare applies one xmlns attribute of the tag being read.
func (s *Scanner) declare(c *cursor, a *writtenAttr) {
	name := ""
	uri := a.value
	if a.spelling.prefixName != "" {
		name = a.spelling.local
	}
	switch {
	case len(uri) > MaxName:
		c.failAt(a.at, "a namespace is longer than the limit of %d bytes", MaxName)
	case len(s.scope) >= MaxBindings:
		c.failAt(a.at, "more than the limit of %d namespace declarations are in scope", MaxBindings)
	case name == "xmlns" || string(uri) == xmlnsNamespace:
		c.failAt(a.at, "the prefix xmlns and its namespace cannot be declared")
	case (name == "xml") != (string(uri) == xmlNamespace):
		c.failAt(a.at, "the prefix xml and the namespace %s belong only to each other", xmlNamespace)
	case name != "" && len(uri) == 0:
		c.failAt(a.at, "the prefix %s is declared with an empty namespace", name)
	default:
		s.bind(s.names.prefix(bytesOf(name)), s.names.uri(uri))
		s.Bindings = append(s.Bindings, s.scope[len(s.scope)-1].Binding)
	}
}
