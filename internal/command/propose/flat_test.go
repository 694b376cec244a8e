package propose_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/command/propose"
)

// flatCase is a sample with its number of transactions, one of their messages, and something that init must say.
type flatCase struct {
	sample        string
	count         int
	message, said string
}

func (c flatCase) check(t *testing.T) {
	p := proposeFor(t, c.sample)
	messages := p.complete(c.sample)
	require.Len(t, messages, c.count, p.Flow)
	require.Contains(t, messages, c.message, p.Flow)
	require.Contains(t, p.said(), c.said)
}

func TestCSV(t *testing.T) {
	for name, c := range map[string]flatCase{
		"a name twice": {"Ref;Währung;Betrag;währung\nA1;EUR;-750,00;USD\nA2;EUR;2.100,50;EUR\n", 2,
			`{"ref":"A1","währung":"EUR","betrag":-750.00,"währung_2":"USD"}`, "a name twice"},
		"a name twice under a title":      {"Account 1\n\nRef,Sum,Sum\nA1,1.00,2.00\n", 1, `{"ref":"A1","sum":1.00,"sum_2":2.00}`, "Not sent: the title"},
		"a name that a path cannot spell": {"Ref,${HOME},..\nA1,x,y\n", 1, `{"ref":"A1","homeColumn2":"x","column3":"y"}`, "cannot spell"},
		"a delimiter at the end of rows":  {"Ref,Text,Check\nA1,Rent,,\nA2,Fee,77,\n", 2, `{"ref":"A2","text":"Fee","check":"77"}`, ""},
		"one row":                         {"Id,To\nA1,Oslo", 1, `{"id":"A1","to":"Oslo"}`, ""},
		"an unnamed last column":          {"Ref,Text,\nA1,Rent,x\nA2,Fee,y\n", 2, `{"ref":"A2","text":"Fee","column3":"y"}`, ""},
		"more values than names":          {"Ref,Text\nA1,Rent,x\nA2,Fee,y\n", 2, `{"ref":"A2","text":"Fee","column3":"y"}`, "more values"},
		"years as names":                  {"Region,2026,2027\nNorth,5,7\nSouth,6,9\n", 2, `{"region":"North","2026":"5","2027":"7"}`, ""},
		"labels above the table": {"Account;NO11 2222\nFrom;01.01.2027\nTo;31.01.2027\nOwner;Acme\n\nDate;Text;Sum\n02.01.2027;Rent;-1,50\n03.01.2027;Fee;-2,00\n", 2,
			`{"date":"02.01.2027","text":"Rent","sum":-1.50}`, "up to line 5"},
		"no header":                          {"Bolt,15\nNut,20\n", 2, `{"column1":"Bolt","column2":"15"}`, "no header"},
		"no header, and no numbers":          {"A1,Bolt\nA2,Nut\nA3,Pin\n", 3, `{"column1":"A1","column2":"Bolt"}`, "no header"},
		"no header, and a sparse row":        {"A1,,,\nA2,Nut,x,2\nA3,Pin,y,3\n", 3, `{"column1":"A1","column2":"","column3":"","column4":""}`, "no header"},
		"no header, and codes":               {"0001AAA,x\n0002BBB,y\n", 2, `{"column1":"0001AAA","column2":"x"}`, "no header"},
		"no header, and IBANs":               {"Ann,GB29NWBK60161331926819\nBob,DE89370400440532013000\nCy,FR1420041010050500013M02606\n", 3, `{"column1":"Ann","column2":"GB29NWBK60161331926819"}`, "no header"},
		"no header, and addresses":           {"Ann,a.lee@x.example\nBob,bob@y.example\n", 2, `{"column1":"Ann","column2":"a.lee@x.example"}`, "no header"},
		"no header, and short codes":         {"Bolt,AB12\nNut,CD3\nPin,E45\n", 3, `{"column1":"Bolt","column2":"AB12"}`, "no header"},
		"no header, and a value again":       {"Ann,gold\nBob,silver\nCy,gold\n", 3, `{"column1":"Ann","column2":"gold"}`, "no header"},
		"no header, and no first amount":     {"Ann Lee,Oslo,\nBob Ray,Bonn,2.50\nCy Fox,Rome,7.00\n", 3, `{"column1":"Bob Ray","column2":"Bonn","column3":2.50}`, "no header"},
		"a header above addresses":           {"Name,Mail\nBob,bob@y.example\n", 1, `{"name":"Bob","mail":"bob@y.example"}`, ""},
		"numbered names above codes":         {"code1,code2\nA1,B2\nC3,D4\n", 2, `{"code1":"A1","code2":"B2"}`, "taken for the header"},
		"a sum with a label for its id":      {"Ref,Text,Sum\nA1,Rent,1.10\nA2,Fee,2.25\nA3,Tax,4.50\nRazem,,7.85\n", 3, `{"ref":"A2","text":"Fee","sum":2.25}`, "footer: 1"},
		"short rows whose ids lack a suffix": {"No,Day,End\n4.10,2027-01-01\n6.06 LTS,2027-01-02,2030-01-01\n6.10,2027-01-03\n", 3, `{"no":"4.10","day":"2027-01-01","end":null}`, "ragged"},
		"only words":                         {"Name,City\nAnn,Oslo\n", 1, `{"name":"Ann","city":"Oslo"}`, "Line 1 is taken for the header"},
		"a trailer under a header":           {"id,a,b\nA1,1.00,x\nA2,2.00,y\nTRAILER,2\n", 2, `{"id":"A1","a":1.00,"b":"x"}`, "footer: 1"},
		"a footer":                           {"Ref,Text,Sum\nA1,Rent,1.00\nA2,Fee,2.00\n\nEnd of report\nPrinted by Acme", 2, `{"ref":"A2","text":"Fee","sum":2.00}`, "footer: 2"},
		"a sum and a footer":                 {"Ref;Text;Sum\nA1;Rent;1,00\nA2;Fee;2,00\nA3;Tax;4,50\n;Yhteensä;7,50\nEnd of report\n", 3, `{"ref":"A2","text":"Fee","sum":2.00}`, "footer: 2"},
		"a spreadsheet's totals":             {"sku,price\nA1,1.50\nA2,2.00\nTotal,3.50\n", 2, `{"sku":"A2","price":2.00}`, "line 4"},
		"rows without their last fields":     {"Ref,Sum,Note,Tag\nA1,1.00\nA2,2.00,x,y\nA3,3.00,z\n", 3, `{"ref":"A1","sum":1.00,"note":"","tag":""}`, "ragged"},
		"backslashes":                        {"Ref,Text\nA1,\"5\\\" nail\"\nA2,a\\,b\n", 2, `{"ref":"A1","text":"5\" nail"}`, "escape"},
		"quotes as text":                     {"Ref\tText\nA1\t\"Big nail\nA2\tpin\n", 2, `{"ref":"A1","text":"\"Big nail"}`, "quote: none"},
		"single quotes":                      {"'Ref','Text'\n'A1','a, b'\n'A2','c'\n", 2, `{"ref":"A1","text":"a, b"}`, "single quotes"},
		"another delimiter":                  {"Ref~Text\nA1~a, b\nA2~c\n", 2, `{"ref":"A1","text":"a, b"}`, "delimiter"},
		"signs that a number would lose":     {"Ref,Price,Zip\nA1,$1.50,01.10\nA2,$2.00,12.50\n", 2, `{"ref":"A1","price":"$1.50","zip":"01.10"}`, ""},
		"record types": {"H|RUN|2027-01-04\nO|A1|Acme|Oslo\nL|Bolt|1\nL|Nut|2\nO|A2|Bell|Bonn\nL|Pin|3\nT|2\n", 2,
			`{"column1":"O","column2":"A2","column3":"Bell","column4":"Bonn","item1":[{"column1":"L","column2":"Pin","column3":"3"}],` +
				`"file":{"headerColumn1":"H","headerColumn2":"RUN","column3":"2027-01-04","trailerColumn1":"T","trailerColumn2":"2"}}`, "item1 are taken for lines"},
	} {
		t.Run(name, c.check)
	}
}

