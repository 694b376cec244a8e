package changes

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/format/flat/flatfile"
)

// kind is how a column's values are written.
type kind uint8

const (
	ordinary      kind = iota // written as its Go value suggests
	number                    // arrives as text, and is written as a JSON number
	singleFloat               // a 32-bit float, even if it arrives as a float64
	date                      // written without a time of day
	instant                   // written in UTC, whereas any other time is written without a zone
	spacedTime                // arrives as text with a space between date and time
	spacedTimeUTC             // like spacedTime, and known to be in UTC
	padded                    // text that the database fills up with spaces
	blob                      // written in base64
	bits                      // arrives as big-endian bytes, and is written as a number
)

// cell takes one column's value from the driver, as text.
type cell struct {
	kind kind
	// key is the column's name as it begins a JSON member.
	key          []byte
	text         []byte
	null, quoted bool
}

// Scan implements sql.Scanner.
func (c *cell) Scan(value any) error {
	c.text = c.text[:0]
	c.null = value == nil
	c.quoted = false
	switch v := value.(type) {
	case nil:
	case int64:
		c.text = strconv.AppendInt(c.text, v, 10)
	case uint64:
		c.text = strconv.AppendUint(c.text, v, 10)
	case bool:
		c.text = strconv.AppendBool(c.text, v)
	case float32:
		c.float(float64(v), 32)
	case float64:
		if c.kind == singleFloat {
			c.float(v, 32)
		} else {
			c.float(v, 64)
		}
	case time.Time:
		c.time(v)
	case string:
		if len(v) > flatfile.MaxRow {
			return errBatchTooLarge
		}
		c.text = append(c.text, v...)
		c.interpret()
	case []byte:
		return c.setText(v)
	default:
		return fmt.Errorf("a %T cannot be written; cast the column to text in the query", value)
	}
	return nil
}

// setText takes a value that arrives as bytes.
func (c *cell) setText(value []byte) error {
	if len(value) > flatfile.MaxRow {
		return errBatchTooLarge
	}
	c.null = false
	if c.kind == blob {
		c.text = base64.StdEncoding.AppendEncode(c.text[:0], value)
		c.quoted = true
		return nil
	}
	c.text = append(c.text[:0], value...)
	c.interpret()
	return nil
}

// setDigits takes the text of an integer. It never fails.
func (c *cell) setDigits(digits []byte) error {
	c.text = append(c.text[:0], digits...)
	c.null = false
	c.quoted = false
	return nil
}

func (c *cell) float(v float64, size int) {
	c.text = strconv.AppendFloat(c.text, v, 'f', -1, size)
	c.quoted = !json.Valid(c.text) // NaN or infinite
}

func (c *cell) time(v time.Time) {
	layout := "2006-01-02T15:04:05.999999999"
	switch c.kind {
	case date:
		layout = time.DateOnly
	case instant:
		v = v.UTC()
		layout = time.RFC3339Nano
	}
	c.text = v.AppendFormat(c.text, layout)
	c.quoted = true
}

// interpret converts a value that arrived as text according to the column's kind, and decides whether JSON must quote
// it.
func (c *cell) interpret() {
	c.quoted = true
	switch c.kind {
	case number:
		c.quoted = !decimal.IsPlain(c.text) && !json.Valid(c.text) // NaN, infinite, or filled up with zeros
	case spacedTime, spacedTimeUTC:
		space := bytes.IndexByte(c.text, ' ')
		if space >= 0 {
			c.text[space] = 'T'
		}
		if bytes.IndexByte(c.text, '.') >= 0 {
			c.text = bytes.TrimSuffix(bytes.TrimRight(c.text, "0"), []byte("."))
		}
		if c.kind == spacedTimeUTC {
			c.text = append(c.text, 'Z')
		}
	case bits:
		var value uint64
		for _, b := range c.text {
			value = value<<8 | uint64(b)
		}
		c.text = strconv.AppendUint(c.text[:0], value, 10)
		c.quoted = false
	}
}

// integer returns the value as a whole number. NULL is 0.
func (c *cell) integer() (int64, error) {
	if c.null {
		return 0, nil
	}
	return strconv.ParseInt(string(c.text), 10, 64)
}

// id returns the value without padding, as ids are compared.
func (c *cell) id() []byte {
	if c.kind == padded {
		return bytes.TrimRight(c.text, " ")
	}
	return c.text
}

// dropPadding removes the padding from the value, so that an id is written without it.
func (c *cell) dropPadding() { c.text = c.id() }

// appendMember appends the column's name and value as a JSON member.
func (c *cell) appendMember(out []byte) []byte {
	out = append(out, c.key...)
	switch {
	case c.null:
		return append(out, "null"...)
	case c.quoted:
		return encode.AppendJSONString(out, c.text)
	default:
		return append(out, c.text...)
	}
}
