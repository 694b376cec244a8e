// Package source takes documents from where a flow finds them, without Temporal. It promises that nothing leaves its
// source before it is stored, that one arrival makes one document however often or by whomever it is polled, and that
// support hears of each incident once. In the store:
//
//	taken/FLOW/HASH       a file that is being taken, or that cannot be moved away
//	incidents/FLOW/KEY    trouble that lasts, or that support has yet to hear of
//
// Its Watch makes incidents of the work that stands still after a document is taken, too.
package source

import (
	"context"
	"errors"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
)

// Source is one kind of place to find documents in. It lives from poll to poll, and gets one call at a time. Another
// process may poll the same place meanwhile.
type Source interface {
	// Poll hands what is waiting to p.Submit. What must follow a document's end comes after p.Settle.
	Poll(ctx context.Context, p *Poll) error
	Close() error
}

// Runner runs stored documents.
type Runner interface {
	// Launch starts a fresh document, and resumes a known one if it is unfinished.
	Launch(ctx context.Context, d *document.Document, fresh bool) error
	// Wait returns a document's acknowledgement once it is settled or held.
	Wait(ctx context.Context, d *document.Document) (*ack.Acknowledgement, error)
}

// Options is what a flow's source works with.
type Options struct {
	Engine *document.Engine
	Flow   *document.Flow
	Runner Runner
	// Queue is the task queue of the documents.
	Queue string
	// Fanout and Again are those of every submission.
	Fanout string
	Again  bool
	// Detached says that the flow is opened only to be handed over to a worker.
	Detached bool
	// Collector, if set, gets each arrival as a piece.
	Collector *Collector
}

// open builds the source that the flow names, without using the network.
func open(o Options) (Source, error) {
	if o.Flow.Source.Changes != nil {
		return openDatabase(o)
	}
	from, err := connector.NewSource(o.Flow.Source)
	if err != nil {
		return nil, err
	}
	switch from := from.(type) {
	case connector.Inbox:
		return &inbox{Inbox: from, folder: folderOf(from)}, nil
	case connector.Queue:
		return &queue{Queue: from}, nil
	}
	return nil, errors.New("this source cannot be polled")
}
