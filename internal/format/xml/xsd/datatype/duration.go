package datatype

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"strconv"
	"time"
)

// A longer duration would overflow when added to a date.
const (
	maxMonths  = 1e12
	maxSeconds = 1e18
)

type duration struct {
	negative        bool
	months, seconds int64
	fraction        []byte
}

var durationUnits = []struct {
	letter          byte
	months, seconds int64
}{{'Y', 12, 0}, {'M', 1, 0}, {'D', 0, secondsPerDay}, {'H', 0, 3600}, {'M', 0, 60}, {'S', 0, 1}}

func parseDuration(text []byte) (d duration, ok bool) {
	text, d.negative = bytes.CutPrefix(text, []byte("-"))
	text, marked := bytes.CutPrefix(text, []byte("P"))
	date, clock, timed := bytes.Cut(text, []byte("T"))
	if !marked || len(text) == 0 || timed && len(clock) == 0 {
		return d, false
	}
	for i, unit := range durationUnits {
		rest := &date
		if i >= 3 {
			rest = &clock
		}
		point := skipDigits(*rest, 0)
		end := point
		if unit.letter == 'S' && end < len(*rest) && (*rest)[end] == '.' {
			end = skipDigits(*rest, point+1)
			if end == point+1 {
				return d, false
			}
			d.fraction = trimFraction((*rest)[point+1 : end])
		}
		if point == 0 || end == len(*rest) || (*rest)[end] != unit.letter {
			continue
		}
		n, err := strconv.ParseInt(string((*rest)[:point]), 10, 64)
		if err != nil || unit.months > 0 && n > maxMonths/unit.months || unit.seconds > 0 && n > maxSeconds/unit.seconds {
			return d, false
		}
		d.months += n * unit.months
		d.seconds += n * unit.seconds
		*rest = (*rest)[end+1:]
	}
	d.negative = d.negative && (d.months > 0 || d.seconds > 0 || len(d.fraction) > 0)
	if d.negative {
		d.months = -d.months
		d.seconds = -d.seconds
	}
	return d, len(date)+len(clock) == 0
}

// compare orders two durations. Months differ in length, so XSD adds both to four given dates, and orders them only if
// all four results agree.
func (d *duration) compare(e *duration) order {
	if d.negative != e.negative {
		if d.negative {
			return less
		}
		return greater
	}
	fractions := bytes.Compare(d.fraction, e.fraction)
	if d.negative {
		fractions = -fractions
	}
	result := less | equal | greater
	for _, from := range [][2]int{{1696, 9}, {1697, 2}, {1903, 3}, {1903, 7}} {
		result &= orderOf(cmp.Or(cmp.Compare(d.after(from[0], from[1]), e.after(from[0], from[1])), fractions))
	}
	return result
}

// after returns the time that is d after the first of a month, in Unix seconds.
func (d *duration) after(year, month int) int64 {
	return time.Date(year, time.Month(int64(month)+d.months), 1, 0, 0, 0, 0, time.UTC).Unix() + d.seconds
}

func (d *duration) appendKey(key []byte) []byte {
	key = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(key, uint64(d.months)), uint64(d.seconds))
	return strconv.AppendBool(append(key, d.fraction...), d.negative)
}
