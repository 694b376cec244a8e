package setup

import (
	"fmt"
	"strings"
)

func repeat(count int, item func(i int) string) string {
	var text strings.Builder
	for i := 1; i <= count; i++ {
		text.WriteString(item(i))
	}
	return text.String()
}

// bank is a file shaped like camt.053.
type bank struct {
	// entries has the number for each statement, and details is the most that one entry has.
	entries []int
	details int
	// counted states each statement's entries, and numbered gives them 1, 2, 3 as references.
	counted, numbered bool
}

func (b bank) String() string {
	return `<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.02"><BkToCstmrStmt>
<GrpHdr><MsgId>STMT-2026-77</MsgId><CreDtTm>2026-03-18T06:00:00Z</CreDtTm><MsgPgntn><PgNb>1</PgNb><LastPgInd>true</LastPgInd></MsgPgntn></GrpHdr>` +
		repeat(len(b.entries), b.statement) + "</BkToCstmrStmt></Document>\n"
}

func (b bank) statement(s int) string {
	text := fmt.Sprintf(`
<Stmt><Id>S-%d</Id><ElctrncSeqNb>%d</ElctrncSeqNb><CreDtTm>2026-03-18T06:00:00Z</CreDtTm>
<Acct><Id><IBAN>DE0010000000000000%04[1]d</IBAN></Id><Ccy>EUR</Ccy><Ownr><Nm>Example AG</Nm></Ownr><Svcr><FinInstnId><BIC>BANKDEFF</BIC></FinInstnId></Svcr></Acct>`, s, 700+s)
	for i, code := range []string{"OPBD", "CLBD", "CLAV", "FWAV"} {
		text += fmt.Sprintf("\n"+`<Bal><Tp><CdOrPrtry><Cd>%s</Cd></CdOrPrtry></Tp><Amt Ccy="EUR">%d.50</Amt><CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>2026-03-17</Dt></Dt></Bal>`, code, 1000*s+i)
	}
	if b.counted {
		text += fmt.Sprintf("\n<TxsSummry><TtlNtries><NbOfNtries>%d</NbOfNtries><Sum>12.00</Sum></TtlNtries></TxsSummry>", b.entries[s-1])
	}
	return text + repeat(b.entries[s-1], func(e int) string { return b.entry(s, e) }) + "</Stmt>"
}

func (b bank) entry(s, e int) string {
	reference := ""
	details := b.details - (e+1)%2*b.details/2
	if b.numbered {
		reference = fmt.Sprintf("<NtryRef>%d</NtryRef>", e)
	}
	return fmt.Sprintf(`
<Ntry>%s<Amt Ccy="EUR">%d.25</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts>BOOK</Sts><BookgDt><Dt>2026-03-17</Dt></BookgDt><ValDt><Dt>2026-03-17</Dt></ValDt>
<AcctSvcrRef>REF-%d-%d</AcctSvcrRef><BkTxCd><Domn><Cd>PMNT</Cd><Fmly><Cd>ICDT</Cd><SubFmlyCd>ESCT</SubFmlyCd></Fmly></Domn></BkTxCd>
<NtryDtls><Btch><NbOfTxs>%d</NbOfTxs></Btch>%s</NtryDtls></Ntry>`, reference, 7*e, s, e, details, repeat(details, func(d int) string {
		return fmt.Sprintf(`
 <TxDtls><Refs><EndToEndId>E2E-%d-%d-%d</EndToEndId></Refs><AmtDtls><TxAmt><Amt Ccy="EUR">%[3]d.05</Amt></TxAmt></AmtDtls>
 <RltdPties><Cdtr><Nm>Supplier %[2]d</Nm></Cdtr><CdtrAcct><Id><IBAN>NL00BANK%010[2]d</IBAN></Id></CdtrAcct></RltdPties>
 <RmtInf><Ustrd>Invoice %[2]d</Ustrd><Ustrd>Thank you</Ustrd></RmtInf><RltdDts><AccptncDtTm>2026-03-16T10:00:00</AccptncDtTm></RltdDts></TxDtls>`, s, e, d)
	}))
}

