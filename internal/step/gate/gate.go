// Package gate decides, between Split and the fan-out, whether a document may go on. A gate is one check, which may hold
// the document until a person releases it. They come in three stages, each in an activity of its own:
//
//	CheckInput       in Split:    ambiguous readings, stated counts and totals, empty totals, the sender's own id, corrections
//	CheckJob         in Compare:  the gates that jobs have registered, such as the comparison of a reconcile flow
//	CheckMaxInvalid  in Screen:   max_invalid, for which everything is mapped first
//
// It promises that a document is cleared only once it has passed the first two. A stage can be repeated after a
// release: the cause that was released then holds no more, and the next gate has its turn.
package gate

import (
	"context"
	"errors"
	"strings"
	"time"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/process/cores"
	"example.com/tranche/internal/step/correction"
	"example.com/tranche/internal/step/delivery"
	"example.com/tranche/internal/step/stage"
)

// Step takes documents through the gates.
type Step struct {
	Documents *document.Catalog
	Flows     *flows.Cache
	// Stage maps a document for max_invalid.
	Stage *stage.Step
	// Corrections links a corrected reject to its original.
	Corrections *correction.Step
	Cores       cores.Pool
}

// Gate is one check. It holds the document with Document.Hold, and reports whether the document is held. It may be
// called any number of times for one document, also by two processes at once.
type Gate func(ctx context.Context, c Candidate) (held bool, err error)

// Candidate is a document that is split and has yet to pass the gates.
type Candidate struct {
	Document *document.Document
	// Flow is the one that the document was submitted with.
	Flow    *flows.Flow
	Summary pipeline.Summary
	// Cores bounds the heavy work of the process.
	Cores cores.Pool
	// Progress shows a count in the web UI under a name.
	Progress func(name string, count int64)
}

type jobGate struct {
	applies func(*flow.Flow) bool
	check   Gate
}

var jobGates []jobGate

// Register adds a job's gate for the flows that it applies to. Call it while the package is initialised.
func Register(applies func(*flow.Flow) bool, check Gate) {
	jobGates = append(jobGates, jobGate{applies: applies, check: check})
}

func gatesOfJobs(f *flows.Flow) []Gate {
	var gates []Gate
	for _, g := range jobGates {
		if g.applies(f.Flow) {
			gates = append(gates, g.check)
		}
	}
	return gates
}

// NeedsJob reports whether a document has yet to be taken through CheckJob.
func NeedsJob(f *flows.Flow, state document.State) bool {
	return !state.Cleared && len(gatesOfJobs(f)) > 0
}

// CheckInput is the first stage. It clears the document if that passes and its flow has no job with a gate.
func (s *Step) CheckInput(ctx context.Context, d *document.Document, f *flows.Flow, summary pipeline.Summary) error {
	c := Candidate{Document: d, Flow: f, Summary: summary, Cores: s.Cores, Progress: func(string, int64) {}}
	held, err := pass(ctx, c, checkDoubts, checkStated, checkEmptyTotals, s.checkSenderID, s.checkCorrection)
	if err != nil || held {
		return err
	}
	if err := input.FindRepeats(ctx, d, f); err != nil {
		return err
	}
	if f.Exclusive() {
		if err := awaitSuperseded(ctx, d); err != nil {
			return err
		}
	}
	if len(gatesOfJobs(f)) > 0 {
		return nil
	}
	return d.Clear(ctx)
}

// CheckJob is the second stage. It clears the document if that passes.
func (s *Step) CheckJob(ctx context.Context, d *document.Document, progress func(name string, count int64)) error {
	state, err := d.State(ctx)
	if err != nil {
		return err
	}
	if state.Ended() || state.Cleared || state.Held() {
		return nil
	}
	f, err := s.Flows.First(ctx, d)
	if err != nil {
		return err
	}
	gates := gatesOfJobs(f)
	if len(gates) == 0 {
		return nil
	}
	summary, err := d.Summary(ctx, state)
	if err != nil {
		return err
	}
	held, err := pass(ctx, Candidate{Document: d, Flow: f, Summary: summary, Cores: s.Cores, Progress: progress}, gates...)
	if errors.Is(err, delivery.ErrEnded) {
		return nil
	}
	if err != nil || held {
		return err
	}
	return d.Clear(ctx)
}

// pass calls gates in order until one holds the document.
func pass(ctx context.Context, c Candidate, gates ...Gate) (held bool, err error) {
	for _, check := range gates {
		held, err := check(ctx, c)
		if err != nil || held {
			return held, err
		}
	}
	return false, nil
}

// checkDoubts holds an input that allows two readings.
func checkDoubts(ctx context.Context, c Candidate) (bool, error) {
	return holdFor(ctx, c.Document, document.HoldDoubt, c.Summary.Doubts)
}

// checkStated holds an input that misses a count or a total that it states.
func checkStated(ctx context.Context, c Candidate) (bool, error) {
	return holdFor(ctx, c.Document, document.HoldMismatch, c.Summary.Mismatches)
}

// checkCorrection holds a correction that has no clear original, or that could deliver a transaction twice.
func (s *Step) checkCorrection(ctx context.Context, c Candidate) (bool, error) {
	return s.Corrections.Admit(ctx, c.Document, c.Flow)
}

func holdFor(ctx context.Context, d *document.Document, kind document.HoldKind, reasons []string) (bool, error) {
	if len(reasons) == 0 {
		return false, nil
	}
	return d.Hold(ctx, kind.Once(), strings.Join(reasons, "; "))
}

// awaitSuperseded waits for the messages that older documents still have in flight, so that none lands after ours.
func awaitSuperseded(ctx context.Context, d *document.Document) error {
	older, err := d.OpenSuperseded(ctx)
	if err != nil {
		return err
	}
	for id, status := range older {
		if status.Draining {
			return &delivery.Later{Delay: 200 * time.Millisecond, Reason: "waiting for the last messages of " + id}
		}
	}
	return nil
}
