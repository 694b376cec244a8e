package ledger

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/tranche/internal/store"
)

// Listing is the names and sizes of one unit's files at one moment. Much can be told from it without reading a file.
type Listing struct {
	// First is the number of the unit's first transaction, or Whole.
	First   int64
	entries []store.Entry
}

// List lists one unit.
func (l *Ledger) List(ctx context.Context, first int64) (Listing, error) {
	entries, err := l.list(ctx, l.unitFolder(first))
	return Listing{First: first, entries: entries}, err
}

// list lists a folder. A log may be padded with zeros, which appends then overwrite. It is listed with its size without
// the padding, so that every append changes its Signature.
func (l *Ledger) list(ctx context.Context, folder string) ([]store.Entry, error) {
	entries, err := l.store.List(ctx, folder)
	if err != nil {
		return nil, fmt.Errorf("listing the ledger: %w", err)
	}
	for i, entry := range entries {
		if !store.MayBePadded(entry.Size) || !strings.HasPrefix(kindOf(entry.Name), logPrefix) {
			continue
		}
		log, err := l.store.ReadLog(ctx, entry.Name)
		// A damaged log is listed with what is left of it. The fold deals with the damage.
		if err != nil && store.DamageIn(err) == nil {
			return nil, fmt.Errorf("listing the ledger: %w", err)
		}
		entries[i].Size = int64(store.Unpadded(log))
	}
	return entries, nil
}

// ListAll lists the whole, and then every unit that has begun, in order.
func (l *Ledger) ListAll(ctx context.Context) (whole Listing, units []Listing, err error) {
	entries, err := l.list(ctx, l.folder)
	if err != nil {
		return whole, nil, err
	}
	for _, entry := range entries {
		folder, _, _ := strings.Cut(strings.TrimPrefix(entry.Name, l.folder+"/"), "/")
		first, err := strconv.ParseInt(folder, 10, 64)
		if err != nil {
			return whole, nil, fmt.Errorf("%s does not belong in a ledger", entry.Name)
		}
		if first == Whole {
			whole.entries = append(whole.entries, entry)
			continue
		}
		if len(units) == 0 || units[len(units)-1].First != first {
			units = append(units, Listing{First: first})
		}
		unit := &units[len(units)-1]
		unit.entries = append(unit.entries, entry)
	}
	return whole, units, nil
}

// UnitOf lists the last unit that begins at or before a transaction. It reports false if there is none.
func (l *Ledger) UnitOf(ctx context.Context, number int64) (Listing, bool, error) {
	folders, err := l.store.Children(ctx, l.folder)
	if err != nil {
		return Listing{}, false, fmt.Errorf("listing the ledger: %w", err)
	}
	i, exact := slices.BinarySearch(folders, fmt.Sprintf("%012d", number))
	if !exact {
		i--
	}
	if i < 0 {
		return Listing{}, false, nil
	}
	first, err := strconv.ParseInt(folders[i], 10, 64)
	if err != nil {
		return Listing{}, false, fmt.Errorf("%s/%s does not belong in a ledger", l.folder, folders[i])
	}
	if first == Whole {
		return Listing{}, false, nil
	}
	listing, err := l.List(ctx, first)
	return listing, true, err
}

// last returns the highest number among the files of a kind, or -1 if there is none.
func (l Listing) last(kind string) int {
	highest := -1
	for _, entry := range l.entries {
		itsKind, number := splitName(entry.Name)
		if itsKind == kind {
			highest = max(highest, number)
		}
	}
	return highest
}

// lastOfEachKind is last for all kinds in one pass.
func (l Listing) lastOfEachKind() map[string]int {
	highest := map[string]int{}
	for _, entry := range l.entries {
		kind, number := splitName(entry.Name)
		highest[kind] = max(highest[kind], number)
	}
	return highest
}

// Only leaves out the logs and batches that an output's messages do not depend on. A unit that is read from the result
// can tell of that output alone, and costs no more to read if the flow has many others.
func (l Listing) Only(output Output) Listing {
	needed := []string{output.logKind()}
	if output.Kind == Target || output.Kind == Archive {
		needed = append(needed, Output{Target, output.Target}.logKind(), seriesKind(output.Target))
	}
	only := Listing{First: l.First}
	for _, entry := range l.entries {
		kind := kindOf(entry.Name)
		ofAnOutput := strings.HasPrefix(kind, logPrefix) || strings.HasPrefix(kind, seriesPrefix)
		if !ofAnOutput || slices.Contains(needed, kind) {
			only.entries = append(only.entries, entry)
		}
	}
	return only
}

// Attempted reports whether any attempt at one of the unit's outputs has begun.
func (l Listing) Attempted(output Output) bool { return l.last(output.logKind()) > 0 }

// PublishedAt is when the unit first published its staged transactions.
func (l Listing) PublishedAt() (at time.Time) {
	for _, entry := range l.entries {
		if kindOf(entry.Name) == stagedKind && (at.IsZero() || entry.Modified.Before(at)) {
			at = entry.Modified
		}
	}
	return at
}

// Signature is a hash that changes whenever the listed units do, so that a fold can be kept for as long as it stays the
// same. Sending an acknowledgement or an alert does not change it.
func Signature(listings ...Listing) string {
	acknowledgeLog := Output{Kind: Acknowledge}.logKind()
	alertLog := Output{Kind: Alert}.logKind()
	hash := sha256.New()
	var line []byte
	for _, listing := range listings {
		for _, entry := range listing.entries {
			kind := kindOf(entry.Name)
			if kind == acknowledgeLog || kind == alertLog {
				continue
			}
			line = append(line[:0], entry.Name...)
			line = append(line, ' ')
			line = strconv.AppendInt(line, entry.Size, 10)
			line = append(line, '\n')
			hash.Write(line)
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}
