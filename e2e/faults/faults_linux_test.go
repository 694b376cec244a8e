// Package faults_test runs the built commands under seeded faults, and checks that nothing is lost or doubled.
//
//	go test ./e2e/faults -v -timeout 1h -faults 200 -seed 7
package faults_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
)

var (
	faultCount = flag.Int("faults", 15, "the least number of faults to inject")
	only       = flag.String("only", "", "the kinds of fault to inject, separated by commas (default all)")
	seed       = flag.Uint64("seed", 1, "chooses the faults and the pauses between them")
)

func chosenFaults() []fault {
	return slices.DeleteFunc(slices.Clone(allFaults), func(f fault) bool {
		return *only != "" && !slices.Contains(strings.Split(*only, ","), f.name)
	})
}

func TestNothingIsLostOrDoubled(t *testing.T) {
	testkit.Slow(t) // Rounds that skip would inject no fault, and so the loop below would never end.
	t.Parallel()
	random := rand.New(rand.NewPCG(*seed, 0))
	kinds := map[string]int{}
	deck := []fault{}
	var faults, messages, repeats, worst, errands, forgetful int
	for number := 0; faults < *faultCount || number < len(shapes); number++ {
		passed := t.Run(shapes[number%len(shapes)].name, func(t *testing.T) {
			r := newRound(t, shapes[number%len(shapes)], random)
			defer r.diagnose()
			for range 7 {
				if len(deck) == 0 {
					deck = chosenFaults()
					random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
				}
				if !r.inject(deck[0]) {
					break
				}
				kinds[deck[0].name]++
				deck = deck[1:]
				faults++
			}
			v := r.finish()
			require.Empty(t, v.violations, "repeats by fault: %v", v.repeats)
			messages += v.messages
			errands += r.errands
			if r.forgetful {
				forgetful++
				return
			}
			repeats += v.allRepeats
			worst = max(worst, slices.Max(v.repeats))
		})
		require.True(t, passed)
	}
	t.Logf("%d faults %v; %d messages; %d HTTP repeats, at most %d for one fault at concurrency %d", faults, kinds, messages, repeats, worst, concurrency)
	t.Logf("%d commands by a person; %d rounds lost records of deliveries, and their repeats are not counted", errands, forgetful)
}

func TestTheHarnessCatchesABrokenLedger(t *testing.T) {
	t.Parallel()
	r := newRound(t, shapes[1], rand.New(rand.NewPCG(*seed, 0)))
	r.Await("much is delivered", func() bool { return len(r.target.Taken()) > 10*concurrency && len(r.consumer.names()) > 0 })
	require.True(t, r.inject(fault{"forget", true, forgetDeliveries}))
	violations := r.finish().violations
	require.Contains(t, violations, "HTTP repeats exceed the concurrency")
	require.Contains(t, violations, "a file appeared twice")
}
