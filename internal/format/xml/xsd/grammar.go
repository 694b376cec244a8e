package xsd

import (
	"slices"
	"strings"

	"example.com/tranche/internal/flow/suggest"
)

const (
	maxSchemaDepth = 1000

	facetTags     = "length minLength maxLength pattern enumeration whiteSpace minInclusive minExclusive maxInclusive maxExclusive totalDigits fractionDigits"
	attributeTags = "attribute attributeGroup anyAttribute"
	bodyTags      = "sequence choice all group " + attributeTags
	occurs        = "minOccurs maxOccurs "

	// These are what XSD 1.1 adds. They are listed so that they can be refused with a clear message.
	xsd11Tags       = "assert assertion alternative openContent defaultOpenContent override explicitTimezone"
	xsd11Attributes = "defaultAttributes defaultAttributesApply xpathDefaultNamespace notNamespace notQName inheritable targetNamespace ref"
	xsd11Types      = "dateTimeStamp dayTimeDuration yearMonthDuration anyAtomicType error"

	versioningSpace = "http://www.w3.org/2007/XMLSchema-versioning"
)

type rule struct{ attributes, children string }

// grammar has the attributes and children that each construct may have, besides id and annotations. Anything else is
// refused, so that no part of a schema is silently ignored.
var grammar = map[string]rule{
	"schema": {
		"targetNamespace version elementFormDefault attributeFormDefault blockDefault finalDefault",
		"include import redefine element attribute simpleType complexType group attributeGroup notation",
	},
	"include":        {"schemaLocation", ""},
	"import":         {"namespace schemaLocation", ""},
	"redefine":       {"schemaLocation", "simpleType complexType group attributeGroup"},
	"notation":       {"name public system", ""},
	"element":        {occurs + "name ref type default fixed nillable abstract block final form substitutionGroup", "simpleType complexType unique key keyref"},
	"attribute":      {"name ref type default fixed use form", "simpleType"},
	"simpleType":     {"name final", "restriction list union"},
	"list":           {"itemType", "simpleType"},
	"union":          {"memberTypes", "simpleType"},
	"complexType":    {"name mixed abstract block final", "simpleContent complexContent " + bodyTags},
	"simpleContent":  {"", "restriction extension"},
	"complexContent": {"mixed", "restriction extension"},
	"group":          {occurs + "name ref", "sequence choice all"},
	"sequence":       {occurs, "element group sequence choice any"},
	"choice":         {occurs, "element group sequence choice any"},
	"all":            {occurs, "element"},
	"any":            {occurs + "namespace processContents", ""},
	"anyAttribute":   {"namespace processContents", ""},
	"attributeGroup": {"name ref", attributeTags},
	"unique":         {"name", "selector field"},
	"key":            {"name", "selector field"},
	"keyref":         {"name refer", "selector field"},
	"selector":       {"xpath", ""},
	"field":          {"xpath", ""},

	"simpleType/restriction":     {"base", "simpleType " + facetTags},
	"simpleContent/restriction":  {"base", "simpleType " + facetTags + " " + attributeTags},
	"simpleContent/extension":    {"base", attributeTags},
	"complexContent/restriction": {"base", bodyTags},
	"complexContent/extension":   {"base", bodyTags},
}

// listed reports whether word is one of the space-separated words.
func listed(words, word string) bool {
	for w := range strings.FieldsSeq(words) {
		if w == word {
			return true
		}
	}
	return false
}

func (n node) refuseXSD11(what string) {
	n.fail("%s is XSD 1.1, which is not supported; use the XSD 1.0 edition of the schema", what)
}

// checkGrammar refuses whatever the grammar does not allow in or below n.
func (n node) checkGrammar(depth int) {
	if depth > maxSchemaDepth {
		n.fail("the schema nests more than %d deep", maxSchemaDepth)
	}
	r, ok := grammar[n.tag]
	if !ok {
		r, ok = grammar[n.parent.tag+"/"+n.tag]
		if !ok {
			// Only the facets have no entry.
			r = rule{attributes: "value fixed"}
		}
	}
	for _, a := range n.attrs {
		key := a.name.Local.Value()
		switch {
		case a.name.Space.Value() == versioningSpace && depth > 0:
			n.refuseXSD11("vc:" + key)
		case a.name.Prefix != "" || key == "id" || listed(r.attributes, key):
		case listed(xsd11Attributes, key):
			n.refuseXSD11("the attribute " + key)
		default:
			n.fail("it has no attribute %q%s", key, suggest.Hint(key, strings.Fields(r.attributes)))
		}
	}
	for _, c := range n.children() {
		if depth == 0 {
			c.owner = &definition{node: c}
		}
		switch {
		case c.name.Space.Value() != schemaSpace:
			n.fail("its child <%s> is not in the namespace %s", c.name.Raw, schemaSpace)
		case listed(xsd11Tags, c.tag):
			c.refuseXSD11("this")
		case !listed(r.children, c.tag):
			c.fail("it is not allowed in xs:%s%s", n.tag, suggest.Hint(c.tag, strings.Fields(r.children)))
		}
		c.checkGrammar(depth + 1)
	}
	if n.has("ref") && (len(n.elements) > 0 || slices.ContainsFunc([]string{"name", "type"}, n.has)) {
		n.fail("a reference cannot have a name, type or content of its own")
	}
}
