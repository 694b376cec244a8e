package reconcile

import (
	"bytes"
	"context"
	"fmt"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/annotation"
)

const (
	deletesPerPack = 16_384
	// deleteBytes is about what a row weighs.
	deleteBytes = 64

	// Packs are joined up to these limits. The first two bound what a replay or a report has in memory.
	maxJoinedCount   = 1 << 18
	maxJoinedBytes   = 32 << 20
	maxJoinedChanges = 16_384
)

// annotate gives each transaction the change that the gate has decided. An unchanged one is not even read.
func annotate(ctx context.Context, d *document.Document, file *pipeline.Document, unit pipeline.Unit) (annotation.Annotations, error) {
	verdict, err := annotation.ReadChanges(ctx, d, unit)
	if err != nil {
		return annotation.Annotations{}, err
	}
	annotations := annotation.Annotations{
		Change: func(number int64) ledger.Change {
			change := verdict(number)
			if change == RepeatedKey || change == NoKey {
				return ledger.NoChange
			}
			return change
		},
		Skip:     func(number int64) bool { return verdict(number) == ledger.Unchanged },
		Problems: func(number, line int64, key []byte) []problem.Problem { return keyProblems(verdict(number), line, key) },
	}
	if unit.First <= file.Transactions() {
		return annotations, nil
	}
	findings, err := readFindings(ctx, d)
	if err != nil {
		return annotation.Annotations{}, err
	}
	keys := deletes{document: d, inFile: file.Transactions(), actual: file.Transactions() + findings.Delete}
	annotations.Deletes = func(visit func(number int64, key []byte) error) error { return keys.each(ctx, unit, visit) }
	return annotations, nil
}

// keyProblems makes a transaction invalid if the comparison could not tell which record it is.
func keyProblems(verdict ledger.Change, line int64, key []byte) []problem.Problem {
	switch verdict {
	case RepeatedKey:
		return []problem.Problem{{Code: "duplicate", Line: line, Message: fmt.Sprintf("the key %.60q is in the file more than once; keep one", string(key))}}
	case NoKey:
		return []problem.Problem{{Code: "missing", Line: line, Message: "the key is missing or empty, so the record cannot be compared"}}
	default:
		return nil
	}
}

// units cuts a document whose last transactions are deletes that the input does not have.
func units(ctx context.Context, d *document.Document, file *pipeline.Document, query annotation.UnitQuery) ([]pipeline.Unit, error) {
	switch {
	case !query.HasFindings:
		return file.Units(ctx, query.Packed, query.From, query.Limit)
	case query.From > file.Transactions():
		return deleteUnits(ctx, deletes{document: d, inFile: file.Transactions(), actual: query.Actual}, query)
	case query.Packed && d.MayJoinPacks():
		return annotation.JoinPacks(ctx, file, query, func(joined pipeline.Unit) (bool, error) { return isLight(ctx, d, joined) })
	case query.Packed || d.Fanout == flow.FanoutEach:
		return file.Units(ctx, query.Packed, query.From, query.Limit)
	}
	singles, err := file.Units(ctx, false, query.From, input.MaxChildren)
	if err != nil {
		return nil, err
	}
	packs, err := packUnchanged(ctx, d, singles)
	if err != nil {
		return nil, err
	}
	return packs[:min(len(packs), query.Limit)], nil
}

// isLight reports whether packs have so few changes that one child workflow may have them all.
func isLight(ctx context.Context, d *document.Document, joined pipeline.Unit) (bool, error) {
	if joined.Count > maxJoinedCount || joined.Bytes > maxJoinedBytes {
		return false, nil
	}
	changes, err := annotation.ReadEntries(ctx, d.Store(), annotation.ChangesName(d.Payloads), joined, 1)
	if err != nil {
		return false, err
	}
	return len(changes)-bytes.Count(changes, []byte{byte(ledger.Unchanged)}) <= maxJoinedChanges, nil
}

func deleteUnits(ctx context.Context, keys deletes, query annotation.UnitQuery) ([]pipeline.Unit, error) {
	var found []pipeline.Unit
	first := query.From
	for first <= query.Actual && len(found) < query.Limit {
		unit := pipeline.Unit{First: first, Count: 1, Slices: 1}
		if query.Packed {
			unit.Count = min(deletesPerPack, query.Actual-first+1)
		} else {
			err := keys.each(ctx, unit, func(_ int64, key []byte) error {
				unit.Key = pipeline.UnitKey(key)
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
		unit.Bytes = unit.Count * deleteBytes
		found = append(found, unit)
		first += unit.Count
	}
	return found, nil
}

// packUnchanged makes one pack of each run of unchanged transactions, which are not worth a workflow each.
func packUnchanged(ctx context.Context, d *document.Document, singles []pipeline.Unit) ([]pipeline.Unit, error) {
	change, err := annotation.ReadChanges(ctx, d, pipeline.Unit{First: singles[0].First, Count: int64(len(singles))})
	if err != nil {
		return nil, err
	}
	packs := singles[:1]
	for _, unit := range singles[1:] {
		last := &packs[len(packs)-1]
		if change(last.First) == ledger.Unchanged && change(unit.First) == ledger.Unchanged {
			last.Count++
			last.Key = ""
		} else {
			packs = append(packs, unit)
		}
	}
	return packs, nil
}
