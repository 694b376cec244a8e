package split

import (
	"cmp"
	"context"
	"slices"

	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/table"
)

// View is a projection as seen from one place in a document, as a tree: the enclosing groups, and in them what the
// projection keeps. Each node's Where is its offset. A view is cheap to move forwards, and is not safe for concurrent use.
type View struct {
	Tree *record.Tree
	// Groups are the enclosing groups, by level.
	Groups []Group
	// Replayer is nil unless the format has Records.
	Replayer Replayer

	index      *Index
	projection *Projection
	decoder    decoder
	levels     [][]event  // of Groups
	events     []event    // all levels, in document order
	merged     [2][]event // room for events, used in turn
	built      int        // events before mark
	mark       record.Mark
	after      int // the first event after the transaction
	open       []record.Ancestor
}

// event is a row of a channel.
type event struct {
	key int64
	row table.Fields
}

// NewView returns a view of a projection of the index's plan.
func (ix *Index) NewView(pr *Projection) *View {
	v := &View{
		Tree: record.New(), index: ix, projection: pr,
		decoder: decoder{spaces: ix.Spaces}, levels: make([][]event, ix.plan.depth+1),
	}
	v.Tree.KeyOf = ix.keysIn(v.Tree)
	if ix.NewReplayer != nil {
		v.Replayer = ix.NewReplayer()
		v.Tree.Notation = v.Replayer.Notation()
	}
	return v
}

// Whole returns all that a projection keeps at the level of the document. It takes less memory than a view, and its
// nodes have no lines.
func (ix *Index) Whole(ctx context.Context, pr *Projection) (*record.Tree, error) {
	v := ix.NewView(pr)
	if v.Replayer != nil || pr.channels[0] < 0 {
		_, err := v.Show(ctx, 0, 0)
		return v.Tree, err
	}
	c := ix.tables.Seek(ix.plan.channelTable(pr.channels[0]), 0)
	for c.Next(ctx) {
		v.replay([]event{{c.Key, c.Data}}, 0)
	}
	return v.Tree, c.Err()
}

// Enter readies the tree for a transaction, which the caller then builds in it before calling Leave. It may be repeated.
func (v *View) Enter(ctx context.Context, t *Transaction) error {
	if err := v.move(ctx, t.Depth-1, t.Offset, nil); err != nil {
		return err
	}
	if v.built < 0 || v.built > 0 && v.events[v.built-1].key >= t.Offset {
		v.Tree.Reset()
		v.mark = v.Tree.Mark()
		v.built = 0
	}
	v.Tree.Truncate(v.mark)
	before := v.find(v.built, t.Offset)
	if before > v.built {
		v.replay(v.events[v.built:before], t.Depth-1)
		v.built = before
		v.mark = v.Tree.Mark()
	}
	v.after = v.find(v.built, t.End)
	return nil
}

// Leave adds what follows the transaction.
func (v *View) Leave() { v.replay(v.events[v.after:], 0) }

// Show builds the tree for the group of a level that holds offset, and returns that group's node.
func (v *View) Show(ctx context.Context, level int, offset int64) (record.ID, error) {
	return v.show(ctx, level, offset, nil)
}

// ShowTransaction builds the tree with only what the projection keeps of a transaction, and returns its node.
// Unless the projection keeps something at the level of transactions, that is record.None.
func (v *View) ShowTransaction(ctx context.Context, t *Transaction) (record.ID, error) {
	return v.show(ctx, t.Depth, t.Offset, &Group{Lead: t.Lead, Offset: t.Offset, End: t.End, First: t.Number, Count: 1})
}

func (v *View) show(ctx context.Context, level int, offset int64, transaction *Group) (record.ID, error) {
	if err := v.move(ctx, level, offset, transaction); err != nil {
		return record.None, err
	}
	if v.built != len(v.events) || v.built == 0 {
		v.Tree.Reset()
		v.Tree.ReserveNodes(len(v.events) / 2)
		v.replay(v.events, 0)
		v.built = len(v.events)
		v.mark = v.Tree.Mark()
	}
	if level == 0 {
		return record.Root, nil
	}
	nodes := v.Tree.Nodes[1:]
	where := v.Groups[level].Offset
	if i, found := slices.BinarySearchFunc(nodes, where, func(n record.Node, where int64) int { return cmp.Compare(n.Where, where) }); found {
		return record.ID(i + 1), nil
	}
	return record.None, nil
}

// find returns the first event from an index on whose key is at least key.
func (v *View) find(from int, key int64) int {
	if from == len(v.events) || v.events[from].key >= key {
		return from
	}
	i, _ := slices.BinarySearchFunc(v.events[from:], key, func(e event, key int64) int { return cmp.Compare(e.key, key) })
	return from + i
}

