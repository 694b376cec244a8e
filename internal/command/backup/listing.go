package backup

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// A listing takes time. Meanwhile it can miss a new object, and still see a later one that refers to it. So a listing is
// trusted only if the folder had the same objects before and after it. A large document that is at work is never that
// still, but most of its changes do not matter:
//
//   - Its units refer to its flags and to unit 0 of the ledger, but not to each other. So each unit may be copied as it
//     was at a different moment.
//   - Key lists and staged bytes refer to nothing, so the latest listing has all of them that the rest needs.
//   - New logs are ignored, because a target that is down causes them without end.
//
// The remaining objects are called the document's frame. They change only a few times in its life.

// The backup gives up on a folder that is still changing after this many listings and this much time.
const (
	maxListings    = 20
	maxListingTime = 10 * time.Minute
)

// unitOf returns the folder of the unit that an object belongs to, or "".
func unitOf(name string) string {
	folder := path.Dir(name)
	if path.Base(path.Dir(folder)) != "ledger" || ledger.RecordNamed(name).First == ledger.Whole {
		return ""
	}
	return folder
}

// standsAlone reports whether an object is a key list or has staged bytes.
func standsAlone(entry store.Entry) bool {
	words := strings.Split(entry.Name, "/")
	return len(words) == 4 && (words[0] == "documents" && words[2] == "keys" || words[0] == "payloads" && words[2] == "staged")
}

func isObject(entry store.Entry) bool { return !ledger.IsLog(entry.Name) }

func inFrame(entry store.Entry) bool {
	return isObject(entry) && unitOf(entry.Name) == "" && !standsAlone(entry)
}

func sameEntry(a, b store.Entry) bool {
	return a.Name == b.Name && a.Size == b.Size && a.Modified.Equal(b.Modified)
}

func only(entries []store.Entry, wanted func(store.Entry) bool) (kept []store.Entry) {
	for _, entry := range entries {
		if wanted(entry) {
			kept = append(kept, entry)
		}
	}
	return kept
}

func alike(a, b []store.Entry, counts func(store.Entry) bool) bool {
	return slices.EqualFunc(only(a, counts), only(b, counts), sameEntry)
}

// listAtOnce lists a folder as a crash could have left it.
func (m *mirror) listAtOnce(ctx context.Context, folder string) ([]store.Entry, error) {
	for {
		entries, after, err := m.listStill(ctx, folder, inFrame)
		if err != nil {
			return nil, err
		}
		changed := changedUnits(entries, after)
		entries = only(entries, func(entry store.Entry) bool { return !changed[unitOf(entry.Name)] && !standsAlone(entry) })
		for unit := range changed {
			own, _, err := m.listStill(ctx, unit, isObject)
			if err != nil {
				return nil, err
			}
			entries = append(entries, own...)
		}
		if len(changed) > 0 {
			// Those units may now refer to a later frame.
			after, err = m.from.List(ctx, folder)
			if err != nil {
				return nil, err
			}
		}
		if alike(entries, after, inFrame) {
			return append(entries, only(after, standsAlone)...), nil
		}
	}
}

// listStill lists a folder until three listings in a row agree on the entries that count. It returns the second and the
// third of those.
func (m *mirror) listStill(ctx context.Context, folder string, counts func(store.Entry) bool) (middle, after []store.Entry, err error) {
	began := time.Now()
	inRow := 0
	for listings := 0; listings < maxListings || time.Since(began) < maxListingTime; listings++ {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		middle = after
		after, err = m.from.List(ctx, folder)
		if err != nil {
			return nil, nil, err
		}
		if !alike(middle, after, counts) {
			inRow = 0
		}
		inRow++
		if inRow == 3 {
			return middle, after, nil
		}
	}
	return nil, nil, fmt.Errorf("%s in the store has not stopped changing for %v; make the backup when less is arriving", folder, maxListingTime)
}

// changedUnits returns the units of a listing whose objects differ in a later one.
func changedUnits(earlier, later []store.Entry) map[string]bool {
	laterUnits := byUnit(later)
	changed := map[string]bool{}
	for unit, entries := range byUnit(earlier) {
		if !alike(entries, laterUnits[unit], isObject) {
			changed[unit] = true
		}
	}
	return changed
}

func byUnit(entries []store.Entry) map[string][]store.Entry {
	units := map[string][]store.Entry{}
	for _, entry := range entries {
		unit := unitOf(entry.Name)
		if unit != "" {
			units[unit] = append(units[unit], entry)
		}
	}
	return units
}
