package propose

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// This file finds the length of fixed-width records that have no line ends, or not all of them.

const (
	shortestRecord = 10
	longestRecord  = 4096
	// comparedCharacters is how much of a line shows the length.
	comparedCharacters = 12_000

	// A file of one line is hardly ever one record, so there a weak score is enough. With several lines it must be
	// strong.
	weakScore   = 0.9
	strongScore = 1.25
	// minTransitions is the fewest transitions in a record. With fewer, what repeats is more likely a column.
	minTransitions = 5
)

// recordLength returns the length of the records if the lines hold several each, or 0. A transition is a change between
// spaces, digits and other characters. The length is the distance at which the same transitions most often come again.
func (o *opening) recordLength() int {
	longest := slices.MaxFunc(o.filled, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	if strings.Count(longest, o.delimiter)*shortestRecord >= len(longest) || o.delimiter != "," && o.mostlyHave(o.delimiter) {
		return 0
	}
	common := 0 // what the length of every whole line is a multiple of
	for _, line := range o.filled {
		if o.whole || len(o.filled) > 1 {
			common = commonDivisor(common, utf8.RuneCountInString(line))
		}
	}
	line := []rune(longest)
	// A last block may be filled up with whole records of one character.
	filler := len(line) - utf8.RuneCountInString(strings.TrimRight(longest, string(line[len(line)-1])))
	line = line[:min(len(line), comparedCharacters)]
	transitions := transitionsIn(line)
	best := 0
	bestScore := 0.0
	for length := shortestRecord; length <= min(len(line)/2, longestRecord); length++ {
		if common%length != 0 || len(o.filled) > 1 && len(transitions)*length < minTransitions*len(line) {
			continue
		}
		score := recurrence(line, transitions, length) + startsAlike(line, length)
		if o.whole && filler >= length && filler%length == 0 {
			score += 0.5
		}
		// A multiple of the length does about as well, and must do clearly better.
		if score > bestScore*(1+0.15*float64(oneIf(best > 0 && length%best == 0))) {
			best = length
			bestScore = score
		}
	}
	if len(o.filled) > 1 && hasEqualColumns(line, transitions, best) {
		return 0
	}
	return best * oneIf(bestScore >= strongScore || len(o.filled) == 1 && bestScore >= weakScore)
}

// hasEqualColumns reports whether what repeats at a length also repeats at a fraction of it. Then it is no record, but
// a row of columns of one width.
func hasEqualColumns(line []rune, transitions []int, length int) bool {
	for width := 2; width < length; width++ {
		if length%width == 0 && shareAgain(line, transitions, width, 0, 1) > 0.5 {
			return true
		}
	}
	return false
}

func commonDivisor(a, b int) int {
	if b == 0 {
		return a
	}
	return commonDivisor(b, a%b)
}

func transitionsIn(line []rune) (transitions []int) {
	for at := 1; at < len(line); at++ {
		if classOf(line[at-1]) != classOf(line[at]) {
			transitions = append(transitions, at)
		}
	}
	return transitions
}

// recurrence scores a length by the share of transitions that come again within the next few records, less the share
// that would by chance. It looks at several records because types may alternate. Half the true length would then score
// as well, so a match in the very next record counts extra.
func recurrence(line []rune, transitions []int, length int) float64 {
	const several = 5
	share := func(shift int) float64 { return shareAgain(line, transitions, length, shift, several) }
	return 0.7*(share(0)-(share(1)+share(2)+share(3))/3) + 0.3*shareAgain(line, transitions, length, 0, 1)
}

// shareAgain returns the share of transitions that come again in one of the next records, shift positions further on.
func shareAgain(line []rune, transitions []int, length, shift, records int) float64 {
	tried := 0
	again := 0
	for _, at := range transitions {
		found := false
		for later := at + length + shift; later < min(len(line), at+(records+1)*length); later += length {
			found = found || classOf(line[at]) == classOf(line[later]) && classOf(line[at-1]) == classOf(line[later-1])
		}
		tried += oneIf(at+length < len(line))
		again += oneIf(found)
	}
	return float64(again) / float64(max(tried, 1))
}

// startsAlike is high only if nearly all records begin with a character of the first one's class, as type codes do.
func startsAlike(line []rune, length int) float64 {
	alike := 0
	records := 0
	for at := length; at < len(line); at += length {
		records++
		alike += oneIf(classOf(line[at]) == classOf(line[0]))
	}
	return 0.8 * math.Pow(float64(alike)/float64(records), 4)
}
