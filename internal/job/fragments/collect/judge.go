package collect

import (
	"cmp"
	"context"
	"strings"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/job/fragments"
)

// judge reads candidate orders as the flow would read a document, each once.
type judge struct {
	pool    *Pool
	options fragments.Options
	trials  map[string]*document.Trial // by order
	kept    map[string]bool            // the trials whose index is in the store
}

func (p *Pool) newJudge() *judge {
	j := &judge{pool: p, options: p.Flow.Pipeline.Ordering(), trials: map[string]*document.Trial{}, kept: map[string]bool{}}
	j.options.Open = p.shelf().open
	j.options.Accept = func(ctx context.Context, order []fragments.Piece) (bool, string, error) {
		t, err := j.try(ctx, order)
		if err != nil {
			return false, "", err
		}
		reason := cmp.Or(t.Refusal, t.Doubt)
		return reason == "", reason, nil
	}
	return j
}

func orderKey(order []fragments.Piece) string { return strings.Join(idsOf(order), " ") }

func (j *judge) try(ctx context.Context, order []fragments.Piece) (*document.Trial, error) {
	name := orderKey(order)
	if t := j.trials[name]; t != nil {
		return t, nil
	}
	content := fragments.Join(ctx, j.options.Open, order)
	defer func() { _ = content.Close() }()
	t, err := j.pool.Engine.Try(ctx, j.pool.Flow, content, fragments.Cuts(order))
	if err != nil {
		return nil, err
	}
	j.trials[name] = t
	if t.Refusal != "" || t.Doubt != "" {
		return t, t.Drop(ctx)
	}
	j.kept[name] = true
	return t, nil
}

// take hands over the trial of an order that passed, or nil.
func (j *judge) take(order []fragments.Piece) *document.Trial {
	if j == nil || !j.kept[orderKey(order)] {
		return nil
	}
	delete(j.kept, orderKey(order))
	return j.trials[orderKey(order)]
}

func (j *judge) close(ctx context.Context) {
	for name := range j.kept {
		_ = j.trials[name].Drop(ctx) // clean-up finds what is left
	}
}
