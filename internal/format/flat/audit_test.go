package flat_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/testkit"
)

// flat compiles a flow without a map from the keys of read.
func flat(t testing.TB, read string) *job { return compile(t, "read: {"+read+"}"+toLines) }

const (
	payments  = "Ref,Text,Amount\nA1,Rent,-750.00\nA2,Pay,2100.50\nA3,Fee,-4.20\n"
	statement = "Date,Text,Debit,Credit,Balance\n"
	movements = "2027-01-02,Rent,750.00,,250.00\n2027-01-03,Pay,,2100.50,2350.50\n2027-01-04,Fee,4.20,,2346.30\n"
)

func TestSummariesHoldTheDocument(t *testing.T) {
	for _, c := range []struct {
		input   string
		line    int
		setting string
		rows    int
	}{
		{payments + "Totaal,,1346.30\n", 5, `summaries: {Ref: Totaal}`, 3},
		{payments + "合計,すべて,1346.30\n", 5, "footer: 1", 3},
		{payments + ",,1346.30\n", 5, `summaries: {Ref: ""}`, 3},
		{payments + ",Saldo,99.00\n", 5, "footer: 1", 3},
		{payments + "\nA4,Together,1346.30\n", 6, "footer: 1", 3},
		{payments + "Balance on 31.1.2027,,99.00\n", 5, `summaries: {Ref: "balance on*"}`, 3},
		{payments + "\nSaldo,EUR,99.00\n", 6, "footer: 1", 3},
		{payments + "Printed by the bank,,\n", 5, "footer: 1", 3},
		{payments + "Zwischensumme,,1346.30\nA4,Tax,7.00\nA5,Tax,8.00\n", 5, "summaries: {Ref: [Zwischensumme]}", 5},
		{"Ref,Text,Amount\nOpening balance,,100.00\nA1,Rent,-7.00\n", 2, "summaries: {Ref: Opening*}", 1},
		{"Ref,Text,Amount\nSavings,,\nStart,,100.00\nA1,Rent,-7.00\n", 3, "summaries: {Ref: [Savings, Start]}", 1},
		{"Ref,Text,Amount\nA1,Rent,-7.00\nClosing balance,,100.00\n", 3, "footer: 1", 1},
		{"Date,Amount\n2027-01-01,5.00\n2027-01-02,6.00\nSaldo,111.00\n", 4, "footer: 1", 2},
		{"Name,Paid\nAnn,10.00\nBob,25.00\nTotaal,35.00\n", 4, "footer: 1", 2},
		{"Name,Paid\nAnn,10.00\nBob,20.00\n\nTotaal,30.00\n", 5, "footer: 1", 2},
		{"Ref,Amount\nA1,1.00\nA2,2.00\nSaldo,103.00\n", 4, "summaries: {Ref: Saldo}", 2},
		{"Name,City,Paid\nAnn,Oslo,5\nBob,Rome,6\nYhteensä,,11\n", 4, "footer: 1", 2},
		{"Area,Item,Paid\nEast,Bolt,10\nEast,Nut,25\nEast,All,35\nWest,Bolt,7\nWest,Nut,9\nWest,All,16\n", 4, "summaries: {Item: All}", 4},
		{statement + "2027-01-01,Brought forward,,,1000.00\n" + movements, 2, "summaries: {Text: Brought forward}", 3},
		{statement + movements + "2027-01-31,Carried forward,,,2346.30\n", 5, "footer: 1", 3},
		{"Date,Ref,Text,Amount\n2027-01-01,,Start,9.00\n2027-01-02,77,Rent,1.10\n2027-01-03,78,Fee,2.70\n2027-01-31,,End,5.20\n", 2, `summaries: {Ref: ""}`, 2},
	} {
		assert.Contains(t, flat(t, "format: csv").WhyHeld(c.input), fmt.Sprintf("line %d looks like a summary", c.line), c.input)
		assert.EqualValues(t, c.rows, flat(t, "format: csv, csv: {"+c.setting+"}").Complete(c.input).Actual, c.input)
		assert.Greater(t, flat(t, "format: csv, csv: {totals: keep}").Complete(c.input).Actual, int64(c.rows), c.input)
	}
	assert.Contains(t, flat(t, "format: csv, csv: {totals: skip}").WhyHeld(payments+"Totaal,,1346.30\n"), `read.csv.summaries: {"Ref": "Totaal"}`)

	const fixed = "format: fixed, records: {detail: {columns: {id: [1, 6], name: [7, 4], amount: {at: [11, 4], scale: 2}}}}"
	const report = "000001Ann 0150\n000002Bob 0275\nSUMMA     0425\n"
	assert.Contains(t, flat(t, fixed).WhyHeld(report), "line 3 looks like a summary")
	assert.EqualValues(t, 2, flat(t, fixed+", csv: {summaries: {id: Summa}}").Complete(report).Actual)

	const lines = `{"id":1,"amount":5}` + "\n" + `{"id":2,"amount":7}` + "\n" + `{"count":2,"amount":12}` + "\n"
	assert.Contains(t, flat(t, "format: jsonl").WhyHeld(lines), "line 3 looks like a summary")
	assert.EqualValues(t, 2, flat(t, "format: jsonl, csv: {footer: 1}").Complete(lines).Actual)
}

