package mapping

import (
	"bytes"
	"errors"
	"fmt"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
)

// scalar is one value, spelt as the output will have it.
type scalar struct {
	kind record.Kind
	text []byte
}

func (s scalar) blank() bool {
	return len(s.text) == 0 || s.text[0] <= ' ' && len(bytes.TrimSpace(s.text)) == 0
}

// untyped returns a computed or constant value as a field without as gives it: a string.
func (s scalar) untyped() scalar {
	switch s.kind {
	case record.Number:
		s.kind = record.Numeral
	case record.Boolean:
		s.kind = record.Text
	}
	return s
}

type valueType uint8

const (
	asIs valueType = iota
	asString
	asInteger
	asDecimal
	asBoolean
	asDate
)

var valueTypes = map[string]valueType{"string": asString, "integer": asInteger, "decimal": asDecimal, "boolean": asBoolean, "date": asDate}

// conversion is a field's as, with its scale or layout.
type conversion struct {
	as    valueType
	scale *int
	date  dateFormat
}

func newConversion(f *flow.Field) (c conversion, err error) {
	c = conversion{as: valueTypes[f.As], scale: f.Scale}
	if f.Scale != nil {
		if c.as != asIs && c.as != asDecimal || *f.Scale > decimal.MaxDigits {
			return c, fmt.Errorf("scale goes with as: decimal, and is at most %d", decimal.MaxDigits)
		}
		c.as = asDecimal
	}
	if f.SpellsDate() {
		if c.as != asIs && c.as != asDate {
			return c, errors.New("layout, years_from, months and zones go with as: date")
		}
		c.as = asDate
		c.date, err = newDateFormat(f)
	}
	return c, err
}

var (
	errFraction = errors.New("is not a whole number")
	errBoolean  = errors.New("is not true, false, yes, no, y, n, 1 or 0")

	trueText  = []byte("true")
	falseText = []byte("false")
)

// convert returns a value as the field's type. It may use room for the text.
func (c *conversion) convert(v scalar, notation decimal.Notation, room *[]byte) (scalar, error) {
	switch c.as {
	case asIs:
		return v, nil
	case asString:
		return scalar{record.Text, v.text}, nil
	case asBoolean:
		return toBoolean(bytes.TrimSpace(v.text))
	case asDate:
		m, err := c.date.read(bytes.TrimSpace(v.text))
		if err != nil {
			return v, err
		}
		*room = m.appendISO((*room)[:0])
		return scalar{record.Text, *room}, nil
	}
	if v.kind.IsNumber() {
		notation = decimal.Plain
	}
	if c.scale == nil && notation.Mark() != decimal.Comma && notation.Mark() != decimal.Doubtful && decimal.IsPlain(v.text) &&
		(c.as == asDecimal || bytes.IndexByte(v.text, '.') < 0) {
		return scalar{record.Number, v.text}, nil
	}
	d, err := notation.Parse(v.text)
	if err != nil {
		return v, err
	}
	if c.scale != nil {
		d = d.Round(*c.scale)
	} else if c.as == asInteger {
		var whole bool
		d, whole = d.Rescale(0)
		if !whole {
			return v, errFraction
		}
	}
	*room = d.Append((*room)[:0])
	return scalar{record.Number, *room}, nil
}

func toBoolean(text []byte) (scalar, error) {
	for i, word := range [...]string{"true", "false", "1", "0", "yes", "no", "y", "n"} {
		if len(text) != len(word) || !bytes.EqualFold(text, []byte(word)) {
			continue
		}
		if i%2 == 0 {
			return scalar{record.Boolean, trueText}, nil
		}
		return scalar{record.Boolean, falseText}, nil
	}
	return scalar{}, errBoolean
}
