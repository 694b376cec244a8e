package ack

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// progressSteps is the number of stretches that a document's time is cut into.
const progressSteps = 240

// Progress is how many transactions had passed each stage over time. Its size does not depend on their number.
type Progress struct {
	from   time.Time
	length time.Duration
	total  int64
	stages []*Stage
}

// Stage is one line of a Progress.
type Stage struct {
	name  string
	of    *Progress
	steps [progressSteps]float64
}

// NewProgress returns the progress of a number of transactions between two times.
func NewProgress(from, to time.Time, transactions int64) *Progress {
	return &Progress{from: from, length: max(to.Sub(from), time.Millisecond), total: transactions}
}

// Stage adds a line.
func (p *Progress) Stage(name string) *Stage {
	p.stages = append(p.stages, &Stage{name: name, of: p})
	return p.stages[len(p.stages)-1]
}

// Add notes that transactions, or a part of one, passed the stage.
func (s *Stage) Add(at time.Time, transactions float64) {
	step := at.Sub(s.of.from).Seconds() / s.of.length.Seconds() * progressSteps
	s.steps[int(min(max(step, 0), progressSteps-1))] += transactions
}

// The chart's plot, in the units of its SVG.
const (
	plotWidth  = 880
	plotHeight = 180
)

// chart is a Progress laid out for drawing.
type chart struct {
	Lines         []chartLine
	Counts, Times []tick
	Width, Height int
}

type chartLine struct {
	Name, Path string
	Colour     int
	Reached    int64
}

type tick struct {
	// At is a percentage of the plot, so that the labels keep their size however wide the page is.
	At    float64
	Label string
}

func (p *Progress) chart() *chart {
	if p == nil || p.total == 0 {
		return nil
	}
	c := &chart{Width: plotWidth, Height: plotHeight}
	y := func(count float64) float64 { return math.Round(10*plotHeight*(1-count/float64(p.total))) / 10 }
	for i, stage := range p.stages {
		var path strings.Builder
		var sum float64
		_, _ = fmt.Fprintf(&path, "M0 %d", plotHeight)
		for step, count := range stage.steps {
			sum += count
			if count > 0 {
				_, _ = fmt.Fprintf(&path, "H%.1f V%g", float64((step+1)*plotWidth)/progressSteps, y(sum))
			}
		}
		_, _ = fmt.Fprintf(&path, "H%d", plotWidth)
		c.Lines = append(c.Lines, chartLine{Name: stage.name, Path: path.String(), Colour: min(i, 1+(i+4)%5), Reached: int64(sum + 1e-3)})
	}
	countStep := roundStep(p.total / 5)
	for count := int64(0); count <= p.total; count += countStep {
		c.Counts = append(c.Counts, tick{100 - percent(count, p.total), thousands(count)})
	}
	unit, suffix := timeUnit(p.length)
	timeStep := roundStep(int64(p.length/unit) / 8)
	for count := int64(0); time.Duration(count)*unit <= p.length; count += timeStep {
		c.Times = append(c.Times, tick{math.Round(1000*float64(count)*unit.Seconds()/p.length.Seconds()) / 10, thousands(count) + suffix})
	}
	return c
}

// roundStep returns the first of 1, 2, 5, 10, 20 and so on that is above least.
func roundStep(least int64) int64 {
	for power := int64(1); ; power *= 10 {
		for _, factor := range []int64{1, 2, 5} {
			if factor*power > least {
				return factor * power
			}
		}
	}
}

func timeUnit(length time.Duration) (time.Duration, string) {
	switch {
	case length >= 3*time.Hour:
		return time.Hour, " h"
	case length >= 3*time.Minute:
		return time.Minute, " min"
	case length >= 3*time.Second:
		return time.Second, " s"
	default:
		return time.Millisecond, " ms"
	}
}