// invoice is shaped like a UBL invoice, with an attachment that outweighs a few lines.
func invoice(number, lines int) string {
	party := func(role string) string {
		return fmt.Sprintf(`<cac:Accounting%sParty><cac:Party><cac:PartyName><cbc:Name>%[1]s Ltd</cbc:Name></cac:PartyName><cac:PostalAddress>
<cbc:StreetName>Quay</cbc:StreetName><cbc:CityName>Bergen</cbc:CityName></cac:PostalAddress></cac:Party></cac:Accounting%[1]sParty>`, role)
	}
	return fmt.Sprintf(`<Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2"
 xmlns:cac="urn:oasis:names:specification:ubl:schema:xsd:CommonAggregateComponents-2" xmlns:cbc="urn:oasis:names:specification:ubl:schema:xsd:CommonBasicComponents-2">
<cbc:UBLVersionID>2.1</cbc:UBLVersionID><cbc:CustomizationID>urn:cen.eu:en16931:2017</cbc:CustomizationID><cbc:ID>INV-%d</cbc:ID>
<cbc:IssueDate>2026-03-01</cbc:IssueDate><cbc:InvoiceTypeCode>380</cbc:InvoiceTypeCode><cbc:Note>One</cbc:Note><cbc:Note>Two</cbc:Note>`, 4710+number) +
		repeat(2, func(i int) string {
			return fmt.Sprintf("<cac:AdditionalDocumentReference><cbc:ID>A%d</cbc:ID><cac:Attachment><cbc:EmbeddedDocumentBinaryObject>%s"+
				"</cbc:EmbeddedDocumentBinaryObject></cac:Attachment></cac:AdditionalDocumentReference>\n", i, strings.Repeat("QUJD", 2000))
		}) + party("Supplier") + party("Customer") +
		`<cac:LegalMonetaryTotal><cbc:PayableAmount currencyID="EUR">99.00</cbc:PayableAmount></cac:LegalMonetaryTotal>` +
		repeat(lines, func(i int) string {
			return fmt.Sprintf(`
<cac:InvoiceLine><cbc:ID>%d</cbc:ID><cbc:InvoicedQuantity unitCode="EA">3</cbc:InvoicedQuantity><cbc:LineExtensionAmount currencyID="EUR">%[1]d.10</cbc:LineExtensionAmount>
<cac:InvoicePeriod><cbc:StartDate>2026-02-01</cbc:StartDate></cac:InvoicePeriod><cac:Item><cbc:Name>Bolt</cbc:Name><cac:SellersItemIdentification><cbc:ID>SKU-%d-%[1]d</cbc:ID></cac:SellersItemIdentification>
<cac:AdditionalItemProperty><cbc:Name>Size</cbc:Name><cbc:Value>M12</cbc:Value></cac:AdditionalItemProperty>
<cac:AdditionalItemProperty><cbc:Name>Steel</cbc:Name><cbc:Value>A4</cbc:Value></cac:AdditionalItemProperty></cac:Item></cac:InvoiceLine>`, i, number)
		}) + "</Invoice>\n"
}

// transfers is a file shaped like pain.001.
type transfers struct {
	// groups has the number of transfers for each debtor.
	groups []int
	// sums states each group's count and sum. Details is the number of invoices and address lines of each transfer.
	sums    bool
	details int
	// bare leaves out the transfers' references, and gives them whole amounts.
	bare bool
}

func (p transfers) String() string {
	count := 0
	for _, n := range p.groups {
		count += n
	}
	return fmt.Sprintf(`<Document xmlns="urn:iso:std:iso:20022:tech:xsd:pain.001.001.09"><CstmrCdtTrfInitn>
<GrpHdr><MsgId>RUN-77</MsgId><CreDtTm>2026-03-10T15:30:47</CreDtTm><NbOfTxs>%d</NbOfTxs><CtrlSum>900.50</CtrlSum><InitgPty><Nm>Example AG</Nm></InitgPty></GrpHdr>`, count) +
		repeat(len(p.groups), p.group) + "</CstmrCdtTrfInitn></Document>\n"
}

