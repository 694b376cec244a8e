package mapping_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format/xml"
	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/recordtest"
)

func TestValues(t *testing.T) {
	for _, c := range []struct{ keys, text, want string }{
		{"as: string", " 00123 ", `" 00123 "`}, {"as: string", "", `""`}, {"as: string", "a\t\"\\é", `"a\t\"\\é"`},
		{"as: decimal", " 1.50\n", "1.50"}, {"as: decimal", "+007.5", "7.5"}, {"as: decimal", "-.5", "-0.5"}, {"as: decimal", "1e3", "1000"},
		{"as: decimal", " ", "null"}, {"as: decimal", "12345678901234567890.123456789", "12345678901234567890.123456789"},
		{"scale: 2", "2.675", "2.68"}, {"scale: 2", "-0.001", "0.00"}, {"scale: 2", "3", "3.00"},
		{"as: integer", "007", "7"}, {"as: integer", "2.00", "2"}, {"as: boolean", "1", "true"}, {"as: boolean", " No", "false"},
		{"as: decimal, default: 0", "", "0"}, {"default: 007", " ", `"007"`},
		{"as: date", "2026-03-01+01:00", `"2026-03-01"`}, {"as: date", "20260301", `"2026-03-01"`},
		{"as: date", "2026-03-01T10:00:00+01:00", `"2026-03-01T10:00:00+01:00"`},
		{"as: date, layout: DD.MM.YYYY", "01.03.2026", `"2026-03-01"`}, {"layout: dd/mm/yyyy", "01/03/2026", `"2026-03-01"`},
		{"layout: M/D/YY", "3/1/26", `"2026-03-01"`}, {`layout: "02 Jan 2006"`, "01 Mar 2026", `"2026-03-01"`},
		{`layout: "%d.%m.%Y"`, "01.03.2026", `"2026-03-01"`}, {"layout: YYYYMMDDHHmmss", "20260301134500", `"2026-03-01T13:45:00"`},
		{`layout: "yyyy-MM-dd'T'HH:mm:ssXXX"`, "2026-03-01T13:45:00Z", `"2026-03-01T13:45:00Z"`},
		{"layout: DD.MM.YYYY, default: 2026-01-01", "", `"2026-01-01"`},
	} {
		out, problems := spec{top: "map: {v: {path: a, " + c.keys + "}}"}.one(t, "<a>"+c.text+"</a>")
		assert.Empty(t, problems, c)
		assert.Equal(t, `{"v":`+c.want+"}", out, c)
	}
}

func TestProblemsNameTheirPlace(t *testing.T) {
	const fields = `map: {d: {path: d, as: date}, l: {each: l, fields: {n: {path: n, as: integer}}}, r: {path: x/y, required: true}, e: {expr: 'decimal("z") * 2'}}`
	for _, target := range []string{"format: json", "format: json, map: {d: d}", "when: 'false'"} {
		out, problems := spec{top: fields, target: target}.one(t, "<d>2026-02-30</d>\n<l><n>1</n></l>\n<l><n>1.5</n></l>")
		assert.Empty(t, out)
		assert.Equal(t, []problem.Problem{
			{Code: "value", Path: "/d", Line: 2, Message: `d: "2026-02-30" is not a date such as 2026-12-31; give the field a layout such as DD.MM.YYYY`},
			{Code: "value", Path: "/l[2]/n", Line: 4, Message: `n: "1.5" is not a whole number`},
			{Code: "missing", Path: "/x/y", Line: 2, Message: "r is required, and x/y is missing or empty"},
			{Code: "missing", Path: "/z", Line: 2, Message: "e: z is missing or empty"},
		}, problems)
	}
	_, problems := spec{top: "map: {c: a/b}", target: "map: {n: {path: c, as: decimal}}"}.one(t, "<a>\n<b>x</b></a>")
	assert.Equal(t, []problem.Problem{{Code: "value", Path: "/a/b", Line: 3, Message: `n: "x" is not a number`}}, problems)
	_, problems = spec{top: "map: {l: {each: l, fields: {n: {path: ., as: integer}}}}"}.one(t, strings.Repeat("<l>x</l>", 500))
	assert.Len(t, problems, problem.Max)
	_, problems = spec{read: `rules: [{assert: 'decimal("a") == total("b")', message: unbalanced}]`}.one(t, "<a>2.5</a><b>1</b>")
	assert.Equal(t, []problem.Problem{{Code: "rule", Path: "/", Line: 2, Message: "unbalanced"}}, problems)
}

