package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
)

const refreshEvery = 200 * time.Millisecond

// terminal is stderr: messages, and one progress bar at a time below them if a person is watching.
type terminal struct {
	mutex sync.Mutex
	bars  *mpb.Progress
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (t *terminal) say(format string, args ...any) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	var to io.Writer = os.Stderr
	if t.bars != nil {
		to = t.bars
	}
	_, _ = fmt.Fprintln(to, ack.Plain(fmt.Sprintf(format, args...)))
}

// reading is one measurement of how far some work has got.
type reading struct {
	stage       string
	done, total int64
	// unit names a million of what is counted, or is empty for transactions.
	unit string
}

// show draws a bar from readings until the returned function is called.
func (t *terminal) show(read func() reading) (stop func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.bars != nil || !isTerminal(os.Stderr) {
		return func() {}
	}
	bars := mpb.New(mpb.WithOutput(os.Stderr), mpb.WithRefreshRate(refreshEvery), mpb.WithWidth(30))
	t.bars = bars
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() { draw(bars, read, done) })
	return func() {
		close(done)
		drawing.Wait()
		t.mutex.Lock()
		defer t.mutex.Unlock()
		bars.Wait()
		t.bars = nil
	}
}

func draw(bars *mpb.Progress, read func() reading, done <-chan struct{}) {
	var bar *mpb.Bar
	var stage string
	drop := func() {
		if bar != nil {
			bar.Abort(true)
		}
	}
	defer drop()
	pause := refreshEvery
	for {
		select {
		case <-done:
			return
		case <-time.After(pause):
		}
		began := time.Now()
		now := read()
		pause = max(refreshEvery, 20*time.Since(began)) // Watching may take a twentieth of the time at most.
		if now.stage != stage {
			drop()
			stage = now.stage
			bar = bars.New(0, mpb.BarStyle(), mpb.PrependDecorators(decor.Name(now.stage+" ")), mpb.AppendDecorators(pace(now)))
		}
		bar.SetTotal(now.total, false)
		bar.SetCurrent(now.done)
	}
}

// pace shows the count, the rate since the first reading, and the time left at that rate.
func pace(first reading) decor.Decorator {
	began := time.Now()
	scale := 1.0
	if first.unit != "" {
		scale = 1e6
	}
	return decor.Any(func(s decor.Statistics) string {
		text := fmt.Sprintf(" %.0f of %.0f%s", float64(s.Current)/scale, float64(s.Total)/scale, first.unit)
		rate := float64(s.Current-first.done) / time.Since(began).Seconds()
		if rate > 0 {
			left := time.Duration(float64(max(s.Total-s.Current, 0)) / rate * float64(time.Second))
			text += fmt.Sprintf(", %.0f%s/s, %s left", rate/scale, first.unit, left.Round(time.Second))
		}
		return text
	})
}

// follow shows a document's progress until the returned function is called.
func (t *terminal) follow(ctx context.Context, d *document.Document) (stop func()) {
	return t.show(func() reading {
		s, err := d.LoadStatus(ctx)
		switch {
		case err != nil || !s.Split:
			return reading{stage: "Splitting"}
		case s.Pending == s.Actual-s.Invalid && s.Mapped < s.Actual:
			return reading{stage: "Mapping", done: s.Mapped, total: s.Actual}
		default:
			return reading{stage: "Sending", done: s.Actual - s.Pending, total: s.Actual}
		}
	})
}
