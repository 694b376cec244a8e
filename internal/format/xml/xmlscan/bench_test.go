package xmlscan_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/format/xml/xmlscan"
)

func statements(n int) []byte {
	random := rand.New(rand.NewPCG(1, 1))
	words := []string{"Société Fluviale", "Nordic Paper AS", "Müller &amp; Söhne GmbH", "Pallet", "Copper wire 2.5 mm", "Freight"}
	out := []byte(`<StatementBatch xmlns="urn:example:statements">` + "\n")
	for i := range n {
		out = fmt.Appendf(out, "<Statement currency=\"EUR\">\n <StatementHeader><StatementID>%09d</StatementID><StatementType>Delivery"+
			"</StatementType><IssueDate>2026-03-13</IssueDate><Buyer>%s</Buyer></StatementHeader>\n", i, words[random.IntN(6)])
		for line := range 1 + random.IntN(5) {
			out = fmt.Appendf(out, " <StatementDetail><DeliveryIdentification><BuyerLineItemNumber>%d</BuyerLineItemNumber>"+
				"</DeliveryIdentification><Description>%s</Description><Amount>%d.55</Amount></StatementDetail>\n",
				line, words[random.IntN(6)], random.IntN(9999))
		}
		out = append(out, " <StatementSummary><TotalAmount>759.55</TotalAmount></StatementSummary>\n</Statement>\n"...)
	}
	return append(out, "</StatementBatch>\n"...)
}

// payments is prefixed and indented, and has short names that recur in several places.
func payments(n int, lineEnd string) []byte {
	out := []byte(`<ns2:Document xmlns:ns2="urn:example:payments">`)
	var open []string
	for i := range n {
		for step := range strings.FieldsSeq("CdtTrfTxInf PmtId InstrId= EndToEndId= / Amt InstdAmt= / CdtrAgt FinInstnId BIC= / / " +
			"Cdtr Nm= PstlAdr Ctry= AdrLine= / / CdtrAcct Id Othr Id= / / / RmtInf Ustrd= / /") {
			name, leaf := strings.CutSuffix(step, "=")
			if step == "/" {
				name = open[len(open)-1]
				open = open[:len(open)-1]
			}
			out = append(out, lineEnd+strings.Repeat("    ", len(open)+1)...)
			switch {
			case step == "/":
				out = fmt.Appendf(out, "</ns2:%s>", name)
			case name == "InstdAmt":
				out = fmt.Appendf(out, `<ns2:InstdAmt Ccy="EUR">%d.00</ns2:InstdAmt>`, i)
			case leaf:
				out = fmt.Appendf(out, "<ns2:%s>%s-%d</ns2:%[1]s>", name, name, i*7919)
			default:
				out = fmt.Appendf(out, "<ns2:%s>", name)
				open = append(open, name)
			}
		}
	}
	return append(out, "</ns2:Document>"...)
}

func TestAllocatesNothing(t *testing.T) {
	data := []byte(`<r>` + strings.Repeat(`<a xmlns:p="u" p:b="&lt;" p:c=""><![CDATA[x]]><!-- c --><?p?></a>`, 50) +
		string(statements(2000)) + string(payments(500, "\r\n")) + "</r>")
	r := bytes.NewReader(data)
	s := xmlscan.New(r)
	s.Next()
	st := s.State()
	require.Zero(t, testing.AllocsPerRun(3, func() {
		r.Reset(data[st.Offset:])
		for s.Reset(r, st); s.Next() != xmlscan.EOF; {
			s.Line()
		}
	}))
	require.NoError(t, s.Err())
}

func BenchmarkScan(b *testing.B) {
	for name, data := range map[string][]byte{
		"statements": statements(10000), "payments": payments(10000, "\n"), "payments CRLF": payments(10000, "\r\n"),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			var s xmlscan.Scanner
			for b.Loop() {
				for s.Reset(bytes.NewReader(data), xmlscan.State{}); s.Next() != xmlscan.EOF; {
				}
			}
			require.NoError(b, s.Err())
		})
	}
}

func BenchmarkResetBytes(b *testing.B) {
	data := statements(1)
	s := xmlscan.New(bytes.NewReader(data))
	s.Next()
	st := s.State()
	for b.Loop() {
		s.ResetBytes(data[st.Offset:], st)
	}
}
