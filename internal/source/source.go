// Package source takes documents from where a flow finds them: a folder, a queue, or an HTTP intake. It knows nothing of
// Temporal. It promises that nothing leaves its source before it is stored, that one arrival makes one document however
// often and by whomever it is polled, and that the flow's alert gets one message for each incident.
//
// A [Poller] polls a flow's [Source], which is an inbox of files (inbox.go) or a queue of messages (queue.go). [Listen]
// serves an HTTP intake instead (intake.go). [Incidents] keeps track of trouble that belongs to no document, and [Watch]
// raises incidents about work that stands still after its document was taken.
//
// The package keeps these objects in the store:
//
//	inboxes/INBOX/FLOW    a flow that takes files from an inbox (members.go)
//	taken/INBOX/HASH      the receipt of a file that is being taken, or that cannot be moved away
//	left/INBOX/FLOW       since when a flow has left files for other flows (waiting.go)
//	handled/INBOX/HASH    a file that has lately been moved out of a shared inbox (route.go)
//	aside/FLOW/KIND/HASH  an archived or refused file that is to be cleared (clear.go)
//	incidents/FLOW/KEY    an incident that lasts, or whose alert is yet to be sent
package source

import (
	"context"
	"errors"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/engine"
	"example.com/tranche/internal/flow"
)

// Source is one kind of place to find documents in. It lives from poll to poll, and gets one call at a time. Another
// process may be polling the same place meanwhile.
type Source interface {
	// Poll hands everything that is waiting to p.Submit. It calls p.Settle if it has to act after a document has ended.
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
	Engine *engine.Engine
	Flow   *flows.Flow
	Runner Runner
	// Queue is the task queue of the documents.
	Queue string
	// Fanout and Again are those of every submission.
	Fanout string
	Again  bool
	// Detached says that the flow is opened only to be handed over to a worker.
	Detached bool
	// Collector, if set, gets each arrival in place of a submission.
	Collector Collector
}

// Collector stands between a source and its documents, for a job that makes documents of several arrivals.
type Collector interface {
	// Take gets each arrival in place of a submission.
	Take(context.Context, Arrival) (Taken, error)
	// ListenAnew is called when a scheduled run begins. Another worker may have had arrivals until then.
	ListenAnew()
	// Drained is called when a scheduled poll, which began at a time, has taken all there was.
	Drained(ctx context.Context, began time.Time) error
	// FinishPoll is called after a poll that a person waits for. It may poll again.
	FinishPoll(ctx context.Context, report func(Taken), poll func() error) error
}

type jobSource struct {
	applies func(*flow.Flow) bool
	open    func(Options) (Source, error)
}

var jobSources []jobSource

// Register adds the source of a job, for the flows that it applies to. Open must not use the network. Call Register
// while the package is initialised.
func Register(applies func(*flow.Flow) bool, open func(Options) (Source, error)) {
	jobSources = append(jobSources, jobSource{applies: applies, open: open})
}

// open builds the source that the flow names, without using the network.
func open(o Options) (Source, error) {
	for _, job := range jobSources {
		if job.applies(o.Flow.Flow) {
			return job.open(o)
		}
	}
	if err := checkSubfolders(o); err != nil {
		return nil, err
	}
	from, err := connector.NewSource(o.Flow.Source)
	if err != nil {
		return nil, err
	}
	switch from := from.(type) {
	case connector.Inbox:
		return newInbox(from, o), nil
	case connector.Queue:
		return &queue{Queue: from}, nil
	}
	return nil, errors.New("this source cannot be polled")
}
