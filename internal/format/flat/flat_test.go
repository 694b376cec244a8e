package flat_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/testkit"
)

const (
	toLines      = "\ntargets: {out: {dir: {path: out}, format: jsonl, per: document}}"
	productsMap  = "\nmap: {sku: sku, name: name, price: {path: unit_price, as: decimal}}"
	productsFlow = "read: {format: csv, key: sku}" + productsMap + toLines
	productLines = `{"sku":"007","name":"Bolt, M8","price":1234.50}` + "\n" + `{"sku":"1e5","name":"5\" Öse","price":-7}` + "\n"
)

func TestCSVAsPeopleSaveIt(t *testing.T) {
	const header, first, second = "sku,name,unit_price\n", "007,\"Bolt, M8\",1234.50\n", "1e5,5\" Öse,-7\n"
	const rows = first + second
	j := compile(t, productsFlow)
	for name, input := range map[string]string{
		"clean":               header + rows,
		"BOM, quoted header":  "\uFEFF\"sku\",\"name\",\"unit_price\"\n" + rows,
		"case and spaces":     " SKU ,Name,Unit Price \n" + rows,
		"title rows":          "Price list\nExported,2027-01-02,\n\n" + header + rows,
		"blank rows":          "\n" + header + "\n" + first + ",,\n  \n" + second + "\n\n",
		"CRLF":                strings.ReplaceAll(header+rows, "\n", "\r\n"),
		"CR":                  strings.ReplaceAll(header+rows, "\n", "\r"),
		"CR CR LF":            strings.ReplaceAll(header+rows, "\n", "\r\r\n"),
		"no last line end":    header + strings.TrimSpace(rows),
		"DOS end of file":     header + rows + "\x1A",
		"semicolons":          "sku;name;unit_price\n007;Bolt, M8;1.234,50\n1e5;5\" Öse;-7\n",
		"tabs":                "sku\tname\tunit_price\n007\tBolt, M8\t1,234.50\n1e5\t\"5\"\" Öse\"\t-7\n",
		"stated delimiter":    "sep=:\nsku:name:unit_price\n007:Bolt, M8:1234.50\n1e5:5\" Öse:-7\n",
		"spaces after commas": "sku, name, unit_price\n007, \"Bolt, M8\", 1234.50\n1e5, 5\" Öse, -7\n",
		"empty last columns":  strings.ReplaceAll(header+rows, "\n", ",,\n"),
		"rows end in a comma": header + strings.ReplaceAll(rows, "\n", ",\n"),
		"other columns":       ",unit_price,x,x,name,sku\n0,1234.50,,,\"Bolt, M8\",007\n1,-7,,,5\" Öse,1e5\n",
		"joined files":        header + first + "\uFEFF" + header + second,
	} {
		r := j.Run(input)
		assert.Empty(t, r.Problems, name)
		assert.Equal(t, productLines, r.Output(), name)
		assert.Equal(t, []string{"007", "1e5"}, r.Keys, name)
	}
	assert.Zero(t, j.Run(header).Actual)
	assert.Zero(t, j.Run(strings.TrimSpace(header)).Actual)

	for read, input := range map[string]string{
		"csv: {columns: [sku, name, unit_price]}":               rows,
		"csv: {columns: [sku, name, unit_price], header: true}": "a,b,c\n" + rows,
		"csv: {skip: 1}":                           "sku,name,unit_price,title\n" + header + rows,
		`csv: {delimiter: "¦¦", decimal: ","}`:     "sku¦¦name¦¦unit_price\n007¦¦Bolt, M8¦¦1234,50\n1e5¦¦5\" Öse¦¦-7\n",
		"encoding: windows-1252, transaction: row": header + strings.ReplaceAll(rows, "Ö", "\xD6"),
	} {
		assert.Equal(t, productLines, compile(t, "read: {format: csv, "+read+"}"+productsMap+toLines).Run(input).Output(), read)
	}
}

