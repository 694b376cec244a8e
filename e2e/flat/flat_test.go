// Package flat_test runs flat files through the commands.
package flat_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/testkit/world"
)

// Exit statuses.
const (
	complete = 0
	refused  = 1
	partial  = 3
)

func example(t *testing.T, name string) string {
	text, err := os.ReadFile(world.Example(name))
	require.NoError(t, err)
	return string(text)
}

func TestASpreadsheetExportAndItsCorrectedReject(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	flow := world.Example("invoices/flow.yaml")
	saved := "\uFEFFJanuary\n\n" + strings.Replace(example(t, "invoices/invoices.csv"), "-15.75", "n/a", 1)
	a := w.Ack(partial, "run", flow, w.Write("january.csv", strings.ReplaceAll(saved, "\n", "\r\n")))
	require.Equal(t, ledger.Counts{Sent: 2, Invalid: 1}, a.Counts)
	require.Equal(t, "00419", a.Errors[0].Key)
	require.EqualValues(t, 8, a.Errors[0].Problems[0].Line)
	require.JSONEq(t, `{"invoice":"00417","customer":"Kiln & Crate, Ltd","date":"2027-01-04","total":1321.50,"lines":[
		{"item":"Pallet wrap 500 mm","quantity":12,"amount":1234.50},{"item":"Pipe 2\" steel","quantity":3,"amount":87.00}]}`, w.Read("out/books/00417.json"))

	a = w.Ack(complete, "run", flow, w.Write("corrected.csv", strings.Replace(w.Only("out/rejects"), "n/a", "-15.75", 1)))
	require.Equal(t, ledger.Counts{Sent: 1}, a.Counts)
	require.Contains(t, w.Read("out/books/00419.json"), `"total":300.00`)
	require.Len(t, w.Files("out/books"), 3)
	require.Contains(t, strings.Join(a.Notes, "\n"), "it corrects january-")
}

func TestAFixedWidthFileIsCheckedAgainstItself(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	flow := world.Example("payroll/flow.yaml")
	payroll := example(t, "payroll/payroll.txt")
	w.Worker()
	a := w.Ack(refused, "run", flow, w.Write("cut.txt", payroll[:strings.Index(payroll, "\nT")+1]))
	require.Contains(t, a.Reason, "without its trailer")
	a = w.Ack(partial, "run", flow, w.Write("altered.txt", strings.NewReplacer("312550", "312551", "PAY-0127", "PAY-0126").Replace(payroll)))
	require.Equal(t, ack.Held, a.Status)
	require.Contains(t, a.Reason, "states a total of 8636.25, but the sum of amount in the document is 8636.26")
	require.NoDirExists(t, w.Path("out"))

	a = w.Ack(partial, "run", flow, w.Write("payroll.txt", strings.Replace(payroll, "4400654321", "          ", 1)))
	require.Equal(t, ledger.Counts{Sent: 2, Invalid: 1}, a.Counts)
	require.Equal(t, new(int64(3)), a.Stated)
	require.Equal(t, "1PAY-0127            \n644001234560000312550\n655001112220000264075\n900000200000000576625\n", w.Only("out/bank"))
	require.Equal(t, "employee,account,role,site,date,amount\n000107,4400123456,Crane operator,Harbour,2027-01-28,3125.50\n"+
		"000203,5500111222,Night shift,Warehouse 2,2027-01-28,2640.75\n", w.Only("out/books"))

	corrected := w.Write("corrected.txt", strings.Replace(w.Only("out/rejects"), "D000112          ", "D0001124400654321", 1))
	require.Equal(t, ledger.Counts{Sent: 1}, w.With("OUT", "later").Ack(complete, "run", flow, corrected).Counts)
	require.Equal(t, ledger.Counts{Sent: 2, Skipped: 1}, w.Status(a.Document).Counts)
	require.Contains(t, w.Only("later/bank"), "644006543210000287000\n900000100000000287000\n")
}

func TestPacksOfRowsGoInBatchesAndComeBack(t *testing.T) {
	t.Parallel()
	const count, batch = 50_000, 7000
	w := world.New(t)
	w.Worker()
	var rows, valid strings.Builder
	for i := range count {
		row := fmt.Sprintf("%06d,\"one\n\"\"two\"\", é\",%d.50\n", i, i)
		if i == count/2 {
			row = "short,row\n"
		} else {
			valid.WriteString(row)
		}
		rows.WriteString(row)
	}
	const header = "id,note,amount\n"
	a := w.Ack(partial, "run", w.Write("there.yaml", fmt.Sprintf(`name: there
read: {format: csv, key: id}
map: {id: id, note: note, amount: {path: amount, as: decimal}}
targets: {lines: {dir: lines, format: jsonl, per: document, max: %d, name: "{batch}.jsonl"}}`, batch)), w.Write("rows.csv", header+rows.String()))
	require.Equal(t, ledger.Counts{Sent: count - 1, Invalid: 1}, a.Counts)
	require.EqualValues(t, count+2, a.Errors[0].Problems[0].Line)

	var lines strings.Builder
	for i := range count/batch + 1 {
		lines.WriteString(w.Read(fmt.Sprintf("lines/%d.jsonl", i+1)))
	}
	w.Ack(complete, "run", w.Write("back.yaml", "name: back\nread: {format: jsonl}\ntargets: {rows: {dir: rows, format: csv, per: document}}"),
		w.Write("lines.jsonl", lines.String()))
	require.True(t, header+valid.String() == w.Only("rows"), "the rows differ")
}
