package xsd

import (
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"

	"example.com/tranche/internal/format/xml/xmlscan"
)

const maxFiles = 10_000

// xmlSchema stands in for xml.xsd where no file supplies it.
const xmlSchema = `<xs:schema xmlns:xs="` + schemaSpace + `" targetNamespace="` + xmlSpace + `">
<xs:attribute name="lang"><xs:simpleType><xs:union memberTypes="xs:language"><xs:simpleType>
<xs:restriction base="xs:string"><xs:length value="0"/></xs:restriction></xs:simpleType></xs:union></xs:simpleType></xs:attribute>
<xs:attribute name="space"><xs:simpleType><xs:restriction base="xs:NCName">
<xs:enumeration value="default"/><xs:enumeration value="preserve"/></xs:restriction></xs:simpleType></xs:attribute>
<xs:attribute name="base" type="xs:anyURI"/><xs:attribute name="id" type="xs:ID"/>
<xs:attributeGroup name="specialAttrs"><xs:attribute ref="xml:base"/><xs:attribute ref="xml:lang"/>
<xs:attribute ref="xml:space"/><xs:attribute ref="xml:id"/></xs:attributeGroup></xs:schema>`

var hasScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:`)

// file is a schema file, with the namespace that its definitions go into.
type file struct {
	name  string
	space string
	// chameleon means that it has no target namespace, and takes that of the file that includes it.
	chameleon bool
	root      node
}

// symbol is a top-level name. Simple and complex types share the kind "type".
type symbol struct {
	kind string
	name xmlscan.QName
}

// definition is a top-level construct of a schema file. Once it is compiled, the one of its last five fields that suits
// its kind is set.
type definition struct {
	symbol
	node      node
	redefines *definition
	compiling bool

	element    *Element
	typ        *typeDef
	attribute  *attribute
	attributes *attributeSet
	group      *modelGroup
}

// parseFile reads a schema file, or fails.
func parseFile(name string, data []byte) *file {
	root, err := parseMarkup(data)
	if err != nil {
		panic(loadError{fmt.Errorf("%s: %w", name, err)})
	}
	f := &file{name: name}
	f.root = node{markup: root, file: f}
	if root.name.QName != qname(schemaSpace, "schema") {
		panic(loadError{fmt.Errorf("%s: this is not an XML schema: its root is <%s>, not xs:schema in %s", name, root.name.Raw, schemaSpace)})
	}
	f.root.checkGrammar(0)
	f.space = f.root.attr("targetNamespace")
	return f
}

// collect records the definitions of a file, and of the files that it imports, includes or redefines.
func (l *loader) collect(f *file) {
	l.collected[[2]string{f.name, f.space}] = true
	l.spaces[f.space] = true
	for _, n := range f.root.children() {
		switch n.tag {
		case "import", "include":
			l.follow(n)
		case "redefine":
			l.follow(n)
			for _, c := range n.children() {
				l.redefinitions = append(l.redefinitions, newDefinition(c))
			}
		default:
			l.define(newDefinition(n))
		}
	}
}

func newDefinition(n node) *definition {
	d := &definition{symbol: symbol{n.tag, n.declaredName(true)}}
	if strings.HasSuffix(n.tag, "Type") {
		d.kind = "type"
	}
	d.node = node{n.markup, n.file, d}
	return d
}

// define records a definition. A second one of the same name is an error, unless it comes from a copy of the same file.
func (l *loader) define(d *definition) {
	earlier := l.definitions[d.symbol]
	switch {
	case earlier == nil:
		l.definitions[d.symbol] = d
		l.order = append(l.order, d.symbol)
	case earlier.node.file == nil: // built in
	case earlier.node.file == d.node.file || l.contents[earlier.node.file.name] != l.contents[d.node.file.name]:
		d.node.fail("it is already defined in %s", earlier.node.file.name)
	}
}

func (l *loader) redefine() {
	for _, d := range l.redefinitions {
		d.redefines = l.definitions[d.symbol]
		if d.redefines == nil {
			d.node.fail("the redefined file has nothing of that name%s", l.unreadNote(d.name))
		}
		l.definitions[d.symbol] = d
	}
}

// follow collects the file that an import, include or redefine names. If an imported or remote file cannot be read,
// that is an error only once something refers to its definitions.
func (l *loader) follow(n node) {
	space := n.file.space
	imported := n.tag == "import"
	if imported {
		space = n.attr("namespace")
		if !n.has("schemaLocation") || space == schemaSpace {
			return
		}
	}
	name, remote := locate(n.file.name, n.need("schemaLocation"))
	if l.collected[[2]string{name, space}] {
		return
	}
	data, err := l.read(name)
	switch {
	case err == nil:
	case remote:
		l.unread[space] = fmt.Sprintf("; nothing is fetched, so save %s as %s", n.attr("schemaLocation"), name)
		return
	case imported:
		l.unread[space] = fmt.Sprintf("; %s, which %s imports, cannot be read: %v", name, n.file.name, err)
		return
	default:
		n.fail("%s cannot be read: %v", name, err)
	}
	if len(l.collected) == maxFiles {
		n.fail("the schema has more than the limit of %d files; join some", maxFiles)
	}
	f := l.parse(name, data)
	if f.space == "" && !imported {
		f.space = space
		f.chameleon = true
	}
	if f.space != space {
		n.fail("%s has the target namespace %q, not %q", name, f.space, space)
	}
	l.collect(f)
}

// locate turns a schemaLocation into a name for the read function. A URL or an absolute path counts as remote, and is
// looked for beside the schema under its base name.
func locate(from, location string) (name string, remote bool) {
	location = strings.ReplaceAll(location, `\`, "/")
	if unescaped, err := url.PathUnescape(location); err == nil {
		location = unescaped
	}
	remote = hasScheme.MatchString(location) || path.IsAbs(location)
	if remote {
		location = path.Base(location)
	}
	return path.Join(path.Dir(from), location), remote
}

// unreadNote returns the end of a message about an undefined name, if a file for its namespace could not be read.
func (l *loader) unreadNote(name xmlscan.QName) string { return l.unread[name.Space.Value()] }
