package document

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/job/fragments"
	"example.com/tranche/internal/store"
)

// Trial is the split of content that is not yet a document. Submit it or Drop it; clean-up finds what a crash leaves.
type Trial struct {
	// Refusal says why the flow would refuse the content.
	Refusal string
	// Doubt is a stated count or total that it misses, or a problem in a transaction that a cut lies in.
	Doubt string

	engine   *Engine
	payloads string
}

// Try reads content once, and writes only its index, unless it has to be decoded first. Cuts are offsets in the content.
func (e *Engine) Try(ctx context.Context, f *Flow, content *fragments.Joined, cuts []int64) (*Trial, error) {
	t := &Trial{engine: e, payloads: "payloads/" + rand.Text()}
	err := t.read(ctx, f, content, cuts)
	if refusal, ok := errors.AsType[*problem.Refusal](err); ok {
		t.Refusal = refusal.Reason
	} else if err != nil {
		return nil, errors.Join(err, t.Drop(ctx))
	}
	return t, nil
}

// Drop removes what the trial has written.
func (t *Trial) Drop(ctx context.Context) error {
	return t.engine.Store.Delete(context.WithoutCancel(ctx), t.payloads)
}

func (t *Trial) read(ctx context.Context, f *Flow, content *fragments.Joined, cuts []int64) error {
	source := pipeline.Source{Input: content, Store: t.engine.Store, Folder: indexFolder(t.payloads, f.revision)}
	text, err := codec.Decode(f.Flow, content.Reader())
	if err != nil {
		return err
	}
	defer func() { _ = text.Close() }()
	source.Encoding = text.Encoding
	if !text.IsAsSaved() {
		name := t.payloads + "/decoded"
		defer func() { _ = source.Store.Delete(ctx, name) }() // or else it goes with the other payloads
		if err := store.Write(ctx, source.Store, name, func(w io.Writer) error { _, err := io.Copy(w, text); return err }); err != nil {
			return err
		}
		source.Input, err = source.Store.Open(ctx, name)
		if err != nil {
			return err
		}
		defer func() { _ = source.Input.Close() }()
		cuts = nil // decoding has moved them
	}
	return t.judge(ctx, f, source, cuts)
}

func (t *Trial) judge(ctx context.Context, f *Flow, source pipeline.Source, cuts []int64) error {
	if err := f.Pipeline.Index(ctx, source.Store, source.Folder, readerFrom(source.Input), nil); err != nil {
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
		t.Doubt = summary.Mismatches[0]
		return nil
	}
	p, err := reader.ProblemAtCuts(ctx, cuts)
	if p != nil {
		t.Doubt = fmt.Sprintf("a transaction that spans a cut is invalid on line %d (%s)", p.Line, p.Message)
	}
	return err
}
