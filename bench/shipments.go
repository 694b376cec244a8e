package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
)

func init() {
	workloads = append(workloads, workload{14, "shipments", func(l *lab) (*match, error) {
		count := l.scaled(1_000_000)
		in, errInput := l.generate("shipments.xml", count, func(document, expected io.Writer) error { return writeManifest(document, expected, count) })
		ours := l.tranche("Tranche", "bench/shipments.yaml", in, expectedFile)
		reference, err := l.reference()
		return &match{
			title:       fmt.Sprintf("a second shape of XML: %d shipments with random ids and text, and optional elements", count),
			contestants: []*contestant{ours, reference},
			targets:     []target{nearly(ours, reference)},
		}, errors.Join(errInput, err)
	}})
}

// manifest writes a document that fits shipments.xsd, and the records that shipments.yaml makes of it.
type manifest struct {
	dice
	// The writers keep their first error for Flush.
	document, records *bufio.Writer
}

func writeManifest(document, expected io.Writer, count int) error {
	m := manifest{newDice(), bufio.NewWriterSize(document, 1<<20), bufio.NewWriterSize(expected, 1<<20)}
	put(m.document, `<?xml version="1.0" encoding="UTF-8"?>`, "\n", `<Manifest xmlns="urn:example:shipping">`, "\n")
	m.element(1, "Carrier", "Fjord Freight")
	var total int
	for range count {
		total += m.shipment()
	}
	m.element(1, "ShipmentCount", fmt.Sprint(count))
	m.element(1, "TotalCharge", money(total))
	put(m.document, "</Manifest>\n")
	return errors.Join(m.document.Flush(), m.records.Flush())
}

func (m manifest) shipment() (charge int) {
	id := m.id()
	put(m.document, `  <Shipment id="`, id, `"`, m.sometimes(4, ` express="true"`), ">\n")
	date := m.element(2, "DispatchDate", m.date())
	reference := m.element(2, "CustomerReference", m.sometimes(2, m.id()))
	put(m.document, "    <Consignee>\n")
	name := m.element(3, "Name", m.words(4))
	m.element(3, "Attention", m.sometimes(3, m.words(2)))
	var street string
	if m.oneIn(5) {
		m.element(3, "PickupPoint", m.id())
	} else {
		street = m.element(3, "Street", m.words(3))
	}
	m.element(3, "City", m.words(2))
	put(m.document, "    </Consignee>\n")
	put(m.records, `{"id":"`, id, `","carrier":"Fjord Freight","date":"`, date, `","reference":`, jsonText(reference),
		`,"name":`, jsonText(name), `,"street":`, jsonText(street), `,"parcels":[`)
	for i := range 1 + m.IntN(5) {
		if i > 0 {
			put(m.records, ",")
		}
		m.parcel()
	}
	m.element(2, "Instructions", m.sometimes(4, m.words(12)))
	charge = m.IntN(100_000)
	m.element(2, "FreightCharge", money(charge))
	put(m.document, "  </Shipment>\n")
	put(m.records, `],"charge":`, money(charge), "}\n")
	return charge
}

func (m manifest) parcel() {
	put(m.document, "    <Parcel>\n")
	code := m.element(3, "TrackingCode", m.id())
	m.element(3, "Contents", m.sometimes(2, m.words(5)))
	weight := m.element(3, "GrossWeight", money(m.IntN(5000)))
	insured := m.element(3, "InsuredValue", m.sometimes(3, money(m.IntN(1_000_000))))
	put(m.document, m.sometimes(6, "      <Fragile/>\n"), "    </Parcel>\n")
	put(m.records, `{"code":"`, code, `","weight":`, weight, `,"insured":`, cmp.Or(insured, "null"), "}")
}

// element writes an element on a line of its own, unless its text is empty, and returns the text.
func (m manifest) element(depth int, name, text string) string {
	if text != "" {
		put(m.document, "      "[:2*depth], "<", name, ">", xmlEscapes.Replace(text), "</", name, ">\n")
	}
	return text
}

func put(w *bufio.Writer, pieces ...string) {
	for _, piece := range pieces {
		_, _ = w.WriteString(piece)
	}
}
