package flat

import (
	"slices"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/envelope"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/format/flat/flatfile"
	"example.com/tranche/internal/store"
)

// document is an indexed flat file.
type document struct {
	flow   *compiled
	index  *split.Index
	input  store.Object
	layout *flatfile.Layout
}

func (c *compiled) Open(index *split.Index, input store.Object) (format.Document, error) {
	layout, err := readLayout(index.Layout)
	if err != nil {
		return nil, err
	}
	index.NewReplayer = func() split.Replayer {
		return &replayer{file: c.file, layout: layout, parser: c.file.NewParser(layout)}
	}
	return &document{flow: c, index: index, input: input, layout: layout}, nil
}

func (d *document) BeginReject(w *envelope.Writer) { overwrite(w, d.layout.HeaderPadding()) }

func (d *document) Accepts(v *split.View, node record.ID, text []byte) bool {
	_, fits := rewrite(v, node, text, nil)
	return fits
}

// Replace leaves a value as it is if the new one does not fit.
func (d *document) Replace(w *envelope.Writer, v *split.View, node record.ID, text []byte) error {
	edit, fits := rewrite(v, node, text, nil)
	if !fits {
		return nil
	}
	if v.Replayer.(*replayer).parser.RewritesWholeLines() {
		// Another value of the same line may have been replaced already, and must stay so.
		earlier, found := w.Withdraw(split.Range{From: edit.From, To: edit.To})
		if found {
			edit.Text = earlier
			both, fits := rewrite(v, node, text, earlier)
			if fits {
				edit.Text = both.Text
			}
		}
	}
	overwrite(w, edit)
	return nil
}

func overwrite(w *envelope.Writer, edit flatfile.Edit) {
	w.Overwrite(split.Range{From: edit.From, To: edit.To}, edit.Text)
}

// rewrite returns the edit of the file that gives a column of a view another text. It reports false if that does not fit.
// It starts from raw, or from the file's own record if that is nil.
func rewrite(v *split.View, node record.ID, text, raw []byte) (flatfile.Edit, bool) {
	nodes := v.Tree.Nodes
	offset := nodes[node].Where
	var within []path.Step
	for ; nodes[node].Parent != record.Root && nodes[nodes[node].Parent].Where == offset; node = nodes[node].Parent {
		within = slices.Insert(within, 0, path.Step{Name: nodes[node].Name.Raw, Local: nodes[node].Local})
	}
	if within == nil {
		return flatfile.Edit{}, false
	}
	parser := v.Replayer.(*replayer).parser
	if raw == nil {
		raw = v.Record(offset)
	}
	parser.Parse(raw, true)
	edit, fits := parser.Rewrite(within, text)
	edit.From += offset
	edit.To += offset
	return edit, fits
}

// replayer parses the records that the index keeps for a view.
type replayer struct {
	file   *flatfile.Format
	layout *flatfile.Layout
	parser *flatfile.Parser
}

func (r *replayer) Replay(v *split.View, raw []byte, offset, size int64) {
	r.parser.Parse(raw, true)
	recordType := r.parser.Type
	// The first row of a group is kept twice: with an empty tag for the transaction, and again as its first line.
	if r.file.Lines != flatfile.None && recordType == r.file.Detail && size > 0 {
		recordType = r.file.Lines
	}
	v.CloseTo(r.file.Types[recordType].Level - 1)
	r.parser.Open(v.Tree, recordType, offset)
}

func (r *replayer) Notation() decimal.Notation {
	if r.parser.MixedSigns {
		return r.layout.Notation &^ decimal.WithCurrency
	}
	return r.layout.Notation
}
