package flat_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTotalsInAnyNotation(t *testing.T) {
	j := flat(t, "format: csv")
	for _, form := range []string{"CHF %s", "%s EUR", "R$ %s", "%s CR", "(%s)", "%s5", "%s345"} {
		total := map[string]string{"%s5": "655.865", "%s345": "655.86035"}[form]
		if total == "" {
			total = fmt.Sprintf(form, "655.85")
		}
		rows := fmt.Sprintf("payee,amount\nAnn,"+form+"\nBob,"+form+"\nCy,"+form+"\n", "500.10", "125.50", "30.25")
		assert.Contains(t, j.WhyHeld(rows+"Yhteensä,"+total+"\n"), "line 5 looks like a summary", form)
		assert.Len(t, j.Run(rows+"Total,"+total+"\n").Problems, 1, form)
		assert.EqualValues(t, 3, flat(t, "format: csv, csv: {totals: skip}").Complete(rows+"Total,"+total+"\n").Actual, form)
	}
	assert.Contains(t, j.WhyHeld("payee,amount\nAnn,500.125\nBob,100.5\nCy,1\nYhteensä,601.625\n"), "line 5 looks like a summary")
}

func TestAFileThatComesWithoutItsFooter(t *testing.T) {
	const checks = "Date,Check,Text,Amount\n2027-01-02,1001,Rent,-900.00\n2027-01-07,1002,Shop,-33.10\n2027-01-15,1003,Fee,-210.00\n"
	const named = "Name,Paid\nAnn,10.00\nBob,20.00\nCy,5.00\n"
	const contacts = "name,email\nAnn,a@x.org\nBob,b@x.org\nCy,c@x.org\n"
	j := flat(t, "format: csv, csv: {footer: 1}")
	for _, input := range []string{
		checks + "2027-01-31,,Wire,-5000.00", checks + "2027-01-31,FEE,Service,-5.00", checks + "2027-01-31,1004,Smith, J,-5.00",
		checks + "2027-01-31,1004,-5.00", checks + "2027-01-31,1004,Waived,", checks + ",1004,Cash,7.00", checks + "2027-01-31,1004,Payoff,-1143.10",
		named + "Di,7.00", named + "Smith, J,7.00", contacts + "Di,d@x.org",
	} {
		assert.Contains(t, j.WhyHeld(input+"\n"), "line 5 looks like a transaction", input)
	}
	assert.Contains(t, j.WhyHeld("name,email\nAnn,a@x.org\n"), "line 2 looks like a transaction")
	for _, input := range []string{
		checks + ",,Total,-1143.10", checks + "Closing balance,,,12.00", checks + "End of report,,,", checks + "3 rows", checks + "TRAILER,3",
		checks + "No legal force, no warranty, no refund, no reply, thanks", named + "Totaal,35.00", named + "Exported by,J Smith",
		named + "\nCount,3", contacts + "End of list", "Name,Paid\nTotaal,0.00", "Name,Paid\nAnn,5.00\nTotaal,5.00",
	} {
		j.Complete(input + "\n")
	}
	flat(t, "format: csv, csv: {footer: 3}").Complete(named + "Net,35.00\nVAT,7.00\nDue,42.00\n")
	assert.Contains(t, flat(t, "format: jsonl, csv: {footer: 1}").WhyHeld(`{"id":1,"memo":"x","n":5}`+"\n"+`{"id":2,"memo":"y","n":6}`+"\n"+`{"id":3,"n":9}`+"\n"),
		"line 3 looks like a transaction")
}

func TestTheHeaderThatAFlowPassesOver(t *testing.T) {
	j := flat(t, "format: csv, csv: {header: true, columns: [n, e]}")
	assert.Contains(t, j.WhyHeld("Ann,a@x.org\nBob,b@x.org\nCy,c@x.org\n"), "line 1 looks like a transaction")
	j.Complete("Name,E-mail\nBob,b@x.org\nCy,c@x.org\n")
	j.Complete("Name,City\nBob,Oslo\nCy,Rome\n")

	j = flat(t, "format: csv, csv: {header: true, columns: [Id, Note, Debit, Credit]}")
	j.Complete("Id,\"Long\nnote\",Debit,Credit\n1,a,0.00,10.50\n")
	assert.Contains(t, j.WhyHeld("Id,\"Long\nnote\",Credit,Debit\n1,a,0.00,10.50\n"), `has "Credit" in column 3`)

	for _, setting := range []string{"header: true", "skip: 1"} {
		j = flat(t, "format: csv, csv: {"+setting+", columns: [Id, Debit, Credit, Note, Note2]}")
		assert.Contains(t, j.WhyHeld("Id,credit,Debit,Note,Note\n1,0.00,10.50,a,b\n"), `has "credit" in column 2, and the flow has it in column 3`)
		assert.Contains(t, j.WhyHeld("1,5.00,0.00,,b\n2,0.00,10.50,a,b\n"), "line 1 looks like a transaction")
		j.Complete("Id,Debit,Credit,Note,Note\n1,0.00,10.50,a,b\n")
		j.Complete("Nr,Soll,Haben,Text,Text\n1,0.00,10.50,a,b\n")
	}
}