func TestOrdinaryTablesAreNotHeld(t *testing.T) {
	j := flat(t, "format: csv")
	for _, input := range []string{
		statement + movements,
		payments + "A4,,7.00\n",
		payments + "A4,Waived,\n",
		payments + "\nA4,Rent,1.00\n\nA5,,2.00\n",
		"Ref,Text,Amount\nA1,x,1.00\nA2,y,2.00\nA3,,3.00\n",
		"Ref,Text,Amount\nA1,x,10.00\nA2,y,20.00\nA3,z,30.00\nA4,x,60.00\n",
		"Date,Text,Amount,Balance\nPending,Shop,5.00,\n2027-01-03,Fee,1.00,9.00\n2027-01-02,Pay,2.00,10.00\n",
		"Date,Text,Amount,Balance\nPending,Shop,5.00,\nPending,Taxi,8.00,\n2027-01-03,Fee,1.00,9.00\n",
		"Order,Email,Total,Item,Price\n#1001,a@b.c,12.00,Bolt,5.00\n#1001,,,Nut,7.00\n#1002,d@e.f,9.00,Bolt,4.00\n#1002,,,Nut,5.00\n",
		"Name,Phone,Note\nAnn,555 1234,likes tea\nBob,,\n",
		"Name,Paid\nAnn,10.00\nBob,20.00\nCy,30.00\n",
		"Name,City\nAnn,Oslo\nBob,Rome\nCy,\n",
		"email,phone,first,second\na@b.c,x,email,phone\n",
		"Name\nAnn\nBob\n\"Cy\nJunior\"\n",
		"Ref,Address,Amount\nA1,\"12 High St, Flat 2\nLeeds, UK\",1.00\nA2,\"Flat 2,High St\nLeeds,UK\",2.00\n",
		"Name,Address,Country\nAnn,\"1 High St, Flat B\nLeeds, West Yorkshire\",UK\n",
		"Id;Note\n1;\"a, b\nc, d\ne, f\"\n2;\"a, b\nc, d\"\n",
		"Id,Note\n1,\"bring:\nbolts,nuts\"\n2,x\n",
		"Ref,Text,Amount\nA1,x,1.00\nA2,y,2.00\nA3,z,3.50\nA4,x,4.25",
	} {
		j.Complete(input)
	}
	flat(t, "format: jsonl").Complete(`{"id":1,"a":1,"b":2}` + "\n" + `{"id":2,"a":2,"b":3}` + "\n" + `{"id":3,"a":3}` + "\n")
}

// Among very many rows, rare blanks and sums that meet by chance are certain.
func TestALargeExportIsNotHeld(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	sometimes := func(chance int, value string) string {
		if random.IntN(chance) == 0 {
			return ""
		}
		return value
	}
	var input strings.Builder
	input.WriteString("Id,Date,Text,Units,Amount,Fee\n")
	for i := range 60_000 {
		fmt.Fprintf(&input, "T%d,%s,%s,%d,%d.00,%s\n%s", i, sometimes(20_000, "2027-01-02"), sometimes(5000, "Shop"),
			1+random.IntN(3), 10*(random.IntN(11)-5), sometimes(2, "0.50"), strings.Repeat("\n", random.IntN(4)/3))
	}
	flat(t, "format: csv").Complete(input.String())
}

