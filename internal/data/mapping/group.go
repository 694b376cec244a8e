package mapping

import (
	"slices"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
)

// A path that reaches a transaction's siblings, or searches a header or trailer, gives the same for a whole group. Running
// it on each transaction's tree would take quadratic time, so it is run once for each group, on a tree of its own.

// Group is a group that encloses the transaction, with what Program.GroupReads names of it.
type Group struct {
	Tree *record.Tree
	Node record.ID
	// Offset tells it from the other groups that Tree holds in turn.
	Offset int64
}

// sharedByGroup returns the level of the group that a path goes up to, if it is to be run once for that group.
func (s scope) sharedByGroup(p *path.Path, use access) (level int, shared bool) {
	if use != firstValue && use != allValues && use != summed {
		return 0, false
	}
	if use == firstValue && !s.within(p) && !slices.ContainsFunc(p.Steps, func(step path.Step) bool { return step.Predicates != nil }) {
		return 0, false // only its first match is in the transaction's tree
	}
	if s.flow.Records.AddsDeletes { // a deletion is in no group
		return 0, false
	}
	return s.groupOf(p)
}

// groupOf returns the level of the group that a path goes up to, if it gives the same for all of that group.
func (s scope) groupOf(p *path.Path) (level int, shared bool) {
	depth := len(s.transaction)
	isRoot := s.traits.HasRoot && depth == 1
	if isRoot || s.inCanonical || s.batch || s.treeOnly || p.Guards != nil {
		return 0, false
	}
	_, reachesLines := s.reach(p)
	if reachesLines {
		return 0, false
	}
	if p.Absolute {
		return 0, true
	}
	if s.at.Absolute || p.Up <= len(s.at.Steps) {
		return 0, false
	}
	level = depth - s.compose(p).Up
	return level, level >= 0
}

func (s scope) readOnGroup(r *reader, level int, use access) (err error) {
	reads := s.GroupReads[level]
	s.reads = &reads
	r.inside, err = s.visit(r.path, r.code, use)
	s.GroupReads[level] = reads
	s.memos++
	r.path = &path.Path{Steps: r.path.Steps}
	r.onGroup = true
	r.level = level
	r.memo = s.memos
	return err
}
