package lines

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"example.com/tranche/internal/data/decimal"
)

// lineOf is the reverse of appendObject. It reads its line back, because a Write that is made for transactions may
// drop or cut the values of a header or a trailer.
func (f *Format) lineOf(object []byte) (_ []byte, err error) {
	defer recoverAsError(&err)
	values, err := valuesOf(object)
	if err != nil {
		return nil, err
	}
	line, err := f.write(slices.Clone(values))
	if err != nil {
		return nil, err
	}
	readBack, err := f.Parse(line)
	if err != nil {
		return nil, err
	}
	for _, want := range values {
		if !slices.ContainsFunc(readBack, want.isKeptIn) {
			return nil, errors.New("the line does not have the values that it was written from")
		}
	}
	return []byte(line), nil
}

// valuesOf returns the values of an object from appendObject, in their order.
func valuesOf(object []byte) ([]Value, error) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	var values []Value
	for decoder.More() {
		name, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		value := Value{Name: name.(string)}
		if err := decoder.Decode(&value.Text); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

// isKeptIn reports whether other is the same value, apart from padding with spaces or zeros.
func (v Value) isKeptIn(other Value) bool {
	if v.Name != other.Name {
		return false
	}
	text := strings.TrimSpace(v.Text)
	otherText := strings.TrimSpace(other.Text)
	if text == otherText {
		return true
	}
	number, err := decimal.Parse([]byte(text))
	otherNumber, otherErr := decimal.Parse([]byte(otherText))
	return err == nil && otherErr == nil && number.Cmp(otherNumber) == 0
}
