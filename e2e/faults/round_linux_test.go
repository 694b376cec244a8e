package faults_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/tranche/internal/testkit/sample"
	"example.com/tranche/internal/testkit/world"
)

const (
	concurrency = 4
	latency     = 40 * time.Millisecond
)

type shape struct {
	name, fanout, parts, per string
	batch                    sample.Statements
}

var shapes = []shape{
	{"a child for each", "each", "", "transaction", sample.Statements{Count: 250, Invalid: []int{17}}},
	{"packs", "packed", "", "transaction", sample.Statements{Count: 400, Lines: 12, Invalid: []int{300}}},
	{"parts", "auto", "  parts: {line: StatementDetail, size: 40}\n", "part", sample.Statements{Count: 4, Lines: 4000}},
}

// round is one document under faults, with two workers.
type round struct {
	*world.World
	shape    shape
	random   *rand.Rand
	target   *world.Target
	consumer *consumer
	workers  []*world.Process
	document string
	injected []string
	// crashes are the times of the faults after which messages in flight may repeat.
	crashes []time.Time
	// forgetful says that a fault has taken records of deliveries in a way that cannot be known, so that messages repeat.
	forgetful bool
	// copies has the sound content of the files that were damaged.
	copies map[string][]byte
	// errand is the latest command that a person had to give, and errands counts them.
	errand  *world.Process
	errands int
}

func prepare(t *testing.T, s shape) (*world.World, *world.Target) {
	w := world.New(t)
	w.Statements("batch.xml", s.batch)
	w.Write("batch.xml", inManyScripts(w.Read("batch.xml")))
	w.StatementsFlow("flow.yaml", s.parts+fmt.Sprintf(`fanout: %s
targets:
  web:
    http: {url: "${URL}/{number}/{part}"}
    per: %s
    format: json
    concurrency: %d
    retry: &retry {attempts: 1000, delay: 100ms, max_delay: 500ms}
  files: {dir: out, per: %[2]s, name: "{number}-{part}.xml", rate: "${RATE:-100000}", retry: *retry}
  batches: {dir: out, per: document, max: %[4]d, format: jsonl, name: "batch-{batch}.jsonl", rate: "${BATCH_RATE:-1000}", retry: *retry}
rejects: {dir: out, name: "reject-{number}.xml", retry: *retry}
`, s.fanout, s.per, concurrency, s.batch.Count/12+1))
	return w, w.Target("URL")
}

// inManyScripts begins each key with letters of another script.
func inManyScripts(batch string) string {
	scripts := []string{"", "MÜ-", "東京", "счёт ", "رقم", "🧾"}
	parts := strings.SplitAfter(batch, "<StatementID>")
	for i := 1; i < len(parts); i++ {
		parts[i] = scripts[i%len(scripts)] + parts[i]
	}
	return strings.Join(parts, "")
}

func newRound(t *testing.T, s shape, random *rand.Rand) *round {
	r := &round{shape: s, random: random, copies: map[string][]byte{}}
	r.World, r.target = prepare(t, s)
	// Files and batches are slowed to last as long as the requests, so that faults meet all three.
	r.Env["RATE"], r.Env["BATCH_RATE"] = "60", "3"
	r.target.Always(world.Reply{Delay: latency})
	r.consumer = consume(r.World)
	r.workers = []*world.Process{r.Worker(), r.Worker()}
	r.document = r.Ack(0, "run", "flow.yaml", "batch.xml", "--detach").Document
	return r
}

func (r *round) open() bool { return len(r.Files("data/store/open")) > 0 }

// inject lets the work move a little, and then injects a fault. It reports false if the document is already settled.
func (r *round) inject(f fault) bool {
	if len(r.injected) > 0 {
		before := len(r.target.Taken())
		r.Await("the work goes on", func() bool { return len(r.target.Taken()) > before+concurrency || r.operate() })
	}
	time.Sleep(time.Duration(r.random.IntN(300)) * time.Millisecond)
	if r.operate() {
		return false
	}
	r.injected = append(r.injected, f.name)
	if f.repeats {
		r.crashes = append(r.crashes, time.Now())
	}
	f.inject(r)
	return true
}

