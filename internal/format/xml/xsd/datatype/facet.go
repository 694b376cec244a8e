package datatype

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/tranche/internal/format/xml/xsd/pattern"
)

// Facet is one child of an xs:restriction.
type Facet struct {
	Name, Value string
	Namespaces  Resolver
}

// bound is a minimum or a maximum. A value is valid if comparing it with the bound gives one of the orders in allowed.
type bound struct {
	allowed order
	text    []byte
	number  decimal
	err     error
}

var boundFacets = map[string]struct {
	allowed order
	phrase  string
}{
	"minInclusive": {greater | equal, "at least"},
	"minExclusive": {greater, "more than"},
	"maxInclusive": {less | equal, "at most"},
	"maxExclusive": {less, "less than"},
}

// Restrict returns the type whose values are those of t that also meet the facets.
func (t *Type) Restrict(facets []Facet) (*Type, error) {
	r := *t
	r.Free = t.Free && len(facets) == 0
	r.bounds = slices.Clip(t.bounds)
	r.patterns = slices.Clip(t.patterns)
	var sources, values, keys []string
	for _, f := range facets {
		var err error
		switch f.Name {
		case "pattern":
			sources = append(sources, f.Value)
		case "enumeration":
			if key, ok := t.enumerationKey(f); ok {
				values = append(values, f.Value)
				keys = append(keys, key)
			} else {
				err = fmt.Errorf("%q is not a value of the base type", f.Value)
			}
		case "whiteSpace":
			err = r.setWhitespace(strings.TrimSpace(f.Value))
		case "length", "minLength", "maxLength", "totalDigits", "fractionDigits":
			err = r.setLimit(f)
		default:
			err = r.addBound(f)
		}
		if err != nil {
			return nil, fmt.Errorf("xs:%s: %w", f.Name, err)
		}
	}
	if sources != nil {
		p, err := pattern.Compile(sources...)
		if err != nil {
			return nil, err
		}
		r.patterns = append(r.patterns, patternFacet{p, fmt.Errorf("does not match the pattern %.200s", strings.Join(sources, " or "))})
	}
	if keys != nil {
		const shown = 10
		if len(values) > shown {
			values = append(values[:shown], fmt.Sprintf("and %d more", len(values)-shown))
		}
		r.enumeration = newEnumeration(keys, fmt.Errorf("is not one of the allowed values: %.300s", strings.Join(values, ", ")))
	}
	return &r, nil
}

// PatternBytes is the memory that the type's patterns hold, inherited ones included.
func (t *Type) PatternBytes() (bytes int) {
	for _, p := range t.patterns {
		bytes += p.Bytes()
	}
	return bytes
}

// enumerationKey returns the key of an allowed value, and reports whether it is valid for t.
func (t *Type) enumerationKey(f Facet) (key string, ok bool) {
	c := &Context{Namespaces: f.Namespaces}
	text := []byte(f.Value)
	if t.Check(text, c) != nil {
		return "", false
	}
	if t.kind == kindString {
		return string(t.normalize(text, c)), true
	}
	return string(t.Key(text, c)), true
}

func (t *Type) setWhitespace(value string) error {
	space := slices.Index([]string{preserve: "preserve", replace: "replace", collapse: "collapse"}, value)
	if space < int(t.space) {
		return fmt.Errorf("%q is not a setting that the base type allows", value)
	}
	t.space = whitespace(space)
	return nil
}

func (t *Type) setLimit(f Facet) error {
	var d decimal
	if !d.parse(trim([]byte(f.Value)), true) || d.negative {
		return fmt.Errorf("%q is not a count", f.Value)
	}
	// For a number that is too large, Atoi returns the largest int.
	n, _ := strconv.Atoi("0" + string(d.whole))
	n = min(n, math.MaxInt32)
	unit, measurable := map[kind]string{
		kindString: "characters", kindURI: "characters", kindHex: "bytes", kindBase64: "bytes", kindList: "items", kindQName: "", kindNotation: "",
	}[t.kind]
	switch {
	case f.Name == "totalDigits" && t.kind == kindDecimal:
		t.totalDigits.lower(n, fmt.Errorf("has more than %d digits", n))
	case f.Name == "fractionDigits" && t.kind == kindDecimal:
		t.fractionDigits.lower(n, fmt.Errorf("has more than %d digits after the point", n))
	case !measurable || strings.HasSuffix(f.Name, "Digits"):
		return t.inapplicable()
	default:
		if f.Name != "minLength" {
			t.maxLength.lower(n, fmt.Errorf("has too many %s: the most allowed is %d", unit, n))
		}
		if f.Name != "maxLength" && n > t.minLength.n {
			t.minLength = limit{n, fmt.Errorf("has too few %s: the least allowed is %d", unit, n)}
		}
	}
	return nil
}

// lower sets a maximum, unless a tighter one is in force.
func (l *limit) lower(n int, err error) {
	if l.err == nil || n < l.n {
		*l = limit{n, err}
	}
}

func (t *Type) inapplicable() error {
	return fmt.Errorf("this facet does not apply to a type based on xs:%s", t.Builtin)
}

func (t *Type) addBound(f Facet) error {
	facet, known := boundFacets[f.Name]
	if !known || t.kind < kindDecimal {
		return t.inapplicable()
	}
	b := bound{allowed: facet.allowed, text: trim([]byte(f.Value))}
	unrestricted := Type{kind: t.kind, integer: t.integer, malformed: t.malformed}
	if err := unrestricted.Check(b.text, &Context{}); err != nil {
		return fmt.Errorf("%q %w", f.Value, err)
	}
	b.number.parse(b.text, false)
	b.err = fmt.Errorf("must be %s %s", facet.phrase, b.text)
	t.bounds = append([]bound{b}, t.bounds...) // the tightest first, as it has the most useful message
	return nil
}
