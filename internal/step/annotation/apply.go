package annotation

import (
	"context"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
)

// Map maps some of a unit into a stage, as the annotations say.
func (a Annotations) Map(ctx context.Context, input *pipeline.Document, work pipeline.Work, to pipeline.Stage) error {
	work.Change = func(number int64) string { return a.Change(number).String() }
	work.Skip = a.Skip
	if a.Deletes != nil {
		return input.MapDeletions(ctx, work, to, a.Deletes)
	}
	return input.Map(ctx, work, a.wrap(to))
}

func (a Annotations) wrap(to pipeline.Stage) pipeline.Stage {
	if a.SkippedTargets != nil {
		to = &targetFilter{Stage: to, skipped: a.SkippedTargets}
	}
	if a.Problems != nil {
		to = problemAdder{Stage: to, problems: a.Problems}
	}
	return to
}

// targetFilter leaves out the chunks for the targets that a transaction skips.
type targetFilter struct {
	pipeline.Stage
	skipped func(number int64) uint64
	current uint64
}

func (f *targetFilter) Transaction(number int64, key []byte, line int64, parts int) error {
	f.current = f.skipped(number)
	return f.Stage.Transaction(number, key, line, parts)
}

func (f *targetFilter) Chunk(target, section, part int, data []byte) error {
	if f.current&(1<<target) != 0 {
		return nil
	}
	return f.Stage.Chunk(target, section, part, data)
}

// problemAdder makes a transaction invalid if the job has a problem with it.
type problemAdder struct {
	pipeline.Stage
	problems func(number, line int64, key []byte) []problem.Problem
}

func (a problemAdder) Transaction(number int64, key []byte, line int64, parts int) error {
	if err := a.Stage.Transaction(number, key, line, parts); err != nil {
		return err
	}
	problems := a.problems(number, line, key)
	if problems == nil {
		return nil
	}
	return a.Invalid(problems)
}
