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

// A listing takes time, in which it can miss an object and meet a later one that refers to it. So it counts only if the
// folder had the same objects before and after it. A large document never holds still as a whole, and need not:
//
//   - Its units refer to its marks and to the ledger's whole, but not to each other. Each may be of another moment.
//   - Key lists and staged bytes refer to nothing, so the latest listing has all that the rest needs.
//   - New logs do not count, since a target that is down makes them without end.
//
// What remains, the frame, changes only a few times in a document's life.

// A folder is given up once it has changed in so many looks, and for so long.
const (
	maxLooks   = 20
	maxLooking = 10 * time.Minute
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

// listStill returns a listing before and after which the entries that count were the same, and the listing after it.
func (m *mirror) listStill(ctx context.Context, folder string, counts func(store.Entry) bool) (middle, after []store.Entry, err error) {
	began := time.Now()
	inRow := 0
	for looks := 0; looks < maxLooks || time.Since(began) < maxLooking; looks++ {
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
	return nil, nil, fmt.Errorf("%s in the store has not stopped changing for %v; make the backup when less is arriving", folder, maxLooking)
}

// changedUnits returns the units of a listing whose objects are others in a later one.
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
