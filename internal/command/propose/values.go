package propose

import (
	"bytes"
	"hash/maphash"
	"regexp"
	"strconv"
	"time"

	"example.com/tranche/internal/data/decimal"
)

// These bound what is remembered of values. They affect only how well the key is guessed, and a key need not be unique.
const (
	maxRemembered      = 20_000
	maxRememberedInAll = 1_000_000
	maxKeyBytes        = 64
	maxExamples        = 8
)

// values sums up those of a kind's values that are not blank. A flag is set as soon as one value calls for it.
type values struct {
	// filled counts them.
	filled int64
	// These say that one is not a whole number, not an ISO date, or not a date in any usual form.
	notWhole, notDate, notMoment bool
	// timed says that one is a date with a time of day.
	timed bool
	// decorated says that one has something that a number would lose, such as a leading zero or a currency sign.
	decorated bool
	// point and comma say how they read as numbers, with each of these as the decimal mark.
	point, comma reading
	// uneven says that they differ in length, and length is that of the latest.
	uneven bool
	length int
	// decreased says that a whole number was less than the one before.
	decreased bool
	// These say that one has a space, a digit, a colon as a URI does, or a dot.
	spaced, digits, uri, dotted bool
	// long says that one is too long for a key.
	long bool
	// unnumbered says that they are not 1, 2, 3 or 10, 20, 30 within each list.
	unnumbered bool
	// first and previous are the first and the latest value, as whole numbers.
	first, previous uint64
	// valuesHash is a hash of the series of whole numbers, to compare with a kind's countsHash.
	valuesHash uint64
	// changes counts the values that differ from the one before.
	changes int64
	// repeatsApart says that a value has come again after others.
	repeatsApart bool
	// latest, seen and examples are hashes of values. The examples are the first few, and are kept when seen is
	// dropped.
	latest   uint64
	seen     map[uint64]struct{}
	examples []uint64
}

// reading says how values read in one notation: whether any is no number, and whether any has decimals.
type reading struct{ notNumbers, fraction bool }

func (r *reading) note(value []byte, notation decimal.Notation) {
	if r.notNumbers {
		return
	}
	number, err := notation.Parse(value)
	r.notNumbers = err != nil
	r.fraction = r.fraction || number.Scale() > 0
}

func (r reading) isAmount() bool { return !r.notNumbers && r.fraction }

func (p *profile) noteValue(k *kind, value []byte) {
	value = bytes.TrimSpace(value)
	if len(value) == 0 {
		return
	}
	k.filled++
	k.point.note(value, p.point)
	k.comma.note(value, decimal.Comma)
	k.noteSpelling(value)
	k.noteNumber(value)
	p.noteRepeats(&k.values, value)
}

var (
	moment = regexp.MustCompile(`^(\d{4}[-/]\d\d[-/]\d\d|\d\d?[-./]\d\d?[-./]\d{4}\b)`)
	// bareNumber has nothing but digits, separators and a minus in any of its forms.
	bareNumber = regexp.MustCompile(`^[-−(]?(0|0?[.,]\d+|[1-9][\d.,'\pZ]*)[-)]?$`)
)

func (v *values) noteSpelling(value []byte) {
	v.decorated = v.decorated || v.point.notNumbers && v.comma.notNumbers || !bareNumber.Match(value)
	v.uneven = v.uneven || v.filled > 1 && len(value) != v.length
	v.length = len(value)
	v.notMoment = v.notMoment || !moment.Match(value)
	v.timed = !v.notMoment && (v.timed || bytes.IndexByte(value, ':') >= 0)
	v.notDate = v.notDate || v.notMoment || !isISODate(value)
	v.long = v.long || len(value) > maxKeyBytes
	if !v.long {
		v.spaced = v.spaced || bytes.IndexByte(value, ' ') >= 0
		v.uri = v.uri || bytes.IndexByte(value, ':') >= 0
		v.dotted = v.dotted || bytes.IndexByte(value, '.') >= 0
		v.digits = v.digits || bytes.ContainsAny(value, "0123456789")
	}
}

func isISODate(value []byte) bool {
	day, err := time.Parse(time.DateOnly, string(value))
	return err == nil && day.Year() > 0
}

func (k *kind) noteNumber(value []byte) {
	if k.notWhole {
		return
	}
	number, err := strconv.ParseUint(string(value), 10, 63)
	k.notWhole = err != nil
	if k.filled == 1 {
		k.first = number
	}
	k.decreased = k.decreased || number < k.previous
	k.previous = number
	k.valuesHash += number * weightOf(k.count)
	list := k.parent
	for list.parent != nil && !list.repeats && list.run <= 1 {
		list = list.parent
	}
	k.unnumbered = k.unnumbered || k.notWhole || k.first != 1 && k.first != 10 || number != k.first*uint64(max(list.run, 1))
}

// noteRepeats finds out whether values are unique. Once one has come again, their hashes are no longer needed.
func (p *profile) noteRepeats(v *values, value []byte) {
	hash := maphash.Bytes(p.seed, value)
	if hash == v.latest {
		return
	}
	v.latest = hash
	v.changes++
	if len(v.examples) < maxExamples {
		v.examples = append(v.examples, hash)
	}
	_, again := v.seen[hash]
	if again {
		p.remembered -= len(v.seen)
		v.repeatsApart = true
		v.seen = nil
	}
	if !v.repeatsApart && len(v.seen) < maxRemembered && p.remembered < maxRememberedInAll {
		if v.seen == nil {
			v.seen = map[uint64]struct{}{}
		}
		v.seen[hash] = struct{}{}
		p.remembered++
	}
}

func (v *values) unique() bool { return !v.repeatsApart && v.changes == v.filled }

func (v *values) isAmount() bool { return v.point.isAmount() || v.comma.isAmount() }

// isMoment reports whether the values are dates, with or without a time.
func (v *values) isMoment() bool { return v.filled > 0 && !v.notMoment }
