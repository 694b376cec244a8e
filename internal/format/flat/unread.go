package flat

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow/suggest"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/format/flat/flatfile"
)

const listedColumns = 10

// Notes names the columns of a header that the flow does not read, if it reads nearly all. Such a flow is
// meant to carry whole rows, and the sender may have added a column since. One that picks a few columns gets no note.
func (d *document) Notes() []string {
	layout := d.layout
	if len(layout.Columns) == 0 || d.flow.readsWholeRows() {
		return nil
	}
	named := d.flow.namedColumns()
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
		return []string{"the header has columns that the flow does not read, so their values are in no message: " + suggest.List(unread, listedColumns)}
	}
	return nil
}

// namedColumns returns the last names of all the flow's paths.
func (c *compiled) namedColumns() map[record.Symbol]bool {
	named := map[record.Symbol]bool{}
	for _, steps := range append(slices.Clone(c.usage.Named), c.file.GroupBy) {
		if len(steps) > 0 {
			named[steps[len(steps)-1].Local] = true
		}
	}
	return named
}

// readsWholeRows reports whether the flow takes the columns of transactions without naming them.
func (c *compiled) readsWholeRows() bool {
	return slices.ContainsFunc(c.usage.Reads, func(r format.Read) bool {
		return !r.InGroup && slices.ContainsFunc(c.usage.Kinds, func(kind *path.Path) bool {
			steps, _ := r.Path.From(kind.Steps)
			_, within := c.file.Descend(flatfile.None, steps)
			return len(within) == 0 && r.Content || len(within) > 0 && within[0].Name == "*"
		})
	})
}