func TestOutput(t *testing.T) {
	const (
		content = `<name>A &amp; "B"</name><l><n>1.50</n></l><l><n>-7.00</n></l><one><n>2</n></one>`
		lines   = `map: {name: name, gone: x, lines: {each: l, fields: {n: {path: n, as: decimal}}}}`
	)
	for _, c := range []struct{ top, target, want string }{
		{lines, "format: xml", `<tx><name>A &amp; "B"</name><lines><n>1.50</n></lines><lines><n>-7.00</n></lines></tx>`},
		{lines, "format: csv, rows: lines", "name,gone,n\n\"A & \"\"B\"\"\",,1.50\n\"A & \"\"B\"\"\",,-7.00"},
		{lines, `format: csv, rows: lines, map: {n: n, g: gone}, csv: {delimiter: ";", decimal: ",", header: false}`, "1,50;\n-7,00;"},
		{lines, `format: json, map: {l: lines, first: "lines[1]/n", s: {path: "lines[1]/n", as: string}, from: /all/sender}`,
			`{"l":[{"n":1.50},{"n":-7.00}],"first":1.50,"s":"1.50","from":"S"}`},
		{`map: {one: {each: one, fields: {n: n}}, none: {each: x, fields: {n: n}}, v: {expr: 'values("one/n")'}}`,
			"format: json, map: {one: one, none: none, v: v}", `{"one":[{"n":"2"}],"none":[],"v":["2"]}`},
		{"", "format: json", `{"name":"A & \"B\"","l":[{"n":"1.50"},{"n":"-7.00"}],"one":{"n":"2"}}`},
		{"", `format: json, per: document, map: {a: {const: 007}, b: {const: 1.50}, c: {const: "1"}, d: {const: true}, s: ../sender}`,
			"[\n" + `{"a":"007","b":"1.50","c":"1","d":"true","s":"S"}` + "\n]"},
		{"", `root: E, map: {v: {fields: {"#text": one/n, "@t": name}}, "@xmlns": {const: "urn:e"}, copy: {copy: one}}`,
			`<E xmlns="urn:e"><v t="A &amp; &quot;B&quot;">2</v><copy xmlns=""><n>2</n></copy></E>`},
		{`map: {"p:x": one/n, "@p:y": one/n, "@xmlns:p": {const: "urn:p"}}`, "map: {all: {copy: .}}", `<tx><all xmlns:p="urn:p" p:y="2"><p:x>2</p:x></all></tx>`},
		{"", "per: document, map: {n: one/n}", "<all>\n<tx><n>2</n></tx>\n</all>"},
		{"", "per: document, envelope: source, root: T, map: {n: one/n}", "<T><n>2</n></T>"},
		{"", `format: fixed, rows: l, map: {t: {const: D, width: 2}, n: {path: n, as: decimal, width: 7, pad: "0"}, é: {const: é, width: 2, align: right}}`,
			"D 0001.50 é\nD -007.00 é"},
		{"", `format: csv, per: document, rows: l, map: {n: n}, header: {s: /all/sender, b: {expr: batch}},
    trailer: {c: {expr: count}, r: {expr: rows}, t: {expr: 'total("/all/tx/l/n")'}}`, "S,2\nn\n1.50\n-7.00\n1,2,-5.50"},
		{"", "format: json, map: {loud: {go: shout}, none: {go: nothing}}", `{"loud":{"name":"A & \"B\""},"none":null}`},
	} {
		out, problems := spec{top: c.top, target: c.target}.one(t, content)
		assert.Empty(t, problems, c.target)
		assert.Equal(t, c.want, out, c.target)
	}
}

