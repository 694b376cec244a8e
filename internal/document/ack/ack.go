// Package ack writes what Tranche reports: a document's acknowledgement as text, JSON, XML or a web page, and the trace
// of one transaction. It promises that memory does not grow with the number of errors, which are streamed, and that
// text from a document cannot steer a terminal or a browser.
package ack

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/ledger"
)

// Statuses of a document.
const (
	Running   = "running"
	Complete  = "complete"
	Partial   = "partial"
	Held      = "held"
	Refused   = "refused"
	Cancelled = "cancelled"
)

// The beginnings of the reasons of some holds.
const (
	// NotCompared is for a reconcile flow that could not get the target's listing.
	NotCompared = "the file could not be compared: "
	// Faulted is for an error that trying again cannot cure.
	Faulted = "the step "
	// Restored is for a document that was unfinished in a backup.
	Restored = "it comes from a backup"
	// InDoubt is for messages of which only a person can find out whether they were sent.
	InDoubt = "messages are in doubt: "
)

// Statuses lists them all.
var Statuses = []string{Running, Complete, Partial, Held, Refused, Cancelled}

// Acknowledgement accounts for every transaction of a document.
type Acknowledgement struct {
	Document string     `json:"document"`
	Name     string     `json:"name"`
	Folder   string     `json:"folder,omitempty"`
	Flow     string     `json:"flow"`
	Revision int        `json:"revision"`
	Status   string     `json:"status"`
	Reason   string     `json:"reason"`
	Started  time.Time  `json:"started"`
	Finished *time.Time `json:"finished"`
	// Stated is nil where the document states no count.
	Stated *int64 `json:"stated"`
	Actual int64  `json:"actual"`
	Valid  int64  `json:"valid"`
	ledger.Counts
	Targets map[string]ledger.Counts `json:"targets"`
	// Changes is what a reconcile flow found.
	Changes *ledger.ChangeCounts `json:"changes,omitempty"`
	Notes   []string             `json:"notes,omitempty"`
	// Fragments is set if this is about a set of fragments that is no document yet.
	Fragments *Fragments `json:"fragments,omitempty"`
	// Duplicate says that this answers a second submission, of which nothing was sent.
	Duplicate bool `json:"duplicate,omitempty"`
	// DryRun says that nothing was sent, and that pending transactions would be.
	DryRun bool `json:"dry_run,omitempty"`
	// Messages are a dry run's first messages.
	Messages []Message `json:"messages,omitempty"`

	// Errors yields the invalid and failed transactions in source order, as often as it is ranged over. It may be nil.
	Errors iter.Seq2[Entry, error] `json:"-"`
}

// Entry is an invalid or failed transaction.
type Entry struct {
	Number   int64             `json:"number" xml:"number,attr"`
	Key      string            `json:"key" xml:"key,attr"`
	Name     string            `json:"name" xml:"name,attr"`
	Outcome  string            `json:"outcome" xml:"outcome,attr"`
	Problems []problem.Problem `json:"problems" xml:"Problem"`
}

// Message is a message as it would go out.
type Message struct {
	Target string `json:"target"`
	// Name is the file or object name, where the target has one.
	Name string `json:"name,omitempty"`
	Body string `json:"body"`
	// Cut says that only the beginning of the body is here.
	Cut bool `json:"cut,omitempty"`
}

// Write writes the whole acknowledgement as text, json or xml. A Page writes html.
func (a *Acknowledgement) Write(w io.Writer, format string) error {
	switch format {
	case "json":
		return buffered(w, a.writeJSON)
	case "xml":
		return buffered(w, a.writeXML)
	case "text":
		return buffered(w, func(out *bufio.Writer) error { return a.writeText(out, -1) })
	default:
		return fmt.Errorf("an acknowledgement cannot be written as %s", format)
	}
}

// WriteBrief writes text that fits a terminal or an email, however many errors there are.
func (a *Acknowledgement) WriteBrief(w io.Writer) error {
	return buffered(w, func(out *bufio.Writer) error { return a.writeText(out, briefEntries) })
}

// Advice says what a person can do about the document, or is empty.
func (a *Acknowledgement) Advice() string {
	switch {
	case a.DryRun:
		return ""
	case a.Status == Held && a.Fragments != nil:
		return a.Fragments.advice(a.Document)
	case a.Status == Held && strings.HasPrefix(a.Reason, NotCompared):
		return "Nothing was sent. To try again: starter release " + a.Document
	case a.Status == Held && strings.HasPrefix(a.Reason, Faulted):
		return "What was sent stays sent. Once the cause is mended: starter release " + a.Document + ". To give up the rest: starter cancel " + a.Document
	case a.Status == Held && strings.HasPrefix(a.Reason, Restored):
		return "If the receivers can take a repeat: starter release " + a.Document + ". To give up the rest: starter cancel " + a.Document
	case a.Status == Held && strings.HasPrefix(a.Reason, InDoubt):
		return "To list them, and to say which ones the receiver has: starter decide " + a.Document
	case a.Status == Held:
		return "Nothing was sent. To send it as it is: starter release " + a.Document
	case a.Status == Refused:
		return "Nothing was sent. Correct the document or the flow, and submit it again."
	case a.Status == Partial && a.Failed > 0:
		return "To send what failed, and nothing else: starter replay " + a.Document
	case a.Status == Partial:
		return "Submit the invalid transactions again once corrected. If the flow is at fault: starter replay " + a.Document + " --flow FLOW"
	default:
		return ""
	}
}

// buffered lets writers ignore the error of each small write: a bufio.Writer keeps the first for Flush.
func buffered(w io.Writer, write func(*bufio.Writer) error) error {
	out := bufio.NewWriterSize(w, 64<<10)
	if err := write(out); err != nil {
		return err
	}
	return out.Flush()
}

func (a *Acknowledgement) eachError(visit func(Entry) (more bool, err error)) error {
	if a.Errors == nil {
		return nil
	}
	for entry, err := range a.Errors {
		if err != nil {
			return err
		}
		more, err := visit(entry)
		if err != nil {
			return err
		}
		if !more {
			return nil
		}
	}
	return nil
}