func TestAFaultInTheSampleIsNotExplainedAway(t *testing.T) {
	rows := repeat(9, func(i int) string { return fmt.Sprintf("A%d,Rent,%[1]d.00\n", i) })
	for name, sample := range map[string]string{
		"a last row that is cut off":   "Ref,Text,Sum\n" + rows + "A10,Re\n",
		"one short row":                "Ref,Text,Sum\nB1,Fee\n" + rows,
		"a last name without the rest": "Name,City,Sum\nAnn,Oslo,1.00\nBob,Bonn,2.00\nMary Jo,Rome\n",
		"values that have moved":       "Ref,Text,Sum\nB1,1.00\nB2,2.00\n" + rows,
	} {
		require.NotEmpty(t, proposeFor(t, sample).run(sample).stops, name)
	}
}

func TestALastRowWithItsIDIsNoFooter(t *testing.T) {
	for name, sample := range map[string]string{
		"a sum by chance":                       "Id,Day,To,Sum\nP1,2027-01-02,Ann,49.99\nP2,2027-01-02,Bob,49.99\nP3,2027-01-03,Cy,49.99\nP4,2027-01-04,Di,149.97\n",
		"a payout":                              "Day,Text,Sum,Memo\n2027-01-02,Shop,33.10,a\n2027-01-03,Fuel,60.25,b\n2027-01-09,Books,12.99,c\n2027-01-28,Paid off,106.34,\n",
		"among names":                           "To,Sum\nAnn,33.10\nBob,60.25\nCy,12.99\nDi,106.34\n",
		"short, with code":                      "id,to,sum,memo\nA1,Ann,5.10,a\nA2,Bob,7.25,b\nA3,Cy,9.10,c\nB-4,Di\n",
		"short, with both a name and an amount": "id,to,sum,memo\n1,Ann,5.10,a\n2,Bob,7.25,b\n3,Cy,9.10,c\nX,Di,4000.00\n",
	} {
		p := proposeFor(t, sample)
		require.NotContains(t, p.said(), "footer", name)
		o := p.run(sample)
		require.True(t, len(o.stops) > 0 || len(o.messages) == 4, name)
	}
}

