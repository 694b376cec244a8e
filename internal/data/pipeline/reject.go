package pipeline

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"

	"example.com/tranche/internal/data/envelope"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
)

func (s *session) reject(ctx context.Context, w io.Writer, t *split.Transaction) error {
	out := s.document.source.Encoding.Encode(w)
	var e *envelope.Writer
	e = envelope.NewWriter(out, s.document.index, s.document.source.Input, func(level int, _ split.Group) error {
		if err := s.restate(ctx, e, level, t); err != nil {
			return err
		}
		if level > 0 || s.identity == nil {
			return nil
		}
		v, node, err := s.first(ctx, s.identity, 0)
		if node == record.None {
			return err
		}
		return s.document.format.Replace(e, v, node, s.rejectIdentity(v, node, t.Number))
	})
	s.document.format.BeginReject(e)
	if err := e.Advance(ctx, t); err != nil {
		return err
	}
	if err := e.Copy(split.Range{From: t.Offset, To: t.End}); err != nil {
		return err
	}
	if err := e.Close(ctx); err != nil {
		return err
	}
	if err := s.document.markReject(out); err != nil {
		return err
	}
	return out.Close()
}

// rejectIdentity returns a document id for one transaction's reject: the plainest that its place accepts.
func (s *session) rejectIdentity(v *split.View, node record.ID, number int64) []byte {
	id := bytes.TrimSpace(v.Tree.String(node))
	marked := fmt.Appendf(nil, "%s-R%d", id, number)
	if len(id) == 0 {
		return id
	}
	for _, candidate := range [][]byte{marked, fmt.Appendf(nil, "%s9%06d", id, number), scramble(id, marked)} {
		if s.document.format.Accepts(v, node, candidate) {
			return candidate
		}
	}
	return id
}

// scramble replaces the last digits and letters of id with others of their kind, chosen by seed.
func scramble(id, seed []byte) []byte {
	const changed = 12
	sum := sha256.Sum256(seed)
	out := bytes.Clone(id)
	for i, n := len(out)-1, 0; i >= 0 && n < changed; i-- {
		for _, kind := range []string{"0123456789", "abcdef", "ABCDEF", "ghijklmnopqrstuvwxyz", "GHIJKLMNOPQRSTUVWXYZ"} {
			if strings.IndexByte(kind, id[i]) >= 0 {
				out[i] = kind[int(sum[n])%len(kind)]
				n++
			}
		}
	}
	return out
}

// Reject writes a transaction, as a stream, as a document of one that can be corrected and submitted to the same flow:
// its ancestors, headers and trailers kept, stated counts and totals set to fit it, and with an identity of its own.
func (d *Document) Reject(ctx context.Context, w io.Writer, number int64) error {
	t, err := d.index.Transaction(ctx, number)
	if err != nil {
		return err
	}
	s := d.session()
	defer s.release()
	return s.reject(ctx, w, &t)
}
