package main

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"golang.org/x/sync/errgroup"
)

func init() {
	workloads = append(workloads, workload{2, "exchange", func(l *lab) (*match, error) {
		in, err := l.statements(l.scaled(200_000))
		ours := l.tranche("Tranche", examples+"exchange.yaml", in, oneEnvelopeEach)
		camel := l.java("Camel", in, oneEnvelopeEach, func(t *trial) []string {
			return []string{"CamelPeer", "exchange", in.path, statementsSchema, t.target.url, token}
		})
		return &match{
			title:       fmt.Sprintf("%d statements, one HTTP request each, 16 at a time", in.count),
			contestants: []*contestant{ours, camel},
			targets:     []target{faster(ours, camel, 2)},
		}, err
	}})
}

// statement is read both from an envelope and from an expected record.
type statement struct {
	ID       string `xml:"StatementHeader>StatementID"`
	Sender   string `xml:"-"`
	Date     string `xml:"StatementHeader>IssueDate"`
	Buyer    string `xml:"StatementHeader>Buyer"`
	Currency string `xml:"currency,attr"`
	Lines    []struct {
		Number      int `xml:"DeliveryIdentification>BuyerLineItemNumber"`
		Description string
		Amount      json.Number
	} `xml:"StatementDetail"`
	Total json.Number `xml:"StatementSummary>TotalAmount"`
}

func oneEnvelopeEach(t *trial, in input) error {
	var got, want tally
	var reading errgroup.Group
	reading.Go(func() error {
		return read(in.expected, func(records io.Reader) error {
			return decodeEach(json.NewDecoder(records).Decode, func(s statement) error {
				want.add(http.MethodPost, "/statements", "Bearer "+token, want.count+1, s)
				return nil
			})
		})
	})
	err := t.target.each(func(r request) error {
		var envelope struct {
			XMLName   xml.Name  `xml:"Envelope"`
			Sender    string    `xml:"Header>Sender"`
			Reference string    `xml:"Header>Reference"`
			Statement statement `xml:"Body>Statement"`
		}
		if err := xml.Unmarshal(r.Body, &envelope); err != nil {
			return fmt.Errorf("%w in %.500q", err, r.Body)
		}
		envelope.Statement.Sender = envelope.Sender
		number := envelope.Reference[strings.LastIndex(envelope.Reference, "-")+1:]
		got.add(r.Method, r.Path, r.Authorization, number, envelope.Statement)
		return nil
	})
	if err := errors.Join(err, reading.Wait()); err != nil {
		return err
	}
	return got.differs(want, "requests")
}
