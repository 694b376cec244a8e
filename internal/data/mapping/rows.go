package mapping

import (
	"fmt"
	"slices"
	"strings"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
)

// A target with rows writes a record for each item of a list. A list without items gets one row all the same, as if it
// had one empty item, so that what stands around the list is not lost.

// FilledLists tells which of a transaction's lists of lines have an item in any of its parts. One part cannot know that.
type FilledLists map[listPlace]bool

// listPlace numbers the lists of lines that a target's rows meet. They are outside the lines, so every part has the same.
type listPlace struct{ target, number int }

// NeedsFilledLists reports whether a transaction in several parts needs Input.FilledLists.
func (p *Program) NeedsFilledLists() bool {
	return slices.ContainsFunc(p.Targets, func(t *Target) bool { return t.mayLackRows })
}

// levelsOf cuts a list of rows such as Entry/Detail into one for each step, so that an Entry without a Detail gets its row
// even if another has some. A * stays with the step after it, as it also matches what could never hold an item.
func levelsOf(list *field) []*field {
	p := list.reader.path
	if list.fields == nil || p.Absolute || p.Up > 0 || len(p.Steps) < 2 {
		return []*field{list}
	}
	var levels []*field
	from := 0
	reachedLines := false
	for i, step := range p.Steps {
		if step.Name == "*" && i < len(p.Steps)-1 {
			continue
		}
		level := &reader{code: list.reader.code, path: &path.Path{Steps: p.Steps[from : i+1]}, inside: list.reader.inside}
		if list.reader.spread && !reachedLines {
			level.spread = i >= len(p.Steps)-1-list.reader.inside.depth
			reachedLines = level.spread
		}
		levels = append(levels, &field{reader: level})
		from = i + 1
	}
	levels[0].whole = list
	levels[0].reader.fromRecord = list.reader.fromRecord
	levels[0].reader.path.Guards = p.Guards
	return levels
}

// rowsMayLackItems reports whether a transaction that has lines can still have a list of rows with none of them.
func (t *Target) rowsMayLackItems(p *Program) bool {
	level := slices.IndexFunc(t.rows, func(f *field) bool { return f.reader.spread })
	if level < 0 {
		return false
	}
	rows := t.rows[0].reader
	source := rows.path
	if rows.inside.inCanonical {
		source = p.sourceOf(source.Steps)
	}
	return level > 0 || source == nil || source.String() != p.line.String() || p.traits.TypedValues // which may be null
}

// NoteFilledLists adds the lists that have items in the part that the run has begun.
func (r *Run) NoteFilledLists(filled FilledLists) {
	for _, t := range r.program.Targets {
		if !t.mayLackRows {
			continue
		}
		r.perPart = t.Format.PerPart
		r.lists = 0
		context := r.transaction()
		if t.readsCanonical {
			context = r.canonicalRecord()
		}
		r.noteLists(t, 0, context, filled)
	}
}

// noteLists meets the lists of lines in the same order as writeRows.
func (r *Run) noteLists(t *Target, level int, context node, filled FilledLists) {
	if level == len(t.rows) {
		return
	}
	rows := t.rows[level].reader
	tree, matches := r.all(rows, context)
	defer r.pop(matches)
	if rows.spread {
		r.lists++
		if hasItem(tree, matches) {
			filled[listPlace{t.index, r.lists}] = true
		}
	} else if !hasItem(tree, matches) {
		r.noteLists(t, level+1, r.emptyItem(rows, context), filled)
	}
	for _, id := range matches {
		item := (node{tree, id})
		if tree.Nodes[id].Kind != record.Null && !item.inLine() {
			r.noteLists(t, level+1, item, filled)
		}
	}
}

func hasItem(tree *record.Tree, matches []record.ID) bool {
	return slices.ContainsFunc(matches, func(id record.ID) bool { return tree.Nodes[id].Kind != record.Null })
}

// writeRows writes a record for each match of the target's rows, or just one. r.rows holds the context at each level.
func (r *Run) writeRows(t *Target, e encode.Encoder, inLine bool) {
	level := len(r.rows) - 1
	if level == len(t.rows) {
		if inLine || r.in.Part == 1 || r.perPart {
			r.tally.Rows++
		}
		r.writeRecord(t, e)
		return
	}
	f := t.rows[level]
	context := r.rows[level]
	tree, matches := r.all(f.reader, context)
	r.requireSome(f, context, matches)
	if f.whole != nil && f.whole.Required {
		_, items := r.all(f.whole.reader, context)
		r.requireSome(f.whole, context, items)
		r.pop(items)
	}
	r.beginItems(f.reader)
	spansParts := f.reader.spread && !inLine && r.in.Parts > 1
	if spansParts {
		r.lists++
	}
	switch {
	case hasItem(tree, matches):
	case !spansParts:
		r.writeEmptyRow(t, e, level, inLine)
	case r.in.Part == 1 && t.mayLackRows && !r.in.FilledLists[listPlace{t.index, r.lists}]:
		r.writer.BeginLine() // the other parts do not have this row
		r.writeEmptyRow(t, e, level, true)
		r.writer.EndLine()
	}
	for _, id := range matches {
		row := (node{tree, id})
		if tree.Nodes[id].Kind != record.Null {
			line := r.beginItem(f.reader, row)
			r.rows = append(r.rows[:level+1], row)
			r.writeRows(t, e, inLine || line)
			r.endItem(f.reader, line)
		}
	}
	r.pop(matches)
}

// writeEmptyRow writes the row of a list without items. Without a map it would have nothing of the transaction.
func (r *Run) writeEmptyRow(t *Target, e encode.Encoder, level int, inLine bool) {
	rows := t.rows[level].reader
	context := r.rows[level]
	if t.fields == nil {
		r.report(fault{code: codeMissing, at: context, message: fmt.Sprintf("%s has no items, so target %s would get an empty row; "+
			"leave such transactions out with when, or give the target a map that reads ../ for them", rows.code.Text, t.spec.Key)})
		return
	}
	known := len(r.problems)
	r.rows = append(r.rows[:level+1], r.emptyItem(rows, context))
	r.writeRows(t, e, inLine)
	const advice = " has no items, and gets one row all the same; give the field a default, or leave such transactions out with when)"
	for i := known; i < len(r.problems); i++ {
		p := &r.problems[i]
		if p.Code == codeMissing && !strings.HasSuffix(p.Message, advice) {
			p.Message += " (the list " + rows.code.Text + advice
		}
	}
}

// emptyItem returns an item with nothing in it, from which .. leads as from a real one.
func (r *Run) emptyItem(rows *reader, context node) node {
	n := r.start(rows, context)
	steps := rows.path.Steps
	missing := steps
	for kept := len(steps) - 1; kept >= 0; kept-- {
		above := path.Path{Absolute: rows.path.Absolute, Up: rows.path.Up, Steps: steps[:kept]}
		id := above.First(n.tree, n.id)
		if id != record.None {
			n.id = id
			missing = steps[kept:]
			break
		}
	}
	for _, step := range missing {
		n.id = n.tree.Detached(n.id, r.dataField(step.Name).Name, record.Null)
	}
	return n
}
