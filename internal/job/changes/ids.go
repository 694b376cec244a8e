package changes

import (
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// idList holds distinct ids, in the order in which they were added.
type idList struct {
	ids     []string
	indexOf map[string]int32

	// These loose indexes are built only when find first misses an id.
	caseless, unaccented map[string]int32
	collator             *collate.Collator
	keys                 collate.Buffer
}

func (l *idList) reset() {
	l.ids = l.ids[:0]
	l.collator = nil
	if l.indexOf == nil {
		l.indexOf = map[string]int32{}
	}
	clear(l.indexOf)
}

// add returns the index of an id, and adds it if it is new.
func (l *idList) add(id string) int32 {
	index, known := l.indexOf[id]
	if !known {
		index = int32(len(l.ids))
		l.ids = append(l.ids, id)
		l.indexOf[id] = index
	}
	return index
}

// find returns the index of an id that a query has returned. That may be spelt differently from the id that was asked
// for, because some databases compare text without regard to trailing spaces, case or accents.
func (l *idList) find(id []byte) (int32, bool) {
	if index, ok := l.indexOf[string(id)]; ok {
		return index, true
	}
	if l.collator == nil {
		l.collator = collate.New(language.Und, collate.Loose)
		l.caseless = map[string]int32{}
		l.unaccented = map[string]int32{}
		for index, id := range l.ids {
			l.caseless[caseless(id)] = int32(index)
			l.unaccented[l.loosest(id)] = int32(index)
		}
	}
	index, ok := l.caseless[caseless(string(id))]
	if !ok {
		index, ok = l.unaccented[l.loosest(string(id))]
	}
	return index, ok
}

func caseless(id string) string { return strings.ToLower(strings.TrimRight(id, " ")) }

// loosest returns a key that is the same for ids that differ only in trailing spaces, case or accents.
func (l *idList) loosest(id string) string {
	l.keys.Reset()
	return string(l.collator.KeyFromString(&l.keys, caseless(id)))
}
