package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A layout is written in letters (DD.MM.YYYY), as for strftime (%d.%m.%Y) or as for Go (02.01.2006). This file turns
// each into the same list of parts, and refuses one that could be read in two ways or would lose something.

// unit is what a part of a layout stands for.
type unit uint8

const (
	literalUnit unit = iota
	yearUnit
	monthUnit
	dayUnit
	dayOfYearUnit
	weekUnit
	dayOfWeekUnit
	weekdayNameUnit
	hourUnit
	minuteUnit
	secondUnit
	fractionUnit
	meridiemUnit
	zoneUnit
	units
)

var unitNames = [units]string{
	yearUnit: "year", monthUnit: "month", dayUnit: "day", dayOfYearUnit: "day", weekdayNameUnit: "weekday", hourUnit: "hour",
	minuteUnit: "minute", secondUnit: "second", fractionUnit: "fraction", meridiemUnit: "AM or PM", zoneUnit: "zone",
}

// datePart is one part of a layout.
type datePart struct {
	unit unit
	// least and most are its digits. They are 0 for a name.
	least, most int
	// text is that of a literal.
	text string
	// twelveHours is set for an hour that needs AM or PM.
	twelveHours bool
}

func digits(u unit, least, most int) datePart { return datePart{unit: u, least: least, most: most} }
func literal(text string) datePart            { return datePart{text: text} }

var (
	longYear    = digits(yearUnit, 4, 4)
	shortYear   = digits(yearUnit, 2, 2)
	fullMonth   = digits(monthUnit, 2, 2)
	shortMonth  = digits(monthUnit, 1, 2)
	fullDay     = digits(dayUnit, 2, 2)
	shortDay    = digits(dayUnit, 1, 2)
	dayOfYear   = digits(dayOfYearUnit, 3, 3)
	anyHour     = digits(hourUnit, 1, 2)
	clockHour   = datePart{unit: hourUnit, least: 1, most: 2, twelveHours: true}
	fullMinute  = digits(minuteUnit, 2, 2)
	fullSecond  = digits(secondUnit, 2, 2)
	monthName   = datePart{unit: monthUnit}
	weekdayName = datePart{unit: weekdayNameUnit}
	meridiem    = datePart{unit: meridiemUnit}
	anyZone     = datePart{unit: zoneUnit}
)

// notation is one way to write layouts.
type notation struct {
	// token matches what is no literal, and parts says what that stands for.
	token *regexp.Regexp
	parts map[string]datePart
}

var (
	letterNotation = notation{
		regexp.MustCompile(`%-?.?|'[^']*'|(?i:y+|m+|d+|h+|s+|x+|z+|a+|tt)|E{3,4}|f{3,}`),
		map[string]datePart{
			"yyyy": longYear, "yy": shortYear, "mmmm": monthName, "mmm": monthName, "mm": fullMonth, "m": shortMonth,
			"dd": fullDay, "d": shortDay, "eee": weekdayName, "eeee": weekdayName, "hh": anyHour, "h": anyHour,
			"ss": fullSecond, "s": digits(secondUnit, 1, 2), "a": meridiem, "aa": meridiem, "tt": meridiem,
			"z": anyZone, "zz": anyZone, "zzz": anyZone, "x": anyZone, "xx": anyZone, "xxx": anyZone,
			"%Y": longYear, "%y": shortYear, "%m": fullMonth, "%b": monthName, "%B": monthName, "%d": fullDay, "%e": shortDay,
			"%j": dayOfYear, "%a": weekdayName, "%A": weekdayName, "%H": anyHour, "%I": clockHour, "%M": fullMinute,
			"%S": fullSecond, "%f": digits(fractionUnit, 1, 9), "%p": meridiem, "%z": anyZone, "%Z": anyZone, "%%": literal("%"),
			"%-d": shortDay, "%-m": shortMonth, "%-j": digits(dayOfYearUnit, 1, 3), "%-H": anyHour, "%-I": clockHour,
			"%-M": digits(minuteUnit, 1, 2), "%-S": digits(secondUnit, 1, 2),
		},
	}
	goNotation = notation{
		regexp.MustCompile(`January|Jan|Monday|Mon|MST|PM|pm|[-Z]07(:?00)?|2006|002|0[1-6]|15|_2(006)?|[1-5]`),
		map[string]datePart{
			"2006": longYear, "06": shortYear, "January": monthName, "Jan": monthName, "01": fullMonth, "1": shortMonth,
			"02": fullDay, "2": shortDay, "_2": shortDay, "002": dayOfYear, "Monday": weekdayName, "Mon": weekdayName,
			"15": anyHour, "03": clockHour, "3": clockHour, "04": fullMinute, "4": digits(minuteUnit, 1, 2),
			"05": fullSecond, "5": digits(secondUnit, 1, 2), "PM": meridiem, "pm": meridiem, "MST": anyZone,
			"-07": anyZone, "-0700": anyZone, "-07:00": anyZone, "Z07": anyZone, "Z0700": anyZone, "Z07:00": anyZone,
		},
	}
	// goFraction can be left out of a layout, as a fraction is read after any seconds.
	goFraction    = regexp.MustCompile(`5[.,](?:0+|9+)(\D|$)`)
	layoutLetters = regexp.MustCompile(`(?i)yy|mm|dd|%`)
)

