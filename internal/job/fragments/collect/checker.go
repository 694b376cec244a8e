package collect

import (
	"cmp"
	"context"
	"strings"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/job/fragments"
)

// checker tries candidate orders by reading them as the flow would read a document. It reads each only once, and keeps
// the index of those that pass, so that the document need not be split again.
type checker struct {
	pool    *Pool
	options fragments.Options
	trials  map[string]*document.Trial // by order
	kept    map[string]bool            // the trials whose index is in the store
}

func (p *Pool) newChecker() *checker {
	options, _ := fragments.OptionsFor(p.Flow.Flow, p.Flow.Pipeline) // Opening the flow has checked them.
	c := &checker{pool: p, options: options, trials: map[string]*document.Trial{}, kept: map[string]bool{}}
	c.options.Open = p.folder().open
	c.options.Accept = func(ctx context.Context, order []fragments.Fragment) (bool, string, error) {
		t, err := c.try(ctx, order)
		if err != nil {
			return false, "", err
		}
		reason := cmp.Or(t.Refusal, t.Doubt)
		return reason == "", reason, nil
	}
	return c
}

func orderKey(order []fragments.Fragment) string { return strings.Join(idsOf(order), " ") }

func (c *checker) try(ctx context.Context, order []fragments.Fragment) (*document.Trial, error) {
	name := orderKey(order)
	t := c.trials[name]
	if t != nil {
		return t, nil
	}
	content := fragments.Join(ctx, c.options.Open, order)
	defer func() { _ = content.Close() }()
	t, err := c.pool.Engine.Try(ctx, c.pool.Flow, content, fragments.Cuts(order))
	if err != nil {
		return nil, err
	}
	c.trials[name] = t
	if t.Refusal != "" || t.Doubt != "" {
		return t, t.Drop(ctx)
	}
	c.kept[name] = true
	return t, nil
}

// take returns the trial of an order that passed, or nil. The caller then owns its index.
func (c *checker) take(order []fragments.Fragment) *document.Trial {
	if c == nil || !c.kept[orderKey(order)] {
		return nil
	}
	delete(c.kept, orderKey(order))
	return c.trials[orderKey(order)]
}

// close removes the indexes that nobody has taken.
func (c *checker) close(ctx context.Context) {
	for name := range c.kept {
		// If this fails, the store's regular clean-up removes the index.
		_ = c.trials[name].Drop(ctx)
	}
}
