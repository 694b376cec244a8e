package flat_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/testkit"
)

const (
	payrollRead = `
  key: id
  identity: /header/file
  expect:
    count: /trailer/count
    totals: [{of: amount, equals: /trailer/total}, {of: amount, equals: sum/total, in: batch}]
  rules: [{assert: 'value("name") != "?"', message: no name}]
lookups: {banks: {each: /bank, key: code, value: name}}
map: {file: /header/file, bank: {expr: 'lookup("banks", value("../bank"))'}, name: name, amount: {path: amount, as: decimal}, of: /trailer/count}`

	payrollLines = `{"file":"F1","bank":"North","name":"Zoë","amount":12.50,"of":"3"}
{"file":"F1","bank":"South","name":"Bo","amount":1000.00,"of":"3"}
`
)

// payrolls are one file in each format, with what its second transaction's reject is.
var payrolls = []struct{ read, input, reject string }{{`
  format: fixed
  records:
    header: {starts: H, columns: {file: [2, 6]}}
    bank: {starts: K, columns: {code: [2, 1], name: [3, 8]}}
    batch: {starts: B, columns: {bank: [2, 1]}}
    detail: {starts: D, in: batch, columns: {id: [2, 2], name: [4, 4], amount: {at: [8, 7], scale: 2}}}
    sum: {starts: BT, in: batch, columns: {total: {at: [3, 7], scale: 2}}}
    trailer: {starts: T, columns: {count: [2, 3], total: {at: [5, 7], scale: 2}}}`,
	"HF1\nBn\nD01Zoë 0001250\nD02?   000250-\nBT0001000\nBs\nD03Bo  0100000\nBT0100000\nKnNorth\nKsSouth\nT  30101000\n",
	"HF1-R2 \nBn\nD02?   000250-\nBT-000250\nKnNorth\nKsSouth\nT  1-000250\n",
}, {`
  format: csv
  transaction: /batch/detail
  csv: {decimal: ","}
  records:
    header: {starts: H, columns: {file: 2}}
    bank: {starts: K, columns: [type, code, name]}
    batch: {starts: B, columns: [type, bank]}
    detail: {starts: D, columns: [type, id, name, amount]}
    sum: {starts: BT, in: batch, columns: [type, total]}
    trailer: {starts: T, columns: [type, count, total]}`,
	"H;F1;x\nB;n;;\nD;01;Zoë;12,50\n\"D\";02;?;-2,50\nBT;10\nB;s\nD;03;Bo;1.000,00\nBT;1000\nK;n;North\nK;s;South\nT;3;\"1.010,00\"",
	"H;F1-R2;x\nB;n;;\n\"D\";02;?;-2,50\nBT;-2,50\nK;n;North\nK;s;South\nT;1;\"-2,50\"",
}, {`
  format: jsonl
  records: {header: {has: file}, bank: {starts: K}, batch: {has: bank}, detail: {in: batch}, sum: {has: t=sum, in: batch}, trailer: {has: count}}`,
	`{"file":"F1"}
{"bank":"n"}
{"id":"01","name":"Zoë","amount":12.50}
{"id":"02","name":"?","amount":-2.50}
{"t":"sum","total":10}
{"bank":"s"}
{"id":"03","name":"Bo","amount":"1000.00"}
{"t":"sum","total":1e3}
{"t":"K","code":"n","name":"North"}
{"t":"K","code":"s","name":"South"}
{"count":"3","total":1010}
`, `{"file":"F1-R2"}
{"bank":"n"}
{"id":"02","name":"?","amount":-2.50}
{"t":"sum","total":-2.50}
{"t":"K","code":"n","name":"North"}
{"t":"K","code":"s","name":"South"}
{"count":"1","total":-2.50}
`}}