// move loads the groups that hold offset, down to a level.
func (v *View) move(ctx context.Context, level int, offset int64, transaction *Group) error {
	held := min(len(v.Groups), level+1)
	for held > 0 && (offset < v.Groups[held-1].Offset || offset >= v.Groups[held-1].End) {
		held--
	}
	if held == level+1 && held == len(v.Groups) {
		return nil
	}
	v.Groups = v.Groups[:held]
	v.built = -1
	v.open = v.open[:0]
	for l := held; l <= level; l++ {
		var g Group
		channel := v.projection.channels[l]
		if l == level && transaction != nil {
			g = *transaction
			channel = v.projection.channels[v.index.plan.depth]
		} else {
			group, found, err := v.index.Group(ctx, l, offset)
			if !found {
				return cmp.Or(err, errLacking)
			}
			g = group
		}
		if err := v.load(ctx, l, channel, g); err != nil {
			v.Groups = v.Groups[:0]
			return err
		}
		v.Groups = append(v.Groups, g)
	}
	v.events = v.levels[0]
	for l := 1; l <= level; l++ {
		into := &v.merged[l%2]
		*into = merge((*into)[:0], v.events, v.levels[l])
		v.events = *into
	}
	return nil
}

var groupEnd = table.Fields{endRow}

func (v *View) load(ctx context.Context, level, channel int, g Group) (err error) {
	events := v.levels[level][:0]
	if channel >= 0 {
		c := v.index.tables.Seek(v.index.plan.channelTable(channel), g.Offset)
		for c.Next(ctx) && c.Key < g.End {
			events = append(events, event{c.Key, c.Data})
		}
		err = c.Err()
	}
	if len(events) == 0 && g.tag != nil {
		events = append(events, event{g.Offset, g.tag})
		if v.Replayer == nil {
			events = append(events, event{g.End - 1, groupEnd})
		}
	}
	v.levels[level] = events
	return err
}

// merge appends two sorted lists to out. Of two events with one key, which are the same tag, it takes a's.
func merge(out, a, b []event) []event {
	out = slices.Grow(out, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if a[0].key == b[0].key {
			out = append(out, a[0])
			a = a[1:]
			b = b[1:]
		} else if a[0].key < b[0].key {
			out = append(out, a[0])
			a = a[1:]
		} else {
			out = append(out, b[0])
			b = b[1:]
		}
	}
	return append(append(out, a...), b...)
}

// replay adds events to the tree, after which the group of a level is the innermost open element.
func (v *View) replay(events []event, level int) {
	if v.Replayer != nil {
		v.replayRecords(events, level)
		return
	}
	for _, e := range events {
		switch e.row[0] {
		case startRow:
			t := v.decoder.start(e.row)
			v.Tree.Start(t.name, t.attrs, e.key)
			v.Tree.Declare(t.bindings)
		case endRow:
			v.Tree.Close()
		default:
			v.Tree.Text(e.row[1:])
		}
	}
}

// LineOf returns the line of the element in the view that starts at an offset, or 0.
func (v *View) LineOf(offset int64) int64 {
	i := v.find(0, offset)
	if i < len(v.events) && v.events[i].key == offset {
		return v.decoder.start(v.events[i].row).line
	}
	return 0
}

// Tags returns where the tags of a kept element are. The end tag of <a/> is empty.
func (v *View) Tags(element record.ID) (start, end Range) {
	i := v.find(0, v.Tree.Nodes[element].Where)
	start = Range{v.events[i].key, v.events[i].key + v.decoder.start(v.events[i].row).size}
	for depth := 1; depth > 0; {
		i++
		switch v.events[i].row[0] {
		case startRow:
			depth++
		case endRow:
			depth--
		}
	}
	size := v.events[i].row[1:]
	end.To = v.events[i].key + 1
	end.From = end.To - size.Int()
	return start, end
}

// Ancestors returns the elements that enclose a transaction, outermost first. They are valid until the view moves.
func (v *View) Ancestors(ctx context.Context, t *Transaction) ([]record.Ancestor, error) {
	if err := v.move(ctx, t.Depth-1, t.Offset, nil); err != nil {
		return nil, err
	}
	for _, g := range v.Groups[len(v.open)+1:] {
		tag := v.decoder.start(g.tag)
		v.open = slices.Grow(v.open, 1)[:len(v.open)+1]
		e := &v.open[len(v.open)-1]
		e.Name = tag.name.Raw
		e.Line = tag.line
		e.Bindings = append(e.Bindings[:0], tag.bindings...)
	}
	return v.open, nil
}
