package propose

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format/flat/flatfile"
	jsonformat "example.com/tranche/internal/format/json"
)

var errNoRecords = errors.New("the sample has no records; give one with a few")

// flat holds the settings with which a flat sample is read.
type flat struct {
	format string
	// csv and records are the lines under those keys of read.
	csv, records []string
	// kinds has the record types of transactions, if the file has types.
	kinds []string
	// header has the column names by which the reader is to find the header.
	header []string
	// findings say what was set, and what the user must check.
	findings []Finding
	// decimalMark is the decimal mark, if the sample shows it.
	decimalMark string
}

// with returns a copy with one more key under read.csv. If why is given, it becomes a comment and a finding.
func (f flat) with(setting, why string) *flat {
	f.csv = slices.Clone(f.csv)
	if why != "" {
		f.csv = append(f.csv, "# "+why)
		f.findings = append(slices.Clone(f.findings), Finding{Topic: "Setting", Choice: "read.csv." + setting + " (" + why + ")"})
	}
	f.csv = append(f.csv, setting)
	return &f
}

func (f *flat) toDo(what string) {
	f.findings = append(f.findings, Finding{Topic: "To do", Choice: what})
}

func (f *flat) write(w *writer) {
	w.line(1, "format: "+f.format)
	for _, finding := range f.findings {
		if finding.Topic == "To do" {
			w.comment(1, finding.Choice)
		}
	}
	w.block(1, "csv:", f.csv)
	w.block(1, "records:", f.records)
	if len(f.kinds) > 1 {
		w.list(1, "transaction", f.kinds)
	}
}

func (p *plan) planFlat(head []byte) error {
	if err := p.describeFlat(head); err != nil {
		return err
	}
	if err := p.profileFlat(); err != nil {
		return err
	}
	p.lines = p.transaction.mainList()
	p.chooseKind(false)
	if p.Kind == Parts && p.lines == nil && len(p.kinds) > 1 {
		return errors.New("the sample has several kinds of transaction, and no lines to cut into parts")
	}
	if p.Kind == Parts && p.lines == nil {
		runs := slices.DeleteFunc(p.transaction.ownValues(), func(v *kind) bool {
			return v.repeatsApart || v.filled != p.transaction.count || v.changes == v.filled || !p.reaches(p.transaction, v)
		})
		if len(runs) == 0 {
			return errors.New("the sample shows no lines to cut into parts: no list in a record, and no column that consecutive rows share")
		}
		p.groupBy = runs[max(slices.IndexFunc(runs, func(v *kind) bool { return v.changes > 1 }), 0)]
	}
	if p.flat.decimalMark != "" {
		p.flat = p.flat.with("decimal: "+scalar(p.flat.decimalMark), "")
	}
	return nil
}

// describeFlat sets the format and all that reading it needs.
func (p *plan) describeFlat(head []byte) error {
	isJSON, err := isJSONLines(head)
	if err != nil {
		return err
	}
	if isJSON {
		return p.describeJSONLines()
	}
	// With its columns named, the reader does not look for a header, which may not be there.
	var layout *flatfile.Layout
	err = p.scan(&flat{format: flatfile.CSV, csv: []string{"columns: [first]"}}, func(_ *flatfile.Format, _ *flatfile.Scanner, l *flatfile.Layout) error {
		layout = l
		return nil
	})
	if err != nil {
		return err
	}
	text := newOpening(head, layout)
	if len(text.filled) == 0 {
		return fmt.Errorf("the sample has no record in its first %d lines; give one that begins with a few", openingLines)
	}
	length := cmp.Or(p.Length, text.recordLength())
	if length > 0 || text.isFixed() {
		return p.describeFixed(text, length)
	}
	return p.describeDelimited(text)
}

// decimalMark returns the sample's decimal mark, or "" to leave its amounts as text. It goes by the amounts that can be
// read in only one way. Without any, 1,500 stays text, and so does 1.500 unless the reader would take its point for the
// mark anyway.
func decimalMark(columns []*kind, notation decimal.Notation) string {
	some := func(test func(*kind) bool) bool { return slices.ContainsFunc(columns, test) }
	point := some(func(v *kind) bool { return v.point.isAmount() && v.comma.notNumbers })
	comma := some(func(v *kind) bool { return v.comma.isAmount() && v.point.notNumbers })
	switch {
	case point && comma:
		return "" // one of the two is no amount, so all stay text
	case comma:
		return ","
	case point || notation.Mark() == decimal.Unstated && some(func(v *kind) bool { return v.point.isAmount() }):
		return "."
	}
	return ""
}

