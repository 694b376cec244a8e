package ledger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"

	"example.com/tranche/internal/store"
)

// CorrectionState is how far a correction has got. A state never gives way to a lower one.
type CorrectionState uint8

// The states. Their numbers are stored.
const (
	// Claimed means that the correction may yet be sent, so no replay may map the invalid transaction again.
	Claimed CorrectionState = iota + 1
	// Withdrawn means that the correction was cancelled before any target had it.
	Withdrawn
	// Closed means that the correction is sent or skipped. The invalid transaction then counts as skipped.
	Closed
)

func (s CorrectionState) String() string {
	return [...]string{"", "not delivered yet", "cancelled", "delivered"}[s]
}

// Name names a transaction of any document.
type Name struct {
	Document string
	Number   int64
}

// String is the name as people see it, such as batch-3fa9c1d2e07b-146.
func (n Name) String() string { return n.Document + "-" + strconv.FormatInt(n.Number, 10) }

// Correction is a transaction of another document that takes the place of an invalid one.
type Correction struct {
	Name
	State CorrectionState
}

// Corrections has the corrections of a unit's transactions by the transaction's number, in the order of their claims.
type Corrections map[int64][]Correction

// Pair is the number of an invalid transaction, and that of its correction in another document.
type Pair struct {
	Invalid    int64 `json:"i"`
	Correction int64 `json:"c"`
}

// CorrectionRecord is the content of a correction file. It gives a state to some transactions of one correcting document.
type CorrectionRecord struct {
	Document string
	State    CorrectionState
	Pairs    []Pair
}

// Has reports whether a transaction has a correction in a state.
func (c Corrections) Has(number int64, state CorrectionState) bool {
	return slices.ContainsFunc(c[number], func(correction Correction) bool { return correction.State == state })
}

// Taken reports whether a transaction has a correction that is sent, or may yet be.
func (c Corrections) Taken(number int64) bool { return c.Has(number, Claimed) || c.Has(number, Closed) }

// StateOf returns the state of one correction of a transaction, or zero.
func (c Corrections) StateOf(number int64, by Name) CorrectionState {
	for _, correction := range c[number] {
		if correction.Name == by {
			return correction.State
		}
	}
	return 0
}

func (c Corrections) apply(record CorrectionRecord) {
	for _, pair := range record.Pairs {
		by := Name{Document: record.Document, Number: pair.Correction}
		known := c[pair.Invalid]
		i := slices.IndexFunc(known, func(correction Correction) bool { return correction.Name == by })
		if i < 0 {
			c[pair.Invalid] = append(known, Correction{Name: by, State: record.State})
			continue
		}
		known[i].State = max(known[i].State, record.State)
	}
}

// Corrections reads those of a listed unit.
func (l *Ledger) Corrections(ctx context.Context, listing Listing) (Corrections, error) {
	last := listing.last(correctionKind)
	if last < 0 {
		return nil, nil
	}
	corrections := Corrections{}
	for number := 0; number <= last; number++ {
		name := l.name(listing.First, correctionKind, number)
		record, err := store.ReadJSON[CorrectionRecord](ctx, l.store, name)
		if err != nil {
			return nil, store.MustExist(name, err)
		}
		corrections.apply(record)
	}
	return corrections, nil
}

// AddCorrections writes a unit's next correction file. Of two writers, one comes first for every reader.
func (l *Ledger) AddCorrections(ctx context.Context, listing Listing, record CorrectionRecord) error {
	for number := listing.last(correctionKind) + 1; ; number++ {
		err := store.PutJSON(ctx, l.store, l.name(listing.First, correctionKind, number), record)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return fmt.Errorf("recording the corrections of %s: %w", record.Document, err)
		}
		return nil
	}
}

// BeforeReplays returns a listing whose staged transactions are those that the unit first published.
func (l Listing) BeforeReplays() Listing {
	l.entries = slices.DeleteFunc(slices.Clone(l.entries), func(entry store.Entry) bool {
		kind, number := splitName(entry.Name)
		return kind != stagedKind || number > 0
	})
	return l
}

// Corrected counts invalid transactions that have corrections in one state, and names one of those corrections.
type Corrected struct {
	Count   int64
	Example Name
}

func (c *Corrected) add(other Corrected) {
	if c.Count == 0 {
		c.Example = other.Example
	}
	c.Count += other.Count
}

// countCorrections adds the corrections of one invalid transaction to a tally.
func (t *Tally) countCorrections(corrections []Correction) {
	var strongest Correction
	for _, correction := range corrections {
		if correction.State != Withdrawn && correction.State >= strongest.State {
			strongest = correction
		}
	}
	switch strongest.State {
	case Closed:
		t.Closed.add(Corrected{Count: 1, Example: strongest.Name})
	case Claimed:
		t.Claimed.add(Corrected{Count: 1, Example: strongest.Name})
	}
}