func TestManyColumns(t *testing.T) {
	line := func(format string) string {
		return repeat(1500, func(i int) string { return fmt.Sprintf(format, i) })[1:] + "\n"
	}
	sample := line(",c%d") + line(",%dq")
	require.Equal(t, 1500, strings.Count(proposeFor(t, sample).complete(sample)[0], `q"`))
}

// payments is laid out as NACHA has it: batches of entries, some with addenda, and 9s that fill the last block.
func payments(batches ...int) (lines []string) {
	lines = append(lines, fmt.Sprintf("101 091000019 1234567892701041030A094101%-23s%-23s%8s", "FIRST BANK", "ACME CORP", ""))
	entry := 0
	for batch, entries := range batches {
		lines = append(lines, fmt.Sprintf("5200%-16s%20s1234567890PPD%-10s%6s270105   109100001%07d", fmt.Sprint("SITE", batch), "", "PAYROLL", "", batch+1))
		for range entries {
			entry++
			name := []string{"ANN LEE", "ROBERTO SANCHEZ", "MAY B OLSEN"}[entry%3]
			lines = append(lines, fmt.Sprintf("6%d091000019%-17d%010d%-15s%-22s  %d09100001%07d", 22+entry%2*10, 7001*entry*entry, 12345*entry, fmt.Sprint("EMP", entry), name, entry%2, entry))
			if entry%2 == 1 {
				lines = append(lines, fmt.Sprintf("705%-80s0001%07d", fmt.Sprint("BONUS", entry), entry))
			}
		}
		lines = append(lines, fmt.Sprintf("8200%06d%010d%012d%012d1234567890%25s09100001%07d", entries, 9100001*entries, 0, 12345*entries, "", batch+1))
	}
	lines = append(lines, fmt.Sprintf("9%06d%06d%08d%010d%012d%012d%39s", len(batches), 1, entry, 9100001*entry, 0, 12345*entry, ""))
	for len(lines)%10 != 0 {
		lines = append(lines, strings.Repeat("9", 94))
	}
	return lines
}

func TestFixedWidthRecordsInBatches(t *testing.T) {
	for _, batches := range [][]int{{1}, {2}, {5}, {3, 1, 4}, {1, 1}, {60, 45}} {
		for _, lineEnd := range []string{"\r\n", ""} {
			t.Run(fmt.Sprintf("%v %q", batches, lineEnd), func(t *testing.T) {
				sample := strings.Join(payments(batches...), lineEnd)
				p := proposeFor(t, sample)
				messages := p.complete(sample)
				entry := 0
				for batch, entries := range batches {
					for range entries {
						require.Greater(t, len(messages), entry, p.Flow)
						message := messages[entry]
						entry++
						require.Contains(t, message, fmt.Sprintf("%010d", 12345*entry), p.Flow)
						require.Contains(t, message, fmt.Sprint("SITE", batch))
						require.Contains(t, message, "ACME")
						require.Equal(t, entry%2, strings.Count(message, fmt.Sprint("BONUS", entry)), p.Flow)
					}
				}
				require.Len(t, messages, entry, p.Flow)
			})
		}
	}
}

