package correction

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/ledger"
)

// links has pairs by the document of their invalid transactions.
type links map[string][]ledger.Pair

func (l links) add(invalid ledger.Name, correction int64) {
	l[invalid.Document] = append(l[invalid.Document], ledger.Pair{Invalid: invalid.Number, Correction: correction})
}

// sorted returns the links in the order in which they are stored and walked.
func (l links) sorted() []document.Originals {
	var all []document.Originals
	for _, id := range slices.Sorted(maps.Keys(l)) {
		slices.SortFunc(l[id], func(a, b ledger.Pair) int { return cmp.Compare(a.Invalid, b.Invalid) })
		all = append(all, document.Originals{Document: id, Pairs: l[id]})
	}
	return all
}

// share is the pairs whose invalid transactions are in one unit. If that has not been mapped, unit is nil.
type share struct {
	document *document.Document
	status   *document.Status
	unit     *ledger.Unit
	pairs    []ledger.Pair
}

func (s *share) index(pair ledger.Pair) int { return int(pair.Invalid - s.unit.First) }

func (s *share) name(pair ledger.Pair) ledger.Name {
	return ledger.Name{Document: s.document.ID, Number: pair.Invalid}
}

// eachShare visits pairs with their unit. Only one unit is in memory at a time.
func (s *Step) eachShare(ctx context.Context, all []document.Originals, visit func(*share) error) error {
	for _, originals := range all {
		d, err := s.Documents.Document(ctx, originals.Document)
		if err != nil {
			return err
		}
		status, err := d.LoadWholeStatus(ctx, 0)
		if err != nil {
			return err
		}
		for pairs := originals.Pairs; len(pairs) > 0; {
			unit, err := unitOf(ctx, d, status, pairs[0].Invalid)
			if err != nil {
				return err
			}
			size := 1
			for unit != nil && size < len(pairs) && unit.Holds(pairs[size].Invalid) {
				size++
			}
			if err := visit(&share{document: d, status: status, unit: unit, pairs: pairs[:size]}); err != nil {
				return err
			}
			pairs = pairs[size:]
		}
	}
	return nil
}

// unitOf reads the unit that holds a transaction, or returns nil if that has not been mapped.
func unitOf(ctx context.Context, d *document.Document, status *document.Status, number int64) (*ledger.Unit, error) {
	if !status.Cleared {
		return nil, nil
	}
	listing, begun, err := d.Ledger.UnitOf(ctx, number)
	if err != nil || !begun {
		return nil, err
	}
	unit, err := d.Ledger.Load(ctx, status.Plan, listing)
	if err != nil || !unit.Holds(number) {
		return nil, err
	}
	return unit, nil
}

// lacking returns the record that would give a state to the wanted pairs that do not have it yet.
func (s *share) lacking(by string, state ledger.CorrectionState, wanted func(ledger.Pair) bool) ledger.CorrectionRecord {
	record := ledger.CorrectionRecord{Document: by, State: state}
	for _, pair := range s.pairs {
		present := s.unit.Corrections.StateOf(pair.Invalid, ledger.Name{Document: by, Number: pair.Correction})
		if present < state && wanted(pair) {
			record.Pairs = append(record.Pairs, pair)
		}
	}
	return record
}

// addEarlier adds the corrections that claimed the share's transactions before a document did, and are not withdrawn.
func (s *share) addEarlier(to links, by string) {
	for _, pair := range s.pairs {
		for _, earlier := range s.unit.Corrections[pair.Invalid] {
			if earlier.Document == by {
				break
			}
			if earlier.State != ledger.Withdrawn {
				to.add(earlier.Name, pair.Correction)
			}
		}
	}
}

// eachInChain visits the shares of a correction's originals, and then those of their earlier corrections. The visitor
// may read a share's unit anew. Lost names an earlier correction that is not in the store, as it came too late for a backup.
func (s *Step) eachInChain(ctx context.Context, d *document.Document, visit func(share *share, original bool) error) (lost string, err error) {
	originals, err := originalsOf(ctx, d)
	if err != nil {
		return "", err
	}
	earlier := links{}
	err = s.eachShare(ctx, originals, func(share *share) error {
		if err := visit(share, true); err != nil {
			return err
		}
		if share.unit != nil {
			share.addEarlier(earlier, d.ID)
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	for id := range earlier {
		_, err := s.Documents.Document(ctx, id)
		if errors.Is(err, document.ErrUnknown) {
			lost = id
			delete(earlier, id)
		}
	}
	return lost, s.eachShare(ctx, earlier.sorted(), func(share *share) error { return visit(share, false) })
}

// reached reports whether any target has, or may have, some of a unit's transaction at index i.
func reached(status *document.Status, unit *ledger.Unit, i int) bool {
	for target := range status.Plan.Targets {
		if status.Fold.Reached(unit, i, target) {
			return true
		}
	}
	return false
}
