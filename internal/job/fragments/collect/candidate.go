package collect

import (
	"context"
	"errors"
	"fmt"
	"io"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/job/fragments"
	"example.com/tranche/internal/store"
)

// candidate is one order of fragments that has been split as if it were a document. Its index is in payloads that a
// submission can take over. Otherwise it must be dropped, and the store's clean-up finds what a crash leaves.
type candidate struct {
	// refusal says why the flow would refuse the content.
	refusal string
	// doubt is a stated count or total that it misses, or a problem in a transaction that a cut lies in.
	doubt string

	store    store.Store
	payloads document.Payloads
}

// readCandidate reads content once, and writes only its index, unless it has to be decoded first. Cuts are offsets in
// the content.
func readCandidate(ctx context.Context, s store.Store, f *flows.Flow, content *fragments.Joined, cuts []int64) (*candidate, error) {
	c := &candidate{store: s, payloads: document.NewPayloads()}
	err := c.read(ctx, f, content, cuts)
	if refusal, refused := errors.AsType[*problem.Refusal](err); refused {
		c.refusal = refusal.Reason
		return c, nil
	}
	if err != nil {
		return nil, errors.Join(err, c.drop(ctx))
	}
	return c, nil
}

func (c *candidate) drop(ctx context.Context) error {
	return c.store.Delete(context.WithoutCancel(ctx), string(c.payloads))
}

func (c *candidate) read(ctx context.Context, f *flows.Flow, content *fragments.Joined, cuts []int64) error {
	text, err := codec.Decode(f.Flow, content.Reader())
	if err != nil {
		return err
	}
	defer func() { _ = text.Close() }()
	source := pipeline.Source{Input: content, Encoding: text.Encoding, Store: c.store, Folder: c.payloads.Index(f.Revision)}
	if text.IsAsSaved() {
		return c.check(ctx, f, source, cuts)
	}
	name := c.payloads.Name("decoded")
	defer func() { _ = c.store.Delete(ctx, name) }() // If this fails, it goes with the other payloads.
	err = store.Write(ctx, c.store, name, func(w io.Writer) error {
		_, err := io.Copy(w, text)
		return err
	})
	if err != nil {
		return err
	}
	source.Input, err = c.store.Open(ctx, name)
	if err != nil {
		return fmt.Errorf("opening the decoded fragments: %w", err)
	}
	defer func() { _ = source.Input.Close() }()
	return c.check(ctx, f, source, nil) // Decoding has moved the cuts.
}

func (c *candidate) check(ctx context.Context, f *flows.Flow, source pipeline.Source, cuts []int64) error {
	if err := f.Pipeline.Index(ctx, source.Store, source.Folder, input.From(source.Input), nil); err != nil {
		return err
	}
	reader, err := f.Pipeline.Open(ctx, source)
	if err != nil {
		return err
	}
	summary, err := reader.Summary(ctx)
	if err != nil {
		return err
	}
	if len(summary.Mismatches) > 0 {
		c.doubt = summary.Mismatches[0]
		return nil
	}
	found, err := reader.ProblemAtCuts(ctx, cuts)
	if err != nil {
		return err
	}
	if found != nil {
		c.doubt = fmt.Sprintf("a transaction that spans a cut is invalid on line %d (%s)", found.Line, found.Message)
	}
	return nil
}
