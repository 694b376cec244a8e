// Package datatype is the simple types of XSD 1.0: the built-in ones, and restrictions, lists and unions of them.
// Checking a value does not allocate, and no decimal passes through a float.
package datatype

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"example.com/tranche/internal/format/xml/xsd/pattern"
)

// maxBreadth bounds the members of a union, and so the time that checking one value takes.
const maxBreadth = 1000

// kind is a primitive type, or how a type is made of others.
type kind uint8

const (
	kindString kind = iota + 1
	kindURI
	kindBoolean
	kindHex
	kindBase64
	kindQName
	kindNotation
	kindList
	kindUnion
	kindDecimal // this and all later kinds are ordered
	kindFloat
	kindDouble
	kindDuration
	kindDateTime
	kindDate
	kindTime
	kindYearMonth
	kindYear
	kindMonthDay
	kindDay
	kindMonth
)

// Type is a simple type with the facets of all its ancestors. It never changes once made.
type Type struct {
	// Builtin is the name of the nearest built-in ancestor, such as "decimal".
	Builtin string
	// Free says that every text is valid.
	Free bool
	// HasIDs says that a value can hold an ID, IDREF or ENTITY.
	HasIDs bool

	kind    kind
	space   whitespace
	integer bool
	item    *Type
	members []*Type
	breadth int // members, however nested

	// Errors are made with the type, so that a union can try its members at no cost.
	malformed                   error
	minLength, maxLength        limit
	totalDigits, fractionDigits limit
	bounds                      []bound
	patterns                    []patternFacet
	enumeration                 *enumeration
}

// limit is a length or a number of digits, with the error for a value that breaks it. It applies only if err is set.
type limit struct {
	n   int
	err error
}

type patternFacet struct {
	*pattern.Pattern
	err error
}

// Resolver gives the namespace of a prefix where a value stands.
type Resolver interface {
	Resolve(prefix string) (uri string, ok bool)
}

// Context is the working memory for checking values, for one goroutine.
type Context struct {
	Namespaces Resolver
	text       []byte
	keys       []byte // a stack, since building one key can need another
}

// List returns the type whose values are items with spaces between them.
func List(item *Type) (*Type, error) {
	if item.kind == kindList {
		return nil, errors.New("the items of a list cannot be lists")
	}
	return &Type{Builtin: "anySimpleType", kind: kindList, space: collapse, item: item, breadth: item.breadth, HasIDs: item.HasIDs}, nil
}

// Union returns the type whose values are those of any member.
func Union(members []*Type) (*Type, error) {
	t := &Type{Builtin: "anySimpleType", kind: kindUnion, members: members, malformed: errors.New("fits none of the types allowed here")}
	for _, member := range members {
		t.HasIDs = t.HasIDs || member.HasIDs
		t.breadth += 1 + member.breadth
	}
	if t.breadth == 0 || t.breadth > maxBreadth {
		return nil, fmt.Errorf("a union needs from 1 to %d members, counting those of its members", maxBreadth)
	}
	return t, nil
}

// Check returns nil for a valid value, or the rest of a sentence that begins with it, such as "is not a date".
func (t *Type) Check(text []byte, c *Context) error {
	if t.space != preserve {
		text = t.normalize(text, c)
	}
	var err error
	switch t.kind {
	case kindString:
		err = t.checkCharacters(text)
	case kindDecimal:
		err = t.checkDecimal(text)
	case kindList:
		err = t.checkList(text, c)
	case kindUnion:
		member := t.member(text, c)
		if member == nil {
			return t.malformed
		}
		text = member.normalize(text, c)
	default:
		err = t.checkPrimitive(text, c)
	}
	if err != nil {
		return err
	}
	for i := range t.patterns {
		if !t.patterns[i].Match(text) {
			return t.patterns[i].err
		}
	}
	if t.enumeration != nil && !t.enumerates(text, c) {
		return t.enumeration.err
	}
	return nil
}