func (p transfers) group(g int) string {
	sums := ""
	ultimate := ""
	if p.sums {
		sums = fmt.Sprintf("<NbOfTxs>%d</NbOfTxs><CtrlSum>%d.50</CtrlSum>", p.groups[g-1], 101*g)
	}
	if g == 2 {
		ultimate = "<UltmtDbtr><Nm>Example Retail</Nm></UltmtDbtr>"
	}
	return fmt.Sprintf(`
<PmtInf><PmtInfId>GROUP-%d</PmtInfId><PmtMtd>TRF</PmtMtd><BtchBookg>false</BtchBookg>%s<PmtTpInf><SvcLvl><Cd>SEPA</Cd></SvcLvl></PmtTpInf>
<ReqdExctnDt><Dt>2026-03-12</Dt></ReqdExctnDt><Dbtr><Nm>Branch %[1]d</Nm><PstlAdr><Ctry>DE</Ctry><AdrLine>Kai 1</AdrLine><AdrLine>Kiel</AdrLine></PstlAdr></Dbtr>
<DbtrAcct><Id><IBAN>DE0010000000000000%04[1]d</IBAN></Id></DbtrAcct><DbtrAgt><FinInstnId><BICFI>BANKDEFF</BICFI></FinInstnId></DbtrAgt>%[3]s<ChrgBr>SLEV</ChrgBr>`, g, sums, ultimate) +
		repeat(p.groups[g-1], func(i int) string { return p.transfer(100*g + i) }) + "</PmtInf>"
}

func (p transfers) transfer(n int) string {
	reference := fmt.Sprint("E2E-", n)
	cents := ".50"
	if p.bare {
		reference = "NOTPROVIDED"
		cents = ""
	}
	return fmt.Sprintf(`
<CdtTrfTxInf><PmtId><EndToEndId>%s</EndToEndId></PmtId><Amt><InstdAmt Ccy="EUR">%d%s</InstdAmt></Amt>
<Cdtr><Nm>Supplier %[2]d</Nm><PstlAdr>%[4]s</PstlAdr></Cdtr><CdtrAcct><Id><IBAN>NL00BANK%010[2]d</IBAN></Id></CdtrAcct><RmtInf>%[5]s</RmtInf></CdtTrfTxInf>`,
		reference, n, cents, strings.Repeat("<AdrLine>Quay</AdrLine>", p.details), repeat(p.details, func(d int) string {
			return fmt.Sprintf(`<Strd><RfrdDocInf><Nb>INV-%d-%d</Nb><RltdDt>2026-02-01</RltdDt></RfrdDocInf><RfrdDocAmt><RmtdAmt Ccy="EUR">%[2]d.25</RmtdAmt></RfrdDocAmt></Strd>`, n, d)
		}))
}

// prefixed gives every element of a document with a default namespace a prefix.
func prefixed(document string) string {
	return strings.Replace(xmlName.ReplaceAllString(document, "${1}ns2:$2"), "xmlns=", "xmlns:ns2=", 1)
}

// taxed adds three tax rates to an invoice.
func taxed(invoice string) string {
	return strings.Replace(invoice, "<cac:LegalMonetaryTotal>", `<cac:TaxTotal><cbc:TaxAmount currencyID="EUR">19.80</cbc:TaxAmount>`+repeat(3, func(i int) string {
		return fmt.Sprintf(`<cac:TaxSubtotal><cbc:TaxableAmount currencyID="EUR">%d.00</cbc:TaxableAmount><cbc:TaxAmount currencyID="EUR">%d.60</cbc:TaxAmount>
<cac:TaxCategory><cbc:ID>S</cbc:ID><cbc:Percent>%d</cbc:Percent><cac:TaxScheme><cbc:ID>VAT</cbc:ID></cac:TaxScheme></cac:TaxCategory></cac:TaxSubtotal>`, 30*i, i, 7*i)
	})+"</cac:TaxTotal><cac:LegalMonetaryTotal>", 1)
}
