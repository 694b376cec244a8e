package changes

import (
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// idList is distinct ids, in order.
type idList struct {
	ids    []string
	places map[string]int32

	// The rest is made when an id is first missed.
	caseless, unaccented map[string]int32
	collator             *collate.Collator
	keys                 collate.Buffer
}

func (l *idList) reset() {
	l.ids = l.ids[:0]
	l.collator = nil
	if l.places == nil {
		l.places = map[string]int32{}
	}
	clear(l.places)
}

func (l *idList) add(id string) int32 {
	place, known := l.places[id]
	if !known {
		place = int32(len(l.ids))
		l.ids = append(l.ids, id)
		l.places[id] = place
	}
	return place
}

// find allows for a database that compares text without regard to trailing spaces, case or accents.
func (l *idList) find(id []byte) (int32, bool) {
	if place, ok := l.places[string(id)]; ok {
		return place, true
	}
	if l.collator == nil {
		l.collator = collate.New(language.Und, collate.Loose)
		l.caseless = map[string]int32{}
		l.unaccented = map[string]int32{}
		for place, id := range l.ids {
			l.caseless[caseless(id)], l.unaccented[l.loosest(id)] = int32(place), int32(place)
		}
	}
	place, ok := l.caseless[caseless(string(id))]
	if !ok {
		place, ok = l.unaccented[l.loosest(string(id))]
	}
	return place, ok
}

func caseless(id string) string { return strings.ToLower(strings.TrimRight(id, " ")) }

func (l *idList) loosest(id string) string {
	l.keys.Reset()
	return string(l.collator.KeyFromString(&l.keys, caseless(id)))
}
