package fragments

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Numbering is what a sender says about a fragment's position in its document. The zero value says nothing.
type Numbering struct {
	Group    string `json:"group,omitempty"` // fragments of different groups belong to different documents
	Numbered bool   `json:"numbered,omitempty"`
	Number   int    `json:"number,omitempty"` // consecutive, from 0 or 1
	Count    int    `json:"count,omitempty"`  // of fragments in the group
	Last     bool   `json:"last,omitempty"`
	// FromName means that the numbers come from the file's name, where they may mean something else.
	FromName bool `json:"fromName,omitempty"`
}

// Header names in lower case, without punctuation or a leading x: our own, then JMS and IBM MQ, AMQP 1.0,
// Spring Integration, Camel and NiFi.
var (
	groupHeaders  = []string{"group", "fragmentgroup", "jmsxgroupid", "groupid", "fragmentidentifier"}
	numberHeaders = []string{"sequence", "fragmentsequence", "jmsxgroupseq", "groupsequence", "sequencenumber", "camelsplitindex", "fragmentindex"}
	countHeaders  = []string{"sequencesize", "camelsplitsize", "fragmentcount"}
	lastHeaders   = []string{"last", "fragmentlast", "jmsibmlastmsgingroup", "camelsplitcomplete"}

	headerNoise = regexp.MustCompile(`^x[-_]|[^a-z]`)
	// Each pattern captures the text before the number, the number, the count, and the text after them.
	numberedNames = []*regexp.Regexp{
		regexp.MustCompile(`(?i)^(.*?\D|)(\d{1,6})[-_. ]?of[-_. ]?(\d{1,6})(\D.*|)$`),
		regexp.MustCompile(`(?i)^(.*(?:part|piece|chunk|fragment|segment)[-_. ]?)(\d{1,6})()(\D.*|)$`),
		regexp.MustCompile(`^(.*\.)(\d{1,6})()((?i:[-_.]last)?)$`),
	}
	lastInName = regexp.MustCompile(`(?i)[-_.]last\b`)
)

// ReadNumbering finds a numbering in a message's headers (group, sequence and last, or their like in common brokers),
// or else in its file name: batch.xml.003, batch.part3.xml, batch-3of20.xml, batch.xml.020.last.
func ReadNumbering(name string, headers map[string]string) Numbering {
	values := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(headers)) {
		values[headerNoise.ReplaceAllString(strings.ToLower(key), "")] = strings.TrimSpace(headers[key])
	}
	first := func(keys []string) (value string) {
		for _, key := range keys {
			value = cmp.Or(value, values[key])
		}
		return value
	}
	m := Numbering{Group: first(groupHeaders)}
	m.Count, _ = strconv.Atoi(first(countHeaders))
	m.Last, _ = strconv.ParseBool(first(lastHeaders))
	number, err := strconv.Atoi(first(numberHeaders))
	if err == nil && number >= 0 {
		m.Numbered = true
		m.Number = number
		// A correlation id alone is often new on every message, so it names a group only beside a count.
		if m.Count > 0 {
			m.Group = cmp.Or(m.Group, values["correlationid"])
		}
	}
	if m != (Numbering{}) {
		return m
	}
	for _, pattern := range numberedNames {
		match := pattern.FindStringSubmatch(name)
		if match != nil {
			m = Numbering{Group: match[1] + "*" + lastInName.ReplaceAllString(match[4], ""), Numbered: true, FromName: true}
			m.Number, _ = strconv.Atoi(match[2])
			m.Count, _ = strconv.Atoi(match[3])
			m.Last = lastInName.MatchString(match[4])
			break
		}
	}
	return m
}

// CheckNames fails if more than MaxFragments files have no number in their names. Order would give up on them, so this
// lets a command refuse them before it stores any.
func CheckNames(paths []string) error {
	unnumbered := 0
	for _, path := range paths {
		if !ReadNumbering(filepath.Base(path), nil).Numbered {
			unnumbered++
		}
	}
	if unnumbered > MaxFragments {
		return fmt.Errorf("%d pieces have no number in their names, and an order is searched for among at most %d; "+
			"number them, as batch.xml.001, or join them in larger pieces", unnumbered, MaxFragments)
	}
	return nil
}

// byNumbers delivers or holds a group of fragments according to their numbers. It reports false if the numbers do not
// settle the matter, so that the content must.
func (o *ordering) byNumbers(group []Fragment) bool {
	var order, spare []Fragment
	count := 0
	last := -1
	for _, p := range slices.SortedStableFunc(slices.Values(group), func(a, b Fragment) int { return a.Numbering.Number - b.Numbering.Number }) {
		switch {
		case !p.Numbering.Numbered:
			return false
		case len(order) == 0 || order[len(order)-1].Numbering.Number != p.Numbering.Number:
			order = append(order, p)
		case order[len(order)-1].Summary.SHA256 == p.Summary.SHA256:
			spare = append(spare, p)
		default:
			return false // two documents share the group
		}
		count = max(count, p.Numbering.Count)
		if p.Numbering.Last {
			last = p.Numbering.Number
		}
	}
	lowest := order[0].Numbering.Number
	highest := order[len(order)-1].Numbering.Number
	if lowest > 1 && count == 0 && last < 0 || last >= 0 && last != highest || count > 0 && len(order) > count {
		return false
	}
	missing := ""
	next := min(lowest, 1)
	for _, p := range order {
		if p.Numbering.Number != next {
			break
		}
		next++
	}
	// A bare number is one in a file name, with neither a count nor a flag for the last fragment.
	bare := count == 0 && last < 0 && group[0].Numbering.FromName
	switch {
	case next <= highest && bare && o.Counted: // the stated count will tell whether the gap means anything
		return false
	case next <= highest:
		missing = fmt.Sprintf("piece number %d is missing", next)
	case len(order) < count:
		missing = fmt.Sprintf("only %d of %d pieces are there, numbers %d to %d", len(order), count, lowest, highest)
	// A bare number may only count the arrivals, so its order must pass every check.
	case bare:
		if !o.isComplete(order, newRules(o.Options)) || !o.accept(order).ok {
			return false
		}
	// Numbers may start at 0 or 1, so without a count only the content shows that the first fragment is there.
	case count == 0 && (lowest > 0 || last < 0) && !o.isComplete(order, new(rules)):
		if last < 0 {
			return false
		}
		missing = "the numbered pieces are no whole document: piece number 0 is missing, or one is damaged"
	}
	if missing == "" {
		o.deliver(order, ByNumbers)
		o.result.Spare = append(o.result.Spare, spare...)
		return true
	}
	name := group[0].Numbering.Group
	if name != "" {
		missing = fmt.Sprintf("in the group %s, %s", name, missing)
	}
	o.result.hold(group, Hold{Cause: Incomplete, Reason: missing})
	return true
}

// isComplete reports whether fragments in this order reach from a document's start to its end. Where their outlines
// cannot be read, as with gzip, Accept decides.
func (o *ordering) isComplete(order []Fragment, r *rules) bool {
	e := edge{to: new(state)}
	ok := true
	for i := 0; ok && i < len(order); i++ {
		o.begin()
		e, ok = o.step(r, e.to, order[i])
	}
	o.begin()
	if ok {
		return e.to.complete
	}
	return o.accept(order).ok
}
