package xml

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/flow/suggest"
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd"
)

const listedProblems = 5

// checkpoint is what a checkpoint of the index holds for XML.
type checkpoint struct {
	Scanner xmlscan.State `json:"scanner"`
	// Passing is the depth of the element whose content is being passed over, or 0.
	Passing int `json:"passing"`
	// Unchecked is the depth of the transaction or line that no validator is looking into, or 0.
	Unchecked int             `json:"unchecked"`
	Outer     json.RawMessage `json:"outer,omitempty"`
	Shell     json.RawMessage `json:"shell,omitempty"`
	// Placements is nil unless homonyms have been noted from the start.
	Placements *placements `json:"placements,omitempty"`
}

// feeder feeds an indexer from a scanner.
type feeder struct {
	checkpoint
	flow    *Compiled
	index   *split.Indexer
	scanner xmlscan.Scanner
	// outer validates what surrounds the transactions. shell follows a transaction around its lines, only so that
	// slices can begin inside it.
	outer, shell *xsd.Validator

	takings xmlscan.Notes[taking]
	values  []split.Value
}

// NewFeeder returns what feeds one document to the index.
func (c *Compiled) NewFeeder() split.Feeder { return &feeder{flow: c} }

func (x *feeder) Feed(ctx context.Context, index *split.Indexer, saved json.RawMessage, open func(int64) io.Reader) (int64, error) {
	x.index = index
	if err := x.restore(saved); err != nil {
		return 0, fmt.Errorf("reading the checkpoint of the index: %w", err)
	}
	input := &countingReader{Reader: open(x.Scanner.Offset), offset: x.Scanner.Offset}
	x.scanner.SetBufferSize(split.PauseBytes)
	x.scanner.Reset(input, x.Scanner)
	for offset := x.Scanner.Offset; x.scanTo(offset + split.PauseBytes); {
		offset = x.scanner.TagEnd()
		x.refuseFaults()
		if err := index.Pause(ctx, offset); err != nil {
			return 0, err
		}
	}
	if syntax, ok := errors.AsType[*xmlscan.SyntaxError](x.scanner.Err()); ok {
		return 0, refusalOf(syntax)
	}
	if err := x.scanner.Err(); err != nil {
		return 0, err
	}
	return input.offset, x.conclude()
}

func (x *feeder) restore(saved json.RawMessage) error {
	schema := x.flow.schema
	if schema != nil {
		x.outer = xsd.NewValidator(schema)
		x.shell = xsd.NewValidator(schema)
	}
	if saved == nil {
		if x.flow.usage.Converts {
			x.Placements = &placements{}
		}
		return nil
	}
	if err := json.Unmarshal(saved, &x.checkpoint); err != nil {
		return err
	}
	if schema == nil {
		return nil
	}
	return errors.Join(x.outer.Restore(x.Outer), x.shell.Restore(x.Shell))
}

type countingReader struct {
	io.Reader
	offset int64
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.offset += int64(n)
	return n, err
}

// scanTo reads tags until one ends at or after offset, and reports whether the document goes on.
func (x *feeder) scanTo(offset int64) bool {
	s := &x.scanner
	index := x.index
	var t split.Tag
	for s.TagEnd() < offset {
		var kind xmlscan.Kind
		if x.Passing == 0 {
			kind = s.Next()
		} else {
			kind = x.passOver(offset)
			if kind != xmlscan.EOF && s.Depth() >= x.Passing {
				return true
			}
			x.Passing = 0
		}
		t.Text = s.Text
		t.From = s.TagStart()
		t.To = s.TagEnd()
		switch kind {
		case xmlscan.StartElement:
			t.Name = s.Name
			t.Attrs = s.Attrs
			t.Bindings = s.Bindings
			if x.Placements != nil {
				x.Placements.note(s)
			}
			index.Start(&t)
			if x.outer != nil && x.Unchecked == 0 {
				x.validateStart()
			}
			if index.WantsOnlyValues() && x.passTransaction(offset) {
				t = split.Tag{From: s.TagStart(), To: s.TagEnd()}
				x.end(&t)
			}
		case xmlscan.EndElement:
			x.end(&t)
		default:
			return false
		}
		if (x.outer == nil || x.Unchecked > 0) && !index.WantsContent() {
			x.Passing = index.Depth
		}
	}
	return true
}

func (x *feeder) end(t *split.Tag) {
	if x.Unchecked == x.index.Depth {
		x.Unchecked = 0
	} else if x.outer != nil && x.Unchecked == 0 {
		x.validator().End(&x.scanner)
	}
	x.index.End(t)
}