func TestTransactionsThatResembleSummaries(t *testing.T) {
	j := flat(t, "format: csv")
	for _, input := range []string{
		payments + "A4,Payout,1346.30\n",
		"Type,Date,Amount\nShop,2027-01-02,33.10\nFuel,2027-01-03,60.25\nBooks,2027-01-09,12.99\nPayment,2027-01-28,106.34\n",
		"Name,Units\nAnn,1\nBob,1\nCy,1\nDi,1\nEd,1\nFay,5\n",
		"Name,Paid\nAnn,100.00\nBob,-100.00\nCy,25.50\nDi,25.50\n",
		"No,Name,City,Amount\n1001,Ann,Leeds,10.00\n1002,Bob,York,33.10\n1003,Cy,Hull,210.00\n,Walk-in,Leeds,450.00\n",
		"Version,Name,Series,Begun,Out\n12,A,a,2021-08-14,2023-06-10\n13,B,b,2023-06-10,2025-08-09\n14,C,c,2025-08-09,\n,D,d,1993-08-16,\n",
	} {
		j.Complete(input)
	}
	flat(t, "format: jsonl").Complete(`{"id":"A1","n":19.99}` + "\n" + `{"id":"A2","n":19.99}` + "\n" + `{"id":"A3","n":39.98}` + "\n")

	random := rand.New(rand.NewPCG(3, 4))
	for range 60 {
		input := "id,payee,memo,amount,change\n"
		for range 3 + random.IntN(8) {
			input += fmt.Sprintf("%08x-%012x,Ann,%s,%d.25,%d\n", random.Uint32(), random.Int64N(1<<48),
				strings.Repeat("rent", random.IntN(2)), random.IntN(900), random.IntN(3)-1)
		}
		j.Complete(input)
	}
	assert.Regexp(t, "totals to keep.*summaries.*footer", j.WhyHeld(payments+",Saldo,99.00\n"))
}

func TestTotalsAndTablesAwayFromTheEnd(t *testing.T) {
	const rows = "Ann,10.15\nBob,20.30\nCy,5.25\n"
	j := flat(t, "format: csv")
	for _, under := range []string{"Exported by,J Smith\n", "Aantal,3\n", "BTW,7.50\nTe betalen,43.20\n"} {
		assert.Contains(t, j.WhyHeld("Name,Amount\n"+rows+"Totaal,35.70\n"+under), "line 5 looks like a summary", under)
	}
	assert.Contains(t, j.WhyHeld("Name,Amount\nEveryone,35.70\n"+rows), "line 2 looks like a summary")
	assert.Contains(t, j.WhyHeld(payments+"\nAccount,2026,2027\n44,1.50,2.25\n"), "line 6 looks like the header of another table")

	const wide = "Id,Text,Debit,Credit,Note\n1,x,1,2,y\n2,x,1,2,y\n"
	assert.Contains(t, j.Refusal("Ref,Amount\nB1,5.00\n\n"+wide), "line 1 looks like part of another table")
	j.Complete("Account,Holder\n12345,Ann Lee\n\n" + wide)
	j.Complete("Account,Main\nBalance,5.00\n\n" + wide)
}

func TestARaggedFileThatIsCutOff(t *testing.T) {
	j := flat(t, "format: csv, csv: {ragged: true}")
	assert.Contains(t, j.WhyHeld(payments+"A4,Ta"), "line 5 has no line end")
	j.Complete(payments + "A4,Tax\n")
	j.Complete(payments + "A4,Tax\nA5,Fee")
}

func TestSignsThatCannotBeDropped(t *testing.T) {
	j := compile(t, "read: {format: csv}\nmap: {price: {path: price, as: decimal}, fee: {path: fee, as: decimal}}"+toLines)
	assert.Len(t, j.Run("id,price,fee\n1,1.20,\n2,50¢,\n").Problems, 1)

	r := j.Run("id,price,fee\n1,$5.00,€1.00\n2,$6.00,\n3,$7.00,£2.00\n4,$8.00,3.00\n")
	require.Len(t, r.Problems, 2)
	assert.Equal(t, `{"price":6.00,"fee":null}`+"\n"+`{"price":8.00,"fee":3.00}`+"\n", r.Output())
}
