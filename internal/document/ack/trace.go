package ack

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/ledger"
)

// briefDeliveries is how many of one target's sent messages a trace spells out as text.
const briefDeliveries = 5

// Trace is what happened to one transaction.
type Trace struct {
	Key      string    `json:"key"`
	Document string    `json:"document"`
	Name     string    `json:"name"`
	Folder   string    `json:"folder,omitempty"`
	Flow     string    `json:"flow"`
	Started  time.Time `json:"started"`
	Number   int64     `json:"number"`
	Line     int64     `json:"line"`
	Change   string    `json:"change,omitempty"`
	Outcome  string    `json:"outcome"`
	// Reason says why a transaction has got no further.
	Reason     string            `json:"reason,omitempty"`
	Problems   []problem.Problem `json:"problems,omitempty"`
	Deliveries []Delivery        `json:"deliveries,omitempty"`
	// Corrects names the invalid transaction that this one corrects, and Corrections are those that correct this one.
	Corrects    string       `json:"corrects,omitempty"`
	Corrections []Correction `json:"corrections,omitempty"`
	// URL is the workflow's page in the web UI.
	URL string `json:"url,omitempty"`
}

// Correction is a transaction that takes the place of an invalid one.
type Correction struct {
	Name  string `json:"name"`
	State string `json:"state"`
}

// Delivery is one message that carries a transaction, or else a target's outcome.
type Delivery struct {
	Target  string `json:"target"`
	Part    int    `json:"part,omitempty"`
	Batch   int64  `json:"batch,omitempty"`
	Outcome string `json:"outcome"`
	// Resend is the number of the resend that this is a message of, or 0.
	Resend int `json:"resend,omitempty"`
	// To is the connector or HTTP method, and the address as the flow spells it.
	To string `json:"to,omitempty"`
	// ID is the idempotency key or message id.
	ID   string    `json:"id,omitempty"`
	Sent time.Time `json:"sent,omitzero"`
	// Reply is the receipt, such as a status or a file's name, or else the last error.
	Reply    string    `json:"reply,omitempty"`
	Attempts []Attempt `json:"attempts,omitempty"`
	Body     string    `json:"body,omitempty"`
	// Cut says that only the beginning of the body is here.
	Cut bool `json:"cut,omitempty"`
}

// Attempt is how one try ended.
type Attempt struct {
	Time   time.Time `json:"time"`
	Result string    `json:"result"`
	Reply  string    `json:"reply"`
}

// AddAttempt adds one of the message's records.
func (d *Delivery) AddAttempt(r ledger.Record) {
	d.Attempts = append(d.Attempts, Attempt{Time: r.Time.UTC(), Result: r.Event.String(), Reply: r.Detail})
	if r.Event == ledger.Delivered && d.Sent.IsZero() {
		d.Sent = r.Time.UTC()
	}
}

const millisecondTime = "2006-01-02T15:04:05.000Z07:00"

// Write writes the trace as text.
func (t *Trace) Write(w io.Writer) error {
	return buffered(w, func(out *bufio.Writer) error {
		place := fmt.Sprintf("transaction %d of %s", t.Number, t.Name)
		if t.Line > 0 {
			place += fmt.Sprintf(", line %d", t.Line)
		}
		writeRow(out, "Key", strconv.QuoteToGraphic(t.Key))
		writeRow(out, "Outcome", t.Outcome)
		writeRow(out, "Reason", t.Reason)
		writeRow(out, "Change", t.Change)
		writeRow(out, "Source", place)
		writeRow(out, "Folder", t.Folder)
		writeRow(out, "Document", fmt.Sprintf("%s, flow %s, arrived %s", t.Document, t.Flow, t.Started.Format(time.RFC3339)))
		writeRow(out, "Web UI", t.URL)
		writeRow(out, "Corrects", t.Corrects)
		for _, c := range t.Corrections {
			writeRow(out, "Corrected", "by "+c.Name+": "+c.State)
		}
		for _, p := range t.Problems {
			writeRow(out, "Problem", describeProblem(p))
		}
		// uneventful counts, for each target, the messages that did not fail and took at most one try.
		uneventful := map[string]int{}
		for _, d := range t.Deliveries {
			if d.Outcome != ledger.Failed.String() && len(d.Attempts) <= 1 {
				uneventful[d.heading()]++
				if uneventful[d.heading()] > briefDeliveries {
					continue
				}
			}
			d.write(out)
		}
		for _, d := range t.Deliveries {
			further := uneventful[d.heading()] - briefDeliveries
			if further > 0 {
				writeRow(out, "Target", fmt.Sprintf("%s: %d more messages; --json lists them all", d.heading(), further))
				delete(uneventful, d.heading())
			}
		}
		return nil
	})
}

// heading is the target's name, with the resend if the message is of one.
func (d *Delivery) heading() string {
	if d.Resend == 0 {
		return d.Target
	}
	return fmt.Sprintf("%s, resend %d", d.Target, d.Resend)
}

func (d *Delivery) write(out *bufio.Writer) {
	title := d.heading()
	if d.Part != 0 {
		title += fmt.Sprintf(", part %d", d.Part)
	} else if d.Batch != 0 {
		title += fmt.Sprintf(", in batch %d", d.Batch)
	}
	writeRow(out, "Target", title+": "+d.Outcome)
	writeRow(out, "  To", d.To)
	writeRow(out, "  Id", d.ID)
	for _, a := range d.Attempts {
		writeRow(out, "  Attempt", fmt.Sprintf("%s  %s: %s", a.Time.Format(millisecondTime), a.Result, a.Reply))
	}
	label := "  Body"
	for line := range strings.Lines(d.Body) {
		writeRow(out, label, strings.TrimRight(line, "\r\n"))
		label = ""
	}
	if d.Cut {
		writeRow(out, "", "[and so on]")
	}
}
