// Package sample generates documents of any size for tests and benchmarks, with the records that they must give.
//
// The same options always give the same bytes. It shares no code with the engine, so it can serve as an oracle.
package sample

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"math/rand/v2"
	"strconv"
)

// Statements is a batch that fits examples/statements/statements.xsd.
type Statements struct {
	// Count is the number of statements.
	Count int
	// Lines is the number of lines in each statement; 0 means from 1 to 5.
	Lines int
	// Invalid lists the statements to spoil with two misspelt elements, numbered from 1.
	Invalid []int
	// Seed chooses the values.
	Seed int64
	// Each, if set, is shown every statement, so that the caller can work out what another flow must give.
	Each func(Statement)
}

// Statement has the values of one statement. Buyer is escaped for JSON, and the next statement overwrites Lines.
type Statement struct {
	Number     int
	Key, Buyer string
	Lines      []Line
	TotalCents int64
}

// Line is one line of a statement.
type Line struct {
	Item  string
	Cents int64
}

var buyers = []struct{ xml, json string }{
	{"Nordic Paper AS", "Nordic Paper AS"},
	{"Müller &amp; Söhne GmbH", "Müller & Söhne GmbH"},
	{"Société Fluviale", "Société Fluviale"},
	{"大阪製鋼", "大阪製鋼"},
	{`Acme "West" &lt;Ltd&gt;`, `Acme \"West\" <Ltd>`},
	{"Plain Goods Inc", "Plain Goods Inc"},
}

var goods = []string{"Cold rolled coil", "Toner cartridge, black", "Pallet wrap 500 mm", "Hex bolt M12 x 40", "Crème base 25 kg"}

// StatementKey is the business key of the statement with this number, from 1.
func StatementKey(number int) string { return padded(569489+number, 9) }

// Write writes the batch to xml, and to expected the JSON Lines that examples/statements/flow.yaml makes of its
// valid statements. Expected may be nil.
func (s Statements) Write(xml, expected io.Writer) error {
	random := rand.New(rand.NewPCG(uint64(s.Seed), 0))
	document := newText(xml)
	records := newText(cmp.Or(expected, io.Discard))
	nowhere := newText(io.Discard)
	invalid := map[int]bool{}
	for _, number := range s.Invalid {
		invalid[number] = true
	}

	document.put(`<?xml version="1.0" encoding="UTF-8"?>`, "\n", `<StatementBatch xmlns="urn:example:statements">`, "\n<Sender>ST_999</Sender>\n")
	var batchTotal int64
	var lines []Line
	for number := 1; number <= s.Count; number++ {
		kind := "StatementType"
		purpose := "PurposeCoded"
		record := records
		if invalid[number] {
			kind = "StatementtYpe"
			purpose = "PurposecOded"
			record = nowhere
		}
		key := StatementKey(number)
		buyer := buyers[random.IntN(len(buyers))]
		date := "2026-" + padded(1+random.IntN(12), 2) + "-" + padded(1+random.IntN(28), 2)
		document.put(`<Statement currency="EUR">`, "\n <StatementHeader><StatementID>", key, "</StatementID><", kind, ">Delivery</", kind, "><",
			purpose, ">Original</", purpose, "><IssueDate>", date, "</IssueDate><Buyer>", buyer.xml, "</Buyer></StatementHeader>\n")
		record.put(`{"id":"`, key, `","sender":"ST_999","date":"`, date, `","buyer":"`, buyer.json, `","currency":"EUR","lines":[`)

		var total int64
		separator := ""
		lines = lines[:0]
		for i := range cmp.Or(s.Lines, 1+random.IntN(5)) {
			cents := 1 + random.Int64N(999_999)
			line := strconv.Itoa(i + 1)
			item := goods[random.IntN(len(goods))]
			if s.Each != nil {
				lines = append(lines, Line{item, cents})
			}
			amount := money(cents)
			document.put(" <StatementDetail><DeliveryIdentification><BuyerLineItemNumber>", line, "</BuyerLineItemNumber></DeliveryIdentification>",
				"<Description>", item, "</Description><Amount>", amount, "</Amount></StatementDetail>\n")
			record.put(separator, `{"number":`, line, `,"description":"`, item, `","amount":`, amount, "}")
			total += cents
			separator = ","
		}
		document.put(" <StatementSummary><TotalAmount>", money(total), "</TotalAmount></StatementSummary>\n</Statement>\n")
		record.put(`],"total":`, money(total), "}\n")
		batchTotal += total
		if s.Each != nil {
			s.Each(Statement{number, key, buyer.json, lines, total})
		}
	}
	document.put("<Trailer><Count>", strconv.Itoa(s.Count), "</Count><Total>", money(batchTotal), "</Total></Trailer>\n</StatementBatch>\n")
	return errors.Join(document.Flush(), records.Flush())
}

// text keeps the first write error for Flush.
type text struct{ *bufio.Writer }

func newText(w io.Writer) text { return text{bufio.NewWriterSize(w, 256<<10)} }

func (t text) put(pieces ...string) {
	for _, piece := range pieces {
		_, _ = t.WriteString(piece)
	}
}

func padded(n, width int) string {
	digits := strconv.Itoa(n)
	return "000000000"[:max(0, width-len(digits))] + digits
}

func money(cents int64) string {
	return strconv.FormatInt(cents/100, 10) + "." + padded(int(cents%100), 2)
}