func TestFooter(t *testing.T) {
	const footer = "\n\"For your records only.\n***END***"
	for _, lines := range []int{2, 3} {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			input := strings.ReplaceAll(payments+footer+"\n\n", "\n", end)
			assert.EqualValues(t, 3, flat(t, fmt.Sprintf("format: csv, csv: {footer: %d}", lines)).Complete(input).Actual)
		}
	}
	assert.Contains(t, flat(t, "format: csv").Refusal(payments+"***END***"), "read.csv.footer")
	assert.Contains(t, flat(t, "format: csv, csv: {footer: 1}").WhyHeld(payments), "line 4 looks like a transaction")
	assert.Contains(t, flat(t, "format: csv, csv: {footer: 1}").WhyHeld("Ref,Amount\nA1,5.00\n"), "line 2 looks like a transaction")
	assert.Contains(t, flat(t, "format: csv, csv: {footer: 9}").Refusal(payments), "does not end with the 9 lines")

	j := flat(t, "format: csv, csv: {footer: 2}, records: {trailer: {starts: END, columns: [type, count]}}, expect: {count: /trailer/count}")
	reject := j.Complete(payments + "END,3\n" + footer).Reject(2)
	assert.Equal(t, "Ref,Text,Amount\nA2,Pay,2100.50\nEND,1\n"+footer, reject)
	assert.EqualValues(t, 1, j.Complete(reject).Actual)
}

func TestATransactionInPlaceOfAHeader(t *testing.T) {
	j := flat(t, "format: csv, csv: {columns: [ref, text, amount], header: true}")
	j.Complete(payments)
	assert.Contains(t, j.WhyHeld("A1,Rent,7.00\nA2,Fee,1.00\n"), "line 1 looks like a transaction")

	j = flat(t, "format: fixed, csv: {skip: 1}, records: {detail: {starts: D, columns: {id: [2, 3], name: [5, 9]}}}")
	j.Complete("Daily report\nD001Ann\n")
	assert.Contains(t, j.WhyHeld("D001Ann      D002Bob\n"), "line 1 looks like a transaction")
}

func TestAnotherHeader(t *testing.T) {
	j := flat(t, "format: csv")
	for _, header := range []string{"Ref,Amount,Text", "Ref,Text,Amount,Tax", "Ref,Text,Fee", "ref,text"} {
		assert.Contains(t, j.Refusal(payments+header+"\nB1,5.00,x\n"), "line 5 is another header", header)
	}
	for input, line := range map[string]int{
		payments + "Code,Name,Stock\nB1,Bolt,5\n":        5,
		payments + "\nCode,Stock,\nB1,5,\n":              6,
		"Name,Paid\nAnn,5\n\nProduct,Stock\nBolt,5\n":    4,
		"Name,City\nAnn,Oslo\nName,Country\nBob,Italy\n": 3,
	} {
		assert.Contains(t, j.WhyHeld(input), fmt.Sprintf("line %d looks like the header of another table", line))
		assert.NotContains(t, flat(t, "format: csv, csv: {one_table: true}").WhyHeld(input), "another table")
	}
	assert.EqualValues(t, 3, flat(t, "format: csv, csv: {footer: 2}").Complete(payments+"\nCode,Name,Stock\nB1,Bolt,5\n").Actual)

	const narrowFirst = "Ref,Amount\nB1,5\nB2,6\n\nRef,Text,Amount,Tax,Note\nA1,x,1,2,y\nA2,x,1,2,y\nA3,x,1,2,y\n"
	assert.Contains(t, j.Refusal(narrowFirst), "line 2 looks like part of another table")
	assert.EqualValues(t, 3, flat(t, "format: csv, csv: {skip: 4}").Complete(narrowFirst).Actual)
	assert.Contains(t, j.WhyHeld("Ref,Amount,A1,5,A2,6"), "line ends may be missing")
}

