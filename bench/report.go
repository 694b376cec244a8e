package main

import (
	"fmt"
	"io"
	"slices"
	"time"
)

const (
	megabyte    = 1e6
	memoryLimit = 400 * megabyte
)

// match is the contestants of a workload, and the targets for their times.
type match struct {
	title       string
	contestants []*contestant
	targets     []target
	// once is for a match that is not judged by its times, so that one round is enough.
	once bool
	// stagger, if set, lets contestants that mostly wait run side by side. Each starts this long after the one before.
	stagger time.Duration
}

// against sets the match's first contestant against another build of starter, in place of its peers.
func (m *match) against(baseline string) {
	ours := m.contestants[0]
	other := ours.withBuild("Baseline", baseline)
	m.contestants = []*contestant{ours, other}
	m.targets = []target{noLonger(ours, other, 1.05)}
}

// target judges the times, once they are taken.
type target func() verdict

type verdict struct {
	text string
	met  bool
}

// faster wants ours to have at least this many times the other's speed, in bytes of input a second.
func faster(ours, other *contestant, atLeast float64) target {
	return func() verdict {
		ratio := medianRatio(other.seconds, ours.seconds) * float64(ours.input.bytes) / float64(other.input.bytes)
		return verdict{fmt.Sprintf("%s: %.2fx the speed of %s (at least %.3gx)", ours.name, ratio, other.name, atLeast), ratio >= atLeast}
	}
}

// nearly wants the other to be at most 1.5 times as fast as ours, in bytes of input a second.
func nearly(ours, other *contestant) target { return faster(ours, other, 1/1.5) }

// noLonger wants ours to take at most this many times the other's time.
func noLonger(ours, other *contestant, atMost float64) target {
	return func() verdict {
		ratio := medianRatio(ours.seconds, other.seconds)
		return verdict{fmt.Sprintf("%s: %.2fx the time of %s (at most %gx)", ours.name, ratio, other.name, atMost), ratio <= atMost}
	}
}

// noDearer wants ours to use at most this many times the other's CPU time.
func noDearer(ours, other *contestant, atMost float64) target {
	return func() verdict {
		ratio := medianRatio(ours.cpu, other.cpu)
		return verdict{fmt.Sprintf("%s: %.2fx the CPU time of %s (at most %gx)", ours.name, ratio, other.name, atMost), ratio <= atMost}
	}
}

// medianRatio is the median of a over b, round by round.
func medianRatio(a, b []float64) float64 {
	ratios := make([]float64, len(a))
	for round := range ratios {
		ratios[round] = a[round] / b[round]
	}
	return median(ratios)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (m *match) report(w io.Writer) (verdicts []verdict) {
	_, _ = fmt.Fprintf(w, "  %-24s %8s %15s %8s %9s %8s %10s %8s\n", "", "seconds", "range", "CPU s", "input MB", "MB/s", "per second", "peak MB")
	var peak int64
	for _, c := range m.contestants {
		seconds := median(c.seconds)
		megabytes := float64(c.input.bytes) / megabyte
		spread := fmt.Sprintf("%.2f-%.2f", slices.Min(c.seconds), slices.Max(c.seconds))
		_, _ = fmt.Fprintf(w, "  %-24s %8.2f %15s %8.2f %9.1f %8.1f %10.0f %8.0f\n",
			c.name, seconds, spread, median(c.cpu), megabytes, megabytes/seconds, float64(c.input.count)/seconds, float64(c.peak)/megabyte)
		if c.ours {
			peak = max(peak, c.peak)
		}
	}
	for _, t := range m.targets {
		verdicts = append(verdicts, t())
	}
	verdicts = append(verdicts, verdict{fmt.Sprintf("peak memory: %.0f MB (under %.0f)", float64(peak)/megabyte, memoryLimit/megabyte), peak < memoryLimit})
	for _, v := range verdicts {
		mark := "MISSED"
		if v.met {
			mark = "met"
		}
		_, _ = fmt.Fprintf(w, "  %-6s  %s\n", mark, v.text)
	}
	return verdicts
}