// passOver reads tags until the element that is being passed over ends, or a tag ends at or after offset. It returns the
// kind of the last.
func (x *feeder) passOver(offset int64) xmlscan.Kind {
	s := &x.scanner
	kind := xmlscan.StartElement
	for {
		var matches []xmlscan.Match
		if kind == xmlscan.StartElement {
			matches = s.MatchForm(offset)
		}
		if matches != nil {
			x.pass(matches)
			kind = xmlscan.EndElement
		} else {
			kind = s.Next()
			if x.Placements != nil && kind == xmlscan.StartElement {
				x.Placements.note(s)
			}
		}
		if kind == xmlscan.EOF || s.Depth() < x.Passing || s.TagEnd() >= offset {
			return kind
		}
	}
}

func (x *feeder) validator() *xsd.Validator {
	if x.index.Inside {
		return x.shell
	}
	return x.outer
}

func (x *feeder) validateStart() {
	s := &x.scanner
	switch {
	case x.index.AtTransaction():
		declaration := x.outer.SkipTransaction(s)
		x.index.SetDeclaration(int64(declaration))
		if !x.index.CutsParts() {
			x.Unchecked = x.index.Depth
			return
		}
		x.shell.Reset(declaration)
		x.shell.Start(s)
	case x.index.AtLine():
		x.shell.Skip(s)
		x.Unchecked = x.index.Depth
	case x.index.AtGroup():
		x.outer.StartGroup(s)
	default:
		x.validator().Start(s)
	}
}

func (x *feeder) Line() int64 { return x.scanner.Line() }

func (x *feeder) Blank() bool { return x.index.Depth > 1 && x.scanner.Blank() }

func (x *feeder) Faulty() bool { return x.shell != nil && len(x.shell.Problems()) > 0 }

func (x *feeder) Entry() []byte {
	if x.shell == nil {
		return nil
	}
	snapshot, err := x.shell.Snapshot()
	if err != nil {
		x.index.Fail(err)
	}
	return snapshot
}

func (x *feeder) refuseFaults() {
	if x.outer == nil || len(x.outer.Problems()) == 0 {
		return
	}
	problems := x.outer.Problems()
	var faults []string
	for _, p := range problems[:min(len(problems), listedProblems)] {
		faults = append(faults, fmt.Sprintf("line %d, %s: %s", p.Line, p.Path, p.Message))
	}
	if len(problems) > listedProblems {
		faults = append(faults, "and more")
	}
	x.index.Refuse("the document does not fit the schema outside its transactions: %s", strings.Join(faults, "; "))
}

func (x *feeder) conclude() error {
	dtd := x.scanner.State().DTD
	if dtd != nil {
		prolog, err := json.Marshal(dtd)
		if err != nil {
			return fmt.Errorf("saving the DOCTYPE in the index: %w", err)
		}
		x.index.Prolog = prolog
	}
	if x.Placements != nil {
		x.index.Homonyms = x.Placements.homonyms()
	}
	x.index.CheckNames(x.outer != nil)
	if x.outer != nil {
		x.refuseFaults()
		x.noteUncheckedConstraints()
	}
	return nil
}

func (x *feeder) noteUncheckedConstraints() {
	names := x.outer.Unchecked()
	if len(names) == 1 {
		x.index.Notes = append(x.index.Notes, fmt.Sprintf("the schema's constraint %s spans transactions, and was not checked across them", names[0]))
	} else if len(names) > 1 {
		x.index.Notes = append(x.index.Notes, fmt.Sprintf("%d constraints of the schema span transactions, and were not checked across them (%s); starter check checks them all",
			len(names), suggest.List(names, listedProblems)))
	}
}

func (x *feeder) Save() (saved json.RawMessage, err error) {
	x.Scanner = x.scanner.State()
	if x.outer != nil {
		x.Outer, err = x.outer.Snapshot()
		if err != nil {
			return nil, err
		}
		x.Shell, err = x.shell.Snapshot()
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(x.checkpoint)
}

// refusalOf keeps names out of the gist, since in broken XML any text can be taken for one.
func refusalOf(syntax *xmlscan.SyntaxError) error {
	fault := "the XML is not well-formed, or is past a limit"
	if syntax.CutOff {
		fault = "the XML is cut off"
	}
	return &problem.Refusal{Reason: syntax.Error(), Gist: fmt.Sprintf("line %d, column %d: %s", syntax.Line, syntax.Column, fault)}
}
