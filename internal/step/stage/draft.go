package stage

import (
	"context"
	"io"
	"sync"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/document/chunks"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// flushBytes is how much of one target's chunks is gathered before a write, which keeps them side by side.
const flushBytes = 512 << 10

// draft writes what one Map stages: the chunks, then the record of where they are, then that record's length.
//
// Where a chunk will lie is known only when its buffer is written. Until finish, its File is therefore the number of
// that filling of a buffer, and its Offset counts from the start of the buffer.
type draft struct {
	to      io.Writer
	written int64
	staged  *ledger.Compactor
	targets []draftBuffer // problems, then each target
	// fillings has the offset at which each filling of a buffer was written.
	fillings []int64
	change   func(number int64) ledger.Change
	scratch  []byte
}

// draftBuffer is the chunks of one target that are not written yet.
type draftBuffer struct {
	data    []byte
	filling int32
}

var bufferPool = sync.Pool{New: func() any { return new([]byte) }}

func newDraft(to io.Writer, targets int, change func(int64) ledger.Change) *draft {
	d := &draft{to: to, staged: ledger.NewCompactor(), change: change, targets: make([]draftBuffer, targets+1)}
	for i := range d.targets {
		d.beginFilling(&d.targets[i], *bufferPool.Get().(*[]byte))
	}
	return d
}

func (d *draft) beginFilling(pending *draftBuffer, room []byte) {
	*pending = draftBuffer{data: room[:0], filling: int32(len(d.fillings))}
	d.fillings = append(d.fillings, 0)
}

func (d *draft) Transaction(number int64, key []byte, line int64, parts int) error {
	d.staged.Add(ledger.Transaction{Number: number, Line: line, Parts: int32(parts), Change: d.change(number)}, key)
	return nil
}

func (d *draft) Chunk(target, section, part int, data []byte) error {
	chunk, err := d.write(target, section, part, data)
	d.staged.AddChunk(chunk)
	return err
}

// Rows implements pipeline.RowStage.
func (d *draft) Rows(rows *pipeline.Rows) error {
	first := ledger.Transaction{Number: rows.First, Line: rows.Lines[0], Parts: 1, Change: d.change(rows.First)}
	for i := range rows.Lines {
		if d.change(rows.First+int64(i)) != first.Change {
			return rows.Singly(d)
		}
	}
	run := ledger.Run{First: first, Lines: rows.Lines, Keys: rows.Keys.Data, KeyLengths: rows.Keys.Lengths}
	for target, chunks := range rows.Chunks {
		chunk, err := d.write(target, 0, 1, chunks.Data)
		if err != nil {
			return err
		}
		run.Chunks = append(run.Chunks, chunk)
		run.Lengths = append(run.Lengths, chunks.Lengths)
	}
	d.staged.AddRun(run)
	return nil
}

// write adds bytes to those of a target, and returns where they are.
func (d *draft) write(target, section, part int, data []byte) (ledger.Chunk, error) {
	pending := &d.targets[target-ledger.Problems]
	chunk := ledger.Chunk{
		File: pending.filling, Offset: int64(len(pending.data)), Length: int32(len(data)),
		Target: int32(target), Section: int32(section), Part: int32(part),
	}
	if len(pending.data)+len(data) < flushBytes {
		pending.data = append(pending.data, data...)
		return chunk, nil
	}
	return chunk, d.flush(pending, data)
}

func (d *draft) Invalid(problems []problem.Problem) error {
	d.scratch = ledger.AppendProblems(d.scratch[:0], problems)
	return d.Chunk(ledger.Problems, 0, 0, d.scratch)
}

// flush writes a target's buffer, and after it a last chunk that did not fit.
func (d *draft) flush(pending *draftBuffer, last []byte) error {
	d.fillings[pending.filling] = d.written
	for _, data := range [][]byte{pending.data, last} {
		if len(data) == 0 {
			continue
		}
		if _, err := d.to.Write(data); err != nil {
			return err
		}
		d.written += int64(len(data))
	}
	d.beginFilling(pending, pending.data)
	return nil
}

func (d *draft) finish() error {
	for i := range d.targets {
		if err := d.flush(&d.targets[i], nil); err != nil {
			return err
		}
		buffer := d.targets[i].data
		bufferPool.Put(&buffer)
	}
	staged := d.staged.Finish()
	all := staged.Runs.AllChunks()
	for i := range all {
		all[i].Offset += d.fillings[all[i].File]
		all[i].File = 0
	}
	_, err := d.to.Write(chunks.AsTail(staged.Encode()))
	return err
}

func readDraft(ctx context.Context, s store.Store, name string) (*ledger.Compact, error) {
	record, err := chunks.ReadTail(ctx, s, name)
	if err != nil {
		return nil, chunks.CutShort(name, err)
	}
	staged, err := ledger.DecodeCompact(record)
	if err != nil {
		return nil, &store.Damage{Name: name, Cause: "does not end in the record of its pieces"}
	}
	return staged, nil
}
