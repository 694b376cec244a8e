package datatype

import (
	"errors"
	"sync"
)

// Builtin is a type that XSD defines.
type Builtin struct {
	*Type
	Base string
}

// Builtins returns the built-in simple types, each after its base.
var Builtins = sync.OnceValue(func() []Builtin {
	b := builder{byName: map[string]*Type{}}
	b.add("anySimpleType", "anyType", &Type{kind: kindString, Free: true})
	b.primitives()
	b.strings()
	b.integers()
	return b.all
})

type builder struct {
	all    []Builtin
	byName map[string]*Type
}

func (b *builder) add(name, base string, t *Type) *Type {
	b.byName[name] = t
	t.Builtin = name
	b.all = append(b.all, Builtin{t, base})
	return t
}

func (b *builder) derive(name, base string, facets ...Facet) *Type {
	t, err := b.byName[base].Restrict(facets)
	if err != nil {
		panic(err)
	}
	return b.add(name, base, t)
}

func (b *builder) primitives() {
	for _, p := range []struct {
		name        string
		kind        kind
		description string
	}{
		{"anyURI", kindURI, "a URI"},
		{"boolean", kindBoolean, "true, false, 1 or 0"},
		{"hexBinary", kindHex, "pairs of hexadecimal digits"},
		{"base64Binary", kindBase64, "base64"},
		{"QName", kindQName, "a name with a declared prefix or none"},
		{"NOTATION", kindNotation, "the name of a notation"},
		{"decimal", kindDecimal, "a decimal number such as 1234.50"},
		{"float", kindFloat, "a number such as 1.5 or 1.5E3"},
		{"double", kindDouble, "a number such as 1.5 or 1.5E3"},
		{"duration", kindDuration, "a duration such as P1DT12H"},
		{"dateTime", kindDateTime, "a date and time such as 2026-01-31T09:30:00"},
		{"date", kindDate, "a date such as 2026-01-31"},
		{"time", kindTime, "a time such as 09:30:00"},
		{"gYearMonth", kindYearMonth, "a year and month such as 2026-01"},
		{"gYear", kindYear, "a year such as 2026"},
		{"gMonthDay", kindMonthDay, "a month and day such as --01-31"},
		{"gDay", kindDay, "a day such as ---31"},
		{"gMonth", kindMonth, "a month such as --01"},
	} {
		b.add(p.name, "anySimpleType", &Type{kind: p.kind, space: collapse, malformed: errors.New("is not " + p.description)})
	}
}

func (b *builder) strings() {
	b.derive("string", "anySimpleType")
	b.derive("normalizedString", "string").space = replace
	b.derive("token", "normalizedString").space = collapse
	for _, s := range []struct{ name, base, source, description string }{
		{"language", "token", `[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*`, "a language code such as en-GB"},
		{"NMTOKEN", "token", `\c+`, "one word of letters, digits and . - _ :"},
		{"Name", "token", `\i\c*`, "an XML name"},
		{"NCName", "Name", ncNameSource, "an XML name without a colon"},
	} {
		t := b.derive(s.name, s.base)
		t.patterns = []patternFacet{{mustCompile(s.source), errors.New("is not " + s.description)}}
		t.Free = false
	}
	b.derive("ID", "NCName").HasIDs = true
	b.derive("IDREF", "NCName").HasIDs = true
	b.derive("ENTITY", "NCName").HasIDs = true
	for _, names := range [][2]string{{"NMTOKENS", "NMTOKEN"}, {"IDREFS", "IDREF"}, {"ENTITIES", "ENTITY"}} {
		list, _ := List(b.byName[names[1]])
		list.minLength = limit{1, errors.New("needs at least one item")}
		b.add(names[0], "anySimpleType", list)
	}
}

func (b *builder) integers() {
	integer := b.derive("integer", "decimal")
	integer.integer = true
	integer.malformed = errors.New("is not a whole number")
	for _, i := range []struct{ name, base, low, high string }{
		{"nonPositiveInteger", "integer", "", "0"},
		{"negativeInteger", "nonPositiveInteger", "", "-1"},
		{"long", "integer", "-9223372036854775808", "9223372036854775807"},
		{"int", "long", "-2147483648", "2147483647"},
		{"short", "int", "-32768", "32767"},
		{"byte", "short", "-128", "127"},
		{"nonNegativeInteger", "integer", "0", ""},
		{"positiveInteger", "nonNegativeInteger", "1", ""},
		{"unsignedLong", "nonNegativeInteger", "0", "18446744073709551615"},
		{"unsignedInt", "unsignedLong", "0", "4294967295"},
		{"unsignedShort", "unsignedInt", "0", "65535"},
		{"unsignedByte", "unsignedShort", "0", "255"},
	} {
		var facets []Facet
		if i.low != "" {
			facets = append(facets, Facet{Name: "minInclusive", Value: i.low})
		}
		if i.high != "" {
			facets = append(facets, Facet{Name: "maxInclusive", Value: i.high})
		}
		t := b.derive(i.name, i.base, facets...)
		t.bounds = t.bounds[:len(facets)] // the inherited ones are wider
	}
}