func TestAQuoteThatTakesInRows(t *testing.T) {
	for input, rows := range map[string]int{
		"Ref,Text,Amount\nA1,\"Open,1.00\nA2,pipe 9\",2.00\n":                    2,
		"Ref,Text,Amount\nA1,\"Open,1.00\nA2,x,7.00\nA3,pipe 9\",2.00\n":         3,
		"Ref;Text\r\n1;\"Open\r\n2;pipe 9\"\r\n":                                 2,
		"Name,City\n\"Ann,Oslo\nBob\",Rome\n":                                    2,
		"Ref\n\"A1\nA2\"\n":                                                      2,
		"Ref,Text,Note,Amount\nA1,x,\"Open,1.00\nA2,pipe 9\",y,2.00\nA3,x,y,3\n": 3,
	} {
		doubts := flat(t, "format: csv").WhyHeld(input)
		assert.Contains(t, doubts, "on line 2 closes on line", input)
		assert.EqualValues(t, rows, flat(t, "format: csv, csv: {quote: none}").Complete(input).Actual, input)
		assert.Empty(t, flat(t, "format: csv, csv: {multiline: true}").WhyHeld(input), input)
	}
}

func TestQuotesEscapesAndRaggedRows(t *testing.T) {
	const want = `{"a":"x,'y\"\n","b":""}` + "\n"
	for settings, row := range map[string]string{
		`quote: "'"`:                     "'x,''y\"\n',",
		"escape: backslash":              `"x,'y\"\n",\N`,
		"escape: backslash, quote: none": "x\\,'y\"\\\n,",
		"ragged: true":                   "\"x,'y\"\"\n\"",
	} {
		assert.Equal(t, want, flat(t, "format: csv, csv: {"+settings+"}").Complete("a,b\n"+row).Output(), settings)
	}
	for settings, header := range map[string][2]string{
		`quote: "'"`:        {"H,'it''s, F1'", "H,'it''s, F1-R2'"},
		"escape: backslash": {`H,a\\b\,F1`, `H,a\\b\,F1-R2`},
		"quote: none":       {`H,"F1`, `H,"F1-R2`},
		"ragged: true":      {`H,="007"`, `H,="007-R2"`},
	} {
		j := flat(t, "format: csv, identity: /header/id, csv: {delimiter: ',', "+settings+"}, records: {header: {starts: H, columns: [t, id]}, detail: {starts: D, columns: [t, n]}}")
		assert.Equal(t, header[1]+"\nD,2\n", j.Complete(header[0]+"\nD,1\nD,2\n").Reject(2), settings)
	}
	assert.Contains(t, flat(t, "format: csv, csv: {ragged: true}").WhyHeld(payments+"End of list\n"), "line 5 looks like a summary")
}

func TestValuesOfGroupByThatComeAgain(t *testing.T) {
	const unsorted = "invoice,item\n417,a\n418,b\n9,c\n417,d\n"
	for _, read := range []string{"group_by: invoice", "key: invoice, parts: {line: lines, size: 5}"} {
		assert.Contains(t, flat(t, "format: csv, "+read).WhyHeld(unsorted), `"417" begin on line 2 and again on line 5`)
		assert.EqualValues(t, 4, flat(t, "format: csv, groups_repeat: true, "+read).Complete(unsorted).Actual)
		assert.EqualValues(t, 3, flat(t, "format: csv, "+read).Complete("invoice,item\n5,a\n9,b\n9,c\n1,d\n").Actual)
	}
	flat(t, "format: csv, group_by: id, records: {batch: {starts: B, columns: [t]}, detail: {starts: D, in: batch, columns: [t, id]}}").
		Complete("B\nD,2\nD,3\nD,1\nB\nD,2\n")
}

func TestAmounts(t *testing.T) {
	const reads = "\nmap: {n: {path: n, as: decimal}, twice: {expr: 'decimal(\"n\") * 2', as: decimal}}" + toLines
	flow := func(settings string) *job {
		return compile(t, "read: {format: tsv, csv: {"+settings+"}, expect: {totals: [{of: n, equals: {expr: '-123456.50'}}]}}"+reads)
	}
	const want = `{"n":-123456.50,"twice":-246913.00}` + "\n"
	for _, amount := range []string{"-$123,456.50", "$-123456.50", "($123,456.50)", "-123.456,50 €", "123456.50- €", "R$ -123.456,50", "-₹1,23,456.50", "CHF -123'456.50", `="-123456.50"`} {
		assert.Equal(t, want, flow("").Complete("n\tid\n"+amount+"\t1\n").Output(), amount)
	}
	assert.Equal(t, want, flow("negative: DR").Complete("n\tid\n1,23,456.50 Dr\t1\n").Output())
	assert.Equal(t, want, flow("negative: CR").Complete("n\tid\n$123456.50CR\t1\n").Output())
	for amount, fault := range map[string]string{"5.00 DR": "read.csv.negative", "$5 €": "not a number", "1,23,45.00": "not a number", "12 PCS": "not a number", "1$2": "not a number"} {
		assert.Contains(t, flow("").Run("n\tid\n" + amount + "\t1\n").Problems[1][0].Message, fault, amount)
	}

	const mixed = "n\tid\n-$123450.00\t1\n-€6.50\t2\n"
	r := flow("").Run(mixed)
	require.Len(t, r.Problems, 2)
	assert.Contains(t, r.Problems[1][0].Message, "read.csv.currency")
	flow("currency: any").Complete(mixed)
}