func TestValuesThatDoNotFit(t *testing.T) {
	for target, want := range map[string]string{
		"format: fixed, map: {v: {path: name, width: 2}}":         "has 3 characters, and the width is 2",
		"format: fixed, map: {v: {path: name, width: 9}}":         "line break",
		`map: {v: {expr: '"a\u0001"'}}`:                           "U+0001",
		"format: csv":                                             "has a list at l",
		"map: {v: {go: refuse}}":                                  "Go mapper refuse: no",
		"map: {v: {go: broken}}":                                  "not well-formed",
		"map: {v: {each: l, fields: {w: {go: shout}}}}":           "panic",
		`format: csv, map: {v: {expr: 'true ? values("l") : 1'}}`: "does not fit in one column",
	} {
		_, problems := spec{target: target}.one(t, "<name>a\nb</name><l/><l/>")
		if assert.NotEmpty(t, problems, target) {
			assert.Contains(t, problems[0].Message, want)
		}
	}
}

func TestCopiesKeepTheirNamespaces(t *testing.T) {
	const document = `<all xmlns="urn:d" xmlns:p="urn:old" xmlns:t="urn:t" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
<tx xmlns:p="urn:p"><p:a xsi:type="t:T">x<b xmlns="">y</b> z</p:a><n xsi:nil="true"/></tx></all>`
	const a = `<p:a xmlns:p="urn:p" xmlns="urn:d" xmlns:t="urn:t" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:type="t:T">x<b xmlns="">y</b> z</p:a>`
	for _, s := range []spec{
		{target: "map: {a: {copy: a}, n: n}"}, {top: "map: {a: {copy: a}}", target: "map: {a: a}"},
	} {
		out, _ := s.run(t, document)
		assert.Equal(t, xml.Declaration+"<tx>"+a+"</tx>\n", out)
	}
	out, problems := spec{read: `namespaces: {q: "urn:q"}`, target: `map: {"q:b": {go: child}, "q:c": a}`}.run(t, document)
	require.Empty(t, problems)
	tree := recordtest.Parse(t, out)
	assert.Equal(t, "urn:q", tree.Nodes[mustPath(t, "/tx/c").First(tree, record.Root)].Name.Space.Value())
}

