package mapping

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// dateScanner reads the parts of a date from the start of its text. Each method reports whether its part was there.
type dateScanner struct {
	format   *dateFormat
	rest     []byte
	values   [units]int
	seen     [units]bool
	fraction []byte
	// unknownName is set if a word stands for the month or the zone that a setting could explain.
	unknownName error
}

var (
	englishMonths = strings.Fields("January February March April May June July August September October November December " +
		"Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec")
	englishWeekdays = strings.Fields("Sunday Monday Tuesday Wednesday Thursday Friday Saturday Sun Mon Tue Wed Thu Fri Sat")
	meridiems       = []string{"AM", "PM"}
)

func (s *dateScanner) parts(parts []datePart) bool {
	for i := range parts {
		p := &parts[i]
		if !s.part(p) {
			return false
		}
		s.seen[p.unit] = true
		if p.unit == secondUnit && !claimsPoint(parts[i+1:]) {
			s.optionalFraction()
		}
	}
	return true
}

// claimsPoint reports whether the parts after the seconds start with a point or a comma and digits of their own.
func claimsPoint(parts []datePart) bool {
	return len(parts) > 1 && (parts[0].text == "." || parts[0].text == ",") && parts[1].most > 0
}

func (s *dateScanner) part(p *datePart) bool {
	switch {
	case p.unit == literalUnit:
		return s.literal(p.text)
	case p.unit == fractionUnit:
		return s.fractionDigits()
	case p.most > 0:
		return s.number(p)
	case p.unit == monthUnit:
		return s.month()
	case p.unit == zoneUnit:
		return s.zone()
	case p.unit == meridiemUnit:
		s.values[p.unit] = s.name(meridiems)
	default:
		s.values[p.unit] = s.name(englishWeekdays)
	}
	return s.values[p.unit] >= 0
}

// literal lets a space stand for several, as days are often padded with one.
func (s *dateScanner) literal(text string) bool {
	for i := range len(text) {
		if text[i] == ' ' && i > 0 && text[i-1] == ' ' {
			continue
		}
		if len(s.rest) == 0 || s.rest[0] != text[i] {
			return false
		}
		s.rest = s.rest[1:]
		if text[i] == ' ' {
			s.rest = bytes.TrimLeft(s.rest, " ")
		}
	}
	return true
}

func (s *dateScanner) countDigits(most int) (count int) {
	for count < min(most, len(s.rest)) && s.rest[count]-'0' <= 9 {
		count++
	}
	return count
}

func (s *dateScanner) take(count int) (value int) {
	for _, digit := range s.rest[:count] {
		value = value*10 + int(digit-'0')
	}
	s.rest = s.rest[count:]
	return value
}

func (s *dateScanner) number(p *datePart) bool {
	count := s.countDigits(p.most)
	value := s.take(count)
	if p.unit == yearUnit && p.most == 2 {
		from := s.format.yearsFrom
		value = from + (value+100-from%100)%100
	}
	s.values[p.unit] = value
	return count >= p.least
}

func (s *dateScanner) fractionDigits() bool {
	count := s.countDigits(len(s.rest))
	s.fraction = bytes.TrimRight(s.rest[:count], "0")
	s.rest = s.rest[count:]
	return count > 0
}

func (s *dateScanner) optionalFraction() {
	if len(s.rest) > 1 && (s.rest[0] == '.' || s.rest[0] == ',') && s.rest[1]-'0' <= 9 {
		s.rest = s.rest[1:]
		s.fractionDigits()
	}
}

// word returns the letters that come next.
func (s *dateScanner) word() []byte {
	return s.rest[:len(s.rest)-len(bytes.TrimLeftFunc(s.rest, unicode.IsLetter))]
}

// name takes the longest of names that stands next as a whole word, in any case, and returns its index or -1.
func (s *dateScanner) name(names []string) int {
	found := -1
	length := 0
	for i, name := range names {
		if len(name) <= length || len(name) > len(s.rest) || !strings.EqualFold(string(s.rest[:len(name)]), name) {
			continue
		}
		next, _ := utf8.DecodeRune(s.rest[len(name):])
		if !unicode.IsLetter(next) {
			found = i
			length = len(name)
		}
	}
	s.rest = s.rest[length:]
	return found
}

func (s *dateScanner) month() bool {
	i := s.name(s.format.months)
	if i < 0 {
		i = s.name(englishMonths)
	}
	word := s.word()
	if i < 0 && len(word) > 0 && bytes.ContainsAny(s.rest, "0123456789") {
		s.unknownName = fmt.Errorf("has %s where a month should be; give the field months, a list of the twelve names", quote(word))
	}
	s.values[monthUnit] = i%12 + 1
	return i >= 0
}

