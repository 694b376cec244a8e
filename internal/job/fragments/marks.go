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

// Mark is what a sender says about a piece's place. The zero value says nothing.
type Mark struct {
	Group    string `json:"group,omitempty"` // pieces of different groups belong to different documents
	Numbered bool   `json:"numbered,omitempty"`
	Number   int    `json:"number,omitempty"` // consecutive, from 0 or 1
	Count    int    `json:"count,omitempty"`  // of pieces in the group
	Last     bool   `json:"last,omitempty"`
	FromName bool   `json:"fromName,omitempty"` // a name may only look like a mark
}

// Header names in lower case, without punctuation or a leading x: our own, then JMS and IBM MQ, AMQP 1.0,
// Spring Integration, Camel and NiFi.
var (
	groupHeaders  = []string{"group", "fragmentgroup", "jmsxgroupid", "groupid", "fragmentidentifier"}
	numberHeaders = []string{"sequence", "fragmentsequence", "jmsxgroupseq", "groupsequence", "sequencenumber", "camelsplitindex", "fragmentindex"}
	countHeaders  = []string{"sequencesize", "camelsplitsize", "fragmentcount"}
	lastHeaders   = []string{"last", "fragmentlast", "jmsibmlastmsgingroup", "camelsplitcomplete"}

	headerNoise = regexp.MustCompile(`^x[-_]|[^a-z]`)
	// Each has the groups: before, number, count, after.
	markedNames = []*regexp.Regexp{
		regexp.MustCompile(`(?i)^(.*?\D|)(\d{1,6})[-_. ]?of[-_. ]?(\d{1,6})(\D.*|)$`),
		regexp.MustCompile(`(?i)^(.*(?:part|piece|chunk|fragment|segment)[-_. ]?)(\d{1,6})()(\D.*|)$`),
		regexp.MustCompile(`^(.*\.)(\d{1,6})()((?i:[-_.]last)?)$`),
	}
	lastInName = regexp.MustCompile(`(?i)[-_.]last\b`)
)

// ReadMark finds a mark in a message's headers (group, sequence and last, or their like in common brokers), or else in
// its file name: batch.xml.003, batch.part3.xml, batch-3of20.xml, batch.xml.020.last.
func ReadMark(name string, headers map[string]string) Mark {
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
	m := Mark{Group: first(groupHeaders)}
	m.Count, _ = strconv.Atoi(first(countHeaders))
	m.Last, _ = strconv.ParseBool(first(lastHeaders))
	if number, err := strconv.Atoi(first(numberHeaders)); err == nil && number >= 0 {
		// A correlation id alone is often new on every message, so it names a group only beside a count.
		m.Numbered = true
		m.Number = number
		if m.Count > 0 {
			m.Group = cmp.Or(m.Group, values["correlationid"])
		}
	}
	if m != (Mark{}) {
		return m
	}
	for _, pattern := range markedNames {
		if match := pattern.FindStringSubmatch(name); match != nil {
			m = Mark{Group: match[1] + "*" + lastInName.ReplaceAllString(match[4], ""), Numbered: true, FromName: true}
			m.Number, _ = strconv.Atoi(match[2])
			m.Count, _ = strconv.Atoi(match[3])
			m.Last = lastInName.MatchString(match[4])
			break
		}
	}
	return m
}

// CheckNames fails if more files lack a mark in their names than an order is searched for. Files at hand need no
// keeping, so this spares storing them.
func CheckNames(paths []string) error {
	unmarked := 0
	for _, path := range paths {
		if !ReadMark(filepath.Base(path), nil).Numbered {
			unmarked++
		}
	}
	if unmarked > MaxPieces {
		return fmt.Errorf("%d pieces have no number in their names, and an order is searched for among at most %d; "+
			"number them, as batch.xml.001, or join them in larger pieces", unmarked, MaxPieces)
	}
	return nil
}

// byMarks delivers or holds a group by its numbers, and reports false if they do not settle the matter.
func (o *ordering) byMarks(group []Piece) bool {
	var order, spare []Piece
	count := 0
	last := -1
	for _, p := range slices.SortedStableFunc(slices.Values(group), func(a, b Piece) int { return a.Mark.Number - b.Mark.Number }) {
		switch {
		case !p.Mark.Numbered:
			return false
		case len(order) == 0 || order[len(order)-1].Mark.Number != p.Mark.Number:
			order = append(order, p)
		case order[len(order)-1].Summary.SHA256 == p.Summary.SHA256:
			spare = append(spare, p)
		default:
			return false // two documents share the group
		}
		count = max(count, p.Mark.Count)
		if p.Mark.Last {
			last = p.Mark.Number
		}
	}
	lowest := order[0].Mark.Number
	highest := order[len(order)-1].Mark.Number
	if lowest > 1 && count == 0 && last < 0 || last >= 0 && last != highest || count > 0 && len(order) > count {
		return false
	}
	missing := ""
	next := min(lowest, 1)
	for _, p := range order {
		if p.Mark.Number != next {
			break
		}
		next++
	}
	bare := count == 0 && last < 0 && group[0].Mark.FromName
	switch {
	case next <= highest && bare && o.Counted: // the stated count will tell whether the gap means anything
		return false
	case next <= highest:
		missing = fmt.Sprintf("piece number %d is missing", next)
	case len(order) < count:
		missing = fmt.Sprintf("only %d of %d pieces are there, numbers %d to %d", len(order), count, lowest, highest)
	// A bare number in a name may only count the arrivals, so it has to stand every check.
	case bare:
		if !o.closes(order, newRules(o.Options)) || !o.accept(order).ok {
			return false
		}
	// Numbers may start at 0 or 1, so without a count only the content shows that the first piece is there.
	case count == 0 && (lowest > 0 || last < 0) && !o.closes(order, new(rules)):
		if last < 0 {
			return false
		}
		missing = "the numbered pieces are no whole document: piece number 0 is missing, or one is damaged"
	}
	if missing == "" {
		o.deliver(order, ByMarks)
		o.result.Spare = append(o.result.Spare, spare...)
		return true
	}
	if name := group[0].Mark.Group; name != "" {
		missing = fmt.Sprintf("in the group %s, %s", name, missing)
	}
	o.result.hold(group, Hold{Cause: Incomplete, Reason: missing})
	return true
}

// closes reports whether numbered pieces reach from a document's start to its end. Accept decides where outlines
// cannot, as in gzip.
func (o *ordering) closes(order []Piece, r *rules) bool {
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
