package reconcile

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/chunks"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/annotation"
	"example.com/tranche/internal/store"
)

// The outcome of a comparison is one object, so that two attempts cannot mix theirs. It has, in this order:
//
//   - a byte for each transaction, deletes included: a ledger.Change, RepeatedKey or NoKey
//   - where each delete's key begins, and where the last one ends, in 8 bytes each
//   - the keys of the deletes
//   - the Result as JSON, and its length

func writeOutcome(w io.Writer, c *Comparison, result Result) error {
	out := bufio.NewWriterSize(w, 256<<10) // It keeps the first error of any write for Flush.
	if err := c.WriteChanges(out); err != nil {
		return err
	}
	for range result.Delete {
		_ = out.WriteByte(byte(ledger.Delete))
	}
	var end uint64
	writeEnd := func(key []byte) error {
		end += uint64(len(key))
		_, err := out.Write(binary.LittleEndian.AppendUint64(out.AvailableBuffer(), end))
		return err
	}
	writeKey := func(key []byte) error {
		_, err := out.Write(key)
		return err
	}
	if err := errors.Join(writeEnd(nil), c.EachDelete(writeEnd), c.EachDelete(writeKey)); err != nil {
		return fmt.Errorf("writing the keys of the deletes: %w", err)
	}
	record, err := json.Marshal(result)
	if err != nil {
		return err
	}
	_, _ = out.Write(chunks.AsTail(record))
	return out.Flush()
}

func readFindings(ctx context.Context, d *document.Document) (document.Findings, error) {
	record, err := chunks.ReadTail(ctx, d.Store(), annotation.ChangesName(d.Payloads))
	if err != nil {
		return document.Findings{}, err
	}
	var findings document.Findings
	if err := json.Unmarshal(record, &findings); err != nil {
		return document.Findings{}, fmt.Errorf("reading the result of the comparison: %w", err)
	}
	return findings, nil
}

// deletes reads the keys of a document's deletes.
type deletes struct {
	document *document.Document
	// inFile counts the transactions of the input, and actual those with the deletes.
	inFile, actual int64
}

// each visits the keys of a unit of deletes.
func (d deletes) each(ctx context.Context, unit pipeline.Unit, visit func(number int64, key []byte) error) error {
	object, err := d.document.Store().Open(ctx, annotation.ChangesName(d.document.Payloads))
	if err != nil {
		return fmt.Errorf("opening the keys of the deletes: %w", err)
	}
	defer func() { _ = object.Close() }()
	bounds, err := store.NewWindow(object).Bytes(d.actual+8*(unit.First-d.inFile-1), 8*int(unit.Count+1))
	if err != nil {
		return fmt.Errorf("finding the keys of the deletes: %w", err)
	}
	keys := store.NewWindow(object)
	keysStart := d.actual + 8*(d.actual-d.inFile+1)
	for i := range unit.Count {
		start := binary.LittleEndian.Uint64(bounds[8*i:])
		end := binary.LittleEndian.Uint64(bounds[8*i+8:])
		key, err := keys.Bytes(keysStart+int64(start), int(end-start))
		if err != nil {
			return fmt.Errorf("reading the key of delete %d: %w", unit.First+i, err)
		}
		if err := visit(unit.First+i, key); err != nil {
			return err
		}
	}
	return nil
}