func TestRecordTypes(t *testing.T) {
	for _, p := range payrolls {
		j := compile(t, "read:"+p.read+payrollRead+toLines)
		r := j.Run(p.input)
		assert.Empty(t, r.Mismatches)
		assert.Equal(t, new(int64(3)), r.Stated)
		assert.Equal(t, "F1", r.Identity)
		assert.Equal(t, []string{"01", "02", "03"}, r.Keys)
		assert.Equal(t, payrollLines, r.Output())
		require.Len(t, r.Problems, 1)
		assert.EqualValues(t, 4, r.Problems[2][0].Line)
		assert.Equal(t, p.reject, r.Reject(2))

		corrected := j.Run(strings.Replace(r.Reject(2), "?", "A", 1))
		assert.Empty(t, corrected.Mismatches)
		assert.Equal(t, `{"file":"F1-R2","bank":"North","name":"A","amount":-2.50,"of":"1"}`+"\n", corrected.Output())

		lines := strings.SplitAfter(strings.TrimSpace(p.input)+"\n", "\n")
		short := j.Run(strings.Join(lines[:2], "") + strings.Join(lines[3:], ""))
		require.Len(t, short.Mismatches, 3)
		assert.Contains(t, short.Mismatches[0], "/trailer/count on line 10 states a count of 3, but the document holds 2")
		assert.Contains(t, short.Mismatches[2], "the group on line 2")
		assert.Contains(t, j.Refusal(strings.Join(lines[:10], "")), "without its trailer")
		assert.Contains(t, j.Refusal(strings.Join(lines[1:], "")), "no header record")
		assert.Contains(t, j.Refusal(strings.Join(lines, "")+p.input), "line 12: a header record follows the trailer")
		assert.Contains(t, j.Refusal(lines[0]+strings.Join(lines[2:], "")), "line 2: this detail record is in no batch")

		for size := range len(strings.TrimSpace(p.input)) {
			if d, err := j.Open(p.input[:size]); err == nil {
				summary, err := d.Summary(t.Context())
				assert.True(t, err != nil || len(summary.Mismatches) > 0, "%q passes for whole", p.input[:size])
			}
		}
	}
}

func TestFixedWidthFaults(t *testing.T) {
	j := compile(t, "read: {format: fixed, records: {detail: {starts: D, columns: {amount: {at: [2, 4], scale: 2}, note: [6, 4]}}}}"+toLines)
	assert.Equal(t, `{"amount":1.00,"note":"é"}`+"\n"+`{"amount":"","note":""}`+"\n", j.Run("D0100é\r\nD    \r\n").Output())
	for input, want := range map[string]string{
		"D01\nD0100\n": "amount ends at position 5", "D1.00\n": "implied decimals", "D0100a\nD0100b   \nD0100c   \n": "note ends at position 9",
	} {
		assert.Contains(t, j.Run(input).Problems[1][0].Message, want)
	}
	assert.Equal(t, j.Run("D0100a\nD0100abc\n").Output(), j.Run("D0100a \nD0100abc\x00 \n").Output())
	assert.Contains(t, j.Refusal("D0100abcd\nD0100ab"), "cut off in line 2")
	assert.Contains(t, j.Refusal("D0100abcd\nX\n"), `line 2: the record that starts with "X" is none of detail ("D")`)

	const input = "D0100é   \nD-250abcd\n"
	assert.Equal(t, input, compile(t, "read: {format: fixed, records: {detail: {starts: D, length: 9, columns: {amount: {at: [2, 4], scale: 2}, note: [6, 4]}}}}\n"+
		"targets: {out: {dir: {path: out}, per: document}}").Run(input+"D0100abcde\n").Output())
}

func TestHeaderRowWithATrailer(t *testing.T) {
	j := compile(t, "read: {format: csv, key: name, records: {trailer: {starts: T, columns: [type, count]}}, expect: {count: /trailer/count}}"+toLines)
	r := j.Run("name,a,b\nTom,1,2\nT,1\n")
	assert.Empty(t, r.Mismatches)
	assert.Equal(t, `{"name":"Tom","a":"1","b":"2"}`+"\n", r.Output())
}

func TestARecordBetweenTransactionsIsNotTakenForTheFirst(t *testing.T) {
	j := compile(t, "read: {format: csv, records: {batch: {starts: B, columns: [t, id]}, detail: {starts: D, columns: [t, n]}}}\nmap: {b: /batch/id}"+toLines)
	assert.Contains(t, j.Refusal("B,1\nD,1\nB,2\nD,2\n"), "give detail in: batch")
}

