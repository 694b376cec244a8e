package xsd_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd"
	"example.com/tranche/internal/testkit"
)

var statementsSchema = filepath.Join(testkit.Root(), "examples", "statements", "statements.xsd")

func loadFile(t testing.TB, name string) *xsd.Schema {
	t.Helper()
	schema, err := xsd.Load(filepath.ToSlash(name), os.ReadFile)
	require.NoError(t, err)
	return schema
}

func generate(t testing.TB, args ...string) []byte {
	t.Helper()
	name := filepath.Join(t.TempDir(), "batch.xml")
	script := filepath.Join(filepath.Dir(statementsSchema), "generate.py")
	out, err := exec.Command(testkit.Program(t, "python3"), append([]string{script, name}, args...)...).CombinedOutput()
	require.NoError(t, err, string(out))
	data, err := os.ReadFile(name)
	require.NoError(t, err)
	return data
}

// feed passes events on until the scanner is back at depth.
func feed(s *xmlscan.Scanner, v *xsd.Validator, depth int) {
	for {
		switch s.Next() {
		case xmlscan.StartElement:
			v.Start(s)
		case xmlscan.EndElement:
			v.End(s)
			if s.Depth() == depth {
				return
			}
		default:
			return
		}
	}
}

// split validates each element of a name alone, and returns their problems and the validator of the rest.
func split(t *testing.T, schema *xsd.Schema, document []byte, name string) (each [][]problem.Problem, outer *xsd.Validator) {
	t.Helper()
	s := xmlscan.New(bytes.NewReader(document))
	outer = xsd.NewValidator(schema)
	inner := xsd.NewValidator(schema)
	for kind := s.Next(); kind != xmlscan.EOF; kind = s.Next() {
		switch {
		case kind == xmlscan.EndElement:
			outer.End(s)
		case s.Name.Local.Value() != name:
			outer.Start(s)
		default:
			inner.Reset(outer.Skip(s))
			inner.Start(s)
			feed(s, inner, s.Depth()-1)
			each = append(each, inner.Problems())
		}
	}
	require.NoError(t, s.Err())
	return each, outer
}

func TestMisspeltStatement(t *testing.T) {
	document := generate(t, "--invalid", "146")
	line := int64(bytes.Count(document[:bytes.Index(document, []byte("<StatementtYpe>"))], []byte("\n")) + 1)
	each, outer := split(t, loadFile(t, statementsSchema), document, "Statement")
	require.Len(t, each, 218)
	assert.Empty(t, outer.Problems())
	assert.Empty(t, outer.Unchecked())
	assert.Equal(t, []problem.Problem{
		{Code: "undefined", Path: "/StatementHeader/StatementtYpe", Line: line, Message: `StatementtYpe is not defined in StatementHeader; did you mean "StatementType"?`},
		{Code: "undefined", Path: "/StatementHeader/PurposecOded", Line: line, Message: `PurposecOded is not defined in StatementHeader; did you mean "PurposeCoded"?`},
		{Code: "missing", Path: "/StatementHeader/StatementType", Line: line, Message: "StatementType is missing before IssueDate"},
		{Code: "missing", Path: "/StatementHeader/PurposeCoded", Line: line, Message: "PurposeCoded is missing before IssueDate"},
	}, each[145])
	for i, problems := range each {
		assert.Equal(t, i == 145, len(problems) > 0, "statement %d", i+1)
	}
}

func TestSchemaIsSharedByGoroutines(t *testing.T) {
	schema := loadFile(t, statementsSchema)
	document := generate(t, "--invalid", "7")
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			problems, err := xsd.Check(schema, bytes.NewReader(document))
			if assert.NoError(t, err) && assert.Len(t, problems, 4) {
				assert.Equal(t, "/Statement[7]/StatementHeader/StatementtYpe", problems[0].Path)
			}
			assert.False(t, schema.NeedsWhole(schema.Globals()[0].ID()))
		})
	}
	group.Wait()
}

func validateBytes(s *xmlscan.Scanner, v *xsd.Validator, document []byte) {
	s.ResetBytes(document, xmlscan.State{})
	v.Reset(xsd.Document)
	feed(s, v, 0)
}

func assertNoAllocation(t *testing.T, schema *xsd.Schema, document []byte) {
	t.Helper()
	s := new(xmlscan.Scanner)
	v := xsd.NewValidator(schema)
	scanning := testing.AllocsPerRun(5, func() {
		for s.ResetBytes(document, xmlscan.State{}); s.Next() != xmlscan.EOF; {
		}
	})
	assert.LessOrEqual(t, testing.AllocsPerRun(5, func() { validateBytes(s, v, document) }), scanning)
	assert.Empty(t, v.Problems())
}

func TestValidContentDoesNotAllocate(t *testing.T) {
	testkit.CountsAllocations(t)
	t.Run("statements", func(t *testing.T) { assertNoAllocation(t, loadFile(t, statementsSchema), generate(t)) })
	t.Run("payments", func(t *testing.T) {
		schema, document := payments(t)
		assertNoAllocation(t, loadFile(t, schema), document)
	})
	t.Run("counted", func(t *testing.T) {
		schema := load(t, rootOf(`<xs:sequence maxOccurs="999"><xs:element name="a" maxOccurs="5"><xs:simpleType>
			<xs:union memberTypes="xs:date xs:double xs:NMTOKENS"/></xs:simpleType></xs:element></xs:sequence>`))
		assertNoAllocation(t, schema, fmt.Appendf(nil, "<r>%s</r>", bytes.Repeat([]byte("<a>1e5</a><a>x  y</a>"), 100)))
	})
}

func payments(t testing.TB) (schema string, document []byte) {
	t.Helper()
	document, err := os.ReadFile(testkit.Shared(t, "flows/payments/payments.xml"))
	require.NoError(t, err)
	return testkit.Shared(t, "flows/payments/pain.001.001.03.xsd"), document
}

func BenchmarkStatements(b *testing.B) {
	benchmark(b, loadFile(b, statementsSchema), generate(b, "--count", "5000"))
}

func BenchmarkPayments(b *testing.B) {
	schema, document := payments(b)
	benchmark(b, loadFile(b, schema), document)
}

func benchmark(b *testing.B, schema *xsd.Schema, document []byte) {
	s := new(xmlscan.Scanner)
	v := xsd.NewValidator(schema)
	b.Run("scan", func(b *testing.B) {
		b.SetBytes(int64(len(document)))
		for b.Loop() {
			for s.ResetBytes(document, xmlscan.State{}); s.Next() != xmlscan.EOF; {
			}
		}
	})
	b.Run("validate", func(b *testing.B) {
		b.SetBytes(int64(len(document)))
		for b.Loop() {
			validateBytes(s, v, document)
		}
		require.Empty(b, v.Problems())
	})
}
