package pipeline

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow/suggest"
	"example.com/tranche/internal/format/flat/flatfile"
)

// noteUnreadColumns names the columns of a header that the flow does not read, if it reads nearly all. Such a flow is
// meant to carry whole rows, and the sender may have added a column since. One that picks a few columns gets no note.
func (d *Document) noteUnreadColumns(summary *Summary) {
	layout := d.index.Layout
	if layout == nil || len(layout.Columns) == 0 || d.pipeline.readsWholeRows() {
		return
	}
	named := d.pipeline.namedColumns()
	var unread []string
	read := 0
	for i, name := range layout.Columns {
		if named[record.Column(cmp.Or(layout.Aliases[i], name)).Local] {
			read++
		} else if name != "" {
			unread = append(unread, fmt.Sprintf("%.40q", name))
		}
	}
	const readForEachUnread = 3
	allButOne := len(unread) == 1 && read > 1
	if allButOne || len(unread) > 0 && read >= readForEachUnread*len(unread) {
		summary.Notes = append(summary.Notes, "the header has columns that the flow does not read, so their values are in no message: "+
			suggest.List(unread, listedPaths))
	}
}

// namedColumns returns the last names of all the flow's paths.
func (p *Pipeline) namedColumns() map[record.Symbol]bool {
	named := map[record.Symbol]bool{}
	for _, steps := range append(slices.Clone(p.named), p.flat.GroupBy) {
		if len(steps) > 0 {
			named[steps[len(steps)-1].Local] = true
		}
	}
	return named
}

// readsWholeRows reports whether the flow takes the columns of transactions without naming them.
func (p *Pipeline) readsWholeRows() bool {
	return slices.ContainsFunc(p.program.Reads, func(r mapping.Read) bool {
		return slices.ContainsFunc(p.kinds, func(kind *path.Path) bool {
			steps, _ := resolve(kind.Steps, r.Path)
			_, within := p.flat.Descend(flatfile.None, steps)
			return len(within) == 0 && r.Use != mapping.Presence || len(within) > 0 && within[0].Name == "*"
		})
	})
}
