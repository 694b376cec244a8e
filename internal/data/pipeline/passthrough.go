package pipeline

import (
	"context"
	"io"
	"iter"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/envelope"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/store"
)

// message is a message that is written from the source's bytes.
type message struct {
	*session
	target  *target
	batch   int64
	pieces  iter.Seq2[Piece, error]
	piece   Piece // the first of the transaction in hand
	current split.Transaction
	held    []byte
	ranges  []split.Range

	envelope *envelope.Writer
	whole    encode.Tally
	ahead    []*lookahead // by level
}

// joinFromSource writes a message of a target that passes, or has an envelope.
func (s *session) joinFromSource(ctx context.Context, w io.Writer, t *target, batch int64, pieces iter.Seq2[Piece, error]) error {
	m := &message{session: s, target: t, batch: batch, pieces: pieces}
	if t.Format.Bare {
		return m.writeEnvelope(ctx, w)
	}
	return m.writeAlone(ctx, w)
}

// each calls begin for each transaction, and then write for each of its pieces.
func (m *message) each(ctx context.Context, begin func(*split.Transaction) error, write func(Piece) error) error {
	for piece, err := range m.pieces {
		if err == nil && piece.Number != m.piece.Number {
			var t split.Transaction
			t, err = m.document.index.Transaction(ctx, piece.Number)
			if err == nil {
				if m.target.settings != nil { // looking ahead may overwrite it
					piece.Data = append(m.held[:0], piece.Data...)
					m.held = piece.Data
				}
				m.piece = piece
				m.current = t
				err = begin(&m.current)
			}
		}
		if err == nil && !m.target.passes {
			err = write(piece)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sourceRanges returns the bytes of the transaction in hand, or of its part.
func (m *message) sourceRanges(ctx context.Context, t *split.Transaction) ([]split.Range, error) {
	own, err := readRangePiece(m.piece.Data, nil)
	if err != nil {
		return nil, err
	}
	if !m.target.Format.PerPart {
		own = split.Range{From: t.Offset, To: t.End}
	}
	m.ranges, err = m.document.partRanges(ctx, m.ranges[:0], t, own)
	return m.ranges, err
}

// writeAlone writes unmapped transactions without their ancestors.
func (m *message) writeAlone(ctx context.Context, w io.Writer) error {
	reader := m.reader.(format.PassingReader) // as the trait PassesThrough promises
	frame := m.target.Format.Frame()
	input := store.NewWindow(m.document.source.Input)
	if _, err := io.WriteString(w, frame.Open); err != nil {
		return err
	}
	before := frame.BeforeFirst
	err := m.each(ctx, func(t *split.Transaction) error {
		ranges, err := m.sourceRanges(ctx, t)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(w, before); err != nil {
			return err
		}
		before = frame.Between
		return reader.Lift(ctx, w, input, m.view, t, ranges)
	}, nil)
	if err == nil {
		_, err = io.WriteString(w, frame.Close)
	}
	return err
}

// writeEnvelope writes transactions, mapped or not, in the source's ancestors, headers and trailers.
func (m *message) writeEnvelope(ctx context.Context, w io.Writer) error {
	if err := m.tallyWhole(); err != nil {
		return err
	}
	defer m.stopLookingAhead()
	out := m.document.source.Encoding.Encode(w)
	corrected, err := m.document.isReject()
	if err != nil {
		return err
	}
	m.envelope = envelope.NewWriter(out, m.document.index, m.document.source.Input, func(level int, g split.Group) error {
		if err := m.applySettings(ctx, level, g); err != nil || !corrected || m.piece.Number == 0 {
			return err
		}
		return m.restate(ctx, m.envelope, level, &m.current)
	})
	var splicer encode.Splicer
	splicer.Reset(out)
	err = m.each(ctx, func(t *split.Transaction) error {
		if err := splicer.End(); err != nil {
			return err
		}
		if err := m.envelope.Advance(ctx, t); err != nil || !m.target.passes {
			return err
		}
		ranges, err := m.sourceRanges(ctx, t)
		for i := 0; i < len(ranges) && err == nil; i++ {
			err = m.envelope.Copy(ranges[i])
		}
		return err
	}, splicer.Write)
	if err == nil {
		err = splicer.End()
	}
	if err == nil {
		err = m.envelope.Close(ctx)
	}
	if err != nil {
		return err
	}
	return out.Close()
}

// applySettings recomputes the values of a group that is about to be written.
func (m *message) applySettings(ctx context.Context, level int, g split.Group) error {
	var tally *encode.Tally
	for _, s := range m.target.settings {
		if s.level != level {
			continue
		}
		b, err := m.session.batch(ctx, m.batch, m.piece)
		if err == nil && tally == nil {
			tally, err = m.tallyOf(ctx, level, g)
		}
		if err != nil {
			return err
		}
		text, err := m.run.Set(m.target.Target, s.index, b, tally)
		if err != nil {
			return err
		}
		v := m.viewOf(s.projection)
		group, err := v.Show(ctx, level, g.Offset)
		if err != nil {
			return err
		}
		m.matches = s.All(m.matches[:0], v.Tree, group)
		for _, node := range m.matches {
			if err := m.document.format.Replace(m.envelope, v, node, text); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *message) tallyWhole() error {
	if m.target.settings == nil {
		return nil
	}
	for piece, err := range m.pieces {
		if err == nil {
			err = m.target.add(&m.whole, piece)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
