package path

import (
	"slices"

	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
)

// TransactionPaths compiles read.transaction, which has a path for each kind of transaction. Without it, the root
// element is the one transaction.
func (s Syntax) TransactionPaths(read *flow.Read) ([]*Path, error) {
	if len(read.Transactions) == 0 {
		return []*Path{{Absolute: true, Steps: []Step{{Name: "*"}}}}, nil
	}
	var paths []*Path
	for _, code := range read.Transactions {
		p, err := s.Compile(code)
		if err != nil {
			return nil, err
		}
		paths = append(paths, p)
	}
	return paths, nil
}

// Merge returns steps that stand for several paths at once. They lead through the ancestors of what any of the paths
// selects, and end at what the longest select.
func Merge(paths []*Path) []Step {
	depth := 0
	for _, p := range paths {
		depth = max(depth, len(p.Steps))
	}
	merged := make([]Step, depth)
	for i := range merged {
		var steps []Step
		for _, p := range paths {
			if len(p.Steps) > min(i+1, depth-1) {
				steps = append(steps, p.Steps[i])
			}
		}
		merged[i] = mergeSteps(steps)
	}
	return merged
}

func mergeSteps(steps []Step) Step {
	merged := steps[0]
	var names []record.Symbol
	for _, step := range steps {
		if step.Space != merged.Space {
			merged.Space = record.Symbol{}
		}
		if spell(step.Predicates) != spell(merged.Predicates) {
			merged.Predicates = nil
		}
		if !slices.Contains(names, step.Local) {
			names = append(names, step.Local)
		}
	}
	if len(names) == 1 {
		return merged
	}
	merged.Name = "*"
	merged.Local = record.Symbol{}
	if !slices.Contains(names, record.Symbol{}) {
		merged.Among = names
	}
	return merged
}
