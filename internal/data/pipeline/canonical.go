package pipeline

import (
	"cmp"
	"context"
	"errors"

	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/format"
)

// Row is the canonical of one transaction.
type Row struct {
	Number int64
	// Key is what read.key gives.
	Key []byte
	// Tree and Record are the canonical. Tree is nil for a transaction that could not be read as far as that.
	Tree    *record.Tree
	Record  record.ID
	Invalid bool
}

// Transactions is the number of transactions in the input.
func (d *Document) Transactions() int64 { return d.index.Transactions }

// Canonicals validates a unit's transactions, which must have no parts, and visits the canonical of each. It encodes
// nothing. A row is valid during the call only.
func (d *Document) Canonicals(ctx context.Context, unit Unit, visit func(Row) error) error {
	s := d.session()
	defer s.release()
	rows := s.rowReader(s.program.CanonicalColumns)
	return s.eachTransaction(ctx, Work{Unit: unit}, func(t *split.Transaction) error {
		row, err := s.canonical(ctx, rows, t)
		err = cmp.Or(s.lookupErr(), err)
		_, tooLarge := errors.AsType[*format.SizeError](err)
		if err == nil || tooLarge {
			err = visit(row)
		}
		return cmp.Or(err, s.reader.Err())
	})
}

func (s *session) canonical(ctx context.Context, rows format.RowReader, t *split.Transaction) (row Row, err error) {
	if rows != nil {
		row, err = s.canonicalOfRow(ctx, rows, t)
		if row.Tree != nil || err != nil {
			return row, err
		}
	}
	row = Row{Number: t.Number, Invalid: true}
	row.Key, err = s.key(ctx, t)
	if err != nil {
		return row, err
	}
	if len(row.Key) > split.MaxKey {
		return row, nil
	}
	if err := s.reader.Begin(t, split.Boundary{}, true); err != nil {
		return row, err
	}
	node, err := s.record(ctx, t, nil)
	if err != nil {
		return row, err
	}
	if len(s.reader.Problems()) > 0 {
		return row, nil
	}
	variables := mapping.Variables{Document: s.document.source.Document, Folder: s.document.source.Subfolder, Key: row.Key, Number: t.Number}
	s.run.Begin(mapping.Input{Tree: s.view.Tree, Transaction: node, Variables: variables})
	s.run.CheckRules()
	row.Tree, row.Record = s.run.Canonical()
	row.Invalid = len(s.run.End()) > 0
	return row, nil
}

// MapDeletions is Map for transactions that are not in the input, and have only the keys that each gives.
func (d *Document) MapDeletions(ctx context.Context, work Work, stage Stage, each func(visit func(number int64, key []byte) error) error) (err error) {
	s := d.session()
	defer s.release()
	if err := s.openLookups(ctx); err != nil {
		return err
	}
	defer s.closeLookups()
	return each(func(number int64, key []byte) error {
		if work.Want != nil && !work.Want(number) {
			return nil
		}
		err := stage.Transaction(number, key, 0, 1)
		s.run.BeginDeletion(mapping.Variables{Document: d.source.Document, Folder: d.source.Subfolder, Key: key, Number: number, Change: work.Change(number)})
		for i, t := range s.targets {
			if err == nil && s.run.Wants(t.Target) {
				err = s.run.Encode(t.Target, func(section int, data []byte) error { return stage.Chunk(i, section, 1, data) })
			}
		}
		problems := s.run.End()
		err = cmp.Or(s.lookupErr(), err)
		if err == nil && len(problems) > 0 {
			return stage.Invalid(problems)
		}
		return err
	})
}
