package mapping

import (
	"bytes"
	"time"
)

// ParseBoolean reads text as a field with as: boolean does, and returns true or false as it is written out.
func ParseBoolean(text []byte) (spelt []byte, ok bool) {
	value, err := toBoolean(bytes.TrimSpace(text))
	return value.text, err == nil
}

// ParseDate reads text as a field with as: date and no layout does. A time without a zone is in UTC.
func ParseDate(text []byte) (instant time.Time, ok bool) {
	m, err := new(dateFormat).read(bytes.TrimSpace(text))
	return m.instant(), err == nil
}
