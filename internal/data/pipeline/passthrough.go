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

// A target "passes" if it takes transactions as the source's own bytes. Mapping then stages only where they are, and
// the bytes are copied when the message is written.

// message is a message that is written from the source's bytes.
type message struct {
	*session
	target  *target
	batch   int64
	chunks  iter.Seq2[Chunk, error]
	chunk   Chunk // the first of the transaction in hand
	current split.Transaction
	entries split.Entries // which stand at current
	held    []byte
	ranges  []split.Range

	envelope *envelope.Writer
	whole    encode.Tally
	ahead    []*lookahead // by level
}

// joinFromSource writes a message of a target that passes, or has an envelope.
func (s *session) joinFromSource(ctx context.Context, w io.Writer, t *target, batch int64, chunks iter.Seq2[Chunk, error]) error {
	m := &message{session: s, target: t, batch: batch, chunks: chunks}
	if t.Format.Bare {
		return m.writeEnvelope(ctx, w)
	}
	return m.writeAlone(ctx, w)
}

// each calls begin for each transaction. Unless the target passes, it then calls write for each of its chunks.
func (m *message) each(ctx context.Context, begin func(*split.Transaction) error, write func(Chunk) error) error {
	for chunk, err := range m.chunks {
		if err != nil {
			return err
		}
		if chunk.Number != m.chunk.Number {
			if err := m.moveTo(ctx, chunk); err != nil {
				return err
			}
			chunk = m.chunk
			if err := begin(&m.current); err != nil {
				return err
			}
		}
		if m.target.passes {
			continue
		}
		if err := write(chunk); err != nil {
			return err
		}
	}
	return nil
}

// moveTo makes the transaction that a chunk begins the one in hand.
func (m *message) moveTo(ctx context.Context, chunk Chunk) error {
	if err := m.document.index.MoveTo(ctx, &m.entries, chunk.Number); err != nil {
		return err
	}
	if m.target.settings != nil { // looking ahead may overwrite the data
		m.held = append(m.held[:0], chunk.Data...)
		chunk.Data = m.held
	}
	m.chunk = chunk
	m.current = m.entries.Transaction
	return nil
}

// sourceRanges returns the bytes of the transaction in hand, or of its part.
func (m *message) sourceRanges(ctx context.Context, t *split.Transaction) ([]split.Range, error) {
	own, err := readRangeChunk(m.chunk.Data, nil)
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
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, frame.Close)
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
	beforeGroup := func(level int, g split.Group) error {
		if err := m.applySettings(ctx, level, g); err != nil {
			return err
		}
		if !corrected || m.chunk.Number == 0 {
			return nil
		}
		return m.restate(ctx, m.envelope, level, &m.current)
	}
	m.envelope = envelope.NewWriter(out, m.document.index, m.document.source.Input, beforeGroup)
	var splicer encode.Splicer
	splicer.Reset(out)
	beforeTransaction := func(t *split.Transaction) error {
		if err := splicer.End(); err != nil {
			return err
		}
		return m.advance(ctx, t)
	}
	if err := m.each(ctx, beforeTransaction, splicer.Write); err != nil {
		return err
	}
	if err := splicer.End(); err != nil {
		return err
	}
	if err := m.envelope.Close(ctx); err != nil {
		return err
	}
	return out.Close()
}

// advance writes the envelope up to a transaction, and the transaction too if the target passes.
func (m *message) advance(ctx context.Context, t *split.Transaction) error {
	if err := m.envelope.Advance(ctx, t); err != nil {
		return err
	}
	if !m.target.passes {
		return nil
	}
	ranges, err := m.sourceRanges(ctx, t)
	if err != nil {
		return err
	}
	for _, r := range ranges {
		if err := m.envelope.Copy(r); err != nil {
			return err
		}
	}
	return nil
}

// applySettings recomputes the values of a group that is about to be written.
func (m *message) applySettings(ctx context.Context, level int, g split.Group) error {
	var tally *encode.Tally
	for _, s := range m.target.settings {
		if s.level != level {
			continue
		}
		b, err := m.session.batch(ctx, m.batch, m.chunk)
		if err != nil {
			return err
		}
		if tally == nil {
			tally, err = m.tallyOf(ctx, level, g)
			if err != nil {
				return err
			}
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

// tallyWhole adds up the whole message, if the envelope has values to compute.
func (m *message) tallyWhole() error {
	if m.target.settings == nil {
		return nil
	}
	for chunk, err := range m.chunks {
		if err != nil {
			return err
		}
		if err := m.target.add(&m.whole, chunk); err != nil {
			return err
		}
	}
	return nil
}