func TestRowsWithOneKey(t *testing.T) {
	const (
		orders = "order,buyer,n\nA,Ann,1\nA,Ann,2\n\nA,Ann,3\nB,Bob,4\nA,Ann,5\n"
		want   = `{"buyer":"Ann","sum":6,"lines":[{"n":"1"},{"n":"2"},{"n":"3"}]}` + "\n" + `{"buyer":"Bob","sum":4,"lines":[{"n":"4"}]}` + "\n" +
			`{"buyer":"Ann","sum":5,"lines":[{"n":"5"}]}` + "\n"
	)
	for read, line := range map[string]string{
		"group_by: order": "lines", "key: order, parts: {line: lines, size: 2}": "lines", "transaction: detail, key: order, parts: {line: detail, size: 1}": "detail",
	} {
		j := compile(t, fmt.Sprintf(`read: {format: csv, %s}
map: {buyer: buyer, sum: {expr: 'total("%s/n")', as: decimal}, lines: {each: %[2]s, fields: {n: n}}}`, read, line)+toLines)
		r := j.Run(orders)
		assert.Equal(t, want, r.Output(), read)
		assert.Equal(t, []string{"A", "B", "A"}, r.Keys)

		for row, fault := range map[string]string{",,2": "order is empty", "A,2": "2 of the 3 fields", "A,Ann,x": "not a number"} {
			r = j.Run(strings.Replace(orders, "A,Ann,2", row, 1))
			require.Len(t, r.Problems, 1, read)
			assert.Contains(t, r.Problems[1][0].Message, fault)
			assert.EqualValues(t, 3, r.Problems[1][0].Line)
			assert.Equal(t, "order,buyer,n\nA,Ann,1\n"+row+"\n\nA,Ann,3\n", r.Reject(1))
		}
	}
	assert.Contains(t, compile(t, "read: {format: csv}\nmap: {l: {copy: lines}}"+toLines).Refusal(orders), "read.group_by")
	assert.Equal(t, "order,buyer,n\nA,Ann,1\nA,Ann,2\nA,Ann,3\nB,Bob,4\nA,Ann,5\n",
		compile(t, "read: {format: csv, group_by: order}\ntargets: {out: {dir: {path: out}, per: document, rows: lines}}").Run(orders).Output())
}

// A transaction that is larger than a pack is mapped in slices, and must give what it gives whole.
func TestFlatPartsJoinToTheWhole(t *testing.T) {
	testkit.Slow(t)
	const count = 30_000
	repeat := func(format, separator string) string {
		lines := make([]string, count)
		for i := range lines {
			lines[i] = fmt.Sprintf(format, i+1)
		}
		return strings.Join(lines, separator)
	}
	for read, input := range map[string]string{
		"format: csv, group_by: id":   "id,n,text\n" + repeat("A,%d,\"some\ntext\"", "\n") + "\nB,1,x\n",
		"format: jsonl, group_by: id": repeat(`{"id":"A","n":%d}`, "\n") + "\n" + `{"id":"B","n":1}`,
		"format: jsonl, key: id":      `{"lines":[` + repeat(`{"n":%d,"tags":[1]}`, ", ") + `],"id":"A"}` + "\n" + `{"id":"B","lines":[{"n":1}]}`,
		"format: csv, transaction: order, key: id, records: {order: {starts: O, columns: [t, id]}, lines: {starts: L, in: order, columns: [t, n]}, " +
			"tax: {starts: X, in: lines, columns: [t, rate]}, note: {starts: N, in: order, columns: [t, text]}}": "O,A\nN,first\n" + repeat("L,%d\nX,19", "\n") + "\nN,last\nO,B\nL,1\n",
	} {
		for _, mapping := range []string{"", `
map: {id: id, sum: {expr: 'total("lines/n")', as: decimal}, lines: {each: lines, fields: {n: n, id: ../id}}, late: {each: "lines[2001]", fields: {n: n}}}`} {
			whole := compile(t, "read: {"+read+"}"+mapping+toLines).Run(input)
			cut := compile(t, "read: {"+read+", parts: {line: lines, size: 1000}}"+mapping+toLines).Run(input)
			require.Empty(t, whole.Problems, read)
			require.Empty(t, cut.Problems, read)
			require.Equal(t, []int{30, 1}, cut.PartCounts, read)
			require.Greater(t, cut.Units[0].Slices, 1, read)
			same(t, whole.Output(), cut.Output())
			if mapping != "" {
				assert.Contains(t, cut.Output(), `"sum":450015000`)
			}
		}
	}
}

