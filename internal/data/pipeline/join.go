package pipeline

import (
	"context"
	"io"
	"iter"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/record"
)

// Chunk is what Stage.Chunk was given, with its transaction's number. Data is valid until the next chunk.
type Chunk = encode.Chunk

// Join writes one message as a stream, the same bytes every time, to a buffered w. The chunks are in order of Number,
// Section and Part: those of one part, of one transaction, or of a batch, which may be any subset of the document and is
// numbered from 1. Join may range over them more than once, and for an envelope in several places at the same time.
// A fault of the data in an envelope, header or trailer is a *problem.Refusal.
func (d *Document) Join(ctx context.Context, w io.Writer, target int, batch int64, chunks iter.Seq2[Chunk, error]) (err error) {
	t := d.pipeline.targets[target]
	if d.source.Borrows && d.pipeline.format.Records() != nil {
		chunks = d.restored(chunks)
	}
	fromSource := t.passes || t.Format.Bare
	if !fromSource && t.spec.Header == nil && t.spec.Trailer == nil {
		return t.Format.Join(w, chunks)
	}
	chunks = encode.Singly(chunks)
	s := d.session()
	defer s.release()
	s.run.Tables, err = d.lookupTables(ctx)
	if err != nil {
		return err
	}
	if fromSource {
		return s.joinFromSource(ctx, w, t, batch, chunks)
	}
	var first Chunk
	for first, err = range chunks {
		break
	}
	if err != nil {
		return err
	}
	b, err := s.batch(ctx, batch, first)
	if err != nil {
		return err
	}
	return s.run.Join(w, t.Target, b, chunks)
}

// batch returns what the framing of a message sees from the place of a chunk, which is the zero value if it has none.
func (s *session) batch(ctx context.Context, number int64, at Chunk) (b mapping.Batch, err error) {
	v := s.viewOf(s.framing)
	b.Tree = v.Tree
	b.Document = s.document.source.Document
	b.Folder = s.document.source.Subfolder
	b.Batch = number
	if at.Number == 0 || at.Number > s.document.Transactions() { // or is a delete
		b.Transaction, err = v.Show(ctx, 0, 0)
		return b, err
	}
	t, err := s.document.index.Transaction(ctx, at.Number)
	if err != nil {
		return b, err
	}
	b.Key, err = s.key(ctx, &t)
	if err != nil {
		return b, err
	}
	if err := v.Enter(ctx, &t); err != nil {
		return b, err
	}
	b.Transaction = v.Tree.Value(standIn, record.Text, nil, t.Offset)
	b.Number = t.Number
	b.Part = at.Part
	b.Parts = int(t.Parts)
	v.Leave()
	return b, nil
}

// standIn names the element that takes a transaction's place in a batch's tree.
var standIn = record.NewName("transaction")
