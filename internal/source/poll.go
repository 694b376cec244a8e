package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/process/metrics"
	"example.com/tranche/internal/process/wait"
	"example.com/tranche/internal/step/intake"
)

// maxAtOnce is how many documents are stored and split side by side.
const maxAtOnce = 4

// Poll is one look at a source. It is safe for concurrent use.
type Poll struct {
	Options
	*Incidents
	// Manual means that somebody has asked for this poll, and waits for it.
	Manual  bool
	report  func(Taken)
	backlog *backlog

	mutex      sync.Mutex
	documents  int
	duplicates listing
	last       *document.Document
}

// Arrival is a document as a source has it.
type Arrival struct {
	// Name is what the sender called it, without a folder.
	Name    string
	Content io.Reader
	// Folder is the subfolder of the inbox that it came in, or empty.
	Folder string
	// Origin, if given, tells this arrival from any other. The same origin with the same content gives the same
	// document again, even in a flow where repeated content is otherwise a new document.
	Origin string
	// Headers may say where a piece belongs.
	Headers map[string]string

	// Payloads, if set, is a folder that has the index of the content already.
	Payloads document.Payloads
}

// What an arrival is called where its sender gives no name.
const (
	unnamedMessage = "message"
	unnamedUpload  = "document"
)

// Named reports whether the sender has given the arrival a name.
func (a Arrival) Named() bool { return a.Name != unnamedMessage && a.Name != unnamedUpload }

// Taken is a document that is stored and running.
type Taken struct {
	// Document is nil for a piece, which is stored and waits for others.
	Document *document.Document
	// Name is the arrival's, which for a duplicate may differ from the document's.
	Name string
	// Fresh means that this submission made the document, and Duplicate that an earlier arrival did.
	Fresh, Duplicate bool
	// Held, in place of a document, describes the arrivals that a Collector cannot make one of.
	Held *ack.Acknowledgement
	// Problem, in place of a document, tells whoever waits for the poll of files that no flow takes.
	Problem error
}

// Take stores an arrival and starts its document.
func (o Options) Take(ctx context.Context, a Arrival) (Taken, error) {
	if o.Collector != nil {
		return o.Collector.Take(ctx, a)
	}
	d, fresh, err := o.Engine.Intake.Submit(ctx, intake.Submission{
		Flow: o.Flow, Name: a.Name, Content: a.Content, Origin: a.Origin, Queue: o.Queue, Fanout: o.Fanout, Again: o.Again,
		HeadStart: !o.Detached, Payloads: a.Payloads, Folder: a.Folder,
	})
	if err != nil {
		return Taken{}, err
	}
	sameArrival := a.Origin != "" && a.Origin == d.Origin
	t := Taken{Document: d, Name: a.Name, Fresh: fresh, Duplicate: !fresh && !sameArrival}
	if t.Duplicate {
		metrics.Duplicates.WithLabelValues(d.Flow).Inc()
		o.Engine.Logger.Info("a duplicate is not sent again", "flow", d.Flow, "name", a.Name, "document", d.ID)
	} else if fresh {
		o.Engine.Logger.Info("a document is stored", "flow", d.Flow, "name", a.Name, "document", d.ID, "bytes", d.Size)
	}
	return t, o.LaunchUnlessLeft(ctx, d, fresh)
}

// LaunchUnlessLeft starts or resumes a document. A detached caller does not resume one, because that would take its
// work away from the workers.
func (o Options) LaunchUnlessLeft(ctx context.Context, d *document.Document, fresh bool) error {
	if o.Detached && !fresh {
		return nil
	}
	return o.Runner.Launch(ctx, d, fresh)
}

// Submit stores an arrival and starts its document. Call AwaitRoom first.
func (p *Poll) Submit(ctx context.Context, a Arrival) (Taken, error) {
	t, err := p.Take(ctx, a)
	if err != nil || t.Document == nil {
		return t, err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.documents++
	p.last = t.Document
	if t.Duplicate {
		p.duplicates.add(fmt.Sprintf("%s is the same as %s, which came as %s", t.Name, t.Document.ID, t.Document.Name))
	}
	p.report(t)
	return t, nil
}

// Launch starts or resumes a document that the source has stored by itself, and reports it.
func (p *Poll) Launch(ctx context.Context, d *document.Document, fresh bool) error {
	if err := p.Runner.Launch(ctx, d, fresh); err != nil {
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.documents++
	p.report(Taken{Document: d, Name: d.Name, Fresh: fresh})
	return nil
}

func (p *Poll) reportProblem(text string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.report(Taken{Problem: errors.New(text)})
}

// Documents counts the documents that the poll has reported so far.
func (p *Poll) Documents() int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.documents
}

// Refusal waits until the document has been read through, and returns why it is refused, or "".
func (p *Poll) Refusal(ctx context.Context, d *document.Document) (string, error) {
	if d == nil {
		return "", nil // The arrival is a fragment, and not yet a document.
	}
	began := time.Now()
	for {
		state, err := d.State(ctx)
		switch {
		case err != nil:
			return "", err
		case state.Refused:
			return d.RefusalReason(ctx)
		case state.Split || state.Ended() || state.Faulted():
			// A document that a fault holds is stored, and waiting for its release would stop the source.
			return "", nil
		}
		if err := wait.For(ctx, p.Engine.Pace(began)); err != nil {
			return "", err
		}
	}
}

// Settle waits until the document is settled or held.
func (p *Poll) Settle(ctx context.Context, d *document.Document) (*ack.Acknowledgement, error) {
	return p.Runner.Wait(ctx, d)
}

// width is how many arrivals may be taken side by side.
func (p *Poll) width() int {
	if p.Flow.Exclusive() || slices.ContainsFunc(p.Flow.Targets, func(t flow.Target) bool { return t.Ordered }) {
		return 1
	}
	return maxAtOnce
}

// listing keeps the first ten lines of a list that may be long, for an alert, and counts the rest.
type listing struct {
	lines []string
	count int
}

func (l *listing) add(line string) {
	l.count++
	if l.count <= 10 {
		l.lines = append(l.lines, ack.Plain(line))
	}
}

func (l *listing) String() string {
	text := strings.Join(l.lines, "\n")
	more := l.count - len(l.lines)
	if more > 0 {
		text += fmt.Sprintf("\nand %d more", more)
	}
	return text
}