// parseLayout returns a layout's parts. Its error reads well after the layout.
func parseLayout(given string) ([]datePart, error) {
	isGo := strings.Contains(given, "06") && !layoutLetters.MatchString(given)
	var parts []datePart
	var err error
	if isGo {
		parts = goParts(given)
		err = cmp.Or(checkDigits(parts), checkOrder(parts))
	} else {
		parts, err = letterParts(given)
	}
	if err == nil {
		err = checkParts(parts)
	}
	if err != nil && isGo {
		return nil, fmt.Errorf("is taken for Go's notation, in which 01 is the month and 02 the day, and so %w; write it in letters, such as DD.MM.YYYY or MM/DD/YYYY", err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot be used, as %w; write it like DD.MM.YYYY or YYYY-MM-DD HH:mm:ss, with any other letters in 'quotes'", err)
	}
	return keepUTC(parts), nil
}

// split visits a layout's tokens, and adds the text between them to parts as literals.
func (n notation) split(given string, parts *[]datePart, visit func(token string)) {
	done := 0
	for _, match := range n.token.FindAllStringIndex(given, -1) {
		if match[0] > done {
			*parts = append(*parts, literal(given[done:match[0]]))
		}
		visit(given[match[0]:match[1]])
		done = match[1]
	}
	if done < len(given) {
		*parts = append(*parts, literal(given[done:]))
	}
}

func goParts(given string) (parts []datePart) {
	goNotation.split(goFraction.ReplaceAllString(given, "5$1"), &parts, func(token string) {
		if token == "_2006" {
			parts = append(parts, literal("_"), longYear)
		} else {
			parts = append(parts, goNotation.parts[token])
		}
	})
	return parts
}

func letterParts(given string) (parts []datePart, err error) {
	var maybeMinutes []int
	letterNotation.split(given, &parts, func(token string) {
		name := token
		if token[0] != '%' {
			name = strings.ToLower(token)
		}
		part, known := letterNotation.parts[name]
		switch {
		case token[0] == '\'':
			part = literal(strings.Trim(token, "'"))
		case (name[0] == 's' || name[0] == 'f') && has(parts, secondUnit):
			part = digits(fractionUnit, 1, 9)
		case !known && err == nil:
			err = fmt.Errorf("it has %s, which stands for nothing", token)
		case name == "m" || name == "mm":
			maybeMinutes = append(maybeMinutes, len(parts))
		}
		parts = append(parts, part)
	})
	for _, i := range maybeMinutes { // people write both MM and mm for either, so its place decides
		if neighbour(parts, i, -1) == hourUnit || neighbour(parts, i, 1) == secondUnit {
			parts[i].unit = minuteUnit
		}
	}
	return slices.DeleteFunc(parts, func(p datePart) bool { return p == datePart{} }), err
}

// neighbour returns the unit of the nearest part in a direction that is no literal.
func neighbour(parts []datePart, i, direction int) unit {
	for i += direction; i >= 0 && i < len(parts); i += direction {
		if parts[i].unit != literalUnit {
			return parts[i].unit
		}
	}
	return literalUnit
}

func indexOfUnit(parts []datePart, u unit) int {
	return slices.IndexFunc(parts, func(p datePart) bool { return p.unit == u })
}

func has(parts []datePart, u unit) bool { return indexOfUnit(parts, u) >= 0 }

// checkDigits refuses what is taken for Go's notation but is an example of another date, such as 31.12.2006.
func checkDigits(parts []datePart) error {
	isDigits := func(i int) bool {
		return i >= 0 && i < len(parts) && (parts[i].most > 0 || parts[i].text != "" && strings.Trim(parts[i].text, "0123456789") != parts[i].text)
	}
	for i, p := range parts {
		if p.least < p.most && p != anyHour && (isDigits(i-1) || isDigits(i+1)) {
			return errors.New("its other digits would be misread")
		}
	}
	return nil
}

// checkOrder refuses to read dates in an order that nobody writes them in, since 01.02.2006 is meant as an example of
// DD.MM.YYYY, and 2006-02-01 as one of YYYY-MM-DD.
func checkOrder(parts []datePart) error {
	year := indexOfUnit(parts, yearUnit)
	month := indexOfUnit(parts, monthUnit)
	day := indexOfUnit(parts, dayUnit)
	if min(year, month, day) < 0 || parts[month] == monthName {
		return nil
	}
	if year < day && day < month {
		return errors.New("the day would be read before the month")
	}
	if month < day && day < year && strings.HasPrefix(parts[month+1].text, ".") {
		return errors.New("the month would be read before the day")
	}
	return nil
}

// checkParts refuses a layout that does not spell one moment, or spells a part that would be lost.
func checkParts(parts []datePart) error {
	var seen [units]bool
	loose := 0 // numbers of one or two digits in the present run of digits
	for _, p := range parts {
		if seen[p.unit] && p.unit != literalUnit {
			return fmt.Errorf("it has the %s twice", unitNames[p.unit])
		}
		seen[p.unit] = true
		if p.most == 0 {
			loose = 0
		} else if p.least < p.most && p.unit != fractionUnit {
			loose++
		}
		if loose > 1 {
			return errors.New("it has numbers of one or two digits with nothing between them")
		}
		if p.twelveHours && !has(parts, meridiemUnit) {
			return errors.New("it has the hour of a 12-hour clock, but no AM or PM")
		}
	}
	if !seen[yearUnit] || seen[monthUnit] != seen[dayUnit] || seen[dayUnit] == seen[dayOfYearUnit] {
		return errors.New("it does not spell a year, a month and a day")
	}
	for _, pair := range [][2]unit{{minuteUnit, hourUnit}, {secondUnit, minuteUnit}, {fractionUnit, secondUnit}, {meridiemUnit, hourUnit}} {
		if seen[pair[0]] && !seen[pair[1]] {
			return fmt.Errorf("it has the %s but not the %s, so the time would be lost", unitNames[pair[0]], unitNames[pair[1]])
		}
	}
	return nil
}

// keepUTC makes a zone of a literal Z, UTC or GMT that ends a layout with a time, so that the time keeps it.
func keepUTC(parts []datePart) []datePart {
	last := len(parts) - 1
	name := strings.TrimLeft(parts[last].text, " ")
	if !slices.Contains(utcNames, name) || !has(parts, hourUnit) || has(parts, zoneUnit) {
		return parts
	}
	return append(parts[:last], literal(strings.TrimSuffix(parts[last].text, name)), anyZone)
}