// international gives each entry of a file several addenda, each with another layout, in place of its own.
func international(lines []string) (changed []string) {
	for _, line := range lines {
		if line[0] != '7' {
			changed = append(changed, line)
		}
		if line[0] != '6' {
			continue
		}
		for i, text := range []string{
			"ANN000000000000100000REF-4471              Oslo Trading",
			"Acme Corp                          15 West Mill Street",
			`Springfield*PA\                    US*19305\`,
			"First Bank                         01121042882                         US",
			"Payment for parts that were sent abroad",
		} {
			changed = append(changed, fmt.Sprintf("71%d%-84s%s", i, text, line[87:]))
		}
	}
	return changed
}

func TestOnlyEntriesAreTransactions(t *testing.T) {
	for _, batches := range [][]int{{1}, {2}, {1, 1}, {1, 1, 1}, {4, 3}} {
		lines := international(payments(batches...))
		sample := strings.Join(lines, "\n")
		p := proposeFor(t, sample)
		messages := p.complete(sample)
		require.Len(t, messages, strings.Count(sample, "\n6"), p.Flow)
		for _, message := range messages {
			require.True(t, strings.HasPrefix(message, `{"type":"6"`), message)
			require.Equal(t, 1, strings.Count(message, "Springfield"), message)
		}
	}
}

func TestARecordTypeThatTheSampleLacksIsNotSent(t *testing.T) {
	lines := payments(3, 2)
	plain := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return line[0] == '7' })
	p := proposeFor(t, strings.Join(plain, "\n"))
	require.Len(t, p.complete(strings.Join(plain, "\n")), 5)
	o := p.run(strings.Join(lines, "\n"))
	require.NotEmpty(t, o.stops)
	require.Empty(t, o.messages)
}

func TestASampleWithoutRecordsGivesNoFlow(t *testing.T) {
	for _, sample := range []string{"sep=,\n", "\x1A", strings.Repeat("\n", 300) + "a,b\n", strings.Join(payments(), "\n")} {
		_, err := propose.Flow(propose.Options{Name: "new", Open: opener(sample)})
		require.ErrorContains(t, err, "the sample has no record", "%q", sample)
	}
}

func TestDelimitedRecordsInNestedGroups(t *testing.T) {
	const sample = `01,BANK,ACME,270104,0200,1,80,,2/
02,ACME,BANK,1,270103,2359,,2/
03,111,,010,+5000,,,040,2800,,/
88,072,1020,,,074,500,,/
16,115,4500,S,1000,2000,1500,,,/
16,475,125,Z,R1,1001,CHEQUE
88,RENT, JANUARY
49,9150,6/
03,222,,010,-500,,,100,1000,,,400,2000,,/
16,195,990,Z,R2,,WIRE IN/
49,4000,3/
98,13150,2,11/
99,13150,1,13/
`
	messages := proposeFor(t, sample).complete(sample)
	require.Len(t, messages, 3)
	for _, message := range messages {
		require.True(t, strings.HasPrefix(message, `{"column1":"16"`), message)
	}
	require.Contains(t, messages[1], "JANUARY")
}

func TestFixedWidth(t *testing.T) {
	rows := repeat(3000, func(i int) string { return fmt.Sprintf("%05d Bolt      %8.2f\n", i, 1.5) })
	for name, c := range map[string]flatCase{
		"a late line that is longer":  {rows + "03001 Nut           2.00  urgent\n", 3001, `{"column1":"03001","column2":"Nut","column3":2.00,"column4":"urgent"}`, "guessed"},
		"a late amount that is wider": {rows + "03001 Nut       12345.00\n", 3001, `{"column1":"03001","column2":"Nut","column3":12345.00}`, ""},
		"first digits that are no codes": {"1001  Bolt   1.50\n2001  Nut    2.00\n2002  Pin    3.00\n3001  Rivet  4.00\n", 4,
			`{"column1":"1001","column2":"Bolt","column3":1.50}`, ""},
		"columns of one width": {"A11     B12     C13     D14     \nA21     B22     C23     D24     \n", 2,
			`{"column1":"A21","column2":"B22","column3":"C23","column4":"D24"}`, ""},
		"a late line end that is missing": {rows + "03001 Nut           2.0003002 Pin           3.00\n", 3002, `{"column1":"03002","column2":"Pin","column3":3.00}`, "length of 24"},
		"decimal commas":                  {"A1  Bolt     1,50\nA2  Nut     12,00\n", 2, `{"column1":"A2","column2":"Nut","column3":12.00}`, ""},
		"two kinds with one layout": {"H20270104\nD0001 Rent   000150\nC0002 Refund 000200\nD0003 Fee    000300\nT3\n", 3,
			`{"column1":"C0002","column2":"Refund","column3":"000200",` +
				`"file":{"headerType":"H","headerColumn1":"20270104","trailerType":"T","trailerColumn1":"3"}}`, ""},
		"kinds with other layouts": {"H20270104\nB01\nD0001 Rent   000150\nD0002 Fee    000300\nCREFUND OF A FEE  2\nE03\nB02\nCREFUND OF RENT   1\nE01\nT4\n", 4,
			`{"kind":"detail2","type":"C","column1":"REFUND","column2":"OF","column3":"RENT","column4":"1","batch":{"type":"B","column1":"02","batchEndType":"E","batchEndColumn1":"01"},` +
				`"file":{"headerType":"H","headerColumn1":"20270104","trailerType":"T","trailerColumn1":"4"}}`, "each detail2 record (2)"},
		"codes of three letters": {"HDR20270104\nDTL0001 Rent   000150\nDTL0002 Fee    000300\nTRL2\n", 2,
			`{"type":"DTL","column1":"0002","column2":"Fee","column3":"000300",` +
				`"file":{"headerType":"HDR","headerColumn1":"20270104","trailerType":"TRL","trailerColumn1":"2"}}`, ""},
		"codes of two characters": {"0120270104\n02A1  Rent   000150\n02A2  Fee    000300\n092\n", 2,
			`{"type":"02","column1":"A2","column2":"Fee","column3":"000300",` +
				`"file":{"headerType":"01","headerColumn1":"20270104","trailerType":"09","trailerColumn1":"2"}}`, ""},
		"a heading with a ruler": {"Open items\n\nID    NAME        AMOUNT\n----- ---------- -------\n00001 Ann Lee      10.15\n00002 Bob          20.30\n", 2,
			`{"id":"00001","name":"Ann Lee","amount":10.15}`, "skip: 4"},
		"a heading alone": {"ID    NAME        AMOUNT\n00001 Ann Lee      10.15\n00002 Bob          20.30\n", 2,
			`{"id":"00001","name":"Ann Lee","amount":10.15}`, "skip: 1"},
		"two kinds in batches": {"H20270104\nB01\nD0001 Rent   000150\nC0002 Refund 000200\nE02\nB02\nD0003 Fee    000300\nE01\nT3\n", 3,
			`{"kind":"detail2","type":"C","column1":"0002","column2":"Refund","column3":"000200","batch":{"type":"B","column1":"01","batchEndType":"E","batchEndColumn1":"02"},` +
				`"file":{"headerType":"H","headerColumn1":"20270104","trailerType":"T","trailerColumn1":"3"}}`, "further kind"},
		"no line ends": {"0001Bolt      0001500002Hex nut   0002000003Pin       000300", 3, `{"column1":"0002","column2":"Hex nut","column3":"000200"}`, "length of 20"},
	} {
		t.Run(name, c.check)
	}
}

func TestJSONLines(t *testing.T) {
	for name, c := range map[string]flatCase{
		"several kinds of line": {`{"type":"order","id":"A1","sum":1.50}` + "\n" + `{"type":"cancel","of":"A1"}` + "\n" + `{"type":"order","id":"A2","sum":2}` + "\n", 3,
			`{"type":"cancel","id":null,"sum":null,"of":"A1"}`, ""},
		"values of several types": {`{"a":1,"b":[1],"c":{"d":1},"e":[],"f":[[1],[]],"g":[{"h":1},null],"i":{}}` + "\n" + `{"a":"x","b":2,"c":"y","e":[]}` + "\n", 2,
			`{"a":1,"b":[1],"c":{"d":1},"e":[],"f":[[1],[]],"g":[{"h":1},null],"i":{}}`, ""},
		"a key that a path cannot spell":        {`{"id":"A1","o":{"a/b":1}}` + "\n", 1, `{"id":"A1","o":{"a/b":1}}`, ""},
		"such a key at the top, so with no map": {`{"id":"A1","a/b":1,"":true}` + "\n", 1, `{"id":"A1","a/b":1,"":true}`, ""},
		"a header and a trailer among kinds": {`{"t":"head","file":"F1"}` + "\n" + `{"t":"pay","id":"A1"}` + "\n" + `{"t":"fee","code":"X"}` + "\n" + `{"t":"end","count":2}` + "\n", 2,
			`{"t":"fee","id":null,"code":"X","file":{"headerT":"head","file":"F1","trailerT":"end","count":2}}`, "Count: /trailer/count"},
		"a header and a trailer": {`{"batchId":"B7"}` + "\n" + `{"id":"A1","n":1}` + "\n" + `{"id":"A2","n":5}` + "\n" + `{"count":2}` + "\n", 2,
			`{"id":"A1","n":1,"file":{"batchId":"B7","count":2}}`, "Identity: /header/batchId"},
	} {
		t.Run(name, c.check)
	}
}
