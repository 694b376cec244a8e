package send

import (
	"context"
	"sync"
	"time"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/ledger"
)

// expectFor is how long a status is kept for the sends that follow it.
const expectFor = time.Minute

// expected is the status that a document's batches were last found open in, and the outputs that have yet to use it.
type expected struct {
	mutex   sync.Mutex
	status  *document.Status
	since   time.Time
	outputs map[ledger.Output]bool
}

// Expect keeps a status for the first attempt at each route's batches. Otherwise each of a flow's targets would read the
// records of all the others.
//
// An old status is as safe as a new one, which is also out of date by the time that it is acted on. The members of a
// batch and their bytes are fixed. If another attempt has begun since, this one finds the name of its log taken. And
// once it has its log, it looks for a replay, a pause or an end.
func Expect(d *document.Document, status *document.Status, routes []document.Route) {
	e := document.Cached[expected](d)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.status = nil
	e.since = time.Now()
	e.outputs = map[ledger.Output]bool{}
	for _, route := range routes {
		if status.Rounds == 0 && status.Plan.Batched(route.Output) && !status.Whole.Attempted(route.Output) {
			e.outputs[route.Output] = true
			e.status = status
		}
	}
}

// statusFor gives an output the expected status once, and otherwise loads the present one.
func statusFor(ctx context.Context, d *document.Document, output ledger.Output) (*document.Status, error) {
	status := document.Cached[expected](d).take(output)
	if status != nil {
		return status, nil
	}
	return d.LoadStatus(ctx)
}

func (e *expected) take(output ledger.Output) *document.Status {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if !e.outputs[output] || time.Since(e.since) > expectFor {
		return nil
	}
	status := e.status
	delete(e.outputs, output)
	if len(e.outputs) == 0 {
		e.status = nil
	}
	return status
}
