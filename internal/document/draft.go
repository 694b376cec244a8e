package document

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"sync"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// flushBytes is how much of one target's pieces is gathered before a write, which keeps them side by side.
const flushBytes = 512 << 10

// draft writes what one Map stages: the pieces, then the record of where they are, then that record's length.
type draft struct {
	to      io.Writer
	written int64
	staged  *ledger.Staged
	lanes   []draftLane // problems, then each target
	change  func(number int64) ledger.Change
	scratch []byte
}

type draftLane struct {
	buffer []byte
	pieces []int32 // that are in the buffer, by index
}

var laneBuffers = sync.Pool{New: func() any { return new([]byte) }}

func newDraft(to io.Writer, transactions, targets int, change func(int64) ledger.Change) *draft {
	d := &draft{to: to, staged: ledger.NewStaged(transactions, transactions*targets), change: change, lanes: make([]draftLane, targets+1)}
	for i := range d.lanes {
		d.lanes[i].buffer = (*laneBuffers.Get().(*[]byte))[:0]
	}
	return d
}

func (d *draft) Transaction(number int64, key []byte, line int64, parts int) error {
	d.staged.Add(ledger.Transaction{Number: number, Line: line, Parts: int32(parts), Change: d.change(number)}, key)
	return nil
}

func (d *draft) Piece(target, section, part int, data []byte) error {
	lane := &d.lanes[target-ledger.Problems]
	lane.pieces = append(lane.pieces, int32(len(d.staged.AllChunks())))
	d.staged.AddChunk(ledger.Chunk{
		Offset: int64(len(lane.buffer)), Length: int32(len(data)), Target: int32(target), Section: int32(section), Part: int32(part),
	})
	if len(lane.buffer)+len(data) < flushBytes {
		lane.buffer = append(lane.buffer, data...)
		return nil
	}
	return d.flush(lane, data)
}

func (d *draft) Invalid(problems []problem.Problem) error {
	d.scratch = ledger.AppendProblems(d.scratch[:0], problems)
	return d.Piece(ledger.Problems, 0, 0, d.scratch)
}

// flush writes a lane's buffer, and after it a last piece that did not fit.
func (d *draft) flush(lane *draftLane, last []byte) error {
	for _, i := range lane.pieces {
		d.staged.AllChunks()[i].Offset += d.written
	}
	for _, data := range [][]byte{lane.buffer, last} {
		if len(data) == 0 {
			continue
		}
		if _, err := d.to.Write(data); err != nil {
			return err
		}
		d.written += int64(len(data))
	}
	lane.buffer = lane.buffer[:0]
	lane.pieces = lane.pieces[:0]
	return nil
}

func (d *draft) finish() error {
	for i := range d.lanes {
		if err := d.flush(&d.lanes[i], nil); err != nil {
			return err
		}
		buffer := d.lanes[i].buffer
		laneBuffers.Put(&buffer)
	}
	record := d.staged.Encode()
	d.staged.Release()
	_, err := d.to.Write(binary.LittleEndian.AppendUint32(record, uint32(len(record))))
	return err
}

func readDraft(ctx context.Context, s store.Store, name string) (*ledger.Staged, error) {
	record, err := readTail(ctx, s, name)
	if err != nil {
		return nil, cutShort(name, err)
	}
	staged, err := ledger.DecodeStaged(record)
	if err != nil {
		return nil, &store.Damage{Name: name, Cause: "does not end in the record of its pieces"}
	}
	return staged, nil
}

// readTail reads the record that an object ends with, before that record's length.
func readTail(ctx context.Context, s store.Store, name string) ([]byte, error) {
	object, err := s.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = object.Close() }()
	window := store.NewWindow(object)
	tail, err := window.Bytes(object.Size()-4, 4)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	size := int(binary.LittleEndian.Uint32(tail))
	record, err := window.Bytes(object.Size()-4-int64(size), size)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return record, nil
}