func TestFlowMistakesNameTheirLine(t *testing.T) {
	for _, c := range []struct{ top, target, want string }{
		{"map: {a: 'x//y'}", "", "3: path"}, {"map: {a: 'p:x'}", "", "3: path"},
		{"map: {a b: x}", "format: xml", `3: "a b" cannot be a name in XML`}, {"map: {'p:a': x}", "format: xml", "3: the prefix"},
		{"map: {a: {const: x, as: integer}}", "", `3: field a: "x" is not a number`}, {"map: {a: {path: x, layout: MM.YYYY}}", "", "3: field a: layout"},
		{"map: {a: {path: x, as: date, scale: 1}}", "", "3: field a: scale"}, {"map: {a: {go: shuot}}", "", `did you mean "shout"`},
		{"map: {a: {each: x, fields: {b: b}}}", "format: csv", "3: field a is a list"}, {"map: {a: x}", "format: fixed", "3: field a needs a width"},
		{"map: {amount: x}", "map: {b: amuont}", `did you mean "amount"`}, {"map: {a: x}", "map: {b: ../y}", "5: ../y leaves the canonical"},
		{"", "format: fixed", "needs a map"}, {"", "root: 'a b'", "must be an XML name"}, {"", `when: 'value("a")'`, "must be true or false"},
		{"", "format: csv, per: document, header: {a: x}", "differs between the transactions"},
		{"lookups: {t: {file: twice.csv, key: code, value: name}}", "", "line 3 gives the key"},
		{"lookups: {t: {file: twice.csv, key: cod, value: name}}", "", `did you mean "code"`},
	} {
		_, _, err := spec{top: c.top, target: c.target}.compile()
		assert.ErrorAs(t, err, new(*flow.Error), c)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestReadsAreComposed(t *testing.T) {
	_, program, err := spec{
		top:    `map: {l: {each: l, fields: {s: ../../sender, n: {expr: 'value("n[@a=\"b\"]")'}}}}`,
		target: "per: document, format: jsonl, map: {x: l/s, r: {each: /all/r, fields: {v: v}}}, header: {h: /all/h}",
	}.compile()
	require.NoError(t, err)
	var reads []string
	for _, r := range program.Reads {
		reads = append(reads, fmt.Sprint(r.Path, r.Use, r.All, r.Batch))
	}
	assert.Equal(t, []string{
		"l 0 true false", "../sender 1 false false", "l/n[@a='b']/@a 1 true false", "l/n[@a='b'] 1 true false",
		"/all/r 0 true false", "/all/r/v 1 true false", "/all/h 1 false true", "/all/h 1 true true",
	}, reads)
}

func TestSettingsAndOperands(t *testing.T) {
	_, program, err := spec{target: `per: document, envelope: source, set: {/all/id: {expr: 'value("/all/id") + "-" + string(batch)'},
    /all/n: {expr: count}, /all/sum: {expr: 'total("a")', scale: 2}}`}.compile()
	require.NoError(t, err)
	operand, err := program.Amount(flow.Operand{Expr: flow.Code{Text: `decimal("a") * 2`}})
	require.NoError(t, err)
	tree := recordtest.Parse(t, "<all><id>M</id><tx><a>1</a></tx><tx><a>2.5</a></tx><tx/></all>")
	run := program.NewRun()
	target := program.Targets[0]
	var tally encode.Tally
	var results []string
	for _, id := range mustPath(t, "/all/tx").All(nil, tree, record.Root) {
		run.Begin(mapping.Input{Tree: tree, Transaction: id})
		require.NoError(t, run.Encode(target, func(_ int, chunk []byte) error { return tally.Add(chunk) }))
		d, found, err := run.Evaluate(operand, id)
		require.NoError(t, err)
		results = append(results, fmt.Sprint(d, found))
	}
	for i := range target.Settings {
		text, err := run.Set(target, i, mapping.Batch{Tree: tree, Variables: mapping.Variables{Batch: 2}}, &tally)
		require.NoError(t, err)
		results = append(results, string(text))
	}
	assert.Equal(t, []string{"2 true", "5.0 true", "0 false", "M-2", "3", "3.50"}, results)
}

func mapTree(t *testing.T, s spec, tree *record.Tree) (string, []problem.Problem) {
	_, program, err := s.compile()
	require.NoError(t, err)
	staged := newStage(t, program)
	for id := tree.Nodes[record.Root].First; id != record.None; id = tree.Nodes[id].Next {
		staged.add(mapping.Input{Tree: tree, Transaction: id, Variables: mapping.Variables{Number: int64(id)}})
	}
	out, err := staged.join(nil, record.Root)
	require.NoError(t, err)
	return out, staged.problems
}

func TestFlatRecords(t *testing.T) {
	row := func(cells ...string) *record.Tree {
		tree := record.New()
		tree.Open(record.Column("detail"), record.Object, 2)
		for i := 0; i < len(cells); i += 2 {
			tree.Value(record.Column(cells[i]), record.Text, []byte(cells[i+1]), 2)
		}
		tree.Close()
		return tree
	}
	const price = `map: {p: {path: "price/unit [eur]", as: decimal}}`
	out, _ := mapTree(t, spec{read: `format: csv, csv: {decimal: ","}`, top: price}, row(" Price/Unit [EUR] ", "1.234"))
	assert.Equal(t, `{"p":1234}`+"\n", out)
	out, _ = mapTree(t, spec{read: "format: csv", top: price}, row("Price/Unit [EUR]", "1.234,50"))
	assert.Equal(t, `{"p":1234.50}`+"\n", out)
	_, problems := mapTree(t, spec{read: "format: csv", top: price}, row("Price/Unit [EUR]", "1,234"))
	assert.Contains(t, problems[0].Message, "read.csv.decimal")
	out, _ = mapTree(t, spec{read: "format: csv", target: "format: xml"}, row("Unit Price", "1", "2nd", "<"))
	assert.Equal(t, xml.Declaration+"<record><Unit_Price>1</Unit_Price><_2nd>&lt;</_2nd></record>\n", out)
	const layout = "format: fixed, records: {detail: {starts: D, columns: {id: {at: [3, 3]}, amount: {at: [6, 6], scale: 2}}}}"
	out, _ = mapTree(t, spec{read: layout, target: "format: fixed"}, row("id", "7", "amount", "12.50"))
	assert.Equal(t, "D 7  001250\n", out)
}

func TestJSONKeepsItsTypesAndLists(t *testing.T) {
	tree := record.New()
	tree.Open(record.NewName("record"), record.Object, 1)
	tree.Value(record.NewName("n"), record.Number, []byte("1e5"), 1)
	tree.Value(record.NewName("gone"), record.Null, nil, 1)
	tree.Value(record.NewName("none"), record.EmptyList, nil, 1)
	tree.Flag(tree.Value(record.NewName("one"), record.Boolean, []byte("true"), 1), record.Item)
	tree.Flag(tree.Open(record.NewName("grid"), record.Array, 1), record.Item)
	tree.Flag(tree.Value(record.NewName("grid"), record.Text, []byte("\n"), 1), record.Item)
	tree.Close()
	tree.Close()
	const want = `{"n":1e5,"gone":null,"none":[],"one":[true],"grid":[["\n"]]}` + "\n"
	const each = "{n: {copy: n}, gone: gone, none: none, one: one, grid: grid}"
	for _, s := range []spec{{}, {top: "map: " + each}, {top: "map: " + each, target: "map: " + each}} {
		s.read = "format: jsonl"
		out, _ := mapTree(t, s, tree)
		assert.Equal(t, want, out)
	}
	out, _ := mapTree(t, spec{read: "format: jsonl", top: "map: {text: n, number: {path: n, as: integer}}"}, tree)
	assert.Equal(t, `{"text":"1e5","number":100000}`+"\n", out)
}

func statements(t testing.TB) (program *mapping.Program, tree *record.Tree, transactions []record.ID, expected string) {
	example := filepath.Join(testkit.Root(), "examples", "statements")
	dir := t.TempDir()
	batch := filepath.Join(dir, "batch.xml")
	records := filepath.Join(dir, "expected.jsonl")
	require.NoError(t, exec.Command(testkit.Program(t, "python3"), filepath.Join(example, "generate.py"), batch, "--expected", records).Run())
	read := func(name string) string {
		data, err := os.ReadFile(name)
		require.NoError(t, err)
		return string(data)
	}
	f, err := flow.Open(filepath.Join(example, "flow.yaml"), os.LookupEnv)
	require.NoError(t, err)
	program, err = mapping.Compile(f, nil)
	require.NoError(t, err)
	tree = recordtest.Parse(t, read(batch))
	return program, tree, mustPath(t, "/StatementBatch/Statement").All(nil, tree, record.Root), read(records)
}

func TestStatementsAreAsGeneratedAndAllocateNothing(t *testing.T) {
	program, tree, transactions, expected := statements(t)
	staged := newStage(t, program)
	for i, id := range transactions {
		staged.add(mapping.Input{Tree: tree, Transaction: id, Variables: mapping.Variables{Number: int64(i + 1)}})
	}
	out, err := staged.join(nil, record.Root)
	require.NoError(t, err)
	require.Equal(t, expected, out)
	require.Zero(t, testing.AllocsPerRun(20, func() { mapOnce(staged.run, program, tree, transactions[1]) }))
}

func mapOnce(run *mapping.Run, program *mapping.Program, tree *record.Tree, id record.ID) {
	run.Begin(mapping.Input{Tree: tree, Transaction: id})
	_ = run.Encode(program.Targets[0], func(int, []byte) error { return nil })
	run.End()
}

func BenchmarkStatement(b *testing.B) {
	program, tree, transactions, _ := statements(b)
	run := program.NewRun()
	for i := 0; b.Loop(); i++ {
		mapOnce(run, program, tree, transactions[i%len(transactions)])
	}
}

func TestReferenceFlowsCompile(t *testing.T) {
	for _, name := range testkit.ReferenceFlows(t) {
		f, err := flow.Open(name, os.LookupEnv)
		require.NoError(t, err)
		_, err = mapping.Compile(f, nil)
		assert.NoError(t, err)
	}
}
