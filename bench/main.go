// Bench times Tranche against its peers, as whole processes in turn on the same files, and checks every output.
//
// Run it from the repository's top folder: go run ./bench. See README.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"time"
)

// workload is one row of the benchmark. Each has a file of its own, which adds it to workloads.
type workload struct {
	number int
	name   string
	// prepare generates the inputs, and says who runs on them and what must hold.
	prepare func(*lab) (*match, error)
}

var workloads []workload

func main() {
	only := flag.String("workloads", "", "numbers or names, separated by commas (default all)")
	runs := flag.Int("runs", 3, "timed runs of each contestant")
	scale := flag.Float64("scale", 1, "size of the inputs; the targets are set for 1")
	work := flag.String("work", "bench/work", "folder for inputs and outputs, on the disk to be measured")
	starter := flag.String("starter", "", "the starter to time (default: build ./starter); its worker must be beside it")
	release := flag.String("release", "", "a starter of the release (default: build commit "+releaseCommit+")")
	baseline := flag.String("baseline", "", "another starter to time in place of the peers")
	flag.Parse()

	chosen, err := choose(*only)
	if err == nil && (*runs < 1 || *scale <= 0 || flag.NArg() > 0) {
		err = errors.New("give -runs and -scale above 0, and nothing but flags")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	fmt.Printf("%d cores, %s/%s, %s; scale %g; medians of %d runs\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version(), *scale, *runs)
	l := &lab{ctx: ctx, work: *work, scale: *scale, baseline: *baseline, release: *release, built: map[string]string{}}
	if *starter != "" {
		l.built["./starter"] = *starter
		l.built["./worker"] = beside(*starter, "worker")
	}
	var met, failed int
	var missed []string
	for _, w := range chosen {
		began := time.Now()
		verdicts, err := l.measure(w, *runs)
		if err != nil {
			fmt.Printf("  FAILED: %v\n", err)
			failed++
		}
		if ctx.Err() != nil {
			break
		}
		fmt.Printf("  (%.0f s with set-up and checks)\n", time.Since(began).Seconds())
		for _, v := range verdicts {
			if v.met {
				met++
			} else {
				missed = append(missed, fmt.Sprintf("  MISSED  %d. %s: %s\n", w.number, w.name, v.text))
			}
		}
	}
	fmt.Printf("\n%d targets met, %d missed; %d workloads failed\n%s", met, len(missed), failed, strings.Join(missed, ""))
	if failed > 0 {
		os.Exit(1)
	}
}

func choose(list string) (chosen []workload, err error) {
	slices.SortFunc(workloads, func(a, b workload) int { return cmp.Compare(a.number, b.number) })
	if list == "" {
		return workloads, nil
	}
	for want := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(workloads, func(w workload) bool { return w.name == want || fmt.Sprint(w.number) == want })
		if i < 0 {
			var known []string
			for _, w := range workloads {
				known = append(known, fmt.Sprint(w.number, " ", w.name))
			}
			return nil, fmt.Errorf("no workload %q; there are %s", want, strings.Join(known, ", "))
		}
		chosen = append(chosen, workloads[i])
	}
	return chosen, nil
}
