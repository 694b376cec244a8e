package ack

import (
	"bufio"
	"encoding/json"
	"encoding/xml"
	"io"
	"maps"
	"slices"
	"time"

	"example.com/tranche/internal/ledger"
)

// writeJSON writes one line. It leaves the closing brace off the encoded struct, and streams the errors in before it.
func (a *Acknowledgement) writeJSON(out *bufio.Writer) error {
	head, err := json.Marshal(a)
	if err != nil {
		return err
	}
	_, _ = out.Write(head[:len(head)-1])
	_, _ = out.WriteString(`,"errors":[`)
	separator := ""
	err = a.eachError(func(entry Entry) (bool, error) {
		data, err := json.Marshal(entry)
		if err != nil {
			return false, err
		}
		_, _ = out.WriteString(separator)
		separator = ","
		_, err = out.Write(data)
		return true, err
	})
	_, _ = out.WriteString("]}\n")
	return err
}

type xmlAcknowledgement struct {
	XMLName  xml.Name   `xml:"Acknowledgement"`
	Document string     `xml:"document,attr"`
	Name     string     `xml:"name,attr"`
	Folder   string     `xml:"folder,attr,omitempty"`
	Flow     string     `xml:"flow,attr"`
	Revision int        `xml:"revision,attr"`
	Status   string     `xml:"status,attr"`
	Started  time.Time  `xml:"started,attr"`
	Finished *time.Time `xml:"finished,attr,omitempty"`
	Stated   *int64     `xml:"stated,attr"`
	Actual   int64      `xml:"actual,attr"`
	Valid    int64      `xml:"valid,attr"`
	ledger.Counts
	Reason  string `xml:",omitempty"`
	Changes *ledger.ChangeCounts
	Notes   []string    `xml:"Note"`
	Targets []xmlTarget `xml:"Target"`
	Errors  xmlErrors   `xml:"Error"`
}

type xmlTarget struct {
	Name string `xml:"name,attr"`
	ledger.Counts
}

type xmlErrors struct{ of *Acknowledgement }

func (x xmlErrors) MarshalXML(encoder *xml.Encoder, start xml.StartElement) error {
	return x.of.eachError(func(entry Entry) (bool, error) { return true, encoder.EncodeElement(entry, start) })
}

func (a *Acknowledgement) writeXML(out *bufio.Writer) error {
	x := xmlAcknowledgement{
		Document: a.Document, Name: a.Name, Folder: a.Folder, Flow: a.Flow, Revision: a.Revision, Status: a.Status, Started: a.Started,
		Finished: a.Finished, Stated: a.Stated, Actual: a.Actual, Valid: a.Valid, Counts: a.Counts,
		Reason: a.Reason, Changes: a.Changes, Notes: a.Notes, Errors: xmlErrors{a},
	}
	for _, name := range slices.Sorted(maps.Keys(a.Targets)) {
		x.Targets = append(x.Targets, xmlTarget{name, a.Targets[name]})
	}
	_, _ = out.WriteString(xml.Header)
	// The wrapper hides the bufio.Writer, which the encoder would flush after every element.
	encoder := xml.NewEncoder(struct{ io.Writer }{out})
	encoder.Indent("", "  ")
	if err := encoder.Encode(x); err != nil {
		return err
	}
	return out.WriteByte('\n')
}
