package activities

import (
	"context"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"

	"example.com/tranche/internal/source"
)

// The codes under which a step is tried again. The web UI shows them, and Wake picks steps by them.
const (
	// codeWaiting is for a step that keeps to its receiver's pace, or waits for its turn.
	codeWaiting = "Waiting"
	// codeTelling is the same for an acknowledgement or alert, which goes out even if the document is paused, held or cancelled.
	codeTelling = "WaitingToTell"
	// codeHalted is for a step of a paused or held document.
	codeHalted = "Halted"
	// codeTargetDown is for a step that leaves the probing of a receiver to others.
	codeTargetDown = "TargetDown"
	// The others are passing errors.
	codeFault    = "Fault"
	codeFlow     = "Flow"
	codeDiskFull = "DiskFull"
)

const (
	// longestHalt is also how long a step may oversleep where Temporal does not let it be woken.
	longestHalt = 5 * time.Minute
	// A step that meets a passing error waits for a share of the time that it has been failing.
	failingShare   = 4
	longestFailing = 30 * time.Second
	// lateRetry is how late a retry may be before the step is taken to have gone on in another process.
	lateRetry = time.Minute
	// faultLife is how long one fault file stands for all errors of a step of a document. The log has each.
	faultLife = time.Hour
)

// setback is a run of attempts at one step that all ended in the same way.
type setback struct {
	code    string
	since   time.Time
	expires time.Time
	// trying says that a further attempt is under way, which may take any time to fail.
	trying bool
	// stall is set if status should show the setback.
	stall source.Stall
}

type keptFault struct {
	words func() string
	at    time.Time
}

// setbacks remembers how long steps have been waiting or failing, which Temporal does not tell an activity.
type setbacks struct {
	mutex  sync.Mutex
	byStep map[string]setback
	faults map[string]keptFault
}

func stepID(ctx context.Context) string {
	info := activity.GetInfo(ctx)
	return info.WorkflowExecution.RunID + "/" + info.ActivityID
}

// begin notes that an attempt has begun. It must be followed by note or clear.
func (s *setbacks) begin(ctx context.Context) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	id := stepID(ctx)
	if old, ok := s.byStep[id]; ok {
		old.trying = true
		if old.stall.Outage {
			old.stall = source.Stall{} // The receiver may be back, and this attempt may then send for a long time.
		}
		s.byStep[id] = old
	}
}

// lasted returns how long the present step's attempts have ended with a code.
func (s *setbacks) lasted(ctx context.Context, code string) time.Duration {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	old := s.byStep[stepID(ctx)]
	if old.code != code {
		return 0
	}
	return time.Since(old.since)
}

// note records how the present attempt has ended, and when the next is due.
func (s *setbacks) note(ctx context.Context, code string, delay time.Duration, stall source.Stall) {
	if activity.GetInfo(ctx).IsLocalActivity {
		return // It goes on as an ordinary activity, under another id.
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.byStep == nil {
		s.byStep = map[string]setback{}
	}
	id := stepID(ctx)
	current := s.byStep[id]
	if current.code != code {
		current = setback{code: code, since: time.Now()}
	}
	current.stall = stall
	current.trying = false
	current.expires = time.Now().Add(delay + lateRetry)
	s.byStep[id] = current
}

// clear forgets the present step, which has got on.
func (s *setbacks) clear(ctx context.Context) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.byStep, stepID(ctx))
}

// stalls returns what status should show, and forgets what is old.
func (s *setbacks) stalls() (stalls []source.Stall) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for id, setback := range s.byStep {
		if !setback.trying && time.Now().After(setback.expires) {
			delete(s.byStep, id)
		} else if setback.stall.Document != "" {
			stalls = append(stalls, setback.stall)
		}
	}
	for key, fault := range s.faults {
		if time.Since(fault.at) > faultLife {
			delete(s.faults, key)
		}
	}
	return stalls
}

// keepOnce calls keep for the first of the errors under a key, whose texts often differ only in a temporary name.
func (s *setbacks) keepOnce(key string, keep func() string) string {
	s.mutex.Lock()
	if s.faults == nil {
		s.faults = map[string]keptFault{}
	}
	fault, kept := s.faults[key]
	if !kept {
		fault = keptFault{words: sync.OnceValue(keep), at: time.Now()}
		s.faults[key] = fault
	}
	s.mutex.Unlock()
	return fault.words()
}
