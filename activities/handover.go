package activities

import (
	"context"
	"sync"
	"time"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/ledger"
)

// In a unit's first round, each step leaves its listing of the unit for the next step of the same run, which then needs
// none of its own. Any listing is out of date by the time that it is acted on, so the steps never rest on its freshness:
//
//   - Map leaves a listing in which nothing is published. If something is by now, Publish's write finds its name taken,
//     and Publish lists the unit after all.
//   - Publish leaves a listing with only its own record. If an attempt has begun since, Send finds the name of its log
//     taken. And once it has its log, Send lists the unit again, which shows any replay.
//
// A listing is taken once, so a step that is tried again reads everything anew, as does one in another process.
const (
	handoverLife = time.Minute
	maxHandovers = 4096
)

// handovers are the listings that the steps of one document have left.
type handovers struct {
	mutex sync.Mutex
	left  map[nextStep]handover
}

// nextStep names the step that a listing is left for.
type nextStep struct {
	run   string
	first int64
	// send is false for Publish, which has no output.
	send   bool
	output ledger.Output
}

type handover struct {
	listing ledger.Listing
	at      time.Time
}

func publishOf(ctx context.Context, in UnitInput) nextStep {
	return nextStep{run: runID(ctx), first: in.Unit.First}
}

func sendOf(ctx context.Context, in UnitInput, route Route) nextStep {
	return nextStep{run: runID(ctx), first: in.Unit.First, send: true, output: route.Output}
}

func (h *handovers) leave(step nextStep, listing ledger.Listing) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	// Those for steps that ran in another process are never taken.
	if h.left == nil || len(h.left) >= maxHandovers {
		h.left = map[nextStep]handover{}
	}
	h.left[step] = handover{listing: listing, at: time.Now()}
}

func (h *handovers) take(step nextStep) (ledger.Listing, bool) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	left := h.left[step]
	delete(h.left, step)
	return left.listing, time.Since(left.at) < handoverLife
}

// follow is enter for a step that may have been left a listing.
func (a *Activities) follow(ctx context.Context, ref Ref, step nextStep) (*document.Document, ledger.Listing, error) {
	d, err := a.Engine.Document(ctx, ref.Document)
	if err != nil {
		return nil, ledger.Listing{}, err
	}
	round, left := document.Cached[handovers](d).take(step)
	if left {
		return d, round, nil
	}
	return a.enter(ctx, ref, step.first)
}