func (t *Type) checkPrimitive(text []byte, c *Context) error {
	valid := false
	switch t.kind {
	case kindURI:
		if isURI(text) {
			return t.checkCharacters(text)
		}
	case kindHex, kindBase64:
		if n, ok := binaryLength(t.kind, text); ok {
			return t.checkLength(n)
		}
	case kindBoolean:
		_, valid = ParseBoolean(text)
	case kindQName, kindNotation:
		_, _, valid = ParseQName(text, c.Namespaces)
	case kindFloat, kindDouble:
		valid = isFloat(text)
	case kindDuration:
		_, valid = parseDuration(text)
	default:
		var m moment
		valid = m.parse(t.kind, text)
	}
	if !valid {
		return t.malformed
	}
	for i := range t.bounds {
		b := &t.bounds[i]
		if t.compare(text, b.text)&b.allowed == 0 {
			return b.err
		}
	}
	return nil
}

// checkCharacters checks the length of a text. It counts characters only if the number of bytes does not settle the
// matter.
func (t *Type) checkCharacters(text []byte) error {
	if len(text) >= t.minLength.n*utf8.UTFMax && (t.maxLength.err == nil || len(text) <= t.maxLength.n) {
		return nil
	}
	return t.checkLength(utf8.RuneCount(text))
}

func (t *Type) checkLength(n int) error {
	if n < t.minLength.n {
		return t.minLength.err
	}
	if n > t.maxLength.n {
		return t.maxLength.err
	}
	return nil
}

func (t *Type) checkList(text []byte, c *Context) error {
	n := 0
	for item := range items(text) {
		if err := t.item.Check(item, c); err != nil {
			return itemError{err}
		}
		n++
	}
	return t.checkLength(n)
}

type itemError struct{ cause error }

func (e itemError) Error() string { return "has an item that " + e.cause.Error() }

// items yields the items of a collapsed list.
func items(text []byte) func(func([]byte) bool) {
	return func(yield func([]byte) bool) {
		for len(text) > 0 {
			item, rest, _ := bytes.Cut(text, []byte(" "))
			text = rest
			if !yield(item) {
				return
			}
		}
	}
}

// member returns the type in a union, however nested, that gives text its meaning.
func (t *Type) member(text []byte, c *Context) *Type {
	for _, member := range t.members {
		if member.Check(text, c) == nil {
			if member.kind == kindUnion {
				return member.member(text, c)
			}
			return member
		}
	}
	return nil
}

// EachID calls found with each ID, IDREF and ENTITY in a valid value.
func (t *Type) EachID(text []byte, c *Context, found func(id []byte, builtin string)) {
	text = t.normalize(text, c)
	switch {
	case !t.HasIDs:
	case t.kind == kindUnion:
		t.member(text, c).EachID(text, c, found)
	case t.kind == kindList:
		for item := range items(text) {
			t.item.EachID(item, c, found)
		}
	default:
		found(text, t.Builtin)
	}
}

// order is the result of a comparison, or a set of such results. Zero means that the values cannot be compared.
type order uint8

const (
	less order = 1 << iota
	equal
	greater
)

func orderOf(sign int) order { return less << (sign + 1) }

// compare orders two well-formed values of an ordered kind other than decimal.
func (t *Type) compare(a, b []byte) order {
	switch t.kind {
	case kindFloat, kindDouble:
		x := parseFloat(t.kind, a)
		y := parseFloat(t.kind, b)
		switch {
		case x < y:
			return less
		case x > y:
			return greater
		case x == y || math.IsNaN(x) && math.IsNaN(y):
			return equal
		}
		return 0
	case kindDuration:
		x, _ := parseDuration(a)
		y, _ := parseDuration(b)
		return x.compare(&y)
	default:
		var x, y moment
		x.parse(t.kind, a)
		y.parse(t.kind, b)
		return x.compare(&y)
	}
}
