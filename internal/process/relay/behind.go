package relay

import (
	"io"

	"example.com/tranche/internal/data/problem"
)

const (
	// These are the size and the number of the buffers of WriteBehind.
	bufferBytes = 256 << 10
	bufferCount = 4
)

// WriteBehind buffers what produce writes, and writes it to w from another goroutine, so that making a stream and
// writing it can each have a core. It returns once w is no longer in use. An error of w fails produce's later writes.
// So does a panic in w, which may be a plug-in's writer.
func WriteBehind(w io.Writer, produce func(io.Writer) error) error {
	b := &behind{full: make(chan []byte, bufferCount), empty: make(chan []byte, bufferCount), stopped: make(chan struct{})}
	for range bufferCount {
		b.empty <- nil
	}
	go func() {
		defer close(b.stopped)
		b.err = problem.Guard(func() error { return b.drain(w) })
	}()
	if err := b.fill(produce); err != nil {
		return err
	}
	return b.err
}

// behind is the writer that WriteBehind gives to the producer.
type behind struct {
	buffer      []byte
	full, empty chan []byte
	// stopped is closed when drain ends, and err may be read from then on.
	stopped chan struct{}
	err     error
}

func (b *behind) drain(w io.Writer) error {
	for buffer := range b.full {
		if _, err := w.Write(buffer); err != nil {
			return err
		}
		b.empty <- buffer
	}
	return nil
}

func (b *behind) fill(produce func(io.Writer) error) error {
	defer func() {
		close(b.full)
		<-b.stopped
	}()
	err := produce(b)
	if err == nil {
		b.handOver()
	}
	return err
}

func (b *behind) Write(p []byte) (int, error) {
	taken := 0
	for len(p)-taken > cap(b.buffer)-len(b.buffer) {
		room := cap(b.buffer) - len(b.buffer)
		b.buffer = append(b.buffer, p[taken:taken+room]...)
		taken += room
		if err := b.nextBuffer(); err != nil {
			return taken, err
		}
	}
	b.buffer = append(b.buffer, p[taken:]...)
	return len(p), nil
}

// WriteString spares io.WriteString a copy on the heap.
func (b *behind) WriteString(s string) (int, error) { return b.Write([]byte(s)) }

func (b *behind) handOver() {
	if len(b.buffer) > 0 {
		b.full <- b.buffer
	}
	b.buffer = nil
}

// nextBuffer hands the present buffer over, and waits for an empty one.
func (b *behind) nextBuffer() error {
	b.handOver()
	select {
	case <-b.stopped:
		return b.err
	case buffer := <-b.empty:
		if buffer == nil {
			buffer = make([]byte, bufferBytes)
		}
		b.buffer = buffer[:0]
		return nil
	}
}