func TestSpreadsheetTextAndUnnamedColumns(t *testing.T) {
	j := flat(t, "format: csv")
	assert.Equal(t, `{"a":"007","b":"1,5","c":"=\"a\"&\"b\"","d":""}`+"\n", j.Complete("a,b,c,d\n\"=\"\"007\"\"\",=\"1,5\",=\"a\"&\"b\",=\"\"").Output())
	assert.Equal(t, `{"a":"1","b":"2","column3":""}`+"\n"+`{"a":"3","b":"4","column3":"x"}`+"\n", j.Complete("a;b;\n1;2;\na;b;\n3;4;x\n").Output())
	assert.Equal(t, `{"a":"1","x":""}`+"\n", compile(t, "read: {format: csv}\nmap: {a: a, x: column3}"+toLines).Complete("a,b,\n1,2,\n").Output())
	assert.Len(t, j.Run("a,b,\n1,2\n3,4\n5,moved,6\n").Problems, 1)
}

func TestAFileThatIsCutOffInItsLastAmount(t *testing.T) {
	j := flat(t, "format: csv")
	assert.Contains(t, j.WhyHeld(payments+"A4,Tax,12"), "line 5 has no line end")
	j.Complete(payments + "A4,Tax,12\n")
}

// The first MiB shows the layout, and a checkpoint comes long before the end.
func TestWhatOnlyTheEndOfALargeFileShows(t *testing.T) {
	testkit.Slow(t)
	const rows = 330_000
	input := []byte("id,price,weight,\n")
	for i := range rows {
		input = fmt.Appendf(input, "A%d,$2,1.234,\n", i)
	}
	input = fmt.Appendf(input, "A7,€2,\"1,5\",late\nA8,\"$2,1,\nA9,$2\",1,\nTotaal,$%d,,\n", 2*rows+4)
	j := compile(t, "read: {format: csv, group_by: id}\nmap: {price: {path: price, as: decimal}, weight: {path: weight, as: decimal}}"+toLines)
	s := newStore(t)
	require.ErrorIs(t, j.Pipeline.Index(t.Context(), s, "index", func(int64) io.Reader {
		return io.MultiReader(bytes.NewReader(input[:len(input)-1]), failing{Err: io.ErrClosedPipe})
	}, nil), io.ErrClosedPipe)
	require.NoError(t, j.Pipeline.Index(t.Context(), s, "index", func(offset int64) io.Reader {
		require.Greater(t, offset, int64(1<<20))
		return bytes.NewReader(input[offset:])
	}, nil))
	d, err := j.Pipeline.Open(t.Context(), pipeline.Source{Input: memory{Reader: bytes.NewReader(input)}, Store: s, Folder: "index"})
	require.NoError(t, err)
	summary, err := d.Summary(t.Context())
	require.NoError(t, err)
	for _, want := range []string{`"A7" begin on line 9 and again on line 330002`, "on line 330003 closes", "line 330005 looks like a summary"} {
		assert.Contains(t, strings.Join(summary.Doubts, "; "), want)
	}

	r := j.NewResult()
	require.NoError(t, d.Map(t.Context(), pipeline.Work{Unit: pipeline.Unit{First: 1, Count: 1, Slices: 1}}, r))
	require.Len(t, r.Problems[1], 2)
	assert.Contains(t, r.Problems[1][0].Message, "read.csv.currency")
	assert.Contains(t, r.Problems[1][1].Message, "read.csv.decimal")

	r = flat(t, "format: csv").Complete("id,\n" + strings.Repeat(strings.Repeat("7", 99)+",\n", 11_000) + "8,late\n")
	assert.True(t, strings.HasSuffix(r.Output(), `{"id":"8","column2":"late"}`+"\n"))
}
