package faults_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"example.com/tranche/internal/testkit/world"
)

type fault struct {
	name string
	// repeats says that messages in flight may be sent again.
	repeats bool
	inject  func(*round)
}

var allFaults = []fault{
	{"kill", true, kill},
	{"kill", true, kill},
	{"freeze", true, freeze},
	{"reset child", true, func(r *round) { r.reset("WorkflowType IN ('Transaction', 'Pack')") }},
	{"reset running child", true, func(r *round) { r.reset("WorkflowType IN ('Transaction', 'Pack') AND ExecutionStatus = 'Running'") }},
	{"reset parent or settler", true, func(r *round) { r.reset("WorkflowType IN ('Document', 'Settle')") }},
	{"5xx", false, func(r *round) { r.misbehave(world.Reply{Status: 500 + r.random.IntN(5)}, 1+r.random.IntN(40)) }},
	{"429", false, func(r *round) { r.misbehave(world.Reply{Status: 429, RetryAfter: "1"}, 2) }},
	{"cut connections", true, func(r *round) { r.misbehave(world.Reply{Cut: true}, 1+r.random.IntN(concurrency)) }},
	{"failing writes", true, failWrites},
	{"folder away", false, takeFolderAway},
	{"stalled Temporal", true, stallTemporal},
	{"401", false, func(r *round) { r.misbehave(world.Reply{Status: 401}, 1+r.random.IntN(60)) }},
	{"flipped byte", true, func(r *round) { r.damage(flipByte) }},
	{"cut file", true, func(r *round) { r.damage(cutFile) }},
	{"removed file", true, func(r *round) { r.damage(removeFile) }},
	{"restore", true, restore},
}

// kill ends either worker, and with it the server if that is the one that hosts it.
func kill(r *round) {
	i := r.random.IntN(len(r.workers))
	r.workers[i].Kill()
	r.workers[i] = r.Worker()
}

// freeze stops a worker for longer than its heartbeats may lapse, so that it wakes beside the retries of its activities.
func freeze(r *round) {
	worker := r.workers[r.random.IntN(len(r.workers))]
	require.NoError(r.T, worker.Signal(syscall.SIGSTOP))
	time.Sleep(4 * time.Second)
	require.NoError(r.T, worker.Signal(syscall.SIGCONT))
}

// failWrites makes a worker's writes fail, some of them half done: store, ledger, output and the server's database.
func failWrites(r *round) {
	pid := r.workers[r.random.IntN(len(r.workers))].Pid
	var usual unix.Rlimit
	require.NoError(r.T, unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &usual))
	require.NoError(r.T, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: r.random.Uint64N(300), Max: usual.Max}, nil))
	time.Sleep(700 * time.Millisecond)
	require.NoError(r.T, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &usual, nil))
}

// takeFolderAway renames the target folder for a while, as if its share were not mounted.
func takeFolderAway(r *round) {
	r.Await("a file has been delivered", func() bool { return len(r.consumer.names()) > 0 })
	require.NoError(r.T, os.Rename(r.Path("out"), r.Path("away")))
	time.Sleep(700 * time.Millisecond)
	require.NoDirExists(r.T, r.Path("out"), "the folder was made anew")
	require.NoError(r.T, os.Rename(r.Path("away"), r.Path("out")))
}

// stallTemporal stops the worker that hosts the server, for less than the other's heartbeats may lapse.
func stallTemporal(r *round) {
	host := r.workers[max(slices.IndexFunc(r.workers, hostsServer), 0)]
	require.NoError(r.T, host.Signal(syscall.SIGSTOP))
	time.Sleep(1500 * time.Millisecond)
	require.NoError(r.T, host.Signal(syscall.SIGCONT))
}

func hostsServer(p *world.Process) bool {
	open, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.Pid))
	return slices.ContainsFunc(open, func(descriptor string) bool {
		path, _ := os.Readlink(descriptor)
		return filepath.Ext(path) == ".db"
	})
}

// restore backs the data folder up while the work goes on, loses it a moment later, and restores it.
func restore(r *round) {
	require.NoError(r.T, os.RemoveAll(r.Path("backup")))
	r.Starter(0, "backup", "backup")
	r.forgetful = true
	r.restarting(func() {
		require.NoError(r.T, os.RemoveAll(r.Path("data")))
		r.Starter(0, "restore", "backup")
	})
}

// forgetDeliveries breaks the ledger and the seals that would show it, which no fault may do.
func forgetDeliveries(r *round) {
	r.restarting(func() {
		logs, _ := filepath.Glob(r.Path("data/store/documents/*/ledger/*/*send.*"))
		for _, log := range logs {
			require.NoError(r.T, os.Truncate(log, 0))
		}
	})
}

func (r *round) restarting(meanwhile func()) {
	for _, worker := range r.workers {
		worker.Kill()
	}
	if r.errand != nil {
		r.errand.Kill() // It would take the server and the work over.
	}
	meanwhile()
	for i := range r.workers {
		r.workers[i] = r.Worker()
	}
}

func (r *round) reset(query string) {
	r.Await("a workflow is reset", func() bool {
		temporal := r.Temporal()
		defer temporal.Close()
		found, err := temporal.Find(query)
		if err == nil && len(found) == 0 {
			found, err = temporal.Find("Flow = 'test'")
		}
		if err == nil && len(found) > 0 {
			err = temporal.ResetTo(found[r.random.IntN(len(found))].Execution.WorkflowId, r.resetPoint)
		}
		if err != nil {
			r.T.Log("a reset is tried again:", err)
		}
		return err == nil && len(found) > 0
	})
}

// misbehave gives the next requests a bad reply.
func (r *round) misbehave(reply world.Reply, requests int) {
	r.target.Answer(func(world.Request) world.Reply {
		requests--
		if requests >= 0 {
			return reply
		}
		return world.Reply{Delay: latency}
	})
	time.Sleep(300 * time.Millisecond)
}

// resetPoint is the first workflow task half of the time, and otherwise any.
func (r *round) resetPoint(tasks int) int { return r.random.IntN(tasks) * r.random.IntN(2) }
