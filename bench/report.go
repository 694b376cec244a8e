package main

import (
	"fmt"
	"io"
	"slices"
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
}

// against sets the match's first contestant against another build of starter, in place of its peers.
func (m *match) against(baseline string) {
	ours := m.contestants[0]
	other := *ours
	other.name = "Baseline"
	other.ours = false
	other.command = func(t *trial) ([]string, error) {
		command, err := ours.command(t)
		if err != nil {
			return nil, err
		}
		return append([]string{baseline}, command[1:]...), nil
	}
	m.contestants = []*contestant{ours, &other}
	m.targets = []target{noLonger(ours, &other, 1.05)}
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
		ratio := timeRatio(other, ours) * float64(ours.input.bytes) / float64(other.input.bytes)
		return verdict{fmt.Sprintf("%s: %.2fx the speed of %s (at least %gx)", ours.name, ratio, other.name, atLeast), ratio >= atLeast}
	}
}

// noLonger wants ours to take at most this many times the other's time.
func noLonger(ours, other *contestant, atMost float64) target {
	return func() verdict {
		ratio := timeRatio(ours, other)
		return verdict{fmt.Sprintf("%s: %.2fx the time of %s (at most %gx)", ours.name, ratio, other.name, atMost), ratio <= atMost}
	}
}

// timeRatio is the median of a's time over b's, round by round.
func timeRatio(a, b *contestant) float64 {
	ratios := make([]float64, len(a.seconds))
	for round := range ratios {
		ratios[round] = a.seconds[round] / b.seconds[round]
	}
	return median(ratios)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (m *match) report(w io.Writer) (verdicts []verdict) {
	_, _ = fmt.Fprintf(w, "  %-24s %8s %15s %9s %8s %10s %8s\n", "", "seconds", "range", "input MB", "MB/s", "per second", "peak MB")
	var peak int64
	for _, c := range m.contestants {
		seconds := median(c.seconds)
		megabytes := float64(c.input.bytes) / megabyte
		spread := fmt.Sprintf("%.2f-%.2f", slices.Min(c.seconds), slices.Max(c.seconds))
		_, _ = fmt.Fprintf(w, "  %-24s %8.2f %15s %9.1f %8.1f %10.0f %8.0f\n",
			c.name, seconds, spread, megabytes, megabytes/seconds, float64(c.input.count)/seconds, float64(c.peak)/megabyte)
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