// fitsWithMonth reports whether the parts after the month follow the unknown word at which the scanner has stopped. If
// not, the word is something else, such as a weekday.
func (s *dateScanner) fitsWithMonth(parts []datePart) bool {
	if s.unknownName == nil {
		return false
	}
	s.rest = bytes.TrimPrefix(s.rest[len(s.word()):], []byte("."))
	return s.parts(parts[indexOfUnit(parts, monthUnit)+1:])
}

func (s *dateScanner) zone() bool {
	word := s.word()
	if len(word) == 0 {
		return s.offset()
	}
	s.rest = s.rest[len(word):]
	offset, stated := s.format.zones[string(word)]
	if stated {
		s.values[zoneUnit] = offset
		return true
	}
	if !slices.Contains(utcNames, strings.ToUpper(string(word))) {
		s.unknownName = fmt.Errorf(`has %s where a zone should be; state its offset in the field's zones, as in zones: {CET: "+01:00"}`, quote(word))
		return false
	}
	return len(word) == 1 || len(s.rest) == 0 || s.rest[0] != '+' && s.rest[0] != '-' || s.offset() // as in GMT+01:00
}

// offset reads +01, +0130 or +01:30.
func (s *dateScanner) offset() bool {
	sign := 1
	if s.literal("-") {
		sign = -1
	} else if !s.literal("+") {
		return false
	}
	if s.countDigits(2) < 2 {
		return false
	}
	hours := s.take(2)
	minutes := 0
	colon := s.literal(":")
	if s.countDigits(2) == 2 {
		minutes = s.take(2)
	} else if colon {
		return false
	}
	s.values[zoneUnit] = sign * (hours*60 + minutes)
	return hours < 24 && minutes < 60
}

// plainTime reads what may follow a date that has no layout. XML Schema lets a date of its own form have a zone.
func (s *dateScanner) plainTime(isSchemaDate bool) bool {
	if len(s.rest) == 0 {
		return true
	}
	afterT := s.literal("T") || s.literal("t")
	if !afterT && !s.literal(" ") {
		isZone := s.rest[0] == 'Z' || s.rest[0] == '+' || len(s.rest) == len("-01:00")
		return isSchemaDate && isZone && s.zone()
	}
	if !slices.ContainsFunc(plainTimes, s.try) && (!afterT || !s.try([]datePart{digits(hourUnit, 2, 2)})) {
		return false
	}
	s.literal(" ")
	s.try([]datePart{meridiem})
	s.literal(" ")
	return len(s.rest) == 0 || s.parts([]datePart{anyZone})
}

// try reads parts, or else leaves the scanner as it was.
func (s *dateScanner) try(parts []datePart) bool {
	before := *s
	if s.parts(parts) {
		return true
	}
	*s = before
	return false
}

// moment puts together what has been read, and reports whether there is such a day and time.
func (s *dateScanner) moment() (m moment, valid bool) {
	m.day, valid = s.day()
	if !valid || !s.seen[hourUnit] {
		return m, valid // a day is the same whatever its zone
	}
	m.hasTime = true
	m.hour = s.values[hourUnit]
	m.minute = s.values[minuteUnit]
	m.second = s.values[secondUnit]
	m.fraction = s.fraction
	m.hasZone = s.seen[zoneUnit]
	m.offset = s.values[zoneUnit]
	if s.seen[meridiemUnit] {
		afternoon := s.values[meridiemUnit]
		if m.hour > 12+11*afternoon {
			return m, false
		}
		m.hour = m.hour%12 + 12*afternoon
	}
	if m.hour == 24 && m.minute == 0 && m.second == 0 && len(m.fraction) == 0 {
		m.day = dayOf(m.day.start().AddDate(0, 0, 1))
		m.hour = 0
	}
	const minutesADay = 24 * 60
	isLeapSecond := m.second == 60 && (m.hour*60+m.minute-m.offset+1)%minutesADay == 0
	return m, m.hour < 24 && m.minute < 60 && (m.second < 60 || isLeapSecond) && m.day.year <= 9999
}

func (s *dateScanner) day() (day calendarDay, valid bool) {
	v := &s.values
	switch {
	case s.seen[weekUnit]:
		fourth := time.Date(v[yearUnit], time.January, 4, 0, 0, 0, 0, time.UTC) // it is always in week 1
		start := fourth.AddDate(0, 0, 7*(v[weekUnit]-1)+v[dayOfWeekUnit]-1-int(fourth.Weekday()+6)%7)
		year, week := start.ISOWeek()
		day = dayOf(start)
		return day, year == v[yearUnit] && week == v[weekUnit] && day.year >= 0 && day.year <= 9999
	case s.seen[dayOfYearUnit]:
		day = dayOf(time.Date(v[yearUnit], time.January, v[dayOfYearUnit], 0, 0, 0, 0, time.UTC))
		return day, day.year == v[yearUnit]
	}
	day = calendarDay{v[yearUnit], v[monthUnit], v[dayUnit]}
	return day, day.exists()
}
