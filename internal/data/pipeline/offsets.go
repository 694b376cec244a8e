package pipeline

import (
	"context"
	"errors"
	"sort"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/split"
)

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
			m.reader.Open(d.format, t.End)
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
