package datatype

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"time"
)

const (
	maxYearDigits = 11 // so that seconds fit in 64 bits
	secondsPerDay = 24 * 60 * 60
	widestZone    = 14 * 60 * 60
)

// moment is a value of any date or time type. Fields that the type lacks are those of a leap year's first day.
type moment struct {
	year, month, day int
	clock            int // seconds since midnight
	fraction         []byte
	zoned            bool
	offset           int // seconds east of UTC
	timeOnly         bool
}

// pair reads a separator at i and the two digits after it. If they are not there, it returns 100, which is too large
// for any field.
func pair(text []byte, i int, separator byte) int {
	if i+2 >= len(text) || text[i] != separator {
		return 100
	}
	return twoDigits(text[i+1], text[i+2])
}

func twoDigits(a, b byte) int {
	if a-'0' > 9 || b-'0' > 9 {
		return 100
	}
	return int(a-'0')*10 + int(b-'0')
}

func (m *moment) parse(k kind, text []byte) bool {
	m.year = 1972
	m.month = 1
	m.day = 1
	i := 0
	switch k {
	case kindTime:
		m.timeOnly = true
	case kindMonth, kindMonthDay, kindDay:
		i = 1
		if len(text) < 4 || text[0] != '-' || text[1] != '-' {
			return false
		}
	default:
		i = m.parseYear(text)
		if i < 0 {
			return false
		}
	}
	switch k {
	case kindDate, kindDateTime, kindMonthDay:
		m.month = pair(text, i, '-')
		m.day = pair(text, i+3, '-')
		i += 6
	case kindYearMonth, kindMonth:
		m.month = pair(text, i, '-')
		i += 3
	case kindDay:
		m.day = pair(text, 2, '-')
		i = 5
	}
	if m.month < 1 || m.month > 12 || m.day < 1 || m.day > 28 && m.day > daysIn(m.year, m.month) {
		return false
	}
	if k == kindDateTime {
		if i == len(text) || text[i] != 'T' {
			return false
		}
		i++
	}
	if k == kindDateTime || k == kindTime {
		i = m.parseClock(text, i)
		if i < 0 {
			return false
		}
	}
	return i == len(text) || m.parseZone(text[i:])
}

func daysIn(year, month int) int {
	switch {
	case month != 2:
		return 30 + (month+month/8)%2
	case year%4 == 0 && (year%100 != 0 || year%400 == 0):
		return 29
	}
	return 28
}

// parseYear returns where the year ends, or -1.
func (m *moment) parseYear(text []byte) int {
	start := 0
	if len(text) > 0 && text[0] == '-' {
		start = 1
	}
	end := skipDigits(text, start)
	year := 0
	for _, digit := range text[start:end] {
		year = year*10 + int(digit-'0')
	}
	n := end - start
	if n < 4 || n > maxYearDigits || n > 4 && text[start] == '0' || year == 0 {
		return -1
	}
	m.year = year * (1 - 2*start)
	return end
}

// parseClock returns where the time of day ends, or -1.
func (m *moment) parseClock(text []byte, i int) int {
	if i+8 > len(text) {
		return -1
	}
	hour := twoDigits(text[i], text[i+1])
	minute := pair(text, i+2, ':')
	second := pair(text, i+5, ':')
	i += 8
	if i < len(text) && text[i] == '.' {
		end := skipDigits(text, i+1)
		if end == i+1 {
			return -1
		}
		m.fraction = trimFraction(text[i+1 : end])
		i = end
	}
	m.clock = hour*3600 + minute*60 + second
	if minute > 59 || second > 59 || m.clock > secondsPerDay || m.clock == secondsPerDay && len(m.fraction) > 0 {
		return -1
	}
	if m.timeOnly {
		m.clock %= secondsPerDay
	}
	return i
}

func (m *moment) parseZone(text []byte) bool {
	m.zoned = true
	if len(text) != 6 || text[0] != '+' && text[0] != '-' {
		return string(text) == "Z"
	}
	minutes := pair(text, 3, ':')
	width := twoDigits(text[1], text[2])*3600 + minutes*60
	m.offset = width
	if text[0] == '-' {
		m.offset = -width
	}
	return minutes <= 59 && width <= widestZone
}

func (m *moment) seconds() int64 {
	return time.Date(m.year, time.Month(m.month), m.day, 0, 0, m.clock-m.offset, 0, time.UTC).Unix()
}

// compare orders two moments. If only one of them has a zone, they have an order only if every zone for the other would
// give the same answer.
func (m *moment) compare(n *moment) order {
	at := func(shift int64) order {
		return orderOf(cmp.Or(cmp.Compare(m.seconds()+shift, n.seconds()), bytes.Compare(m.fraction, n.fraction)))
	}
	if m.zoned == n.zoned {
		return at(0)
	}
	return at(-widestZone) & at(widestZone)
}

func (m *moment) appendKey(key []byte) []byte {
	seconds := m.seconds()
	if m.timeOnly {
		seconds %= secondsPerDay
	}
	key = append(binary.BigEndian.AppendUint64(key, uint64(seconds)), m.fraction...)
	if m.zoned {
		key = append(key, 'Z')
	}
	return key
}
