package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/tranche/internal/flow"
)

const (
	isoDate = "2006-01-02"
	// defaultYearsFrom is POSIX's window: 69 is 1969, and 68 is 2068.
	defaultYearsFrom = 1969
)

var utcNames = []string{"Z", "UTC", "GMT"}

// dateFormat is how a field's source spells dates. The zero value takes the forms that have one reading.
type dateFormat struct {
	layout string
	parts  []datePart
	// objection says why the layout would misread dates. No date is read with such a layout.
	objection error
	yearsFrom int
	// months are names from January on, in sets of twelve.
	months []string
	// zones are offsets in minutes, by name.
	zones map[string]int
}

func newDateFormat(f *flow.Field) (d dateFormat, err error) {
	d = dateFormat{layout: f.Layout, yearsFrom: cmp.Or(f.YearsFrom, defaultYearsFrom), months: f.Months, zones: map[string]int{}}
	if f.Layout != "" {
		d.parts, err = parseLayout(f.Layout)
		if err != nil {
			d.objection = fmt.Errorf("layout %q %w", f.Layout, err)
			return d, nil
		}
	}
	year := indexOfUnit(d.parts, yearUnit)
	if f.YearsFrom != 0 && (year < 0 || d.parts[year] != shortYear || f.YearsFrom > 9900) {
		return d, errors.New("years_from is a year such as 1950, and goes with a layout that has a two-digit year, such as DD.MM.YY")
	}
	if len(f.Months)%12 != 0 {
		return d, fmt.Errorf("months has %d names; list twelve from January on, and twelve more for each other spelling", len(f.Months))
	}
	for i, name := range f.Months {
		for earlier := range i {
			if name == "" || strings.EqualFold(name, f.Months[earlier]) && earlier%12 != i%12 {
				return d, fmt.Errorf("months has %q, which does not name one month", name)
			}
		}
	}
	for name, offset := range f.Zones {
		s := dateScanner{rest: []byte(offset)}
		if !s.offset() || len(s.rest) > 0 {
			return d, errors.New(`zones gives each name its offset, as in {CET: "+01:00", CEST: "+02:00"}`)
		}
		d.zones[name] = s.values[zoneUnit]
	}
	return d, nil
}

var (
	dash       = literal("-")
	space      = literal(" ")
	isoWeek    = digits(weekUnit, 2, 2)
	isoWeekday = digits(dayOfWeekUnit, 1, 1)

	// plainDates are tried where a field has no layout. Each can be read in only one way.
	plainDates = [][]datePart{
		{longYear, dash, fullMonth, dash, fullDay},
		{longYear, fullMonth, fullDay},
		{longYear, literal("/"), shortMonth, literal("/"), shortDay},
		{shortDay, space, monthName, space, longYear},
		{shortDay, dash, monthName, dash, longYear},
		{monthName, space, shortDay, literal(", "), longYear},
		{longYear, dash, dayOfYear},
		{longYear, literal("-W"), isoWeek, dash, isoWeekday},
		{longYear, literal("W"), isoWeek, isoWeekday},
	}
	// plainTimes may follow one of them, after a T or a space.
	plainTimes = [][]datePart{
		{anyHour, literal(":"), fullMinute, literal(":"), fullSecond},
		{anyHour, literal(":"), fullMinute},
		{digits(hourUnit, 2, 2), fullMinute, fullSecond},
		{digits(hourUnit, 2, 2), fullMinute},
	}

	errNoDate = errors.New("is not a date such as 2026-12-31; give the field a layout such as DD.MM.YYYY")
)

// read returns the moment that text spells. Its error reads well after the text.
func (d *dateFormat) read(text []byte) (moment, error) {
	if d.objection != nil {
		return moment{}, fmt.Errorf("cannot be read, because the %w", d.objection)
	}
	if d.parts == nil {
		return d.readPlain(text)
	}
	s := dateScanner{format: d, rest: text}
	if s.parts(d.parts) && len(s.rest) == 0 {
		m, valid := s.moment()
		if valid {
			return m, nil
		}
	}
	return moment{}, cmp.Or(s.unknownName, fmt.Errorf("is not a date in the layout %s", d.layout))
}

func (d *dateFormat) readPlain(text []byte) (moment, error) {
	var unknownName error
	for i, parts := range plainDates {
		s := dateScanner{format: d, rest: text}
		if s.parts(parts) && s.plainTime(i == 0) && len(s.rest) == 0 {
			m, valid := s.moment()
			if valid {
				return m, nil
			}
		}
		if s.seen[yearUnit] || s.fitsWithMonth(parts) {
			unknownName = cmp.Or(unknownName, s.unknownName)
		}
	}
	return moment{}, cmp.Or(unknownName, errNoDate)
}

// moment is a date, with as much of a time as its source has.
type moment struct {
	day              calendarDay
	hasTime, hasZone bool
	// second may be 60, which a time.Time cannot hold.
	hour, minute, second int
	// fraction is the digits after the second's point, without zeros at the end.
	fraction []byte
	// offset is in minutes.
	offset int
}

// calendarDay is a day as it is written. Most dates are only checked and written again, which needs no time.Time.
type calendarDay struct{ year, month, day int }

func dayOf(t time.Time) calendarDay {
	year, month, day := t.Date()
	return calendarDay{year, int(month), day}
}

func (d calendarDay) start() time.Time {
	return time.Date(d.year, time.Month(d.month), d.day, 0, 0, 0, 0, time.UTC)
}

// exists reports whether the calendar has the day.
func (d calendarDay) exists() bool {
	const inEveryMonth = 28
	return d.month >= 1 && d.month <= 12 && d.day >= 1 && (d.day <= inEveryMonth || d.start().Day() == d.day)
}

func (m *moment) appendISO(out []byte) []byte {
	out = appendPair(appendPair(out, m.day.year/100), m.day.year%100)
	out = appendPair(append(out, '-'), m.day.month)
	out = appendPair(append(out, '-'), m.day.day)
	if !m.hasTime {
		return out
	}
	out = appendPair(append(out, 'T'), m.hour)
	out = appendPair(append(out, ':'), m.minute)
	out = appendPair(append(out, ':'), m.second)
	if len(m.fraction) > 0 {
		out = append(append(out, '.'), m.fraction...)
	}
	if !m.hasZone {
		return out
	}
	if m.offset == 0 {
		return append(out, 'Z')
	}
	sign := byte('+')
	offset := m.offset
	if offset < 0 {
		sign = '-'
		offset = -offset
	}
	return appendPair(append(appendPair(append(out, sign), offset/60), ':'), offset%60)
}

func appendPair(out []byte, n int) []byte { return append(out, byte('0'+n/10), byte('0'+n%10)) }

// instant takes a moment without a zone to be in UTC.
func (m *moment) instant() time.Time {
	elapsed := time.Duration(m.hour*60+m.minute-m.offset)*time.Minute + time.Duration(m.second)*time.Second
	place := time.Second
	for _, digit := range m.fraction {
		place /= 10
		elapsed += place * time.Duration(digit-'0')
	}
	return m.day.start().Add(elapsed)
}
