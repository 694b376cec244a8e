package split

import (
	"slices"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/format/flat/flatfile"
)

func (v *View) replayRecords(events []event, level int) {
	f := v.index.plan.flat
	for _, e := range events {
		t := v.decoder.start(e.row)
		v.records.Parse(t.attrs[0].Value, true)
		as := v.records.Type
		if f.Lines != flatfile.None && as == f.Detail && t.size > 0 {
			as = f.Lines
		}
		v.closeTo(f.Types[as].Level - 1)
		v.records.Open(v.Tree, as, e.key)
	}
	v.closeTo(level)
}

// Notation is how a flat file's numbers are read, before a transaction is added to the view.
func (v *View) Notation() decimal.Notation {
	if v.records.MixedSigns {
		return v.index.Layout.Notation &^ decimal.WithCurrency
	}
	return v.index.Layout.Notation
}

// closeTo closes the open records below a level.
func (v *View) closeTo(level int) {
	for id := v.Tree.Current(); id != record.Root; id = v.Tree.Nodes[id].Parent {
		level--
	}
	for ; level < 0; level++ {
		v.Tree.Close()
	}
}

// Rewrite returns the edit of a flat file that gives a column of the view another text. It reports false if that does not fit.
func (v *View) Rewrite(node record.ID, text []byte) (flatfile.Edit, bool) {
	nodes := v.Tree.Nodes
	offset := nodes[node].Where
	var within []path.Step
	for ; nodes[node].Parent != record.Root && nodes[nodes[node].Parent].Where == offset; node = nodes[node].Parent {
		within = slices.Insert(within, 0, path.Step{Name: nodes[node].Name.Raw, Local: nodes[node].Local})
	}
	if within == nil {
		return flatfile.Edit{}, false
	}
	v.records.Parse(v.decoder.start(v.events[v.find(0, offset)].row).attrs[0].Value, true)
	e, ok := v.records.Rewrite(within, text)
	e.From = offset + e.From
	e.To = offset + e.To
	return e, ok
}