// scan opens the sample with the real reader and some settings, and passes that to use. Every column is read.
func (p *plan) scan(f *flat, use func(*flatfile.Format, *flatfile.Scanner, *flatfile.Layout) error) error {
	var w writer
	w.line(0, "name: sample\ntargets: {out: {dir: out, format: json}}\nread:")
	f.write(&w)
	parsed, err := flow.Load(&flow.Bundle{Name: "the proposed flow", Text: w.String()}, noEnvironment)
	if err != nil {
		return err
	}
	format, err := flatfile.New(&parsed.Read)
	if err != nil {
		return err
	}
	format.WantAll()
	for _, name := range f.header {
		steps := []path.Step{{Local: format.Types[format.Detail].Name.Local}, {Name: name, Local: record.Column(name).Local}}
		if err := format.Want(steps); err != nil {
			return fmt.Errorf("reading the column %.40q: %w", name, err)
		}
	}
	return p.read(func(text io.Reader) error {
		scanner, layout, err := format.Begin(text)
		if err != nil {
			return err
		}
		return use(format, scanner, layout)
	})
}

func noEnvironment(string) (string, bool) { return "", false }

func columnName(i int) string { return "column" + strconv.Itoa(i+1) }

func numberedColumns(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = columnName(i)
	}
	return names
}

// sequence returns a YAML list on one line.
func sequence(items []string) string {
	spelt := make([]string, len(items))
	for i, item := range items {
		spelt[i] = scalar(item)
	}
	return "[" + strings.Join(spelt, ", ") + "]"
}

// profileFlat profiles each record inside the one that it belongs to.
func (p *plan) profileFlat() error {
	profile := newProfile()
	p.top = &profile.top
	var malformed string
	err := p.scan(p.flat, func(format *flatfile.Format, s *flatfile.Scanner, l *flatfile.Layout) error {
		if p.format() != jsonformat.LinesName {
			profile.point = decimal.Point
		}
		tree := record.New()
		var open []int
		for s.Next() {
			tree.Reset()
			id := s.Open(tree, s.Type, s.Line)
			tree.Close()
			if s.IsFiller() && format.Trailer != flatfile.None && slices.Contains(open, format.Trailer) {
				continue
			}
			parent := format.Types[s.Type].Parent
			depth := slices.Index(open, parent) + 1
			if s.Fault.Code != "" && malformed == "" {
				malformed = fmt.Sprintf("line %d: %s", s.Line, s.Fault.Message)
			}
			if s.Fault.Code != "" || depth == 0 && parent != flatfile.None {
				continue
			}
			for ; len(open) > depth; open = open[:len(open)-1] {
				profile.end(nil, 0)
			}
			k := profile.startTree(tree, id)
			if k == nil {
				return fmt.Errorf("line %d: the records have more than %d different columns or keys in all", s.Line, maxKinds)
			}
			k.largest = max(k.largest, int64(len(s.Raw)))
			k.mayRepeat = slices.ContainsFunc(open, func(t int) bool { return format.Types[t].Transaction })
			open = append(open, s.Type)
			if format.Types[s.Type].Transaction && k.count == 1 {
				p.kinds = append(p.kinds, k)
				p.transaction = p.kinds[0]
			}
		}
		if p.transaction != nil && p.format() != jsonformat.LinesName {
			p.flat.decimalMark = decimalMark(slices.Collect(p.top.below(never)), l.Notation)
		}
		return s.Err()
	})
	switch {
	case err != nil:
		return err
	case p.transaction == nil && malformed != "":
		return fmt.Errorf("no record of the sample can be read as %s: %s", p.flat.format, malformed)
	case p.transaction == nil:
		return errNoRecords
	}
	return nil
}

// startTree profiles a node with all that is in it, and leaves it open.
func (p *profile) startTree(tree *record.Tree, id record.ID) *kind {
	node := &tree.Nodes[id]
	k := p.start(node.Name, false)
	if k == nil {
		return nil
	}
	k.repeats = k.repeats || node.Flags&record.Item != 0
	k.json.note(node)
	for child := node.First; child != record.None; child = tree.Nodes[child].Next {
		n := &tree.Nodes[child]
		if n.Kind == record.EmptyList && n.Flags&record.Item == 0 {
			p.noteEmptyList(n)
			continue
		}
		p.startTree(tree, child)
		if n.First == record.None {
			p.end(tree.String(child), 0)
		} else {
			p.end(nil, 0)
		}
	}
	return k
}
