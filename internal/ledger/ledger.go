// Package ledger is the truth about a document: what was staged for each transaction, and what became of it at each
// target. Nothing in it is overwritten. Attempts that run side by side write separate files, and one pure fold over
// all of them feeds the barrier, the status and the acknowledgement.
//
// A ledger has a folder for each unit, named by its first transaction, and unit 0 for the document as a whole:
//
//	staged.ROUND        the unit's transactions, and where their staged bytes are
//	problems.ID         why the invalid ones are invalid
//	send.OUTPUT.EPOCH     what one attempt did at one output
//	reopen.ROUND        a replay began
//	close.ROUND         and ended
//	series.TARGET.BATCH in unit 0, the members of some batches
package ledger

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/tranche/internal/store"
)

// Whole is the unit that stands for the document: its batches, its acknowledgements and its parent workflow.
const Whole int64 = 0

// Ledger is one document's ledger.
type Ledger struct {
	store  store.Store
	folder string
}

// New returns the ledger in a folder of the store.
func New(s store.Store, folder string) *Ledger { return &Ledger{store: s, folder: folder} }

func (l *Ledger) unitFolder(first int64) string { return fmt.Sprintf("%s/%012d", l.folder, first) }

func (l *Ledger) name(first int64, kind string, number int) string {
	return l.unitFolder(first) + "/" + kind + "." + strconv.Itoa(number)
}

// Listing is the files of one unit at one moment.
type Listing struct {
	First   int64
	entries []store.Entry
}

// List lists one unit.
func (l *Ledger) List(ctx context.Context, first int64) (Listing, error) {
	entries, err := l.list(ctx, l.unitFolder(first))
	return Listing{First: first, entries: entries}, err
}

// list gives each log a size that grows with its records, as signatures need.
func (l *Ledger) list(ctx context.Context, folder string) ([]store.Entry, error) {
	entries, err := l.store.List(ctx, folder)
	for i := 0; i < len(entries) && err == nil; i++ {
		if kind, _ := kindOf(entries[i]); strings.HasPrefix(kind, logPrefix) && store.MayBePadded(entries[i].Size) {
			var log []byte
			log, err = l.store.ReadLog(ctx, entries[i].Name)
			entries[i].Size = int64(store.Unpadded(log))
			if store.DamageIn(err) != nil {
				err = nil // The fold deals with it.
			}
		}
	}
	return entries, err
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
		unit := &whole
		if first != Whole {
			if len(units) == 0 || units[len(units)-1].First != first {
				units = append(units, Listing{First: first})
			}
			unit = &units[len(units)-1]
		}
		unit.entries = append(unit.entries, entry)
	}
	return whole, units, nil
}

// kindOf splits a file's name into its kind and its last number.
func kindOf(entry store.Entry) (string, int) {
	base := entry.Name[strings.LastIndexByte(entry.Name, '/')+1:]
	dot := max(strings.LastIndexByte(base, '.'), 0)
	number, _ := strconv.Atoi(base[dot+1:])
	return base[:dot], number
}

// last returns the highest number among the files of a kind, or -1.
func (l Listing) last(kind string) int {
	highest := -1
	for _, entry := range l.entries {
		if k, number := kindOf(entry); k == kind {
			highest = max(highest, number)
		}
	}
	return highest
}

// Signature changes whenever the listed units do. Delivering an acknowledgement or an alert is no change.
func Signature(listings ...Listing) string {
	hash := sha256.New()
	var line []byte
	for _, listing := range listings {
		for _, entry := range listing.entries {
			if kind, _ := kindOf(entry); kind != (Output{Kind: Acknowledge}).logKind() && kind != (Output{Kind: Alert}).logKind() {
				line = strconv.AppendInt(append(append(line[:0], entry.Name...), ' '), entry.Size, 10)
				hash.Write(append(line, '\n'))
			}
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// UnitOf lists the last unit to have begun at or before a transaction. It reports false if there is none.
func (l *Ledger) UnitOf(ctx context.Context, number int64) (Listing, bool, error) {
	folders, err := l.store.Children(ctx, l.folder)
	place, exact := slices.BinarySearch(folders, fmt.Sprintf("%012d", number))
	if !exact {
		place--
	}
	if err != nil || place < 0 {
		return Listing{}, false, err
	}
	first, err := strconv.ParseInt(folders[place], 10, 64)
	if err != nil || first == Whole {
		return Listing{}, false, err
	}
	listing, err := l.List(ctx, first)
	return listing, true, err
}
