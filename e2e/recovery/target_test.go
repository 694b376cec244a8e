package recovery_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/testkit/sample"
	"example.com/tranche/internal/testkit/world"
)

func TestATargetThatIsDownIsProbedHoldsUpNoOtherAndCatchesUp(t *testing.T) {
	for fanout, count := range map[string]int{"each": 200, "packed": 5000} {
		t.Run(fanout, func(t *testing.T) {
			t.Parallel()
			w, down := web(t, count, "    retry: {max_delay: 2s}\n  up: {http: {url: '${UP}/{number}'}}\n  file: {dir: out, per: document}\n")
			up := w.Target("UP")
			if fanout == "packed" {
				w.Write("flow.yaml", strings.Replace(w.Read("flow.yaml"), "targets:", "  expect: {max_invalid: 0}\ntargets:", 1))
			}
			down.Always(world.Reply{Status: 503})
			began := time.Now()
			run := w.Start("starter", "run", "flow.yaml", "batch.xml", "--json", "--fanout", fanout)
			w.Await("the other targets have everything", func() bool {
				return len(up.Requests()) == count && w.Status(w.Documents()[0]).Targets["file"].Sent == int64(count)
			})
			// Twice the concurrency shows that it is down, with as many again in flight; then four probes a pause.
			require.LessOrEqual(t, len(down.Requests()), 48+4*int(time.Since(began).Seconds()+1))
			require.Contains(t, w.Status(w.Documents()[0]).Reason, "503")
			down.Always(world.Reply{})
			run.Wait(0)
			requireEachOnce(t, down, count)
			requireEachOnce(t, up, count)
		})
	}
}

func TestWhenAttemptsRunOutTheRestFailUntriedWithOneAlert(t *testing.T) {
	inBothFanouts(t, func(t *testing.T, fanout string) {
		w, target := web(t, 300, "    concurrency: 4\n    retry: {attempts: 3, delay: 300ms}\nalert: {dir: alerts}")
		target.Always(world.Reply{Status: 502})
		a := w.Ack(3, "run", "flow.yaml", "batch.xml", "--fanout", fanout)
		require.Equal(t, ledger.Counts{Failed: 300}, a.Counts)
		require.Less(t, len(target.Requests()), 150)
		require.Contains(t, w.Only("alerts"), "starter replay "+a.Document)
		target.Always(world.Reply{})
		w.Ack(0, "replay", a.Document)
		requireEachOnce(t, target, 300)
		require.Len(t, w.Files("alerts"), 1)
	})
}

func TestOneFailureStaysOne(t *testing.T) {
	inBothFanouts(t, func(t *testing.T, fanout string) {
		w, target := web(t, 80, "    retry: {attempts: 4, delay: 20ms}\n")
		target.Answer(func(r world.Request) world.Reply {
			if r.Path == "/5" || r.Try == 1 {
				return world.Reply{Status: 500}
			}
			return world.Reply{}
		})
		a := w.Ack(3, "run", "flow.yaml", "batch.xml", "--fanout", fanout)
		require.Equal(t, ledger.Counts{Sent: 79, Failed: 1}, a.Counts)
		requireEachOnce(t, target, 79)
		for _, r := range target.Requests() {
			require.LessOrEqual(t, r.Try, 4)
		}
	})
}

func TestRetryAfterRateAndConcurrencyAreHonoured(t *testing.T) {
	t.Parallel()
	w, target := web(t, 30, "    concurrency: 3\n    rate: 20/s\n    retry: {delay: 10ms}\n")
	target.Answer(func(r world.Request) world.Reply {
		if r.Path == "/4" && r.Try == 1 {
			return world.Reply{Status: 429, RetryAfter: "1"}
		}
		return world.Reply{Delay: 200 * time.Millisecond}
	})
	began := time.Now()
	w.Ack(0, "run", "flow.yaml", "batch.xml")
	require.LessOrEqual(t, target.MostInFlight(), 3)
	var tries []time.Time
	for i, r := range target.Requests() {
		require.GreaterOrEqual(t, r.At.Sub(began), time.Duration(i)*50*time.Millisecond)
		if r.Path == "/4" {
			tries = append(tries, r.At)
		}
	}
	require.GreaterOrEqual(t, tries[1].Sub(tries[0]), time.Second)
}

func TestAnOrderedTargetKeepsSourceOrderAndOrderOfArrival(t *testing.T) {
	inBothFanouts(t, func(t *testing.T, fanout string) {
		w := world.New(t)
		target := w.Target("URL")
		w.StatementsFlow("flow.yaml", "targets: {web: {http: {url: '${URL}/{name}/{number}'}, ordered: true, retry: {delay: 300ms}}}")
		var want []string
		for i, count := range []int{40, 3, 1} {
			w.Statements(fmt.Sprint(i), sample.Statements{Count: count})
			for number := range count {
				want = append(want, fmt.Sprintf("/%d/%d", i, number+1))
			}
		}
		target.Answer(func(r world.Request) world.Reply {
			if r.Path == "/0/20" && r.Try < 3 {
				return world.Reply{Status: 503}
			}
			return world.Reply{}
		})
		w.Starter(0, "run", "flow.yaml", "0", "1", "2", "--fanout", fanout)
		require.Equal(t, want, paths(target.Taken()))
	})
}