func TestUnmappedCSVFindsItsHeader(t *testing.T) {
	j := compile(t, "read: {format: csv}"+toLines)
	for _, above := range []string{"", "Report\n\n", "Report;;\n;;\n", "# one; two\n"} {
		assert.Equal(t, `{"id":"1","2026":"a,b","note":""}`+"\n", j.Run(above+"id;2026;note\n1;a,b;\n").Output(), above)
	}
	assert.Equal(t, `{"id":"1"}`+"\n"+`{"id":""}`+"\n", j.Run("id\n1\n\"\"\n\n").Output())
	assert.Contains(t, j.Refusal("1,Bolt,2.50\n2,Nut,1.00\n"), "read.csv.columns")
	assert.Contains(t, j.Refusal("a,b,A\n1,2,3\n"), "columns 1 and 3")
}

func TestCSVSuite(t *testing.T) {
	testkit.Slow(t)
	suite := testkit.Suite(t, "csv")
	j := compile(t, "read: {format: csv}\ntargets: {out: {dir: {path: out}, format: json, per: document}}")
	files, err := filepath.Glob(filepath.Join(suite, "csvs", "*.csv"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		input, err := os.ReadFile(file)
		require.NoError(t, err)
		want, err := os.ReadFile(filepath.Join(suite, "json", strings.TrimSuffix(filepath.Base(file), "csv")+"json"))
		require.NoError(t, err)
		assert.JSONEq(t, string(want), j.Run(string(input)).Output(), file)
	}
}

func TestOneBadRowStaysOne(t *testing.T) {
	j := compile(t, productsFlow)
	for row, want := range map[string]string{
		"b,x": "2 of the 3 fields", "b,x,y,1": "has 4 fields", "b,x,1,": "has 4 fields", `b,"x"y,1`: "after its closing quote", "b,x,abc": "not a number",
		`b,x,"1,234"`: "read.csv.decimal",
	} {
		r := j.Run("sku,name,unit_price\na,\"two\nlines\",1\n" + row + "\nc,z,3\n")
		require.Len(t, r.Problems, 1, row)
		assert.Contains(t, r.Problems[2][0].Message, want)
		assert.EqualValues(t, 4, r.Problems[2][0].Line)
		assert.Equal(t, []string{"a", "b", "c"}, r.Keys)
		assert.Equal(t, "sku,name,unit_price\n"+row+"\n", r.Reject(2))
		assert.Len(t, j.Run(r.Reject(2)).Problems, 1, "uncorrected, %s is still invalid", row)
	}
	r := j.Run("sku,name,unit_price\na,x,1,\nb,y,oops,\n")
	assert.Empty(t, j.Run(strings.Replace(r.Reject(2), "oops", "2", 1)).Problems)
}

func TestAmbiguousNumbersAreNotGuessed(t *testing.T) {
	j := compile(t, productsFlow)
	for _, input := range []string{"sku;name;unit_price\na;x;1.234\n", "sku,name,unit_price\na,x,1.234\nb,y,\"2,50\"\n"} {
		assert.Contains(t, j.Run(input).Problems[1][0].Message, "read.csv.decimal")
	}
	assert.Contains(t, j.Run("sku,name,unit_price\na,x,1.234\n").Output(), ":1.234}")
	for mark, want := range map[string]string{".": ":1.234}", ",": ":1234}"} {
		assert.Contains(t, compile(t, `read: {format: csv, csv: {decimal: "`+mark+`"}}`+productsMap+toLines).Run("sku;name;unit_price\na;x;1.234\n").Output(), want)
	}
}

func TestNumbersAndDatesAsSpreadsheetsWriteThem(t *testing.T) {
	j := compile(t, "read: {format: csv}\nmap: {n: {path: n, as: decimal}, d: {path: d, as: date}}"+toLines)
	r := j.Run("n;d\n1234.50-;2027/1/4\n(1,234.50);4 Jan 2027\n−1.234,50;04-JAN-2027\n-1 234,50;Jan 4, 2027\n-1-;2027-01-04\n1;01/02/2027\n")
	assert.Equal(t, strings.Repeat(`{"n":-1234.50,"d":"2027-01-04"}`+"\n", 4), r.Output())
	assert.Contains(t, r.Problems[5][0].Message, "not a number")
	assert.Contains(t, r.Problems[6][0].Message, "layout")
}

func TestARowOfTotalsIsNotSent(t *testing.T) {
	const input = "sku,name,unit_price\nTotal,Fuel,1\n,Grand total:,1\n"
	r := compile(t, productsFlow).Run(input)
	require.Len(t, r.Problems, 1)
	assert.Contains(t, r.Problems[2][0].Message, "read.csv.totals")
	for choice, count := range map[string]int{"skip": 1, "keep": 2} {
		r := compile(t, "read: {format: csv, csv: {totals: "+choice+"}}"+productsMap+toLines).Run(input)
		assert.Empty(t, r.Problems)
		assert.EqualValues(t, count, r.Actual)
	}
}

func TestBrokenFlatFilesAreRefused(t *testing.T) {
	const header = "sku,name,unit_price\n"
	j := compile(t, productsFlow)
	for input, want := range map[string]string{
		"":                                     "empty",
		"sku,nmae,unit_price\na,x,1\n":         `lacks; did you mean "nmae"`,
		"sku:name:unit_price\na:x:1\n":         "read.csv.delimiter",
		"007,x,1\n" + header + "t,y,2\n":       "line 1 looks like data, and stands above the header on line 2",
		"007,x,1\n":                            "read.csv.columns",
		header + "a,x,1\nb,\"y":                "line 3: field 2 opens a quote",
		header + "\"a":                         "line 2: field 1 opens a quote",
		header + "a,x,1\nb,y":                  "cut off in line 3",
		header + "a,\"x,1\nb,y,2\nc,\"z\",3\n": "the quote on line 2 takes in the 2 lines",
		header + "a,x,1\nb,\xD6,2\n":           "line 3 is not valid UTF-8: name the file's encoding in read.encoding",
		"PK\x03\x04":                           "workbook",
		header + "a,\"" + strings.Repeat("x\n", 9<<20): "limit of 16 MiB",
		strings.Repeat("c,", 20_000) + header:          "the limit is 16384",
	} {
		assert.Contains(t, j.Refusal(input), want)
	}
}

func TestQuotedLineBreaksAtPackBoundaries(t *testing.T) {
	var input, want strings.Builder
	input.WriteString("sku,name,unit_price\n")
	for i := range 60_000 {
		fmt.Fprintf(&input, "%d,\"a\n%d,b,1\n\"\"\",%d\n", i, i, i)
		fmt.Fprintf(&want, `{"sku":"%d","name":"a\n%d,b,1\n\"","price":%d}`+"\n", i, i, i)
	}
	r := compile(t, productsFlow).Run(input.String())
	require.Greater(t, len(r.Units), 4)
	same(t, want.String(), r.Output())
}

func TestRowsDoNotAllocate(t *testing.T) {
	testkit.Slow(t)
	const rows = 20_000
	for read, row := range map[string]string{
		"format: csv, csv: {columns: [sku, name, unit_price]}": `7,"a ""b""",1.50`,
		"format: jsonl": `{"sku":"7","name":"a \"b\"","unit_price":1.50,"l":[{"a":1}]}`,
		"format: fixed, records: {detail: {columns: {sku: [1, 1], name: [2, 2], unit_price: {at: [4, 3], scale: 2}}}}": "7é 150",
	} {
		j := compile(t, "read: {key: sku, expect: {totals: [{of: unit_price, equals: {expr: '30000'}}]}, "+read+"}"+productsMap+toLines)
		input := strings.Repeat(row+"\n", rows)
		assert.Less(t, testing.AllocsPerRun(1, func() {
			d, err := j.Open(input)
			require.NoError(t, err)
			summary, err := d.Summary(t.Context())
			require.NoError(t, err)
			require.Empty(t, summary.Mismatches)
			require.NoError(t, d.Map(t.Context(), pipeline.Work{Unit: pipeline.Unit{First: 1, Count: rows, Bytes: int64(len(input))}}, &discard{}))
		}), rows/5.0, read)
	}
}

func TestSpreadsheetFormulasStayText(t *testing.T) {
	r := compile(t, "read: {format: tsv}\ntargets: {out: {dir: {path: out}}}").Run("a\tb\tc\td\te\n=1+1\t@x\t-2+3\t-7.00\t+47 22 33 44 55\n")
	assert.Equal(t, "a,b,c,d,e\n'=1+1,'@x,'-2+3,-7.00,+47 22 33 44 55\n", r.Output())
}

func TestJSONLines(t *testing.T) {
	const lines = `{"id":"007","n":12345678901234567890.10,"e":1e5,"one":[1],"none":[],"gone":null,"grid":[[],[true,{"a":"\n😀"}]],"o":{}}` + "\n"
	j := compile(t, "read: {format: jsonl, key: id}"+toLines)
	assert.Equal(t, lines+lines, j.Run("\uFEFF"+lines+"\r\n"+strings.Replace(lines, "😀", `\ud83d\ude00`, 1)).Output())
	assert.Zero(t, j.Run("").Actual)
	for line, want := range map[string]string{
		`{"id":"b",}`: "a key in double quotes is expected at character 11", `{"id":"b","a":{"a":1},"a":2}`: `"a" stands twice`, `{"id":"b","s":"\ud83d"}`: "whole character",
		`{"id":"b"} {}`: "the end of the line", `{"id":"b","a":` + strings.Repeat("[", 300): "nested 200 deep",
	} {
		r := j.Run(lines + line + "\n" + lines)
		require.Len(t, r.Problems, 1)
		assert.Contains(t, r.Problems[2][0].Message, want)
		assert.Equal(t, "b", r.Keys[1])
		assert.Equal(t, line+"\n", r.Reject(2))
	}
	assert.Contains(t, j.Refusal(lines+`{"id":"b"`), "cut off in line 2")
	assert.Contains(t, j.Refusal("[\n"+lines+"]"), "not JSON Lines")
}

func TestMistakesInFlatFlows(t *testing.T) {
	const batches = "read: {format: csv, records: {batch: {starts: B, columns: [t, id]}, detail: {starts: D, in: batch, columns: [t, n]}}}"
	for text, want := range map[string]string{
		"read: {format: fixed}": "needs read.records",
		"read: {format: fixed, records: {detail: {columns: {a: 3}}}}":                 "at: [first position, width]",
		"read: {format: csv, records: {detail: {columns: {a: [1, 3]}}}}":              "set read.format to fixed",
		"read: {format: csv, records: {a: {starts: A}, b: {starts: B}}}":              "name the type of transactions",
		"read: {format: csv, records: {detail: {starts: A}, b: {starts: A}}}":         "cannot be told apart",
		"read: {format: csv, records: {detail: {in: b}, b: {starts: A, in: detail}}}": "not in it",
		"read: {csv: {delimiter: ';'}}":                                               "set read.format to csv",
		"read: {format: csv, csv: {header: false}}":                                   "needs read.csv.columns",
		"read: {format: csv, transaction: order}":                                     "read.group_by",
		"read: {format: csv, parts: {line: lines, size: 5}}":                          "read.group_by",
		"read: {format: csv, key: /sku}":                                              "without the slash",
		"read: {format: csv}\nmap: {n: {expr: 'total(\"lines/n\")'}}":                 "read.group_by",
		"read: {format: csv, group_by: id}\nmap: {n: {expr: 'total(\"n\")'}}":         "write lines/n for every row",
		"read: {format: csv, csv: {columns: [amount]}}\nmap: {n: amuont}":             `did you mean "amount"`,
		batches + "\nmap: {b: /batch/id}":                                             "write ../id",
		batches + "\nmap: {b: ../batch/id}":                                           "../COLUMN",
	} {
		f, err := flow.Load(&flow.Bundle{Name: "flow.yaml", Text: "name: test\n" + text + toLines}, noEnvironment)
		if err == nil {
			_, err = pipeline.Compile(f, nil)
		}
		assert.ErrorAs(t, err, new(*flow.Error), text)
		assert.ErrorContains(t, err, want, text)
	}
}
