package mapping_test

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/beevik/etree"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
	_ "example.com/tranche/internal/format/json"
	"example.com/tranche/internal/format/xml"
	"example.com/tranche/internal/testkit/recordtest"
)

var mappers = map[string]mapping.GoMapper{
	"shout": func(source *etree.Element) (*etree.Element, error) {
		result := etree.NewElement("any")
		result.CreateElement("name").SetText(strings.ToUpper(source.SelectElement("name").Text()))
		return result, nil
	},
	"child":   func(source *etree.Element) (*etree.Element, error) { return source.ChildElements()[0], nil },
	"nothing": func(*etree.Element) (*etree.Element, error) { return nil, nil },
	"refuse":  func(*etree.Element) (*etree.Element, error) { return nil, errors.New("no") },
	"broken":  func(*etree.Element) (*etree.Element, error) { return etree.NewElement("a b"), nil },
}

var files = map[string][]byte{
	"countries.csv": []byte("\ufeffCode; Name\r\nNO;Norway\r\n;\r\n\"DE\";\"Germany; West\"\r\n"),
	"twice.csv":     []byte("code,name\nNO,a\nNO,b\n"),
}

// spec is a flow with one target, in flow style. Its transactions are /all/tx.
type spec struct{ read, top, target string }

func (s spec) compile() (*flow.Flow, *mapping.Program, error) {
	read := s.read
	if !strings.Contains(read, "format:") {
		read = "transaction: /all/tx, " + read
	}
	text := "name: test\nread: {" + strings.TrimSuffix(read, ", ") + "}\n" + s.top + "\ntargets:\n  out: {dir: {path: out}, " + cmp.Or(s.target, "format: jsonl") + "}\n"
	f, err := flow.Load(&flow.Bundle{Name: "flow.yaml", Text: text, Files: files}, func(string) (string, bool) { return "", false })
	if err != nil {
		return nil, nil, err
	}
	program, err := mapping.Compile(f, mappers)
	return f, program, err
}

func mustPath(t testing.TB, text string) *path.Path {
	p, err := path.Syntax{}.Parse(text)
	require.NoError(t, err)
	return p
}

// stage keeps the chunks and problems of a flow's first target.
type stage struct {
	t        testing.TB
	program  *mapping.Program
	run      *mapping.Run
	chunks   []encode.Chunk
	problems []problem.Problem
}

func newStage(t testing.TB, program *mapping.Program) *stage {
	return &stage{t: t, program: program, run: program.NewRun()}
}

func (s *stage) begin(in mapping.Input) {
	for level := range s.program.GroupReads { // the root element, or the document
		s.run.Groups[level] = mapping.Group{Tree: in.Tree, Node: record.ID(level)}
	}
	s.run.Begin(in)
}

func (s *stage) add(in mapping.Input) {
	s.begin(in)
	s.run.CheckRules()
	if target := s.program.Targets[0]; s.run.Wants(target) {
		require.NoError(s.t, s.run.Encode(target, func(section int, data []byte) error {
			s.chunks = append(s.chunks, encode.Chunk{Number: in.Number, Section: section, Part: in.Part, Data: bytes.Clone(data)})
			return nil
		}))
	}
	s.problems = append(s.problems, s.run.End()...)
}

func (s *stage) join(tree *record.Tree, transaction record.ID) (string, error) {
	slices.SortStableFunc(s.chunks, func(a, b encode.Chunk) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), a.Section-b.Section, a.Part-b.Part)
	})
	var out strings.Builder
	batch := mapping.Batch{Tree: tree, Transaction: transaction, Variables: mapping.Variables{Document: "doc", Batch: 2}}
	err := s.run.Join(&out, s.program.Targets[0], batch, func(yield func(encode.Chunk, error) bool) {
		for _, p := range s.chunks {
			if !yield(p, nil) {
				return
			}
		}
	})
	return out.String(), err
}

// run maps every transaction of an XML document, in parts if the flow says so, and joins them as one message.
func (s spec) run(t testing.TB, document string) (string, []problem.Problem) {
	t.Helper()
	f, program, err := s.compile()
	require.NoError(t, err)
	staged := newStage(t, program)
	tree := recordtest.Parse(t, document)
	transactions := mustPath(t, "/all/tx")
	for i, id := range transactions.All(nil, tree, record.Root) {
		in := mapping.Input{Tree: tree, Transaction: id, Variables: mapping.Variables{Document: "doc", Key: []byte("k"), Number: int64(i + 1), Part: 1, Change: "insert"}}
		if f.Read.Parts == nil {
			staged.add(in)
			continue
		}
		for _, total := range program.LineTotals {
			var sum decimal.Decimal
			for _, match := range total.Path.All(nil, tree, id) {
				d, _ := tree.Decimal(match)
				sum = sum.Add(d)
			}
			in.LineTotals = append(in.LineTotals, sum)
		}
		lines := mustPath(t, f.Read.Parts.Line.Text).All(nil, tree, id)
		size := f.Read.Parts.Size
		in.FilledLists = mapping.FilledLists{}
		var parts []mapping.Input
		for in.Parts = max((len(lines)+size-1)/size, 1); in.Part <= in.Parts; in.Part++ {
			from := (in.Part - 1) * size
			in.Tree = recordtest.Without(tree, slices.Concat(lines[:from], lines[min(from+size, len(lines)):]))
			in.Transaction = transactions.All(nil, in.Tree, record.Root)[i]
			parts = append(parts, in)
			staged.begin(in)
			staged.run.NoteFilledLists(in.FilledLists)
		}
		for _, part := range parts {
			staged.add(part)
		}
	}
	out, err := staged.join(tree, transactions.First(tree, record.Root))
	require.NoError(t, err)
	return out, staged.problems
}

// one maps a single transaction with the given content.
func (s spec) one(t testing.TB, content string) (string, []problem.Problem) {
	t.Helper()
	out, problems := s.run(t, "<all><sender>S</sender>\n<tx>"+content+"</tx></all>")
	return strings.TrimSuffix(strings.TrimPrefix(out, xml.Declaration), "\n"), problems
}
