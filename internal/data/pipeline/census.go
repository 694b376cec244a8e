package pipeline

import (
	"slices"

	"example.com/tranche/internal/data/path"
)

// compileIgnore tells the index what is meant to be passed over. Such a name also counts as one that the flow knows of,
// so it is never taken for the right spelling of another.
func (p *Pipeline) compileIgnore() error {
	for _, code := range p.flow.Read.Ignore {
		ignored, err := p.syntax.Compile(code)
		if err != nil {
			return err
		}
		if ignored.String() != ignored.Bare().String() {
			return code.At.Errorf("read.ignore names all elements of a path, so %s cannot have a condition in brackets", code.Text)
		}
		// read.transaction may leave out the first slash, and so may a path that is written beside it.
		if p.traits.HasRoot && !ignored.Absolute && ignored.Up == 0 && len(ignored.Steps) > 1 && ignored.Steps[0].Local == p.route[0].Local {
			ignored = &path.Path{Absolute: true, Steps: ignored.Steps}
		}
		if p.traits.HasRoot {
			if err := p.checkInTransaction(ignored, code.At); err != nil {
				return err
			}
		}
		for _, kind := range p.kinds {
			steps, ok := ignored.From(kind.Steps)
			if !ok {
				continue
			}
			if p.traits.HasRoot && slices.ContainsFunc(p.kinds, func(k *path.Path) bool { return k.Bare().String() == spell(steps...) }) {
				return code.At.Errorf("%s is in both read.transaction and read.ignore; keep one", code.Text)
			}
			p.plan.Ignore(steps)
			p.named = append(p.named, steps)
		}
	}
	return nil
}

// compileCensus has the index look for every name that the flow reads, if it lists names at all.
func (p *Pipeline) compileCensus() error {
	if !p.traits.ListsNames {
		return nil
	}
	p.named = append(p.named, p.program.SourceRoutes()...)
	for _, steps := range p.named {
		p.plan.Seek(steps)
	}
	return nil
}