type verdict struct {
	violations           []string
	messages, allRepeats int
	repeats              []int // by the fault that caused them
}

func (v *verdict) require(holds bool, violation string) {
	if !holds && !slices.Contains(v.violations, violation) {
		v.violations = append(v.violations, violation)
	}
}

// finish waits for the document, and compares all that went out with an undisturbed run.
func (r *round) finish() (v verdict) {
	r.Await("the document is settled", r.operate)
	for _, worker := range r.workers {
		worker.Kill()
	}
	want := undisturbed(r.T.(*testing.T), r.shape)
	v.require(r.Status(r.document).Counts == want.ack.Counts, "the counts differ")

	files, twice := r.consumer.stop()
	if len(twice) > 0 {
		r.T.Log("files that appeared twice:", twice)
	}
	v.require(len(twice) == 0 || r.forgetful, "a file appeared twice")
	v.require(maps.Equal(files, want.files), "files are missing, partial or different")
	v.require(len(r.Files("out")) == 0, "temporary files are left")

	taken := map[string]world.Request{}
	byFault := make([]int, len(r.crashes)+1)
	for _, request := range r.target.Requests() {
		v.require(request.Key == want.requests[request.Path].Key && request.Body == want.requests[request.Path].Body, "a request differs in key or bytes")
		if earlier, repeat := taken[request.Path]; repeat {
			byFault[r.blame(earlier)]++
			v.allRepeats++
		}
		if request.Taken {
			taken[request.Path] = request
		} else {
			delete(taken, request.Path) // which leaves one repeat, however many tries it takes
		}
	}
	v.require(len(taken) == len(want.requests), "requests are missing")
	v.messages = len(taken) + len(files)
	v.repeats = byFault
	bounded := slices.Max(byFault) <= concurrency && byFault[len(r.crashes)] == 0
	v.require(bounded || r.forgetful, "HTTP repeats exceed the concurrency")
	return v
}

// blame returns the fault that a request was in flight at: the first that came after it, or one that was then taking effect.
func (r *round) blame(request world.Request) int {
	after, _ := slices.BinarySearchFunc(r.crashes, request.At, time.Time.Compare)
	if after > 0 && (after == len(r.crashes) || request.At.Sub(r.crashes[after-1]) < r.crashes[after].Sub(request.At) || r.crashes[after].Sub(request.At) > time.Second) {
		return after - 1
	}
	return after
}

type outcome struct {
	ack      world.Ack
	files    map[string]string
	requests map[string]world.Request
}

var outcomes sync.Map // by shape

func undisturbed(t *testing.T, s shape) outcome {
	known, _ := outcomes.LoadOrStore(s.name, sync.OnceValue(func() outcome {
		w, target := prepare(t, s)
		o := outcome{requests: map[string]world.Request{}}
		o.ack, o.files = w.Start("starter", "run", "flow.yaml", "batch.xml", "--json").Wait(world.AnyStatus).Ack(), w.Files("out")
		for _, request := range target.Requests() {
			o.requests[request.Path] = request
		}
		return o
	}))
	return known.(func() outcome)()
}

// consumer takes every file the instant it appears, as the program behind a folder may.
type consumer struct {
	mutex sync.Mutex
	files map[string]string
	twice []string
	end   func()
}

func consume(w *world.World) *consumer {
	c := &consumer{files: map[string]string{}}
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for last := false; !last; {
			select {
			case <-done:
				last = true
			case <-time.After(2 * time.Millisecond):
			}
			c.take(w)
		}
	})
	c.end = sync.OnceFunc(func() { close(done); running.Wait() })
	w.T.Cleanup(c.end)
	return c
}

func (c *consumer) take(w *world.World) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	entries, _ := os.ReadDir(w.Path("out"))
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, ".") && os.Rename(w.Path("out/"+name), w.Path("taken")) == nil {
			_, seen := c.files[name]
			content, _ := os.ReadFile(w.Path("taken"))
			c.files[name] = string(content)
			if seen {
				c.twice = append(c.twice, name)
			}
		}
	}
}

func (c *consumer) names() []string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Collect(maps.Keys(c.files))
}

func (c *consumer) stop() (files map[string]string, twice []string) {
	c.end()
	return c.files, c.twice
}
