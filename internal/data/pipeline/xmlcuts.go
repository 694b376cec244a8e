package pipeline

import (
	"context"
	"errors"
	"sort"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/job/fragments"
)

// compileAscending checks the hint that orders the pieces of a cut document.
func (p *Pipeline) compileAscending() (err error) {
	settings := p.flow.Fragments()
	if settings == nil || !settings.Ascending.Given() {
		return nil
	}
	p.ascending, err = p.compileInTransaction(settings.Ascending)
	if err != nil {
		return err
	}
	if whole := p.transactionPath().Join(p.ascending); p.ascending.Absolute || len(whole.Steps) <= p.depth() || whole.String() != whole.Bare().String() {
		return settings.Ascending.At.Errorf("source.fragments.ascending must go down from the transaction, as in Header/ID, " +
			"and neither it nor read.transaction may have a condition in brackets")
	}
	return nil
}

func (p *Pipeline) transactionPath() *path.Path { return &path.Path{Absolute: true, Steps: p.spine} }

// Ordering returns what the flow knows of its documents that tells which piece can follow which.
func (p *Pipeline) Ordering() fragments.Options {
	read := &p.flow.Read
	settings := p.flow.Fragments()
	options := fragments.Options{
		Encoding: read.Encoding, Transaction: p.transactionPath(), Ascending: p.ascending,
		// A count for each group does not miss a whole group.
		Counted: read.Expect.Count != nil && !read.Expect.In.Given(),
		Arrival: settings != nil && settings.Ambiguous == "arrival",
	}
	if x, ok := p.format.(*xmlFormat); ok {
		options.Schema = x.schema
	}
	return options
}

// ProblemAtCuts validates only the transactions that one of these ascending offsets lies inside, and returns the
// first problem, or nil.
func (d *Document) ProblemAtCuts(ctx context.Context, cuts []int64) (*problem.Problem, error) {
	m := &mapper{session: d.session()}
	defer m.release()
	var t split.Transaction
	for _, cut := range cuts {
		if cut < t.End {
			continue
		}
		var err error
		before := sort.Search(int(d.index.Transactions), func(i int) bool {
			other, failure := d.index.Transaction(ctx, int64(i)+1)
			err = errors.Join(err, failure)
			return other.Offset >= cut
		})
		if err == nil && before > 0 {
			t, err = d.index.Transaction(ctx, int64(before))
		}
		if err == nil && cut < t.End {
			m.reader.open(d, t.End)
			_, err = m.validate(ctx, &t)
		}
		if err != nil {
			return nil, err
		}
		if len(m.problems) > 0 {
			return &m.problems[0], nil
		}
	}
	return nil, nil
}
