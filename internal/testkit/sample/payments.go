package sample

import (
	"cmp"
	"errors"
	"io"
	"math/rand/v2"
	"strconv"
)

// Payments is an ISO 20022 pain.001.001.03 file with a prefix on every element and deep indentation.
type Payments struct {
	// Count is the number of transfers. Each thousand has its own debtor.
	Count int
	// Seed chooses the values.
	Seed int64
}

const transfersPerDebtor = 1000

var creditors = []struct{ xml, csv string }{
	{"Nordic Paper AS", "Nordic Paper AS"},
	{"Müller &amp; Söhne GmbH", "Müller & Söhne GmbH"},
	{"Société Fluviale", "Société Fluviale"},
	{`Acme "West", Ltd`, `"Acme ""West"", Ltd"`},
}

// Write writes the file to xml, and to expected one CSV row for each transfer, under a header. Expected may be nil.
func (p Payments) Write(xml, expected io.Writer) error {
	random := rand.New(rand.NewPCG(uint64(p.Seed), 0))
	document := newText(xml)
	rows := newText(cmp.Or(expected, io.Discard))
	document.put(`<?xml version="1.0" encoding="UTF-8"?>
<pain:Document xmlns:pain="urn:iso:std:iso:20022:tech:xsd:pain.001.001.03">
  <pain:CstmrCdtTrfInitn>
    <pain:GrpHdr>
      <pain:MsgId>RUN-1</pain:MsgId>
      <pain:CreDtTm>2026-03-10T15:30:47Z</pain:CreDtTm>
      <pain:NbOfTxs>`, strconv.Itoa(p.Count), `</pain:NbOfTxs>
      <pain:InitgPty>
        <pain:Nm>Example Treasury</pain:Nm>
      </pain:InitgPty>
    </pain:GrpHdr>`)
	rows.put("message,debtor,reference,creditor,currency,amount\n")
	for first := 0; first < p.Count; first += transfersPerDebtor {
		group := strconv.Itoa(first/transfersPerDebtor + 1)
		document.put(`
    <pain:PmtInf>
      <pain:PmtInfId>GROUP-`, group, `</pain:PmtInfId>
      <pain:PmtMtd>TRF</pain:PmtMtd>
      <pain:ReqdExctnDt>2026-03-12</pain:ReqdExctnDt>
      <pain:Dbtr>
        <pain:Nm>Branch `, group, `</pain:Nm>
      </pain:Dbtr>
      <pain:DbtrAcct>
        <pain:Id>
          <pain:IBAN>DE00100000000000000001</pain:IBAN>
        </pain:Id>
      </pain:DbtrAcct>
      <pain:DbtrAgt>
        <pain:FinInstnId>
          <pain:BIC>BANKDEFFXXX</pain:BIC>
        </pain:FinInstnId>
      </pain:DbtrAgt>`)
		for i := first; i < min(first+transfersPerDebtor, p.Count); i++ {
			number := padded(i+1, 9)
			amount := money(1 + random.Int64N(999_999))
			creditor := creditors[random.IntN(len(creditors))]
			document.put(`
      <pain:CdtTrfTxInf>
        <pain:PmtId>
          <pain:InstrId>TX-`, number, `</pain:InstrId>
          <pain:EndToEndId>E2E-`, number, `</pain:EndToEndId>
        </pain:PmtId>
        <pain:Amt>
          <pain:InstdAmt Ccy="EUR">`, amount, `</pain:InstdAmt>
        </pain:Amt>
        <pain:ChrgBr>SLEV</pain:ChrgBr>
        <pain:CdtrAgt>
          <pain:FinInstnId>
            <pain:BIC>BANKNL2AXXX</pain:BIC>
          </pain:FinInstnId>
        </pain:CdtrAgt>
        <pain:Cdtr>
          <pain:Nm>`, creditor.xml, `</pain:Nm>
        </pain:Cdtr>
        <pain:CdtrAcct>
          <pain:Id>
            <pain:IBAN>NL00BANK0`, number, `</pain:IBAN>
          </pain:Id>
        </pain:CdtrAcct>
        <pain:RmtInf>
          <pain:Ustrd>Invoice `, number, `</pain:Ustrd>
        </pain:RmtInf>
      </pain:CdtTrfTxInf>`)
			rows.put("RUN-1,Branch ", group, ",E2E-", number, ",", creditor.csv, ",EUR,", amount, "\n")
		}
		document.put("\n    </pain:PmtInf>")
	}
	document.put("\n  </pain:CstmrCdtTrfInitn>\n</pain:Document>\n")
	return errors.Join(document.Flush(), rows.Flush())
}