func TestPathsThatLeaveARow(t *testing.T) {
	r := compile(t, `read: {format: csv, key: ../id, records: {batch: {starts: B, columns: [t, id]}, detail: {starts: D, in: batch, columns: [t, n, boss]}}}
lookups: {bosses: {each: /batch/detail, key: n, value: boss}}
map: {boss: {expr: 'lookup("bosses", value("boss"))'}, batch: {expr: 'total("../detail/n")', as: decimal}, all: {expr: 'total("/batch/detail/n")', as: decimal}}`+toLines).
		Run("B,x\nD,1,4\nD,2,1\nB,empty\nB,y\nD,4,2\n")
	assert.Equal(t, []string{"x", "x", "y"}, r.Keys)
	assert.Equal(t, `{"boss":"2","batch":3,"all":7}`+"\n"+`{"boss":"4","batch":3,"all":7}`+"\n"+`{"boss":"1","batch":4,"all":7}`+"\n", r.Output())
}

func TestFlatOutputWithHeaderAndTrailer(t *testing.T) {
	r := compile(t, "read:"+payrolls[1].read+payrollRead+`
targets:
  out:
    dir: {path: out}
    format: fixed
    per: document
    header: {type: {const: H, width: 1}, file: {path: /header/file, width: 4}}
    map: {type: {const: D, width: 1}, name: {path: name, width: 5}, cents: {expr: 'decimal("amount") * 100', as: integer, width: 7, pad: "0"}}
    trailer: {type: {const: T, width: 1}, count: {expr: count, width: 3}, sum: {expr: 'total("amount")', width: 8}}`).Run(payrolls[1].input)
	assert.Equal(t, "HF1  \nDZoë  0001250\nDBo   0100000\nT  2 1012.50\n", r.Output())
}

// FuzzFlatDocument checks that any file is refused or mapped, that parts change nothing, and that a reject holds its transaction.
func FuzzFlatDocument(f *testing.F) {
	f.Add("H,x\nB,1\nD,a,1\nL,2\nN,x\nL,3\nD,b\nB,0\nT,2,6\n")
	f.Add("id,n\r\na,1\r\n\r\na,\"2\"\r\n,3\r\nb,x")
	f.Add(`{"id":"a","lines":[{"n":1},null,{"n":2},[3]],"z":{}}` + "\n" + `{"id":"a","lines":{"n":"x"}}`)
	var pairs [][2]*job
	for _, read := range []string{
		"format: csv, group_by: id", "format: jsonl, group_by: id", "format: jsonl, key: id",
		"format: csv, key: id, identity: /header/id, expect: {count: /trailer/count, totals: [{of: lines/n, equals: /trailer/n}]}, records: {" +
			"header: {starts: H, columns: {id: 2}}, batch: {starts: B, columns: {n: 2}}, detail: {starts: D, in: batch, columns: {id: 2}}, " +
			"lines: {starts: L, in: detail, columns: {n: 2}}, note: {starts: N, in: detail}, trailer: {starts: T, columns: {count: 2, n: 3}}}",
	} {
		const rest = "}\nmap: {id: id, sum: {expr: 'total(\"lines/n\")'}, lines: {each: lines, fields: {n: n}}}" + toLines
		pairs = append(pairs, [2]*job{compile(f, "read: {"+read+rest), compile(f, "read: {parts: {line: lines, size: 1}, "+read+rest)})
	}
	f.Fuzz(func(t *testing.T, input string) {
		if text, err := codec.Decode(nil, strings.NewReader(input)); err != nil || !text.Encoding.IsUTF8() || strings.HasPrefix(input, "\x1f") {
			return
		}
		for _, pair := range pairs {
			whole := pair[0].In(t)
			cut := pair[1].In(t)
			d, err := whole.Open(input)
			if err != nil {
				require.ErrorAs(t, err, new(*problem.Refusal))
				continue
			}
			r := whole.MapAll(d, true)
			require.Equal(t, r.Output(), cut.Run(input).Output())
			for number := range r.Actual {
				if r.Problems[number+1] == nil {
					require.Equal(t, r.Keys[number:number+1], whole.Run(r.Reject(number+1)).Keys)
				}
			}
		}
	})
}
