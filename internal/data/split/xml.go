package split

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/table"
	"example.com/tranche/internal/flow/suggest"
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd"
)

const (
	pauseBytes     = 1 << 20
	listedProblems = 5
)

// xmlState is what a checkpoint holds for XML.
type xmlState struct {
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

// xmlIndexer feeds an indexer from a scanner.
type xmlIndexer struct {
	indexer
	xmlState
	scanner xmlscan.Scanner
	// outer validates what surrounds the transactions. shell follows a transaction around its lines, only so that
	// slices can begin inside it.
	outer, shell *xsd.Validator
}

// IndexXML writes the index of an XML document, or goes on from its last checkpoint. The schema may be nil.
// A document that cannot be read is a *problem.Refusal.
func (p *Plan) IndexXML(ctx context.Context, job Job, schema *xsd.Schema) (err error) {
	if done, err := table.Finished(ctx, job.Store, job.Folder); done || err != nil {
		return err
	}
	x := &xmlIndexer{}
	x.format = x
	x.plan = p
	x.writer, err = table.Resume(ctx, job.Store, job.Folder, &x.progress)
	if err != nil {
		return err
	}
	defer func() { _ = x.writer.Close() }() // an error that matters has come from Finish
	if err := x.restore(schema); err != nil {
		return err
	}
	input := &countingReader{Reader: job.Open(x.Scanner.Offset), offset: x.Scanner.Offset}
	x.scanner.SetBufferSize(pauseBytes)
	x.scanner.Reset(input, x.Scanner)
	for offset := x.Scanner.Offset; x.scanTo(offset + pauseBytes); {
		offset = x.scanner.TagEnd()
		x.refuseFaults()
		if err := x.pause(ctx, offset, x.save); err != nil {
			return err
		}
		job.Progress(offset, x.Transactions)
	}
	if syntax, ok := errors.AsType[*xmlscan.SyntaxError](x.scanner.Err()); ok {
		return problem.Refuse("%v", syntax)
	} else if err := x.scanner.Err(); err != nil {
		return err
	}
	x.conclude()
	job.Progress(input.offset, x.Transactions)
	return x.finish(ctx, input.offset)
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
func (x *xmlIndexer) scanTo(offset int64) bool {
	s := &x.scanner
	var t tag
	for s.TagEnd() < offset {
		kind := s.Next()
		if depth := x.Passing; depth > 0 {
			for ; s.Depth() >= depth && kind != xmlscan.EOF; kind = s.Next() {
				if x.Placements != nil && kind == xmlscan.StartElement {
					x.Placements.note(s)
				}
				if s.TagEnd() >= offset {
					return true
				}
			}
			x.Passing = 0
		}
		t.text, t.from, t.to = s.Text, s.TagStart(), s.TagEnd()
		switch kind {
		case xmlscan.StartElement:
			t.name = s.Name
			t.attrs = s.Attrs
			t.bindings = s.Bindings
			if x.Placements != nil {
				x.Placements.note(s)
			}
			x.start(&t)
			if x.outer != nil && x.Unchecked == 0 {
				x.validateStart()
			}
		case xmlscan.EndElement:
			if x.Unchecked == x.Depth {
				x.Unchecked = 0
			} else if x.outer != nil && x.Unchecked == 0 {
				x.validator().End(s)
			}
			x.end(&t)
		default:
			return false
		}
		if (x.outer == nil || x.Unchecked > 0) && !x.wantsContent() {
			x.Passing = x.Depth
		}
	}
	return true
}

func (x *xmlIndexer) validator() *xsd.Validator {
	if x.Inside {
		return x.shell
	}
	return x.outer
}

func (x *xmlIndexer) validateStart() {
	switch s := &x.scanner; {
	case x.atTransaction():
		declaration := x.outer.SkipTransaction(s)
		x.Current.Declaration = int64(declaration)
		if x.plan.partSize == 0 {
			x.Unchecked = x.Depth
			return
		}
		x.shell.Reset(declaration)
		x.shell.Start(s)
	case x.atLine():
		x.shell.Skip(s)
		x.Unchecked = x.Depth
	case !x.Inside && x.Frames[x.Depth].OnRoute:
		x.outer.StartGroup(s)
	default:
		x.validator().Start(s)
	}
}

func (x *xmlIndexer) line() int64 { return x.scanner.Line() }

func (x *xmlIndexer) blank() bool { return x.Depth > 1 && x.scanner.Blank() }

func (x *xmlIndexer) faulty() bool { return x.shell != nil && len(x.shell.Problems()) > 0 }

func (x *xmlIndexer) entry() []byte {
	if x.shell == nil {
		return nil
	}
	snapshot, err := x.shell.Snapshot()
	if err != nil && x.refusal == nil {
		x.refusal = err
	}
	return snapshot
}

func (x *xmlIndexer) refuseFaults() {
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
	x.refuse("the document does not fit the schema outside its transactions: %s", strings.Join(faults, "; "))
}

func (x *xmlIndexer) conclude() {
	x.DTD = x.scanner.State().DTD
	if x.Placements != nil {
		x.Homonyms = x.Placements.homonyms()
	}
	x.concludeCensus()
	if x.outer == nil {
		return
	}
	x.refuseFaults()
	if names := x.outer.Unchecked(); len(names) == 1 {
		x.Notes = append(x.Notes, fmt.Sprintf("the schema's constraint %s spans transactions, and was not checked across them", names[0]))
	} else if len(names) > 1 {
		x.Notes = append(x.Notes, fmt.Sprintf("%d constraints of the schema span transactions, and were not checked across them (%s); starter check checks them all",
			len(names), suggest.List(names, listedProblems)))
	}
}

// concludeCensus says whether the document has transactions that the flow would miss.
func (x *xmlIndexer) concludeCensus() {
	c := x.Census
	if c == nil { // a checkpoint of the first release has none after the first transaction
		return
	}
	// A schema vouches for the spelling of all but the root.
	if x.Transactions == 0 && (x.outer == nil || c.Reached == 0) {
		x.WrongPath = c.wrongPath()
	}
	for _, sentence := range slices.Concat(c.lookalikes(), c.unclaimedAmounts(), c.nearMisses()) {
		x.doubt("%s", sentence)
	}
	x.Names = c.names()
}

func (x *xmlIndexer) save() (saved json.RawMessage, err error) {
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
	return json.Marshal(x.xmlState)
}

func (x *xmlIndexer) restore(schema *xsd.Schema) error {
	x.begin()
	if x.Census != nil {
		x.Census.ready(x.plan)
	}
	if schema != nil {
		x.outer, x.shell = xsd.NewValidator(schema), xsd.NewValidator(schema)
	}
	if x.Format == nil {
		if x.plan.notesHomonyms {
			x.Placements = &placements{}
		}
		return nil
	}
	if err := json.Unmarshal(x.Format, &x.xmlState); err != nil || schema == nil {
		return err
	}
	return errors.Join(x.outer.Restore(x.Outer), x.shell.Restore(x.Shell))
}
