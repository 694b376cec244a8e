package document

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/job/reconcile"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// deletesPerPack is the size of a pack of deletes.
const deletesPerPack = 16_384

// comparedUnits is Units for a reconcile flow, whose last transactions are deletes that the input does not have.
func (d *Document) comparedUnits(ctx context.Context, reader *pipeline.Document, actual int64, packed bool, from int64, limit int) (units []pipeline.Unit, err error) {
	inFile := reader.Transactions()
	switch {
	case from > inFile:
	case packed || d.Fanout == flow.FanoutEach:
		return reader.Units(ctx, packed, from, limit)
	default:
		units, err = reader.Units(ctx, false, from, MostChildren)
		if err == nil {
			units, err = d.packUnchanged(ctx, units)
		}
		return units[:min(len(units), limit)], err
	}
	for ; from <= actual && len(units) < limit; from += units[len(units)-1].Count {
		unit := pipeline.Unit{First: from, Count: 1, Slices: 1}
		if packed {
			unit.Count = min(deletesPerPack, actual-from+1)
		} else if err := d.eachDelete(ctx, inFile, actual, unit, func(_ int64, key []byte) error {
			unit.Key = pipeline.UnitKey(key)
			return nil
		}); err != nil {
			return nil, err
		}
		unit.Bytes = unit.Count * 64 // about what a row weighs
		units = append(units, unit)
	}
	return units, nil
}

// packUnchanged makes one pack of each run of unchanged transactions, which are not worth a workflow each.
func (d *Document) packUnchanged(ctx context.Context, units []pipeline.Unit) ([]pipeline.Unit, error) {
	f, err := d.flowAt(ctx, 1)
	if err != nil {
		return nil, err
	}
	change, err := d.changesOf(ctx, f, pipeline.Unit{First: units[0].First, Count: int64(len(units))})
	if err != nil {
		return nil, err
	}
	packs := units[:1]
	for _, unit := range units[1:] {
		if last := &packs[len(packs)-1]; change(last.First) == ledger.Unchanged && change(unit.First) == ledger.Unchanged {
			last.Count++
			last.Key = ""
		} else {
			packs = append(packs, unit)
		}
	}
	return packs, nil
}

// eachDelete visits the keys of a unit of deletes, as writeChanges laid them out.
func (d *Document) eachDelete(ctx context.Context, inFile, actual int64, unit pipeline.Unit, visit func(number int64, key []byte) error) error {
	object, err := d.engine.Store.Open(ctx, changesName(d.Payloads))
	if err != nil {
		return err
	}
	defer func() { _ = object.Close() }()
	bounds, err := store.NewWindow(object).Bytes(actual+8*(unit.First-inFile-1), 8*int(unit.Count+1))
	keys := store.NewWindow(object)
	keysStart := actual + 8*(actual-inFile+1)
	for i := int64(0); i < unit.Count && err == nil; i++ {
		start := binary.LittleEndian.Uint64(bounds[8*i:])
		end := binary.LittleEndian.Uint64(bounds[8*i+8:])
		var key []byte
		key, err = keys.Bytes(keysStart+int64(start), int(end-start))
		if err == nil {
			err = visit(unit.First+i, key)
		}
	}
	return err
}

// mapCompared is Map for a reconcile flow. It does not even read an unchanged transaction.
func (d *Document) mapCompared(ctx context.Context, reader *pipeline.Document, work pipeline.Work, verdict verdicts, to pipeline.Stage) error {
	work.Skip = func(number int64) bool { return verdict(number) == ledger.Unchanged }
	if work.Unit.First <= reader.Transactions() {
		return reader.Map(ctx, work, keyChecker{to, verdict})
	}
	result, err := d.readResult(ctx)
	if err != nil {
		return err
	}
	return reader.MapDeletions(ctx, work, to, func(visit func(number int64, key []byte) error) error {
		return d.eachDelete(ctx, reader.Transactions(), reader.Transactions()+result.Delete, work.Unit, visit)
	})
}

// keyChecker makes a transaction invalid if Compare could not tell which record it is.
type keyChecker struct {
	pipeline.Stage
	verdict verdicts
}

func (k keyChecker) Transaction(number int64, key []byte, line int64, parts int) error {
	if err := k.Stage.Transaction(number, key, line, parts); err != nil {
		return err
	}
	switch k.verdict(number) {
	case reconcile.RepeatedKey:
		return k.Invalid([]problem.Problem{{Code: "duplicate", Line: line, Message: fmt.Sprintf("the key %.60q is in the file more than once; keep one", key)}})
	case reconcile.NoKey:
		return k.Invalid([]problem.Problem{{Code: "missing", Line: line, Message: "the key is missing or empty, so the record cannot be compared"}})
	default:
		return nil
	}
}

// bareKey is the reject of a delete, which has no place in the input.
func bareKey(key string) content {
	return func(w io.Writer, _ *pieceReader) error {
		_, err := io.WriteString(w, key+"\n")
		return err
	}
}
