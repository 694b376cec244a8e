package document

import (
	"context"
	"errors"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// pieceReader reads pieces, quickly if they are in the order in which they were staged. It is not safe for concurrent use.
type pieceReader struct {
	store store.Store
	open  []openFile // most recently opened last
}

type openFile struct {
	name   string
	object store.Object
	window *store.Window
}

// mostOpenFiles is enough to go back and forth between the rounds of a replayed unit.
const mostOpenFiles = 2

// read returns bytes that are valid until the next call.
func (r *pieceReader) read(ctx context.Context, staged *ledger.Staged, piece ledger.Chunk) ([]byte, error) {
	name := staged.Files[piece.File].Name
	for i := len(r.open) - 1; i >= 0; i-- {
		if r.open[i].name == name {
			data, err := r.open[i].window.Bytes(piece.Offset, int(piece.Length))
			return data, cutShort(name, err)
		}
	}
	object, err := r.store.Open(ctx, name)
	if err != nil {
		return nil, store.MustExist(name, err)
	}
	window := store.NewWindow(object)
	if len(r.open) == mostOpenFiles {
		_ = r.open[0].object.Close()
		window = r.open[0].window
		window.Move(object)
		r.open = append(r.open[:0], r.open[1:]...)
	}
	r.open = append(r.open, openFile{name, object, window})
	return r.read(ctx, staged, piece)
}

// cutShort reports as damage a range that leaves its object.
func cutShort(name string, err error) error {
	if errors.Is(err, store.ErrRange) {
		return &store.Damage{Name: name, Cause: "is cut short"}
	}
	return err
}

func (r *pieceReader) close() {
	for _, file := range r.open {
		_ = file.object.Close()
	}
	r.open = nil
}

func (r *pieceReader) yield(ctx context.Context, staged *ledger.Staged, number int64, pieces []ledger.Chunk, yield func(pipeline.Piece, error) bool) bool {
	for _, piece := range pieces {
		data, err := r.read(ctx, staged, piece)
		if !yield(pipeline.Piece{Number: number, Section: int(piece.Section), Part: int(piece.Part), Data: data}, err) || err != nil {
			return false
		}
	}
	return true
}
