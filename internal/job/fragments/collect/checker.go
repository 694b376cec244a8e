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
	pool       *Pool
	options    fragments.Options
	candidates map[string]*candidate // by order
	kept       map[string]bool       // the candidates whose index is in the store
}

func (p *Pool) newChecker() *checker {
	options, _ := fragments.OptionsFor(p.Flow.Flow, p.Flow.Pipeline) // Opening the flow has checked them.
	c := &checker{pool: p, options: options, candidates: map[string]*candidate{}, kept: map[string]bool{}}
	c.options.Open = p.folder().open
	c.options.Accept = func(ctx context.Context, order []fragments.Fragment) (bool, string, error) {
		t, err := c.try(ctx, order)
		if err != nil {
			return false, "", err
		}
		reason := cmp.Or(t.refusal, t.doubt)
		return reason == "", reason, nil
	}
	return c
}

func orderKey(order []fragments.Fragment) string { return strings.Join(idsOf(order), " ") }

func (c *checker) try(ctx context.Context, order []fragments.Fragment) (*candidate, error) {
	name := orderKey(order)
	t := c.candidates[name]
	if t != nil {
		return t, nil
	}
	content := fragments.Join(ctx, c.options.Open, order)
	defer func() { _ = content.Close() }()
	t, err := readCandidate(ctx, c.pool.Engine.Store, c.pool.Flow, content, fragments.Cuts(order))
	if err != nil {
		return nil, err
	}
	c.candidates[name] = t
	if t.refusal != "" || t.doubt != "" {
		return t, t.drop(ctx)
	}
	c.kept[name] = true
	return t, nil
}

// take returns the folder with the index of an order that passed, or "". The caller then owns it.
func (c *checker) take(order []fragments.Fragment) document.Payloads {
	if c == nil || !c.kept[orderKey(order)] {
		return ""
	}
	delete(c.kept, orderKey(order))
	return c.candidates[orderKey(order)].payloads
}

// close removes the indexes that nobody has taken.
func (c *checker) close(ctx context.Context) {
	for name := range c.kept {
		// If this fails, the store's regular clean-up removes the index.
		_ = c.candidates[name].drop(ctx)
	}
}
